//! Bagging and random subspaces around any learner.
//!
//! Breiman, "Bagging predictors", 1996; Ho, "The random subspace method for constructing decision
//! forests", 1998.

use decifuse_numeric::{Rng, Seed};
use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::{require, require_share};
use crate::fitted::Average;
use crate::{Error, Fitted, Learner, TrainingSet};

/// How to fit a learner many times, on random rows and columns. See [`Entry`](crate::Entry).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Bagging {
    /// The number of fits.
    pub bags: usize,
    /// The rows that each bag draws, as a share of all rows.
    pub row_share: f64,
    /// Whether rows are drawn with replacement.
    pub bootstrap: bool,
    /// The features that each bag draws, as a share of all features.
    pub feature_share: f64,
    /// Whether each bag is a member of its own, for the combiner to fuse. If not, they are averaged.
    pub separate: bool,
}

impl Default for Bagging {
    fn default() -> Self {
        Self { bags: 10, row_share: 1.0, bootstrap: true, feature_share: 1.0, separate: false }
    }
}

impl Bagging {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let in_range = (1..=10_000).contains(&self.bags);
        require(in_range, "bagging", "bags", self.bags, "from 1 to 10000")?;
        require_share("bagging", "row-share", self.row_share)?;
        require_share("bagging", "feature-share", self.feature_share)
    }

    /// The mean of `bags` fits.
    pub(crate) fn fit(
        &self,
        learner: &dyn Learner,
        training: &TrainingSet,
        seed: Seed,
    ) -> Result<Fitted, Error> {
        let bags = (0..self.bags).into_par_iter();
        let bags: Vec<_> =
            bags.map(|bag| self.fit_bag(learner, training, seed.derive(bag))).collect();
        let mut bags = bags.into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut notes: Vec<_> = bags.iter_mut().flat_map(|bag| bag.notes.drain(..)).collect();
        notes.sort();
        notes.dedup();
        let model = Average::of(bags.into_iter().map(|bag| bag.model));
        Ok(Fitted { model, notes, held_out: None })
    }

    fn fit_bag(
        &self,
        learner: &dyn Learner,
        training: &TrainingSet,
        seed: Seed,
    ) -> Result<Fitted, Error> {
        let mut rng = seed.derive("draws").rng();
        // A row drawn twice appears once with twice the weight, so that no split inside the
        // learner tests it on its own copy.
        let draws = draw(training.rows(), self.row_share, self.bootstrap, &mut rng);
        let rows = drawn(&draws);
        let weights: Vec<_> = rows.iter().map(|&row| draws[row] * training.weight(row)).collect();
        let bag = training.select_rows(&rows).with_weights(weights)?;
        if self.feature_share == 1.0 {
            return learner.fit(&bag, seed);
        }
        let columns = drawn(&draw(bag.columns(), self.feature_share, false, &mut rng));
        Ok(learner.fit(&bag.select_columns(&columns), seed)?.reading(&columns))
    }
}

/// How often each of `items` comes up when a `share` of that many are drawn.
pub(crate) fn draw(items: usize, share: f64, replace: bool, rng: &mut Rng) -> Vec<f32> {
    let count = ((items as f64 * share).round() as usize).clamp(1, items);
    let mut draws = vec![0.0; items];
    if replace {
        (0..count).for_each(|_| draws[rng.random_range(0..items)] += 1.0);
    } else {
        draws[..count].fill(1.0);
        if count < items {
            draws.shuffle(rng);
        }
    }
    draws
}

fn drawn(draws: &[f32]) -> Vec<usize> {
    (0..draws.len()).filter(|&item| draws[item] > 0.0).collect()
}
