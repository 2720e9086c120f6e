use decifuse_reject::{Outcome, Policy, Ranking, RiskPoint};
use serde::{Deserialize, Serialize};

use crate::stages::{CrossFitted, Evidence};
use crate::{Note, Result, Rule};

/// The shares of rows at which [`Summary::trade_off`] is taken.
const COVERAGES: [f64; 3] = [0.9, 0.75, 0.5];

/// How a fit went. Every figure is from rows that the thing measured had not seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Summary {
    /// The column of labels, where there was one.
    pub target: Option<String>,
    /// The rows that the model was fitted on.
    pub training_rows: usize,
    /// The rows that were set aside for a guarantee.
    pub calibration_rows: usize,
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
    /// What the user should know, such as a rare class or a solver that stopped at its cap.
    pub notes: Vec<Note>,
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
    /// The figures that come from held-out rows, for members with these names and weights.
    pub(crate) fn measure(
        members: impl Iterator<Item = (String, f32)>,
        evidence: &Evidence<'_>,
        cross_fitted: &CrossFitted,
        policy: &Policy,
    ) -> Result<Self> {
        let labels = evidence.rows().labels();
        let member = |(member, (name, weight))| {
            let decisions = evidence.profiles().decisions(member);
            let mistakes = decisions.iter().zip(labels).filter(|(decided, label)| decided != label);
            MemberSummary { name, error: mistakes.count() as f64 / labels.len() as f64, weight }
        };
        let decisions = policy.decisions(&cross_fitted.probabilities()?);
        let ranking = Ranking::new(&decisions, labels)?;
        let mut trade_off = COVERAGES.map(|coverage| ranking.at_coverage(coverage)).to_vec();
        trade_off.dedup();
        Ok(Self {
            members: members.enumerate().map(member).collect(),
            error: ranking.at_threshold(0.0).selective_error().unwrap_or_default(),
            outcome: Outcome::new(&decisions, labels)?,
            trade_off,
            ..Self::default()
        })
    }
}
