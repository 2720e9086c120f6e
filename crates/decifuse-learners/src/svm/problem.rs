//! What a solver is given, and what it gives back.

use super::kernel::KernelFunction;

/// The largest violation of the optimality conditions that a solution may have, as in LIBSVM.
pub(super) const TOLERANCE: f32 = 1e-3;

/// The rows of two classes.
pub(super) struct Problem {
    pub features: Vec<f32>,
    pub width: usize,
    /// 1 for a row of the first class, −1 for a row of the second.
    pub signs: Vec<f32>,
    pub weights: Vec<f32>,
    /// The rows that each fold holds out. Both classes are left in every fold.
    pub folds: Vec<Vec<usize>>,
    pub max_iterations: usize,
}

/// A machine for one value of C. Its margin is positive for the first class.
pub(super) struct Solution {
    /// A signed multiplier for each row or, with the linear kernel, a weight for each feature.
    pub coefficients: Vec<f32>,
    pub bias: f32,
    /// Each row's margin in the fold that held it out or, if none could, in this machine.
    pub margins: Vec<f32>,
    /// Whether this machine and those of its folds all reached their tolerance.
    pub converged: bool,
}

impl Problem {
    pub fn rows(&self) -> usize {
        self.signs.len()
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.features[row * self.width..][..self.width]
    }

    /// The end of each row's range of signed multipliers that is not zero.
    pub fn limits(&self, c: f32) -> impl ExactSizeIterator<Item = f32> {
        self.signs.iter().zip(&self.weights).map(move |(sign, weight)| sign * weight * c)
    }

    /// The coefficients of a [`Solution`] with these signed multipliers.
    pub fn coefficients(&self, kernel: KernelFunction, multipliers: &[f64]) -> Vec<f32> {
        if kernel != KernelFunction::Linear {
            return multipliers.iter().map(|&multiplier| multiplier as f32).collect();
        }
        let mut sums = vec![0.0; self.width];
        for (row, &multiplier) in multipliers.iter().enumerate().filter(|row| *row.1 != 0.0) {
            for (sum, &value) in sums.iter_mut().zip(self.row(row)) {
                *sum += multiplier * f64::from(value);
            }
        }
        sums.into_iter().map(|sum| sum as f32).collect()
    }
}

impl Solution {
    /// Takes in the margins that each fold gave its held-out rows, and whether it converged.
    pub fn with_folds(mut self, problem: &Problem, folds: Vec<(Vec<f32>, bool)>) -> Self {
        for (rows, (margins, converged)) in problem.folds.iter().zip(folds) {
            self.converged &= converged;
            for (&row, margin) in rows.iter().zip(margins) {
                self.margins[row] = margin;
            }
        }
        self
    }
}
