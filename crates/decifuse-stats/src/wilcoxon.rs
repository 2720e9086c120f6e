//! The signed-rank test of Wilcoxon (1945).

use std::sync::OnceLock;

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
        exact(
            &Vec::from_iter(ranks().flat_map(|(rank, tied)| tied.iter().map(move |_| rank))),
            statistic,
        )
    } else {
        normal::two_sided((total - 2.0 * statistic) / squares.sqrt())
    };
    (Test { statistic, p }, positive >= total / 2.0)
}

/// Twice the share of all sign patterns whose rank sum is at most `statistic`.
fn exact(ranks: &[f64], statistic: f64) -> f64 {
    // Without ties the counts depend on the size alone, so a table's many pairs can share them.
    static UNTIED: [OnceLock<Vec<u64>>; EXACT_UP_TO + 1] = [const { OnceLock::new() }; _];
    let (size, doubled) = (ranks.len(), (2.0 * statistic) as usize);
    let patterns: u64 = if ranks.is_sorted_by(|a, b| a < b) {
        UNTIED[size].get_or_init(|| subset_sums(ranks, size * (size + 1) / 2))[..=doubled]
            .iter()
            .sum()
    } else {
        subset_sums(ranks, doubled).iter().sum()
    };
    (2.0 * patterns as f64 / (1_u64 << size) as f64).min(1.0)
}

/// For each total up to `most`, how many subsets of the ranks have it. The ranks are doubled,
/// which makes mid-ranks whole.
fn subset_sums(ranks: &[f64], most: usize) -> Vec<u64> {
    let mut ways = vec![0; most + 1];
    ways[0] = 1;
    let (mut before, mut reached) = (Vec::new(), 0);
    for step in ranks.iter().map(|rank| (2.0 * rank) as usize).take_while(|&step| step <= most) {
        ways[..=reached.min(most - step)].clone_into(&mut before);
        ways[step..].iter_mut().zip(&before).for_each(|(ways, without)| *ways += without);
        reached += step;
    }
    ways
}
