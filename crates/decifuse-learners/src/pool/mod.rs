//! A pool: the learners whose members an ensemble fuses.

mod entry;
mod fitted;
mod named;
mod standard;

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use decifuse_numeric::Seed;
pub use entry::{ColumnRef, Entry};
pub use fitted::FittedPool;
use ndarray::Array3;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Error, Fitted, Learner, Size, TrainingSet};

/// A size at which `standard` changes nothing.
const SMALL: Size = Size { rows: 100, columns: 10, classes: 2 };

/// Called with a learner's member names once it is fitted, from any thread. `Break` stops the fit.
pub type Progress<'a> = &'a (dyn Fn(&[String]) -> ControlFlow<()> + Sync);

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

    /// Fixes every setting for data of this size, and says what was changed to suit it. Refuses a
    /// pool that is invalid or cannot finish. Resolve once, so that every fold has the same settings.
    pub fn resolve(&self, size: Size) -> Result<(Self, Vec<String>), Error> {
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
        self.fit_with(training, seed, &|_| ControlFlow::Continue(()))
    }

    /// Like [`fit`](Self::fit), reporting each learner to `progress`.
    pub fn fit_with(
        &self,
        training: &TrainingSet,
        seed: Seed,
        progress: Progress,
    ) -> Result<FittedPool, Error> {
        let (pool, changes) = self.resolve(training.size())?;
        let fits = pool.fit_each(training, seed, false, progress)?;
        Ok(FittedPool::new(pool.members(), training.size(), fits, changes))
    }

    /// Like [`fit_with`](Self::fit_with), also giving the training rows' own profiles.
    pub fn fit_in_sample(
        &self,
        training: &TrainingSet,
        seed: Seed,
        progress: Progress,
    ) -> Result<(FittedPool, Array3<f32>), Error> {
        let (pool, changes) = self.resolve(training.size())?;
        let mut fits = pool.fit_each(training, seed, true, progress)?;
        let known: Vec<_> = fits.iter_mut().map(|fit| fit.in_sample.take()).collect();
        let fitted = FittedPool::new(pool.members(), training.size(), fits, changes);
        let profiles = fitted.complete(training.values(), known)?;
        Ok((fitted, profiles))
    }

    fn fit_each(
        &self,
        training: &TrainingSet,
        seed: Seed,
        in_sample: bool,
        progress: Progress,
    ) -> Result<Vec<Fitted>, Error> {
        self.entries.iter().try_for_each(|entry| entry.features(training).map(drop))?;
        let stopped = AtomicBool::new(false);
        let fit = |entry: &Entry| {
            if stopped.load(Relaxed) {
                return Err(Error::Stopped);
            }
            let fitted = entry.fit(training, seed, in_sample)?;
            if progress(&entry.members()).is_break() {
                stopped.store(true, Relaxed);
                return Err(Error::Stopped);
            }
            Ok(fitted)
        };
        // Collected in order first, so that the error reported does not depend on timing.
        let fits: Vec<_> = self.entries.par_iter().with_max_len(1).map(fit).collect();
        fits.into_iter().collect()
    }

    fn entries(&self, size: Size) -> (Vec<Entry>, Vec<String>) {
        let (mut entries, changes) =
            if self.standard { standard::entries(size) } else { Default::default() };
        entries.extend(self.entries.iter().flat_map(Entry::separated));
        (entries, changes)
    }
}

/// Turns indices among all members into ascending indices within each learner.
fn share_out(members: &[usize], counts: &[usize]) -> Result<Vec<Vec<usize>>, Error> {
    let total = counts.iter().sum();
    let members: BTreeSet<usize> = members.iter().copied().collect();
    match members.last() {
        None => return Err(Error::NoMembers),
        Some(&index) if index >= total => {
            return Err(Error::NoSuchMember { index, members: total });
        }
        Some(_) => {}
    }
    let mut end = 0;
    let within = |count: &usize| {
        let start = end;
        end += count;
        members.range(start..end).map(|member| member - start).collect()
    };
    Ok(counts.iter().map(within).collect())
}
