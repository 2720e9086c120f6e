//! Confidences, rules and metrics, against naive formulas and simulations with a known truth.

mod cases;
mod confidence;
mod costs;
mod familiarity;
mod guarantees;
mod metrics;
mod tally;

use decifuse_numeric::Seed;
use decifuse_reject::{HeldOut, Scores};
use rand::RngExt;

/// Two-class rows whose first class has the true probability `truth(reported probability)`.
fn simulate(rows: usize, seed: Seed, truth: impl Fn(f32) -> f32) -> (Scores<'static>, Vec<usize>) {
    let mut rng = seed.rng();
    let (mut values, mut labels) = (Vec::new(), Vec::new());
    for _ in 0..rows {
        let reported: f32 = rng.random();
        values.extend([reported, 1.0 - reported]);
        labels.push(usize::from(rng.random::<f32>() >= truth(reported)));
    }
    (Scores::from_vec(values, 2).unwrap(), labels)
}

/// Calibrated rows as [`simulate`] gives them, of which this share are `unfamiliar`, and then always
/// have the less probable label.
fn held_out(rows: usize, unfamiliar: f64, seed: Seed) -> HeldOut<'static> {
    let (scores, mut labels) = simulate(rows, seed, |p| p);
    let mut rng = seed.derive("unfamiliar").rng();
    let marks: Vec<bool> = (0..rows).map(|_| rng.random_bool(unfamiliar)).collect();
    for (row, probabilities) in scores.iter().enumerate().filter(|(row, _)| marks[*row]) {
        labels[row] = usize::from(probabilities[0] > 0.5);
    }
    HeldOut::new(scores, labels).unwrap().with_unfamiliar(Some(marks)).unwrap()
}

/// Two-class rows that decide on the first class with these confidences.
fn confident(confidences: &[f32]) -> Scores<'static> {
    Scores::from_vec(confidences.iter().flat_map(|&p| [p, 1.0 - p]).collect(), 2).unwrap()
}
