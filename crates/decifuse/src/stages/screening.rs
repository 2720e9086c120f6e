//! Finds, on the first fold, the members that are not worth fitting on the others.

use super::Rows;
use crate::Profiles;

/// With fewer rows, one fold says too little, and every member is quick to fit.
const FEWEST_ROWS: usize = 2000;
/// With this many rows, and this share of the labels' entropy left unexplained, kernels and
/// neighbours are slow to fit and do not beat boosting.
const MANY_ROWS: usize = 5000;
const NOISY: f64 = 0.45;
/// The shares of a blend that a member is tried at.
const SHARES: [f32; 4] = [0.05, 0.15, 0.3, 0.6];
/// A member must lower the log loss by this share, and by this many standard errors.
const LEAST_GAIN: f64 = 0.005;
const LEAST_STANDARD_ERRORS: f64 = 1.0;
const FLOOR: f32 = 1e-4;

pub(super) fn is_worthwhile(rows: usize) -> bool {
    rows >= FEWEST_ROWS
}

/// A good mixture of some members, on labelled rows.
pub(super) struct Blend {
    labels: Vec<usize>,
    weights: Vec<f32>,
    /// The probability that it gives each row's class.
    likelihoods: Vec<f32>,
}

impl Blend {
    pub fn new(members: &Profiles, rows: &Rows) -> Self {
        let weights = rows.fit_weights().unwrap_or_else(|| vec![1.0; rows.count()]);
        let mut blend = Self { labels: rows.labels().to_vec(), weights, likelihoods: Vec::new() };
        let members =
            Vec::from_iter((0..members.members()).map(|member| blend.of_member(members, member)));
        blend.likelihoods = blend.best(members.iter().cloned());
        for member in members.iter().chain(&members) {
            blend.likelihoods = blend.with(member);
        }
        blend
    }

    pub fn is_too_noisy_for_dense_members(&self, rows: usize) -> bool {
        let mut shares = vec![0.0; self.labels.iter().max().map_or(0, |last| last + 1)];
        let total: f32 = self.weights.iter().sum();
        self.labels
            .iter()
            .zip(&self.weights)
            .for_each(|(&label, weight)| shares[label] += weight / total);
        let entropy = self.loss(&decifuse_numeric::pick(&shares, &self.labels));
        rows >= MANY_ROWS && self.loss(&self.likelihoods) > NOISY * entropy
    }

    /// Whether one of these members would clearly improve it.
    pub fn gains_from(&self, members: &Profiles, member: usize) -> bool {
        let better = self.with(&self.of_member(members, member));
        let gains =
            self.losses(&self.likelihoods).zip(self.losses(&better)).map(|(old, new)| old - new);
        let (gain, squares) =
            gains.fold((0.0, 0.0), |(sum, squares), it| (sum + it, squares + it * it));
        let error = (squares - gain * gain / self.labels.len() as f64).max(0.0).sqrt();
        gain > LEAST_GAIN * self.loss(&self.likelihoods) && gain > LEAST_STANDARD_ERRORS * error
    }

    fn of_member(&self, members: &Profiles, member: usize) -> Vec<f32> {
        let said = members.member(member).chunks_exact(members.classes());
        said.zip(&self.labels).map(|(said, &label)| said[label]).collect()
    }

    /// Its likelihoods with the best share of a member's, which may be none.
    fn with(&self, member: &[f32]) -> Vec<f32> {
        let mix = |share: f32| {
            self.likelihoods
                .iter()
                .zip(member)
                .map(|(own, new)| own + share * (new - own))
                .collect()
        };
        self.best([0.0].into_iter().chain(SHARES).map(mix))
    }

    fn best(&self, candidates: impl Iterator<Item = Vec<f32>>) -> Vec<f32> {
        let scored = candidates.map(|likelihoods| (self.loss(&likelihoods), likelihoods));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1).unwrap_or_default()
    }

    fn loss(&self, likelihoods: &[f32]) -> f64 {
        self.losses(likelihoods).sum()
    }

    fn losses(&self, likelihoods: &[f32]) -> impl Iterator<Item = f64> {
        likelihoods
            .iter()
            .zip(&self.weights)
            .map(|(it, weight)| f64::from(-weight * it.max(FLOOR).ln()))
    }
}
