//! The rows that a learner is given, checked once.

use std::borrow::Cow;

use decifuse_core::check_count;
use decifuse_numeric::simd::level;
use decifuse_numeric::{Seed, folds, pick};
use fearless_simd::dispatch;
use ndarray::ArrayView2;

use crate::{Error, View};

/// Features and labels in range, with optional row weights, groups and column names.
#[derive(Clone, Debug)]
pub struct TrainingSet<'a> {
    values: Cow<'a, [f32]>,
    columns: usize,
    labels: Cow<'a, [usize]>,
    classes: usize,
    weights: Option<Cow<'a, [f32]>>,
    groups: Option<Cow<'a, [usize]>>,
    column_names: Option<&'a [String]>,
    /// In the raw view, each column's number of categories.
    levels: Option<Cow<'a, [usize]>>,
    /// The same rows in the raw view.
    raw: Option<Box<Self>>,
}

/// The dimensions of a training set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// Training rows.
    pub rows: usize,
    /// Features in a row.
    pub columns: usize,
    /// Classes, whether or not each has rows.
    pub classes: usize,
}

impl<'a> TrainingSet<'a> {
    /// Checks `[rows, columns]` features in any layout. A class need not have any rows.
    pub fn new(
        features: ArrayView2<'a, f32>,
        labels: &'a [usize],
        classes: usize,
    ) -> Result<Self, Error> {
        check_count("labels", features.nrows(), labels.len())?;
        Self::checked(row_major(features), features.ncols(), labels, classes)
    }

    /// Checks row-major features, `columns` to a row.
    pub fn from_slice(
        values: &'a [f32],
        columns: usize,
        labels: &'a [usize],
        classes: usize,
    ) -> Result<Self, Error> {
        check_count("feature values", labels.len().saturating_mul(columns), values.len())?;
        Self::checked(values.into(), columns, labels, classes)
    }

    fn checked(
        values: Cow<'a, [f32]>,
        columns: usize,
        labels: &'a [usize],
        classes: usize,
    ) -> Result<Self, Error> {
        if values.is_empty() {
            return Err(Error::Empty { rows: labels.len(), columns });
        }
        if classes < 2 {
            return Err(Error::TooFewClasses(classes));
        }
        if let Some(row) = labels.iter().position(|&label| label >= classes) {
            return Err(Error::Label { row, label: labels[row], classes });
        }
        check_finite(&values, columns)?;
        let labels = labels.into();
        Ok(Self {
            values,
            columns,
            labels,
            classes,
            weights: None,
            groups: None,
            column_names: None,
            levels: None,
            raw: None,
        })
    }

    /// Gives each row a positive weight: a row of weight 2 counts as two rows.
    pub fn with_weights(self, weights: impl Into<Cow<'a, [f32]>>) -> Result<Self, Error> {
        let weights = weights.into();
        check_count("row weights", self.rows(), weights.len())?;
        decifuse_core::check_weights(&weights)?;
        Ok(Self { weights: Some(weights), ..self })
    }

    /// Puts each row in a group, which no split inside a learner will part.
    pub fn with_groups(self, groups: impl Into<Cow<'a, [usize]>>) -> Result<Self, Error> {
        let groups = groups.into();
        check_count("groups", self.rows(), groups.len())?;
        Ok(Self { groups: Some(groups), ..self })
    }

    /// Names the column that each feature came from. One-hot features share their column's name.
    pub fn with_column_names(self, names: &'a [String]) -> Result<Self, Error> {
        check_count("column names", self.columns, names.len())?;
        Ok(Self { column_names: Some(names), ..self })
    }

    /// Adds the same rows in the [raw view](View::Raw), with each column's name and its number of
    /// categories, which is 0 for numbers.
    pub fn with_raw(
        self,
        raw: ArrayView2<'a, f32>,
        names: &'a [String],
        levels: &'a [usize],
    ) -> Result<Self, Error> {
        check_count("raw rows", self.rows(), raw.nrows())?;
        check_count("numbers of categories", raw.ncols(), levels.len())?;
        if raw.is_empty() {
            return Err(Error::Empty { rows: self.rows(), columns: 0 });
        }
        let (values, columns, levels) = (row_major(raw), raw.ncols(), Some(levels.into()));
        let raw = Self { values, columns, levels, raw: None, ..self.clone() };
        Ok(Self { raw: Some(raw.with_column_names(names)?.into()), ..self })
    }

