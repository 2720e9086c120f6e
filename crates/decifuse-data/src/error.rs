//! What can go wrong, and where.

use std::collections::TryReserveError;
use std::{fmt, io};

use decifuse_core::Miscount;
use decifuse_numeric::probability::Fault;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with the file and the row that it concerns.
#[derive(Debug, thiserror::Error)]
pub struct Error(Box<Located>);

#[derive(Debug)]
struct Located {
    file: Option<String>,
    place: Option<Place>,
    kind: ErrorKind,
}

/// The cause of an [`Error`]. Messages name the command-line form of the option that helps.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ErrorKind {
    #[error("{0}")]
    Io(io::Error),
    #[error("more than {most} {what}, which is the limit")]
    Limit { what: &'static str, most: u64 },
    #[error("there is not enough memory to hold it; use fewer rows or columns")]
    Memory,
    #[error("this is not valid {format}: {reason}")]
    Malformed { format: &'static str, reason: String },
    #[error("{what} cannot be read; {remedy}")]
    Unsupported { what: String, remedy: &'static str },
    #[error("this is not a table of text; if it is, name its encoding, as in --encoding utf-16le")]
    Binary,
    #[error(
        "this is not {0} text; name its encoding with --encoding, such as windows-1252, windows-1251 or shift_jis"
    )]
    Undecodable(&'static str),
    #[error("{option} cannot be {value:?}; give {expected}")]
    BadOption { option: &'static str, value: String, expected: String },
    #[error("there are no rows of data")]
    NoRows,
    #[error(
        "the table has {expected} columns, but this row has {found}; mend \
         the row, or give --delimiter or \
         --skip-lines if the layout was misjudged"
    )]
    RowLength { found: usize, expected: usize },
    #[error("a quotation mark opens a cell and is not closed at its end")]
    OpenQuote,
    #[error("{0:?} could be column names or data; give --header or --no-header")]
    AmbiguousHeader(String),
    #[error(
        "{value:?} in column {column:?} could have a decimal mark or a thousands mark; give \
         --decimal comma or --decimal point"
    )]
    AmbiguousNumber { column: String, value: String },
    #[error(
        "{value:?} in column {column:?} could have the day or the month first; give --date-order \
         day-first or --date-order month-first"
    )]
    AmbiguousDate { column: String, value: String },
    #[error(
        "in column {column:?}, {later}, but {earlier}; write them alike, or give {option} to say how \
         to read those that could be either"
    )]
    TwoConventions { column: String, later: String, earlier: String, option: &'static str },
    #[error(
        "column {column:?} {}, so {value} could be a percentage or a fraction; write it as it was \
         in training",
        if *has_signs { "has percent signs that it lacked in training" } else { "lacks the percent signs that it had in training" }
    )]
    AmbiguousPercent { column: String, value: String, has_signs: bool },
    #[error("{option} names {name:?}, which is not a column; {hint}")]
    UnknownColumn { option: &'static str, name: String, hint: String },
    #[error("column {0:?} is given two roles; check --target, --group, --time and --ignore")]
    TwoRoles(String),
    #[error("the model needs the column {name:?}, which is absent; {hint}")]
    AbsentColumn { name: String, hint: String },
    #[error("columns are matched by position, and the model needs {expected}, not {found}")]
    ColumnCount { found: usize, expected: usize },
    #[error("column {column:?} should hold {expected}, but holds {value:?}")]
    WrongType { column: String, expected: &'static str, value: String },
    #[error("column {column:?} is blank here, and {role} cannot be missing; fill it in")]
    Blank { column: String, role: &'static str },
    #[error("{0}")]
    Shape(String),
    #[error(
        "no column is left to learn from; check --delimiter and --ignore, or name one with --keep"
    )]
    NoFeatures,
    #[error("no row has a label in column {0:?}; name the column of labels with --target")]
    NoLabels(String),
    #[error(
        "the target {column:?} has one class only, {class:?}, and at least two are needed; if it \
         is the wrong column, give --target"
    )]
    OneClass { column: String, class: String },
    #[error(
        "the target {column:?} is continuous ({distinct} different numbers, such as {example}), \
         not a class label; name the column of labels with --target, or give --categorical \
         {column:?} if these are classes"
    )]
    ContinuousTarget { column: String, distinct: usize, example: String },
    #[error(
        "the target {column:?} has {distinct} different values in {rows} rows, so it is not a \
         class label; name the column of labels with --target, or give --categorical {column:?} \
         if these are classes"
    )]
    UniqueTarget { column: String, distinct: usize, rows: usize },
    #[error(
        "the last column, {column:?}, holds {distinct} different dates, so it is hardly the target; \
         name the column of labels with --target"
    )]
    DateTarget { column: String, distinct: usize },
    #[error("{0} is not a probability; save the probability of each class")]
    NotProbability(String),
    #[error(
        "the row is empty or NaN, and only a rule that needs no training can leave a member out of \
         a row; fill it in, or remove the row from every file"
    )]
    Skipped,
    #[error(transparent)]
    NotProbabilities(Fault),
    #[error(transparent)]
    Count(#[from] Miscount),
    #[error(
        "it ends at row {rows}, but {other} at row {other_rows}; every file needs the same rows{}",
        if rows.abs_diff(*other_rows) == 1 { " (try --header or --no-header)" } else { "" }
    )]
    UnequalRows { rows: u64, other: String, other_rows: u64 },
    #[error(
        "the id is {id:?}, but {other} has {other_id:?} there; put the rows in one order, or give \
         --ignore-ids to match them by position"
    )]
    UnequalIds { id: String, other: String, other_id: String },
    #[error("{name:?} is not one of the classes ({classes}); use the same names in every file")]
    UnknownClass { name: String, classes: String },
    #[error(
        "it has probabilities for {found} unnamed classes, but there are {expected} ({classes}); \
         name them with --classes, or save a table with a column named after each class"
    )]
    ClassCount { found: usize, expected: usize, classes: String },
    #[error("{what} {name:?} appears twice; keep one")]
    Duplicate { what: &'static str, name: String },
    #[error(
        "the score of {method:?} on {dataset:?} is {found}; fill it in, or leave out the method \
         or the data set"
    )]
    BadScore { method: String, dataset: String, found: String },
    #[error("this is the input {0}, which would be overwritten; write to another file")]
    OutputIsInput(String),
}

