//! From typed columns to the matrices that learners take.

mod batches;
mod coarse;
mod encoding;
mod matching;
mod raw;
mod reading;
mod scale;
mod stored;

use decifuse_core::{Note, NoteKind, check_count};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

pub use self::batches::Batches;
use self::encoding::{Bound, Encoding};
use self::raw::RawForm;
pub use self::raw::{RawColumn, RawFeatures};
use self::scale::Scale;
use crate::categories::Categories;
use crate::error::Result;
use crate::read::cells::{NO_CODE, recode};
use crate::table::{Origin, Values};
use crate::{ErrorKind, Table, limits, memory};

/// The most dense features that one column becomes. Rarer categories are encoded as unseen ones are.
const MOST_CATEGORIES: usize = 256;

/// Imputation, one-hot encoding and standardisation, as fitted on some rows of a table.
///
/// Each feature has mean 0 and variance 1 over those rows, or is 0 throughout if it was constant.
/// A missing value takes the mean, so a missing category is each category in proportion. A
/// category that was not seen is none of them. The output is always finite. Text has no dense
/// feature, and is read through [`encode_raw`](Self::encode_raw).
#[derive(Clone, Debug, PartialEq)]
pub struct Encoder {
    names: Vec<String>,
    encodings: Vec<Encoding>,
    /// One for each feature.
    scales: Vec<Scale>,
    /// One for each column, or none in a model that was saved without them.
    raw_forms: Vec<RawForm>,
    origin: Origin,
}

impl Encoder {
    /// Fits on `rows` of `table`. No other row has any effect.
    pub fn fit(table: &Table, rows: &[usize]) -> Result<Self> {
        table.check_rows(rows)?;
        if rows.is_empty() {
            return Err(ErrorKind::NoRows.into());
        }
        let fit = |column: &crate::Column| match &column.values {
            Values::Numbers(numbers, quantity) => {
                (Encoding::Value(*quantity), vec![Scale::fit(numbers, rows)])
            }
            Values::Categories(categories) if categories.are_text(rows.iter().copied()) => {
                (Encoding::OneHot { categories: Vec::new(), rare: 1, is_text: true }, Vec::new())
            }
            Values::Categories(categories) => fit_one_hot(categories, rows),
        };
        let fit = |column| {
            let (encoding, scales) = fit(column);
            let form = RawForm::fit(column, rows, scales.is_empty());
            (encoding, (scales, form))
        };
        let columns = table.columns.par_iter().with_min_len(TASK_CELLS / rows.len() + 1);
        let (encodings, (scales, raw_forms)): (Vec<_>, (Vec<_>, Vec<_>)) = columns.map(fit).unzip();
        let (names, scales) = (table.names(), scales.concat());
        limits::FEATURES.check(scales.len())?;
        Ok(Self { names, encodings, scales, raw_forms, origin: table.origin.clone() })
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.scales.len()
    }

    /// The names of the columns that it was fitted on.
    pub fn columns(&self) -> &[String] {
        &self.names
    }

    /// For each feature, the name of the column that it comes from.
    pub fn sources(&self) -> Vec<&str> {
        let columns = self.names.iter().zip(&self.encodings);
        columns
            .flat_map(|(name, encoding)| std::iter::repeat_n(name.as_str(), encoding.width()))
            .collect()
    }

    /// What the user should know about the dense features.
    pub fn notes(&self) -> Vec<Note> {
        let note = |(name, encoding): (&String, &Encoding)| {
            let Encoding::OneHot { rare: rare @ 1.., categories, is_text } = encoding else {
                return None;
            };
            if *is_text {
                let text = format!(
                    "column {name:?} is text, which members with standard scaling do not read"
                );
                return Some(Note::new(NoteKind::LeftOut, text).about(name));
            }
            let (kept, all) = (categories.len(), rare.saturating_add(categories.len()));
            let text = format!(
                "column {name:?} has {all} categories; all but the {kept} commonest count as one"
            );
            Some(Note::new(NoteKind::RareCategories, text).about(name))
        };
        self.names.iter().zip(&self.encodings).filter_map(note).collect()
    }

    /// The features of `rows` of `table`, whose columns are matched by name. Where either table
    /// has no names, they are matched by position.
    pub fn encode(&self, table: &Table, rows: &[usize]) -> Result<Array2<f32>> {
        table.check_rows(rows)?;
        let columns = self.bind(table)?;
        self.fill(rows.len(), |first, out| self.encode_block(&columns, &rows[first..], out))
    }

    /// The features of every row of `table`.
    pub fn encode_all(&self, table: &Table) -> Result<Array2<f32>> {
        self.encode(table, &(0..table.rows()).collect::<Vec<_>>())
    }

