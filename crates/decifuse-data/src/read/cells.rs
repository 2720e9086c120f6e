//! Cells as every format yields them, before their columns have types.

use indexmap::IndexSet;
use rayon::prelude::*;

use crate::error::{Place, Result};
use crate::spelling::{self, number};
use crate::{limits, memory};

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
    /// The index of each row that has every cell empty, in order.
    pub blank: Vec<usize>,
    /// In a format that has lines: the index and the line of each row that does not start on the
    /// line after that of the row before it.
    jumps: Vec<(usize, u64)>,
}

impl Rows {
    pub fn place(&self, index: usize) -> Place {
        let row = self.first + index as u64 + 1;
        self.line(index).map_or(Place::Row(row), |line| Place::Both { row, line })
    }

    pub fn line(&self, index: usize) -> Option<u64> {
        let (start, line) =
            self.jumps[..self.jumps.partition_point(|&(start, _)| start <= index)].last()?;
        Some(line + (index - start) as u64)
    }

    /// Adds `count` rows, one on each line from `line`.
    pub fn push(&mut self, line: u64, count: usize) {
        if self
            .jumps
            .last()
            .is_none_or(|&(start, first)| first + (self.count - start) as u64 != line)
        {
            self.jumps.push((self.count, line));
        }
        self.count += count;
    }
}

impl Chunk {
    pub fn new(width: usize) -> Self {
        Self { columns: vec![Cells::default(); width], rows: Rows::default() }
    }

    /// Adds `count` rows with every cell empty, one on each line from `line`.
    pub fn push_blank(&mut self, line: u64, count: usize, is_read: impl Fn(usize) -> bool) {
        self.rows.blank.extend(self.rows.count..self.rows.count + count);
        self.rows.push(line, count);
        for (_, cells) in self.columns.iter_mut().enumerate().filter(|(column, _)| is_read(*column))
        {
            cells.codes.resize(self.rows.count, NO_CODE);
        }
    }

    /// Only these rows, which keep their places in the file.
    pub fn select(&self, rows: &[usize]) -> Self {
        let select = |cells: &Cells| match cells.len() {
            0 => Cells::default(),
            _ => rows.iter().map(|&row| cells.get(row)).collect(),
        };
        let mut kept = Rows {
            first: self.rows.first + rows.first().map_or(0, |&row| row as u64),
            ..Rows::default()
        };
        for row in rows {
            kept.blank.extend(self.rows.blank.binary_search(row).is_ok().then_some(kept.count));
            match self.rows.line(*row) {
                Some(line) => kept.push(line, 1),
                None => kept.count += 1,
            }
        }
        Self { columns: self.columns.par_iter().map(select).collect(), rows: kept }
    }

    /// Adds the rows of `others`, and makes room for `expected` rows in all.
    pub fn extend(&mut self, others: &[Self], expected: usize) -> Result<()> {
        for Self { rows, .. } in others {
            self.rows.jumps.try_reserve(rows.jumps.len())?;
            self.rows
                .jumps
                .extend(rows.jumps.iter().map(|&(start, line)| (self.rows.count + start, line)));
            self.rows.blank.extend(rows.blank.iter().map(|row| self.rows.count + row));
            self.rows.count += rows.count;
        }
        limits::CELLS.check(self.rows.count.saturating_mul(self.columns.len()))?;
        self.columns.par_iter_mut().enumerate().try_for_each(|(index, cells)| {
            others.iter().try_for_each(|other| cells.extend(&other.columns[index], expected))
        })
    }
}

/// One column. A cell holds a number, a word or nothing.
#[derive(Clone, Default)]
pub(crate) struct Cells {
    /// NaN where a cell holds no number. It may stop short where only words follow.
    pub numbers: Vec<f64>,
    /// Indices into `words`. It may stop short where no words follow.
    pub codes: Vec<u32>,
    pub words: Words,
    /// Whether some empty cell was given as text, as a blank among numbers makes pandas give them.
    pub has_empty_text: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cell<'a> {
    Number(f64),
    Word(&'a str),
    Empty,
}

impl Cells {
    /// A column of numbers, with NaN for empty cells.
    pub fn of_numbers(numbers: Vec<f64>) -> Self {
        let mut cells = Self::default();
        match numbers.iter().fold(false, |any, number| any | number.is_infinite()) {
            true => numbers.into_iter().for_each(|number| cells.push_number(number)),
            false => cells.numbers = numbers,
        }
        cells
    }

