//! Boosts one fold, a round at a time.

use decifuse_numeric::folds::Split;
use decifuse_numeric::packed::{LANES, Lanes};
use decifuse_numeric::simd::level;
use decifuse_numeric::{Rng, Seed};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;
use rand::RngExt;
use rayon::prelude::*;

use super::Boosting;
use super::binned::{BLOCK, Binned};
use super::derived::Derived;
use super::gradients::Residuals;
use super::grower::Grower;
use super::tree::Tree;
use crate::folding::Task;
use crate::softmax::{held_out_loss, softmax_lanes};

/// With fewer features than this, a tree would too often lack one of an interacting pair.
const FEWEST_DRAWN: usize = 8;
/// The panels of rows that one thread takes at a time.
const PANELS_AT_A_TIME: usize = 1024;

/// The features of one fold.
#[derive(Clone, Default)]
pub(super) struct FoldFeatures<'a> {
    pub derived: Vec<Derived>,
    pub binned: Vec<&'a Binned>,
}

pub(super) struct Booster<'a> {
    settings: &'a Boosting,
    features: &'a FoldFeatures<'a>,
    fold: &'a Split,
    seed: Seed,
    unscored: usize,
    threads: usize,
    labels: Vec<Lanes>,
    weights: Vec<Lanes>,
    held_out_weights: Vec<Lanes>,
    /// Each class's score and probability in every row, held out or not.
    scores: Vec<Vec<Lanes>>,
    probabilities: Vec<Vec<Lanes>>,
    growers: Vec<Grower<'a>>,
    /// Each class's score before any tree.
    pub start: Vec<f32>,
    /// For each round, a tree for each class that is scored.
    pub rounds: Vec<Vec<Tree<u8>>>,
    /// How much each feature has lowered the training loss.
    pub gains: Vec<f32>,
    /// The summed loss of the held-out rows.
    pub loss: f64,
}

impl<'a> Booster<'a> {
    pub fn new(
        settings: &'a Boosting,
        task: &Task,
        fold: &'a Split,
        features: &'a FoldFeatures,
        seed: Seed,
    ) -> Self {
        let padded = task.rows().next_multiple_of(BLOCK);
        let pack = |values: &[f32]| {
            Lanes::pack((0..padded).map(|row| values.get(row).copied().unwrap_or(0.0)))
        };
        let prior = task.prior(&fold.train);
        let start = Vec::from_iter(prior.iter().map(|share| (share / prior[0]).ln()));
        let scores =
            Vec::from_iter(start.iter().map(|&score| vec![Lanes([score; LANES]); padded / LANES]));
        // Folds, or else classes, are the first to be shared among threads.
        let (unscored, threads) =
            (task.seen.unscored(), rayon::current_num_threads().div_ceil(task.folds.len()));
        let growers = threads.min(task.seen.scored()).max(1);
        let grower =
            |_| Grower::new(settings, &features.binned, fold.train.len(), threads / growers);
        let mut booster = Self {
            settings,
            features,
            fold,
            seed,
            unscored,
            threads,
            labels: pack(&Vec::from_iter(task.labels.iter().map(|&label| label as f32))),
            weights: pack(&task.weights_among(&fold.train)),
            held_out_weights: pack(&task.weights_among(&fold.test)),
            probabilities: scores.clone(),
            scores,
            growers: (0..growers).map(grower).collect(),
            start,
            rounds: Vec::new(),
            gains: vec![0.0; features.derived.len()],
            loss: 0.0,
        };
        booster.evaluate();
        booster
    }

    /// Adds a tree for each class that is scored.
    pub fn advance(&mut self) {
        let (seed, classes) = (self.seed.derive(self.rounds.len()), self.scores.len());
        let mut growers = std::mem::take(&mut self.growers);
        let each = (classes - self.unscored).div_ceil(growers.len());
        let grow = |(part, grower): (usize, &mut Grower)| {
            let classes = (self.unscored + part * each..classes).take(each);
            Vec::from_iter(
                classes.map(|class| self.grow(grower, class, &mut seed.derive(class).rng())),
            )
        };
        let grown: Vec<_> = growers.par_iter_mut().enumerate().map(grow).collect();
        let mut trees = Vec::new();
        for (tree, gains) in grown.into_iter().flatten() {
            tree.splits
                .iter()
                .zip(gains)
                .for_each(|(it, gain)| self.gains[it.feature as usize] += gain);
            trees.push(tree);
        }
        self.growers = growers;
        self.rounds.push(trees);
        self.evaluate();
    }

