//! The rows that a learner is given, checked once.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use decifuse_core::{Progress, Stopped, check_count};
use decifuse_numeric::folds::Split;
use decifuse_numeric::packed::PackedRows;
use decifuse_numeric::simd::level;
use decifuse_numeric::{Seed, folds, pick, prefer_huge_pages};
use fearless_simd::dispatch;
use ndarray::ArrayView2;

use crate::{Error, Field, View};

/// The rows that are turned into columns together, while they are in cache.
const TRANSPOSED_ROWS: usize = 128;

/// Features and labels in range, with optional row weights, groups and column names.
#[derive(Clone, Debug)]
pub struct TrainingSet<'a> {
    values: Cow<'a, [f32]>,
    /// The same, column after column. It is made once, for all the learners that read it.
    transposed: Arc<OnceLock<Vec<f32>>>,
    columns: usize,
    labels: Cow<'a, [usize]>,
    classes: usize,
    weights: Option<Cow<'a, [f32]>>,
    groups: Option<Cow<'a, [usize]>>,
    column_names: Option<&'a [String]>,
    /// What each column holds, if these are raw columns.
    fields: Option<Vec<Field<'a>>>,
    /// The same rows in the raw view, if these are dense.
    raw: Option<Box<Self>>,
    /// The folds of a learner that averages them, if the caller chose them.
    folds: Option<&'a [Split]>,
    stop: Stop<'a>,
}

/// What a long fit asks whether it should go on.
#[derive(Clone, Copy)]
struct Stop<'a>(&'a dyn Progress);

impl std::fmt::Debug for Stop<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Stop")
    }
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
        Self::checked(row_major(features), features.ncols(), labels, classes)?.finite()
    }

    /// Checks row-major features, `columns` to a row.
    pub fn from_slice(
        values: &'a [f32],
        columns: usize,
        labels: &'a [usize],
        classes: usize,
    ) -> Result<Self, Error> {
        check_count("feature values", labels.len().saturating_mul(columns), values.len())?;
        Self::checked(values.into(), columns, labels, classes)?.finite()
    }

    /// Checks `[rows, columns]` in the [raw view](View::Raw), for a pool that reads no other.
    pub fn from_raw(
        raw: ArrayView2<'a, f32>,
        fields: &'a [Field<'a>],
        labels: &'a [usize],
        classes: usize,
    ) -> Result<Self, Error> {
        check_count("labels", raw.nrows(), labels.len())?;
        check_count("fields", raw.ncols(), fields.len())?;
        let training = Self::checked(row_major(raw), raw.ncols(), labels, classes)?;
        if let Some(index) = training.values.iter().position(|value| value.is_infinite()) {
            let (row, column) = (index / raw.ncols(), index % raw.ncols());
            return Err(Error::NotFinite { row, column, value: training.values[index] });
        }
        Ok(Self { fields: Some(fields.into()), ..training })
    }

    fn finite(self) -> Result<Self, Error> {
        check_finite(&self.values, self.columns).map(|()| self)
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

        let labels = labels.into();
        Ok(Self {
            values,
            transposed: Arc::default(),
            columns,
            labels,
            classes,
            weights: None,
            groups: None,
            column_names: None,
            fields: None,
            raw: None,
            folds: None,
            stop: Stop(&()),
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

    /// Adds to dense features the same rows [in the raw view](Self::from_raw).
    pub fn with_raw(self, raw: Self) -> Result<Self, Error> {
        check_count("raw rows", self.rows(), raw.rows())?;
        Ok(Self { raw: Some(raw.into()), ..self })
    }

    /// What each column holds, if these are raw columns. Otherwise it is empty.
    pub fn fields(&self) -> &[Field<'a>] {
        self.fields.as_deref().unwrap_or_default()
    }

    /// The number of categories that a feature's codes stand for, or 0 if it is a number.
    pub fn levels(&self, feature: usize) -> usize {
        Field::of(self.fields(), feature).levels().unwrap_or(0)
    }

    pub(crate) fn is_raw(&self) -> bool {
        self.fields.is_some()
    }

    /// The rows in this view. Dense features stand in for raw ones that were not given.
    pub(crate) fn in_view(&self, view: View) -> Result<TrainingSet<'_>, Error> {
        if view == View::Dense && self.is_raw() {
            return Err(Error::NoDenseFeatures);
        }
        let seen = self.raw.as_deref().filter(|_| view == View::Raw).unwrap_or(self);
        let fields = seen.is_raw().then(|| seen.fields().into());
        Ok(TrainingSet {
            fields,
            column_names: seen.column_names,
            transposed: seen.transposed.clone(),
            ..self.with_features(seen.values(), seen.columns)
        })
    }

    /// The same rows with other features, which are dense.
    pub(crate) fn with_features<'b>(
        &'b self,
        values: impl Into<Cow<'b, [f32]>>,
        columns: usize,
    ) -> TrainingSet<'b> {
        TrainingSet {
            values: values.into(),
            transposed: Arc::default(),
            columns,
            labels: self.labels().into(),
            classes: self.classes,
            weights: self.weights().map(Cow::from),
            groups: self.groups().map(Cow::from),
            column_names: None,
            fields: None,
            raw: None,
            folds: self.folds,
            stop: self.stop,
        }
    }

    /// Gives learners the folds to average, if any, and what to ask whether they should stop.
    pub(crate) fn directed(self, folds: Option<&'a [Split]>, progress: &'a dyn Progress) -> Self {
        Self { folds, stop: Stop(progress), ..self }
    }

    pub(crate) fn folds(&self) -> Option<&[Split]> {
        self.folds
    }

    pub(crate) fn check_stop(&self) -> Result<(), Stopped> {
        self.stop.0.advance(0)
    }

    /// One feature of every row.
    pub(crate) fn column(&self, column: usize) -> &[f32] {
        let transpose = || {
            let mut all = vec![0.0; self.values.len()];
            prefer_huge_pages(&mut all);
            for (first, rows) in (0..)
                .step_by(TRANSPOSED_ROWS)
                .zip(self.values.chunks(TRANSPOSED_ROWS * self.columns))
            {
                let packed = PackedRows::new(self.columns, rows.chunks_exact(self.columns));
                for (column, out) in all.chunks_exact_mut(self.rows()).enumerate() {
                    packed.copy_column(column, &mut out[first..]);
                }
            }
            all
        };
        &self.transposed.get_or_init(transpose)[column * self.rows()..][..self.rows()]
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
            transposed: Arc::default(),
            fields: self.fields.clone(),
            raw: None,
            folds: None,
            ..*self
        }
    }

    /// A copy of these columns, of which there is at least one.
    pub(crate) fn select_columns(&self, columns: &[usize]) -> TrainingSet<'_> {
        let fields = self.fields.as_ref().map(|fields| pick(fields, columns));
        TrainingSet {
            fields,
            ..self.with_features(pick_columns(&self.values, self.columns, columns), columns.len())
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
