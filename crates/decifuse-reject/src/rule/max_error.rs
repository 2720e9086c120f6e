//! A threshold with a certified error among accepted rows, by fixed-sequence testing.
//!
//! Angelopoulos, Bates, Candès, Jordan and Lei, "Learn then Test", 2021. The sequence is fixed
//! before the calibration rows are read, so stopping at the first failure spends `delta` only once.

use rayon::prelude::*;

use super::binomial::{allowed_failures, at_most, fewest_trials};
use crate::{Decision, HeldOut, Limit, Outcome, Policy, Ranking, Shortfall};

const CANDIDATES: u32 = 50;
/// A model that meets the target only on a smaller share of the rows is itself the limit.
const USEFUL_COVERAGE: f64 = 0.1;
/// The chance of success at which rows are said to be enough.
const USEFUL_POWER: f64 = 0.8;
/// The middles of the five fifths of a normal distribution.
const QUINTILES: [f64; 5] = [-1.28, -0.52, 0.0, 0.52, 1.28];
const MOST_ROWS_ADVISED: usize = 1_000_000_000;

#[derive(Clone, Copy)]
pub(super) struct Target {
    pub(super) error: f64,
    pub(super) delta: f64,
    /// The threshold that accepts every row.
    pub(super) loosest: f32,
}

/// A row's decision, label and weight.
type Judged = (Decision, usize, f32);

/// A threshold, and what it does on the guide's rows.
struct Candidate {
    threshold: f32,
    outcome: Outcome,
    /// The best guess at its true error.
    error: f64,
}

impl Target {
    /// A threshold for each class, or why it has none. They share `delta`, so that all hold at once.
    pub(super) fn certify_each(
        self,
        start: &Policy,
        guide: &HeldOut<'_>,
        calibration: &HeldOut<'_>,
    ) -> Vec<Result<f32, Shortfall>> {
        let classes = guide.scores().classes();
        let by_answer = |rows| {
            let mut judged = vec![Vec::new(); classes];
            start.judge(rows).for_each(|row| judged[row.0.class].push(row));
            judged
        };
        let (guide, calibration) = (by_answer(guide), by_answer(calibration));
        let target = Self { delta: self.delta / classes as f64, ..self };
        let certify = |class: usize| {
            let threshold =
                target.certify(&guide[class], &Ranking::rank(calibration[class].iter().copied()));
            threshold.map_err(|shortfall| Shortfall { class: Some(class), ..shortfall })
        };
        (0..classes).into_par_iter().map(certify).collect()
    }

    pub(super) fn certify(self, guide: &[Judged], calibration: &Ranking) -> Result<f32, Shortfall> {
        let candidates = self.candidates(guide);
        self.loosest_threshold(&candidates, calibration)
            .ok_or_else(|| self.shortfall(&candidates, calibration))
    }

    fn candidates(self, guide: &[Judged]) -> Vec<Candidate> {
        let ranking = Ranking::rank(guide.iter().copied());
        let quantile =
            |step| ranking.at_coverage(f64::from(step) / f64::from(CANDIDATES)).threshold;
        let mut thresholds: Vec<f32> = (1..=CANDIDATES).map(quantile).collect();
        thresholds.dedup();
        // New rows may be less confident than any seen, so the last candidate takes everything.
        thresholds.push(self.loosest);

        // The mistakes that the confidences foretell, among the rows that each threshold adds.
        let (mut added, mut foretold) = (vec![0.0; thresholds.len() + 1], 0.0);
        for (decision, _, weight) in guide {
            let first = thresholds.partition_point(|&threshold| threshold > decision.certainty);
            added[first] += f64::from(weight * (1.0 - decision.confidence));
        }
        let candidate = |(threshold, added)| {
            let outcome @ Outcome { accepted, mistakes, .. } = ranking.at_threshold(threshold);
            foretold += added;
            // A count of few mistakes has lucky dips, which the confidences smooth out. They may be
            // miscalibrated, so they move it by a standard error at most.
            let noise = (mistakes + 1.0).sqrt();
            let smoothed = mistakes + ((foretold - mistakes) / 2.0).clamp(-noise, noise);
            Candidate { threshold, outcome, error: (smoothed + 0.5) / (accepted + 1.0) }
        };
        thresholds.into_iter().zip(added).map(candidate).collect()
    }

    fn loosest_threshold(self, candidates: &[Candidate], calibration: &Ranking) -> Option<f32> {
        // Power rises and falls with each row accepted, and their number is not known beforehand.
        let powers = candidates.iter().map(|Candidate { outcome, error, .. }| {
            let (rows, share) = (calibration.rows(), outcome.coverage());
            let spread = (rows * share * (1.0 - share) * (1.0 + rows / outcome.rows.max(1.0)))
                .max(0.0)
                .sqrt();
            QUINTILES
                .iter()
                .map(|z| self.power((rows * share + z * spread).min(rows), *error))
                .sum::<f64>()
        });
        let (start, _) = powers.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let thresholds = candidates[start..].iter().map(|point| point.threshold);
        thresholds.take_while(|&threshold| self.passes(calibration.at_threshold(threshold))).last()
    }

    fn passes(self, outcome: Outcome) -> bool {
        at_most(outcome.mistakes, outcome.accepted, self.error) <= self.delta
    }

    /// The chance of passing, on this many accepted rows with this true error.
    fn power(self, accepted: f64, true_error: f64) -> f64 {
        let allowed = allowed_failures(accepted as usize, self.error, self.delta);
        allowed.map_or(0.0, |allowed| at_most(allowed as f64, accepted.floor(), true_error))
    }

    fn shortfall(self, candidates: &[Candidate], calibration: &Ranking) -> Shortfall {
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
                calibration_rows_needed: round_up(rows.max(calibration.rows() as usize * 3 / 2)),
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
        let targets: Vec<f64> = targets.filter(|&error| error > self.error).collect();
        let is_hopeless = |&error: &f64| {
            let mut outcomes = candidates.iter().map(|it| calibration.at_threshold(it.threshold));
            !outcomes.any(|outcome| Self { error, ..self }.passes(outcome))
        };
        let hopeful = &targets[targets.partition_point(is_hopeless)..];
        let lowest_certifiable = hopeful.iter().copied().find(|&error| {
            Self { error, ..self }.loosest_threshold(candidates, calibration).is_some()
        });
        Shortfall {
            target: self.error,
            class: None,
            calibration_rows: calibration.rows() as usize,
            least_accepted_rows: fewest_trials(self.error, self.delta),
            lowest_certifiable,
            limit,
        }
    }

    /// About how many calibration rows would certify a threshold that behaves like `seen`.
    fn rows_needed(self, seen: Outcome) -> Option<usize> {
        let error = seen.selective_error().filter(|&error| error < self.error)?;
        // No mistakes among few rows is no proof of none.
        let error = error.max((0.5 / seen.accepted).min(self.error / 2.0));
        std::iter::successors(Some(10), |rows| Some(rows + rows / 10))
            .take_while(|&rows| rows <= MOST_ROWS_ADVISED)
            .find(|&rows| self.power(rows as f64 * seen.coverage(), error) >= USEFUL_POWER)
    }
}

/// To two significant digits, as befits an estimate.
fn round_up(rows: usize) -> usize {
    rows.next_multiple_of(10usize.pow(rows.max(10).ilog10() - 1))
}
