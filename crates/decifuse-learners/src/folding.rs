//! What the learners that average their fold models share.
//!
//! Such a learner fits every fold side by side, through a run of candidates: more and more rounds, or
//! one penalty after another. Each fold keeps the candidate that did best on the *other* folds' held-out
//! rows, so its own held-out rows choose nothing about it.

use std::borrow::Cow;

use decifuse_numeric::folds::{self, Split};
use decifuse_numeric::{Seed, relative_weights};

use crate::TrainingSet;
use crate::seen_classes::SeenClasses;

/// The most folds that are fitted side by side.
pub(crate) const MOST_FOLDS: usize = 5;
/// Past this many rows, one fold's model is as good as their mean.
pub(crate) const MOST_ROWS_FOR_EVERY_FOLD: usize = 250_000;
/// The least share by which a held-out loss must fall to count as progress.
const PROGRESS: f64 = 1e-5;
/// The least fall, for each held-out row, that counts as progress where the loss is almost nothing.
const LEAST_FALL: f64 = 1e-6;

/// A training set's labels, weights and folds.
pub(crate) struct Task<'a> {
    pub seen: SeenClasses,
    /// Each row's position among the classes that have rows.
    pub labels: Vec<usize>,
    /// With a mean of one.
    pub weights: Vec<f32>,
    /// At least one. It holds out no rows if none can or should be.
    pub folds: Cow<'a, [Split]>,
}

impl<'a> Task<'a> {
    /// With the pool's folds, or else folds of its own.
    pub fn folded(training: &'a TrainingSet, seed: Seed) -> Self {
        let own = || folds::k_fold(training.labels(), training.groups(), MOST_FOLDS, seed).into();
        let (mut folds, whole) =
            (training.folds().map_or_else(own, Cow::from), Self::whole(training));
        if training.rows() > MOST_ROWS_FOR_EVERY_FOLD && training.groups().is_none() {
            folds.to_mut().truncate(1);
        }
        if folds.is_empty() { whole } else { Self { folds, ..whole } }
    }

    /// With one fit on every row.
    pub fn whole(training: &TrainingSet) -> Self {
        let (seen, labels) = SeenClasses::of(training);
        let weights = training.weights().and_then(relative_weights);
        let weights = weights.unwrap_or_else(|| vec![1.0; labels.len()]);
        let folds = vec![Split::by(labels.len(), |_| false)].into();
        Self { seen, labels, weights, folds }
    }

    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    /// The number of classes that have rows.
    pub fn classes(&self) -> usize {
        self.seen.count()
    }

    pub fn holds_out(&self) -> bool {
        !self.folds[0].test.is_empty()
    }

    /// Each class's share of the weight of these rows. None is quite zero.
    pub fn prior(&self, rows: &[usize]) -> Vec<f32> {
        let mut weights = vec![1e-3; self.classes()];
        rows.iter().for_each(|&row| weights[self.labels[row]] += f64::from(self.weights[row]));
        let total: f64 = weights.iter().sum();
        weights.iter().map(|weight| (weight / total) as f32).collect()
    }

    /// Every row's weight if it is among `rows`, and otherwise zero.
    pub fn weights_among(&self, rows: &[usize]) -> Vec<f32> {
        let mut weights = vec![0.0; self.rows()];
        rows.iter().for_each(|&row| weights[row] = self.weights[row]);
        weights
    }

    /// Lays each fold's `[held-out rows, classes that have rows]` out as `[rows, classes]`.
    pub fn held_out<'p>(&self, of_folds: impl IntoIterator<Item = &'p [f32]>) -> Vec<f32> {
        let classes = self.seen.all();
        let mut all = vec![0.0; self.rows() * classes];
        for (fold, probabilities) in self.folds.iter().zip(of_folds) {
            for (row, shares) in fold.test.iter().zip(probabilities.chunks(self.classes())) {
                self.seen.write_rows(shares, &mut all[row * classes..]);
            }
        }
        all
    }
}

/// Follows the held-out losses of a run of candidates.
pub(crate) struct Judge {
    /// For each fold, the least loss so far on the others.
    least: Vec<f64>,
    least_fall: f64,
}

impl Judge {
    pub fn new(task: &Task) -> Self {
        let held_out: usize = task.folds.iter().map(|fold| fold.test.len()).sum();
        Self { least: vec![f64::MAX; task.folds.len()], least_fall: LEAST_FALL * held_out as f64 }
    }

    /// Takes each fold's summed loss under one candidate, and says which folds should keep it.
    pub fn judge(&mut self, losses: &[f64]) -> Vec<bool> {
        let total: f64 = losses.iter().sum();
        let is_best = |(least, own): (&mut f64, &f64)| {
            let loss = if losses.len() == 1 { total } else { total - own };
            let is_best = loss < *least - (PROGRESS * least.abs()).max(self.least_fall);
            *least = if is_best { loss } else { *least };
            is_best
        };
        self.least.iter_mut().zip(losses).map(is_best).collect()
    }
}
