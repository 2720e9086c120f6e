//! Histogram gradient boosting on the log loss.
//!
//! Friedman, "Greedy function approximation", 2001; Ke and others, "LightGBM", 2017.

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use decifuse_numeric::folds;
use decifuse_numeric::simd::{exp, level, map_in_place};
use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::Boosting;
use super::bins::Bins;
use super::histogram::Layout;
use super::newton::NewtonGrower;
use super::tree::{Tree, Widths, read_trees, write_trees};
use crate::error::{require, require_share, sound};
use crate::model::SavedModel;
use crate::softmax::softmax;
use crate::{Error, Fitted, Learner, Model, Seed, Size, TrainingSet};

/// With fewer rows than this, the rows held out are too dear to leave unlearnt.
const REFIT_BELOW_ROWS: usize = 10_000;
/// With fewer rows than this, a held-out loss says nothing.
const MIN_ROWS_TO_HOLD_OUT: usize = 50;
/// The rounds to take where there are no rows to stop on.
const BLIND_ROUNDS: usize = 50;
/// The least fall in the mean held-out loss that counts as progress.
const PROGRESS: f64 = 1e-4;

impl Learner for Boosting {
    fn members(&self) -> Vec<String> {
        vec!["boosting".into()]
    }

    fn check(&self, _: Size) -> Result<(), Error> {
        let Self { max_rounds, max_leaves, min_leaf, penalty, bins, .. } = *self;
        let in_range = (1..=100_000).contains(&max_rounds);
        require(in_range, "boosting", "max-rounds", max_rounds, "from 1 to 100000")?;
        require(
            (2..=1024).contains(&max_leaves),
            "boosting",
            "max-leaves",
            max_leaves,
            "from 2 to 1024",
        )?;
        require(min_leaf > 0, "boosting", "min-leaf", min_leaf, "at least 1")?;
        require(penalty >= 0.0, "boosting", "penalty", penalty, "at least 0")?;
        require((2..=256).contains(&bins), "boosting", "bins", bins, "from 2 to 256")?;
        require_share("boosting", "learning-rate", self.learning_rate)?;
        require_share("boosting", "feature-share", self.feature_share)
    }

    fn fit(&self, training: &TrainingSet, seed: Seed) -> Result<Fitted, Error> {
        self.check(training.size())?;
        let Some((rest, held_out)) = self.hold_out(training, seed) else {
            let rounds = if self.patience == 0 {
                self.max_rounds
            } else {
                self.max_rounds.min(BLIND_ROUNDS)
            };
            return Ok(Fitted::saved(self.boost(training, rounds, None, seed).0));
        };
        let (mut model, rounds) = self.boost(&rest, self.max_rounds, Some(&held_out), seed);
        if training.rows() < REFIT_BELOW_ROWS {
            model = self.boost(training, rounds, None, seed).0;
        }
        if rounds + self.patience / 2 < self.max_rounds {
            return Ok(Fitted::saved(model));
        }
        let note = format!(
            "was still improving at its cap of {} rounds; raise `max-rounds`",
            self.max_rounds
        );
        Ok(Fitted::saved(model).with_note(0, note))
    }
}

impl Boosting {
    /// The rows to fit on, and the rows to stop on. Every class stays among the former.
    fn hold_out<'a>(
        &self,
        training: &TrainingSet<'a>,
        seed: Seed,
    ) -> Option<(TrainingSet<'a>, TrainingSet<'a>)> {
        if self.patience == 0 || training.rows() < MIN_ROWS_TO_HOLD_OUT {
            return None;
        }
        let parts = if training.rows() < REFIT_BELOW_ROWS { 5 } else { 10 };
        let splits =
            folds::k_fold(training.labels(), training.groups(), parts, seed.derive("stop"));
        let classes = present(training).len();
        splits.into_iter().rev().find_map(|split| {
            let rest = training.select_rows(&split.train);
            (present(&rest).len() == classes).then(|| (rest, training.select_rows(&split.test)))
        })
    }

    /// The model after the best round on `held_out`, else after `rounds`; and that number of rounds.
    fn boost(
        &self,
        training: &TrainingSet,
        rounds: usize,
        held_out: Option<&TrainingSet>,
        seed: Seed,
    ) -> (BoostingModel, usize) {
        let (rows, present) = (training.rows(), present(training));
        let mut model = BoostingModel::of_prior(training, &present);
        // Only differences between scores matter, so the first of two classes needs no trees.
        let fixed = usize::from(present.len() <= 2);
        let grown = &present[fixed..];
        if grown.is_empty() {
            return (model, 0);
        }
        let settings = Self { min_leaf: self.min_leaf.min(rows.div_ceil(20)), ..*self };
        let bins = Bins::of_each_feature(training, self.bins.min((rows / 8).max(32)));
        let layout = Layout::new(&bins);
        let share = grown.len().div_ceil(rayon::current_num_threads());
        let mut growers: Vec<_> =
            grown.chunks(share).map(|_| NewtonGrower::new(&settings, &bins, &layout)).collect();

        let mean_weight = present.iter().map(|class| class.1).sum::<f64>() / rows as f64;
        let weights: Vec<_> =
            (0..rows).map(|row| (f64::from(training.weight(row)) / mean_weight) as f32).collect();
        let mut scores: Vec<f32> =
            present.iter().flat_map(|class| vec![model.start[class.0]; rows]).collect();
        let mut shares = Vec::new();
        let mut watch = held_out.map(|rows| Watch::new(rows, &model));
        for round in 0..rounds {
            softmax_by_column(&scores, rows, &mut shares);
            let grow = |(part, (grower, scores)): (usize, (&mut NewtonGrower, &mut [f32]))| {
                let each =
                    (fixed + part * share..).zip(scores.chunks_mut(rows)).map(|(at, scores)| {
                        let class = present[at].0;
                        let rows = shares[at * rows..].iter().zip(training.labels()).zip(&weights);
                        let derivatives = rows.map(|((&share, &label), &weight)| {
                            [
                                weight * (share - f32::from(label == class)),
                                weight * share * (1.0 - share),
                            ]
                        });
                        let mut rng = seed.derive(round * present.len() + at).rng();
                        grower.grow(derivatives, class, scores, &mut rng)
                    });
                each.collect::<Vec<_>>()
            };
            let parts =
                growers.par_iter_mut().zip(scores[fixed * rows..].par_chunks_mut(share * rows));
            let trees: Vec<_> = parts.enumerate().map(grow).collect();
            model.trees.extend(trees.into_iter().flatten());
            if let Some(watch) = &mut watch {
                watch.record(&model.trees[round * grown.len()..], round + 1);
                if round + 1 - watch.best_rounds >= self.patience {
                    break;
                }
            }
        }
        let rounds = watch.map_or(rounds, |watch| watch.best_rounds);
        model.trees.truncate(rounds * grown.len());
        (model, rounds)
    }
}

