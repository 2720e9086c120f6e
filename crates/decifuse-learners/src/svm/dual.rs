//! Solves the dual problem for each value of C, and then each fold starting from that solution.
//!
//! A small problem goes to SMO whole. A large one is solved a working set at a time (Joachims,
//! "Making large-scale SVM learning practical", 1999), so that SMO's steps stay short and within
//! the processor's cache. All the solves share one kernel matrix.

use std::collections::BinaryHeap;

use decifuse_numeric::packed::Lanes;
use rayon::prelude::*;

use super::gram::Gram;
use super::kernel::KernelFunction;
use super::problem::{Problem, Solution, TOLERANCE};
use super::smo::Dual;

/// The most rows that go to SMO whole, unless their whole kernel matrix is computed beforehand.
const MOST_WHOLE: usize = 2048;
/// From this many features, computing rows of the matrix one by one costs more than all at once.
const WIDE: usize = 100;
/// The most free rows in a working set. It bounds the set's own kernel matrix to about 110 MiB.
const MOST_FREE: usize = 4096;

/// A solution for each value of C.
pub(super) fn solve(problem: &Problem, kernel: KernelFunction, costs: &[f32]) -> Vec<Solution> {
    let gram = Gram::new(kernel, (&problem.features).into(), problem.width);
    let whole = (problem.width >= WIDE && gram.keep_all()) || problem.rows() <= MOST_WHOLE;
    let solver = Solver { problem, gram, whole };
    let solve_for = |&c: &f32| {
        let mut dual = Dual::new(Lanes::pack(problem.signs.iter().copied()), problem.rows());
        problem.limits(c).enumerate().for_each(|(row, limit)| dual.set_limit(row, limit));
        let converged = solver.optimise(&mut dual);
        let folds = problem.folds.par_iter().map(|held_out| solver.fold(dual.clone(), held_out));
        Solution {
            coefficients: problem.coefficients(kernel, &dual.multipliers),
            bias: dual.bias(),
            margins: solver.margins(&dual, 0..problem.rows()),
            converged,
        }
        .with_folds(problem, folds.collect())
    };
    costs.par_iter().map(solve_for).collect()
}

struct Solver<'a> {
    problem: &'a Problem,
    gram: Gram<'a>,
    whole: bool,
}

impl Solver<'_> {
    /// Says whether it converged.
    fn optimise(&self, dual: &mut Dual) -> bool {
        let mut steps = self.problem.max_iterations;
        if self.whole {
            return dual.optimise(&self.gram, TOLERANCE, &mut steps);
        }
        loop {
            let (top, bottom) = dual.extremes();
            if top - bottom < TOLERANCE {
                return true;
            }
            let (rows, before) = (working_set(dual), steps);
            let mut part = dual.subset(&rows);
            // The other rows will disturb this solution, so it need not be exact.
            let target = (0.03 * (top - bottom)).max(0.7 * TOLERANCE);
            let converged = part.optimise(&self.gram.subset(&rows), target, &mut steps);
            self.apply(dual, rows.into_iter().zip(part.multipliers));
            if !converged || steps == before {
                return false;
            }
        }
    }

    /// The margins of the held-out rows in a solution without them, and whether it converged.
    fn fold(&self, mut dual: Dual, held_out: &[usize]) -> (Vec<f32>, bool) {
        let removed = held_out.iter().map(|&row| dual.multipliers[row]).sum();
        held_out.iter().for_each(|&row| dual.set_limit(row, 0.0));
        self.apply(&mut dual, held_out.iter().map(|&row| (row, 0.0)));
        let moves = make_up(&dual, removed);
        self.apply(&mut dual, moves.into_iter());
        let converged = self.optimise(&mut dual);
        (self.margins(&dual, held_out.iter().copied()), converged)
    }

    /// Gives these rows these multipliers, and brings the gradient up to date.
    fn apply(&self, dual: &mut Dual, moves: impl Iterator<Item = (usize, f64)>) {
        let (mut rows, mut factors) = (Vec::new(), Vec::new());
        for (row, multiplier) in moves {
            if multiplier != dual.multipliers[row] {
                rows.push(row);
                factors.push((dual.multipliers[row] - multiplier) as f32);
                dual.set(row, multiplier);
            }
        }
        self.gram.add_rows(&rows, &factors, &mut dual.gradient);
    }

    fn margins(&self, dual: &Dual, rows: impl Iterator<Item = usize>) -> Vec<f32> {
        let bias = dual.bias();
        rows.map(|row| self.problem.signs[row] - dual.slope(row) + bias).collect()
    }
}

/// The free rows, with those most eager to rise and those most eager to fall.
fn working_set(dual: &Dual) -> Vec<usize> {
    let free: Vec<usize> = dual.free_rows().collect();
    let mut chosen = vec![false; dual.multipliers.len()];
    let mut each_way = MOST_FREE / 2;
    if free.len() <= MOST_FREE {
        free.iter().for_each(|&row| chosen[row] = true);
        each_way = 128 + free.len() / 8;
    }
    for (mask, sign) in [(&dual.can_rise, 1.0), (&dual.can_fall, -1.0)] {
        let movable =
            (0..chosen.len()).filter(|&row| Lanes::flat(mask)[row] == 0.0 && !chosen[row]);
        let mut keys: Vec<u64> = movable.map(|row| key(-sign * dual.slope(row), row)).collect();
        if keys.len() > each_way {
            keys.select_nth_unstable(each_way);
        }
        keys.iter().take(each_way).for_each(|&key| chosen[row_of(key)] = true);
    }
    (0..chosen.len()).filter(|&row| chosen[row]).collect()
}

/// New multipliers, for the rows most eager to move, that add `amount` to the sum of them all.
fn make_up(dual: &Dual, amount: f64) -> Vec<(usize, f64)> {
    let end = |row: usize| if amount > 0.0 { dual.range(row).1 } else { dual.range(row).0 };
    let movable = (0..dual.multipliers.len()).filter(|&row| end(row) != dual.multipliers[row]);
    let mut queue: BinaryHeap<u64> =
        movable.map(|row| key(amount.signum() as f32 * dual.slope(row), row)).collect();
    let (mut moves, mut left) = (Vec::new(), amount.abs());
    while let Some(row) = queue.pop().map(row_of).filter(|_| left > 0.0) {
        let room = (end(row) - dual.multipliers[row]).abs();
        let partway = dual.multipliers[row] + left.copysign(amount);
        moves.push((row, if room <= left { end(row) } else { partway }));
        left -= room;
    }
    moves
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
