//! How a file was read, for the user to check.

use std::fmt;

use decifuse_core::Note;
use serde::{Serialize, Serializer};

use crate::spelling::{date, listed, number};
use crate::table::{Quantity, Values};
use crate::{Column, Kind};

/// How a file and each of its columns were read.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// The name of the file.
    pub file: String,
    /// The format, in words, such as `semicolon-separated text`.
    pub format: String,
    /// Whether the file names its columns.
    pub has_header: bool,
    /// The number of rows of data.
    pub rows: usize,
    /// How many of them have a label.
    pub labelled_rows: usize,
    /// The name of the column of labels.
    pub target: String,
    /// Each class with its number of rows. There are none if the target is no class label.
    pub classes: Vec<(String, usize)>,
    /// Every column of the file, in order.
    pub columns: Vec<ColumnDescription>,
    /// What else the user should know.
    #[serde(skip)]
    pub notes: Vec<Note>,
}

/// How one column was read.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ColumnDescription {
    /// Its name, or `column N`.
    pub name: String,
    /// What it is used for.
    pub role: Role,
    /// Its type, if it is the target or was considered as a feature.
    pub kind: Option<Kind>,
    /// The number of missing cells.
    pub missing: usize,
    /// Its range or its commonest categories, in words.
    pub values: String,
}

/// What a column is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// It is learnt from.
    Feature,
    /// It holds the labels.
    Target,
    /// It marks rows that belong together.
    Group,
    /// It orders the rows.
    Time,
    /// It says how much each row counts.
    Weight,
    /// It is not used, for this reason.
    LeftOut(&'static str),
}

impl ColumnDescription {
    pub(crate) fn new(name: &str, role: Role, column: Option<&Column>) -> Self {
        Self {
            name: name.to_owned(),
            role,
            kind: column.map(Column::kind),
            missing: column.map_or(0, Column::missing),
            values: column.map(summarise).unwrap_or_default(),
        }
    }
}

fn summarise(column: &Column) -> String {
    match &column.values {
        _ if column.missing() == column.len() => String::new(),
        Values::Numbers(numbers, Quantity::Boolean) => {
            let count = |value: f64| numbers.iter().filter(|&&number| number == value).count();
            format!("{} true, {} false", count(1.0), count(0.0))
        }
        Values::Numbers(numbers, quantity) => {
            let show = if *quantity == Quantity::Number { number::canonical } else { date::text };
            let extreme = |pick| show(numbers.iter().copied().fold(f64::NAN, pick));
            format!("{} to {}", extreme(f64::min as fn(f64, f64) -> f64), extreme(f64::max))
        }
        Values::Categories(categories) => {
            let counts = categories.counts(0..column.len());
            let mut seen: Vec<_> =
                counts.iter().zip(&categories.names).filter(|(count, _)| **count > 0).collect();
            seen.sort_by_key(|&(&count, name)| (std::cmp::Reverse(count), name));
            listed(&seen.iter().map(|(_, name)| name).collect::<Vec<_>>())
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LeftOut(reason) => f.pad(&format!("left out: {reason}")),
            other => f.pad(&format!("{other:?}").to_lowercase()),
        }
    }
}

impl Serialize for Role {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
