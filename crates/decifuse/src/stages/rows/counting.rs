//! How much each row counts, given its weight and its copies.

use decifuse_core::{Note, NoteKind, check_count};
use decifuse_numeric::{pick, relative_weights};
use foldhash::HashMap;
use rand::RngExt;

use super::Rows;
use crate::stages::cells::Cells;
use crate::stages::copies::{self, Twins};
use crate::{Result, Seed};

impl Rows {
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
}
