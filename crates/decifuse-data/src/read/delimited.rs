//! The rows of CSV and its kin.
//!
//! The `csv` crate takes neither a space before a quoted cell nor runs of spaces as a delimiter.

use memchr::memchr;

use super::blocks::{Block, last_line_end};
use super::cells::Chunk;
use super::format::Mode;
use super::grid;
use super::scanner::{SPACES, Scanner, is_line_end, is_padding, quoted_length};
use super::text::{self, Syntax};
use crate::error::{Place, Result};
use crate::{Decimal, ErrorKind};

pub(super) struct Delimited {
    pub delimiter: u8,
    pub decimal: Decimal,
    /// The number of empty columns left of the table.
    pub margin: usize,
}

impl Syntax for Delimited {
    fn last_end(&self, text: &[u8]) -> Option<usize> {
        let (mut at, mut end) = (0, None);
        loop {
            let quote = memchr(b'"', &text[at..]).map_or(text.len(), |step| at + step);
            end = last_line_end(&text[at..quote]).map(|step| at + step).or(end);
            if quote == text.len() {
                return end;
            }
            at = quote + 1;
            if self.starts_cell(&text[..quote]) {
                let Some(length) = quoted_length(&text[at..]) else { return end };
                at += length + 1;
            }
        }
    }

    fn parse(&self, block: &Block, modes: &[Mode]) -> Result<(Chunk, Option<u64>)> {
        if let Some(chunk) = grid::parse(block, self.delimiter, self.decimal, self.margin, modes) {
            return Ok((chunk, None));
        }
        let mut chunk = Chunk::new(modes.len());
        let mut scanner = Scanner::new(&block.text, self.delimiter, block.line);
        let mut empty_row = None;
        while !scanner.rest.is_empty() {
            let line = scanner.line;
            match scanner.skip_blank_line(modes.len() > 1) {
                // In a table of one column, an empty line may have been meant as a missing value.
                Some(has_cells) if has_cells || modes.len() == 1 => {
                    empty_row = empty_row.or(Some(line))
                }
                Some(_) => {}
                None => {
                    self.row(&mut scanner, modes, &mut chunk)
                        .map_err(|kind| kind.at(Place::Line(line)))?;
                    chunk.rows.push(line, 1);
                }
            }
        }
        Ok((chunk, empty_row))
    }
}

impl Delimited {
    /// Whether a cell starts after `before`.
    fn starts_cell(&self, before: &[u8]) -> bool {
        let last = before.iter().rfind(|&&byte| byte == self.delimiter || !is_padding(byte));
        let after_tab = self.delimiter == SPACES && before.ends_with(b"\t");
        after_tab || last.is_none_or(|&byte| byte == self.delimiter || is_line_end(byte))
    }

    #[inline]
    fn row(
        &self,
        scanner: &mut Scanner,
        modes: &[Mode],
        chunk: &mut Chunk,
    ) -> Result<(), ErrorKind> {
        let wrong = |found| ErrorKind::RowLength { found, expected: modes.len() };
        let mut more = true;
        for _ in 0..self.margin {
            if !more || !scanner.cell(&mut more)?.is_empty() {
                return Err(wrong(modes.len() + 1));
            }
        }
        for (index, (cells, &mode)) in chunk.columns.iter_mut().zip(modes).enumerate() {
            if !more {
                return Err(wrong(index));
            }
            if mode == Mode::Values
                && self.decimal == Decimal::Point
                && let Some(value) = scanner.number(&mut more)
            {
                cells.push_number(value);
            } else {
                text::push(cells, &scanner.cell(&mut more)?, mode, self.decimal);
            }
        }
        let (mut seen, mut found) = (modes.len(), modes.len());
        while more {
            seen += 1;
            if !scanner.cell(&mut more)?.is_empty() {
                found = seen;
            }
        }
        if found == modes.len() { Ok(()) } else { Err(wrong(found)) }
    }
}
