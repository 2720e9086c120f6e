use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::by_class;
use crate::{Classes, Error, Result, Rule};

/// A reject rule as the command line, Python and experiment files spell it. At most one is set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[cfg_attr(
    feature = "clap",
    command(next_help_heading = "When to abstain (give one; by default, never)")
)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RejectOptions {
    /// Accept a confidence of at least this; or CLASS=T,.. for each class
    #[cfg_attr(feature = "clap", arg(long, value_name = "T", allow_hyphen_values = true))]
    pub threshold: Option<Threshold>,
    /// Answer this share of rows, the most confident
    #[cfg_attr(feature = "clap", arg(long, value_name = "F"))]
    pub coverage: Option<f64>,
    /// The cost of a rejection, relative to that of an error or in the unit of --cost
    #[cfg_attr(feature = "clap", arg(long, value_name = "R"))]
    pub reject_cost: Option<f64>,
    /// Guarantee at most this error among the rows answered
    #[cfg_attr(feature = "clap", arg(long, value_name = "E"))]
    pub max_error: Option<f64>,
    /// Guarantee that this share of one class's rows is answered rightly
    #[cfg_attr(feature = "clap", arg(long, value_name = "CLASS=R", allow_hyphen_values = true))]
    pub min_recall: Option<MinRecall>,
    /// The chance that the max error or the min recall does not hold [default: 0.1]
    #[cfg_attr(feature = "clap", arg(long, value_name = "D"))]
    pub delta: Option<f64>,
    /// Guarantee sets that hold the true class this often; answer where a set has one class
    #[cfg_attr(feature = "clap", arg(long, value_name = "L"))]
    pub set_level: Option<f64>,
    /// Make the max error hold for each answer, or the set level within each class
    #[cfg_attr(feature = "clap", arg(long))]
    pub per_class: bool,
}

/// The least confidence to accept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a number, or a number for each class by name")]
pub enum Threshold {
    /// The same for every class.
    Shared(f64),
    /// One for each class, by name.
    ByClass(BTreeMap<String, f64>),
    /// One for each class, in class order.
    InOrder(Vec<f64>),
}

/// A class, and the share of its rows to find.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "one class by name, with its recall")]
pub enum MinRecall {
    /// The class's place in class order.
    #[allow(missing_docs, reason = "as in `Rule::MinRecall`")]
    ByIndex { class: usize, recall: f64 },
    /// The class's name. There must be only one.
    ByName(BTreeMap<String, f64>),
}

impl RejectOptions {
    /// Whether any option is set.
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    /// The checked rule, for data with these classes.
    pub fn rule(&self, classes: &Classes, has_costs: bool) -> Result<Rule> {
        if self.delta.is_some() && self.max_error.is_none() && self.min_recall.is_none() {
            return Err(Error::StrayOption {
                option: "delta",
                rule: "a max error or a min recall",
            });
        }
        if self.per_class && self.set_level.is_none() && self.max_error.is_none() {
            return Err(Error::StrayOption {
                option: "per-class",
                rule: "a set level or a max error",
            });
        }
        let (delta, per_class) = (self.delta.unwrap_or(Rule::DEFAULT_DELTA), self.per_class);
        let max_error = |error| {
            if per_class {
                Rule::ClassMaxError { error, delta }
            } else {
                Rule::MaxError { error, delta }
            }
        };
        let rules = [
            ("a threshold", self.threshold.as_ref().map(|each| each.rule(classes)).transpose()?),
            ("a coverage", self.coverage.map(Rule::Coverage)),
            ("a reject cost", self.reject_cost.map(Rule::Cost)),
            ("a max error", self.max_error.map(max_error)),
            (
                "a min recall",
                self.min_recall.as_ref().map(|it| it.rule(classes, delta)).transpose()?,
            ),
            ("a set level", self.set_level.map(|level| Rule::Sets { level, per_class })),
        ];
        let mut given = rules.into_iter().filter_map(|(name, rule)| Some((name, rule?)));
        let (first, rule) = given.next().unwrap_or_default();
        if let Some((second, _)) = given.next() {
            return Err(Error::TwoRules(first, second));
        }
        rule.check(classes.count(), has_costs)?;
        Ok(rule)
    }
}

impl Threshold {
    fn rule(&self, classes: &Classes) -> Result<Rule> {
        let by_name = match self {
            Self::Shared(threshold) => return Ok(Rule::Threshold(*threshold)),
            Self::InOrder(each) => return Ok(Rule::ClassThresholds(each.clone())),
            Self::ByClass(by_name) => by_name,
        };
        let by_index: BTreeMap<_, _> = by_name
            .iter()
            .filter_map(|(name, &least)| Some((classes.index(name)?, least)))
            .collect();
        if by_index.len() != classes.count() || by_name.len() != classes.count() {
            return Err(Error::ClassThresholds(classes.names().to_vec()));
        }
        Ok(Rule::ClassThresholds(by_index.into_values().collect()))
    }
}

impl MinRecall {
    fn rule(&self, classes: &Classes, delta: f64) -> Result<Rule> {
        let (class, recall) = match self {
            Self::ByIndex { class, recall } => (*class, *recall),
            Self::ByName(named) => {
                let mut given = by_class::in_order(named, classes)?.into_iter().enumerate();
                let one = given
                    .find_map(|(class, recall)| Some((class, *recall?)))
                    .filter(|_| named.len() == 1);
                one.ok_or_else(|| {
                    Error::Settings("a min recall is for one class; for several, give costs".into())
                })?
            }
        };
        Ok(Rule::MinRecall { class, recall, delta })
    }
}

impl FromStr for MinRecall {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        by_class::parse(text)
            .map(Self::ByName)
            .ok_or_else(|| Error::Settings("give CLASS=R, such as fraud=0.9".into()))
    }
}

impl From<Rule> for RejectOptions {
    fn from(rule: Rule) -> Self {
        let mut options = Self::default();
        match rule {
            Rule::AcceptAll => {}
            Rule::Threshold(least) => options.threshold = Some(Threshold::Shared(least)),
            Rule::ClassThresholds(each) => options.threshold = Some(Threshold::InOrder(each)),
            Rule::Coverage(share) => options.coverage = Some(share),
            Rule::Cost(cost) => options.reject_cost = Some(cost),
            Rule::MaxError { error, delta } => {
                (options.max_error, options.delta) = (Some(error), Some(delta))
            }
            Rule::ClassMaxError { error, delta } => {
                (options.max_error, options.delta, options.per_class) =
                    (Some(error), Some(delta), true)
            }
            Rule::MinRecall { class, recall, delta } => {
                (options.min_recall, options.delta) =
                    (Some(MinRecall::ByIndex { class, recall }), Some(delta))
            }
            Rule::Sets { level, per_class } => {
                (options.set_level, options.per_class) = (Some(level), per_class)
            }
        }
        options
    }
}

impl FromStr for Threshold {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let threshold = text
            .parse()
            .ok()
            .map(Self::Shared)
            .or_else(|| by_class::parse(text).map(Self::ByClass));
        threshold.ok_or_else(|| Error::Settings("give a number, or CLASS=T for each class".into()))
    }
}
