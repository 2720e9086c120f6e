//! L-BFGS (Nocedal, 1980), started from a Hessian that all classes share.
//!
//! Correlated features, such as several members' probabilities, make plain L-BFGS crawl. The shared
//! Hessian undoes that correlation at the price of a few gradients.

use std::collections::VecDeque;

use ndarray::{ArrayView1, ArrayViewMut1};

use super::problem::{Point, Problem};
use crate::cholesky::Cholesky;

const REMEMBERED_STEPS: usize = 10;
const MAX_HALVINGS: usize = 30;
const MAX_FACTORED_WIDTH: usize = 1024;

/// The best parameters found, and whether they met the tolerance.
pub(super) fn minimise(
    problem: &Problem,
    start: Vec<f64>,
    max_iterations: usize,
    tolerance: f64,
) -> (Vec<f64>, bool) {
    let mut point = problem.evaluate(start);
    let mut history = VecDeque::<Step>::new();
    let mut hessian = Hessian::at(problem, &point);
    // Renewed at growing intervals, none cheaper than the Hessian itself.
    let mut renewal = 3 + problem.width() / (4 * problem.scores());
    let flat = 10.0 * tolerance * problem.weight();
    for iteration in 0..max_iterations {
        if iteration == renewal && matches!(hessian, Hessian::Factored(..)) {
            hessian = Hessian::at(problem, &point);
            history.clear();
            renewal *= 3;
        }
        let direction = direction(&point.gradient, &history, &hessian);
        let promised = dot(&direction, &point.gradient);
        let is_flat = point.gradient.iter().all(|slope| slope.abs() <= flat);
        if is_flat || promised <= tolerance * point.value {
            return (point.parameters, true);
        }
        // Where no step helps, the objective is at its least to within rounding.
        let Some(next) = descend(problem, &point, &direction, promised) else {
            return (point.parameters, true);
        };
        let moved = difference(&next.parameters, &point.parameters);
        let turned = difference(&next.gradient, &point.gradient);
        let product = dot(&moved, &turned);
        if product > 0.0 {
            history.truncate(REMEMBERED_STEPS - 1);
            history.push_front(Step { moved, turned, product });
        }
        point = next;
    }
    (point.parameters, false)
}

/// A step's change in the parameters and in the gradient.
struct Step {
    moved: Vec<f64>,
    turned: Vec<f64>,
    product: f64,
}

/// The estimate of the inverse Hessian, times the gradient.
fn direction(gradient: &[f64], history: &VecDeque<Step>, hessian: &Hessian) -> Vec<f64> {
    let mut direction = gradient.to_vec();
    let mut shares = Vec::with_capacity(history.len());
    for step in history {
        let share = dot(&step.moved, &direction) / step.product;
        add_scaled(&mut direction, -share, &step.turned);
        shares.push(share);
    }
    hessian.solve(&mut direction);
    if let Some(last) = history.front() {
        let mut solved = last.turned.clone();
        hessian.solve(&mut solved);
        let scale = last.product / dot(&solved, &last.turned);
        direction.iter_mut().for_each(|value| *value *= scale);
    }
    for (step, share) in history.iter().zip(shares).rev() {
        let back = dot(&step.turned, &direction) / step.product;
        add_scaled(&mut direction, share - back, &step.moved);
    }
    direction
}

/// Armijo's backtracking search against `direction`.
fn descend(problem: &Problem, from: &Point, direction: &[f64], promised: f64) -> Option<Point> {
    let lengths = std::iter::successors(Some(1.0), |length| Some(length / 2.0));
    let is_measurable = |length: &f64| length * promised > 1e-9 * from.value;
    lengths.take(MAX_HALVINGS).take_while(is_measurable).find_map(|length| {
        let mut parameters = from.parameters.clone();
        add_scaled(&mut parameters, -length, direction);
        let next = problem.evaluate(parameters);
        (next.value <= from.value - 1e-4 * length * promised).then_some(next)
    })
}

enum Hessian {
    Diagonal(Vec<f64>),
    Factored(Cholesky, usize),
}

impl Hessian {
    fn at(problem: &Problem, point: &Point) -> Self {
        let width = problem.width();
        let is_affordable =
            width <= MAX_FACTORED_WIDTH.min(128 * problem.scores()).min(problem.rows());
        let factor = is_affordable.then(|| {
            let mut hessian = problem.hessian(point);
            // The margin covers the rounding of f32 sums, where features are collinear.
            hessian.iter_mut().step_by(width + 1).for_each(|entry| *entry *= 1.0 + 1e-5);
            Cholesky::new(hessian, width)
        });
        match factor.flatten() {
            Some(factor) => Self::Factored(factor, width),
            None => Self::Diagonal(problem.hessian_diagonal(point)),
        }
    }

    fn solve(&self, values: &mut [f64]) {
        match self {
            Self::Diagonal(diagonal) => {
                for values in values.chunks_mut(diagonal.len()) {
                    values.iter_mut().zip(diagonal).for_each(|(value, entry)| *value /= entry);
                }
            }
            Self::Factored(factor, width) => {
                values.chunks_mut(*width).for_each(|values| factor.solve(values));
            }
        }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    ArrayView1::from(a).dot(&ArrayView1::from(b))
}

fn add_scaled(sums: &mut [f64], scale: f64, terms: &[f64]) {
    ArrayViewMut1::from(sums).scaled_add(scale, &ArrayView1::from(terms));
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}
