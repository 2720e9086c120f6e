//! The rows that a rule is fitted on.

use std::borrow::Cow;

use decifuse_core::{Part, PartError, PartReader, PartWriter, Stored, check_count, check_weights};
use decifuse_numeric::{pick, relative_weights};

use crate::{Result, Scores};

/// The number of classes; then the rows' probabilities, labels, weights and unfamiliar marks.
type Body = (usize, Vec<f32>, Vec<u32>, Option<Vec<f32>>, Option<Vec<bool>>);
const PART: Part<Body> = Part::new("held-out", 1);

/// A model's probabilities for labelled rows that it was not fitted on.
#[derive(Clone, Debug, PartialEq)]
pub struct HeldOut<'a> {
    scores: Scores<'a>,
    labels: Cow<'a, [usize]>,
    /// With a mean of one.
    weights: Option<Vec<f32>>,
    unfamiliar: Option<Vec<bool>>,
}

impl<'a> HeldOut<'a> {
    /// Rows of equal weight, all of them familiar.
    pub fn new(scores: Scores<'a>, labels: impl Into<Cow<'a, [usize]>>) -> Result<Self> {
        let labels = labels.into();
        scores.check_labels(&labels)?;
        Ok(Self { scores, labels, weights: None, unfamiliar: None })
    }

    /// Says how much each row counts. Only the weights' ratios matter.
    pub fn with_weights(self, weights: Option<&[f32]>) -> Result<Self> {
        if let Some(weights) = weights {
            check_count("row weights", self.rows(), weights.len())?;
            check_weights(weights)?;
        }
        Ok(Self { weights: weights.and_then(relative_weights), ..self })
    }

    /// Marks the rows that are unlike the model's training data.
    pub fn with_unfamiliar(self, unfamiliar: Option<Vec<bool>>) -> Result<Self> {
        unfamiliar
            .iter()
            .try_for_each(|it| check_count("unfamiliar marks", self.rows(), it.len()))?;
        Ok(Self { unfamiliar, ..self })
    }

    /// The same rows with other probabilities, such as calibrated ones.
    pub fn with_scores(&self, scores: Scores<'static>) -> Result<HeldOut<'static>> {
        let (weights, unfamiliar) = (self.weights.clone(), self.unfamiliar.clone());
        Ok(HeldOut { weights, unfamiliar, ..HeldOut::new(scores, self.labels.to_vec())? })
    }

    /// The same rows, borrowing nothing.
    pub fn into_owned(self) -> HeldOut<'static> {
        let Self { scores, labels, weights, unfamiliar } = self;
        let scores = Scores::trusted(scores.as_slice().into(), scores.classes());
        HeldOut { scores, labels: labels.into_owned().into(), weights, unfamiliar }
    }

    /// The rows at these positions.
    ///
    /// # Panics
    ///
    /// If a position is out of range.
    pub fn select(&self, positions: &[usize]) -> Result<HeldOut<'static>> {
        let weights = self.weights.as_ref().map(|weights| pick(weights, positions));
        HeldOut::new(self.scores.select(positions), pick(&self.labels, positions))?
            .with_weights(weights.as_deref())?
            .with_unfamiliar(self.unfamiliar.as_ref().map(|marks| pick(marks, positions)))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    /// Their probabilities.
    pub fn scores(&self) -> &Scores<'a> {
        &self.scores
    }

    /// Their classes.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// Their weights, with a mean of one, unless they are all equal.
    pub fn weights(&self) -> Option<&[f32]> {
        self.weights.as_deref()
    }

    /// Which are unfamiliar, if they were checked.
    pub fn unfamiliar(&self) -> Option<&[bool]> {
        self.unfamiliar.as_deref()
    }

    /// One row's weight.
    #[inline]
    pub fn weight(&self, row: usize) -> f32 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The weight of each class's rows.
    pub fn class_sizes(&self) -> Vec<f64> {
        let mut sizes = vec![0.0; self.scores.classes()];
        (0..self.rows()).for_each(|row| sizes[self.labels[row]] += f64::from(self.weight(row)));
        sizes
    }

    #[inline]
    pub(crate) fn is_unfamiliar(&self, row: usize) -> bool {
        self.unfamiliar.as_ref().is_some_and(|marks| marks[row])
    }
}

impl Stored for HeldOut<'static> {
    fn write(&self, parts: &mut PartWriter) {
        let Self { scores, labels, weights, unfamiliar } = self.clone();
        let labels = labels.iter().map(|&label| label as u32).collect();
        parts
            .write(PART, (scores.classes(), scores.as_slice().into(), labels, weights, unfamiliar));
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let (classes, scores, labels, weights, unfamiliar) = parts.read(PART)?;
        let labels: Vec<usize> = labels.into_iter().map(|label| label as usize).collect();
        let checked = || {
            let rows = Self::new(Scores::from_vec(scores, classes)?, labels)?;
            rows.with_weights(weights.as_deref())?.with_unfamiliar(unfamiliar)
        };
        // Scaling the weights again could change their last bits.
        let checked = checked().map_err(PartError::damaged)?;
        Ok(Self { weights, ..checked })
    }
}
