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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn assert_each_row_is_tested_once(splits: &[Split], rows: usize) {
        let every_row: Vec<usize> = (0..rows).collect();
        let sorted = |mut rows: Vec<usize>| {
            rows.sort_unstable();
            rows
        };
        assert_eq!(sorted(splits.iter().flat_map(|split| split.test.clone()).collect()), every_row);
        for split in splits {
            assert_eq!(sorted([&split.train[..], &split.test[..]].concat()), every_row);
        }
    }

    #[test]
    fn twenty_three_rows_make_five_folds() {
        let splits = stratified(&[0, 1].repeat(12)[..23], 5, Seed::new(0));
        assert_eq!(
            splits.iter().map(|split| split.test.len()).collect::<Vec<_>>(),
            [5, 5, 5, 4, 4]
        );
        assert_each_row_is_tested_once(&splits, 23);
    }

    #[test]
    fn time_ordered_splits_never_train_on_later_rows() {
        let splits = time_ordered(7, 2);
        assert_eq!(splits[0], Split { train: vec![0, 1], test: vec![2, 3] });
        assert_eq!(splits[1], Split { train: vec![0, 1, 2, 3], test: vec![4, 5, 6] });
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

        #[test]
        fn classes_are_shared_out_evenly(labels in prop::collection::vec(0usize..4, 2..60), folds in 2usize..12) {
            let splits = stratified(&labels, folds, Seed::new(1));
            assert_each_row_is_tested_once(&splits, labels.len());
            for class in 0..4 {
                let count = |split: &Split| split.test.iter().filter(|&&row| labels[row] == class).count();
                let counts: Vec<usize> = splits.iter().map(count).collect();
                prop_assert!(counts.iter().max().unwrap() - counts.iter().min().unwrap() <= 1);
            }
        }

        #[test]
        fn groups_stay_whole(rows in prop::collection::vec((0usize..3, 0usize..9), 20..60), folds in 2usize..12) {
            let (labels, groups): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
            let splits = grouped(&labels, &groups, folds, Seed::new(1));
            assert_each_row_is_tested_once(&splits, labels.len());
            for Split { train, test } in splits {
                prop_assert!(test.iter().all(|&a| train.iter().all(|&b| groups[a] != groups[b])));
            }
        }
    }
}
