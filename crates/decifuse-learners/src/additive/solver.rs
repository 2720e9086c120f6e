//! Penalised logistic regression by preconditioned conjugate gradients (Polak and Ribière, 1969).
//!
//! Each lane of a vector is a problem of its own, with its own rows and penalties.

use std::array::from_fn;

use decifuse_numeric::packed::{LANES, Lanes};
use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;

use super::design::{Design, GROUPS};
use crate::folding::Task;
use crate::softmax::{held_out_loss, softmax_lanes};

/// A fit ends when a step lowers the loss by less than this for each row.
const TOLERANCE: f32 = 1e-5;
const MOST_STEPS: usize = 60;
/// A line search ends when the slope is this share of what it was.
const FLAT: f32 = 0.2;
const MOST_TRIES: usize = 12;

pub(super) struct Solver<'a> {
    design: &'a Design,
    task: &'a Task<'a>,
    /// The number of classes that are scored, and so of lanes for each coefficient, slot and row.
    width: usize,
    /// For each row, the fold that holds it out, or else the number of folds.
    fold_of: Vec<u8>,
    /// For each of those, 1 in the lanes that train on its rows.
    trained: Vec<Lanes>,
    /// About the loss's second derivative in each coefficient.
    curvatures: Vec<f32>,
    slots: Vec<Lanes>,
    scores: Vec<Lanes>,
    /// How the scores change along the search direction.
    changes: Vec<Lanes>,
}

impl<'a> Solver<'a> {
    /// Lane `l` holds out the fold `l % folds`.
    pub fn new(design: &'a Design, task: &'a Task) -> Self {
        let (folds, width) = (task.folds.len(), task.seen.scored());
        let mut fold_of = vec![folds as u8; task.rows()];
        for (fold, split) in task.folds.iter().enumerate() {
            split.test.iter().for_each(|&row| fold_of[row] = fold as u8);
        }
        let prior = task.prior(&task.folds[0].train);
        let curvature =
            0.5 * prior.iter().map(|share| share * (1.0 - share)).sum::<f32>() / prior.len() as f32;
        let zeros = |count: usize| vec![Lanes::default(); count * width];
        Self {
            design,
            task,
            width,
            fold_of,
            trained: (0..=folds)
                .map(|fold| Lanes(from_fn(|lane| f32::from(lane % folds != fold))))
                .collect(),
            curvatures: design
                .squares(&task.weights)
                .iter()
                .map(|square| square * curvature)
                .collect(),
            slots: zeros(design.slots.rows()),
            scores: zeros(task.rows()),
            changes: zeros(task.rows()),
        }
    }

    /// Improves `coefficients` under each group's penalties, and gives each lane's held-out loss.
    pub fn solve(
        &mut self,
        coefficients: &mut [Lanes],
        penalties: &[Lanes; GROUPS],
    ) -> [f32; LANES] {
        dispatch!(level(), simd => self.descend(simd, coefficients, penalties))
    }

    /// Each slot's value and each row's probabilities under these coefficients.
    pub fn evaluate(mut self, coefficients: &[Lanes]) -> (Vec<Lanes>, Vec<Lanes>) {
        let (mut all, mut shares) = (Vec::new(), vec![Lanes::default(); self.task.classes()]);
        dispatch!(level(), simd => {
            self.score(simd, coefficients);
            for row in 0..self.task.rows() {
                self.probabilities(simd, row, f32x16::splat(simd, 0.0), &mut shares);
                all.extend_from_slice(&shares);
            }
        });
        (self.slots, all)
    }

