//! By how much one method leads another, with a confidence interval.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::factorial::ln_binomial;

use crate::error::{check_alpha, check_lengths, check_pairs};
use crate::ranks::difference;
use crate::{Error, normal};

/// The first method's score less the second's, with a 1 − α interval and a two-sided test of 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Margin {
    /// The mean difference.
    pub mean: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
    /// t; or for McNemar's test, the smaller of the two counts of rows that only one got right.
    pub statistic: f64,
    /// The chance of a difference at least this large if the methods were alike.
    pub p: f64,
}

/// Student's paired t-test, for scores on independent data sets.
pub fn paired_t_test(first: &[f64], second: &[f64], alpha: f64) -> Result<Margin, Error> {
    t_test(first, second, 0.0, alpha)
}

/// The corrected resampled t-test of Nadeau and Bengio (2003), for scores on the splits of one
/// data set. `test_ratio` is test rows over training rows: 1/9 in 10-fold cross-validation.
pub fn corrected_t_test(
    first: &[f64],
    second: &[f64],
    test_ratio: f64,
    alpha: f64,
) -> Result<Margin, Error> {
    if !(test_ratio.is_finite() && test_ratio > 0.0) {
        return Err(Error::TestRatio(test_ratio));
    }
    t_test(first, second, test_ratio, alpha)
}

/// McNemar's (1947) exact test, from whether each method got each row of one test set right.
/// The margin is in accuracy, with the interval of Bonett and Price (2012).
pub fn mcnemar(first: &[bool], second: &[bool], alpha: f64) -> Result<Margin, Error> {
    check_lengths(first, second, 1)?;
    check_alpha(alpha)?;
    let (wins, losses) = discordant(first, second);

    let rows = first.len() as f64;
    let [win, loss] = [wins, losses].map(|count| (count as f64 + 1.0) / (rows + 2.0));
    let variance = (win + loss - (win - loss).powi(2)) / (rows + 2.0);
    let reach = normal::critical(alpha) * variance.sqrt();
    Ok(Margin {
        mean: (wins as f64 - losses as f64) / rows,
        low: (win - loss - reach).max(-1.0),
        high: (win - loss + reach).min(1.0),
        statistic: wins.min(losses) as f64,
        p: sign_test(wins.min(losses), wins + losses),
    })
}

fn t_test(first: &[f64], second: &[f64], overlap: f64, alpha: f64) -> Result<Margin, Error> {
    check_lengths(first, second, 2)?;
    check_alpha(alpha)?;
    let count = first.len() as f64;
    let mean = sum_over(first, second, difference) / count;
    let variance =
        sum_over(first, second, |a, b| (difference(a, b) - mean).powi(2)) / (count - 1.0);
    if !variance.is_finite() {
        return check_pairs(first, second, 2).and(Err(Error::Overflow));
    }
    let error = (variance * (1.0 / count + overlap)).sqrt();
    let statistic = if mean == 0.0 { 0.0 } else { mean / error };

    let null = StudentsT::new(0.0, 1.0, count - 1.0).expect("there are two pairs or more");
    let reach = critical_t(&null, alpha) * error;
    let p = 2.0 * null.sf(statistic.abs());
    Ok(Margin { mean, low: mean - reach, high: mean + reach, statistic, p })
}

/// The distance from 0 that is exceeded with chance `alpha`, by bisection between the bounds that
/// the normal and Cauchy distributions give. statrs's own quantile is wrong for a small `alpha`.
fn critical_t(null: &StudentsT, alpha: f64) -> f64 {
    let (mut low, mut high) = (normal::critical(alpha).max(f64::EPSILON), 1.0 / alpha);
    while high > low * (1.0 + 1e-10) {
        let middle = (low * high).sqrt();
        if 2.0 * null.sf(middle) > alpha { low = middle } else { high = middle }
    }
    high
}

/// A sum over pairs, kept in several parts so that the additions need not wait for each other.
fn sum_over(first: &[f64], second: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((first, first_rest), (second, second_rest)) =
        (first.as_chunks::<8>(), second.as_chunks::<8>());
    let mut parts = [0.0; 8];
    for (a, b) in first.iter().zip(second) {
        parts = std::array::from_fn(|lane| parts[lane] + term(a[lane], b[lane]));
    }
    first_rest.iter().zip(second_rest).map(|(&a, &b)| term(a, b)).chain(parts).sum()
}

/// The number of rows that only the first got right, and that only the second did.
fn discordant(first: &[bool], second: &[bool]) -> (u64, u64) {
    // A block's count fits in a byte, so one vector addition counts many rows.
    const BLOCK: usize = 224;
    let only = |a: &[bool], b: &[bool]| a.iter().zip(b).map(|(a, b)| u8::from(a & !b)).sum::<u8>();
    first.chunks(BLOCK).zip(second.chunks(BLOCK)).fold((0, 0), |(wins, losses), (a, b)| {
        (wins + u64::from(only(a, b)), losses + u64::from(only(b, a)))
    })
}

/// Twice the chance of at most `heads` in `tosses` of a fair coin, summed from the largest term.
fn sign_test(heads: u64, tosses: u64) -> f64 {
    let largest = (ln_binomial(tosses, heads) - tosses as f64 * std::f64::consts::LN_2).exp();
    let (mut term, mut sum) = (1.0, 1.0);
    for count in (1..=heads).rev() {
        term *= count as f64 / (tosses - count + 1) as f64;
        sum += term;
        if term < f64::EPSILON {
            break;
        }
    }
    (2.0 * largest * sum).min(1.0)
}
