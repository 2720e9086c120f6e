//! When to abstain.

mod max_error;
mod sets;

use std::fmt;

use decifuse_core::check_count;
use serde::{Deserialize, Serialize};

use self::max_error::Target;
use crate::error::{Error, Result};
use crate::{Acceptance, Policy, Ranking, Scores};

/// A way to choose which decisions to accept. The default accepts them all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// Never abstain.
    #[default]
    AcceptAll,
    /// Accept a confidence of at least this.
    Threshold(f64),
    /// A threshold for each decided class, in class order.
    ClassThresholds(Vec<f64>),
    /// The threshold that accepts this share of held-out rows.
    Coverage(f64),
    /// Chow's rule (1970), from the cost of a rejection relative to that of an error.
    Cost(f64),
    /// A guarantee: wide coverage, with a bound on the true error among accepted rows.
    MaxError {
        /// The bound.
        error: f64,
        /// The most chance of certifying a threshold that breaks it.
        delta: f64,
    },
    /// A guarantee: split-conformal sets that hold the true class.
    Sets {
        /// The least chance that a set holds the true class.
        level: f64,
        /// Whether the level must hold within each class, and not only over all rows.
        per_class: bool,
    },
}

impl Rule {
    /// The usual `delta` of [`Rule::MaxError`].
    pub const DEFAULT_DELTA: f64 = 0.1;

    /// [`Rule::MaxError`] with the usual `delta`.
    pub fn max_error(error: f64) -> Self {
        Self::MaxError { error, delta: Self::DEFAULT_DELTA }
    }

    /// Whether the rule promises something, and so needs [`certify`](Self::certify).
    pub fn is_guarantee(&self) -> bool {
        matches!(self, Self::MaxError { .. } | Self::Sets { .. })
    }

    /// Checks the rule's numbers, so that a long fit need not end in finding them wrong.
    pub fn check(&self, classes: usize) -> Result<()> {
        let check = |holds: bool, name, range, value| {
            if holds { Ok(()) } else { Err(Error::Parameter { name, range, value }) }
        };
        let closed = |name, value| check((0.0..=1.0).contains(&value), name, "from 0 to 1", value);
        let open =
            |name, value| check(0.0 < value && value < 1.0, name, "above 0 and below 1", value);
        match *self {
            Self::AcceptAll => Ok(()),
            Self::Threshold(threshold) => closed("the threshold", threshold),
            Self::ClassThresholds(ref thresholds) => {
                check_count("thresholds", classes, thresholds.len())?;
                thresholds.iter().try_for_each(|&threshold| closed("a threshold", threshold))?;
                // 0.33 stands for a third.
                let is_idle = |least: &&f64| 0.0 < **least && **least * (classes as f64) < 0.98;
                let idle = thresholds.iter().find(is_idle);
                idle.map_or(Ok(()), |&threshold| Err(Error::IdleThreshold { threshold, classes }))
            }
            Self::Coverage(share) => {
                check(0.0 < share && share <= 1.0, "the coverage", "above 0 and at most 1", share)
            }
            Self::Cost(cost) => closed("the reject cost", cost),
            Self::MaxError { error, delta } => {
                open("the max error", error).and(open("delta", delta))
            }
            Self::Sets { level, .. } => open("the set level", level),
        }
    }

    /// Fits a rule that is no guarantee, on the calibrated probabilities of held-out rows.
    pub fn fit(&self, held_out: &Scores<'_>, labels: &[usize]) -> Result<Policy> {
        self.check(held_out.classes())?;
        Ok(Policy::from(match *self {
            Self::AcceptAll | Self::Coverage(1.0) => return Ok(Policy::default()),
            Self::Threshold(threshold) => Acceptance::Threshold(threshold as f32),
            Self::ClassThresholds(ref each) => {
                Acceptance::ClassThresholds(each.iter().map(|&t| t as f32).collect())
            }
            Self::Coverage(share) => {
                Acceptance::Threshold(Ranking::of(held_out, labels)?.at_coverage(share).threshold)
            }
            Self::Cost(cost) => Acceptance::Threshold((1.0 - cost) as f32),
            Self::MaxError { .. } | Self::Sets { .. } => return Err(Error::NeedsCalibration),
        }))
    }

    /// Fits any rule, given calibration rows as well.
    ///
    /// A guarantee holds only if the calibration rows were drawn at random from independent rows,
    /// have fitted nothing (the confidence included), and nothing is refitted afterwards. The
    /// held-out rows only guide the search for a threshold.
    pub fn certify(
        &self,
        held_out: &Scores<'_>,
        held_out_labels: &[usize],
        calibration: &Scores<'_>,
        calibration_labels: &[usize],
    ) -> Result<Policy> {
        self.check(held_out.classes())?;
        check_count("classes", held_out.classes(), calibration.classes())?;
        match *self {
            Self::MaxError { error, delta } => {
                let guide = Ranking::of(held_out, held_out_labels)?;
                let calibration = Ranking::of(calibration, calibration_labels)?;
                Ok(Acceptance::Threshold(Target { error, delta }.certify(&guide, &calibration)?)
                    .into())
            }
            Self::Sets { level, per_class } => {
                calibration.check_labels(calibration_labels)?;
                Ok(Acceptance::Sets(sets::cuts(calibration, calibration_labels, level, per_class))
                    .into())
            }
            _ => self.fit(held_out, held_out_labels),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AcceptAll => write!(f, "accept all"),
            Self::Threshold(threshold) => write!(f, "threshold {threshold}"),
            Self::ClassThresholds(thresholds) => write!(f, "thresholds {thresholds:?}"),
            Self::Coverage(share) => write!(f, "coverage {share}"),
            Self::Cost(cost) => write!(f, "reject cost {cost}"),
            Self::MaxError { error, delta } => write!(f, "max error {error} at delta {delta}"),
            Self::Sets { level, per_class: false } => write!(f, "sets at level {level}"),
            Self::Sets { level, per_class: true } => {
                write!(f, "sets at level {level} for each class")
            }
        }
    }
}
