//! Tails of the binomial distribution. Counts may be fractions, as those of weighted rows are.

use std::f64::consts::SQRT_2;

use statrs::function::beta::beta_reg;
use statrs::function::erf::erfc_inv;

/// The chance of at most this many successes.
pub(crate) fn at_most(successes: f64, trials: f64, chance: f64) -> f64 {
    if successes >= trials {
        1.0
    } else {
        beta_reg(trials - successes, successes + 1.0, 1.0 - chance)
    }
}

/// The chance of at least this many successes.
pub(crate) fn at_least(successes: f64, trials: f64, chance: f64) -> f64 {
    at_most(trials - successes, trials, 1.0 - chance)
}

/// The most failures among `trials` that show, but for a chance of `delta`, that the rate of failure
/// is below `rate`.
pub(super) fn allowed_failures(trials: usize, rate: f64, delta: f64) -> Option<usize> {
    let passes = |failures: usize| at_most(failures as f64, trials as f64, rate) <= delta;
    // The normal approximation is a step or two from the answer.
    let (mean, z) = (trials as f64 * rate, -SQRT_2 * erfc_inv(2.0 * delta));
    let mut too_many = ((mean + z * (mean * (1.0 - rate)).sqrt()) as usize).min(trials);
    while too_many < trials && passes(too_many) {
        too_many += 1;
    }
    while too_many > 0 && !passes(too_many - 1) {
        too_many -= 1;
    }
    too_many.checked_sub(1)
}

/// The fewest trials that can show it, if none of them fails.
pub(super) fn fewest_trials(rate: f64, delta: f64) -> usize {
    (delta.ln() / (-rate).ln_1p()).ceil() as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allowed_failures_are_the_last_that_pass() {
        for trials in [0, 1, 22, 114, 1000] {
            for (rate, delta) in [(0.02, 0.1), (0.1, 0.1), (0.5, 1e-9), (0.999, 0.9), (1e-6, 0.5)] {
                let last =
                    (0..trials).rfind(|&it| at_most(it as f64, trials as f64, rate) <= delta);
                assert_eq!(allowed_failures(trials, rate, delta), last, "{trials} {rate} {delta}");
            }
        }
    }
}
