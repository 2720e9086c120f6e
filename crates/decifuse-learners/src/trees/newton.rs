//! Grows one tree of a boosting round: a Newton step on the loss, best leaf first.

use std::ops::Range;

use decifuse_numeric::Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::Boosting;
use super::bins::{Bins, partition};
use super::histogram::{Layout, Sums, is_worth_sharing};
use super::tree::Tree;

/// What the gradients' sizes sum to in fixed point.
const FIXED_SUM: f64 = (1 << 30) as f64;
/// A leaf with less curvature than this, in rows of mean weight, has nothing left to learn.
const MIN_HESSIAN: f64 = 1e-3;
/// A Newton step is unbounded where the model is sure and wrong.
const MAX_STEP: f32 = 6.0;

pub(super) struct NewtonGrower<'a> {
    settings: &'a Boosting,
    bins: &'a [Bins<u8>],
    layout: &'a Layout,
    gradients: Vec<Sums>,
    /// The penalty and the least curvature of a leaf, in the current tree's fixed point.
    penalty: f32,
    min_hessian: i32,
    rows: Vec<u32>,
    spare_rows: Vec<u32>,
    spare_histograms: Vec<Vec<Sums>>,
    features: Vec<usize>,
}

struct Leaf {
    node: usize,
    rows: Range<usize>,
    total: Sums,
    /// Its best split and its histogram, if it can be split.
    plan: Option<(Split, Vec<Sums>)>,
}

#[derive(Clone, Copy)]
struct Split {
    gain: f32,
    feature: usize,
    last_left: usize,
    left: Sums,
}

impl<'a> NewtonGrower<'a> {
    pub fn new(settings: &'a Boosting, bins: &'a [Bins<u8>], layout: &'a Layout) -> Self {
        Self {
            settings,
            bins,
            layout,
            gradients: Vec::new(),
            penalty: 0.0,
            min_hessian: 0,
            rows: Vec::new(),
            spare_rows: vec![0; bins[0].codes.len()],
            spare_histograms: Vec::new(),
            features: Vec::new(),
        }
    }

    /// A tree for `class`, from each row's first and second derivative. It is added to `scores`.
    pub fn grow(
        &mut self,
        derivatives: impl Iterator<Item = [f32; 2]> + Clone,
        class: usize,
        scores: &mut [f32],
        rng: &mut Rng,
    ) -> Tree {
        let total = self.quantise(derivatives);
        self.rows.clear();
        self.rows.extend(0..scores.len() as u32);
        self.features.clear();
        self.features.extend(0..self.bins.len());

        let mut tree = Tree::new();
        let mut root = Leaf { node: Tree::ROOT, rows: 0..scores.len(), total, plan: None };
        let histogram = self.histogram(&root);
        self.plan(&mut root, histogram, rng);
        let mut leaves = vec![root];
        while leaves.len() < self.settings.max_leaves {
            let gain = |at: usize| leaves[at].plan.as_ref().map_or(0.0, |plan| plan.0.gain);
            let best = (0..leaves.len()).max_by(|&a, &b| gain(a).total_cmp(&gain(b))).unwrap_or(0);
            let Some((split, mut histogram)) = leaves[best].plan.take() else { break };
            let [mut small, mut large] = self.divide(leaves.swap_remove(best), split, &mut tree);
            if leaves.len() + 2 < self.settings.max_leaves && self.has_room(large.total) {
                let part = self.histogram(&small);
                histogram.iter_mut().zip(&part).for_each(|(sum, &part)| *sum = *sum - part);
                self.plan(&mut small, part, rng);
                self.plan(&mut large, histogram, rng);
            } else {
                self.spare_histograms.push(histogram);
            }
            leaves.extend([small, large]);
        }
        for Leaf { node, rows, total, plan } in leaves {
            let step = -total.gradient() as f32 / (total.hessian() as f32 + self.penalty);
            let value = step.clamp(-MAX_STEP, MAX_STEP) * self.settings.learning_rate as f32;
            tree.set_values(node, [(class, value)]);
            self.rows[rows].iter().for_each(|&row| scores[row as usize] += value);
            self.spare_histograms.extend(plan.map(|plan| plan.1));
        }
        tree
    }

