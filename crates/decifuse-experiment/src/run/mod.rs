//! The evaluation loop.

mod cache;
mod combiner_run;
mod dataset;
mod export;
mod files;
mod folder;
mod output;
mod remote;
mod rule_counts;
mod score;
mod task;
mod test_rows;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Mutex;

use decifuse::Progress;
use decifuse_report::Results;
use rayon::prelude::*;

use self::cache::Cache;
use self::dataset::SplitDataset;
pub use self::remote::RemoteFits;
pub use self::task::SplitEvidence;
use self::task::Task;
use crate::{Error, Experiment, Result};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// An experiment whose data is read and split, with a folder for its cache and its report.
pub struct Run {
    experiment: Experiment,
    sets: Vec<SplitDataset>,
    folder: PathBuf,
    build: String,
    exports_profiles: bool,
    /// Whether the folder held a report of 0.1.0, which listed no other files that it wrote.
    had_no_ledger: bool,
}

/// One of several equal parts of a run's fits, written `I/N` with `I` from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: NonZeroUsize,
}

impl Run {
    /// Reads the data, and checks the settings and the folder. It fits and writes nothing.
    pub fn new(experiment: Experiment, folder: impl Into<PathBuf>) -> Result<Self> {
        let experiment = experiment.completed()?;
        check_names("data set", experiment.datasets.iter().map(|source| &source.name))?;
        check_names("pool", experiment.pools.iter().map(|(name, _)| name))?;
        check_names("combiner", experiment.combiners.iter().map(|variant| &variant.name))?;
        check_names("metric", experiment.metrics.iter().map(ToString::to_string))?;
        let sets: Vec<_> = experiment
            .datasets
            .par_iter()
            .map(|source| SplitDataset::read(source, &experiment))
            .collect();
        let sets = sets.into_iter().collect::<Result<_>>()?;
        let (folder, build) = (folder.into(), VERSION.into());
        Self { experiment, sets, folder, build, exports_profiles: false, had_no_ledger: false }
            .checked()
    }

    /// Keeps cached profiles apart by this too, for code that changes while its version does not.
    #[must_use]
    pub fn for_build(mut self, build: &str) -> Self {
        self.build += build;
        self
    }

    /// Makes [`export_profiles`](Self::export_profiles) part of writing the report.
    pub fn with_profiles(self) -> Result<Self> {
        Self { exports_profiles: true, ..self }.checked()
    }

    /// The settings, with everything that they imply.
    pub fn experiment(&self) -> &Experiment {
        &self.experiment
    }

    /// [`fill`](Self::fill) for every shard, and then [`report`](Self::report).
    pub fn finish(&self, progress: &dyn Progress) -> Result<Results> {
        self.fill(Shard::WHOLE, progress)?;
        self.report(progress)
    }

    /// Scores every method from a full cache, and writes the report.
    pub fn report(&self, progress: &dyn Progress) -> Result<Results> {
        let (results, timings) = self.score(progress)?;
        self.write(&results, &timings)?;
        Ok(results)
    }

    /// Fits what the cache lacks of one shard, and gives the number of fits.
    pub fn fill(&self, shard: Shard, progress: &dyn Progress) -> Result<usize> {
        let tasks = self.missing(shard)?;
        progress.expect(tasks.iter().map(Task::steps).sum::<Result<_>>()?);
        // A queue keeps the longest-first order, and bounds the fits in memory by the threads.
        let queue = Mutex::new(tasks.iter().enumerate());
        let work = |_| {
            let next = || queue.lock().ok()?.next();
            let failure = std::iter::from_fn(next).find_map(|(index, task)| {
                task.fit(progress)
                    .and_then(|entry| self.cache().put(task.key, &entry))
                    .err()
                    .map(|error| (index, error))
            });
            if failure.is_some() {
                while next().is_some() {}
            }
            failure
        };
        let workers = (0..rayon::current_num_threads()).into_par_iter().with_max_len(1);
        match workers.filter_map(work).min_by_key(|(index, _)| *index) {
            Some((_, error)) => Err(error),
            None => Ok(tasks.len()),
        }
    }

    /// The profiles of each split of one data set and pool, both by index, after [`fill`](Self::fill).
    pub fn evidence(&self, dataset: usize, pool: usize) -> Result<Vec<SplitEvidence>> {
        let set = self.sets.get(dataset).filter(|_| pool < self.experiment.pools.len());
        let set = set.ok_or_else(|| {
            Error::Settings(format!("there is no data set {dataset} or no pool {pool}"))
        })?;
        (0..set.splits.len())
            .into_par_iter()
            .map(|split| self.task(set, pool, split, false)?.evidence(&self.cache()))
            .collect()
    }

    /// The fits that a shard has still to do.
    fn missing(&self, shard: Shard) -> Result<Vec<Task<'_>>> {
        let own: Vec<_> =
            self.tasks()?.into_iter().skip(shard.index).step_by(shard.count.get()).collect();
        Ok(own.into_par_iter().filter(|task| !self.cache().holds(task.key)).collect())
    }

    /// Every fit, the longest first.
    fn tasks(&self) -> Result<Vec<Task<'_>>> {
        let mut tasks = Vec::new();
        for set in self.sets.iter().filter(|set| set.table().is_some()) {
            for pool in 0..self.experiment.pools.len() {
                for split in 0..set.splits.len() {
                    tasks.push(self.task(set, pool, split, false)?);
                    if set.guarantee().is_some() {
                        tasks.push(self.task(set, pool, split, true)?);
                    }
                }
            }
        }
        tasks.sort_by_key(|task| std::cmp::Reverse(task.size()));
        Ok(tasks)
    }

    fn task<'a>(
        &'a self,
        set: &'a SplitDataset,
        pool: usize,
        split: usize,
        calibrated: bool,
    ) -> Result<Task<'a>> {
        Task::new(&self.experiment, set, (pool, split), calibrated, &self.build)
    }

    fn cache(&self) -> Cache {
        Cache::new(self.folder.join("cache"))
    }
}

fn check_names(kind: &str, names: impl Iterator<Item = impl ToString>) -> Result<()> {
    let mut seen = BTreeSet::new();
    if let Some(name) = names.map(|name| name.to_string()).find(|name| !seen.insert(name.clone())) {
        return Err(Error::Settings(format!(
            "two {kind}s are named {name:?}; rename one, or leave it out"
        )));
    }
    if seen.is_empty() {
        Err(Error::Settings(format!("an experiment needs at least one {kind}")))
    } else {
        Ok(())
    }
}

impl Shard {
    /// All of the fits.
    pub const WHOLE: Self = Self { index: 0, count: NonZeroUsize::MIN };
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (number, count) = text.split_once('/')?;
            let (number, count): (NonZeroUsize, NonZeroUsize) =
                (number.parse().ok()?, count.parse().ok()?);
            (number <= count).then(|| Self { index: number.get() - 1, count })
        };
        parse().ok_or_else(|| {
            Error::Settings(format!("a shard is I/N with I from 1 to N, such as 2/8, not {text:?}"))
        })
    }
}
