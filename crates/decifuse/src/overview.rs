use decifuse_reject::{Gate, Outcome};
use serde::Serialize;

use crate::{Classes, Confidence, Ensemble, MemberSummary, Rule};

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
    gate: &'a Gate,
    error: f64,
    #[serde(flatten)]
    outcome: Shares,
    trade_off: Vec<Shares>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct Shares {
    coverage: f64,
    selective_error: Option<f64>,
}

impl Ensemble {
    /// The model's settings and summary, as `decifuse inspect --json` and Python give them.
    pub fn overview(&self) -> impl Serialize {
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
            gate: self.gate(),
            error: summary.error,
            outcome: shares(summary.outcome),
            trade_off: summary.trade_off.iter().map(|point| shares(point.outcome)).collect(),
            notes: &summary.notes,
        }
    }
}
