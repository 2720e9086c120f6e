//! Multinomial logistic regression with an L2 penalty.
//!
//! ```
//! use decifuse_numeric::logistic::Solver;
//! use ndarray::array;
//!
//! let features = array![[-2.0], [-1.0], [1.0], [2.0]];
//! let fit = Solver::default().fit(features.view(), &[0, 0, 1, 1], 2, None)?;
//! let mut probabilities = [0.0; 2];
//! fit.model.predict(&[3.0], &mut probabilities);
//! assert!(fit.converged && probabilities[1] > 0.9);
//! # Ok::<(), decifuse_numeric::logistic::Error>(())
//! ```

mod block;
mod error;
mod model;
mod problem;
mod solver;

pub use self::error::Error;
use self::error::need;
pub use self::model::{LogisticModel, Parameters};
use ndarray::ArrayView2;
use problem::Problem;

/// Minimises `Σ weight · log loss + penalty · ‖coefficients‖² / 2`; intercepts are not penalised.
///
/// As in scikit-learn, where `C = 1 / penalty`, two classes share one vector of coefficients.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solver {
    /// The strength of the penalty, above 0.
    pub penalty: f64,
    /// The most steps to take.
    pub max_iterations: usize,
    /// Stops once a step promises to lower the objective by less than this share of it, or
    /// no slope of the mean loss is above ten times this.
    pub tolerance: f64,
}

impl Default for Solver {
    fn default() -> Self {
        Self { penalty: 1.0, max_iterations: 500, tolerance: 1e-6 }
    }
}

/// The result of a fit.
#[derive(Clone, Debug)]
pub struct Solution {
    /// The fitted model.
    pub model: LogisticModel,
    /// False if the solver stopped at `max_iterations`.
    pub converged: bool,
}

impl Solver {
    /// Fits `[rows, columns]` features. A class with no weight among the rows gets probability 0.
    pub fn fit(
        &self,
        features: ArrayView2<f32>,
        labels: &[usize],
        classes: usize,
        weights: Option<&[f32]>,
    ) -> Result<Solution, Error> {
        self.fit_from(None, features, labels, classes, weights)
    }

    /// Like [`fit`](Self::fit), starting from a model of similar data or a similar penalty. A
    /// start with other columns or classes is ignored.
    pub fn fit_from(
        &self,
        start: Option<&LogisticModel>,
        features: ArrayView2<f32>,
        labels: &[usize],
        classes: usize,
        weights: Option<&[f32]>,
    ) -> Result<Solution, Error> {
        need(self.penalty > 0.0 && self.penalty.is_finite(), "a positive penalty")?;
        let problem = Problem::new(features, labels, classes, weights, self.penalty)?;
        let (solution, converged) =
            solver::minimise(&problem, problem.start(start), self.max_iterations, self.tolerance);
        Ok(Solution { model: problem.model(&solution)?, converged })
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array};
    use rand::RngExt;

    use super::*;
    use crate::{Seed, argmax, simd};

    fn noisy(rows: usize, columns: usize, classes: usize) -> (Array2<f32>, Vec<usize>, Vec<f32>) {
        let mut rng = Seed::new(1).rng();
        let labels: Vec<usize> = (0..rows).map(|_| rng.random_range(0..classes)).collect();
        let features = Array2::from_shape_fn((rows, columns), |(row, column)| {
            3.0 * rng.random::<f32>() + f32::from(column % classes == labels[row])
        });
        (features, labels, (0..rows).map(|_| rng.random_range(0.5..2.0)).collect())
    }

    fn predict(model: &LogisticModel, features: &Array2<f32>) -> Array2<f32> {
        let mut out = Array2::zeros((features.nrows(), model.classes()));
        model.predict(features.as_slice().unwrap(), out.as_slice_mut().unwrap());
        out
    }

    #[test]
    fn the_gradient_vanishes_at_the_solution() {
        simd::on_every_level(|| {
            for (rows, columns, classes) in [(50, 1, 2), (1100, 7, 3), (40, 300, 2), (600, 21, 19)]
            {
                let (features, labels, weights) = noisy(rows, columns, classes);
                let settings = Solver { penalty: 2.0, tolerance: 1e-9, ..Solver::default() };
                let fit = settings.fit(features.view(), &labels, classes, Some(&weights)).unwrap();
                assert!(fit.converged);
                let mut residuals = predict(&fit.model, &features);
                for (row, mut residual) in residuals.outer_iter_mut().enumerate() {
                    residual[labels[row]] -= 1.0;
                    residual *= weights[row];
                }
                let gradient = residuals.t().dot(&features) + 2.0 * fit.model.coefficients();
                let free = gradient.iter().skip(if classes == 2 { columns } else { 0 });
                let worst = free.fold(0.0, |worst, slope| slope.abs().max(worst));
                assert!(worst < 5e-4 * rows as f32, "{worst} at {rows}×{columns}×{classes}");
            }
        });
    }

    #[test]
    fn absent_classes_get_nothing() {
        let features = array![[-1.0], [-2.0], [1.0], [2.0]];
        let fit = |labels| Solver::default().fit(features.view(), labels, 4, None).unwrap().model;
        let two = predict(&fit(&[3, 3, 1, 1]), &features);
        assert_eq!((two[[0, 0]], two[[0, 2]]), (0.0, 0.0));
        assert_eq!(argmax(two.row(0).as_slice().unwrap()), 3);
        assert_eq!(predict(&fit(&[2; 4]), &features).row(0), array![0.0, 0.0, 1.0, 0.0]);
    }

    #[test]
    fn a_warm_start_needs_fewer_steps() {
        let (features, labels, _) = noisy(300, 6, 3);
        let solved = Solver::default().fit(features.view(), &labels, 3, None).unwrap().model;
        let brief = Solver { max_iterations: 2, tolerance: 1e-5, ..Solver::default() };
        let from = |start| brief.fit_from(start, features.view(), &labels, 3, None).unwrap();
        assert!(from(Some(&solved)).converged && !from(None).converged);
    }

    #[test]
    fn bad_input_is_refused() {
        let fit = |x: f32, label, weight| {
            Solver::default().fit(array![[x]].view(), &[label], 2, Some(&[weight])).is_ok()
        };
        assert!(fit(0.0, 1, 1.0));
        assert!(!fit(f32::NAN, 1, 1.0) && !fit(0.0, 2, 1.0) && !fit(0.0, 1, 0.0));
    }
}
