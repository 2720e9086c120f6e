//! A pool: the learners whose members an ensemble fuses.

mod entry;
mod fitted;
mod named;
mod narrowing;
mod sized;
mod sizing;

use std::collections::BTreeSet;

use decifuse_core::{Note, Progress};
use decifuse_numeric::Seed;
use decifuse_numeric::folds::Split;
pub use entry::{ColumnRef, Entry, Scaling};
pub use fitted::FittedPool;
use ndarray::Array3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::narrowing::share_out;
pub use self::sizing::Effort;
use crate::folding::MOST_FOLDS;
use crate::{Error, Fitted, Learner, Size, TrainingSet, View};

/// A size at which the sized pools change nothing.
const SMALL: Size = Size { rows: 100, columns: 10, classes: 2 };

/// The learners to fit. It is read from a pool file with `toml`, and from a name with `parse`.
///
/// It serialises to any self-describing format, unless it holds a learner of your own.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Pool {
    /// Whether the members of `standard` come first, with settings still to be fitted to a size.
    #[serde(default)]
    standard: bool,
    /// The same for `quick` or `thorough`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    base: Option<Effort>,
    #[serde(default, rename = "member")]
    entries: Vec<Entry>,
}

impl Pool {
    /// A pool of these entries.
    pub fn new(entries: impl IntoIterator<Item = impl Into<Entry>>) -> Self {
        Self { standard: false, base: None, entries: entries.into_iter().map(Into::into).collect() }
    }

    /// Adds an entry.
    #[must_use]
    pub fn with(mut self, entry: impl Into<Entry>) -> Self {
        self.entries.push(entry.into());
        self
    }

    /// Adds a learner of your own.
    #[must_use]
    pub fn with_learner(self, learner: impl Learner + 'static) -> Self {
        self.with(Entry::own(learner))
    }

    /// The names of the members, in the order of their profiles. Resolving changes them only
    /// where `standard` or `thorough` has over 100 classes, and leaves out its SVMs.
    pub fn members(&self) -> Vec<String> {
        self.entries(SMALL).0.iter().flat_map(Entry::members).collect()
    }

    /// The number of times that a fit reports [`Progress`].
    pub fn learners(&self) -> usize {
        self.entries(SMALL).0.len()
    }

    /// Whether any of its learners reads features in this view.
    pub fn reads(&self, view: View) -> bool {
        self.entries(SMALL).0.iter().any(|entry| entry.view() == view)
    }

    /// Fixes every setting for data of this size, and says what was changed to suit it. Refuses a
    /// pool that is invalid or cannot finish. Resolve once, so that every fold has the same settings.
    pub fn resolve(&self, size: Size) -> Result<(Self, Vec<Note>), Error> {
        let (entries, changes) = self.entries(size);
        entries.iter().try_for_each(|entry| entry.check(size))?;
        let mut names = BTreeSet::new();
        for name in entries.iter().flat_map(Entry::members) {
            if let Some(name) = names.replace(name) {
                return Err(Error::DuplicateMember(name));
            }
        }
        if names.is_empty() { Err(Error::NoMembers) } else { Ok((Self::new(entries), changes)) }
    }

    /// Only these members, in pool order, each fitted as in the whole pool. The result no longer
    /// adapts to size, so [`resolve`](Self::resolve) first.
    pub fn narrowed(&self, members: &[usize]) -> Result<Self, Error> {
        let entries = self.entries(SMALL).0;
        let counts: Vec<_> = entries.iter().map(|entry| entry.members().len()).collect();
        let kept = entries.into_iter().zip(share_out(members, &counts)?);
        Ok(Self::new(kept.filter_map(|(entry, kept)| entry.narrowed(&kept))))
    }

    /// Fits every member, in parallel. Each learner's seed comes from `seed` and its name.
    pub fn fit(&self, training: &TrainingSet, seed: Seed) -> Result<FittedPool, Error> {
        self.fit_with(training, seed, &())
    }

    /// Like [`fit`](Self::fit), reporting each learner to `progress`.
    pub fn fit_with(
        &self,
        training: &TrainingSet,
        seed: Seed,
        progress: &dyn Progress,
    ) -> Result<FittedPool, Error> {
        let (pool, changes) = self.resolve(training.size())?;
        let fits = pool.fit_each(training, None, seed, progress)?;
        Ok(FittedPool::new(pool.members(), training, fits, changes))
    }

