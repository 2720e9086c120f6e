//! The unit of work: one pool, fitted on one split of one data set.

use std::time::Instant;

use decifuse::fusion::Fit;
use decifuse::stages::{Evidence, Fitting, Rows, Supplied, TrainingData};
use decifuse::{EnsembleParams, Note, Profiles, Progress, Settings, Stopped};
use serde::{Deserialize, Serialize};

use super::cache::{Cache, hash, seal};
use super::dataset::{Body, SplitDataset};
use crate::{Error, Experiment, Result, TrainingProfiles};

pub(super) struct Task<'a> {
    experiment: &'a Experiment,
    pub set: &'a SplitDataset,
    pool: usize,
    split: usize,
    /// With the split's seed, and with a guarantee if calibration rows are set aside.
    pub settings: Settings,
    pub key: u128,
}

/// What the members said about one split's rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SplitEvidence {
    /// What combiners learn from.
    pub training: Evidence<'static>,
    /// What methods are scored on.
    pub test: Evidence<'static>,
    pub(super) calibration: Option<Evidence<'static>>,
    pub(super) notes: Vec<Note>,
    /// The pool's seconds to fit, and to predict the test rows.
    pub(super) seconds: [f64; 2],
}

/// A task's entry in the cache, beside each member's probabilities for its `rows`.
#[derive(Default, Serialize, Deserialize)]
struct Entry {
    rows: Vec<usize>,
    notes: Vec<Note>,
    seconds: [f64; 2],
}

impl<'a> Task<'a> {
    /// `place` is the pool and the split, by index. `build` names the code that does the fit.
    pub fn new(
        experiment: &'a Experiment,
        set: &'a SplitDataset,
        (pool, split): (usize, usize),
        calibrated: bool,
        build: &str,
    ) -> Result<Self> {
        let seed = Some(set.seed.derive(split).into());
        let mut settings = Settings { seed, pool: None, ..experiment.settings.clone() };
        let of_members =
            (settings.clone().of_members(), &experiment.pools[pool].1, experiment.profiles);
        let of_members = serde_json::to_string(&of_members)
            .map_err(|error| Error::Settings(error.to_string()))?;
        let key = hash(&(build, set.hash, &set.splits[split], calibrated, of_members));
        settings.reject = set.guarantee().filter(|_| calibrated).unwrap_or_default();
        Ok(Self { experiment, set, pool, split, settings, key })
    }

    /// A rough cost, by which tasks are ordered.
    pub fn size(&self) -> usize {
        self.set.splits[self.split].train.len()
            * self.set.table().map_or(0, |table| table.columns().len() + 20)
    }

    /// The progress steps of [`fit`](Self::fit).
    pub fn steps(&self) -> Result<usize> {
        let plan = self.params().plan(&self.set.classes, &self.rows().0)?;
        let inner = if self.is_in_sample() { 0 } else { plan.folds()?.len() };
        Ok((inner + 1) * self.experiment.pools[self.pool].1.learners() * self.size())
    }

    /// Fits the pool, and gives the sealed entry.
    pub fn fit(&self, progress: &dyn Progress) -> Result<Vec<u8>> {
        let entry = self.entry(&Weighted(progress, self.size()));
        let (entry, profiles) = entry.map_err(|error| error.within(&self.set.name))?;
        Ok(seal(self.key, &entry, &profiles))
    }

    fn entry(&self, progress: &dyn Progress) -> Result<(Entry, Vec<f32>)> {
        let ((rows, test), start) = (self.rows(), Instant::now());
        let params = self.params().pool(self.experiment.pools[self.pool].1.clone());
        let mut fitting = Fitting::new(&params, self.data(&rows, None), false, progress)?;
        let members = Vec::from_iter(0..fitting.members().len());
        let held_out = (!self.is_in_sample()).then(|| fitting.held_out()).transpose()?;
        fitting.refit(&members)?;
        let training = held_out.map_or_else(|| fitting.evidence(&fitting.plan.training), Ok)?;
        let fitted = Instant::now();
        let test = fitting.evidence(&test)?;
        let seconds = seconds(start, fitted);
        let calibration =
            fitting.plan.calibration.as_ref().map(|it| fitting.evidence(it)).transpose()?;

        let all: Vec<Evidence> = [training, test].into_iter().chain(calibration).collect();
        let of_member = |member| all.iter().map(move |it| it.profiles().member(member));
        let profiles = Vec::from_iter(members.into_iter().flat_map(of_member)).concat();
        let rows = all.iter().flat_map(|evidence| evidence.rows().indices()).copied().collect();
        Ok((Entry { rows, notes: fitting.notes, seconds }, profiles))
    }

    /// The task's profiles: from the cache, or else picked from saved predictions.
    pub fn evidence(&self, cache: &Cache) -> Result<SplitEvidence> {
        let (entry, values, cached): (Entry, _, _);
        let supplied = match &self.set.body {
            Body::Saved(supplied) => {
                entry = Entry::default();
                supplied
            }
            Body::Table(_) => {
                (entry, values) = cache.get(self.key)?;
                let classes = self.set.classes.count();
                let profiles =
                    Profiles::new(values.chunks((entry.rows.len() * classes).max(1)), classes)?;
                let names = (0..profiles.members()).map(|member| member.to_string()).collect();
                cached =
                    Supplied::new(names, profiles)?.of_rows(&entry.rows, !self.is_in_sample())?;
                &cached
            }
        };
        let (rows, test) = self.rows();
        let needs_features = self.experiment.combiners.iter().any(|it| it.method.needs_features());
        let params = self.params();
        let mut fitting =
            Fitting::new(&params, self.data(&rows, Some(supplied)), needs_features, &())?;
        if self.set.rules.iter().any(|rule| self.settings.start(rule, None).rejects_unfamiliar) {
            fitting.check_familiarity(&params)?;
        }
        let training = fitting.held_out()?.into_owned();
        let evidence = |rows: &Rows| fitting.evidence(rows).map(Evidence::into_owned);
        Ok(SplitEvidence {
            training,
            test: evidence(&test)?,
            calibration: fitting.plan.calibration.as_ref().map(evidence).transpose()?,
            notes: entry.notes.clone(),
            seconds: entry.seconds,
        })
    }

    fn params(&self) -> EnsembleParams {
        self.settings.clone().into()
    }

    /// The split's training rows and its test rows.
    fn rows(&self) -> (Rows, Rows) {
        let split = &self.set.splits[self.split];
        (self.set.rows.select(&split.train), self.set.rows.select(&split.test))
    }

    fn data<'b>(&'b self, rows: &'b Rows, supplied: Option<&'b Supplied>) -> TrainingData<'b> {
        TrainingData { classes: &self.set.classes, rows, table: self.set.table(), supplied }
    }

    fn is_in_sample(&self) -> bool {
        self.experiment.profiles == TrainingProfiles::InSample
    }
}

/// The seconds of a fit, and of the prediction that has just followed it.
pub(super) fn seconds(start: Instant, fitted: Instant) -> [f64; 2] {
    [fitted - start, fitted.elapsed()].map(|time| time.as_secs_f64())
}

/// Counts each step by its task's size, so that a bar moves evenly over large and small data sets.
struct Weighted<'a>(&'a dyn Progress, usize);

impl Progress for Weighted<'_> {
    fn advance(&self, steps: usize) -> Result<(), Stopped> {
        self.0.advance(steps * self.1)
    }
}
