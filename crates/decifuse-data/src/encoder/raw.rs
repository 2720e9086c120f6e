//! The raw view: numbers unscaled, every category as a code, and text with its spelling.

use std::borrow::Cow;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::encoding::{Bound, codes_among};
use super::{Encoder, TASK_CELLS};
use crate::categories::Categories;
use crate::error::Result;
use crate::read::cells::NO_CODE;
use crate::spelling::date;
use crate::table::{Quantity, Values};
use crate::{Column, Table, limits, memory};

/// With more categories than this, their names may say more than their few rows do.
const MOST_UNSPELT: usize = 30;
/// The rows that show where a column's numbers lie.
const SAMPLE: usize = 512;

/// Some rows in the raw view.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RawFeatures<'a> {
    /// `[rows, columns]`: numbers and codes, with NaN where they are missing.
    pub values: Array2<f32>,
    /// What each column is.
    pub columns: Vec<RawColumn<'a>>,
}

/// One column of the raw view. A date gives up to four: its day, weekday, month and time of day.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RawColumn<'a> {
    /// The name of the table's column that it comes from.
    pub source: &'a str,
    /// If it holds codes, the number that were fitted on. New categories take the codes after them.
    pub levels: Option<usize>,
    /// What each code stands for, if it is text or has many categories. Otherwise it is empty.
    pub spellings: Vec<Cow<'a, str>>,
}

/// How one of a table's columns enters the raw view.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum RawForm {
    /// Less `offset`, then times `factor`. They are 0 and 1 unless f32 could not tell the numbers apart.
    Number {
        offset: f64,
        factor: f64,
    },
    Date {
        has_times: bool,
    },
    /// Every category, sorted.
    Categories(Vec<String>),
    /// The texts that came more than once, sorted.
    Text(Vec<String>),
}

impl RawForm {
    pub fn fit(column: &Column, rows: &[usize], is_text: bool) -> Self {
        match &column.values {
            Values::Numbers(days, Quantity::Date) => {
                Self::Date { has_times: rows.iter().any(|&row| days[row].fract().abs() > 0.0) }
            }
            Values::Numbers(numbers, _) => {
                Self::of_numbers(rows.iter().map(|&row| numbers[row]), rows.len())
            }
            Values::Categories(categories) => {
                let counted = categories.names.iter().zip(categories.counts(rows.iter().copied()));
                let kept = counted.filter(|(_, count)| *count > usize::from(is_text));
                let mut names = Vec::from_iter(kept.map(|(name, _)| name.clone()));
                names.sort_unstable();
                if is_text { Self::Text(names) } else { Self::Categories(names) }
            }
        }
    }

    fn of_numbers(numbers: impl Iterator<Item = f64>, count: usize) -> Self {
        let median = |values| decifuse_numeric::median(values, f64::total_cmp);
        // An odd step keeps out of step with rows that alternate.
        let sample =
            Vec::from_iter(numbers.step_by((count / SAMPLE) | 1).filter(|it| it.is_finite()));
        let middle = median(sample.clone()).unwrap_or(0.0);
        let distances = sample.iter().map(|it| (it - middle).abs()).filter(|it| it.is_normal());
        let Some(spread) = median(distances.collect()) else {
            return Self::Number { offset: 0.0, factor: 1.0 };
        };
        Self::Number {
            offset: if middle.abs() > 1e4 * spread { middle } else { 0.0 },
            factor: if (1e-15..1e15).contains(&spread) { 1.0 } else { spread.recip() },
        }
    }

    /// The number of categories in each column that it gives, or `None` where that holds numbers.
    fn levels(&self) -> Vec<Option<usize>> {
        match self {
            Self::Number { .. } => vec![None],
            Self::Date { has_times } => {
                [None, Some(7), Some(12), None][..3 + usize::from(*has_times)].to_vec()
            }
            Self::Categories(names) | Self::Text(names) => vec![Some(names.len())],
        }
    }
}

fn narrow(number: f64) -> f32 {
    (number as f32).clamp(f32::MIN, f32::MAX)
}

