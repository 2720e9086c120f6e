//! The unit of work: one pool, fitted on one split of one data set.

use std::ops::ControlFlow;
use std::time::Instant;

use decifuse::data::Encoder;
use decifuse::fusion::Fit;
use decifuse::ndarray::Array3;
use decifuse::stages::{Evidence, Rows, Trainer};
use decifuse::{Ensemble, Pool, Profiles, Progress, Seed, Table};
use serde::{Deserialize, Serialize};

use super::Run;
use super::cache::{hash, seal};
use super::combiner_run::seconds;
use super::dataset::{Body, SplitDataset};
use crate::{Error, Result, TrainingProfiles};

pub(super) struct Task<'a> {
    run: &'a Run,
    pub set: &'a SplitDataset,
    pool: &'a Pool,
    split: usize,
    /// Whether calibration rows are set aside from the split's training rows.
    calibrated: bool,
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
    pub(super) notes: Vec<String>,
    /// The pool's seconds to fit, and to predict the test rows.
    pub(super) seconds: [f64; 2],
}

/// A task's entry in the cache.
#[derive(Serialize, Deserialize)]
struct Entry {
    training: Array3<f32>,
    test: Array3<f32>,
    calibration: Option<Array3<f32>>,
    notes: Vec<String>,
    seconds: [f64; 2],
}

struct Parts {
    training: Rows,
    calibration: Option<Rows>,
    test: Rows,
}

impl Run {
    pub(super) fn task<'a>(
        &'a self,
        set: &'a SplitDataset,
        pool: usize,
        split: usize,
        calibrated: bool,
    ) -> Result<Task<'a>> {
        let pool = &self.experiment.pools[pool].1;
        let settings =
            serde_json::to_string(pool).map_err(|error| Error::Settings(error.to_string()))?;
        let rows = (split, &set.splits[split], calibrated);
        let key =
            hash(&(&self.build, set.hash, rows, settings, self.experiment.profiles, set.seed));
        Ok(Task { run: self, set, pool, split, calibrated, key })
    }
}

impl Task<'_> {
    /// A rough cost, by which tasks are ordered.
    pub fn size(&self) -> usize {
        self.set.splits[self.split].train.len()
            * self.set.table().map_or(0, |table| table.columns().len() + 20)
    }

    /// The progress steps of [`fit`](Self::fit).
    pub fn steps(&self) -> Result<usize> {
        let training = self.parts()?.training;
        let inner = if self.is_in_sample() { 0 } else { training.folds(self.seed())?.len() };
        Ok((inner + 1) * self.pool.learners() * self.size())
    }

    pub fn seed(&self) -> Seed {
        self.set.seed.derive(self.split)
    }

    /// Fits the pool, and gives the sealed entry.
    pub fn fit(&self, progress: &dyn Progress) -> Result<Vec<u8>> {
        let table = self.set.table().ok_or(Error::Mismatch)?;
        let entry = self.entry(table, &Weighted(progress, self.size()));
        Ok(seal(self.key, &entry.map_err(|error| error.within(&self.set.name))?))
    }

    fn entry(&self, table: &Table, progress: &dyn Progress) -> Result<Entry> {
        let (parts, start) = (self.parts()?, Instant::now());
        let classes = self.set.classes.count();
        let (trainer, mut notes) =
            Trainer::new(table, classes, &parts.training, self.pool, self.seed(), progress)?;
        let (members, training) = if self.is_in_sample() {
            trainer.fit_in_sample(&parts.training)?
        } else {
            let (training, fold_notes) = trainer.out_of_fold(&parts.training)?;
            notes.extend(fold_notes);
            (trainer.fit(&parts.training)?, training)
        };
        notes.extend(members.notes());

        let profiles =
            |rows: &Rows| Ok::<_, Error>(members.evidence(table, rows)?.profiles().to_array());
        let fitted = Instant::now();
        let test = profiles(&parts.test)?;
        let seconds = seconds(start, fitted);
        let calibration = parts.calibration.as_ref().map(profiles).transpose()?;
        Ok(Entry { training: training.profiles().to_array(), test, calibration, notes, seconds })
    }

    /// The task's profiles: from the cache, or else picked from saved predictions.
    pub fn evidence(&self) -> Result<SplitEvidence> {
        let Parts { training, calibration, test } = self.parts()?;
        let table = match &self.set.body {
            Body::Table(table) => table,
            Body::Saved { profiles, .. } => {
                let evidence =
                    |rows: Rows| Evidence::new(rows.clone(), profiles.select_rows(rows.indices())?);
                return Ok(SplitEvidence {
                    training: evidence(training)?,
                    test: evidence(test)?,
                    calibration: calibration.map(evidence).transpose()?,
                    notes: Vec::new(),
                    seconds: [0.0; 2],
                });
            }
        };
        let needs_features =
            self.run.experiment.combiners.iter().any(|variant| variant.method.needs_features());
        let encoder =
            needs_features.then(|| Encoder::fit(table, training.indices())).transpose()?;
        let with_features = |evidence: Evidence<'static>| -> Result<_> {
            let Some(encoder) = &encoder else { return Ok(evidence) };
            let features = encoder.encode(table, evidence.rows().indices())?;
            Ok(evidence.with_features(features)?)
        };
        let evidence =
            |rows, profiles| with_features(Evidence::new(rows, Profiles::from_array(profiles)?)?);
        let entry: Entry = self.run.cache().get(self.key)?;
        let training = if self.is_in_sample() {
            evidence(training, entry.training)?
        } else {
            let (folds, profiles) =
                (training.folds(self.seed())?, Profiles::from_array(entry.training)?);
            with_features(Evidence::out_of_fold(&training, &folds, profiles)?)?
        };
        Ok(SplitEvidence {
            training,
            test: evidence(test, entry.test)?,
            calibration: calibration
                .zip(entry.calibration)
                .map(|(rows, profiles)| evidence(rows, profiles))
                .transpose()?,
            notes: entry.notes,
            seconds: entry.seconds,
        })
    }

    fn parts(&self) -> Result<Parts> {
        let (rows, split) = (&self.set.rows, &self.set.splits[self.split]);
        let rule = self.set.guarantee().filter(|_| self.calibrated).cloned().unwrap_or_default();
        let (training, calibration) = Ensemble::params()
            .rule(rule)
            .seed(self.seed())
            .set_aside(&rows.select(&split.train))?;
        Ok(Parts { training, calibration, test: rows.select(&split.test) })
    }

    fn is_in_sample(&self) -> bool {
        self.run.experiment.profiles == TrainingProfiles::InSample
    }
}

/// Counts each step by its task's size, so that a bar moves evenly over large and small data sets.
struct Weighted<'a>(&'a dyn Progress, usize);

impl Progress for Weighted<'_> {
    fn advance(&self, steps: usize) -> ControlFlow<()> {
        self.0.advance(steps * self.1)
    }
}
