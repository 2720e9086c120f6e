use std::collections::BTreeMap;

use decifuse_reject::{Figures, HeldOut, Promise};
use serde::Serialize;

use super::Importance;
use crate::{Classes, Note, Policy, Rule};

/// How a fitted model did on new rows. It prints as a few tables, and has a [`page`](Self::page).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Assessment {
    /// The model's classes, which [`Figures::classes`] follow.
    #[serde(rename = "class_names")]
    pub classes: Classes,
    /// Its reject rule.
    pub rule: Rule,
    /// The figures, each with its 95% interval.
    #[serde(flatten)]
    pub figures: Figures,
    /// The held-out figures of its fit, to set beside them.
    pub at_fit: Option<Figures>,
    /// The test of its guarantee, if it has one and the rows have labels.
    pub promise: Option<Promise>,
    /// How far each column has moved from the training data, the furthest first.
    pub shifts: Vec<Shift>,
    /// How much each input matters, if that was asked for.
    pub importance: Vec<Importance>,
    /// What a low error could hide.
    #[serde(skip)]
    pub weaknesses: Vec<Note>,
    /// What else the user should know.
    #[serde(skip)]
    pub notes: Vec<Note>,
    #[serde(skip)]
    pub(super) policy: Policy,
    #[serde(skip)]
    pub(super) confusion: BTreeMap<(usize, usize), u64>,
    #[serde(skip)]
    pub(super) sample: Option<HeldOut<'static>>,
}

/// How far a column has moved.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Shift {
    /// Its name.
    pub column: String,
    /// The share of rows that would need other values for it to look as it did in training.
    pub share: f64,
}

impl Assessment {
    /// Whether the rows show the model's guarantee to be broken.
    pub fn is_broken(&self) -> bool {
        self.promise.is_some_and(|promise| !promise.holds)
    }

    /// What `decifuse score --json` prints. `spell` writes the options that its notes name.
    pub fn overview(&self, spell: fn(&str) -> String) -> serde_json::Value {
        let mut json = serde_json::json!(self);
        for (key, notes) in [("weaknesses", &self.weaknesses), ("notes", &self.notes)] {
            json[key] = notes.iter().map(|note| note.spelt(spell)).collect();
        }
        json
    }
}
