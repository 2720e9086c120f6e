//! The rows of CSV and its kin.
//!
//! The `csv` crate takes neither a space before a quoted cell nor runs of spaces as a delimiter.

use memchr::memchr;

use super::blocks::{Block, last_line_end};
use super::cells::Chunk;
use super::format::Mode;
use super::grid;
use super::scanner::{Quote, SPACES, Scanner, is_line_end, is_padding};
use super::text::{self, BlockRows, Syntax};
use crate::error::{Place, Result};
use crate::{Decimal, ErrorKind, spelling};

pub(super) struct Delimited {
    pub delimiter: u8,
    /// The number of empty columns left of the table.
    pub margin: usize,
    /// The number of columns, with those.
    pub width: usize,
    /// The header, where a later row with the same cells can only be the start of a joined file.
    pub header: Vec<String>,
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
                match Quote::of(text, quote, self.delimiter, self.width) {
                    Quote::Closed(length) => at += length + 1,
                    Quote::Open => return end,
                    Quote::Lone => {}
                }
            }
        }
    }

    fn parse(&self, block: &Block, modes: &[Mode]) -> Result<BlockRows> {
        if let Some(chunk) = grid::parse(block, self.delimiter, self.margin, &self.header, modes) {
            return Ok(chunk.into());
        }
        let mut parsed = BlockRows::from(Chunk::new(modes.len()));
        let mut scanner = Scanner::new(&block.text, self.delimiter, block.line);
        scanner.width = self.width;
        while !scanner.rest.is_empty() {
            let (line, chunk) = (scanner.line, &mut parsed.chunk);
            match scanner.skip_blank_line(modes.len() > 1) {
                Some(true) => parsed.blank_at_end.push(line),
                Some(false) if modes.len() == 1 => {
                    parsed.empty_lines.push((line, chunk.rows.count))
                }
                Some(false) => {}
                None if self.skip_header(&mut scanner) => {
                    parsed.repeated_header.get_or_insert(line);
                    // They were at the end of the file that came before.
                    parsed.blank_at_end.clear();
                }
                None => {
                    parsed.blank_at_end.drain(..).for_each(|line| {
                        chunk.push_blank(line, 1, |column| modes[column] != Mode::Skip)
                    });
                    self.row(&mut scanner, modes, chunk).map_err(|it| it.at(Place::Line(line)))?;
                    chunk.rows.push(line, 1);
                }
            }
        }
        Ok(parsed)
    }
}

impl Delimited {
    /// Passes a row that repeats the header, and says whether it did.
    fn skip_header(&self, scanner: &mut Scanner) -> bool {
        let (mut ahead, mut more) = (scanner.clone(), true);
        let margin = std::iter::repeat_n("", self.margin);
        let mut names = margin.chain(self.header.iter().map(String::as_str));
        while more {
            let name = names.next().unwrap_or_default();
            let is_name = |cell: &[u8]| spelling::bare(&spelling::composed(cell)) == name;
            if self.header.is_empty() || !ahead.cell(&mut more).is_ok_and(|cell| is_name(&cell)) {
                return false;
            }
        }
        names.next().is_none().then(|| *scanner = ahead).is_some()
    }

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
            if mode == Mode::Values(Some(Decimal::Point))
                && let Some(value) = scanner.number(&mut more)
            {
                cells.push_number(value);
            } else {
                text::push(cells, &scanner.cell(&mut more)?, mode);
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
