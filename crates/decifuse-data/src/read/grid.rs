//! The quick way through a block of delimited text in which every line is one whole row.
//!
//! All the delimiters are found first, 64 bytes at a time, and the cells are then parsed column by
//! column. No cell waits for the one before it, and neighbouring cells take the same branches.
//! Langdale and Lemire (2019), "Parsing gigabytes of JSON per second", The VLDB Journal 28.

use std::ops::Range;

use super::blocks::Block;
use super::cells::{Cells, Chunk, NO_CODE};
use super::format::Mode;
use super::scanner::{SPACES, Scanner, is_line_end};
use super::{digits, text};
use crate::{Decimal, spelling};

/// The rows of `block`, or `None` if it has anything that needs the [`Scanner`]: a blank or faulty
/// row, one that may be the `header` again, or quotes around a delimiter, a line end or a quote.
pub(super) fn parse(
    block: &Block,
    delimiter: u8,
    margin: usize,
    header: &[String],
    modes: &[Mode],
) -> Option<Chunk> {
    let grid = Grid::find(block, delimiter)?;
    let table = margin..margin + modes.len();
    let is_blank = |cell: Range<usize>| {
        Scanner::new(&grid.text[cell.start..], delimiter, 0).skip_blank_line(true).is_some()
    };
    if table.end > grid.width || grid.column(0).any(is_blank) {
        return None;
    }
    if let Some(name) = header.last().map(String::as_bytes)
        && memchr::memmem::find(grid.text, name).is_some()
        && grid.column(table.end - 1).any(|cell| {
            unquoted(&grid.text[cell])
                .is_some_and(|it| it.strip_prefix("\u{feff}".as_bytes()).unwrap_or(it) == name)
        })
    {
        return None;
    }
    let has_quotes = memchr::memchr(b'"', grid.text).is_some();
    let mut chunk = Chunk::new(modes.len());
    for column in 0..grid.width {
        let is_regular = match table.contains(&column).then(|| column - table.start) {
            None => grid.column(column).all(|cell| grid.text[cell].trim_ascii().is_empty()),
            Some(at) if modes[at] == Mode::Skip => {
                !has_quotes || grid.column(column).all(|cell| unquoted(&grid.text[cell]).is_some())
            }
            Some(at) => grid.read(column, modes[at], &mut chunk.columns[at]).is_some(),
        };
        is_regular.then_some(())?;
    }
    chunk.rows.push(block.line, grid.rows);
    Some(chunk)
}

struct Grid<'a> {
    text: &'a [u8],
    /// Just past each delimiter and line end; or, between spaces, where each cell starts and ends.
    edges: Vec<u32>,
    is_spaced: bool,
    rows: usize,
    width: usize,
}

impl<'a> Grid<'a> {
    fn find(block: &'a Block, delimiter: u8) -> Option<Self> {
        let (text, rows, is_spaced) = (&block.text[..], block.lines as usize, delimiter == SPACES);
        let (edges, cells);
        if is_spaced {
            let mut after_gap = 1;
            edges = positions(text, 0, |bytes| {
                let gaps = mask(bytes, |byte| (byte == b' ') | (byte == b'\t') | is_line_end(byte));
                gaps ^ (gaps << 1 | std::mem::replace(&mut after_gap, gaps >> 63))
            });
            cells = (edges.len() - 1) / 2;
        } else {
            edges = positions(text, 1, |bytes| {
                mask(bytes, |byte| (byte == delimiter) | (byte == b'\n'))
            });
            cells = edges.len() - 1;
        }
        let grid = Self {
            text,
            edges,
            is_spaced,
            rows,
            width: cells.checked_div(rows).filter(|&width| width > 0)?,
        };
        // If every row ends a line, and there are no more lines than rows, no row spans two.
        let ends_line = |cell: Range<usize>| {
            text[cell.end..]
                .iter()
                .find(|&&byte| !(is_spaced && matches!(byte, b' ' | b'\t')))
                .is_some_and(|&byte| is_line_end(byte))
        };
        let is_whole = cells == rows * grid.width
            && text.ends_with(b"\n")
            && grid.column(grid.width - 1).all(ends_line);
        is_whole.then_some(grid)
    }

    #[inline(always)]
    fn cell(&self, row: usize, column: usize) -> Range<usize> {
        let spaced = usize::from(self.is_spaced);
        let at = ((row * self.width + column) << spaced) + spaced;
        let edges = &self.edges[at..at + 2];
        let (start, end) = (edges[0] as usize, edges[1] as usize + spaced - 1);
        let has_return = column + 1 == self.width && end > start && self.text[end - 1] == b'\r';
        start..end - usize::from(has_return)
    }

