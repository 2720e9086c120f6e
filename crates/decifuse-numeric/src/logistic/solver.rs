//! L-BFGS (Nocedal, 1980), started from a Hessian that all classes share.
//!
//! Correlated features, such as several members' probabilities, make plain L-BFGS crawl. The shared
//! Hessian undoes that correlation at the price of a few gradients.

use std::collections::VecDeque;

use ndarray::{ArrayView1, ArrayViewMut1};

use super::Logistic;
use super::problem::{Point, Problem};

const REMEMBERED_STEPS: usize = 10;
const MAX_HALVINGS: usize = 30;
const MAX_FACTORED_WIDTH: usize = 1024;

/// The best parameters found, and whether they met the tolerance.
pub(super) fn minimise(
    problem: &Problem,
    start: Vec<f64>,
    settings: &Logistic,
) -> (Vec<f64>, bool) {
    let mut point = problem.evaluate(start);
    let mut history = VecDeque::<Step>::new();
    let mut hessian = Hessian::at(problem, &point);
    // Renewed at growing intervals, each about as dear as the Hessian itself or dearer.
    let mut renewal = 3 + hessian.cost_in_gradients(problem) / 2;
    for iteration in 0..settings.max_iterations {
        if iteration == renewal {
            hessian = Hessian::at(problem, &point);
            history.clear();
            renewal *= 3;
        }
        let direction = direction(&point.gradient, &history, &hessian);
        let promised = dot(&direction, &point.gradient);
        if promised <= settings.tolerance * point.value {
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
    /// The lower Cholesky factor, and its width.
    Factored(Vec<f64>, usize),
}

impl Hessian {
    fn at(problem: &Problem, point: &Point) -> Self {
        let width = problem.width();
        if width > MAX_FACTORED_WIDTH.min(128 * problem.scores()).min(problem.rows()) {
            return Self::Diagonal(problem.hessian_diagonal(point));
        }
        let mut factor = problem.hessian(point);
        for row in 0..width {
            let (above, current) = factor.split_at_mut(row * width);
            for (column, earlier) in above.chunks(width).enumerate() {
                let known = dot(&current[..column], &earlier[..column]);
                current[column] = (current[column] - known) / earlier[column];
            }
            // The margin covers the rounding of f32 sums, where features are collinear.
            let pivot = current[row] * (1.0 + 1e-5) - dot(&current[..row], &current[..row]);
            if pivot.is_nan() || pivot <= 0.0 {
                return Self::Diagonal(problem.hessian_diagonal(point));
            }
            current[row] = pivot.sqrt();
        }
        Self::Factored(factor, width)
    }

    fn cost_in_gradients(&self, problem: &Problem) -> usize {
        match self {
            Self::Diagonal(_) => 20,
            Self::Factored(_, width) => width / (4 * problem.scores()),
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
                for values in values.chunks_mut(*width) {
                    for (at, row) in factor.chunks(*width).enumerate() {
                        values[at] = (values[at] - dot(&row[..at], &values[..at])) / row[at];
                    }
                    for (at, row) in factor.chunks(*width).enumerate().rev() {
                        let solved = values[at] / row[at];
                        values[at] = solved;
                        add_scaled(&mut values[..at], -solved, &row[..at]);
                    }
                }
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
