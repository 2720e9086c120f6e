use decifuse_reject::{Acceptance, Figures, Outcome};
use serde::Serialize;

use crate::weaknesses::weaknesses;
use crate::{Classes, Confidence, Costs, Ensemble, MemberSummary, Note, Repeats, Rule, Settings};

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
    costs: Option<&'a Costs>,
    rejects_unfamiliar: bool,
    error: f64,
    #[serde(flatten)]
    outcome: Shares,
    trade_off: Vec<Shares>,
    held_out: Option<&'a Figures>,
    repeats: Option<Repeats>,
    weaknesses: Vec<String>,
    notes: Vec<String>,
    sizing: Vec<String>,
    settings: &'a Settings,
}

#[derive(Serialize)]
struct Shares {
    coverage: f64,
    selective_error: Option<f64>,
}

impl Ensemble {
    /// What its held-out figures show that a low error could hide.
    pub fn weaknesses(&self) -> Vec<Note> {
        let figures = self.summary().held_out.iter();
        figures
            .flat_map(|it| weaknesses(it, self.classes().names(), &self.summary().rule))
            .collect()
    }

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
            costs: self.policy().costs.as_ref(),
            rejects_unfamiliar: self.policy().rejects_unfamiliar,
            error: summary.error,
            outcome: shares(summary.outcome),
            trade_off: summary.trade_off.iter().map(|point| shares(point.outcome)).collect(),
            held_out: summary.held_out.as_ref(),
            repeats: summary.repeats,
            weaknesses: self.weaknesses().iter().map(|note| note.spelt(spell)).collect(),
            notes: summary.notes.iter().map(|note| note.spelt(spell)).collect(),
            sizing: summary.sizing.iter().map(|note| note.spelt(spell)).collect(),
            settings: self.settings(),
        }
    }
}
