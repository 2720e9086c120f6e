//! Confidences, rules and metrics, against naive formulas and simulations with a known truth.

mod cases;
mod confidence;
mod guarantees;
mod metrics;

use decifuse_numeric::Seed;
use decifuse_reject::Scores;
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

/// Two-class rows that decide on the first class with these confidences.
fn confident(confidences: &[f32]) -> Scores<'static> {
    Scores::from_vec(confidences.iter().flat_map(|&p| [p, 1.0 - p]).collect(), 2).unwrap()
}
