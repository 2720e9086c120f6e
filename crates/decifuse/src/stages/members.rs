use decifuse_data::Encoder;
use decifuse_learners::{FittedPool, Size, TrainingSet};
use ndarray::{Array2, Array3, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Evidence, Rows};
use crate::{Error, Pool, Profiles, Progress, Result, Seed, Table};

/// The out-of-fold profiles are held in memory, in a few copies of this many `f32`.
const MOST_SUPPORTS: u64 = 1_000_000_000;

/// Fits one pool on any rows of one table. Every fit has its own encoder, so that no held-out row
/// reaches even a mean.
pub struct Trainer<'a> {
    table: &'a Table,
    classes: usize,
    pool: Pool,
    seed: Seed,
    progress: &'a dyn Progress,
}

/// A fitted pool, with the encoder that makes its features.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Members {
    pub(crate) encoder: Encoder,
    pub(crate) pool: FittedPool,
}

impl<'a> Trainer<'a> {
    /// Settles the pool's settings for a fit on `rows`, and says what was changed to suit them.
    pub fn new(
        table: &'a Table,
        classes: usize,
        rows: &Rows,
        pool: &Pool,
        seed: Seed,
        progress: &'a dyn Progress,
    ) -> Result<(Self, Vec<String>)> {
        let columns = Encoder::fit(table, rows.indices())?.width();
        let (pool, changes) = pool.resolve(Size { rows: rows.count(), columns, classes })?;
        let (members, rows) = (pool.members().len(), rows.most_held_out());
        if (members as u64).saturating_mul(rows as u64).saturating_mul(classes as u64)
            > MOST_SUPPORTS
        {
            return Err(Error::TooManySupports { members, rows, classes });
        }
        Ok((Self { table, classes, pool, seed, progress }, changes))
    }

    /// Fits the pool on `rows`.
    pub fn fit(&self, rows: &Rows) -> Result<Members> {
        let (encoder, pool) = self.train(rows, |training, progress| {
            self.pool.fit_with(training, self.seed.derive("final"), progress)
        })?;
        Ok(Members { encoder, pool })
    }

    /// Fits the pool on `rows`, and gives its profiles of those same rows, as the first paper does.
    pub fn fit_in_sample(&self, rows: &Rows) -> Result<(Members, Evidence<'static>)> {
        let (encoder, (pool, profiles)) = self.train(rows, |training, progress| {
            self.pool.fit_in_sample(training, self.seed.derive("final"), progress)
        })?;
        Ok((
            Members { encoder, pool },
            Evidence::new(rows.clone(), Profiles::from_array(profiles)?)?,
        ))
    }

    /// Each held-out row's profile from members that never saw it, with the fits' notes.
    pub fn out_of_fold(&self, rows: &Rows) -> Result<(Evidence<'static>, Vec<String>)> {
        let folds = rows.folds(self.seed)?;
        let fits = folds.par_iter().enumerate().map(|(index, fold)| {
            let trainer = Self { pool: self.pool.clone(), seed: self.seed.derive(index), ..*self };
            let members = trainer.fit(&rows.select(&fold.train))?;
            let features = members.encoder.encode(self.table, rows.select(&fold.test).indices())?;
            Ok((members.pool.predict(features.view())?, members.pool.notes()))
        });
        let fits: Vec<Result<_>> = fits.collect();

        let held_out = Rows::held_out(&folds);
        let mut profiles = Array3::zeros((self.pool.members().len(), held_out.len(), self.classes));
        let mut notes = Vec::new();
        for (fold, fit) in folds.iter().zip(fits) {
            let (tested, fold_notes) = fit?;
            for (position, profile) in fold.test.iter().zip(tested.axis_iter(Axis(1))) {
                let row = held_out.partition_point(|held| held < position);
                profiles.index_axis_mut(Axis(1), row).assign(&profile);
            }
            notes.extend(fold_notes);
        }
        Ok((Evidence::out_of_fold(rows, &folds, Profiles::from_array(profiles)?)?, notes))
    }

    /// The members' names, in the order of their profiles.
    pub fn members(&self) -> Vec<String> {
        self.pool.members()
    }

    /// The number of progress steps in one fit.
    pub fn steps(&self) -> usize {
        self.pool.learners()
    }

    pub(crate) fn narrowed(self, members: &[usize]) -> Result<Self> {
        Ok(Self { pool: self.pool.narrowed(members)?, ..self })
    }

    fn train<T>(
        &self,
        rows: &Rows,
        fit: impl FnOnce(
            &TrainingSet<'_>,
            decifuse_learners::Progress<'_>,
        ) -> Result<T, decifuse_learners::Error>,
    ) -> Result<(Encoder, T)> {
        let encoder = Encoder::fit(self.table, rows.indices())?;
        let features = encoder.encode(self.table, rows.indices())?;
        let names: Vec<String> = encoder.sources().into_iter().map(String::from).collect();
        let mut training = TrainingSet::new(features.view(), rows.labels(), self.classes)?
            .with_column_names(&names)?;
        if let Some(groups) = rows.units() {
            training = training.with_groups(groups)?;
        }
        if let Some(weights) = rows.weights() {
            training = training.with_weights(weights)?;
        }
        let fitted = fit(&training, &|_| self.progress.advance(1))?;
        Ok((encoder, fitted))
    }
}

impl Members {
    /// What the members say about `rows` of `table`.
    pub fn evidence(&self, table: &Table, rows: &Rows) -> Result<Evidence<'static>> {
        let features = self.encoder.encode(table, rows.indices())?;
        Evidence::new(rows.clone(), self.profiles(&features)?)?.with_features(features)
    }

    /// What the user should know about the fit.
    pub fn notes(&self) -> Vec<String> {
        [self.encoder.notes(), self.pool.notes()].concat()
    }

    pub(crate) fn profiles(&self, features: &Array2<f32>) -> Result<Profiles<'static>> {
        Ok(Profiles::from_array(self.pool.predict(features.view())?)?)
    }
}