    /// The number of categories that a feature's codes stand for, or 0 if it is a number.
    pub fn levels(&self, feature: usize) -> usize {
        self.levels.as_ref().and_then(|levels| levels.get(feature).copied()).unwrap_or(0)
    }

    /// The rows in the raw view, if that is wanted and was given.
    pub(crate) fn raw(&self, wanted: View) -> Option<Self> {
        let raw = self.raw.as_deref().filter(|_| wanted == View::Raw)?;
        Some(Self { weights: self.weights.clone(), groups: self.groups.clone(), ..raw.clone() })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    /// The number of features in a row.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of classes, whether or not each has rows.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// The three counts together.
    pub fn size(&self) -> Size {
        Size { rows: self.rows(), columns: self.columns, classes: self.classes }
    }

    /// The features, row after row.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The features as `[rows, columns]`.
    pub fn features(&self) -> ArrayView2<'_, f32> {
        ArrayView2::from_shape((self.rows(), self.columns), &self.values)
            .expect("the shape was checked")
    }

    /// Each row's class.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// Each row's weight, where they were given.
    pub fn weights(&self) -> Option<&[f32]> {
        self.weights.as_deref()
    }

    /// Each row's group, where they were given.
    pub fn groups(&self) -> Option<&[usize]> {
        self.groups.as_deref()
    }

    pub(crate) fn column_names(&self) -> Option<&[String]> {
        self.column_names
    }

    pub(crate) fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    pub(crate) fn weight(&self, row: usize) -> f32 {
        self.weights().map_or(1.0, |weights| weights[row])
    }

    /// The weight of each class's rows.
    pub(crate) fn class_weights(&self) -> Vec<f64> {
        let mut weights = vec![0.0; self.classes];
        for (row, &label) in self.labels.iter().enumerate() {
            weights[label] += f64::from(self.weight(row));
        }
        weights
    }

    /// A copy of these rows, of which there is at least one.
    pub(crate) fn select_rows(&self, rows: &[usize]) -> Self {
        Self {
            values: rows.iter().map(|&row| self.row(row)).collect::<Vec<_>>().concat().into(),
            labels: pick(&self.labels, rows).into(),
            weights: self.weights().map(|weights| pick(weights, rows).into()),
            groups: self.groups().map(|groups| pick(groups, rows).into()),
            levels: self.levels.clone(),
            raw: None,
            ..*self
        }
    }

    /// A copy of these columns, of which there is at least one.
    pub(crate) fn select_columns(&self, columns: &[usize]) -> TrainingSet<'_> {
        TrainingSet {
            values: pick_columns(&self.values, self.columns, columns).into(),
            columns: columns.len(),
            labels: self.labels().into(),
            classes: self.classes,
            weights: self.weights().map(Cow::from),
            groups: self.groups().map(Cow::from),
            column_names: None,
            levels: self.levels.as_ref().map(|levels| pick(levels, columns).into()),
            raw: None,
        }
    }

    /// A stratified sample of `rows` rows, and one more for each class that it would miss.
    pub(crate) fn sample(&self, rows: usize, seed: Seed) -> Self {
        let mut order = folds::shuffled(self.rows(), seed);
        order.sort_by_key(|&row| self.labels[row]);
        let mut chosen: Vec<usize> = (order.chunk_by(|&a, &b| self.labels[a] == self.labels[b]))
            .flat_map(|class| &class[..(class.len() * rows / self.rows()).clamp(1, class.len())])
            .copied()
            .collect();
        chosen.sort_unstable();
        self.select_rows(&chosen)
    }
}

pub(crate) fn row_major(features: ArrayView2<'_, f32>) -> Cow<'_, [f32]> {
    features.to_slice().map_or_else(|| features.iter().copied().collect(), Cow::from)
}

pub(crate) fn check_finite(values: &[f32], columns: usize) -> Result<(), Error> {
    // A pass with no early exit vectorises.
    let largest = dispatch!(level(), _simd => {
        values.iter().fold(0, |largest, value| value.abs().to_bits().max(largest))
    });
    if f32::from_bits(largest).is_finite() {
        return Ok(());
    }
    let index = values.iter().position(|value| !value.is_finite()).unwrap_or_default();
    Err(Error::NotFinite { row: index / columns, column: index % columns, value: values[index] })
}

pub(crate) fn pick_columns(values: &[f32], width: usize, columns: &[usize]) -> Vec<f32> {
    let mut picked = Vec::with_capacity(values.len() / width * columns.len());
    for row in values.chunks_exact(width) {
        picked.extend(columns.iter().map(|&column| row[column]));
    }
    picked
}
