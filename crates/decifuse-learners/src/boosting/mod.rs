//! Histogram gradient boosting on the log loss, on raw columns.
//!
//! Friedman, "Greedy function approximation", 2001; Ke and others, "LightGBM", 2017.

mod binned;
mod booster;
mod cut;
mod derived;
mod features;
mod gradients;
mod grower;
mod histogram;
mod model;
mod partition;
mod settings;
mod statistics;
mod stored;
mod tree;

use rayon::prelude::*;

use self::booster::{Booster, FoldFeatures};
use self::features::FeatureStore;
pub(crate) use self::model::BoostingModel;
pub use self::settings::Boosting;
use crate::folding::{Judge, Task};
use crate::{Error, Fitted, Learner, Seed, Size, TrainingSet, View};

/// The rounds to take where there are no rows to stop on.
const BLIND_ROUNDS: usize = 50;
/// The rounds that each fold takes between looks at the held-out loss.
const STRIDE: usize = 4;

impl Learner for Boosting {
    fn members(&self) -> Vec<String> {
        vec!["boosting".into()]
    }

    fn view(&self) -> View {
        View::Raw
    }

    fn check(&self, _: Size) -> Result<(), Error> {
        self.check_ranges()
    }

    fn fit(&self, training: &TrainingSet, seed: Seed) -> Result<Fitted, Error> {
        self.check_ranges()?;
        let task = match self.patience {
            0 => Task::whole(training),
            _ => Task::folded(training, seed.derive("folds")),
        };
        let mut store = FeatureStore::new(training, &task, self, seed);
        if self.crosses > 0 {
            let gains = self.pilot().gains(&task, &store.of_folds(), seed.derive("pilot"));
            store.cross(&gains, seed);
        }
        let features = store.of_folds();
        let mut boosters = self.boosters(&task, &features, seed);
        let (held_out, is_cut_short) = self.boost(&task, &mut boosters, training)?;
        let model =
            BoostingModel::new(training.columns(), &task, &store, features.iter().zip(&boosters));
        let fitted = Fitted::saved(model).with_held_out(held_out);
        let note = format!(
            "was still improving at its cap of {} rounds; raise `max-rounds`",
            self.max_rounds
        );
        Ok(if is_cut_short { fitted.with_note(0, note) } else { fitted })
    }
}

impl Boosting {
    /// A short run that shows which columns are useful.
    fn pilot(&self) -> Self {
        Self {
            max_rounds: 16,
            patience: 0,
            learning_rate: 0.25,
            max_leaves: 16,
            tree_feature_share: 0.5,
            ..*self
        }
    }

    fn gains(&self, task: &Task, features: &[FoldFeatures], seed: Seed) -> Vec<Vec<f32>> {
        let mut boosters = self.boosters(task, features, seed);
        advance(&mut boosters, self.max_rounds);
        boosters.into_iter().map(|booster| booster.gains).collect()
    }

    fn boosters<'a>(
        &'a self,
        task: &'a Task,
        features: &'a [FoldFeatures],
        seed: Seed,
    ) -> Vec<Booster<'a>> {
        let folds = task.folds.iter().zip(features).enumerate();
        folds
            .map(|(at, (fold, features))| Booster::new(self, task, fold, features, seed.derive(at)))
            .collect()
    }

    /// Leaves each fold with its best rounds. Gives the held-out rows' probabilities after them, and
    /// says whether the loss was still falling at the cap.
    fn boost(
        &self,
        task: &Task,
        boosters: &mut [Booster],
        training: &TrainingSet,
    ) -> Result<(Option<Vec<f32>>, bool), Error> {
        if !task.holds_out() {
            let most = if self.patience == 0 { usize::MAX } else { BLIND_ROUNDS };
            advance(boosters, self.max_rounds.min(most));
            return Ok((None, false));
        }
        let (mut judge, mut best) = (Judge::new(task), vec![(0, Vec::new()); boosters.len()]);
        let (mut rounds, mut stalled) = (0, 0);
        loop {
            let are_best =
                judge.judge(&Vec::from_iter(boosters.iter().map(|booster| booster.loss)));
            for fold in (0..boosters.len()).filter(|&fold| are_best[fold]) {
                (best[fold], stalled) = ((rounds, boosters[fold].held_out()), 0);
            }
            if stalled >= self.patience || rounds == self.max_rounds {
                break;
            }
            training.check_stop()?;
            let stride = STRIDE.min(self.max_rounds - rounds);
            advance(boosters, stride);
            (rounds, stalled) = (rounds + stride, stalled + stride);
        }
        for (booster, (rounds, _)) in boosters.iter_mut().zip(&best) {
            booster.rounds.truncate(*rounds);
        }
        Ok((Some(task.held_out(best.iter().map(|best| &best.1[..]))), 2 * stalled < self.patience))
    }
}

fn advance(boosters: &mut [Booster], rounds: usize) {
    boosters.par_iter_mut().for_each(|booster| (0..rounds).for_each(|_| booster.advance()));
}