    #[simd]
    fn descend<S: Simd>(
        &mut self,
        simd: S,
        coefficients: &mut [Lanes],
        penalties: &[Lanes; GROUPS],
    ) -> [f32; LANES] {
        let (zero, width, groups) = (f32x16::splat(simd, 0.0), self.width, &self.design.groups);
        let [mut gradient, mut scaled, mut direction] =
            from_fn(|_| vec![Lanes::default(); coefficients.len()]);
        let (mut last_norm, mut length, mut slow_steps) = (zero + 1.0, zero, 0);
        self.score(simd, coefficients);

        for _ in 0..MOST_STEPS {
            self.step_and_differentiate(simd, length, &mut gradient);
            let (mut norm, mut overlap) = (zero, zero);
            for (at, (group, &curvature)) in groups.iter().zip(&self.curvatures).enumerate() {
                let penalty = penalties[*group as usize].load(simd);
                let scale = (penalty + curvature).recip();
                for at in at * width..(at + 1) * width {
                    let slope =
                        coefficients[at].load(simd).mul_add(penalty, gradient[at].load(simd));
                    overlap = slope.mul_add(scaled[at].load(simd), overlap);
                    norm = slope.mul_add(slope * scale, norm);
                    scaled[at].store(slope * scale);
                }
            }
            let momentum = ((norm - overlap) / (last_norm + 1e-20)).max(0.0).min(10.0);
            // The penalty's first and second derivatives along the direction.
            let mut of_penalty = [zero; 2];
            for (at, group) in groups.iter().enumerate() {
                for at in at * width..(at + 1) * width {
                    let towards = direction[at].load(simd) * momentum - scaled[at].load(simd);
                    let pull = towards * penalties[*group as usize].load(simd);
                    of_penalty = [
                        pull.mul_add(coefficients[at].load(simd), of_penalty[0]),
                        pull.mul_add(towards, of_penalty[1]),
                    ];
                    direction[at].store(towards);
                }
            }
            self.multiply(simd, &direction);
            let fall;
            (length, fall) = self.search_line(simd, of_penalty);
            for (coefficient, towards) in coefficients.iter_mut().zip(&direction) {
                coefficient.store(towards.load(simd).mul_add(length, coefficient.load(simd)));
            }
            last_norm = norm;
            slow_steps =
                if fall < TOLERANCE * self.task.rows() as f32 { slow_steps + 1 } else { 0 };
            if slow_steps == 2 {
                break;
            }
        }
        let (mut loss, mut shares) = (zero, vec![Lanes::default(); self.task.classes()]);
        for (row, (&label, &weight)) in self.task.labels.iter().zip(&self.task.weights).enumerate()
        {
            self.probabilities(simd, row, length, &mut shares);
            loss += held_out_loss(shares[label].load(simd)) * (-self.weight(simd, row) + weight);
        }
        loss.to_array()
    }

    /// Sets the scores to those of these coefficients.
    #[inline(always)]
    fn score<S: Simd>(&mut self, simd: S, coefficients: &[Lanes]) {
        self.multiply(simd, coefficients);
        self.scores.copy_from_slice(&self.changes);
    }

    /// Sets the slots, and the changes, to what these coefficients give.
    #[inline(always)]
    fn multiply<S: Simd>(&mut self, simd: S, coefficients: &[Lanes]) {
        for (slot, out) in self.slots.chunks_exact_mut(self.width).enumerate() {
            self.design.slots.gather::<S, 1>(simd, slot, coefficients, out);
        }
        for (row, out) in self.changes.chunks_exact_mut(self.width).enumerate() {
            self.design.rows.gather::<S, 1>(simd, row, &self.slots, out);
        }
    }

    #[inline(always)]
    fn weight<S: Simd>(&self, simd: S, row: usize) -> f32x16<S> {
        self.trained[usize::from(self.fold_of[row])].load(simd) * self.task.weights[row]
    }

    /// Writes a row's probabilities, this far along the direction.
    #[inline(always)]
    fn probabilities<S: Simd>(&self, simd: S, row: usize, length: f32x16<S>, shares: &mut [Lanes]) {
        let first = shares.len() - self.width;
        shares[0] = Lanes::default();
        for (share, at) in shares[first..].iter_mut().zip(row * self.width..) {
            share.store(self.changes[at].load(simd).mul_add(length, self.scores[at].load(simd)));
        }
        softmax_lanes(simd, shares);
    }

