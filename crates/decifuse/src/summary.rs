use decifuse_reject::{Estimate, Figures, HeldOut, Mean, Outcome, Policy, Ranking, RiskPoint};
use serde::{Deserialize, Serialize};

use crate::stages::Rows;
use crate::{Note, Profiles, Rule};

/// The shares of rows at which [`Summary::trade_off`] is taken.
const COVERAGES: [f64; 3] = [0.9, 0.75, 0.5];

/// How a fit went. Every figure is from rows that the thing measured had not seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Summary {
    /// The column of labels, where there was one.
    pub target: Option<String>,
    /// The column of weights, where there was one.
    pub weight: Option<String>,
    /// Whether the rule was fitted on weighted rows, so that any guarantee is about such rows.
    pub is_weighted: bool,
    /// The rows that the model was fitted on.
    pub training_rows: usize,
    /// The rows that a guarantee was certified on.
    pub calibration_rows: usize,
    /// Those of each class.
    pub calibration_class_rows: Vec<usize>,
    /// Every member that was tried.
    pub members: Vec<MemberSummary>,
    /// The reject rule that was asked for.
    pub rule: Rule,
    /// The error if no row is rejected.
    pub error: f64,
    /// What the reject rule did.
    pub outcome: Outcome,
    /// What rejecting a tenth, a quarter and half of the rows would do.
    pub trade_off: Vec<RiskPoint>,
    /// The rest of the figures. A model from 0.1.0 has none.
    pub held_out: Option<Figures>,
    /// Where many rows are there more than once.
    pub repeats: Option<Repeats>,
    /// What the user should know, such as a rare class or a solver that stopped at its cap.
    pub notes: Vec<Note>,
    /// How the pool was fitted to the size of the data, and which members were dropped early.
    pub sizing: Vec<Note>,
}

/// The rows that have a twin: another row with the same features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Repeats {
    /// Their share of the rows.
    pub share: f64,
    /// Whether they were taken for copies, and not for chance.
    pub are_copies: bool,
    /// The error, if no row is rejected, on the other rows.
    pub error_without_twins: Option<f64>,
}

/// One member's part in an ensemble.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MemberSummary {
    /// Its name.
    pub name: String,
    /// Its error alone.
    pub error: f64,
    /// How much it counts. The weights sum to one.
    pub weight: f32,
}

impl Summary {
    /// Counts the calibration rows, which have these labels.
    pub(crate) fn certified_on(self, labels: &[usize], classes: usize) -> Self {
        let mut counts = vec![0; if labels.is_empty() { 0 } else { classes }];
        labels.iter().for_each(|&label| counts[label] += 1);
        Self { calibration_rows: labels.len(), calibration_class_rows: counts, ..self }
    }

    /// Takes the figures of a policy on held-out rows, and the `rows` themselves for the trade-off.
    pub(crate) fn with_figures(
        self,
        figures: Figures,
        policy: &Policy,
        rows: &HeldOut<'_>,
    ) -> Self {
        let value = |figure: Option<Estimate>| figure.map_or(0.0, |it| it.value);
        let (count, accepted) =
            (figures.rows as f64, figures.rows as f64 * value(figures.coverage));
        // Under a coverage, unfamiliar rows would go first.
        let ranking =
            Ranking::under(&Policy::new(policy.costs.clone()).rejecting_unfamiliar(true), rows);
        let mut trade_off = COVERAGES.map(|coverage| ranking.at_coverage(coverage)).to_vec();
        trade_off.dedup();
        Self {
            error: value(figures.error),
            outcome: Outcome {
                rows: count,
                accepted,
                mistakes: accepted * value(figures.selective_error),
            },
            trade_off,
            held_out: Some(figures),
            ..self
        }
    }
}

impl MemberSummary {
    pub(crate) fn measure(
        members: impl Iterator<Item = (String, f32)>,
        profiles: &Profiles,
        rows: &HeldOut<'_>,
    ) -> Vec<Self> {
        let member = |(member, (name, weight))| {
            let decisions = profiles.decisions(member);
            let mistakes = (0..rows.rows()).filter(|&row| decisions[row] != rows.labels()[row]);
            let mistakes: f64 = mistakes.map(|row| f64::from(rows.weight(row))).sum();
            Self { name, error: mistakes / rows.rows() as f64 + 0.0, weight }
        };
        members.enumerate().map(member).collect()
    }
}

impl Repeats {
    /// From this share of rows with a twin, the error without them is given too.
    pub const MANY: f64 = 0.05;

    /// `None` unless many of all the `rows` repeat. `held_out` are the probabilities of those `tested`.
    pub(crate) fn measure(
        rows: &Rows,
        tested: &Rows,
        held_out: &HeldOut<'_>,
        policy: &Policy,
    ) -> Option<Self> {
        let share = rows.repeated()?.iter().filter(|&&it| it).count() as f64 / rows.count() as f64;
        let (are_copies, mut error) = (rows.copies().is_some(), Mean::default());
        if share < Self::MANY && !are_copies {
            return None;
        }
        let each = held_out.scores().iter().zip(tested.repeated()?).enumerate();
        for (row, (probabilities, _)) in each.filter(|(_, (_, is_repeated))| !is_repeated) {
            error.add(
                policy.decide(probabilities).class != held_out.labels()[row],
                held_out.weight(row).into(),
            );
        }
        Some(Self {
            share,
            are_copies,
            error_without_twins: error.estimate(1.0).map(|it| it.value),
        })
    }
}
