//! What the user can say about a file.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

/// How to read a file. The defaults work everything out from the file itself.
///
/// A column is given by its name, in any case, or else by its position, counted from 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ReadOptions {
    /// The column of labels. By default the one that the file declares, else the last.
    pub target: Option<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns to read as categories, whatever they look like.
    pub categorical: Vec<String>,
    /// Columns to use although they look like identifiers.
    pub keep: Vec<String>,
    /// The column whose equal values mark rows that belong together. It is not a feature.
    pub group: Option<String>,
    /// The column of dates or numbers that orders the rows in time. It is not a feature.
    pub time: Option<String>,
    /// The column of numbers that says how much each row counts. It is not a feature.
    pub weight: Option<String>,
    /// What separates cells: one character, or `comma`, `semicolon`, `tab` or `space`.
    pub delimiter: Option<String>,
    /// Whether the first row holds the column names.
    pub header: Option<bool>,
    /// The number of lines above the table.
    pub skip_lines: Option<usize>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// How to read a date such as 01/02/2024.
    pub date_order: Option<DateOrder>,
    /// More words or numbers that mean a missing value.
    pub missing: Vec<String>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// The encoding of text that has no byte-order mark, such as `shift_jis`.
    pub encoding: Option<String>,
    /// The class of each column of saved predictions that do not name theirs.
    pub classes: Vec<String>,
    /// Match the rows of saved predictions and labels by position, whatever their ids say.
    pub ignore_ids: bool,
}

/// The mark between a number's whole part and its fraction.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// The order of day and month in a date that ends with its year.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum DateOrder {
    /// 31/01/2024
    DayFirst,
    /// 01/31/2024
    MonthFirst,
}
