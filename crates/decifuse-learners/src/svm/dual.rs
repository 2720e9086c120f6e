//! Solves the dual problem for each value of C and each fold, each from the nearest solution.
//!
//! A small problem goes to SMO whole, and all its solves share one kernel matrix. A large one is
//! solved a working set at a time (Joachims, "Making large-scale SVM learning practical", 1999):
//! SMO then stays within the processor's cache, and memory is bounded whatever the size.

use decifuse_numeric::panels::Lanes;
use rayon::prelude::*;

use super::gram::Gram;
use super::kernel::KernelFunction;
use super::problem::{FOLD_TOLERANCE, Problem, Solution, TOLERANCE};
use super::smo::Dual;

/// The most rows whose kernel matrix is kept: 256 MiB of it.
const MOST_KEPT: usize = 8192;
/// From this many features, a kernel value costs much more to compute than to fetch from memory.
const WIDE: usize = 100;

/// A solution for each value of C.
pub(super) fn solve(problem: &Problem, kernel: KernelFunction, costs: &[f32]) -> Vec<Solution> {
    let gram = Gram::new(kernel, (&problem.features).into(), problem.width);
    let wide = problem.width >= WIDE && problem.rows() <= MOST_KEPT;
    if wide {
        gram.keep_all();
    }
    let solver = Solver { problem, whole: wide || problem.rows() <= 2048, gram };
    let mut dual = Dual::new(Lanes::pack(problem.signs.iter().copied()), problem.rows());
    let mut previous = 0.0;
    let solve_for = |&c: &f32| {
        if c < previous {
            dual = Dual::new(Lanes::pack(problem.signs.iter().copied()), problem.rows());
        }
        previous = c;
        for (row, limit) in problem.limits(c).enumerate() {
            dual.set_limit(row, limit);
        }
        let converged = solver.optimise(&mut dual, TOLERANCE);
        let coefficients = problem.coefficients(kernel, &dual.multipliers);
        let margins = solver.margins(&dual, 0..problem.rows());
        let folds = problem.folds.par_iter().map(|held_out| solver.fold(dual.clone(), held_out));
        Solution { coefficients, bias: dual.bias(), margins, converged }
            .with_folds(problem, folds.collect())
    };
    costs.iter().map(solve_for).collect()
}

struct Solver<'a> {
    problem: &'a Problem,
    gram: Gram<'a>,
    whole: bool,
}

impl Solver<'_> {
    /// The margins of the held-out rows in a solution without them, and whether it converged.
    fn fold(&self, mut dual: Dual, held_out: &[usize]) -> (Vec<f32>, bool) {
        let mut changes = Vec::new();
        let mut surplus = 0.0;
        for &row in held_out {
            surplus += dual.multipliers[row];
            changes.push((row, 0.0));
            dual.set_limit(row, 0.0);
        }
        self.apply(&mut dual, changes);

        // The multipliers must still sum to zero, so the rows most eager to move make up the loss.
        let eagerness = |row: usize| dual.slope(row) * surplus.signum() as f32;
        let end = |row: usize| if surplus > 0.0 { dual.range(row).1 } else { dual.range(row).0 };
        let movable = (0..self.problem.rows()).filter(|&row| end(row) != dual.multipliers[row]);
        let mut queue: std::collections::BinaryHeap<_> =
            movable.map(|row| key(eagerness(row), row)).collect();
        let (mut changes, mut left) = (Vec::new(), surplus.abs());
        while let Some(row) = queue.pop().map(row_of).filter(|_| left > 0.0) {
            let room = (end(row) - dual.multipliers[row]).abs();
            changes.push((
                row,
                if room <= left {
                    end(row)
                } else {
                    dual.multipliers[row] + left.copysign(surplus)
                },
            ));
            left -= room;
        }
        self.apply(&mut dual, changes);

        let converged = self.optimise(&mut dual, FOLD_TOLERANCE);
        (self.margins(&dual, held_out.iter().copied()), converged)
    }

    fn optimise(&self, dual: &mut Dual, tolerance: f32) -> bool {
        let mut steps = self.problem.max_iterations;
        if self.whole {
            return dual.optimise(&self.gram, tolerance, &mut steps);
        }
        loop {
            let (top, bottom) = dual.extremes();
            if top - bottom < tolerance {
                return true;
            }
            let rows = working_set(dual);
            let mut part = dual.subset(&rows);
            let before = steps;
            let target = (0.1 * (top - bottom)).max(0.7 * tolerance);
            let converged = part.optimise(&self.gram.subset(&rows), target, &mut steps);
            self.apply(dual, rows.into_iter().zip(part.multipliers).collect());
            if !converged || steps == before {
                return false;
            }
        }
    }

    /// Gives these rows these multipliers, and brings the gradient up to date.
    fn apply(&self, dual: &mut Dual, changes: Vec<(usize, f64)>) {
        let mut multiples = Vec::new();
        for (row, multiplier) in changes {
            if multiplier != dual.multipliers[row] {
                multiples.push((row, (dual.multipliers[row] - multiplier) as f32));
                dual.set(row, multiplier);
            }
        }
        if self.whole {
            multiples
                .into_iter()
                .for_each(|(row, factor)| dual.add_row(self.gram.row(row), factor));
        } else {
            self.gram.add_rows(&multiples, &mut dual.gradient);
        }
    }

    fn margins(&self, dual: &Dual, rows: impl Iterator<Item = usize>) -> Vec<f32> {
        let bias = dual.bias();
        rows.map(|row| self.problem.signs[row] - dual.slope(row) + bias).collect()
    }
}

/// The rows most eager to rise and those most eager to fall, with room for all the free ones.
fn working_set(dual: &Dual) -> Vec<usize> {
    let each_way = (192 + (0.75 * dual.free_rows().count() as f32) as usize).min(MOST_KEPT / 4);
    let mut chosen = vec![false; dual.multipliers.len()];
    for (mask, sign) in [(&dual.can_rise, 1.0), (&dual.can_fall, -1.0)] {
        let movable =
            (0..chosen.len()).filter(|&row| Lanes::flat(mask)[row] == 0.0 && !chosen[row]);
        let mut keys: Vec<u64> = movable.map(|row| !key(sign * dual.slope(row), row)).collect();
        if keys.len() > each_way {
            keys.select_nth_unstable(each_way);
        }
        keys.iter().take(each_way).for_each(|&key| chosen[row_of(!key)] = true);
    }
    (0..chosen.len()).filter(|&row| chosen[row]).collect()
}

/// Sorts as `value` does. Tied rows are scattered, so that a first working set spans sorted data.
fn key(value: f32, row: usize) -> u64 {
    let bits = value.to_bits();
    let ordered = if value.is_sign_negative() { !bits } else { bits | 1 << 31 };
    u64::from(ordered) << 32 | u64::from((row as u32).reverse_bits())
}

fn row_of(key: u64) -> usize {
    (key as u32).reverse_bits() as usize
}
