//! Grows one tree of a boosting round: a Newton step on the loss, best leaf first.

use std::ops::Range;

use decifuse_numeric::Rng;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::Boosting;
use super::binned::Binned;
use super::cut::{Cut, Limits};
use super::gradients::{Gradients, Residuals, Sums};
use super::histogram::{Layout, Running};
use super::partition::partition;
use super::tree::{MOST_LEAVES, Split, Tree};

/// A leaf with less curvature than this, in rows of mean weight, has nothing left to learn.
const MIN_HESSIAN: f32 = 1e-3;
/// A Newton step is unbounded where the model is sure and wrong.
const MAX_STEP: f32 = 6.0;

pub(super) struct Grower<'a> {
    settings: &'a Boosting,
    features: &'a [&'a Binned],
    /// The number of rows that are trained on.
    rows: usize,
    threads: usize,
    /// The features of the current tree.
    drawn: Vec<usize>,
    layout: Layout,
    /// Positions in the layout, in the order that the last split tried them.
    tried: Vec<usize>,
    gradients: Gradients,
    spare_rows: Vec<u32>,
    spare_histograms: Vec<Vec<Running>>,
}

struct Leaf {
    rows: Range<usize>,
    total: Sums,
    /// Its best cut and its histogram, if it can be split.
    plan: Option<(Cut, Vec<Running>)>,
}

