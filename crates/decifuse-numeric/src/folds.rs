//! Seeded splits of rows into training and test parts.
//!
//! Where there are fewer rows or groups than folds, there are fewer splits: no part of a split is
//! ever empty. Both parts list their rows in input order.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::Seed;

/// The rows to fit on, and the rows to test that fit on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split {
    /// Rows to fit on.
    pub train: Vec<usize>,
    /// Rows to test on.
    pub test: Vec<usize>,
}

impl Split {
    /// Splits `0..rows`, testing the rows for which `is_tested` holds.
    pub fn by(rows: usize, is_tested: impl Fn(usize) -> bool) -> Self {
        let (test, train) = (0..rows).partition(|&row| is_tested(row));
        Self { train, test }
    }
}

/// [`grouped`] folds where there are groups, else [`stratified`] ones.
pub fn k_fold(labels: &[usize], groups: Option<&[usize]>, folds: usize, seed: Seed) -> Vec<Split> {
    match groups {
        Some(groups) => grouped(labels, groups, folds, seed),
        None => stratified(labels, folds, seed),
    }
}

/// Folds that test each row once, and share out each class as evenly as it divides.
pub fn stratified(labels: &[usize], folds: usize, seed: Seed) -> Vec<Split> {
    let folds = folds.min(labels.len()).max(1);
    let mut order = shuffled(labels.len(), seed);
    order.sort_by_key(|&row| labels[row]);
    let mut fold_of = vec![0; labels.len()];
    for (position, row) in order.into_iter().enumerate() {
        fold_of[row] = position % folds;
    }
    splits(&fold_of, folds)
}

/// Folds that test each row once and never part a group, with classes as even as groups allow.
pub fn grouped(labels: &[usize], groups: &[usize], folds: usize, seed: Seed) -> Vec<Split> {
    let mut rows_by_group = BTreeMap::<usize, Vec<usize>>::new();
    for (row, &group) in groups.iter().enumerate().take(labels.len()) {
        rows_by_group.entry(group).or_default().push(row);
    }
    let mut groups: Vec<_> = rows_by_group.into_values().collect();
    groups.shuffle(&mut seed.rng());
    groups.sort_by_key(|rows| std::cmp::Reverse(rows.len()));

    let folds = folds.min(groups.len()).max(1);
    let classes = labels.iter().max().map_or(0, |last| last + 1);
    let mut class_counts = vec![vec![0; classes]; folds];
    let mut sizes = vec![0; folds];
    let mut fold_of = vec![0; labels.len()];
    for rows in groups {
        // Largest group first, each to the fold that holds least of its classes.
        let crowding = |fold: usize| rows.iter().map(|&row| class_counts[fold][labels[row]]).sum();
        let fold =
            (0..folds).min_by_key(|&fold| -> (usize, usize) { (crowding(fold), sizes[fold]) });
        let fold = fold.unwrap_or_default();
        sizes[fold] += rows.len();
        for row in rows {
            class_counts[fold][labels[row]] += 1;
            fold_of[row] = fold;
        }
    }
    splits(&fold_of, folds)
}

/// For rows in time order: cuts them into `folds + 1` spans, and tests each but the first on a fit
/// of all the rows before it.
pub fn time_ordered(rows: usize, folds: usize) -> Vec<Split> {
    let spans = folds.saturating_add(1).min(rows);
    let start = |span: usize| span * rows / spans;
    (1..spans)
        .map(|span| Split {
            train: (0..start(span)).collect(),
            test: (start(span)..start(span + 1)).collect(),
        })
        .collect()
}

/// The rows `0..rows` in a random order.
pub fn shuffled(rows: usize, seed: Seed) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows).collect();
    order.shuffle(&mut seed.rng());
    order
}

fn splits(fold_of: &[usize], folds: usize) -> Vec<Split> {
    (0..folds)
        .map(|fold| Split::by(fold_of.len(), |row| fold_of[row] == fold))
        .filter(|split| !split.train.is_empty() && !split.test.is_empty())
        .collect()
}
