//! When to abstain.

mod binomial;
mod max_error;
mod min_recall;
mod sets;

use std::fmt;

use decifuse_core::check_count;
use serde::{Deserialize, Serialize};

pub(crate) use self::binomial::at_least;
use self::max_error::Target;
pub(crate) use self::sets::conformal_rank;
use crate::error::{Error, Result};
use crate::{Acceptance, HeldOut, Policy, Ranking, Scores, Shortfall};

/// A way to choose which decisions to accept. The default accepts them all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// Never abstain.
    #[default]
    AcceptAll,
    /// Accept a confidence of at least this. With costs, accept an expected cost of at most that of
    /// the cheapest mistake, made with the rest of the probability.
    Threshold(f64),
    /// A threshold for each decided class, in class order.
    ClassThresholds(Vec<f64>),
    /// The threshold that accepts this share of held-out rows.
    Coverage(f64),
    /// Chow's rule (1970), from the cost of a rejection: relative to that of an error, or in the
    /// unit of the costs.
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
    /// A guarantee: a bound on the true error among the rows given each answer. A class for which it
    /// cannot be certified is never the answer.
    ClassMaxError {
        /// The bound.
        error: f64,
        /// The most chance that any class breaks it.
        delta: f64,
    },
    /// A guarantee: give one class as the answer often enough to find this share of its rows.
    MinRecall {
        /// The class.
        class: usize,
        /// The share.
        recall: f64,
        /// The most chance of certifying a cut that finds fewer.
        delta: f64,
    },
}

/// A fitted rule.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tuned {
    /// What makes each decision.
    pub policy: Policy,
    /// Under [`Rule::ClassMaxError`], the classes that could not be certified.
    pub shortfalls: Vec<Shortfall>,
}

impl Rule {
    /// The usual `delta` of a guarantee.
    pub const DEFAULT_DELTA: f64 = 0.1;

    /// [`Rule::MaxError`] with the usual `delta`.
    pub fn max_error(error: f64) -> Self {
        Self::MaxError { error, delta: Self::DEFAULT_DELTA }
    }

    /// Whether the rule promises something, and so needs [`certify`](Self::certify).
    pub fn is_guarantee(&self) -> bool {
        matches!(
            self,
            Self::MaxError { .. }
                | Self::ClassMaxError { .. }
                | Self::MinRecall { .. }
                | Self::Sets { .. }
        )
    }

