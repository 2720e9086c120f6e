//! The Bayesian signed-rank test of Benavoli, Corani, Demšar and Zaffalon (2017).

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};
use serde::Serialize;

use crate::Error;
use crate::error::check_pairs;
use crate::ranks::{difference, noise};

/// Enough for a standard error of at most 0.0023 in each probability.
const DRAWS: u32 = 50_000;

/// For each outcome, the probability that it is the likeliest one on a new data set.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Posterior {
    /// The first method scores higher by more than the margin.
    pub first: f64,
    /// The two are within the margin of each other.
    pub equivalent: f64,
    /// The second method scores higher by more than the margin.
    pub second: f64,
}

/// The Bayesian signed-rank test of paired scores, with differences of up to `rope` (the region of
/// practical equivalence) counted as none. The prior is half an observation of no difference.
pub fn bayesian_signed_rank(
    first: &[f64],
    second: &[f64],
    rope: f64,
    seed: u64,
) -> Result<Posterior, Error> {
    check_pairs(first, second, 1)?;
    if !(rope.is_finite() && rope >= 0.0) {
        return Err(Error::Rope(rope));
    }
    let pairs = first.iter().zip(second);
    let mut differences: Vec<_> = pairs.map(|(&a, &b)| (difference(a, b), noise(a, b))).collect();
    differences.push((0.0, 0.0));
    differences.sort_by(|a, b| a.0.total_cmp(&b.0));
    let prior = differences.partition_point(|&(difference, _)| difference < 0.0);
    let borders = [-rope, rope].map(|border| crossings(&differences, border));

    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut cumulative = vec![0.0; differences.len() + 1];
    let mut wins = [0.0; 3];
    for _ in 0..DRAWS {
        // Dirichlet weights are gamma draws over their total, which changes no winner.
        let mut total = 0.0;
        for (index, sum) in cumulative[1..].iter_mut().enumerate() {
            total += if index == prior {
                rng.sample::<f64, _>(StandardNormal).powi(2) / 2.0
            } else {
                rng.sample(Exp1)
            };
            *sum = total;
        }
        let [lower, upper] = borders.each_ref().map(|border| weight_below(border, &cumulative));
        let (above, within, below) = (total * total - upper, upper - lower, lower);
        match difference(above, below) {
            _ if within > above.max(below) => wins[1] += 1.0,
            0.0 => wins = [wins[0] + 0.5, wins[1], wins[2] + 0.5],
            lead => wins[if lead > 0.0 { 0 } else { 2 }] += 1.0,
        }
    }
    let [first, equivalent, second] = wins.map(|wins| wins / f64::from(DRAWS));
    Ok(Posterior { first, equivalent, second })
}

/// For each sorted difference, how many others average with it to less than `border`, and how many
/// to no more. With these a draw costs one pass, instead of a pass for each difference.
fn crossings(sorted: &[(f64, f64)], border: f64) -> Vec<[usize; 2]> {
    let crossing = |&(own, own_noise): &(f64, f64)| {
        [-1.0, 1.0].map(|side| {
            sorted.partition_point(|&(other, noise)| {
                let (excess, slack) = (f64::midpoint(own, other) - border, own_noise + noise);
                if side < 0.0 { excess < -slack } else { excess <= slack }
            })
        })
    };
    sorted.iter().map(crossing).collect()
}

/// The weight of the pairs whose average is below a border; those on it count half.
fn weight_below(crossings: &[[usize; 2]], cumulative: &[f64]) -> f64 {
    let terms = crossings.iter().zip(cumulative.windows(2));
    terms
        .map(|(&[less, up_to], own)| (own[1] - own[0]) * (cumulative[less] + cumulative[up_to]))
        .sum::<f64>()
        / 2.0
}
