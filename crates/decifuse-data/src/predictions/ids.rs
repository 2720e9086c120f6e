//! The ids that say whether two files' rows are the same rows.

use std::collections::HashMap;
use std::ops::Range;

use crate::ErrorKind;
use crate::error::{Place, Result};
use crate::read::cells::{Cell, Cells};
use crate::spelling::excerpt;

/// The ids of consecutive rows of one file.
#[derive(Clone)]
pub(super) struct Ids {
    file: String,
    /// Whether they are the unnamed index that pandas and R write, which may only count rows.
    is_index: bool,
    /// The first id of the file, if it is a number that counting starts from.
    base: Option<f64>,
    cells: Cells,
    /// The rows that hold nothing, and so need no id.
    blank: Vec<usize>,
}

impl Ids {
    /// No ids yet, of the column that starts with `first`.
    pub fn new(file: &str, is_index: bool, first: Cell) -> Self {
        let base = [0.0, 1.0].into_iter().find(|&base| is_index && first == Cell::Number(base));
        Self { file: file.into(), is_index, base, cells: Cells::default(), blank: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.cells = Cells::default();
        self.blank.clear();
    }

    /// `is_unused` tells the rows that have no prediction or no label.
    pub fn push(&mut self, cells: &Cells, rows: Range<usize>, is_unused: impl Fn(usize) -> bool) {
        for row in rows {
            match cells.get(row) {
                Cell::Word(word) => self.cells.push_word(word),
                Cell::Empty if is_unused(row) => {
                    self.blank.push(self.cells.len());
                    self.cells.push_number(f64::NAN)
                }
                _ => self.cells.push_number(cells.number(row)),
            }
        }
    }

    pub fn append(&mut self, other: &Self) {
        self.push(&other.cells, 0..other.cells.len(), |row| other.is_blank(row));
    }

    fn is_blank(&self, row: usize) -> bool {
        self.blank.binary_search(&row).is_ok()
    }

    /// Refuses ids that differ from those of `other`, where both follow `before` other rows.
    /// Counting the rows from 0 agrees with counting them from 1.
    pub fn require_same(&self, other: &Self, before: u64) -> Result<()> {
        let counts = |ids: &Self, row: usize| {
            ids.base
                .is_some_and(|base| ids.cells.number(row) == base + (before + row as u64) as f64)
        };
        let differs = |&row: &usize| {
            self.cells.get(row) != other.cells.get(row)
                && !(self.is_blank(row) || other.is_blank(row))
                && !(counts(self, row) && counts(other, row))
        };
        let Some(row) = (0..self.cells.len().min(other.cells.len())).find(differs) else {
            return Ok(());
        };
        let text = |ids: &Self| excerpt(&ids.cells.get(row).text());
        let kind = ErrorKind::UnequalIds {
            id: text(self),
            other: other.file.clone(),
            other_id: text(other),
        };
        Err(kind.at(Place::Row(before + row as u64 + 1)).in_file(&self.file))
    }

    /// For each row of `other`, the row here with its id, if that pairs them one to one.
    pub fn pair_with(&self, other: &Self) -> Option<Vec<usize>> {
        other.take_rows(&mut self.rows_by_id(0))
    }

    /// The row of each id from row `first` on. An index has none, since it may only count rows.
    pub fn rows_by_id(&self, first: usize) -> HashMap<String, usize> {
        self.cells.texts().zip(0..).skip(first).filter(|_| !self.is_index).collect()
    }

    /// Takes each of these ids out of `rows`, and gives its row, if all of them are there.
    pub fn take_rows(&self, rows: &mut HashMap<String, usize>) -> Option<Vec<usize>> {
        self.cells.texts().map(|id| rows.remove(&id).filter(|_| !self.is_index)).collect()
    }

    /// Some consecutive rows.
    pub fn window(&self, rows: Range<usize>) -> Self {
        let mut window =
            Self { base: self.base, ..Self::new(&self.file, self.is_index, Cell::Empty) };
        window.push(&self.cells, rows, |row| self.is_blank(row));
        window
    }
}
