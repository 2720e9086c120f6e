use decifuse_core::check_count;

use super::Rows;
use crate::{Profiles, Result};

/// What members that were fitted elsewhere said: saved predictions, an experiment's cache, or
/// Python's estimators.
#[derive(Clone, Debug)]
pub struct Supplied<'a> {
    pub(super) names: Vec<String>,
    profiles: Profiles<'a>,
    /// Where each row of the data set is among the profiles, unless they are in its order.
    places: Option<Vec<usize>>,
    pub(super) is_out_of_fold: bool,
}

impl<'a> Supplied<'a> {
    /// Members with a profile for every row of the data set, none of which they were trained on.
    pub fn new(names: Vec<String>, profiles: Profiles<'a>) -> Result<Self> {
        check_count("member names", profiles.members(), names.len())?;
        Ok(Self { names, profiles, places: None, is_out_of_fold: false })
    }

    /// Says which row of the data set each profile is of. If they are `out_of_fold`, those of the
    /// training rows came from fits on the folds of the [`Plan`](super::Plan).
    pub fn of_rows(self, rows: &[usize], out_of_fold: bool) -> Result<Self> {
        check_count("rows with profiles", self.profiles.rows(), rows.len())?;
        let mut places = vec![usize::MAX; rows.iter().max().map_or(0, |last| last + 1)];
        rows.iter().enumerate().for_each(|(place, &row)| places[row] = place);
        Ok(Self { places: Some(places), is_out_of_fold: out_of_fold, ..self })
    }

    /// The members' names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The profiles, if they are of every row of the data set, in order.
    pub(super) fn of_every_row(&self) -> Option<&Profiles<'a>> {
        self.places.is_none().then_some(&self.profiles)
    }

    /// The profiles of `rows`, borrowed if they lie together.
    pub(super) fn profiles(&self, rows: &Rows) -> Result<Profiles<'_>> {
        let place = |&row: &usize| match &self.places {
            Some(places) => places.get(row).copied().unwrap_or(usize::MAX),
            None => row,
        };
        let places: Vec<usize> = rows.indices().iter().map(place).collect();
        let run = places.first().map_or(0..0, |&first| first..first.saturating_add(places.len()));
        Ok(match places.iter().copied().eq(run.clone()) {
            true => self.profiles.slice_rows(run)?,
            false => self.profiles.select_rows(&places)?,
        })
    }
}