/// The classes that have rows, each with its weight.
fn present(training: &TrainingSet) -> Vec<(usize, f64)> {
    training.class_weights().into_iter().enumerate().filter(|class| class.1 > 0.0).collect()
}

/// Turns `[classes, rows]` scores into probabilities, in loops that run along the rows.
fn softmax_by_column(scores: &[f32], rows: usize, shares: &mut Vec<f32>) {
    let mut top = vec![f32::MIN; rows];
    for class in scores.chunks(rows) {
        top.iter_mut().zip(class).for_each(|(top, score)| *top = top.max(*score));
    }
    shares.clear();
    for class in scores.chunks(rows) {
        shares.extend(class.iter().zip(&top).map(|(score, top)| score - top));
    }
    // The floor keeps products clear of subnormal numbers, which are slow.
    dispatch!(level(), simd => {
        map_in_place(simd, shares, #[inline(always)] |score| exp(score.max(-30.0)))
    });
    let mut sums = top;
    sums.fill(0.0);
    for class in shares.chunks(rows) {
        sums.iter_mut().zip(class).for_each(|(sum, odds)| *sum += odds);
    }
    for class in shares.chunks_mut(rows) {
        class.iter_mut().zip(&sums).for_each(|(odds, sum)| *odds /= sum);
    }
}

/// Follows the loss on held-out rows from round to round.
struct Watch<'a> {
    rows: &'a TrainingSet<'a>,
    scores: Vec<f32>,
    best_loss: f64,
    best_rounds: usize,
}

impl<'a> Watch<'a> {
    fn new(rows: &'a TrainingSet, model: &BoostingModel) -> Self {
        let scores = model.start.repeat(rows.rows());
        Self { rows, scores, best_loss: f64::INFINITY, best_rounds: 0 }
    }

    fn record(&mut self, trees: &[Tree], rounds: usize) {
        let widths = Widths::of(self.rows);
        trees.iter().for_each(|tree| tree.add_to(self.rows.values(), &mut self.scores, widths));
        let mut shares = self.scores.clone();
        softmax(&mut shares, widths.classes);
        let (mut loss, mut total) = (0.0, 0.0);
        for (row, (shares, &label)) in
            shares.chunks(widths.classes).zip(self.rows.labels()).enumerate()
        {
            let weight = f64::from(self.rows.weight(row));
            // The floor keeps one mislabelled row from ending the fit.
            loss -= weight * f64::from((shares[label] + 0.01).ln());
            total += weight;
        }
        if loss / total < self.best_loss - PROGRESS {
            (self.best_loss, self.best_rounds) = (loss / total, rounds);
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct BoostingModel {
    columns: usize,
    /// Each class's score before any tree.
    start: Vec<f32>,
    trees: Vec<Tree>,
}

impl BoostingModel {
    fn of_prior(training: &TrainingSet, present: &[(usize, f64)]) -> Self {
        let mut start = vec![f32::MIN; training.classes()];
        present
            .iter()
            .for_each(|&(class, weight)| start[class] = (weight / present[0].1).ln() as f32);
        Self { columns: training.columns(), start, trees: Vec::new() }
    }

    fn widths(&self) -> Widths {
        Widths { columns: self.columns, classes: self.start.len() }
    }
}

impl Model for BoostingModel {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        out.chunks_exact_mut(self.start.len()).for_each(|row| row.copy_from_slice(&self.start));
        self.trees.iter().for_each(|tree| tree.add_to(rows, out, self.widths()));
        softmax(out, self.start.len());
    }
}

/// The number of features, and each class's first score. The trees follow.
const PART: Part<(usize, Vec<f32>)> = Part::new("boosting", 1);

impl BoostingModel {
    pub(crate) fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let (columns, start) = parts.read(PART)?;
        Ok(Self { columns, start, trees: read_trees(parts)? })
    }
}

impl SavedModel for BoostingModel {
    fn check(&self, columns: usize, classes: usize) -> Result<(), Error> {
        self.widths().check(columns, classes)?;
        sound(self.start.iter().all(|score| score.is_finite()), "a class's score is not finite")?;
        self.trees.iter().try_for_each(|tree| tree.check(self.widths()))
    }

    fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, (self.columns, self.start.clone()));
        write_trees(&self.trees, parts);
    }
}
