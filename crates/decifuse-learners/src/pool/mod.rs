//! A pool: the learners whose members an ensemble fuses.

mod entry;
mod fitted;
mod named;
mod narrowing;
mod standard;

use std::collections::BTreeSet;

use decifuse_core::{Note, Progress};
use decifuse_numeric::Seed;
pub use entry::{ColumnRef, Entry};
pub use fitted::FittedPool;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::narrowing::share_out;
use crate::{Error, Fitted, Learner, Size, TrainingSet, View};

/// A size at which `standard` changes nothing.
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
    #[serde(default, rename = "member")]
    entries: Vec<Entry>,
}

impl Pool {
    /// A pool of these entries.
    pub fn new(entries: impl IntoIterator<Item = impl Into<Entry>>) -> Self {
        Self { standard: false, entries: entries.into_iter().map(Into::into).collect() }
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
    /// where `standard` has over 100 classes, and leaves out its SVMs.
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
        let fits = pool.fit_each(training, seed, progress)?;
        Ok(FittedPool::new(pool.members(), training.size(), fits, changes))
    }

    fn fit_each(
        &self,
        training: &TrainingSet,
        seed: Seed,
        progress: &dyn Progress,
    ) -> Result<Vec<Fitted>, Error> {
        self.entries.iter().try_for_each(|entry| entry.check_columns(training))?;
        let fit = |entry: &Entry| {
            progress.advance(0)?;
            let fitted = entry.fit(training, seed)?;
            progress.advance(1)?;
            Ok(fitted)
        };
        // Collected in order first, so that the error reported does not depend on timing.
        let fits: Vec<_> = self.entries.par_iter().with_max_len(1).map(fit).collect();
        fits.into_iter().collect()
    }

    fn entries(&self, size: Size) -> (Vec<Entry>, Vec<Note>) {
        let (mut entries, changes) =
            if self.standard { standard::entries(size) } else { Default::default() };
        entries.extend(self.entries.iter().flat_map(Entry::separated));
        (entries, changes)
    }
}