/// A row, counted from one without the header, and the line of the file that it starts on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    Line(u64),
    Row(u64),
    Both { row: u64, line: u64 },
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// Names the file, unless one is named already.
    pub(crate) fn in_file(mut self, name: &str) -> Self {
        self.0.file.get_or_insert_with(|| name.to_owned());
        self
    }
}

impl ErrorKind {
    pub(crate) fn at(self, place: Place) -> Error {
        Error(Box::new(Located { file: None, place: Some(place), kind: self }))
    }

    pub(crate) fn in_file(self, name: &str) -> Error {
        Error::from(self).in_file(name)
    }

    pub(crate) fn malformed(format: &'static str, reason: impl ToString) -> Self {
        Self::Malformed { format, reason: reason.to_string() }
    }
}

/// Runs `work`, and names `file` in any error from it.
pub(crate) fn in_file<T>(file: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(|error| error.in_file(file))
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Located { file: None, place: None, kind }))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(ErrorKind::Io).into()
    }
}

impl From<Miscount> for Error {
    fn from(error: Miscount) -> Self {
        ErrorKind::Count(error).into()
    }
}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        ErrorKind::Memory.into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Located { file, place, kind } = &*self.0;
        match (file, place) {
            (Some(file), Some(place)) => write!(f, "{file}, {place}: {kind}"),
            (Some(file), None) => write!(f, "{file}: {kind}"),
            (None, Some(place)) => write!(f, "{place}: {kind}"),
            (None, None) => write!(f, "{kind}"),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Both { row, line } if row != line => write!(f, "row {row} (line {line})"),
            Self::Row(row) | Self::Both { row, .. } => write!(f, "row {row}"),
        }
    }
}
