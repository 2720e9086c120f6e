//! Every fold's trees as one model, whose scores are the mean of theirs.

use std::collections::BTreeMap;

use decifuse_numeric::packed::{LANES, Lanes, PackedRows};
use decifuse_numeric::simd::level;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use foldhash::HashMap;

use super::booster::{Booster, FoldFeatures};
use super::derived::{Derived, Key};
use super::features::FeatureStore;
use super::statistics::cell_pair;
use super::tree::{Split, Tree};
use crate::folding::Task;
use crate::seen_classes::SeenClasses;
use crate::softmax::softmax_lanes;
use crate::{Field, Model};

/// The rows that go through each tree together.
const BLOCK: usize = 64;
/// Up to this many rows go one at a time instead.
const FEW_ROWS: usize = 3;

#[derive(Clone, Debug)]
pub(crate) struct BoostingModel {
    pub(super) columns: usize,
    pub(super) seen: SeenClasses,
    /// Those that any tree splits on, in order.
    pub(super) features: Vec<Derived>,
    /// One for each run of statistics that share a key.
    pub(super) tables: Vec<Table>,
    /// For each class that has rows, its first score and its trees.
    pub(super) classes: Vec<(f32, Vec<Tree<f32>>)>,
}

/// The statistics of one key, over all the training rows.
#[derive(Clone, Debug)]
pub(super) struct Table {
    pub groups: HashMap<u64, u32>,
    /// For each statistic, its value in each group, and last for cells that were not seen.
    pub values: Vec<Vec<f32>>,
}

impl Table {
    pub fn new(cells: &[u64], values: Vec<Vec<f32>>) -> Self {
        Self { groups: cells.iter().copied().zip(0..).collect(), values }
    }
}

/// The statistics among sorted features, in runs that share a key. They come last.
pub(super) fn statistics(features: &[Derived]) -> impl Iterator<Item = &[Derived]> {
    let first = features.partition_point(|feature| !matches!(feature, Derived::Statistic(..)));
    features[first..].chunk_by(|a, b| a.key() == b.key())
}

impl BoostingModel {
    pub(super) fn new<'a>(
        columns: usize,
        task: &Task,
        store: &FeatureStore,
        folds: impl ExactSizeIterator<Item = (&'a FoldFeatures<'a>, &'a Booster<'a>)> + Clone,
    ) -> Self {
        let mut numbers = BTreeMap::new();
        for (features, booster) in folds.clone() {
            let splits = booster.rounds.iter().flatten().flat_map(|tree| &tree.splits);
            let mut is_used = vec![false; features.derived.len()];
            splits.for_each(|split| is_used[split.feature as usize] = true);
            numbers.extend(
                features.derived.iter().zip(is_used).filter(|it| it.1).map(|it| (*it.0, 0)),
            );
        }
        numbers.values_mut().zip(0..).for_each(|(number, next)| *number = next);

        let (share, mut classes) =
            (1.0 / folds.len() as f32, vec![(0.0, Vec::new()); task.classes()]);
        for (FoldFeatures { derived, binned }, booster) in folds {
            classes
                .iter_mut()
                .zip(&booster.start)
                .for_each(|(class, start)| class.0 += share * start);
            let renumbered =
                Vec::from_iter(derived.iter().map(|it| numbers.get(it).copied().unwrap_or(0)));
            let unbin = |&Split { leaf, feature, threshold, moves_missing }: &Split<u8>| {
                let threshold = binned[feature as usize].threshold(threshold);
                Split { leaf, feature: renumbered[feature as usize], threshold, moves_missing }
            };
            for round in &booster.rounds {
                for (tree, class) in round.iter().zip(&mut classes[task.seen.unscored()..]) {
                    let values = tree.values.iter().map(|value| share * value).collect();
                    class.1.push(Tree { splits: tree.splits.iter().map(unbin).collect(), values });
                }
            }
        }
        let (features, rows) =
            (Vec::from_iter(numbers.into_keys()), Vec::from_iter(0..task.rows()));
        let table = |run: &[Derived]| {
            let groups = &store.groups[&run[0].key()];
            let values = run.iter().filter_map(|feature| match feature {
                Derived::Statistic(_, measure) => Some(groups.measure(*measure, task, &rows)),
                _ => None,
            });
            Table::new(&groups.cells, values.collect())
        };
        let tables = statistics(&features).map(table).collect();
        Self { columns, seen: task.seen.clone(), features, tables, classes }
    }

    pub(super) fn predict_raw(&self, rows: &[f32], fields: &[Field], out: &mut [f32]) {
        if rows.len() <= FEW_ROWS * self.columns {
            dispatch!(level(), simd => self.predict_by::<_, 1>(simd, rows, fields, out));
        } else {
            dispatch!(level(), simd => self.predict_by::<_, BLOCK>(simd, rows, fields, out));
        }
    }

    #[simd]
    fn predict_by<S: Simd, const ROWS: usize>(
        &self,
        simd: S,
        rows: &[f32],
        fields: &[Field<'_>],
        out: &mut [f32],
    ) {
        let (mut cells, mut features) =
            (vec![[0.0; ROWS]; self.columns], vec![[0.0; ROWS]; self.features.len()]);
        let (mut scores, mut panel) =
            (vec![[0.0; ROWS]; self.classes.len()], vec![Lanes::default(); self.classes.len()]);
        for (rows, out) in
            rows.chunks(ROWS * self.columns).zip(out.chunks_mut(ROWS * self.seen.all()))
        {
            let packed = PackedRows::new(self.columns, rows.chunks_exact(self.columns));
            cells.iter_mut().enumerate().for_each(|(column, out)| packed.copy_column(column, out));
            let count = rows.len() / self.columns;
            self.derive(
                #[inline(always)]
                |key| key.map(|it| &cells[it as usize][..count]),
                fields,
                &mut features,
            );
            for ((start, trees), scores) in self.classes.iter().zip(&mut scores) {
                *scores = [*start; ROWS];
                for tree in trees {
                    tree.add_to(
                        #[inline(always)]
                        |feature| &features[feature],
                        scores,
                    );
                }
            }
            for first in (0..count).step_by(LANES) {
                for (lanes, scores) in panel.iter_mut().zip(&scores) {
                    lanes
                        .0
                        .iter_mut()
                        .zip(&scores[first..])
                        .for_each(|(lane, &score)| *lane = score);
                }
                softmax_lanes(simd, &mut panel);
                self.seen.write(panel.iter(), first, out);
            }
        }
    }

    #[inline(always)]
    fn derive<'a, const ROWS: usize>(
        &self,
        cells: impl Fn(Key) -> [&'a [f32]; 2],
        fields: &[Field],
        out: &mut [[f32; ROWS]],
    ) {
        for (feature, out) in self.features.iter().zip(&mut *out) {
            feature.compute(cells(feature.key()), fields, out);
        }
        let mut at = out.len() - self.tables.iter().map(|table| table.values.len()).sum::<usize>();
        for Table { groups, values } in &self.tables {
            let [first, second] = cells(self.features[at].key());
            for (row, (&first, &second)) in first.iter().zip(second).enumerate() {
                let group =
                    groups.get(&cell_pair(first, second)).map_or(groups.len(), |&it| it as usize);
                out[at..].iter_mut().zip(values).for_each(|(out, values)| out[row] = values[group]);
            }
            at += values.len();
        }
    }
}

impl Model for BoostingModel {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        self.predict_raw(rows, &[], out);
    }
}
