use decifuse_reject::{Acceptance, Outcome};
use serde::Serialize;

use crate::{Classes, Confidence, Ensemble, MemberSummary, Rule, Settings};

#[derive(Serialize)]
struct Overview<'a> {
    target: Option<&'a str>,
    classes: &'a Classes,
    columns: Option<&'a [String]>,
    training_rows: usize,
    calibration_rows: usize,
    members: &'a [MemberSummary],
    combiner: &'a str,
    confidence: Confidence,
    rule: &'a Rule,
    gate: &'a Acceptance,
    error: f64,
    #[serde(flatten)]
    outcome: Shares,
    trade_off: Vec<Shares>,
    notes: Vec<String>,
    settings: &'a Settings,
}

#[derive(Serialize)]
struct Shares {
    coverage: f64,
    selective_error: Option<f64>,
}

impl Ensemble {
    /// The model's settings and summary, as `decifuse inspect --json` and Python give them.
    /// `spell` writes the options that its notes name.
    pub fn overview(&self, spell: fn(&str) -> String) -> impl Serialize {
        let summary = self.summary();
        let shares = |outcome: Outcome| Shares {
            coverage: outcome.coverage(),
            selective_error: outcome.selective_error(),
        };
        Overview {
            target: summary.target.as_deref(),
            classes: self.classes(),
            columns: self.encoder().map(|encoder| encoder.columns()),
            training_rows: summary.training_rows,
            calibration_rows: summary.calibration_rows,
            members: &summary.members,
            combiner: self.fuser().name(),
            confidence: self.confidence(),
            rule: &summary.rule,
            gate: &self.policy().acceptance,
            error: summary.error,
            outcome: shares(summary.outcome),
            trade_off: summary.trade_off.iter().map(|point| shares(point.outcome)).collect(),
            notes: summary.notes.iter().map(|note| note.spelt(spell)).collect(),
            settings: self.settings(),
        }
    }
}