impl<'a> Grower<'a> {
    pub fn new(
        settings: &'a Boosting,
        features: &'a [&'a Binned],
        rows: usize,
        threads: usize,
    ) -> Self {
        Self {
            settings,
            features,
            rows,
            threads,
            drawn: Vec::new(),
            layout: Layout::default(),
            tried: Vec::new(),
            gradients: Gradients::default(),
            spare_rows: vec![0; rows],
            spare_histograms: Vec::new(),
        }
    }

    /// A tree on the `drawn` features, of which there is at least one, and the gain of each split.
    pub fn grow(
        &mut self,
        residuals: Residuals,
        mut drawn: Vec<usize>,
        rng: &mut Rng,
    ) -> (Tree<u8>, Vec<f32>) {
        drawn.sort_by_key(|&feature| self.features[feature].sparse.is_some());
        if drawn != self.drawn {
            self.layout.arrange(&decifuse_numeric::pick(self.features, &drawn));
            self.drawn = drawn;
        }
        self.tried = (0..self.drawn.len()).collect();
        let Boosting { row_share, max_leaves, learning_rate, .. } = *self.settings;
        let wanted = (row_share < 1.0).then_some((row_share * self.rows as f64) as f32);
        let total = self.gradients.draw(residuals, wanted, rng.random());

        let mut root = Leaf { rows: 0..self.gradients.rows.len(), total, plan: None };
        let histogram = self.histogram(&root);
        self.plan(&mut root, histogram, rng);
        let (mut leaves, mut splits, mut gains) = (vec![root], Vec::new(), Vec::new());
        let max_leaves = max_leaves.min(MOST_LEAVES);
        while leaves.len() < max_leaves {
            let gain = |at: usize| leaves[at].plan.as_ref().map_or(0.0, |plan| plan.0.gain);
            let best = (0..leaves.len()).max_by(|&a, &b| gain(a).total_cmp(&gain(b))).unwrap_or(0);
            let Some((cut, mut histogram)) = leaves[best].plan.take() else { break };
            let is_last = leaves.len() + 1 == max_leaves;
            let (split, mut new) = self.divide((best, &mut leaves[best]), cut, &histogram, is_last);
            let mut pair = [&mut leaves[best], &mut new];
            pair.sort_by_key(|leaf| leaf.rows.len());
            let [small, large] = pair;
            if !is_last && self.has_room(large) {
                let part = self.histogram(small);
                self.layout.merge(&mut histogram, &part, |whole, part| whole - part);
                self.plan(small, part, rng);
                self.plan(large, histogram, rng);
            } else {
                self.spare_histograms.push(histogram);
            }
            splits.push(split);
            gains.push(cut.gain / self.gradients.scale);
            leaves.push(new);
        }
        let value = |Leaf { total, .. }: &Leaf| {
            let step = -total.gradient() as f32 / (total.hessian() as f32 + self.penalty());
            step.clamp(-MAX_STEP, MAX_STEP) * learning_rate as f32
        };
        let values = leaves.iter().map(value).collect();
        self.spare_histograms.extend(leaves.into_iter().filter_map(|leaf| Some(leaf.plan?.1)));
        (Tree { splits, values }, gains)
    }

    /// Moves some of a numbered leaf's rows to a new one. After the last split only their sums matter.
    fn divide(
        &mut self,
        (number, leaf): (usize, &mut Leaf),
        cut: Cut,
        histogram: &[Running],
        is_last: bool,
    ) -> (Split<u8>, Leaf) {
        let (feature, running) = (self.drawn[cut.feature], &histogram[cut.feature]);
        let missing = running.up_to(0);
        let staying =
            running.up_to(cut.last_staying) - if cut.moves_missing { missing } else { Sums::ZERO };
        let moving = leaf.total - staying;
        // Where no training row was missing, any that comes later goes with the larger side.
        let follows = missing.hessian() == 0
            && !self.features[feature].has_missing
            && cut.last_staying > 0
            && moving.hessian() > staying.hessian();
        let split = Split {
            leaf: number as u8,
            feature: feature as u32,
            threshold: cut.last_staying,
            moves_missing: cut.moves_missing || follows,
        };
        let Range { start, end } = leaf.rows;
        let (rows, codes) =
            (&mut self.gradients.rows[start..end], self.features[feature].codes.as_flattened());

        let middle = if is_last {
            start
        } else {
            start + partition(rows, &mut self.spare_rows, codes, &split, self.threads)
        };
        (leaf.rows, leaf.total) = (start..middle, staying);
        (split, Leaf { rows: middle..end, total: moving, plan: None })
    }

    fn histogram(&mut self, leaf: &Leaf) -> Vec<Running> {
        let mut histogram = self.spare_histograms.pop().unwrap_or_default();
        let Gradients { sums, rows, .. } = &self.gradients;
        self.layout.fill(&rows[leaf.rows.clone()], sums, leaf.total, self.threads, &mut histogram);
        histogram
    }

    fn has_room(&self, leaf: &Leaf) -> bool {
        leaf.rows.len() / 2 >= self.min_leaf()
    }

    fn min_leaf(&self) -> usize {
        self.settings.min_leaf.min(self.rows.div_ceil(20))
    }

    fn penalty(&self) -> f32 {
        (self.settings.penalty as f32 * self.gradients.scale).clamp(1.0, 1e15)
    }

    fn plan(&mut self, leaf: &mut Leaf, histogram: Vec<Running>, rng: &mut Rng) {
        match self.has_room(leaf).then(|| self.best_cut(leaf, &histogram, rng)).flatten() {
            Some(cut) => leaf.plan = Some((cut, histogram)),
            None => self.spare_histograms.push(histogram),
        }
    }

    fn best_cut(&mut self, leaf: &Leaf, histogram: &[Running], rng: &mut Rng) -> Option<Cut> {
        let count = (self.settings.feature_share * self.tried.len() as f64).ceil() as usize;
        if count < self.tried.len() {
            let _ = self.tried.partial_shuffle(rng, count);
        }
        // Histograms hold no counts, so a side's rows are judged by its share of the curvature.
        let of_row = leaf.total.hessian() as f32 / leaf.rows.len() as f32;
        let least =
            ((self.min_leaf() as f32 - 0.5) * of_row).max(MIN_HESSIAN * self.gradients.scale);
        let limits = Limits { penalty: self.penalty(), min_hessian: (least as i32).max(1) };
        let cut = self.layout.best_cut(
            histogram,
            &self.tried[self.tried.len() - count..],
            leaf.total,
            limits,
        )?;
        (cut.gain > 2.0 * self.settings.min_gain as f32 * self.gradients.scale).then_some(cut)
    }
}
