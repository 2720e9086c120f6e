//! Typed columns in memory.

use std::collections::HashSet;
use std::fmt;

use decifuse_core::check_count;
use ndarray::ArrayView2;
use serde::Serialize;

use crate::categories::{self, Categories};
use crate::convention::Convention;
use crate::error::Result;
use crate::read::cells::{Cells, NO_CODE};
use crate::spelling::names;
use crate::{ErrorKind, limits};

/// Columns of equal length, with missing cells still missing.
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: usize,
    pub(crate) origin: Origin,
    pub(crate) blank: Vec<usize>,
}

/// What must be remembered of a table's source, to read more rows that were saved the same way.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Origin {
    /// Whether the source named its columns.
    pub named: bool,
    /// The number of columns that it had, features or not.
    pub width: usize,
    /// Where the target was.
    pub target: Option<usize>,
    /// Where each column of the table was.
    pub positions: Vec<usize>,
    /// The user's words for a missing value.
    pub missing: Vec<String>,
    /// How each column of the table was written.
    pub conventions: Vec<Convention>,
    /// What separated its cells, if it was delimited text.
    pub delimiter: Option<u8>,
    /// The encoding that the user named.
    pub encoding: Option<String>,
    /// Whether it comes from a model of format 1, which knew of no convention but the order of
    /// dates. Such a model reads percentages, spans of time and categories as it always did.
    pub is_format_1: bool,
}

/// A named column.
#[derive(Clone, Debug)]
pub struct Column {
    pub(crate) name: String,
    pub(crate) values: Values,
}

#[derive(Clone, Debug)]
pub(crate) enum Values {
    /// NaN where missing.
    Numbers(Vec<f64>, Quantity),
    Categories(Categories),
}

/// What the numbers of a column stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Quantity {
    Number,
    Boolean,
    /// Days since 1970.
    Date,
}

/// The type of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// Numbers.
    Numeric,
    /// Names.
    Categorical,
    /// Free text: mostly cells of several words, that come once.
    Text,
    /// True or false, held as 1 or 0.
    Boolean,
    /// Dates, held as days since 1970.
    Date,
}

impl Table {
    /// A table of these columns, which have one length and distinct names.
    pub fn new(columns: Vec<Column>) -> Result<Self> {
        limits::COLUMNS.check(columns.len())?;
        let rows = columns.first().ok_or(ErrorKind::Shape("there are no columns".into()))?.len();
        let mut seen = HashSet::new();
        for column in &columns {
            let (name, length) = (&column.name, column.len());
            if length != rows {
                return Err(ErrorKind::Shape(format!(
                    "column {name:?} has {length} rows, not {rows}"
                ))
                .into());
            }
            if !seen.insert(name) {
                return Err(ErrorKind::Duplicate { what: "the column", name: name.clone() }.into());
            }
        }
        let width = columns.len();
        let (positions, conventions) = ((0..width).collect(), vec![Convention::default(); width]);
        let origin = Origin { named: true, width, positions, conventions, ..Origin::default() };
        Ok(Self { columns, rows, origin, blank: Vec::new() })
    }

    /// A table of numbers, with NaN for missing ones. Without `names`, its columns are matched
    /// to those of another table by position.
    pub fn from_array(array: ArrayView2<f64>, names: Option<&[String]>) -> Result<Self> {
        let width = array.ncols();
        limits::COLUMNS.check(width)?;
        names.iter().try_for_each(|names| check_count("column names", width, names.len()))?;
        let mut columns: Vec<Vec<f64>> =
            (0..width).map(|_| Vec::with_capacity(array.nrows())).collect();
        for block in array.axis_chunks_iter(ndarray::Axis(0), 64) {
            for (values, column) in columns.iter_mut().zip(block.columns()) {
                values.extend((0..column.len()).map(|row| column[row]));
            }
        }
        let name =
            |index| names.map_or_else(|| names::by_position(index), |names| names[index].clone());
        let columns = columns
            .into_iter()
            .enumerate()
            .map(|(index, values)| Column::numeric(name(index), values));
        let mut table = Self::new(columns.collect())?;
        table.origin.named = names.is_some();
        Ok(table)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The rows that had every cell empty in the input, in order. A model gives them no answer.
    pub fn blank_rows(&self) -> &[usize] {
        &self.blank
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The index of the column with this name, which may be typed in another case.
    pub fn position(&self, name: &str) -> Option<usize> {
        names::Finder::new(&self.names()).find(name)
    }

    pub(crate) fn check_rows(&self, rows: &[usize]) -> Result<(), ErrorKind> {
        match rows.iter().find(|&&row| row >= self.rows) {
            Some(row) => {
                Err(ErrorKind::Shape(format!("there is no row {row} in a table of {}", self.rows)))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }
}

impl Column {
    /// A column of numbers, with NaN for missing ones.
    pub fn numeric(name: impl Into<String>, values: Vec<f64>) -> Self {
        Self { name: name.into(), values: Values::Numbers(values, Quantity::Number) }
    }

    /// A column of truth values: 1 for true, 0 for false and NaN for missing ones.
    pub fn boolean(name: impl Into<String>, values: Vec<f64>) -> Self {
        Self { name: name.into(), values: Values::Numbers(values, Quantity::Boolean) }
    }

    /// A column of dates, as days since 1970, with NaN for missing ones.
    pub fn date(name: impl Into<String>, days: Vec<f64>) -> Self {
        Self { name: name.into(), values: Values::Numbers(days, Quantity::Date) }
    }

    /// A column of categories, with `None` for missing ones.
    pub fn categorical(
        name: impl Into<String>,
        values: impl IntoIterator<Item = Option<impl AsRef<str>>>,
    ) -> Self {
        let mut cells = Cells::default();
        for value in values {
            cells.push_word(value.as_ref().map_or("", AsRef::as_ref));
        }
        Self {
            name: name.into(),
            values: Values::Categories(categories::as_codes(&cells, |_| false)),
        }
    }

    /// The name, or `column N` if it was given none.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type.
    pub fn kind(&self) -> Kind {
        match &self.values {
            Values::Numbers(_, quantity) => quantity.kind(),
            Values::Categories(categories) if categories.are_text(0..self.len()) => Kind::Text,
            Values::Categories(_) => Kind::Categorical,
        }
    }

    /// The values, with NaN for missing ones, unless the column is categorical.
    pub fn numbers(&self) -> Option<&[f64]> {
        match &self.values {
            Values::Numbers(numbers, _) => Some(numbers),
            Values::Categories(_) => None,
        }
    }

    /// The category of each row, with `None` for missing ones, if the column is categorical.
    pub fn categories(&self) -> Option<impl Iterator<Item = Option<&str>>> {
        let Values::Categories(Categories { codes, names }) = &self.values else { return None };
        Some(codes.iter().map(|&code| names.get(code as usize).map(String::as_str)))
    }

    pub(crate) fn len(&self) -> usize {
        match &self.values {
            Values::Numbers(numbers, _) => numbers.len(),
            Values::Categories(categories) => categories.codes.len(),
        }
    }

    pub(crate) fn missing(&self) -> usize {
        match &self.values {
            Values::Numbers(numbers, _) => numbers.iter().filter(|number| number.is_nan()).count(),
            Values::Categories(Categories { codes, .. }) => {
                codes.iter().filter(|&&code| code == NO_CODE).count()
            }
        }
    }
}

impl Quantity {
    pub fn kind(self) -> Kind {
        match self {
            Self::Number => Kind::Numeric,
            Self::Boolean => Kind::Boolean,
            Self::Date => Kind::Date,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