    pub fn len(&self) -> usize {
        self.numbers.len().max(self.codes.len())
    }

    /// NaN unless the cell holds a number.
    pub fn number(&self, row: usize) -> f64 {
        self.numbers.get(row).copied().unwrap_or(f64::NAN)
    }

    pub fn get(&self, row: usize) -> Cell<'_> {
        match (self.code(row), self.number(row)) {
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
        for &code in self.codes.iter().filter(|&&code| code != NO_CODE) {
            counts[code as usize] += 1;
        }
        counts
    }

    pub fn texts(&self) -> impl Iterator<Item = String> {
        (0..self.len()).map(|row| self.get(row).text())
    }

    /// Adds a number, or nothing for NaN.
    #[inline]
    pub fn push_number(&mut self, value: f64) {
        if value.is_infinite() {
            return self.push_word(&value.to_string());
        }
        if self.numbers.len() < self.codes.len() {
            self.numbers.resize(self.codes.len(), f64::NAN);
        }
        self.numbers.push(value);
    }

    /// Adds a word, or nothing for an empty one.
    pub fn push_word(&mut self, word: &str) {
        let code = self.intern(word);
        self.push_code(code);
    }

    pub fn push_code(&mut self, code: u32) {
        self.codes.resize(self.len(), NO_CODE);
        self.codes.push(code);
    }

    pub fn intern(&mut self, word: &str) -> u32 {
        if word.is_empty() { NO_CODE } else { intern(&mut self.words, word) }
    }

    /// Adds a cell of a format that declares it to be text.
    pub fn push_text(&mut self, text: &[u8]) -> u32 {
        let code = self.intern(spelling::bare(&spelling::composed(text)));
        self.has_empty_text |= code == NO_CODE;
        self.push_code(code);
        code
    }

    /// The same cells, with each word that is a plain number as that number.
    pub fn with_plain_numbers(self) -> Self {
        let values: Vec<_> = self.words.iter().map(|word| number::exact(word)).collect();
        let cell = |row| match self.code(row).and_then(|code| values[code]) {
            Some(value) => Cell::Number(value),
            None => self.get(row),
        };
        if values.iter().any(Option::is_some) { (0..self.len()).map(cell).collect() } else { self }
    }

    fn extend(&mut self, other: &Self, expected: usize) -> Result<()> {
        self.has_empty_text |= other.has_empty_text;
        let start = self.len();
        self.words.try_reserve(other.words.len()).map_err(|_| crate::ErrorKind::Memory)?;
        let codes: Vec<u32> = other.words.iter().map(|word| self.intern(word)).collect();
        // Where there are no words, the codes only say how many empty cells come last.
        if codes.is_empty() && other.numbers.len() == other.len() {
            return append(
                &mut self.numbers,
                start,
                f64::NAN,
                other.numbers.iter().copied(),
                expected,
            );
        }
        append(
            &mut self.codes,
            start,
            NO_CODE,
            other.codes.iter().map(|&code| recode(&codes, code)),
            expected,
        )?;
        append(&mut self.numbers, start, f64::NAN, other.numbers.iter().copied(), expected)
    }
}

impl<'a> FromIterator<Cell<'a>> for Cells {
    fn from_iter<All: IntoIterator<Item = Cell<'a>>>(all: All) -> Self {
        let mut cells = Self::default();
        for cell in all {
            match cell {
                Cell::Word(word) => cells.push_word(word),
                Cell::Number(number) => cells.push_number(number),
                Cell::Empty => cells.push_number(f64::NAN),
            }
        }
        cells
    }
}

/// Adds any values at `start`, with `blank` up to there.
fn append<T: Copy>(
    all: &mut Vec<T>,
    start: usize,
    blank: T,
    values: impl Iterator<Item = T>,
    expected: usize,
) -> Result<()> {
    let count = values.size_hint().0;
    if count > 0 {
        if all.is_empty() {
            memory::expect(all, expected);
        }
        all.try_reserve(start + count - all.len())?;
        all.resize(start, blank);
        all.extend(values);
    }
    Ok(())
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
