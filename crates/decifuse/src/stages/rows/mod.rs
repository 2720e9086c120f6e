mod counting;

use std::borrow::Cow;

use decifuse_core::{Note, NoteKind, check_count, check_weights};
use decifuse_numeric::folds::{self, Split};
use decifuse_numeric::pick;

use super::copies::Twins;
use crate::{Dataset, Error, Result, Seed};

pub(crate) const FOLDS: usize = 5;
/// Past this many rows, one fold holds out plenty, and saves four fits of the pool.
const MOST_ROWS_FOR_EVERY_FOLD: usize = 50_000;
/// Time-ordered rows are held out in this many unbroken spans, as neighbours in time are alike.
const TIME_SPANS: usize = 10;

/// Some labelled rows of a data set, with whatever ties them together.
#[derive(Clone, Debug)]
pub struct Rows {
    indices: Vec<usize>,
    labels: Vec<usize>,
    groups: Option<Vec<usize>>,
    /// Each row's rank in time.
    times: Option<Vec<usize>>,
    weights: Option<Vec<f32>>,
    twins: Option<Vec<Twins>>,
    /// Whether twins are copies of one row, and not independent rows that happen to be equal.
    has_copies: bool,
}

impl Rows {
    /// Independent rows with these labels.
    pub fn new(labels: Vec<usize>) -> Self {
        Self {
            indices: (0..labels.len()).collect(),
            labels,
            groups: None,
            times: None,
            weights: None,
            twins: None,
            has_copies: false,
        }
    }

    /// Every row of a data set.
    pub fn of(data: &Dataset) -> Result<Self> {
        check_count("labels", data.features.rows(), data.labels.len())?;
        Self::new(data.labels.clone())
            .with_groups(data.groups.clone())?
            .with_time_order(data.time_order.as_deref())?
            .with_weights(data.weights.as_ref().map(|(_, weights)| &weights[..]))
    }

    /// Gives each row a group, which no fold parts.
    pub fn with_groups(self, groups: Option<Vec<usize>>) -> Result<Self> {
        groups.iter().try_for_each(|groups| check_count("groups", self.count(), groups.len()))?;
        Ok(Self { groups, ..self })
    }

    /// Lists the rows from the earliest to the latest.
    pub fn with_time_order(self, order: Option<&[usize]>) -> Result<Self> {
        order.iter().try_for_each(|order| check_count("times", self.count(), order.len()))?;
        Ok(Self { times: order.map(sorting_order), ..self })
    }

    /// Says how much each row counts. Only the weights' ratios matter, and rows of no weight are left out.
    pub fn with_weights(self, weights: Option<&[f32]>) -> Result<Self> {
        let Some(weights) = weights else { return Ok(self) };
        check_count("row weights", self.count(), weights.len())?;
        let kept: Vec<usize> = (0..self.count()).filter(|&row| weights[row] != 0.0).collect();
        if kept.is_empty() {
            return Err(Error::NoWeight);
        }
        let nonzero = Vec::from_iter(weights.iter().map(|&it| if it == 0.0 { 1.0 } else { it }));
        check_weights(&nonzero).map_err(decifuse_reject::Error::from)?;
        Ok(Self { weights: Some(nonzero), ..self }.select(&kept))
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.indices.len()
    }

    /// Where each row is in the data set.
    pub fn indices(&self) -> &[usize] {
        &self.indices
    }

    /// Each row's class.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// Each row's group, if they have groups.
    pub fn groups(&self) -> Option<&[usize]> {
        self.groups.as_deref()
    }

    /// What inner folds must keep whole. Once copies are merged, only those with different labels
    /// need keeping together.
    pub(super) fn units(&self) -> Option<Cow<'_, [usize]>> {
        let is_shared =
            |copies: &Vec<usize>| foldhash::HashSet::from_iter(copies).len() < copies.len();
        self.declared_units().or_else(|| self.copies().filter(is_shared).map(Cow::from))
    }

    /// The groups, or else spans of time.
    pub(super) fn declared_units(&self) -> Option<Cow<'_, [usize]>> {
        self.groups.as_deref().map(Cow::from).or_else(|| {
            let ranks = sorting_order(&self.time_order()?);
            Some(ranks.iter().map(|rank| rank * TIME_SPANS / ranks.len()).collect())
        })
    }

    /// Positions among these rows from the earliest to the latest, if they have times.
    pub fn time_order(&self) -> Option<Vec<usize>> {
        self.times.as_deref().map(sorting_order)
    }

    /// The rows at these positions among these rows.
    ///
    /// # Panics
    ///
    /// If a position is out of range.
    #[must_use]
    pub fn select(&self, positions: &[usize]) -> Self {
        Self {
            indices: pick(&self.indices, positions),
            labels: pick(&self.labels, positions),
            groups: self.groups.as_ref().map(|groups| pick(groups, positions)),
            times: self.times.as_ref().map(|times| pick(times, positions)),
            weights: self.weights.as_ref().map(|weights| pick(weights, positions)),
            twins: self.twins.as_ref().map(|twins| pick(twins, positions)),
            has_copies: self.has_copies,
        }
    }

    pub(super) fn most_held_out(&self) -> usize {
        if self.one_fold_is_enough() { self.count().div_ceil(FOLDS) } else { self.count() }
    }

    pub(super) fn one_fold_is_enough(&self) -> bool {
        self.count() > MOST_ROWS_FOR_EVERY_FOLD && self.declared_units().is_none()
    }

    /// The positions that these folds hold out, in order.
    pub(super) fn held_out(folds: &[Split]) -> Vec<usize> {
        let mut positions: Vec<usize> = folds.iter().flat_map(|fold| &fold.test).copied().collect();
        positions.sort_unstable();
        positions
    }

    pub(super) fn every_fold(&self, seed: Seed) -> Result<Vec<Split>> {
        let splits = folds::k_fold(&self.labels, self.units().as_deref(), FOLDS, seed);
        let unit = if self.count() < 2 { "sample" } else { "group" };
        if splits.is_empty() { Err(Error::TooFew(unit)) } else { Ok(splits) }
    }

    /// A note for each class that some fold never sees.
    pub fn rare_classes(&self, names: &[String], folds: usize) -> Vec<Note> {
        let mut counts = vec![0; names.len()];
        self.labels
            .iter()
            .filter(|&&label| label < names.len())
            .for_each(|&label| counts[label] += 1);
        let note = |(name, rows): (&String, usize)| {
            let noun = if rows == 1 { "row" } else { "rows" };
            let text = format!(
                "class {name:?} has {rows} {noun}, fewer than the {folds} folds, so little can be learnt about it"
            );
            Note::new(NoteKind::RareClass, text).about(name)
        };
        names.iter().zip(counts).filter(|&(_, rows)| rows < folds).map(note).collect()
    }
}

/// The positions of `keys` from the least to the greatest. Of a permutation, this is the inverse.
fn sorting_order(keys: &[usize]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_by_key(|&position| keys[position]);
    order
}
