//! From typed columns to the standardised matrix that learners take.

mod batches;
mod matching;
mod scale;

use std::collections::HashSet;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::batches::Batches;
use self::matching::Bound;
use self::scale::Scale;
use crate::error::Result;
use crate::read::cells::{NO_CODE, recode};
use crate::table::{Categories, Origin, Quantity, Values};
use crate::{Error, ErrorKind, Table, limits, memory};

/// The most features that one column becomes. Rarer categories are encoded as unseen ones are.
const MOST_CATEGORIES: usize = 256;

/// Imputation, one-hot encoding and standardisation, as fitted on some rows of a table.
///
/// Each feature has mean 0 and variance 1 over those rows, or is 0 throughout if it was constant.
/// A missing value takes the mean, so a missing category is each category in proportion. A
/// category that was not seen is none of them. The output is always finite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Encoder {
    saved: Saved,
    /// Whether each column is numbers, and so has one feature.
    is_numeric: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Saved {
    names: Vec<String>,
    encodings: Vec<Encoding>,
    /// One for each feature.
    scales: Vec<Scale>,
    origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Encoding {
    Value(Quantity),
    /// The categories that have a feature, sorted, and the number that were too rare for one.
    OneHot {
        categories: Vec<String>,
        rare: usize,
    },
}

impl Encoding {
    fn width(&self) -> usize {
        match self {
            Self::Value(_) => 1,
            // A column with no value in the training rows still has a feature, which is constant.
            Self::OneHot { categories, .. } => categories.len().max(1),
        }
    }
}

impl Encoder {
    /// Fits on `rows` of `table`. No other row has any effect.
    pub fn fit(table: &Table, rows: &[usize]) -> Result<Self> {
        check_rows(table, rows)?;
        if rows.is_empty() {
            return Err(ErrorKind::NoRows.into());
        }
        let fit = |column: &crate::Column| match &column.values {
            Values::Numbers(numbers, quantity) => {
                (Encoding::Value(*quantity), vec![Scale::fit(numbers, rows)])
            }
            Values::Categories(categories) => fit_one_hot(categories, rows),
        };
        let columns = table.columns.par_iter().with_min_len(TASK_CELLS / rows.len() + 1);
        let (encodings, scales): (Vec<_>, Vec<_>) = columns.map(fit).unzip();
        Saved {
            names: table.names(),
            encodings,
            scales: scales.concat(),
            origin: table.origin.clone(),
        }
        .try_into()
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.saved.scales.len()
    }

    /// The names of the columns that it was fitted on.
    pub fn columns(&self) -> &[String] {
        &self.saved.names
    }

    /// For each feature, the name of the column that it comes from.
    pub fn sources(&self) -> Vec<&str> {
        let columns = self.saved.names.iter().zip(&self.saved.encodings);
        columns
            .flat_map(|(name, encoding)| std::iter::repeat_n(name.as_str(), encoding.width()))
            .collect()
    }

    /// What the user should know about the fit.
    pub fn notes(&self) -> Vec<String> {
        let note = |(name, encoding): (&String, &Encoding)| match encoding {
            Encoding::OneHot { rare: rare @ 1.., categories } => Some(format!(
                "column {name:?} has {} categories; all but the {} commonest count as one",
                rare.saturating_add(categories.len()),
                categories.len()
            )),
            _ => None,
        };
        self.saved.names.iter().zip(&self.saved.encodings).filter_map(note).collect()
    }

    /// The features of `rows` of `table`, whose columns are matched by name. Where either table
    /// has no names, they are matched by position.
    pub fn encode(&self, table: &Table, rows: &[usize]) -> Result<Array2<f32>> {
        check_rows(table, rows)?;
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
        if !self.is_numeric || array.ncols() != self.width() {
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
        if out.len() != self.width() {
            return Err(ErrorKind::Shape(format!(
                "there is room for {} features, not {}",
                out.len(),
                self.width()
            ))
            .into());
        }
        if self.is_numeric && row.len() == out.len() {
            self.scale(row, out);
        } else {
            let features = self.encode_array(ndarray::aview1(row).insert_axis(ndarray::Axis(0)))?;
            out.iter_mut().zip(features).for_each(|(out, feature)| *out = feature);
        }
        Ok(())
    }

    #[inline]
    fn scale<'a>(&self, values: impl IntoIterator<Item = &'a f64>, out: &mut [f32]) {
        for ((out, scale), &value) in out.iter_mut().zip(&self.saved.scales).zip(values) {
            *out = scale.apply(value);
        }
    }

    /// A matrix whose blocks of rows are written by `write`, given the first row of each.
    fn fill(&self, rows: usize, write: impl Fn(usize, &mut [f32]) + Sync) -> Result<Array2<f32>> {
        let width = self.width();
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
        for (column, encoding) in columns.iter().zip(&self.saved.encodings) {
            let features = start..start + encoding.width();
            let scales = &self.saved.scales[features.clone()];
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
        },
        scales,
    )
}

fn check_rows(table: &Table, rows: &[usize]) -> Result<(), ErrorKind> {
    match rows.iter().find(|&&row| row >= table.rows()) {
        Some(row) => {
            Err(ErrorKind::Shape(format!("there is no row {row} in a table of {}", table.rows())))
        }
        None => Ok(()),
    }
}

impl TryFrom<Saved> for Encoder {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self> {
        let Saved { names, encodings, scales, origin } = &saved;
        limits::FEATURES.check(scales.len())?;
        let is_sorted = |encoding: &Encoding| match encoding {
            Encoding::Value(_) => true,
            Encoding::OneHot { categories, .. } => categories.is_sorted_by(|a, b| a < b),
        };
        let is_sound = !names.is_empty()
            && names.iter().collect::<HashSet<_>>().len() == names.len()
            && [encodings.len(), origin.positions.len()] == [names.len(); 2]
            && encodings.iter().map(Encoding::width).sum::<usize>() == scales.len()
            && encodings.iter().all(is_sorted)
            && origin.positions.is_sorted_by(|a, b| a < b)
            && origin
                .positions
                .iter()
                .chain(&origin.target)
                .all(|&position| position < origin.width)
            && origin.target.is_none_or(|target| !origin.positions.contains(&target));
        if !is_sound {
            return Err(ErrorKind::malformed("as an encoder", "its parts do not agree").into());
        }
        let is_numeric = encodings.iter().all(|encoding| matches!(encoding, Encoding::Value(_)));
        Ok(Self { saved, is_numeric })
    }
}

impl From<Encoder> for Saved {
    fn from(encoder: Encoder) -> Self {
        encoder.saved
    }
}
