use std::io;
use std::path::PathBuf;

use decifuse_core::{Miscount, Stopped, UnknownName};
use decifuse_reject::{RecallShortfall, Shortfall};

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
    #[error("no class has a guarantee.\n{0}")]
    UncertifiedClasses(String),
    #[error("for {class:?}, {shortfall}{}", if shortfall.unfamiliar_rows > 0 { ". With --answer-unfamiliar no row is rejected" } else { "" })]
    UncertifiedRecall { class: String, shortfall: Box<RecallShortfall> },
    #[error("every row's weight is zero")]
    NoWeight,
    #[error("{0} needs labelled rows that the model has not seen; give some")]
    NeedsLabelledRows(String),
    #[error(
        "the model was fitted on {:.0}% of these rows, and would look better on them than it is; give \
         labelled rows that it has not seen", 100.0 * .0
    )]
    SeenRows(f64),
    #[error(transparent)]
    Count(#[from] Miscount),
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    #[error("{0}")]
    Settings(String),
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("nothing can be held out from only one {0}; give at least two")]
    TooFew(&'static str),
    #[error(
        "{members} members × {rows} held-out rows × {classes} classes are more than 10⁹ probabilities, \
         which is the limit; check that the target is the right column, or use fewer rows or members"
    )]
    TooManySupports { members: usize, rows: usize, classes: usize },
    #[error(transparent)]
    Stopped(#[from] Stopped),
    #[error(
        "the columns of the member {member:?} have no names, and fit the labels far better as {}; \
         say which class each is with --classes, or head them with their classes",
        order.join(",")
    )]
    ColumnOrder { member: String, order: Vec<String> },
    #[error("every label is {0:?}, so there is only one class and nothing to decide")]
    OneClass(String),
    #[error(
        "a guarantee assumes independent rows, which grouped or time-ordered rows are not; \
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
        "this model needs both the features and its members' predictions; use it from Python or Rust"
    )]
    NeedsBoth,
    #[error(
        "the predictions are from {found:?}, but the model's members are {expected:?}; give them in that order"
    )]
    Members { expected: Vec<String>, found: Vec<String> },
}

/// Why bytes are not a model that can be loaded, or a model cannot be written as bytes.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum FileError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("this is not a decifuse model; `decifuse fit` makes one")]
    NotAModel,
    #[error("the model has format version {0}, and this build reads up to 2; upgrade decifuse")]
    Newer(u32),
    #[error("the model was written by decifuse {release}, and holds {part}; upgrade decifuse")]
    UnknownPart { release: String, part: String },
    #[error("the model is cut short; copy it again, or fit it again")]
    Truncated,
    #[error("the model is damaged ({0}); copy it again, or fit it again")]
    Damaged(String),
    #[error("the model is larger than the limit of 4 GiB; use a smaller pool")]
    TooLarge,
}
