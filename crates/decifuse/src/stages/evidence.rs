use decifuse_fusion::{Batch, Reference};
use decifuse_numeric::folds::Split;
use decifuse_numeric::pick;
use decifuse_reject::{HeldOut, Scores};
use ndarray::{Array2, Axis};

use super::Rows;
use crate::{Profiles, Result, Seed};

/// What the members said about some labelled rows.
#[derive(Clone, Debug)]
pub struct Evidence<'a> {
    rows: Rows,
    profiles: Profiles<'a>,
    features: Option<Array2<f32>>,
    unfamiliar: Option<Vec<bool>>,
    /// The rows, by position, that each fit of the members was tested on, where that is known.
    tested_together: Vec<Vec<usize>>,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(
        rows: Rows,
        profiles: Profiles<'a>,
        features: Option<Array2<f32>>,
        unfamiliar: Option<Vec<bool>>,
    ) -> Result<Self> {
        Reference::new(&profiles, rows.labels())?;
        Ok(Self { rows, profiles, features, unfamiliar, tested_together: Vec::new() })
    }

    /// Says that its rows are those that `folds` hold out, and so which shared a fit of the members.
    pub(super) fn tested_in(self, folds: &[Split]) -> Self {
        let held_out = Rows::held_out(folds);
        let place = |row: &usize| held_out.partition_point(|held| held < row);
        let tested_together = folds.iter().map(|it| it.test.iter().map(place).collect()).collect();
        Self { tested_together, ..self }
    }

    /// The same evidence, borrowing nothing.
    pub fn into_owned(self) -> Evidence<'static> {
        let Self { rows, profiles, features, unfamiliar, tested_together } = self;
        Evidence { rows, profiles: profiles.into_owned(), features, unfamiliar, tested_together }
    }

    /// The rows.
    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    /// Their profiles.
    pub fn profiles(&self) -> &Profiles<'a> {
        &self.profiles
    }

    /// The rows as something to fuse.
    pub fn batch(&self) -> Batch<'_> {
        self.profiles.with_features(self.features.as_ref().map(Array2::view))
    }

    /// The rows with these `scores`, as something to fit a rule on or to measure.
    pub fn held_out<'s>(&self, scores: Scores<'s>) -> Result<HeldOut<'s>> {
        let rows = HeldOut::new(scores, self.rows.labels().to_vec())?;
        Ok(rows
            .with_weights(self.rows.shares().as_deref())?
            .with_unfamiliar(self.unfamiliar.clone())?)
    }

    /// Runs `learn` on the rows as something to learn from, with all members or only some.
    pub(super) fn learn<T>(
        &self,
        members: Option<&[usize]>,
        seed: Seed,
        learn: impl FnOnce(&Reference<'_>) -> Result<T, decifuse_fusion::Error>,
    ) -> Result<T> {
        let some = members.map(|members| self.profiles.select_members(members)).transpose()?;
        let (groups, weights) = (self.rows.units(), self.rows.fit_weights());
        let reference =
            Reference::new(some.as_ref().unwrap_or(&self.profiles), self.rows.labels())?
                .with_features(self.features.as_ref().map(Array2::view))?
                .with_groups(groups.as_deref())?
                .with_weights(weights.as_deref())?;
        Ok(learn(&reference.with_seed(seed))?)
    }

    /// Folds for cross-fitting a selector that reads the profiles of a row's neighbours.
    ///
    /// A neighbour in another fold got its profile from members that were fitted on the row, and so
    /// gives away its label. Each row is therefore tested only against the rest of its own fold.
    pub(super) fn folds_within_fits(&self, seed: Seed) -> Option<Vec<Split>> {
        let within = |positions: &Vec<usize>| match self.rows.select(positions).every_fold(seed) {
            Ok(folds) => (folds.iter())
                .map(|fold| Split {
                    train: pick(positions, &fold.train),
                    test: pick(positions, &fold.test),
                })
                .collect(),
            // One row or group has no others in its fold.
            Err(_) => vec![Split::by(self.rows.count(), |row| positions.contains(&row))],
        };
        Some(self.tested_together.iter().flat_map(within).collect::<Vec<_>>())
            .filter(|folds| !folds.is_empty())
    }

    pub(super) fn select(&self, positions: &[usize]) -> Result<Evidence<'static>> {
        Ok(Evidence {
            profiles: self.profiles.select_rows(positions)?,
            rows: self.rows.select(positions),
            features: self.features.as_ref().map(|features| features.select(Axis(0), positions)),
            unfamiliar: self.unfamiliar.as_ref().map(|marks| pick(marks, positions)),
            tested_together: Vec::new(),
        })
    }
}
