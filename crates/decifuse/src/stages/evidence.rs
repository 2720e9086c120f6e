use decifuse_fusion::{Batch, Reference};
use ndarray::{Array2, Axis};

use super::Rows;
use crate::error::check_count;
use crate::{Profiles, Result, Seed};

/// What the members said about some labelled rows.
#[derive(Clone, Debug)]
pub struct Evidence<'a> {
    rows: Rows,
    profiles: Profiles<'a>,
    features: Option<Array2<f32>>,
}

impl<'a> Evidence<'a> {
    /// Pairs each row with its profile.
    pub fn new(rows: Rows, profiles: Profiles<'a>) -> Result<Self> {
        Reference::new(&profiles, rows.labels())?;
        Ok(Self { rows, profiles, features: None })
    }

    /// Takes the profiles of `rows` from those of the whole data set, borrowing if they are all.
    pub fn gather(rows: Rows, all: &'a Profiles<'_>) -> Result<Self> {
        let is_all = rows.indices().iter().copied().eq(0..all.rows());
        let profiles =
            if is_all { all.slice_rows(0..all.rows()) } else { all.select_rows(rows.indices()) }?;
        Self::new(rows, profiles)
    }

    /// Adds the rows' encoded features, which most dynamic selectors need.
    pub fn with_features(self, features: Array2<f32>) -> Result<Self> {
        check_count("rows of features", self.rows.count(), features.nrows())?;
        Ok(Self { features: Some(features), ..self })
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

    /// Runs `learn` on the rows as something to learn from, with all members or only some.
    pub(super) fn learn<T>(
        &self,
        members: Option<&[usize]>,
        seed: Seed,
        learn: impl FnOnce(&Reference<'_>) -> Result<T, decifuse_fusion::Error>,
    ) -> Result<T> {
        let some = members.map(|members| self.profiles.select_members(members)).transpose()?;
        let groups = self.rows.units();
        let reference =
            Reference::new(some.as_ref().unwrap_or(&self.profiles), self.rows.labels())?
                .with_features(self.features.as_ref().map(Array2::view))?
                .with_groups(groups.as_deref())?;
        Ok(learn(&reference.with_seed(seed))?)
    }

    pub(super) fn select(&self, positions: &[usize]) -> Result<Evidence<'static>> {
        Ok(Evidence {
            profiles: self.profiles.select_rows(positions)?,
            rows: self.rows.select(positions),
            features: self.features.as_ref().map(|features| features.select(Axis(0), positions)),
        })
    }
}
