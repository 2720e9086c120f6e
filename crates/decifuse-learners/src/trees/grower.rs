//! Grows one classification tree, depth first.

use std::ops::Range;

use decifuse_numeric::Rng;
use rand::RngExt;

use super::bins::partition;
use super::splitter::{Constant, Criterion, Cut, Item, Rows, Splitter};
use super::tree::Tree;
use crate::TrainingSet;

/// What decides the shape of a tree.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub criterion: Criterion,
    pub max_depth: usize,
    pub min_leaf: usize,
    /// The features that each node draws; more are drawn while all of those are constant.
    pub features_per_split: usize,
}

/// A node whose rows are known, but not yet its split.
struct Pending {
    node: usize,
    items: Range<usize>,
    depth: usize,
    /// The first so many of `features` are known to be constant here.
    constants: usize,
}

pub(super) struct Grower<'a, S> {
    training: &'a TrainingSet<'a>,
    shape: Shape,
    /// A power of two that brings the weights near 1, so that their squares stay in range.
    scale: f32,
    min_weight: f32,
    splitter: S,
    features: Vec<usize>,
    /// The classes of the current node, with their weights, and each class's position among them.
    classes: Vec<usize>,
    totals: Vec<f32>,
    slots: Vec<u32>,
}

impl<'a, S: Splitter> Grower<'a, S> {
    pub fn new(training: &'a TrainingSet, splitter: S, shape: Shape) -> Self {
        let weights = training.weights().unwrap_or(&[1.0]).iter().copied();
        let scale = (-weights.clone().fold(1e-30, f32::max).log2().round()).max(-126.0).exp2();
        // One row always suffices for a leaf of one; the margin allows for rounding in sums.
        let min_weight = (shape.min_leaf as f32 - 0.5) * weights.fold(1.0, f32::min) * scale;
        Self {
            training,
            shape,
            scale,
            min_weight,
            splitter,
            features: Vec::new(),
            classes: Vec::new(),
            totals: Vec::new(),
            slots: vec![0; training.classes()],
        }
    }

    /// A tree on the training rows, each taken as many times as `draws` says.
    pub fn grow(&mut self, draws: impl Iterator<Item = f32>, rng: &mut Rng) -> Tree {
        let item = |(row, times): (usize, f32)| {
            let weight = (self.training.weight(row) * self.scale).max(1e-15) * times;
            Item { row: row as u32, slot: 0, weight }
        };
        let mut items: Vec<Item> = draws.enumerate().map(item).collect();
        let mut spare = items.clone();
        let drawn = partition(&mut items, &mut spare, |item| item.weight > 0.0);
        self.features.clear();
        self.features.extend(0..self.training.columns());

        let mut tree = Tree::new();
        let mut stack = vec![Pending { node: Tree::ROOT, items: 0..drawn, depth: 0, constants: 0 }];
        while let Some(Pending { node, items: range, depth, mut constants }) = stack.pop() {
            let items = &mut items[range.clone()];
            let total = self.weigh_classes(items);
            let may_split = self.classes.len() > 1
                && depth < self.shape.max_depth
                && total >= 2.0 * self.min_weight;
            let best = may_split.then(|| self.best_split(items, &mut constants, rng)).flatten();
            let Some((feature, cut)) = best else {
                let shares = self.totals.iter().map(|weight| weight / total);
                tree.set_values(node, self.classes.iter().copied().zip(shares));
                continue;
            };
            let goes_left = self.splitter.goes_left(feature, cut.threshold);
            let middle = range.start + partition(items, &mut spare, |item| goes_left(item.row));
            let [left, right] = tree.split(node, feature, cut.threshold);
            for (node, items) in [(right, middle..range.end), (left, range.start..middle)] {
                stack.push(Pending { node, items, depth: depth + 1, constants });
            }
        }
        tree
    }

    /// Finds the node's classes and their weights, and returns the sum. Numbering only the classes
    /// that are there makes deep nodes cheap, however many classes the data has.
    fn weigh_classes(&mut self, items: &mut [Item]) -> f32 {
        let labels = self.training.labels();
        self.totals.clear();
        self.totals.resize(self.slots.len(), 0.0);
        items.iter().for_each(|item| self.totals[labels[item.row as usize]] += item.weight);
        self.classes.resize(self.slots.len(), 0);
        let mut present = 0;
        for class in 0..self.slots.len() {
            let weight = self.totals[class];
            (self.classes[present], self.totals[present]) = (class, weight);
            self.slots[class] = present as u32;
            present += usize::from(weight > 0.0);
        }
        self.classes.truncate(present);
        self.totals.truncate(present);
        if present > 1 {
            items.iter_mut().for_each(|item| item.slot = self.slots[labels[item.row as usize]]);
        }
        self.totals.iter().sum()
    }

    fn best_split(
        &mut self,
        items: &[Item],
        constants: &mut usize,
        rng: &mut Rng,
    ) -> Option<(usize, Cut)> {
        let (criterion, min_weight) = (self.shape.criterion, self.min_weight);
        let rows = Rows { items, totals: &self.totals, criterion, min_weight };
        self.splitter.enter(rows);
        let mut best: Option<(usize, Cut)> = None;
        // `features` holds the constants, then those not yet drawn, then from `end` those tried.
        let (mut end, mut undrawn_constants, mut drawn) = (self.features.len(), *constants, 0);
        while *constants < end && (drawn < self.shape.features_per_split || best.is_none()) {
            drawn += 1;
            let at = rng.random_range(*constants - undrawn_constants..end);
            if at < *constants {
                undrawn_constants -= 1;
                continue;
            }
            let feature = self.features[at];
            match self.splitter.cut(feature, rows, rng) {
                Err(Constant) => {
                    self.features.swap(at, *constants);
                    *constants += 1;
                }
                Ok(cut) => {
                    end -= 1;
                    self.features.swap(at, end);
                    if let Some(cut) =
                        cut.filter(|cut| best.is_none_or(|best| cut.score > best.1.score))
                    {
                        best = Some((feature, cut));
                    }
                }
            }
        }
        best
    }
}
