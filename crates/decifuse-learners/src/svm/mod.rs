//! Support vector machines (Cortes and Vapnik, "Support-vector networks", 1995).
//!
//! `one_against_one` makes a `problem` of each pair of classes. `dual` (with `smo` and `gram`),
//! `primal` or `linfa` solves it, and `platt` turns its margins into log odds. The `model` joins
//! the pairs by `coupling`.

mod coupling;
mod dual;
mod gram;
mod kernel;
mod linfa;
mod model;
mod one_against_one;
mod platt;
mod primal;
mod problem;
mod settings;
mod smo;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use self::kernel::MAX_DEGREE;
pub use self::linfa::LinfaSvm;
pub(crate) use self::model::SvmModel;
use self::problem::{Problem, Solution};
pub use self::settings::{Kernel, Svm};
use crate::error::require;
use crate::{Error, Fitted, Learner, Seed, Size, TrainingSet};

/// One-against-one needs a machine for each pair, and a multiplier for each row and class.
const MOST_CLASSES: usize = 500;
/// The most rows² × (features + 20) that a kernel machine takes on: about an hour of one core.
const MOST_WORK: f64 = 1e13;

impl Svm {
    fn solve(&self, problem: &Problem) -> Vec<Solution> {
        if self.kernel == Kernel::Linear && primal::suits(problem) {
            self.c.par_iter().map(|&c| primal::solve(problem, c)).collect()
        } else {
            dual::solve(problem, self.kernel_function(problem.width), &self.c)
        }
    }
}

impl Learner for Svm {
    fn members(&self) -> Vec<String> {
        let name = match self.kernel {
            Kernel::Linear => "svm-linear".to_owned(),
            Kernel::Poly => format!("svm-poly{}", self.degree),
            Kernel::Rbf => "svm-rbf".to_owned(),
        };
        if self.c == [1.0] {
            vec![name]
        } else {
            self.c.iter().map(|c| format!("{name}-c{c}")).collect()
        }
    }

    fn check(&self, size: Size) -> Result<(), Error> {
        let is_scale = |value: &f32| (1e-9..=1e9).contains(value);
        let costs = !self.c.is_empty() && self.c.iter().all(is_scale);
        require(costs, "svm", "c", &self.c, "from 1e-9 to 1e9")?;
        let gamma = self.gamma.unwrap_or(1.0);
        require(is_scale(&gamma), "svm", "gamma", gamma, "from 1e-9 to 1e9")?;
        require(
            (1..=MAX_DEGREE).contains(&self.degree),
            "svm",
            "degree",
            self.degree,
            "from 1 to 10",
        )?;
        require((0.0..=1e9).contains(&self.offset), "svm", "offset", self.offset, "from 0 to 1e9")?;
        require(self.max_iterations != Some(0), "svm", "max-iterations", 0, "at least 1")?;
        let classes = size.classes.min(size.rows);
        require(classes <= MOST_CLASSES, "svm", "classes", classes, "at most 500")?;

        let is_primal = self.kernel == Kernel::Linear && size.columns <= primal::MOST_FEATURES;
        if !is_primal && (size.rows as f64).powi(2) * (size.columns as f64 + 20.0) > MOST_WORK {
            let reason =
                "its time grows with the square of the rows, and would run to hours".into();
            return Err(Error::TooLarge {
                member: self.members().remove(0),
                rows: size.rows,
                reason,
            });
        }
        Ok(())
    }

    fn fit(&self, training: &TrainingSet, seed: Seed) -> Result<Fitted, Error> {
        self.check(training.size())?;
        one_against_one::fit(self, training, seed, &|problem| Ok(self.solve(problem)))
    }
}