    /// Moves the scores this far along the direction, and writes the gradient of the loss there.
    #[inline(always)]
    fn step_and_differentiate<S: Simd>(
        &mut self,
        simd: S,
        length: f32x16<S>,
        gradient: &mut [Lanes],
    ) {
        let (mut shares, unscored) =
            (vec![Lanes::default(); self.task.classes()], self.task.seen.unscored());
        self.slots.fill(Lanes::default());
        for (row, &label) in self.task.labels.iter().enumerate() {
            self.probabilities(simd, row, length, &mut shares);
            for (class, at) in (unscored..shares.len()).zip(row * self.width..) {
                let error =
                    (shares[class].load(simd) - f32::from(class == label)) * self.weight(simd, row);
                shares[class].store(error);
                let score = self.changes[at].load(simd).mul_add(length, self.scores[at].load(simd));
                self.scores[at].store(score);
            }
            self.design.rows.scatter::<S, 1>(simd, row, &shares[unscored..], &mut self.slots);
        }
        gradient.fill(Lanes::default());
        for (slot, errors) in self.slots.chunks_exact(self.width).enumerate() {
            self.design.slots.scatter::<S, 1>(simd, slot, errors, gradient);
        }
    }

    /// Newton's method, kept within what is known to bracket the least loss. Gives each lane's step,
    /// and about the most that any lane's loss falls.
    #[inline(always)]
    fn search_line<S: Simd>(&self, simd: S, of_penalty: [f32x16<S>; 2]) -> (f32x16<S>, f32) {
        let zero = f32x16::splat(simd, 0.0);
        let (mut length, mut low, mut high, mut first_slope) = (zero, zero, zero + 1e3, zero);
        for attempt in 0..MOST_TRIES {
            let [slope, curvature] = self.along(simd, length);
            let slope = slope + of_penalty[1].mul_add(length, of_penalty[0]);
            first_slope = if attempt == 0 { slope.min(0.0) } else { first_slope };
            let is_rising = slope.simd_ge(0.0);
            (low, high) = (is_rising.select(low, length), is_rising.select(length, high));
            let next = length - slope / (curvature + of_penalty[1] + 1e-20);
            length = (next.simd_ge(low) & next.simd_le(high)).select(next, (low + high) * 0.5);
            let is_flat =
                slope.abs().simd_le(first_slope * -FLAT) | (first_slope * length).simd_gt(-1e-4);
            if is_flat.all_true() {
                break;
            }
        }
        (length, (first_slope * length * -0.5).reduce_max())
    }

    /// The first and second derivatives of the loss, this far along the direction.
    #[inline(always)]
    fn along<S: Simd>(&self, simd: S, length: f32x16<S>) -> [f32x16<S>; 2] {
        let (zero, unscored) = (f32x16::splat(simd, 0.0), self.task.seen.unscored());
        let (mut slope, mut curvature, mut shares) =
            (zero, zero, vec![Lanes::default(); self.task.classes()]);
        for (row, (changes, &label)) in
            self.changes.chunks_exact(self.width).zip(&self.task.labels).enumerate()
        {
            self.probabilities(simd, row, length, &mut shares);
            let (mut mean, mut square, mut own) = (zero, zero, zero);
            for (class, change) in (unscored..).zip(changes) {
                let (change, share) = (change.load(simd), shares[class].load(simd));
                (mean, square) =
                    (change.mul_add(share, mean), (change * change).mul_add(share, square));
                own = change.mul_add(f32::from(class == label), own);
            }
            slope = (mean - own).mul_add(self.weight(simd, row), slope);
            curvature = (square - mean * mean).mul_add(self.weight(simd, row), curvature);
        }
        [slope, curvature.max(0.0)]
    }
}
