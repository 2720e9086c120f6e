//! The options of a fit, as every interface gives them.

mod by_class;
mod costs;
mod reject;
mod toml_file;

use std::path::PathBuf;

use decifuse_core::UnknownName;
use serde::de::value::MapDeserializer;
use serde::de::{self, IntoDeserializer};
use serde::{Deserialize, Serialize};

pub use self::costs::{ClassCosts, CostMatrix, CostOptions};
pub use self::reject::{MinRecall, RejectOptions, Threshold};
pub use self::toml_file::{explain, parse_toml, read_pool, read_toml};
use crate::{Classes, Confidence, Costs, Error, Method, Policy, Result, Rule, Selection};

/// The options of a fit. The command line, Python and experiment files fill this, a model stores it,
/// and an experiment's cache is keyed by it. What is not set takes its default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None, next_help_heading = "Fitting"))]
#[serde(default, rename_all = "kebab-case")]
pub struct Settings {
    /// The members to fit: a pool's name or file [default: standard]
    #[cfg_attr(feature = "clap", arg(skip))]
    pub pool: Option<PathBuf>,
    /// How to fuse them [default: auto]
    #[cfg_attr(feature = "clap", arg(skip))]
    pub combiner: Option<Method>,
    /// Keep only this many members before fusing
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub select: Option<usize>,
    /// How to choose the members that are kept [default: accuracy]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", requires = "select", value_parser = one_of::<Selection>()))]
    pub selection: Option<Selection>,
    /// How to turn supports into probabilities [default: temperature]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", value_parser = one_of::<Confidence>()))]
    pub confidence: Option<Confidence>,
    /// The share of rows that a guarantee sets aside [default: 0.25]
    #[cfg_attr(feature = "clap", arg(long, value_name = "F"))]
    pub calibration_share: Option<f64>,
    /// The seed of every random choice [default: 0]
    #[cfg_attr(feature = "clap", arg(skip))]
    pub seed: Option<u64>,
    /// Take repeated rows as independent, even where chance does not explain them
    #[cfg_attr(feature = "clap", arg(long))]
    pub independent_rows: bool,
    /// Let a reject rule answer rows that are unlike the training data
    #[cfg_attr(feature = "clap", arg(long))]
    pub answer_unfamiliar: bool,
    /// What mistakes cost.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub costs: CostOptions,
    /// When to abstain.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub reject: RejectOptions,
}

impl Settings {
    /// The name of every option.
    pub fn keys() -> Vec<String> {
        let table = serde_json::json!(Self::default());
        table.as_object().into_iter().flat_map(|table| table.keys().cloned()).collect()
    }

    /// Reads a TOML or JSON table. `other_keys` are suggested too for a key that is unknown.
    pub fn from_table<'de, V, E>(
        table: impl IntoIterator<Item = (String, V)>,
        other_keys: &[&str],
    ) -> Result<Self>
    where
        V: IntoDeserializer<'de, E> + Clone,
        E: de::Error,
    {
        let read = |entries: &[(String, V)]| {
            Self::deserialize(MapDeserializer::new(entries.iter().cloned()))
        };
        let (entries, mut keys) = (Vec::from_iter(table), Self::keys());
        for entry @ (key, _) in &entries {
            if !keys.contains(key) {
                keys.extend(other_keys.iter().map(|&key| key.into()));
                return Err(UnknownName::new("key", key, &keys).into());
            }
            let fault = |error: E| {
                Error::Settings(format!("`{key}`: {}", explain(&error.to_string(), &[])))
            };
            read(std::slice::from_ref(entry)).map_err(fault)?;
        }
        read(&entries).map_err(|error| Error::Settings(error.to_string()))
    }

    /// These settings, with `fallback`'s for those that are not set.
    #[must_use]
    pub fn or(self, fallback: Self) -> Self {
        Self {
            pool: self.pool.or(fallback.pool),
            combiner: self.combiner.or(fallback.combiner),
            select: self.select.or(fallback.select),
            selection: self.selection.or(fallback.selection),
            confidence: self.confidence.or(fallback.confidence),
            calibration_share: self.calibration_share.or(fallback.calibration_share),
            seed: self.seed.or(fallback.seed),
            independent_rows: self.independent_rows || fallback.independent_rows,
            answer_unfamiliar: self.answer_unfamiliar || fallback.answer_unfamiliar,
            costs: if self.costs.is_given() { self.costs } else { fallback.costs },
            reject: if self.reject.is_given() { self.reject } else { fallback.reject },
        }
    }

    /// Without those that act only once the members have given their profiles.
    #[must_use]
    pub fn of_members(self) -> Self {
        let Self { pool, calibration_share, seed, independent_rows, .. } = self;
        Self { pool, calibration_share, seed, independent_rows, ..Self::default() }
    }

    /// The checked reject rule, for data with these classes.
    pub fn rule(&self, classes: &Classes) -> Result<Rule> {
        self.reject.rule(classes, self.costs.is_given())
    }

    /// The policy that `rule` is [tuned](Rule::tune) from.
    pub fn start(&self, rule: &Rule, costs: Option<Costs>) -> Policy {
        Policy::new(costs).rejecting_unfamiliar(*rule != Rule::AcceptAll && !self.answer_unfamiliar)
    }
}

/// Parses one of an enum's names, which `--help` lists.
#[cfg(feature = "clap")]
pub fn one_of<T>() -> impl clap::builder::TypedValueParser<Value = T>
where
    T: strum::VariantNames + std::str::FromStr + Clone + Send + Sync + 'static,
    T::Err: std::error::Error + Send + Sync + 'static,
{
    use clap::builder::{PossibleValuesParser, TypedValueParser};
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}
