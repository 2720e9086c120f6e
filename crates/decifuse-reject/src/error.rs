use decifuse_core::{BadWeight, Miscount, UnknownName};

use crate::{RecallShortfall, Shortfall};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why scores, labels or a rule could not be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("{values} scores do not make rows of {classes} classes")]
    Shape { values: usize, classes: usize },
    #[error(
        "the row at index {row} holds {value}, which is no support; for logits use `Scores::from_logits`"
    )]
    NotASupport { row: usize, value: f32 },
    #[error(transparent)]
    Count(#[from] Miscount),
    #[error("label {label} is out of range for {classes} classes")]
    Label { label: usize, classes: usize },
    #[error("there are no rows to learn from")]
    NoRows,
    #[error("{name} must be {range}, not {value}; give a fraction, such as 0.05 for 5%")]
    Parameter { name: &'static str, range: &'static str, value: f64 },
    #[error(
        "a class's threshold of {threshold} can never act, since the most probable of {classes} classes \
         has at least 1/{classes}; give 0 to accept the class always. A threshold only abstains: to move \
         the decision toward a class takes costs (--cost)"
    )]
    IdleThreshold { threshold: f64, classes: usize },
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    #[error("this rule is a guarantee and needs calibration rows of its own; use `Rule::certify`")]
    NeedsCalibration,
    #[error("{0}")]
    Uncertified(Box<Shortfall>),
    #[error("no class could be certified; for the first, {}", .0[0])]
    UncertifiedClasses(Vec<Shortfall>),
    #[error("{0}")]
    UncertifiedRecall(Box<RecallShortfall>),
    #[error(transparent)]
    Weight(#[from] BadWeight),
    #[error(
        "calibration rows must have equal weights; keep each with a chance in proportion to its weight"
    )]
    WeightedCalibration,
    #[error("a cost must be from {least} to 1e30, not {cost}")]
    Cost { cost: f64, least: &'static str },
    #[error(
        "no mistake costs more than the right answer; give costs, not gains, with a row for each true class"
    )]
    FreeMistakes,
}

impl Error {
    /// Whether a guarantee was refused because the rows do not show it.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::Uncertified(_) | Self::UncertifiedClasses(_) | Self::UncertifiedRecall(_)
        )
    }
}