    /// The probabilities of the held-out rows, as `[rows, classes]`.
    pub fn held_out(&self) -> Vec<f32> {
        let mut held_out = Vec::with_capacity(self.fold.test.len() * self.scores.len());
        for &row in &self.fold.test {
            held_out.extend(self.probabilities.iter().map(|class| Lanes::flat(class)[row]));
        }
        held_out
    }

    fn grow(&self, grower: &mut Grower, class: usize, rng: &mut Rng) -> (Tree<u8>, Vec<f32>) {
        let drawn = self.draw_features(class, rng);
        if drawn.is_empty() {
            return (Tree { splits: Vec::new(), values: vec![0.0] }, Vec::new());
        }
        let (labels, weights) = (&self.labels, &self.weights);
        grower.grow(
            Residuals { class, probabilities: &self.probabilities[class], labels, weights },
            drawn,
            rng,
        )
    }

    fn draw_features(&self, class: usize, rng: &mut Rng) -> Vec<usize> {
        let FoldFeatures { derived, binned } = self.features;
        let is_useful = |&at: &usize| derived[at].serves(class) && !binned[at].is_constant();
        let mut features = Vec::from_iter((0..derived.len()).filter(is_useful));
        let count = (self.settings.tree_feature_share * features.len() as f64).ceil() as usize;
        let count = count.max(FEWEST_DRAWN);
        if count < features.len() {
            let mean =
                features.iter().map(|&at| self.gains[at]).sum::<f32>() / features.len() as f32;
            // Features that have been useful are drawn more often, but none is given up.
            let weight = |at: usize| (self.gains[at] + 0.3 * mean + 1e-9).sqrt();
            let mut lots = Vec::from_iter(
                features.iter().map(|&at| (-rng.random::<f32>().ln() / weight(at), at)),
            );
            lots.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0));
            features = lots[..count].iter().map(|lot| lot.1).collect();
        }
        features
    }

    /// Adds the last round's trees to the scores, and brings the probabilities and the loss up to date.
    fn evaluate(&mut self) {
        let (mut scores, mut probabilities) =
            (std::mem::take(&mut self.scores), std::mem::take(&mut self.probabilities));
        let mut parts = Vec::from_iter(self.labels.chunks(PANELS_AT_A_TIME).map(|_| Vec::new()));
        for (scores, probabilities) in scores.iter_mut().zip(&mut probabilities) {
            let pairs =
                scores.chunks_mut(PANELS_AT_A_TIME).zip(probabilities.chunks_mut(PANELS_AT_A_TIME));
            parts.iter_mut().zip(pairs).for_each(|(part, pair)| part.push(pair));
        }
        let fewest = parts.len().div_ceil(self.threads);
        let evaluate = |(part, classes): (usize, &mut Vec<_>)| dispatch!(level(), simd => self.evaluate_part(simd, part * PANELS_AT_A_TIME, classes));
        let losses: Vec<f32> =
            parts.par_iter_mut().enumerate().with_min_len(fewest).map(evaluate).collect();
        self.loss = losses.into_iter().map(f64::from).sum();
        (self.scores, self.probabilities) = (scores, probabilities);
    }

    /// `classes` has each one's scores and probabilities, from the panel `first` on.
    #[simd]
    fn evaluate_part<S: Simd>(
        &self,
        simd: S,
        first: usize,
        classes: &mut [(&mut [Lanes], &mut [Lanes])],
    ) -> f32 {
        for (tree, (scores, _)) in
            self.rounds.last().into_iter().flatten().zip(&mut classes[self.unscored..])
        {
            let blocks = Lanes::flat_mut(scores).as_chunks_mut::<BLOCK>().0;
            for (block, scores) in (first * LANES / BLOCK..).zip(blocks) {
                tree.add_to(
                    #[inline(always)]
                    |feature| &self.features.binned[feature].codes[block],
                    scores,
                );
            }
        }
        let (mut loss, mut shares) =
            (f32x16::splat(simd, 0.0), vec![Lanes::default(); classes.len()]);
        for panel in 0..classes[0].0.len() {
            shares.iter_mut().zip(&*classes).for_each(|(share, class)| *share = class.0[panel]);
            softmax_lanes(simd, &mut shares);
            let (label, mut likelihood) =
                (self.labels[first + panel].load(simd), shares[0].load(simd));
            for (class, (share, (_, probabilities))) in shares.iter().zip(&mut *classes).enumerate()
            {
                probabilities[panel] = *share;
                likelihood = label.simd_eq(class as f32).select(share.load(simd), likelihood);
            }
            loss += held_out_loss(likelihood) * self.held_out_weights[first + panel].load(simd);
        }
        loss.reduce_sum()
    }
}
