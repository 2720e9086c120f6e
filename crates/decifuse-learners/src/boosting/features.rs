//! Chooses and bins each fold's features. What needs no labels is binned once, for all the folds.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use decifuse_numeric::{Seed, folds};
use rayon::prelude::*;

use super::Boosting;
use super::binned::Binned;
use super::booster::FoldFeatures;
use super::derived::{Derived, Key, Measure};
use super::statistics::Groups;
use crate::counts::commonest;
use crate::folding::Task;
use crate::{Field, TrainingSet};

/// The parts of a fold that give each other their statistics.
const PARTS: usize = 5;
/// Only the commonest classes get statistics, as each takes a feature for every category.
const MOST_CLASSES: usize = 32;
/// Up to this many categories, trees can also single one out by its code.
const MOST_CODES: usize = 64;
/// The rows that decide the bins of a column, and of a feature that is made from columns.
const SAMPLES: [usize; 2] = [1 << 16, 1 << 12];
/// A model holds a table for each crossed key. One fold's take at most this many times four bytes.
const MOST_CROSSED_VALUES: usize = 1_000_000;
/// Trees can tell this few values apart by themselves, so such a category needs no frequency, and
/// such a number no statistics.
const FEW_VALUES: usize = 12;
/// The most bins of a statistic, whose finer differences are noise.
const STATISTIC_BINS: usize = 48;

pub(super) struct FeatureStore<'a> {
    training: &'a TrainingSet<'a>,
    task: &'a Task<'a>,
    settings: &'a Boosting,
    /// For each fold, the rows of each part.
    parts: Vec<Vec<Vec<usize>>>,
    shares: Vec<Measure>,
    pub groups: BTreeMap<Key, Groups>,
    /// A statistic is under its fold, and any other feature under `None`.
    binned: BTreeMap<(Derived, Option<usize>), Binned>,
    /// Each fold's features.
    chosen: Vec<Vec<Derived>>,
}

impl<'a> FeatureStore<'a> {
    /// Starts each fold with the features of single columns.
    pub fn new(
        training: &'a TrainingSet,
        task: &'a Task,
        settings: &'a Boosting,
        seed: Seed,
    ) -> Self {
        let prior = task.prior(&Vec::from_iter(0..task.rows()));
        let mut classes = Vec::from_iter(task.seen.unscored()..task.classes());
        classes.sort_by(|&a, &b| prior[b].total_cmp(&prior[a]));
        let shares = classes.iter().take(MOST_CLASSES).map(|&class| Measure::Share(class as u32));
        let (groups, binned, chosen) =
            (BTreeMap::new(), BTreeMap::new(), vec![Vec::new(); task.folds.len()]);
        let mut store = Self {
            training,
            task,
            settings,
            parts: Vec::new(),
            shares: shares.collect(),
            groups,
            binned,
            chosen,
        };
        let features =
            Vec::from_iter((0..training.columns() as u32).flat_map(|it| store.of_column(it)));
        store.add(vec![features; task.folds.len()], seed);
        store
    }

    /// Gives each fold crosses of the numbers and the categories with the most `gains` in it.
    pub fn cross(&mut self, gains: &[Vec<f32>], seed: Seed) {
        let crosses = self.chosen.iter().zip(gains).map(|(features, gains)| {
            let mut of_columns = vec![0.0; self.training.columns()];
            features
                .iter()
                .zip(gains)
                .for_each(|(it, gain)| of_columns[it.key()[0] as usize] += gain);
            self.crosses(&of_columns)
        });
        let (keys, mut crosses): (Vec<_>, Vec<_>) = crosses.unzip();
        self.group(keys.iter().flatten().copied());
        for (keys, features) in keys.iter().zip(&mut crosses) {
            let mut room = MOST_CROSSED_VALUES / (self.shares.len() + 3);
            for &key in keys {
                // Where nearly every row is a group of its own, there is nothing to learn.
                let groups = self.groups[&key].cells.len();
                if groups <= room.min(self.task.rows() * 2 / 3) {
                    room -= groups;
                    features.extend(
                        self.statistics(key).chain([Derived::Statistic(key, Measure::Frequency)]),
                    );
                }
            }
        }
        self.add(crosses, seed);
    }