    /// Checks the rule's numbers, so that a long fit need not end in finding them wrong.
    pub fn check(&self, classes: usize, has_costs: bool) -> Result<()> {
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
                let idle = thresholds.iter().find(is_idle).filter(|_| !has_costs);
                idle.map_or(Ok(()), |&threshold| Err(Error::IdleThreshold { threshold, classes }))
            }
            Self::Coverage(share) => {
                check(0.0 < share && share <= 1.0, "the coverage", "above 0 and at most 1", share)
            }
            Self::Cost(cost) if has_costs && cost.is_finite() => Ok(()),
            Self::Cost(cost) => closed("the reject cost", cost),
            Self::MinRecall { class, .. } if class >= classes => {
                Err(Error::Label { label: class, classes })
            }
            Self::MinRecall { recall, delta, .. } => {
                open("the min recall", recall).and(open("delta", delta))
            }
            Self::MaxError { error, delta } | Self::ClassMaxError { error, delta } => {
                open("the max error", error).and(open("delta", delta))
            }
            Self::Sets { level, .. } => open("the set level", level),
        }
    }

    /// Fits a rule that is no guarantee, on the calibrated probabilities of held-out rows.
    pub fn fit(&self, held_out: &Scores<'_>, labels: &[usize]) -> Result<Policy> {
        let rows = matches!(self, Self::Coverage(_)).then(|| HeldOut::new(held_out.view(), labels));
        Ok(self
            .tune(Policy::default(), held_out.classes(), rows.transpose()?.as_ref(), None)?
            .policy)
    }

    /// Fits any rule, given calibration rows as well. See [`tune`](Self::tune).
    pub fn certify(
        &self,
        held_out: &Scores<'_>,
        held_out_labels: &[usize],
        calibration: &Scores<'_>,
        calibration_labels: &[usize],
    ) -> Result<Policy> {
        let guide = HeldOut::new(held_out.view(), held_out_labels)?;
        let calibration = HeldOut::new(calibration.view(), calibration_labels)?;
        Ok(self
            .tune(Policy::default(), held_out.classes(), Some(&guide), Some(&calibration))?
            .policy)
    }

    /// Fits any rule, with the costs of `start` and its way with unfamiliar rows.
    ///
    /// A coverage and a max error need `held_out` rows, and a guarantee needs `calibration` rows. It
    /// holds only if those were drawn at random from independent rows, have fitted nothing (the
    /// confidence included), and nothing is refitted afterwards. The held-out rows then only guide
    /// the search for a threshold.
    pub fn tune(
        &self,
        start: Policy,
        classes: usize,
        held_out: Option<&HeldOut<'_>>,
        calibration: Option<&HeldOut<'_>>,
    ) -> Result<Tuned> {
        let start = Policy::new(start.costs).rejecting_unfamiliar(start.rejects_unfamiliar);
        self.check(classes, start.costs.is_some())?;
        let given = held_out.iter().chain(&calibration).map(|rows| rows.scores().classes());
        for found in given.chain(start.costs.as_ref().map(|costs| costs.classes())) {
            check_count("classes", classes, found)?;
        }
        let (held_out, loosest) = (held_out.ok_or(Error::NoRows), start.least_certainty());
        let calibration = match calibration {
            Some(rows) if rows.weights().is_some() => Err(Error::WeightedCalibration),
            rows => rows.ok_or(Error::NeedsCalibration),
        };
        let certainty = |&confidence: &f64| match &start.costs {
            Some(costs) if confidence > 0.0 => -costs.at_confidence(confidence) as f32,
            Some(_) => loosest,
            None => confidence as f32,
        };
        let mut shortfalls = Vec::new();
        let acceptance = match *self {
            Self::AcceptAll | Self::Coverage(1.0) => Acceptance::Threshold(loosest),
            Self::Threshold(threshold) => Acceptance::Threshold(certainty(&threshold)),
            Self::ClassThresholds(ref each) => {
                Acceptance::ClassThresholds(each.iter().map(certainty).collect())
            }
            Self::Coverage(share) => Acceptance::Threshold(
                Ranking::under(&start, held_out?).at_coverage(share).threshold,
            ),
            Self::Cost(cost) if start.costs.is_some() => Acceptance::Threshold(-cost as f32),
            Self::Cost(cost) => Acceptance::Threshold((1.0 - cost) as f32),
            Self::MaxError { error, delta } => {
                let (calibration, guide) =
                    (Ranking::under(&start, calibration?), Vec::from_iter(start.judge(held_out?)));
                let threshold = Target { error, delta, loosest }.certify(&guide, &calibration);
                Acceptance::Threshold(threshold.map_err(|it| Error::Uncertified(Box::new(it)))?)
            }
            Self::ClassMaxError { error, delta } => {
                let (calibration, guide) = (calibration?, held_out?);
                let each =
                    Target { error, delta, loosest }.certify_each(&start, guide, calibration);
                shortfalls = each.iter().cloned().filter_map(Result::err).collect();
                if shortfalls.len() == classes {
                    return Err(Error::UncertifiedClasses(shortfalls));
                }
                Acceptance::ClassThresholds(
                    each.into_iter().map(|it| it.unwrap_or(f32::MAX)).collect(),
                )
            }
            Self::MinRecall { class, recall, delta } => Acceptance::Recall {
                class,
                cut: min_recall::cut(&start, calibration?, class, recall, delta)?,
            },
            Self::Sets { level, per_class } => {
                Acceptance::Sets(sets::cuts(&start, calibration?, level, per_class))
            }
        };
        Ok(Tuned { policy: Policy { acceptance, ..start }, shortfalls })
    }

    /// The rule in words, with its class called by name.
    pub fn describe(&self, classes: &[String]) -> String {
        match self {
            Self::MinRecall { class, recall, delta } if *class < classes.len() => {
                format!(
                    "min recall {recall} for {} at delta {delta}",
                    classes[*class].escape_debug()
                )
            }
            rule => rule.to_string(),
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
            Self::ClassMaxError { error, delta } => {
                write!(f, "max error {error} for each class at delta {delta}")
            }
            Self::MinRecall { class, recall, delta } => {
                write!(f, "min recall {recall} for class {class} at delta {delta}")
            }
            Self::Sets { level, per_class: false } => write!(f, "sets at level {level}"),
            Self::Sets { level, per_class: true } => {
                write!(f, "sets at level {level} for each class")
            }
        }
    }
}