    /// Stores the derivatives in the finest fixed point at which no sum overflows.
    fn quantise(&mut self, derivatives: impl Iterator<Item = [f32; 2]> + Clone) -> Sums {
        // No second derivative of the log loss is larger than the first.
        let size: f64 = derivatives.clone().map(|[gradient, _]| f64::from(gradient.abs())).sum();
        let scale = FIXED_SUM / size.max(MIN_HESSIAN);
        self.penalty = (self.settings.penalty * scale).clamp(1.0, 1e15) as f32;
        self.min_hessian = (MIN_HESSIAN * scale) as i32;
        let fixed = |value: f32| (value * scale as f32) as i32;
        self.gradients.clear();
        self.gradients
            .extend(derivatives.map(|[first, second]| Sums::of_row(fixed(first), fixed(second))));
        self.gradients.iter().fold(Sums::default(), |total, &row| total + row)
    }

    /// The two children of a leaf, the one with fewer rows first.
    fn divide(&mut self, leaf: Leaf, split: Split, tree: &mut Tree) -> [Leaf; 2] {
        let (bins, Range { start, end }) = (&self.bins[split.feature], leaf.rows);
        let goes_left = |row: u32| usize::from(bins.codes[row as usize]) <= split.last_left;
        let middle = start + partition(&mut self.rows[start..end], &mut self.spare_rows, goes_left);
        let threshold = bins.threshold(split.last_left, split.last_left + 1);
        let nodes = tree.split(leaf.node, split.feature, threshold);
        let left = Leaf { node: nodes[0], rows: start..middle, total: split.left, plan: None };
        let right =
            Leaf { node: nodes[1], rows: middle..end, total: leaf.total - split.left, plan: None };
        if left.rows.len() <= right.rows.len() { [left, right] } else { [right, left] }
    }

    fn histogram(&mut self, leaf: &Leaf) -> Vec<Sums> {
        let mut histogram = self.spare_histograms.pop().unwrap_or_default();
        histogram.resize(self.layout.size(), Sums::default());
        self.layout.fill(
            &self.rows[leaf.rows.clone()],
            &self.gradients,
            leaf.total,
            &mut histogram,
        );
        histogram
    }

    fn has_room(&self, total: Sums) -> bool {
        total.rows() as usize / 2 >= self.settings.min_leaf
            && total.hessian() / 2 >= self.min_hessian
    }

    fn plan(&mut self, leaf: &mut Leaf, histogram: Vec<Sums>, rng: &mut Rng) {
        let split = self.has_room(leaf.total).then(|| self.best_split(&histogram, leaf.total, rng));
        match split.flatten() {
            Some(split) => leaf.plan = Some((split, histogram)),
            None => self.spare_histograms.push(histogram),
        }
    }

    fn best_split(&mut self, histogram: &[Sums], total: Sums, rng: &mut Rng) -> Option<Split> {
        let count = (self.settings.feature_share * self.features.len() as f64).ceil() as usize;
        if count < self.features.len() {
            let _ = self.features.partial_shuffle(rng, count);
        }
        let drawn = &self.features[self.features.len() - count..];
        let search = |features: &[usize]| {
            let improve = |best, &feature| self.improve(best, feature, histogram, total);
            features.iter().fold(None, improve)
        };
        if !is_worth_sharing(histogram.len()) {
            return search(drawn);
        }
        let found = drawn.par_chunks(64).filter_map(search);
        found.reduce_with(|best, next| if next.gain > best.gain { next } else { best })
    }

    /// The better of `best` and this feature's best split.
    fn improve(
        &self,
        mut best: Option<Split>,
        feature: usize,
        histogram: &[Sums],
        total: Sums,
    ) -> Option<Split> {
        let worth =
            |sums: Sums| (sums.gradient() as f32).powi(2) / (sums.hessian() as f32 + self.penalty);
        let is_leaf = |sums: Sums| {
            sums.rows() as usize >= self.settings.min_leaf && sums.hessian() >= self.min_hessian
        };
        let (unsplit, mut left) = (worth(total), Sums::default());
        let mut to_beat = best.map_or(0.0, |best| best.gain);
        for (last_left, &sums) in histogram[self.layout.bins_of(feature)].iter().enumerate() {
            left = left + sums;
            let gain = worth(left) + worth(total - left) - unsplit;
            if gain > to_beat && is_leaf(left) && is_leaf(total - left) {
                (to_beat, best) = (gain, Some(Split { gain, feature, last_left, left }));
            }
        }
        best
    }
}
