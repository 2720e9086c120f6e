//! Forward selection on the Brier score.
//!
//! Caruana, Niculescu-Mizil, Crew and Ksikes, "Ensemble selection from libraries of models", ICML
//! 2004.

use decifuse_core::PartReader;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::table_size;
use super::weighted::WeightedSum;
use crate::kernel::gram;
use crate::scorer::{Built, Definition, Loaded};
use crate::{Error, Reference, Result};

/// The values of one member whose products are summed in single precision.
const BLOCK_VALUES: usize = 1024;

/// The parameters of `greedy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Greedy {
    /// The most picks, 100 by default.
    pub rounds: usize,
}

impl Default for Greedy {
    fn default() -> Self {
        Self { rounds: 100 }
    }
}

impl Definition for Greedy {
    fn check(&self) -> Result<()> {
        let in_range = (1..=100_000).contains(&self.rounds);
        in_range
            .then_some(())
            .ok_or_else(|| Error::parameter("rounds", "from 1 to 100,000", self.rounds))
    }

    fn fit(&self, reference: &Reference) -> Result<Built> {
        Ok(WeightedSum::of(&Errors::of(reference)?.greedy(self.rounds)))
    }

    fn read(&self, parts: &mut PartReader) -> Loaded {
        WeightedSum::read(parts)
    }
}

/// The products of the members' errors, pair by pair, summed over rows and classes.
///
/// The Brier score of a mean with weights `w` is `wᵀ E w`, so no search need read the rows again.
#[derive(Clone)]
pub struct Errors(pub Array2<f64>);

impl Errors {
    pub fn of(reference: &Reference) -> Result<Self> {
        Self::on(reference, &Vec::from_iter(0..reference.labels().len()))
    }

    /// Over some of the rows.
    pub fn on(reference: &Reference, rows: &[usize]) -> Result<Self> {
        let profiles = reference.profiles();
        let (members, classes) = (profiles.members(), profiles.classes());
        table_size("greedy", &[members, members])?;
        let (mut products, mut errors) = (Array2::zeros((members, members)), Vec::new());
        for rows in rows.chunks((BLOCK_VALUES / classes).max(1)) {
            let mut truths = vec![0.0; rows.len() * classes];
            for (truth, &row) in truths.chunks_exact_mut(classes).zip(rows) {
                truth[reference.labels()[row]] = 1.0;
            }
            errors.clear();
            for member in 0..members {
                profiles.gather(member, rows, &mut errors);
                let errors = &mut errors[member * truths.len()..];
                errors.iter_mut().zip(&truths).for_each(|(support, truth)| *support -= truth);
            }
            if let Some(weights) = reference.weights() {
                for (errors, &row) in errors.chunks_exact_mut(classes).zip(rows.iter().cycle()) {
                    errors.iter_mut().for_each(|error| *error *= weights[row].sqrt());
                }
            }
            gram::add(&errors, &mut products);
        }
        Ok(Self(products))
    }

    /// How often each member is picked, up to the round after which the mean is best.
    pub fn greedy(&self, rounds: usize) -> Vec<f64> {
        let everyone = Vec::from_iter(0..self.0.nrows());
        let mut mean = Mean::new(self);
        let (mut best, mut best_score) = (mean.picks.clone(), f64::INFINITY);
        for _ in 0..rounds {
            mean.add_best(&everyone);
            // Doubling every pick gives the same mean, which rounding must not make look better.
            if mean.score() < best_score * (1.0 - 1e-9) {
                best.clone_from(&mean.picks);
                best_score = mean.score();
            }
        }
        best
    }

    /// The first `count` members picked, without replacement.
    pub fn forward(&self, count: usize) -> Vec<usize> {
        let (mut left, mut mean) = (Vec::from_iter(0..self.0.nrows()), Mean::new(self));
        let pick = |_| {
            let position = mean.add_best(&left);
            left.remove(position)
        };
        (0..count).map(pick).collect()
    }
}

/// A mean of members, built one pick at a time.
struct Mean<'a> {
    errors: &'a Array2<f64>,
    picks: Vec<f64>,
    count: f64,
    /// The products of the picks' summed error with each member's, and with itself.
    shared: Vec<f64>,
    square: f64,
}

impl<'a> Mean<'a> {
    fn new(Errors(errors): &'a Errors) -> Self {
        let zeros = vec![0.0; errors.nrows()];
        Self { errors, picks: zeros.clone(), count: 0.0, shared: zeros, square: 0.0 }
    }

    fn score(&self) -> f64 {
        self.square / (self.count * self.count)
    }

    /// Adds the candidate that leaves the lowest score, and returns its position.
    fn add_best(&mut self, candidates: &[usize]) -> usize {
        let growth = |&member: &usize| 2.0 * self.shared[member] + self.errors[(member, member)];
        let growths = candidates.iter().map(growth).enumerate();
        let (position, growth) = growths.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let member = candidates[position];
        self.square += growth;
        self.count += 1.0;
        self.picks[member] += 1.0;
        self.shared.iter_mut().zip(self.errors.row(member)).for_each(|(sum, add)| *sum += add);
        position
    }
}
