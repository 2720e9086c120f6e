//! The linear machine, by an augmented Lagrangian whose subproblems go to Newton's method (Yan and
//! Li, "An efficient augmented Lagrangian method for support vector machine", 2020).
//!
//! It takes some dozens of passes over the rows however much the classes overlap, where dual
//! methods take thousands. Each subproblem is piecewise quadratic in the weights, and only the rows
//! near the margin curve it.

use decifuse_numeric::cholesky::Symmetric;
use decifuse_numeric::packed::{LANES, Lanes, PackedRows};
use decifuse_numeric::simd::{level, set_bits};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::problem::{Problem, Solution, TOLERANCE};

/// Beyond this, a system of equations in the features costs more than SMO does.
pub(super) const MOST_FEATURES: usize = 2048;
/// Newton's method needs far fewer steps than this, unless rounding has made it cycle.
const MOST_STEPS: usize = 2000;

/// With fewer than two rows for each feature the classes can usually be parted, and SMO is quick.
pub(super) fn suits(problem: &Problem) -> bool {
    problem.width <= MOST_FEATURES && problem.rows() > 2 * problem.width
}

pub(super) fn solve(problem: &Problem, c: f32) -> Solution {
    let panels = PackedRows::new(problem.width, problem.features.chunks_exact(problem.width));
    let mut primal = Primal::new(problem, &panels, c);
    let mean_limit = c * problem.weights.iter().sum::<f32>() / problem.rows() as f32;
    // With this first penalty every row starts out free, so the first step is to least squares.
    let converged = primal.optimise(0.5 * mean_limit);
    let folds = problem.folds.par_iter().map(|held_out| {
        let mut fold = primal.clone();
        held_out.iter().for_each(|&row| Lanes::flat_mut(&mut fold.limits)[row] = 0.0);
        let converged = fold.optimise(8.0 * mean_limit);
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
    panels: &'a PackedRows,
    limits: Vec<Lanes>,
    penalty: f32,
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
    /// The sum of the free rows' outer products.
    scatter: Symmetric,
}

/// A change in the plane, and the change that it makes in each row's margin.
struct Step {
    plane: Vec<f64>,
    margins: Vec<Lanes>,
}

impl<'a> Primal<'a> {
    fn new(problem: &'a Problem, panels: &'a PackedRows, c: f32) -> Self {
        let size = problem.width + 1;
        Self {
            problem,
            panels,
            limits: Lanes::pack(problem.limits(c)),
            penalty: 0.0,
            plane: vec![0.0; size],
            residuals: Lanes::pack(problem.signs.iter().copied()),
            anchors: Lanes::zeros(problem.rows()),
            multipliers: Lanes::zeros(problem.rows()),
            free: vec![0; panels.count()],
            pull: vec![0.0; size],
            scatter: Symmetric::zeros(size),
        }
    }

    fn margin(&self, row: usize) -> f32 {
        self.problem.signs[row] - Lanes::flat(&self.residuals)[row]
    }

    fn optimise(&mut self, penalty: f32) -> bool {
        self.penalty = penalty;
        dispatch!(level(), simd => self.update(simd));
        for _ in 0..MOST_STEPS.min(self.problem.max_iterations) {
            let Some(step) = self.newton_step(self.pull.clone()) else { break };
            let (length, reach) = dispatch!(level(), simd => self.search_line(simd, &step));
            let same_piece = self.take(&step, length);
            let is_lost_in_rounding = reach < 0.01 * TOLERANCE || length * reach < 1e-7;
            if (same_piece && length == 1.0) || is_lost_in_rounding {
                // A multiplier's move, over the penalty, bounds its row's violation.
                let mut moves =
                    Lanes::flat(&self.multipliers).iter().zip(Lanes::flat(&self.anchors));
                if moves.all(|(new, old)| (new - old).abs() < 0.5 * TOLERANCE * self.penalty) {
                    return true;
                }
                self.next_subproblem();
            }
        }
        false
    }

    /// Raises the penalty, and steps to where the optimum would go if the same rows stayed free.
    fn next_subproblem(&mut self) {
        self.anchors.copy_from_slice(&self.multipliers);
        self.penalty *= 3.0;
        let mut pull = self.pull.clone();
        for (panel, &free) in self.free.iter().enumerate() {
            for lane in set_bits(free) {
                let change = self.penalty * self.residuals[panel].0[lane];
                add_row(&mut pull, self.problem.row(panel * LANES + lane), change.into());
            }
        }
        if let Some(step) = self.newton_step(pull) {
            self.take(&step, 1.0);
        }
    }

    /// `None` if rounding has left the Hessian without an inverse.
    fn newton_step(&self, pull: Vec<f64>) -> Option<Step> {
        let (softness, width) = (1.0 / f64::from(self.penalty), self.problem.width);
        let mut plane = pull;
        add_multiple(&mut plane[..width], &self.plane, -1.0);
        plane.iter_mut().for_each(|value| *value *= softness);
        // The bias is not penalised, so nothing else curves it when no row is free.
        let diagonal = |at| if at < width { softness.max(1e-9) } else { 1e-4 };
        self.scatter.clone().factor(diagonal)?.solve(&mut plane);

        let weights: Vec<f32> = plane[..width].iter().map(|&weight| weight as f32).collect();
        let mut margins = Lanes::zeros(self.problem.rows());
        self.panels.dots(&weights, 0..margins.len(), &mut margins);
        Lanes::flat_mut(&mut margins).iter_mut().for_each(|margin| *margin += plane[width] as f32);
        Some(Step { plane, margins })
    }

    /// The share of the step that ends near the least point on it, and the most that the whole step
    /// would move a margin.
    #[simd]
    fn search_line<S: Simd>(&self, simd: S, step: &Step) -> (f32, f32) {
        let (weights, zero) = (&step.plane[..self.problem.width], f32x16::splat(simd, 0.0));
        let start = (dot(weights, &self.plane) - dot(&step.plane, &self.pull)) as f32;
        let stiffness = dot(weights, weights) as f32;
        // The slope along the line rises piecewise linearly: find its root by guarded Newton steps.
        let (mut length, mut short, mut long, mut reach) = (1.0, 0.0, 1.0, zero);
        for _ in 0..30 {
            let (mut slope, mut curvature) = (zero, zero);
            for (panel, shift) in step.margins.iter().enumerate() {
                let shift = shift.load(simd);
                let residual = shift.mul_add(-length, self.residuals[panel].load(simd));
                let wish = residual.mul_add(self.penalty, self.anchors[panel].load(simd));
                let multiplier = clip(wish, self.limits[panel].load(simd));
                slope = (self.multipliers[panel].load(simd) - multiplier).mul_add(shift, slope);
                curvature += multiplier.simd_eq(wish).select(shift * shift, zero);
                reach = reach.max(shift.abs());
            }
            let slope = start + length * stiffness + slope.reduce_sum();
            if slope.abs() <= -0.1 * start || (slope < 0.0 && length == 1.0) {
                break;
            }
            *(if slope < 0.0 { &mut short } else { &mut long }) = length;
            let guess = length - slope / (stiffness + self.penalty * curvature.reduce_sum());
            length = if short < guess && guess < long { guess } else { f32::midpoint(short, long) };
        }
        (length, reach.reduce_max())
    }

    /// Takes a share of the step, and says whether every row kept its state.
    fn take(&mut self, step: &Step, length: f32) -> bool {
        add_multiple(&mut self.plane, &step.plane, length.into());
        let residuals = Lanes::flat_mut(&mut self.residuals).iter_mut();
        residuals
            .zip(Lanes::flat(&step.margins))
            .for_each(|(residual, shift)| *residual -= length * shift);
        dispatch!(level(), simd => self.update(simd))
    }

    /// Brings the multipliers and their sums up to date, and says whether every row kept its state:
    /// free, at zero or at its limit.
    #[simd]
    fn update<S: Simd>(&mut self, simd: S) -> bool {
        let (mut same_piece, mut crossings) = (true, Vec::new());
        for panel in 0..self.free.len() {
            let (old, limit) = (self.multipliers[panel], self.limits[panel].load(simd));
            let wish = self.residuals[panel]
                .load(simd)
                .mul_add(self.penalty, self.anchors[panel].load(simd));
            let new = clip(wish, limit);
            self.multipliers[panel].store(new);
            let free = (new.simd_ne(0.0) & new.simd_ne(limit)).to_bitmask();
            let crossed = free ^ std::mem::replace(&mut self.free[panel], free);
            let changed = new.simd_ne(old.load(simd)).to_bitmask();
            same_piece &= crossed == 0 && changed & !free == 0;
            for lane in set_bits(changed | crossed) {
                let row = self.problem.row(panel * LANES + lane);
                let change = f64::from(self.multipliers[panel].0[lane]) - f64::from(old.0[lane]);
                add_row(&mut self.pull, row, change);
                if crossed >> lane & 1 == 1 {
                    crossings.push((row, if free >> lane & 1 == 1 { 1.0 } else { -1.0 }));
                }
            }
        }
        self.scatter.add_outer_products(&crossings);
        same_piece
    }
}

/// The nearest value between zero and `limit`.
#[inline(always)]
fn clip<S: Simd>(value: f32x16<S>, limit: f32x16<S>) -> f32x16<S> {
    value.max(limit.min(0.0)).min(limit.max(0.0))
}

#[inline(always)]
fn add_row(sums: &mut [f64], row: &[f32], factor: f64) {
    sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += factor * f64::from(value));
    sums[row.len()] += factor;
}

fn add_multiple(sums: &mut [f64], values: &[f64], factor: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
