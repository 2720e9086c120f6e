//! How a [`Method`] is written in TOML or JSON.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Error, Method, Reading, Result, Voting};

/// A method's name, beside every parameter that any method has.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    weights: Option<Vec<f32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reading: Option<Reading>,
    #[serde(skip_serializing_if = "Option::is_none")]
    betas: Option<[f32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    multipliers: Option<[f32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rounds: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    penalty: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    k: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    voting: Option<Voting>,
}

impl Settings {
    /// Swaps each parameter that the method has with the setting of that name, if there is one.
    fn exchange(&mut self, method: &mut Method) {
        use Method::*;
        match method {
            WeightedSum { weights } | WeightedVote { weights } => {
                std::mem::swap(weights, &mut self.weights);
            }
            Greedy { rounds } => std::mem::swap(rounds, &mut self.rounds),
            Stacking { penalty } => std::mem::swap(penalty, &mut self.penalty),
            Mcv(mcv) => {
                take_or_give(&mut mcv.reading, &mut self.reading);
                take_or_give(&mut mcv.betas, &mut self.betas);
                take_or_give(&mut mcv.multipliers, &mut self.multipliers);
            }
            Ola(it) | Lca(it) | KnoraE(it) | KnoraU(it) | DesP(it) | MetaDes(it) | Knop(it) => {
                take_or_give(&mut it.k, &mut self.k);
                take_or_give(&mut it.voting, &mut self.voting);
            }
            _ => {}
        }
    }

    fn given(&self) -> impl Iterator<Item = &'static str> + use<> {
        let given = [
            ("weights", self.weights.is_some()),
            ("reading", self.reading.is_some()),
            ("betas", self.betas.is_some()),
            ("multipliers", self.multipliers.is_some()),
            ("rounds", self.rounds.is_some()),
            ("penalty", self.penalty.is_some()),
            ("k", self.k.is_some()),
            ("voting", self.voting.is_some()),
        ];
        given.into_iter().filter_map(|(name, given)| given.then_some(name))
    }
}

fn take_or_give<T: Copy>(parameter: &mut T, setting: &mut Option<T>) {
    match setting.take() {
        Some(value) => *parameter = value,
        None => *setting = Some(*parameter),
    }
}

impl TryFrom<NameOrTable> for Method {
    type Error = Error;

    fn try_from(NameOrTable(mut settings): NameOrTable) -> Result<Self> {
        let mut method: Self = settings.name.parse()?;
        let given: Vec<_> = settings.given().collect();
        settings.exchange(&mut method);
        // A setting that the method has took its place; one still here is foreign to it.
        if let Some(parameter) = settings.given().find(|name| given.contains(name)) {
            return Err(Error::UnknownParameter { method: settings.name, parameter });
        }
        method.check()?;
        Ok(method)
    }
}

impl From<Method> for Settings {
    fn from(mut method: Method) -> Self {
        let mut settings = Self { name: method.to_string(), ..Self::default() };
        settings.exchange(&mut method);
        settings
    }
}

/// Settings, read from a table or from a bare name.
pub struct NameOrTable(Settings);

impl<'de> Deserialize<'de> for NameOrTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Either).map(Self)
    }
}

struct Either;

impl<'de> Visitor<'de> for Either {
    type Value = Settings;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a combiner's name, or a table with a `name` and its parameters")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Settings, E> {
        Ok(Settings { name: name.into(), ..Settings::default() })
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Settings, A::Error> {
        Settings::deserialize(MapAccessDeserializer::new(table))
    }
}
