//! The signed-rank test of Wilcoxon (1945).

use crate::error::check_pairs;
use crate::ranks::{mid_ranks, noise};
use crate::{Error, Test, normal};

/// The most nonzero differences for which the p-value is exact.
const EXACT_UP_TO: usize = 50;

/// Wilcoxon's two-sided signed-rank test of paired scores.
///
/// Zero differences are dropped. Up to 50 others the p-value is exact, ties included; beyond, it
/// is the normal approximation corrected for ties. The statistic is the smaller rank sum.
pub fn wilcoxon(first: &[f64], second: &[f64]) -> Result<Test, Error> {
    check_pairs(first, second, 1)?;
    Ok(signed_rank(first, second).0)
}

struct Difference {
    size: f64,
    /// How far rounding may have moved the size, with the sign of the difference.
    signed_noise: f64,
}

/// The test, and whether `first` has the larger rank sum.
pub(crate) fn signed_rank(first: &[f64], second: &[f64]) -> (Test, bool) {
    let mut differences: Vec<_> = (first.iter().zip(second))
        .map(|(&a, &b)| Difference {
            size: (a - b).abs(),
            signed_noise: noise(a, b).copysign(a - b),
        })
        .collect();
    differences.retain(|difference| difference.size > difference.signed_noise.abs());
    // Positive floats sort as their bits do, and integers sort faster.
    differences.sort_unstable_by_key(|difference| difference.size.to_bits());
    let ranks = || {
        mid_ranks(&differences, |a, b| {
            b.size - a.size <= a.signed_noise.abs() + b.signed_noise.abs()
        })
    };

    let (mut positive, mut squares) = (0.0, 0.0);
    for (rank, tied) in ranks() {
        let wins = tied.iter().filter(|difference| difference.signed_noise.is_sign_positive());
        positive += rank * wins.count() as f64;
        squares += rank * rank * tied.len() as f64;
    }
    let count = differences.len() as f64;
    let total = count * (count + 1.0) / 2.0;
    let statistic = positive.min(total - positive);
    let p = if differences.len() <= EXACT_UP_TO {
        exact(ranks().flat_map(|(rank, tied)| tied.iter().map(move |_| rank)), statistic)
    } else {
        normal::two_sided((total - 2.0 * statistic) / squares.sqrt())
    };
    (Test { statistic, p }, positive >= total / 2.0)
}

/// Twice the share of all sign patterns whose rank sum is at most `statistic`.
fn exact(ranks: impl Iterator<Item = f64>, statistic: f64) -> f64 {
    // Mid-ranks are whole once doubled. `ways[s]` counts the subsets of them that sum to s.
    let mut ways = vec![0_u64; (2.0 * statistic) as usize + 1];
    ways[0] = 1;
    let (mut before, mut patterns) = (ways.clone(), 1.0);
    for rank in ranks {
        before.copy_from_slice(&ways);
        let with_rank = ways.iter_mut().skip((2.0 * rank) as usize);
        with_rank.zip(&before).for_each(|(ways, without)| *ways += without);
        patterns *= 2.0;
    }
    (2.0 * ways.iter().sum::<u64>() as f64 / patterns).min(1.0)
}
