//! What can go wrong.

use decifuse_core::{Miscount, UnknownName};
use decifuse_numeric::probability::Fault;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why profiles cannot be made, or fused, or learnt from. Members and rows are counted from zero.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error("member {member}, row {row} (counting from 0): {fault}")]
    NotProbabilities { member: usize, row: usize, fault: Fault },
    #[error("there are no members to fuse")]
    NoMembers,
    #[error("fusion needs at least two classes, but there are {classes}")]
    TooFewClasses { classes: usize },
    #[error("member {member} holds {values} values, which are not whole rows of {classes} classes")]
    PartialRow { member: usize, values: usize, classes: usize },
    #[error(
        "member {member} has {rows} rows but member 0 has {expected}; \
         every member must predict the same samples"
    )]
    UnequalRows { member: usize, rows: usize, expected: usize },
    #[error(transparent)]
    Count(#[from] Miscount),
    #[error(transparent)]
    Weight(#[from] decifuse_core::BadWeight),
    #[error("there is no {what} {index}: they are counted from 0, and there are {count}")]
    OutOfRange { what: &'static str, index: usize, count: usize },
    #[error("cannot keep {count} members; choose from 1 to {members}")]
    SelectionSize { count: usize, members: usize },
    #[error("`stacking` could not be fitted: {reason}")]
    Solver { reason: String },
    #[error("there are no rows to learn from")]
    NoRows,
    #[error("row {row} (counting from 0) has a feature that is not finite; impute or remove it")]
    FeatureNotFinite { row: usize },
    #[error("`{method}` learns from labelled rows; fit it, or use a fixed rule such as `sum`")]
    NeedsTraining { method: String },
    #[error(
        "`{method}` finds neighbours by their features, and was given only predictions; \
         supply the features, or use `knop`, which needs none"
    )]
    NeedsFeatures { method: String },
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    #[error("`{parameter}` must be {requirement}, but it is {value}")]
    Parameter { parameter: &'static str, requirement: &'static str, value: String },
    #[error(
        "`{method}` would need {values} numbers for these members and classes, and the limit is \
         {limit}; use fewer members, or a method such as `greedy`"
    )]
    TooLarge { method: String, values: usize, limit: usize },
    #[error("`{method}` gave {value} for row {row}; it must give finite numbers, none negative")]
    CustomOutput { method: String, row: usize, value: f32 },
    #[error("`{method}` is your own code, so it cannot be saved; use a built-in method to save")]
    NotSavable { method: String },
}

impl Error {
    pub(crate) fn unless_below(what: &'static str, indices: &[usize], count: usize) -> Result<()> {
        let stray = indices.iter().find(|&&index| index >= count);
        stray.map_or(Ok(()), |&index| Err(Self::OutOfRange { what, index, count }))
    }

    pub(crate) fn parameter(
        parameter: &'static str,
        requirement: &'static str,
        value: impl std::fmt::Debug,
    ) -> Self {
        Self::Parameter { parameter, requirement, value: format!("{value:?}") }
    }
}
