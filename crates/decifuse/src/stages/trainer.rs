use decifuse_core::Note;
use decifuse_data::Encoder;
use decifuse_learners::{Features, FittedPool, Size, TrainingSet, View};
use decifuse_numeric::folds::Split;
use ndarray::{Array2, Array3, Axis};
use rayon::prelude::*;

use super::Rows;
use crate::{Error, Pool, Profiles, Progress, Result, Seed, Table};

/// The out-of-fold profiles are held in memory, in a few copies of this many `f32`.
const MOST_SUPPORTS: u64 = 1_000_000_000;

/// Fits one pool on any rows of one table.
pub(super) struct Trainer<'a> {
    pub table: &'a Table,
    pub classes: usize,
    pub pool: Pool,
    pub seed: Seed,
    pub progress: &'a dyn Progress,
}

/// Some rows' features, in each view that is needed.
pub(crate) struct Encoded {
    pub dense: Array2<f32>,
    pub raw: Option<Array2<f32>>,
}

impl Trainer<'_> {
    /// Settles the pool's settings for a fit on `rows`, and says what was changed to suit them.
    pub fn resolve(&mut self, encoder: &Encoder, rows: &Rows) -> Result<Vec<Note>> {
        let classes = self.classes;
        let (pool, changes) =
            self.pool.resolve(Size { rows: rows.count(), columns: encoder.width(), classes })?;
        self.pool = pool;
        let (members, rows) = (self.pool.members().len(), rows.most_held_out());
        if (members as u64).saturating_mul(rows as u64).saturating_mul(classes as u64)
            > MOST_SUPPORTS
        {
            return Err(Error::TooManySupports { members, rows, classes });
        }
        Ok(changes)
    }

    /// Each held-out row's profile from members that never saw it, with the fits' notes. Every fold
    /// has its own encoder, so that no held-out row reaches even a mean.
    pub fn out_of_fold(
        &self,
        rows: &Rows,
        folds: &[Split],
    ) -> Result<(Profiles<'static>, Vec<Note>)> {
        let fits = folds.par_iter().enumerate().map(|(index, fold)| {
            let trainer = Self { pool: self.pool.clone(), seed: self.seed.derive(index), ..*self };
            let (training, tested) = (rows.select(&fold.train), rows.select(&fold.test));
            let encoder = Encoder::fit(self.table, training.indices())?;
            let pool = trainer.fit(&encoder, &training)?;
            let encoded = Encoded::new(&encoder, self.table, tested.indices(), pool.reads_raw())?;
            Ok((pool.predict(encoded.views())?, pool.notes().to_vec()))
        });
        let fits: Vec<Result<_>> = fits.collect();

        let held_out = Rows::held_out(folds);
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
        Ok((Profiles::from_array(profiles)?, notes))
    }

    /// Fits the pool on `rows`, which `encoder` was fitted on.
    pub fn fit(&self, encoder: &Encoder, rows: &Rows) -> Result<FittedPool> {
        let encoded =
            Encoded::new(encoder, self.table, rows.indices(), self.pool.reads(View::Raw))?;
        let names: Vec<String> = encoder.sources().into_iter().map(String::from).collect();
        let levels = encoder.levels();
        let mut training = TrainingSet::new(encoded.dense.view(), rows.labels(), self.classes)?
            .with_column_names(&names)?;
        if let Some(raw) = &encoded.raw {
            training = training.with_raw(raw.view(), encoder.columns(), &levels)?;
        }
        if let Some(groups) = rows.units() {
            training = training.with_groups(groups)?;
        }
        if let Some(weights) = rows.fit_weights() {
            training = training.with_weights(weights)?;
        }
        Ok(self.pool.fit_with(&training, self.seed.derive("final"), self.progress)?)
    }
}

impl Encoded {
    pub fn new(encoder: &Encoder, table: &Table, rows: &[usize], raw: bool) -> Result<Self> {
        let raw = raw.then(|| encoder.encode_raw(table, rows)).transpose()?;
        Ok(Self { dense: encoder.encode(table, rows)?, raw })
    }

    pub fn views(&self) -> Features<'_> {
        Features { dense: self.dense.view(), raw: self.raw.as_ref().map(Array2::view) }
    }
}