/// Where the cells of one of a table's columns come from.
enum Source<'a> {
    Numbers(Cow<'a, [f64]>, f64, f64),
    Dates(Cow<'a, [f64]>, usize),
    /// The raw code of each of the column's own categories.
    Codes(Cow<'a, Categories>, Vec<f32>),
}

impl Encoder {
    /// The columns of the raw view, without spellings. A model of release 0.1.0 has none.
    pub fn raw_layout(&self) -> Vec<RawColumn<'_>> {
        let column = |source, levels| RawColumn { source, levels, spellings: Vec::new() };
        let forms = self.names.iter().zip(&self.raw_forms);
        forms
            .flat_map(|(name, form)| form.levels().into_iter().map(move |it| column(name, it)))
            .collect()
    }

    /// `rows` of `table` in the raw view. Columns are matched as in [`encode`](Self::encode).
    pub fn encode_raw<'a>(&'a self, table: &'a Table, rows: &[usize]) -> Result<RawFeatures<'a>> {
        table.check_rows(rows)?;
        let (mut columns, mut sources, mut width) = (self.raw_layout(), Vec::new(), 0);
        for (bound, form) in self.bind(table)?.into_iter().zip(&self.raw_forms) {
            sources.push((width, self.source(bound, form, rows, &mut columns[width].spellings)));
            width += form.levels().len();
        }
        limits::CELLS.check(rows.len().saturating_mul(width))?;
        let (mut values, step) = (memory::zeroed(rows.len() * width)?, 256);
        let write = |(out, rows): (&mut [f32], &[usize])| {
            sources
                .iter()
                .for_each(|(first, source)| source.write(rows, &mut out[*first..], width));
        };
        let blocks = values.par_chunks_mut(step * width.max(1)).zip(rows.par_chunks(step));
        blocks.with_min_len(TASK_CELLS / (step * width.max(1)) + 1).for_each(write);
        let values =
            Array2::from_shape_vec((rows.len(), width), values).expect("it has this shape");
        Ok(RawFeatures { values, columns })
    }

    /// An array in the raw view, if it and the encoder have the same columns, all of numbers.
    pub fn encode_raw_array(&self, array: ArrayView2<f64>) -> Option<Array2<f32>> {
        let mut values = Array2::zeros(array.dim());
        for ((form, column), mut out) in
            self.raw_forms.iter().zip(array.columns()).zip(values.columns_mut())
        {
            let RawForm::Number { offset, factor } = form else { return None };
            out.zip_mut_with(&column, |out, number| *out = narrow((number - offset) * factor));
        }
        (self.raw_forms.len() == array.ncols()).then_some(values)
    }

    fn source<'a>(
        &self,
        bound: Bound<'a>,
        form: &'a RawForm,
        rows: &[usize],
        spellings: &mut Vec<Cow<'a, str>>,
    ) -> Source<'a> {
        let (categories, known, is_text) = match (bound, form) {
            (Bound::Numbers(numbers), RawForm::Number { offset, factor }) => {
                return Source::Numbers(numbers, *offset, *factor);
            }
            (Bound::Numbers(days), form) => return Source::Dates(days, form.levels().len()),
            (Bound::Categories { categories, .. }, RawForm::Categories(known)) => {
                (categories, &known[..], false)
            }
            (Bound::Categories { categories, .. }, RawForm::Text(known)) => {
                (categories, &known[..], true)
            }
            (Bound::Categories { categories, .. }, _) => (categories, &[][..], false),
        };
        let exactly = |name| known.binary_search(name).map_or(NO_CODE, |code| code as u32);
        let mut codes = match is_text {
            true => categories.names.iter().map(exactly).collect(),
            false => codes_among(&categories.names, known, &self.origin),
        };
        if is_text || known.len() > MOST_UNSPELT {
            spellings.extend(known.iter().map(Cow::from));
            for own in rows.iter().map(|&row| categories.codes[row] as usize) {
                if codes.get(own) == Some(&NO_CODE) {
                    codes[own] = spellings.len() as u32;
                    spellings.push(categories.names[own].clone().into());
                }
            }
        }
        let code = |code: u32| if code == NO_CODE { known.len() as f32 } else { code as f32 };
        Source::Codes(categories, codes.into_iter().map(code).collect())
    }
}

impl Source<'_> {
    /// Writes the cells of `rows` at the start of each run of `width` values.
    fn write(&self, rows: &[usize], out: &mut [f32], width: usize) {
        let rows = out.chunks_mut(width).zip(rows);
        match self {
            Self::Numbers(numbers, offset, factor) => {
                rows.for_each(|(out, &row)| out[0] = narrow((numbers[row] - offset) * factor));
            }
            Self::Dates(days, columns) => rows.for_each(|(out, &row)| {
                let [weekday, month] = date::weekday_and_month(days[row])
                    .map_or([f32::NAN; 2], |it| it.map(f32::from));
                let cells = [narrow(days[row]), weekday, month, days[row].rem_euclid(1.0) as f32];
                out[..*columns].copy_from_slice(&cells[..*columns]);
            }),
            Self::Codes(categories, codes) => rows.for_each(|(out, &row)| {
                out[0] = codes.get(categories.codes[row] as usize).copied().unwrap_or(f32::NAN);
            }),
        }
    }
}
