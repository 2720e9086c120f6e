//! One of the first rows of a text, as the rules on layout see it.

use crate::spelling::names;
use crate::spelling::number::Readings;

/// A row that is not blank.
#[derive(Clone)]
pub(super) struct Record {
    pub cells: Vec<String>,
    pub line: u64,
    pub start: usize,
}

impl Record {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// The number of cells up to the last that is filled.
    pub fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| Readings::of(cell).is_number())
    }

    /// Whether, as a header, it could be told from data if it came again.
    pub fn could_head_again(&self) -> bool {
        match &self.cells[..] {
            [name] => name.len() > 1 && (names::is_truth(name) || names::is_prediction(name)),
            names => names.iter().any(|name| !name.is_empty() && !Readings::of(name).is_number()),
        }
    }

    pub fn is_comment(&self) -> bool {
        self.cell(0)
            .strip_prefix('#')
            .is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '#']))
    }
}
