use std::borrow::Cow;
use std::slice::ChunksExact;

use decifuse_core::check_count;
use decifuse_numeric::probability;
use ndarray::{Array2, ArrayView2};

use crate::error::{Error, Result};

/// A row of class probabilities for each sample.
///
/// Any non-negative supports will do: rows are scaled to sum to one, and a row of zeros becomes
/// uniform. Rows that already sum to one are borrowed and keep their exact values.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores<'a> {
    values: Cow<'a, [f32]>,
    classes: usize,
}

impl<'a> Scores<'a> {
    /// Scores from a `[samples, classes]` array of any layout.
    pub fn new(supports: ArrayView2<'a, f32>) -> Result<Self> {
        let values =
            supports.to_slice().map_or_else(|| supports.iter().copied().collect(), Cow::from);
        Self::checked(values, supports.ncols())
    }

    /// Scores from rows laid end to end.
    pub fn from_slice(supports: &'a [f32], classes: usize) -> Result<Self> {
        Self::checked(supports.into(), classes)
    }

    /// Scores that own their rows, laid end to end.
    pub fn from_vec(supports: Vec<f32>, classes: usize) -> Result<Self> {
        Self::checked(supports.into(), classes)
    }

    /// The softmax of a `[samples, classes]` array of logits.
    pub fn from_logits(logits: ArrayView2<'_, f32>) -> Result<Self> {
        let mut values = Vec::with_capacity(logits.len());
        for row in logits.rows() {
            let top = row.fold(f32::NEG_INFINITY, |top, &logit| top.max(logit));
            values.extend(row.iter().map(|logit| (logit - top).exp()));
        }
        Self::from_vec(values, logits.ncols())
    }

    fn checked(mut values: Cow<'a, [f32]>, classes: usize) -> Result<Self> {
        if classes == 0 || !values.len().is_multiple_of(classes) {
            return Err(Error::Shape { values: values.len(), classes });
        }
        if probability::are_exact(&values, classes) {
            return Ok(Self { values, classes });
        }
        let is_support = |value: &f32| (0.0..=f32::MAX).contains(value);
        if let Some(at) = values.iter().position(|value| !is_support(value)) {
            return Err(Error::NotASupport { row: at / classes, value: values[at] });
        }
        let rows = values.to_mut().chunks_exact_mut(classes);
        for row in rows.filter(|row| !probability::are_exact(row, classes)) {
            // Supports near `f32::MAX` would overflow their sum.
            let top = largest(row).max(f32::MIN_POSITIVE);
            row.iter_mut().for_each(|value| *value /= top);
            normalise(row);
        }
        Ok(Self { values, classes })
    }

    /// For rows that this crate has just normalised.
    pub(crate) fn trusted(values: Vec<f32>, classes: usize) -> Self {
        Self { values: values.into(), classes }
    }

    /// The number of samples.
    pub fn rows(&self) -> usize {
        self.values.len() / self.classes
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// Each sample's probabilities, in order.
    pub fn iter(&self) -> ChunksExact<'_, f32> {
        self.values.chunks_exact(self.classes)
    }

    /// The rows, laid end to end.
    pub fn as_slice(&self) -> &[f32] {
        &self.values
    }

    /// The same scores, borrowed.
    pub fn view(&self) -> Scores<'_> {
        Scores { values: Cow::from(&*self.values), classes: self.classes }
    }

    /// The rows at these positions.
    ///
    /// # Panics
    ///
    /// If a position is out of range.
    pub fn select(&self, positions: &[usize]) -> Scores<'static> {
        let rows =
            positions.iter().flat_map(|&row| &self.values[row * self.classes..][..self.classes]);
        Scores::trusted(rows.copied().collect(), self.classes)
    }

    /// The scores as a `[samples, classes]` array.
    pub fn into_array(self) -> Array2<f32> {
        Array2::from_shape_vec((self.rows(), self.classes), self.values.into_owned())
            .expect("the shape was checked when the scores were made")
    }

    pub(crate) fn check_labels(&self, labels: &[usize]) -> Result<()> {
        check_count("labels", self.rows(), labels.len())?;
        match labels.iter().max() {
            None => Err(Error::NoRows),
            Some(&label) if label >= self.classes => {
                Err(Error::Label { label, classes: self.classes })
            }
            Some(_) => Ok(()),
        }
    }
}

/// Scales a row to sum to one; a row of zeros becomes uniform.
#[inline(always)]
pub(crate) fn normalise(row: &mut [f32]) {
    match total(row) {
        0.0 => row.fill(1.0 / row.len() as f32),
        total => row.iter_mut().for_each(|value| *value /= total),
    }
}

#[inline(always)]
fn total(row: &[f32]) -> f32 {
    reduce(row, |sum, value| sum + value)
}

#[inline(always)]
pub(crate) fn largest(row: &[f32]) -> f32 {
    reduce(row, |top, value| if value > top { value } else { top })
}

/// Folds non-negative values from zero in eight independent chains, which vectorise on long rows.
#[inline(always)]
fn reduce(row: &[f32], step: impl Fn(f32, f32) -> f32 + Copy) -> f32 {
    let (blocks, rest) = row.as_chunks::<8>();
    let rest = rest.iter().copied().fold(0.0, step);
    if blocks.is_empty() {
        return rest;
    }
    let lanes = blocks
        .iter()
        .fold([0.0; 8], |lanes, block| std::array::from_fn(|lane| step(lanes[lane], block[lane])));
    lanes.into_iter().fold(rest, step)
}
