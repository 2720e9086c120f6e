//! What can go wrong in building, fitting and using a pool.

use decifuse_core::{Miscount, Stopped, UnknownName};
use decifuse_numeric::probability::Fault;

/// An error from a learner or a pool.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("there are {rows} rows of {columns} features; training needs at least one of each")]
    Empty { rows: usize, columns: usize },
    #[error(transparent)]
    Count(#[from] Miscount),
    #[error("feature {column} of row {row} is {value}; impute or remove such values")]
    NotFinite { row: usize, column: usize, value: f32 },
    #[error(
        "some members read only numbers and categories, and there are none; the pool `standard` reads text"
    )]
    NoDenseFeatures,
    #[error("`{0}` does not average its folds")]
    NotAveraged(String),
    #[error("there are {0} classes; classification needs at least two")]
    TooFewClasses(usize),
    #[error("row {row} has the label {label}, but labels must be below the class count, {classes}")]
    Label { row: usize, label: usize, classes: usize },
    #[error(transparent)]
    Weight(#[from] decifuse_core::BadWeight),
    #[error("`{setting}` of `{learner}` is {value}, but must be {expected}")]
    Setting { learner: &'static str, setting: &'static str, value: String, expected: &'static str },
    #[error("`{member}` cannot be fitted on {rows} rows: {reason}; {REMEDY}")]
    TooLarge { member: String, rows: usize, reason: String },
    #[error("{0}; or give a pool file")]
    UnknownPool(UnknownName),
    #[error("`{member}` asks for the column `{column}`, which is not a feature{}", hint(.suggestion))]
    UnknownColumn { member: String, column: String, suggestion: Option<String> },
    #[error("the pool has no members; list at least one")]
    NoMembers,
    #[error("two members are called `{0}`; give one of them a `name`")]
    DuplicateMember(String),
    #[error("there is no member {index} among {members}")]
    NoSuchMember { index: usize, members: usize },
    #[error("`{member}`, row {row}: {fault}")]
    NotProbabilities { member: String, row: usize, fault: Fault },
    #[error("`{0}` is a learner of your own; only built-in learners can be saved")]
    NotSavable(String),
    #[error("{0}")]
    Damaged(&'static str),
    #[error(transparent)]
    Stopped(#[from] Stopped),
    /// An error from a user's own learner, or from a library behind a built-in one.
    #[error(transparent)]
    Other(#[from] Box<dyn std::error::Error + Send + Sync>),
}

const REMEDY: &str = "use the pool `standard`, or set `max-rows` for it in a pool file";

fn hint(suggestion: &Option<String>) -> String {
    suggestion.as_ref().map_or_else(String::new, |name| format!(" (did you mean `{name}`?)"))
}

/// Refuses a learner's setting unless it `is_valid`.
pub(crate) fn require(
    is_valid: bool,
    learner: &'static str,
    setting: &'static str,
    value: impl std::fmt::Debug,
    expected: &'static str,
) -> Result<(), Error> {
    if is_valid {
        return Ok(());
    }
    Err(Error::Setting { learner, setting, value: format!("{value:?}"), expected })
}

pub(crate) fn require_share(
    learner: &'static str,
    setting: &'static str,
    share: f64,
) -> Result<(), Error> {
    require(share > 0.0 && share <= 1.0, learner, setting, share, "above 0 and at most 1")
}

/// Refuses a loaded model unless it `is_sound`.
pub(crate) fn sound(is_sound: bool, fault: &'static str) -> Result<(), Error> {
    if is_sound { Ok(()) } else { Err(Error::Damaged(fault)) }
}
