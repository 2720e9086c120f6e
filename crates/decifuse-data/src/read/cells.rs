//! Cells as every format yields them, before their columns have types.

use indexmap::IndexSet;
use rayon::prelude::*;

use crate::error::{Place, Result};
use crate::limits;
use crate::spelling::number;

/// Distinct words, in the order that they were first seen.
pub(crate) type Words = IndexSet<String, foldhash::fast::RandomState>;

/// The code of a cell that holds no word or category.
pub(crate) const NO_CODE: u32 = u32::MAX;

/// Consecutive rows of a table.
#[derive(Default)]
pub(crate) struct Chunk {
    /// A column that is skipped has no cells.
    pub columns: Vec<Cells>,
    pub rows: Rows,
}

/// Where the rows of a chunk are in their file.
#[derive(Default)]
pub(crate) struct Rows {
    /// The number of rows before these.
    pub first: u64,
    pub count: usize,
    /// The line that each starts on, in a format that has lines.
    pub lines: Vec<u64>,
}

impl Rows {
    pub fn place(&self, index: usize) -> Place {
        let row = self.first + index as u64 + 1;
        self.lines.get(index).map_or(Place::Row(row), |&line| Place::Both { row, line })
    }

    pub fn push(&mut self, line: u64) {
        self.count += 1;
        self.lines.push(line);
    }
}

impl Chunk {
    pub fn new(width: usize) -> Self {
        Self { columns: vec![Cells::default(); width], rows: Rows::default() }
    }

    /// Adds the rows of `others`.
    pub fn extend(&mut self, others: &[Self]) -> Result<()> {
        for other in others {
            self.rows.count += other.rows.count;
            self.rows.lines.try_reserve(other.rows.lines.len())?;
            self.rows.lines.extend(&other.rows.lines);
        }
        limits::CELLS.check(self.rows.count.saturating_mul(self.columns.len()))?;
        self.columns.par_iter_mut().enumerate().try_for_each(|(index, cells)| {
            others.iter().try_for_each(|other| cells.extend(&other.columns[index]))
        })
    }
}

/// One column. A cell holds a number, a word or nothing.
#[derive(Clone, Default)]
pub(crate) struct Cells {
    /// One for each cell: NaN where it holds no number.
    pub numbers: Vec<f64>,
    /// Indices into `words`, as far as the last cell that holds one.
    pub codes: Vec<u32>,
    pub words: Words,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cell<'a> {
    Number(f64),
    Word(&'a str),
    Empty,
}

impl Cells {
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn get(&self, row: usize) -> Cell<'_> {
        match (self.code(row), self.numbers[row]) {
            (Some(code), _) => Cell::Word(&self.words[code]),
            (None, number) if number.is_nan() => Cell::Empty,
            (None, number) => Cell::Number(number),
        }
    }

    pub fn code(&self, row: usize) -> Option<usize> {
        self.codes.get(row).filter(|&&code| code != NO_CODE).map(|&code| code as usize)
    }

    /// The row and the code of each cell that holds a word.
    pub fn coded(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.codes.len()).filter_map(|row| Some((row, self.code(row)?)))
    }

    /// How many cells hold each word.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.words.len()];
        self.coded().for_each(|(_, code)| counts[code] += 1);
        counts
    }

    pub fn texts(&self) -> impl Iterator<Item = String> {
        (0..self.len()).map(|row| self.get(row).text())
    }

    pub fn push_empty(&mut self) {
        self.numbers.push(f64::NAN);
    }

    /// Adds a number from a format that can hold NaN and infinity.
    pub fn push_number(&mut self, value: f64) {
        if value.is_infinite() {
            self.push_word(&value.to_string())
        } else {
            self.numbers.push(value)
        }
    }

    pub fn push_word(&mut self, word: &str) {
        if !word.is_empty() {
            self.codes.resize(self.numbers.len(), NO_CODE);
            self.codes.push(intern(&mut self.words, word));
        }
        self.push_empty();
    }

    fn extend(&mut self, other: &Self) -> Result<()> {
        if !other.codes.is_empty() {
            self.words.try_reserve(other.words.len()).map_err(|_| crate::ErrorKind::Memory)?;
            let codes: Vec<u32> = other.words.iter().map(|w| intern(&mut self.words, w)).collect();
            self.codes.try_reserve(self.len() + other.len() - self.codes.len())?;
            self.codes.resize(self.len(), NO_CODE);
            self.codes.extend(other.codes.iter().map(|&code| recode(&codes, code)));
        }
        self.numbers.try_reserve(other.len())?;
        self.numbers.extend(&other.numbers);
        Ok(())
    }
}

impl Cell<'_> {
    pub fn text(self) -> String {
        match self {
            Self::Number(value) => number::canonical(value),
            Self::Word(word) => word.to_owned(),
            Self::Empty => String::new(),
        }
    }
}

pub(crate) fn intern(words: &mut Words, word: &str) -> u32 {
    words.get_index_of(word).unwrap_or_else(|| words.insert_full(word.to_owned()).0) as u32
}

/// What `code` becomes under `codes`, which leave [`NO_CODE`] as it is.
#[inline]
pub(crate) fn recode(codes: &[u32], code: u32) -> u32 {
    codes.get(code as usize).copied().unwrap_or(NO_CODE)
}
