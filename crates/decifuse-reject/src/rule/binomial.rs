//! Tails of the binomial distribution. Counts may be fractions, as those of weighted rows are.

use statrs::function::beta::beta_reg;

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
    let (mut low, mut too_many) = (0, trials);
    while low < too_many {
        let middle = low.midpoint(too_many);
        if at_most(middle as f64, trials as f64, rate) <= delta {
            low = middle + 1
        } else {
            too_many = middle
        }
    }
    too_many.checked_sub(1)
}

/// The fewest trials that can show it, if none of them fails.
pub(super) fn fewest_trials(rate: f64, delta: f64) -> usize {
    (delta.ln() / (-rate).ln_1p()).ceil() as usize
}