    pub fn of_folds(&self) -> Vec<FoldFeatures<'_>> {
        let of_fold = |(fold, derived): (usize, &Vec<Derived>)| FoldFeatures {
            binned: derived.iter().map(|&feature| &self.binned[&place(feature, fold)]).collect(),
            derived: derived.clone(),
        };
        self.chosen.iter().enumerate().map(of_fold).collect()
    }

    fn field(&self, column: u32) -> Field<'a> {
        Field::of(self.training.fields(), column as usize)
    }

    fn of_column(&self, column: u32) -> Vec<Derived> {
        let (field, mut features) = (self.field(column), Vec::new());
        let levels = field.levels().unwrap_or(0);
        if field.spellings().len() > levels {
            features
                .extend([Derived::Length, Derived::Digits, Derived::Capitals].map(|it| it(column)));
        } else if levels <= MOST_CODES {
            features.push(Derived::Value(column));
        }
        let singled_out = self.settings.single_categories;
        if levels > singled_out.max(2) {
            features.extend(self.statistics([column; 2]));
        }
        if levels > 2 && singled_out > 0 {
            let common = commonest(self.training.column(column as usize), levels).into_iter();
            let common = common.take(singled_out).filter(|it| it.1 >= self.settings.min_leaf);
            features.extend(common.map(|(code, _)| Derived::Is(column, code as u32)));
        }
        if levels > FEW_VALUES {
            features.push(Derived::Statistic([column; 2], Measure::Frequency));
        }
        features
    }

    fn statistics(&self, key: Key) -> impl Iterator<Item = Derived> {
        self.shares.iter().map(move |&share| Derived::Statistic(key, share))
    }

    /// The keys that may get statistics, the most useful first, and the arithmetic on pairs of numbers.
    fn crosses(&self, gains: &[f32]) -> (Vec<Key>, Vec<Derived>) {
        let mut columns =
            Vec::from_iter((0..gains.len() as u32).filter(|&it| gains[it as usize] > 0.0));
        columns.sort_by(|&a, &b| gains[b as usize].total_cmp(&gains[a as usize]));
        let best = |is_kind: &dyn Fn(u32) -> bool| {
            Vec::from_iter(
                columns.iter().copied().filter(|&it| is_kind(it)).take(self.settings.crosses),
            )
        };
        let values = |column: u32| self.binned[&(Derived::Value(column), None)].bins() - 1;
        let is_number = |column| self.field(column) == Field::Number && values(column) > 2;
        let numbers = best(&is_number);
        let categories = best(&|column| !is_number(column));
        let pairs = |columns: &[u32]| {
            let with_earlier = |(at, &last): (usize, &u32)| {
                columns[..at].iter().map(move |&it| [it.min(last), it.max(last)])
            };
            Vec::from_iter(columns.iter().enumerate().flat_map(with_earlier))
        };
        let exact = numbers.iter().filter(|&&it| values(it) > FEW_VALUES).map(|&it| [it; 2]);
        let arithmetic = [Derived::Sum, Derived::Difference, Derived::Product, Derived::Ratio];
        let of_numbers = pairs(&numbers).into_iter().flat_map(|key| arithmetic.map(|it| it(key)));
        (exact.chain(pairs(&categories)).collect(), of_numbers.collect())
    }

    /// Adds these features to each fold's.
    fn add(&mut self, of_folds: Vec<Vec<Derived>>, seed: Seed) {
        let places = of_folds
            .iter()
            .enumerate()
            .flat_map(|(fold, all)| all.iter().map(move |&it| place(it, fold)));
        let places = Vec::from_iter(BTreeSet::from_iter(places));
        self.group(places.iter().filter(|place| place.1.is_some()).map(|place| place.0.key()));
        if self.parts.is_empty() && !self.groups.is_empty() {
            self.parts = self.parts_of_folds(seed.derive("parts"));
        }
        let of_keys = places.par_chunk_by(|a, b| a.0.key() == b.0.key());
        let binned: Vec<_> = of_keys.flat_map_iter(|places| self.bin(places)).collect();
        self.binned.extend(places.into_iter().zip(binned));
        self.chosen.iter_mut().zip(of_folds).for_each(|(chosen, more)| chosen.extend(more));
    }

    /// Groups the rows by each of these keys.
    fn group(&mut self, keys: impl Iterator<Item = Key>) {
        let keys = BTreeSet::from_iter(keys.filter(|key| !self.groups.contains_key(key)));
        let group = |key: Key| {
            let cells = key.map(|column| self.training.column(column as usize));
            (key, Groups::new(cells, key.map(|column| self.field(column))))
        };
        let groups: Vec<_> = keys.into_par_iter().map(group).collect();
        self.groups.extend(groups);
    }

    fn parts_of_folds(&self, seed: Seed) -> Vec<Vec<Vec<usize>>> {
        let of_fold = |(index, fold): (usize, &folds::Split)| {
            let pick = |all: &[usize]| decifuse_numeric::pick(all, &fold.train);
            let groups = self.training.groups().map(pick);
            let splits = folds::k_fold(
                &pick(&self.task.labels),
                groups.as_deref(),
                PARTS,
                seed.derive(index),
            );
            let parts = splits.iter().map(|split| decifuse_numeric::pick(&fold.train, &split.test));
            if splits.is_empty() { vec![fold.train.clone()] } else { parts.collect() }
        };
        self.task.folds.par_iter().enumerate().map(of_fold).collect()
    }

    /// Bins features that share a key.
    fn bin(&self, places: &[(Derived, Option<usize>)]) -> Vec<Binned> {
        let key = places[0].0.key();
        let cells = key.map(|column| self.training.column(column as usize));
        let bin = |&(feature, fold): &(Derived, Option<usize>)| {
            let values: Cow<[f32]> = match (feature, fold) {
                (Derived::Value(_), _) => cells[0].into(),
                (Derived::Statistic(_, measure), Some(fold)) => self.groups[&key]
                    .out_of_fold(
                        measure,
                        self.task,
                        &self.task.folds[fold].train,
                        &self.parts[fold],
                    )
                    .into(),
                _ => {
                    let mut values = vec![0.0; self.task.rows()];
                    feature.compute(cells, self.training.fields(), &mut values);
                    values.into()
                }
            };
            let bins = self.settings.bins.min((self.task.rows() / 8).max(32));
            match feature {
                Derived::Value(_) | Derived::Is(..) => Binned::new(&values, bins, SAMPLES[0]),
                Derived::Statistic(..) => {
                    Binned::new(&values, bins.min(STATISTIC_BINS), SAMPLES[1] / 4)
                }
                _ => Binned::new(&values, bins, SAMPLES[1]),
            }
        };
        places.iter().map(bin).collect()
    }
}

fn place(feature: Derived, fold: usize) -> (Derived, Option<usize>) {
    (feature, matches!(feature, Derived::Statistic(..)).then_some(fold))
}
