use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Classes, Error, Result, Rule};

/// A reject rule as the command line, Python and experiment files spell it. At most one is set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct RejectOptions {
    /// See [`Rule::Threshold`] and [`Rule::ClassThresholds`].
    pub threshold: Option<Threshold>,
    /// See [`Rule::Coverage`].
    pub coverage: Option<f64>,
    /// See [`Rule::Cost`].
    pub reject_cost: Option<f64>,
    /// See [`Rule::MaxError`].
    pub max_error: Option<f64>,
    /// The `delta` of `max_error`.
    pub delta: Option<f64>,
    /// See [`Rule::Sets`].
    pub set_level: Option<f64>,
    /// Whether `set_level` must hold within each class.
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
}

impl RejectOptions {
    /// The checked rule, for data with these classes.
    pub fn rule(&self, classes: &Classes) -> Result<Rule> {
        if self.delta.is_some() && self.max_error.is_none() {
            return Err(Error::StrayOption { option: "delta", rule: "a max error" });
        }
        if self.per_class && self.set_level.is_none() {
            return Err(Error::StrayOption { option: "per-class", rule: "a set level" });
        }
        let (delta, per_class) = (self.delta.unwrap_or(Rule::DEFAULT_DELTA), self.per_class);
        let rules = [
            ("a threshold", self.threshold.as_ref().map(|each| each.rule(classes)).transpose()?),
            ("a coverage", self.coverage.map(Rule::Coverage)),
            ("a reject cost", self.reject_cost.map(Rule::Cost)),
            ("a max error", self.max_error.map(|error| Rule::MaxError { error, delta })),
            ("a set level", self.set_level.map(|level| Rule::Sets { level, per_class })),
        ];
        let mut given = rules.into_iter().filter_map(|(name, rule)| Some((name, rule?)));
        let (first, rule) = given.next().unwrap_or_default();
        if let Some((second, _)) = given.next() {
            return Err(Error::TwoRules(first, second));
        }
        rule.check(classes.count())?;
        Ok(rule)
    }
}

impl Threshold {
    fn rule(&self, classes: &Classes) -> Result<Rule> {
        let by_name = match self {
            Self::Shared(threshold) => return Ok(Rule::Threshold(*threshold)),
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
