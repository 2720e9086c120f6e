use std::borrow::Cow;

use decifuse_core::{Note, NoteKind, check_count, check_weights};
use decifuse_numeric::folds::{self, Split};
use decifuse_numeric::{pick, relative_weights};
use foldhash::HashMap;
use rand::RngExt;

use super::cells::Cells;
use super::copies::{self, Twins};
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

    /// Finds the rows whose `cells` are equal. If `may_be_copies`, also tests whether chance explains them.
    pub(crate) fn with_twins(self, cells: &Cells, may_be_copies: bool) -> Result<Self> {
        let keys = cells.keys();
        let needed = self.indices.iter().max().map_or(0, |last| last + 1);
        check_count("rows", needed, needed.min(keys.len()))?;
        let twins = copies::twins(&pick(&keys, &self.indices), self.groups());
        let has_copies =
            may_be_copies && copies::are_copies(cells, &self.indices, &self.labels, &twins);
        Ok(Self { twins: Some(twins), has_copies, ..self })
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

    /// If there are copies, a number for each row that its copies share.
    pub fn copies(&self) -> Option<Vec<usize>> {
        self.twins
            .as_ref()
            .filter(|_| self.has_copies)
            .map(|twins| twins.iter().map(|it| it.first).collect())
    }

    /// Whether each row has a twin, be it a copy or not, if that was looked into.
    pub fn repeated(&self) -> Option<Vec<bool>> {
        self.twins.as_ref().map(|twins| twins.iter().map(|it| it.count > 1).collect())
    }

    pub(crate) fn twins(&self) -> Option<&[Twins]> {
        self.twins.as_deref()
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

    /// Each row's weight as it was given, with those of the copies that were merged into it.
    pub fn weights(&self) -> Option<&[f32]> {
        self.weights.as_deref()
    }

    /// How much each row counts in a fit, with a mean of one, unless all count the same.
    pub(crate) fn fit_weights(&self) -> Option<Vec<f32>> {
        self.weights().and_then(relative_weights)
    }

    /// How much each row counts in a figure or a threshold, where all of a row's copies count as one.
    pub fn shares(&self) -> Option<Vec<f32>> {
        let Some(twins) = self.twins().filter(|_| self.has_copies) else {
            return self.fit_weights();
        };
        let share = |(row, it): (usize, &Twins)| {
            self.weights().map_or(1.0, |all| all[row]) / it.count as f32
        };
        relative_weights(&Vec::from_iter(twins.iter().enumerate().map(share)))
    }

    /// The sum of each class's [`shares`](Self::shares).
    pub fn class_sizes(&self, classes: usize) -> Vec<f64> {
        let (mut sizes, shares) = (vec![0.0; classes], self.shares());
        for (row, &label) in self.labels.iter().enumerate().filter(|(_, label)| **label < classes) {
            sizes[label] += shares.as_ref().map_or(1.0, |shares| f64::from(shares[row]));
        }
        sizes
    }

    /// With the copies of each row, where they share its label, as one row of their summed weight.
    ///
    /// Weighted rows are put in the order of their hashes. A weight of 2 and a copy then give one model.
    pub(crate) fn merged(&self) -> Self {
        let Some(twins) = self.twins().filter(|_| self.has_copies || self.fit_weights().is_some())
        else {
            return self.clone();
        };
        let (mut weights, mut kept) = (vec![0.0; self.count()], HashMap::default());
        for (row, (it, label)) in twins.iter().zip(&self.labels).enumerate() {
            let first = if self.has_copies { it.first } else { row };
            weights[*kept.entry((first, label)).or_insert(row)] +=
                self.weights().map_or(1.0, |all| all[row]);
        }
        let mut kept = Vec::from_iter(kept.into_values());
        kept.sort_unstable_by_key(|&row| (twins[row].key, self.labels[row], row));
        Self { weights: Some(weights), ..self.clone() }.select(&kept)
    }

    /// Those of these rows that are among the `merged` ones, or are copies of one that is.
    #[must_use]
    pub fn with_copies_of(&self, merged: &Self) -> Self {
        let Some((all, kept)) = self.copies().zip(merged.copies()) else { return merged.clone() };
        let kept = foldhash::HashSet::from_iter(kept);
        self.select(&Vec::from_iter((0..self.count()).filter(|&row| kept.contains(&all[row]))))
    }

    /// Independent rows of equal weight, as a guarantee needs: one of each row's copies, and each
    /// row with a chance in proportion to its weight.
    pub fn independent(&self, seed: Seed) -> Self {
        let shares = self.shares().unwrap_or_else(|| vec![1.0; self.count()]);
        let units = self.copies().unwrap_or_else(|| (0..self.count()).collect());
        let mut order = Vec::from_iter(0..self.count());
        order.sort_by_key(|&row| units[row]);
        let each_unit = || order.chunk_by(|&a, &b| units[a] == units[b]);
        let total = |rows: &[usize]| rows.iter().map(|&row| f64::from(shares[row])).sum::<f64>();
        let (heaviest, mut rng) = (each_unit().map(total).fold(0.0, f64::max), seed.rng());
        let draw = |rows: &[usize]| {
            let mut lot = heaviest * rng.random::<f64>();
            rows.iter().copied().find(|&row| {
                lot -= f64::from(shares[row]);
                lot < 0.0
            })
        };
        let kept = Vec::from_iter(each_unit().filter_map(draw));
        Self { weights: None, has_copies: false, ..self.select(&kept) }
    }

    /// What the user should know if there are copies.
    pub fn copies_note(&self) -> Option<Note> {
        let copies = self.copies()?;
        let (rows, distinct) = (copies.len(), foldhash::HashSet::from_iter(&copies).len());
        let text = format!(
            "{} of the {rows} rows are copies of others, which chance does not explain. A row and its \
             copies stay in one fold, and count once in the figures and toward a guarantee",
            rows - distinct
        );
        Some(
            Note::new(NoteKind::Copies, text)
                .advise("independent-rows", "{} takes them as they are"),
        )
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

    /// The splits, by position, on which members are fitted to get out-of-fold profiles.
    pub(super) fn folds(&self, seed: Seed) -> Result<Vec<Split>> {
        let mut splits = self.every_fold(seed.derive("members"))?;
        if self.one_fold_is_enough() {
            splits.truncate(1);
        }
        Ok(splits)
    }

    pub(super) fn most_held_out(&self) -> usize {
        if self.one_fold_is_enough() { self.count().div_ceil(FOLDS) } else { self.count() }
    }

    fn one_fold_is_enough(&self) -> bool {
        self.count() > MOST_ROWS_FOR_EVERY_FOLD && self.declared_units().is_none()
    }

    /// The positions that [`folds`](Self::folds) hold out, in order.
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
