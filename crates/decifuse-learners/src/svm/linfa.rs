//! The same machines, solved by linfa-svm.

use linfa::DatasetBase;
use linfa::traits::Fit;
use ndarray::{Array1, Array2, Axis};
use serde::{Deserialize, Serialize};

use super::kernel::KernelFunction;
use super::problem::{Problem, Solution, TOLERANCE};
use super::{Svm, one_against_one};
use crate::error::require;
use crate::{Error, Fitted, Learner, Seed, Size, TrainingSet};

/// The most rows in a pair of classes. linfa-svm holds their whole kernel matrix: 1 GB at this size.
const MOST_ROWS: usize = 11_000;

/// An [`Svm`] whose machines are solved by linfa-svm. It is many times slower, and needs memory
/// that grows with the square of the rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct LinfaSvm(pub Svm);

impl Learner for LinfaSvm {
    fn members(&self) -> Vec<String> {
        self.0.members()
    }

    fn check(&self, size: Size) -> Result<(), Error> {
        self.0.check(Size { rows: size.rows.min(MOST_ROWS), ..size })?;
        let (cap, expected) = (self.0.max_iterations, "left out, as linfa-svm sets its own");
        require(cap.is_none(), "linfa-svm", "max-iterations", cap.unwrap_or_default(), expected)?;
        self.check_pair(size.rows.div_ceil(size.classes.max(2)).saturating_mul(2).min(size.rows))
    }

    fn fit(&self, training: &TrainingSet, seed: Seed) -> Result<Fitted, Error> {
        self.check(training.size())?;
        one_against_one::fit(&self.0, training, seed, &|problem| self.solve(problem))
    }
}

impl LinfaSvm {
    fn check_pair(&self, rows: usize) -> Result<(), Error> {
        if rows <= MOST_ROWS {
            return Ok(());
        }
        let gigabytes = (rows as f64).powi(2) * 8e-9;
        let reason = format!(
            "their kernel matrix needs {gigabytes:.1} GB, and {MOST_ROWS} rows for a pair of classes is the limit"
        );
        Err(Error::TooLarge { member: self.members().remove(0), rows, reason })
    }

    pub(super) fn solve(&self, problem: &Problem) -> Result<Vec<Solution>, Error> {
        // linfa-svm has no row weights, so a row is repeated once for each unit of its weight.
        let lightest = problem.weights.iter().copied().fold(f32::INFINITY, f32::min);
        let unit = lightest.max(problem.weights.iter().sum::<f32>() / problem.rows() as f32 / 8.0);
        let copies =
            |row: usize| vec![row; (problem.weights[row] / unit).round().max(1.0) as usize];
        let all: Vec<usize> = (0..problem.rows()).flat_map(copies).collect();
        self.check_pair(all.len())?;

        let kernel = self.0.kernel_function(problem.width);
        let params = linfa_svm::Svm::<f64, bool>::params().eps(TOLERANCE.into());
        let (params, scale) = match kernel {
            KernelFunction::Linear => (params.linear_kernel(), 1.0),
            KernelFunction::Rbf { gamma } => (params.gaussian_kernel(1.0 / f64::from(gamma)), 1.0),
            // Its polynomial has no γ, so the features carry it.
            KernelFunction::Polynomial { gamma, offset, degree } => {
                (params.polynomial_kernel(offset.into(), degree.into()), f64::from(gamma).sqrt())
            }
        };
        let features = Array2::from_shape_fn((problem.rows(), problem.width), |(row, column)| {
            scale * f64::from(problem.row(row)[column])
        });

        let solve_for = |&c: &f32| {
            let cost = f64::from(c * unit);
            let fit = |rows: &[usize]| {
                let targets: Array1<bool> =
                    rows.iter().map(|&row| problem.signs[row] > 0.0).collect();
                let dataset = DatasetBase::new(features.select(Axis(0), rows), targets);
                let machine = params.clone().pos_neg_weights(cost, cost).fit(&dataset);
                machine.map_err(|error| Error::Other(error.into()))
            };
            let judge = |machine: &linfa_svm::Svm<f64, bool>, rows: &[usize]| {
                let margin =
                    |&row: &usize| (machine.weighted_sum(&features.row(row)) - machine.rho) as f32;
                // Only its `Display` tells why the solver stopped.
                (rows.iter().map(margin).collect(), machine.to_string().starts_with("Exited"))
            };
            let fold = |held_out: &Vec<usize>| {
                let kept = all.iter().copied().filter(|row| held_out.binary_search(row).is_err());
                Ok(judge(&fit(&kept.collect::<Vec<_>>())?, held_out))
            };

            let machine = fit(&all)?;
            let mut multipliers = vec![0.0; problem.rows()];
            all.iter().zip(&machine.alpha).for_each(|(&row, alpha)| multipliers[row] += alpha);
            let (margins, converged) = judge(&machine, &Vec::from_iter(0..problem.rows()));
            let coefficients = problem.coefficients(kernel, &multipliers);
            let solution = Solution { coefficients, bias: -machine.rho as f32, margins, converged };
            Ok(solution
                .with_folds(problem, problem.folds.iter().map(fold).collect::<Result<_, Error>>()?))
        };
        self.0.c.iter().map(solve_for).collect()
    }
}
