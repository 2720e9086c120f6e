use std::path::PathBuf;

use decifuse_reject::Shortfall;

use crate::FileError;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an ensemble could not be fitted, used, saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(transparent)]
    Data(#[from] decifuse_data::Error),
    #[error(transparent)]
    Learners(#[from] decifuse_learners::Error),
    #[error(transparent)]
    Fusion(#[from] decifuse_fusion::Error),
    #[error(transparent)]
    Reject(#[from] decifuse_reject::Error),
    #[error(transparent)]
    Linfa(#[from] linfa::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: {cause}", path.display())]
    Load { path: PathBuf, cause: FileError },
    #[error("{shortfall}{}", rows_needed.map_or_else(String::new, |rows| format!(", or {rows} labelled rows in all")))]
    Uncertified { shortfall: Box<Shortfall>, rows_needed: Option<usize> },
    #[error("expected {expected} {what}, but found {found}")]
    Count { what: &'static str, expected: usize, found: usize },
    #[error("nothing can be held out from only one {0}; give at least two")]
    TooFew(&'static str),
    #[error(
        "{members} members × {rows} held-out rows × {classes} classes are more than 10⁹ probabilities, \
         which is the limit; check that the target is the right column, or use fewer rows or members"
    )]
    TooManySupports { members: usize, rows: usize, classes: usize },
    #[error("the fit was stopped")]
    Stopped,
    #[error("every label is {0:?}, so there is only one class and nothing to decide")]
    OneClass(String),
    #[error(
        "a guarantee assumes independent rows, which grouped, time-ordered or weighted rows are not; \
         use a threshold, a coverage or a reject cost"
    )]
    DependentRows,
    #[error(
        "the calibration share must be above 0 and leave at least two rows to train on, and {0} does not"
    )]
    CalibrationShare(f64),
    #[error("{0} and {1} are different reject rules; give one")]
    TwoRules(&'static str, &'static str),
    #[error("{option} applies only with {rule}")]
    StrayOption { option: &'static str, rule: &'static str },
    #[error("the thresholds must name each class once, and the classes are {0:?}")]
    ClassThresholds(Vec<String>),
    #[error(
        "this model fuses saved predictions, so it needs its members' predictions and not features"
    )]
    NeedsPredictions,
    #[error("this model has its own members, so it needs features and not saved predictions")]
    NeedsFeatures,
    #[error(
        "the predictions are from {found:?}, but the model's members are {expected:?}; give them in that order"
    )]
    Members { expected: Vec<String>, found: Vec<String> },
}

pub(crate) fn check_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::Count { what, expected, found }) }
}