    /// Which of `quick`, `standard` and `thorough` it is, if it is one with no members added.
    pub fn sized(&self) -> Option<Effort> {
        self.effort().filter(|_| self.entries.is_empty())
    }

    /// For each member, whether its model is the mean of one for each fold. Such members need only
    /// [`fit_folds`](Self::fit_folds), where others are fitted on each fold and then on all the rows.
    pub fn averages_folds(&self) -> Vec<bool> {
        self.of_each_member(Entry::averages_folds)
    }

    /// For each member, whether its learner needs dense features, however they are scaled.
    pub fn needs_dense_features(&self) -> Vec<bool> {
        self.of_each_member(Entry::needs_dense_features)
    }

    fn of_each_member(&self, holds: fn(&Entry) -> bool) -> Vec<bool> {
        let of_entry = |entry: &Entry| vec![holds(entry); entry.members().len()];
        self.entries(SMALL).0.iter().flat_map(of_entry).collect()
    }

    /// Fits members that all [average folds](Self::averages_folds) on up to five `folds`, each of which
    /// trains on the rows that it does not test. Also gives `[members, rows, classes]`: what they said of
    /// each row while it was held out. Beyond 250,000 ungrouped rows, only the first fold is fitted.
    pub fn fit_folds(
        &self,
        training: &TrainingSet,
        folds: &[Split],
        seed: Seed,
        progress: &dyn Progress,
    ) -> Result<(FittedPool, Array3<f32>), Error> {
        let is_split = |Split { train, test }: &Split| {
            !train.is_empty()
                && !test.is_empty()
                && train.iter().chain(test).all(|&row| row < training.rows())
        };
        let are_folds = (1..=MOST_FOLDS).contains(&folds.len()) && folds.iter().all(is_split);
        crate::error::require(
            are_folds,
            "pool",
            "folds",
            folds.len(),
            "one to five splits of the rows",
        )?;
        let (pool, changes) = self.resolve(training.size())?;
        if let Some(entry) = pool.entries.iter().find(|entry| !entry.averages_folds()) {
            return Err(Error::NotAveraged(entry.members().join(", ")));
        }
        let mut fits = pool.fit_each(training, Some(folds), seed, progress)?;
        // With one class there is nothing to fit, and so nothing is held out.
        let certain =
            || {
                Vec::from_iter(training.labels().iter().flat_map(|&label| {
                    (0..training.classes()).map(move |it| f32::from(it == label))
                }))
            };
        let held_out = Vec::from_iter(
            fits.iter_mut().flat_map(|fit| fit.held_out.take().unwrap_or_else(certain)),
        );
        let shape = (fits.len(), training.rows(), training.classes());
        let held_out = Array3::from_shape_vec(shape, held_out).expect("each has one member");
        Ok((FittedPool::new(pool.members(), training, fits, changes), held_out))
    }

    fn effort(&self) -> Option<Effort> {
        self.base.or(self.standard.then_some(Effort::Standard))
    }

    fn fit_each(
        &self,
        training: &TrainingSet,
        folds: Option<&[Split]>,
        seed: Seed,
        progress: &dyn Progress,
    ) -> Result<Vec<Fitted>, Error> {
        self.entries.iter().try_for_each(|entry| entry.check_columns(training))?;
        let fit = |entry: &Entry| {
            progress.advance(0)?;

            let fitted =
                entry.fit(&training.in_view(entry.view())?.directed(folds, progress), seed)?;
            progress.advance(1)?;
            Ok(fitted)
        };
        // Collected in order first, so that the error reported does not depend on timing.
        let fits: Vec<_> = self.entries.par_iter().with_max_len(1).map(fit).collect();
        fits.into_iter().collect()
    }

    fn entries(&self, size: Size) -> (Vec<Entry>, Vec<Note>) {
        let (mut entries, changes) =
            self.effort().map(|effort| sized::entries(effort, size)).unwrap_or_default();
        entries.extend(self.entries.iter().flat_map(Entry::separated));
        (entries, changes)
    }
}
