//! The linear machine, by an augmented Lagrangian whose subproblems go to Newton's method (Yan and
//! Li, "An efficient augmented Lagrangian method for support vector machine", 2020).
//!
//! It takes a few dozen passes over the rows however much the classes overlap, where dual methods
//! take thousands. Each subproblem is piecewise quadratic in the weights, and only the rows near
//! the margin curve it.

use decifuse_numeric::panels::{Lanes, Panels};
use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::problem::{FOLD_TOLERANCE, Problem, Solution, TOLERANCE};

/// Beyond this, solving a system of equations in the features costs more than SMO does.
pub(super) const MOST_FEATURES: usize = 400;
/// Newton's method needs far fewer steps than this, unless rounding has made it cycle.
const MOST_STEPS: usize = 2000;

/// Whether the problem is narrow enough for a system of equations in its features to be cheap.
pub(super) fn suits(problem: &Problem) -> bool {
    problem.width <= MOST_FEATURES && problem.rows() > 8 * problem.width
}

pub(super) fn solve(problem: &Problem, c: f32) -> Solution {
    let panels = Panels::new(problem.width, problem.features.chunks_exact(problem.width));
    let mut primal = Primal::new(problem, &panels, c);
    let scale = c * problem.weights.iter().sum::<f32>() / problem.rows() as f32;
    let converged = primal.optimise(0.5 * scale, TOLERANCE);
    let folds = problem.folds.par_iter().map(|held_out| {
        let mut fold = primal.clone();
        held_out.iter().for_each(|&row| Lanes::flat_mut(&mut fold.limits)[row] = 0.0);
        let converged = fold.optimise(8.0 * scale, FOLD_TOLERANCE);
        (held_out.iter().map(|&row| fold.margin(row)).collect(), converged)
    });
    Solution {
        coefficients: primal.plane[..problem.width].iter().map(|&weight| weight as f32).collect(),
        bias: primal.plane[problem.width] as f32,
        margins: (0..problem.rows()).map(|row| primal.margin(row)).collect(),
        converged,
    }
    .with_folds(problem, folds.collect())
}

/// The state of the search. Vectors in the features end with an entry for the bias.
#[derive(Clone)]
struct Primal<'a> {
    problem: &'a Problem,
    panels: &'a Panels,
    limits: Vec<Lanes>,
    plane: Vec<f64>,
    /// Each row's sign less its margin.
    residuals: Vec<Lanes>,
    /// The multipliers that the last subproblem ended with.
    anchors: Vec<Lanes>,
    /// `anchor + penalty × residual`, held between zero and the limit.
    multipliers: Vec<Lanes>,
    /// For each panel, a bit for each row whose multiplier is strictly within its range.
    free: Vec<u64>,
    /// The sum of the rows, each times its multiplier.
    pull: Vec<f64>,
    /// The lower triangle of the sum of the free rows' outer products.
    scatter: Vec<f64>,
}

impl<'a> Primal<'a> {
    fn new(problem: &'a Problem, panels: &'a Panels, c: f32) -> Self {
        let size = problem.width + 1;
        Self {
            problem,
            panels,
            limits: Lanes::pack(problem.limits(c)),
            plane: vec![0.0; size],
            residuals: Lanes::pack(problem.signs.iter().copied()),
            anchors: Lanes::zeros(problem.rows()),
            multipliers: Lanes::zeros(problem.rows()),
            free: vec![0; panels.count()],
            pull: vec![0.0; size],
            scatter: vec![0.0; size * size],
        }
    }

    fn margin(&self, row: usize) -> f32 {
        self.problem.signs[row] - Lanes::flat(&self.residuals)[row]
    }

    fn optimise(&mut self, mut penalty: f32, tolerance: f32) -> bool {
        let mut shifts = Lanes::zeros(self.problem.rows());
        dispatch!(level(), simd => self.update(simd, penalty));
        for _ in 0..MOST_STEPS.min(self.problem.max_iterations) {
            let direction = self.newton_direction(penalty);
            let (length, reach) =
                dispatch!(level(), simd => self.advance(simd, &direction, penalty, &mut shifts));
            let same_piece = dispatch!(level(), simd => self.update(simd, penalty));
            if (same_piece && length == 1.0) || reach < 0.01 * tolerance {
                let moves = Lanes::flat(&self.multipliers).iter().zip(Lanes::flat(&self.anchors));
                // A multiplier's move, over the penalty, bounds its row's violation.
                if moves.into_iter().all(|(new, old)| (new - old).abs() < 0.5 * tolerance * penalty)
                {
                    return true;
                }
                self.anchors.copy_from_slice(&self.multipliers);
                penalty *= 4.0;
                dispatch!(level(), simd => self.update(simd, penalty));
            }
        }
        false
    }