    /// The features of rows of numbers, with NaN for missing ones, whose columns are those that
    /// it was fitted on.
    pub fn encode_array(&self, array: ArrayView2<f64>) -> Result<Array2<f32>> {
        if !self.is_numeric() || array.ncols() != self.width() {
            return self.encode_all(&Table::from_array(array, None)?);
        }
        self.fill(array.nrows(), |first, out| {
            for (row, out) in (first..).zip(out.chunks_exact_mut(self.width())) {
                match array.row(row).as_slice() {
                    Some(values) => self.scale(values, out),
                    None => self.scale(array.row(row), out),
                }
            }
        })
    }

    /// Like [`encode_array`](Self::encode_array) for one row, into `out`. It allocates nothing if
    /// every column is numeric.
    pub fn encode_row(&self, row: &[f64], out: &mut [f32]) -> Result<()> {
        check_count("places for features", self.width(), out.len())?;
        if self.is_numeric() && row.len() == out.len() {
            self.scale(row, out);
        } else {
            let features = self.encode_array(ndarray::aview1(row).insert_axis(ndarray::Axis(0)))?;
            out.iter_mut().zip(features).for_each(|(out, feature)| *out = feature);
        }
        Ok(())
    }

    /// Whether no column is categorical, so that an array can be encoded as it is.
    pub fn is_numeric(&self) -> bool {
        self.encodings.iter().all(|encoding| matches!(encoding, Encoding::Value(_)))
    }

    #[inline]
    fn scale<'a>(&self, values: impl IntoIterator<Item = &'a f64>, out: &mut [f32]) {
        for ((out, scale), &value) in out.iter_mut().zip(&self.scales).zip(values) {
            *out = scale.apply(value);
        }
    }

    /// A matrix whose blocks of rows are written by `write`, given the first row of each.
    fn fill(&self, rows: usize, write: impl Fn(usize, &mut [f32]) + Sync) -> Result<Array2<f32>> {
        let width = self.width();
        if width == 0 {
            return Ok(Array2::zeros((rows, 0)));
        }
        limits::CELLS.check(rows.saturating_mul(width))?;
        let mut out = memory::zeroed(rows * width)?;
        let step = (BLOCK_CELLS / width).max(64);
        let write = |(block, out): (usize, &mut [f32])| write(block * step, out);
        if out.len() <= TASK_CELLS {
            out.chunks_mut(step * width).enumerate().for_each(write);
        } else {
            out.par_chunks_mut(step * width).enumerate().for_each(write);
        }
        Ok(Array2::from_shape_vec((rows, width), out).expect("the buffer was made in this shape"))
    }

    /// Encodes as many of `rows` as `out` has room for.
    fn encode_block(&self, columns: &[Bound], rows: &[usize], out: &mut [f32]) {
        let width = self.width();
        let mut start = 0;
        for (column, encoding) in columns.iter().zip(&self.encodings) {
            let features = start..start + encoding.width();
            let scales = &self.scales[features.clone()];
            let rows = out.chunks_exact_mut(width).zip(rows);
            match column {
                Bound::Numbers(numbers) => {
                    rows.for_each(|(out, &row)| out[start] = scales[0].apply(numbers[row]))
                }
                Bound::Categories { categories, features: feature_of } => {
                    let absent: Vec<f32> = scales.iter().map(|scale| scale.apply(0.0)).collect();
                    for (out, &row) in rows.filter(|(_, row)| categories.codes[**row] != NO_CODE) {
                        let out = &mut out[features.clone()];
                        out.copy_from_slice(&absent);
                        let feature = recode(feature_of, categories.codes[row]) as usize;
                        if let Some(out) = out.get_mut(feature) {
                            *out = scales[feature].apply(1.0);
                        }
                    }
                }
            }
            start = features.end;
        }
    }
}

/// The features that are written together, column by column, while they are in the cache.
const BLOCK_CELLS: usize = 1 << 12;
/// Less work than this is not worth handing to another thread.
const TASK_CELLS: usize = 1 << 16;

fn fit_one_hot(column: &Categories, rows: &[usize]) -> (Encoding, Vec<Scale>) {
    let counts = column.counts(rows.iter().copied());
    let filled = counts.iter().sum();
    let mut seen: Vec<(&String, usize)> =
        column.names.iter().zip(counts).filter(|(_, count)| *count > 0).collect();
    let rare = seen.len().saturating_sub(MOST_CATEGORIES);
    seen.sort_by_key(|&(name, count)| (std::cmp::Reverse(count), name));
    seen.truncate(MOST_CATEGORIES);
    seen.sort();
    let mut scales: Vec<Scale> =
        seen.iter().map(|&(_, count)| Scale::indicator(count, filled, rows.len())).collect();
    scales.resize(seen.len().max(1), Scale::CONSTANT);
    (
        Encoding::OneHot {
            categories: seen.into_iter().map(|(name, _)| name.clone()).collect(),
            rare,
            is_text: false,
        },
        scales,
    )
}
