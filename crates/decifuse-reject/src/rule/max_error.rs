//! A threshold with a certified error among accepted rows, by fixed-sequence testing.
//!
//! Angelopoulos, Bates, Candès, Jordan and Lei, "Learn then Test", 2021. The sequence is fixed
//! before the calibration rows are read, so stopping at the first failure spends `delta` only once.

use statrs::function::beta::beta_reg;

use crate::{Error, Limit, Outcome, Ranking, Result, RiskPoint, Shortfall};

const CANDIDATES: u32 = 50;
/// A model that meets the target only on a smaller share of the rows is itself the limit.
const USEFUL_COVERAGE: f64 = 0.1;
/// The chance of success at which rows are said to be enough.
const USEFUL_POWER: f64 = 0.8;
const MOST_ROWS_ADVISED: usize = 1_000_000_000;

#[derive(Clone, Copy)]
pub(super) struct Target {
    pub(super) error: f64,
    pub(super) delta: f64,
}

impl Target {
    pub(super) fn certify(self, guide: &Ranking, calibration: &Ranking) -> Result<f32> {
        let quantile = |step| guide.at_coverage(f64::from(step) / f64::from(CANDIDATES));
        let mut candidates: Vec<_> = (1..=CANDIDATES).map(quantile).collect();
        candidates.dedup();
        // New rows may be less confident than any seen, so the last candidate takes everything.
        candidates.push(RiskPoint { threshold: 0.0, ..quantile(CANDIDATES) });
        self.loosest_threshold(&candidates, calibration)
            .ok_or_else(|| Error::Uncertified(Box::new(self.shortfall(&candidates, calibration))))
    }

    fn loosest_threshold(self, candidates: &[RiskPoint], calibration: &Ranking) -> Option<f32> {
        let powers = candidates.iter().map(|point| {
            let Outcome { accepted, mistakes, .. } = point.outcome;
            let error = (mistakes as f64 + 0.5) / (accepted as f64 + 1.0);
            self.power(point.outcome.coverage() * calibration.rows() as f64, error)
        });
        let (start, _) = powers.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let thresholds = candidates[start..].iter().map(|point| point.threshold);
        thresholds
            .take_while(|&threshold| {
                let Outcome { accepted, mistakes, .. } = calibration.at_threshold(threshold);
                self.passes(mistakes, accepted)
            })
            .last()
    }

    fn passes(self, mistakes: usize, accepted: usize) -> bool {
        binomial_cdf(mistakes, accepted, self.error) <= self.delta
    }

    /// The chance of passing, on this many accepted rows with this true error.
    fn power(self, accepted: f64, true_error: f64) -> f64 {
        let accepted = accepted as usize;
        let (mut low, mut failing) = (0, accepted);
        while low < failing {
            let middle = low.midpoint(failing);
            if self.passes(middle, accepted) { low = middle + 1 } else { failing = middle }
        }
        failing.checked_sub(1).map_or(0.0, |allowed| binomial_cdf(allowed, accepted, true_error))
    }

    fn shortfall(self, candidates: &[RiskPoint], calibration: &Ranking) -> Shortfall {
        // The calibration rows can certify nothing now, so they may as well inform the advice.
        let pooled = candidates.iter().map(|point| {
            let mut outcome = point.outcome;
            outcome += calibration.at_threshold(point.threshold);
            outcome
        });
        let useful: Vec<_> =
            pooled.filter(|outcome| outcome.coverage() >= USEFUL_COVERAGE).collect();
        let limit = match useful.iter().filter_map(|&outcome| self.rows_needed(outcome)).min() {
            Some(rows) => Limit::Data {
                calibration_rows_needed: round_up(rows.max(calibration.rows() * 3 / 2)),
            },
            None => {
                let errors = useful.iter().filter_map(|outcome| outcome.selective_error());
                Limit::Model { least_error: errors.fold(1.0, f64::min) }
            }
        };
        // Targets of two significant digits, which the user can type back in.
        let targets = [1e6, 1e5, 1e4, 1e3, 1e2]
            .into_iter()
            .flat_map(|unit| (10..100).map(move |n| f64::from(n) / unit));
        let lowest_certifiable = targets.filter(|&error| error > self.error).find(|&error| {
            Self { error, ..self }.loosest_threshold(candidates, calibration).is_some()
        });
        Shortfall {
            target: self.error,
            calibration_rows: calibration.rows(),
            least_accepted_rows: (self.delta.ln() / (-self.error).ln_1p()).ceil() as usize,
            lowest_certifiable,
            limit,
        }
    }

    /// About how many calibration rows would certify a threshold that behaves like `seen`.
    fn rows_needed(self, seen: Outcome) -> Option<usize> {
        let error = seen.selective_error().filter(|&error| error < self.error)?;
        // No mistakes among few rows is no proof of none.
        let error = error.max((0.5 / seen.accepted as f64).min(self.error / 2.0));
        std::iter::successors(Some(10), |rows| Some(rows + rows / 10))
            .take_while(|&rows| rows <= MOST_ROWS_ADVISED)
            .find(|&rows| self.power(rows as f64 * seen.coverage(), error) >= USEFUL_POWER)
    }
}

/// To two significant digits, as befits an estimate.
fn round_up(rows: usize) -> usize {
    rows.next_multiple_of(10usize.pow(rows.max(10).ilog10() - 1))
}

fn binomial_cdf(successes: usize, trials: usize, chance: f64) -> f64 {
    if successes >= trials {
        return 1.0;
    }
    beta_reg((trials - successes) as f64, successes as f64 + 1.0, 1.0 - chance)
}