    fn column(&self, column: usize) -> impl Iterator<Item = Range<usize>> {
        (0..self.rows).map(move |row| self.cell(row, column))
    }

    fn read(&self, column: usize, mode: Mode, cells: &mut Cells) -> Option<()> {
        let mark = match mode {
            Mode::Values(Some(Decimal::Point)) => Some(b'.'),
            Mode::Values(Some(Decimal::Comma)) => Some(b','),
            // No text has this byte, so only whole numbers are read the quick way.
            Mode::Values(None) => Some(0xff),
            Mode::Skip | Mode::Words => None,
        };
        let has_decimals = |&mark: &u8| {
            self.column(column).take(8).any(|cell| digits::decimal(self.text, cell, mark).is_some())
        };
        if let Some(mark) = mark.filter(has_decimals) {
            cells.numbers = vec![0.0; self.rows];
            if self.read_decimals(column, mark, &mut cells.numbers) {
                return Some(());
            }
        }
        self.read_others(column, mode, cells)
    }

    /// Leaves NaN for each cell that is no plain decimal, and says whether there was none.
    #[inline(never)]
    fn read_decimals(&self, column: usize, mark: u8, numbers: &mut [f64]) -> bool {
        let mut are_all = true;
        for (row, number) in numbers.iter_mut().enumerate() {
            *number =
                digits::decimal(self.text, self.cell(row, column), mark).unwrap_or_else(|| {
                    are_all = false;
                    f64::NAN
                });
        }
        are_all
    }

    /// Sets the cells that have no number yet. A short word is worked out once, then looked up.
    #[inline(never)]
    fn read_others(&self, column: usize, mode: Mode, cells: &mut Cells) -> Option<()> {
        let mut known = foldhash::HashMap::<u128, u32>::default();
        for row in 0..self.rows {
            if !cells.number(row).is_nan() {
                continue;
            }
            let cell = self.cell(row, column);
            let bytes = self.text[cell.start..].first_chunk().filter(|_| cell.len() < 16);
            let key = bytes.map(|&bytes| {
                u128::from_le_bytes(bytes) & !(u128::MAX << (8 * cell.len()))
                    | (cell.len() as u128) << 120
            });
            if let Some(&code) = key.and_then(|key| known.get(&key)) {
                cells.codes[row] = code;
                continue;
            }
            let text = unquoted(&self.text[cell])?;
            if let Some(number) = text::number(text, mode) {
                cells.numbers.resize(self.rows, f64::NAN);
                cells.numbers[row] = number;
                continue;
            }
            cells.codes.resize(self.rows, NO_CODE);
            cells.codes[row] = cells.intern(spelling::bare(&spelling::composed(text)));
            known.extend(key.map(|key| (key, cells.codes[row])));
        }
        Some(())
    }
}

/// A cell's text, unless its quotes need more than taking off.
fn unquoted(cell: &[u8]) -> Option<&[u8]> {
    match cell.trim_ascii() {
        [b'"', inside @ .., b'"'] if !inside.contains(&b'"') => Some(inside),
        [b'"', ..] => None,
        text => Some(text),
    }
}

/// A zero, and then `offset` past each byte that `select` marks, in groups of 64.
#[inline]
fn positions(text: &[u8], offset: u32, mut select: impl FnMut(&[u8; 64]) -> u64) -> Vec<u32> {
    let (groups, rest) = text.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut masks: Vec<u64> = groups.iter().chain([&last]).map(&mut select).collect();
    masks[groups.len()] &= !(u64::MAX << rest.len());

    let count = 1 + masks.iter().map(|mask| mask.count_ones() as usize).sum::<usize>();
    let (mut positions, mut found) = (vec![0; count + 8], 1);
    for (mut mask, start) in masks.into_iter().zip((offset..).step_by(64)) {
        let (mut at, end) = (found, found + mask.count_ones() as usize);
        // Eight at a time, wanted or not, since a branch for each would be mispredicted.
        while at < end {
            for position in &mut positions[at..at + 8] {
                *position = start + mask.trailing_zeros();
                mask &= mask.wrapping_sub(1);
            }
            at += 8;
        }
        found = end;
    }
    positions.truncate(count);
    positions
}

/// A bit for each byte that is wanted. The compiler compares them in vectors.
#[inline(always)]
fn mask(bytes: &[u8; 64], is_wanted: impl Fn(u8) -> bool) -> u64 {
    let flags: [u8; 64] = std::array::from_fn(|at| u8::from(is_wanted(bytes[at])));
    let gather =
        |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |mask, flags| mask << 8 | gather(flags))
}