    /// Brings the multipliers and their sums up to date, and says whether each row kept its state:
    /// free, at zero or at its limit.
    #[simd]
    fn update<S: Simd>(&mut self, simd: S, penalty: f32) -> bool {
        let (mut same_piece, size) = (true, self.plane.len());
        let mut row = vec![1.0; size];
        for panel in 0..self.free.len() {
            let wish =
                self.residuals[panel].load(simd).mul_add(penalty, self.anchors[panel].load(simd));
            let (old, new) = (self.multipliers[panel], clip(wish, self.limits[panel].load(simd)));
            self.multipliers[panel].store(new);
            let free = (new.simd_ne(0.0) & new.simd_ne(self.limits[panel].load(simd))).to_bitmask();
            let crossed = free ^ std::mem::replace(&mut self.free[panel], free);
            let mut changed = new.simd_ne(old.load(simd)).to_bitmask() | crossed;
            same_piece &= crossed == 0 && changed & !free == 0;
            while changed != 0 {
                let lane = changed.trailing_zeros() as usize;
                changed &= changed - 1;
                for (slot, &value) in row.iter_mut().zip(self.problem.row(panel * 16 + lane)) {
                    *slot = value.into();
                }
                let change = f64::from(self.multipliers[panel].0[lane]) - f64::from(old.0[lane]);
                add_multiple(&mut self.pull, &row, change);
                if crossed >> lane & 1 == 1 {
                    let sign = if free >> lane & 1 == 1 { 1.0 } else { -1.0 };
                    for (at, line) in self.scatter.chunks_exact_mut(size).enumerate() {
                        add_multiple(&mut line[..=at], &row, sign * row[at]);
                    }
                }
            }
        }
        same_piece
    }

    fn newton_direction(&self, penalty: f32) -> Vec<f64> {
        let (penalty, bias) = (f64::from(penalty), self.problem.width);
        let mut hessian: Vec<f64> = self.scatter.iter().map(|value| value * penalty).collect();
        let mut direction = self.pull.clone();
        for at in 0..bias {
            hessian[at * (bias + 2)] += 1.0;
            direction[at] -= self.plane[at];
        }
        // The bias is not penalised, so nothing else curves it when no row is free.
        hessian[bias * (bias + 2)] += 1e-4 * penalty;
        solve_in_place(&mut hessian, &mut direction);
        direction
    }

    /// Moves to near the least point along `direction`. Returns the share of it that was taken, and
    /// the most that a margin moved.
    #[simd]
    fn advance<S: Simd>(
        &mut self,
        simd: S,
        direction: &[f64],
        penalty: f32,
        shifts: &mut [Lanes],
    ) -> (f32, f32) {
        let (weights, bias) = (&direction[..self.problem.width], direction[self.problem.width]);
        let narrowed: Vec<f32> = weights.iter().map(|&weight| weight as f32).collect();
        self.panels.dots(&narrowed, 0..shifts.len(), shifts);
        let mut reach = f32x16::splat(simd, 0.0);
        for shift in shifts.iter_mut() {
            shift.store(shift.load(simd) + bias as f32);
            reach = reach.max(shift.load(simd).abs());
        }

        // The slope along the line rises piecewise linearly: find its root by guarded Newton steps.
        let start = (dot(weights, &self.plane) - dot(direction, &self.pull)) as f32;
        let stiffness = dot(weights, weights) as f32;
        let (mut length, mut short, mut long) = (1.0, 0.0, 1.0);
        for _ in 0..30 {
            let (mut slope, mut curvature) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
            for (panel, shift) in shifts.iter().enumerate() {
                let shift = shift.load(simd);
                let residual = shift.mul_add(-length, self.residuals[panel].load(simd));
                let wish = residual.mul_add(penalty, self.anchors[panel].load(simd));
                let multiplier = clip(wish, self.limits[panel].load(simd));
                slope = (self.multipliers[panel].load(simd) - multiplier).mul_add(shift, slope);
                curvature =
                    multiplier.simd_eq(wish).select(shift.mul_add(shift, curvature), curvature);
            }
            let slope = start + length * stiffness + slope.reduce_sum();
            if slope.abs() <= -0.1 * start || (slope < 0.0 && length == 1.0) {
                break;
            }
            *(if slope < 0.0 { &mut short } else { &mut long }) = length;
            let guess = length - slope / (stiffness + penalty * curvature.reduce_sum());
            length = if short < guess && guess < long { guess } else { f32::midpoint(short, long) };
        }

        add_multiple(&mut self.plane, direction, length.into());
        for (residual, shift) in self.residuals.iter_mut().zip(shifts) {
            residual.store(shift.load(simd).mul_add(-length, residual.load(simd)));
        }
        (length, length * reach.reduce_max())
    }
}

/// The nearest value between zero and `limit`.
#[inline(always)]
fn clip<S: Simd>(value: f32x16<S>, limit: f32x16<S>) -> f32x16<S> {
    value.max(limit.min(0.0)).min(limit.max(0.0))
}

#[inline(always)]
fn add_multiple(sums: &mut [f64], values: &[f64], factor: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

/// Solves a positive definite system, given its lower triangle, by elimination from the last row.
fn solve_in_place(matrix: &mut [f64], vector: &mut [f64]) {
    let size = vector.len();
    for last in (0..size).rev() {
        let (above, pivot) = matrix.split_at_mut(last * size);
        for (at, line) in above.chunks_exact_mut(size).enumerate() {
            let factor = -pivot[at] / pivot[last];
            add_multiple(&mut line[..=at], pivot, factor);
            vector[at] += factor * vector[last];
        }
    }
    for (at, line) in matrix.chunks_exact(size).enumerate() {
        vector[at] = (vector[at] - dot(&line[..at], vector)) / line[at];
    }
}
