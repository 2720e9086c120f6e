//! The cells of delimited text, one by one.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2};

use super::blocks::{count_lines, last_line_end, lines};
use crate::ErrorKind;
use crate::spelling::number;

/// The delimiter that stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';

/// Reads cells one by one. Each call says through `more` whether its row goes on.
#[derive(Clone)]
pub(super) struct Scanner<'a> {
    text: &'a [u8],
    pub rest: &'a [u8],
    pub line: u64,
    /// The fewest cells that a row has, as far as is known.
    pub width: usize,
    delimiter: u8,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8], delimiter: u8, line: u64) -> Self {
        Self { text, rest: text, line, width: 0, delimiter }
    }

    /// Passes a line with nothing in its cells, and says whether it had any cells.
    #[inline]
    pub fn skip_blank_line(&mut self, or_quotes: bool) -> Option<bool> {
        // The fence around a table that was copied from Markdown.
        if self.rest.starts_with(b"```") {
            self.rest = &self.rest[memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len())..];
        }
        let is_blank =
            |b: u8| b == self.delimiter || is_padding(b) || b == 0x1a || (or_quotes && b == b'"');
        let length = self.rest.iter().take_while(|&&byte| is_blank(byte)).count();
        let (blank, rest) = self.rest.split_at(length);
        if !rest.first().is_none_or(|&byte| is_line_end(byte))
            || blank
                .split(|&b| b == self.delimiter)
                .any(|cell| !matches!(cell.trim_ascii(), b"" | b"\"\"" | b"\x1a"))
        {
            return None;
        }
        self.rest = rest;
        self.end_line();
        Some(self.delimiter != SPACES && blank.contains(&self.delimiter))
    }

    /// The next cell, if it is nothing but a number.
    #[inline(always)]
    pub fn number(&mut self, more: &mut bool) -> Option<f64> {
        let (value, length) = number::prefix(self.rest)?;
        let (text, rest) = self.rest.split_at(length);
        let is_whole = rest.first().is_none_or(|&byte| byte == self.delimiter || is_line_end(byte));
        if !is_whole || number::is_padded(text) {
            return None;
        }
        self.rest = rest;
        *more = self.end_cell();
        Some(value)
    }

    pub fn cell(&mut self, more: &mut bool) -> Result<Cow<'a, [u8]>, ErrorKind> {
        self.skip_padding();
        let start = self.rest;
        let mut quoted = None;
        if let Some(inside) = start.strip_prefix(b"\"") {
            match Quote::of(self.text, self.text.len() - start.len(), self.delimiter, self.width) {
                Quote::Closed(length) => {
                    (quoted, self.rest) = (Some(&inside[..length]), &inside[length + 1..]);
                }
                Quote::Open if self.delimiter != b'\t' => return Err(ErrorKind::OpenQuote),
                Quote::Open | Quote::Lone => {}
            }
        }
        let ends = |b: u8| {
            b == self.delimiter || is_line_end(b) || (b == b'\t' && self.delimiter == SPACES)
        };
        let length = self.rest.iter().position(|&byte| ends(byte)).unwrap_or(self.rest.len());
        let unquoted = self.rest[..length].trim_ascii_end();
        self.rest = &self.rest[length..];
        let cell = match quoted {
            None => unquoted.into(),
            Some(inside) if unquoted.is_empty() => {
                if inside.iter().any(|&byte| byte == b'"' || is_line_end(byte)) {
                    self.line += count_lines(inside);
                    unescape(inside).into()
                } else {
                    inside.into()
                }
            }
            // A stray mark has been paired with one on a later line, swallowing the rows between.
            Some(inside) if count_lines(inside) > 0 => return Err(ErrorKind::OpenQuote),
            Some(_) => start[..start.len() - self.rest.len()].trim_ascii_end().into(),
        };
        *more = self.end_cell();
        Ok(cell)
    }

    /// Passes what follows a cell, and says whether another follows in its row.
    #[inline(always)]
    fn end_cell(&mut self) -> bool {
        if self.delimiter == SPACES {
            self.skip_padding();
            if self.rest.first().is_some_and(|&byte| !is_line_end(byte)) {
                return true;
            }
        } else if let Some(rest) = self.rest.strip_prefix(&[self.delimiter]) {
            self.rest = rest;
            return true;
        }
        self.end_line();
        false
    }

    #[inline]
    fn end_line(&mut self) {
        self.rest = self.rest.strip_prefix(b"\r").unwrap_or(self.rest);
        self.rest = self.rest.strip_prefix(b"\n").unwrap_or(self.rest);
        self.line += 1;
    }

    fn skip_padding(&mut self) {
        while let [byte, rest @ ..] = self.rest
            && is_padding(*byte)
            && (*byte != self.delimiter || self.delimiter == SPACES)
        {
            self.rest = rest;
        }
    }
}

/// What a quotation mark at the start of a cell turns out to be.
pub(super) enum Quote {
    /// The start of a quoted cell, whose text has this length.
    Closed(usize),
    /// Not closed in the text at hand.
    Open,
    /// A character like any other. Tab-separated text is often written with no quoting at all.
    Lone,
}

impl Quote {
    /// Judges the mark at `text[at]`, in a table of at least `width` columns.
    pub fn of(text: &[u8], at: usize, delimiter: u8, width: usize) -> Self {
        let after = &text[at + 1..];
        let length = quoted_length(after);
        if delimiter == b'\t' {
            let inside = &after[..length.unwrap_or(after.len())];
            let next = after.iter().skip(inside.len() + 1).find(|&&byte| byte != b' ');
            if next.is_some_and(|&byte| byte != b'\t' && !is_line_end(byte)) {
                return Self::Lone;
            }
            let line = &text[last_line_end(&text[..at]).unwrap_or(0)..];
            if last_line_end(inside).is_some()
                && are_rows(line, 1 + count_lines(inside).min(2), width)
            {
                return Self::Lone;
            }
        }
        length.map_or(Self::Open, Self::Closed)
    }
}

/// Whether the first `count` lines are whole tab-separated rows that start alike. A pair of marks
/// across them would swallow rows.
fn are_rows(text: &[u8], count: u64, width: usize) -> bool {
    let starts_with_number = |line: &[u8]| {
        let first = line.split(|&byte| byte == b'\t').next().unwrap_or_default();
        number::plain(
            first.strip_prefix(b"\"").and_then(|it| it.strip_suffix(b"\"")).unwrap_or(first),
        )
        .is_some()
    };
    lines(text).take(count as usize).filter(|line| !is_line_end(line[0])).all(|line| {
        1 + memchr_iter(b'\t', line).count() >= width.max(2)
            && starts_with_number(line) == starts_with_number(text)
    })
}

fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr(b'"', &text[at..])?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// Halves doubled quotation marks, and makes a Windows line end a plain one.
fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    while let [b'"', byte @ b'"', rest @ ..]
    | [b'\r', byte @ b'\n', rest @ ..]
    | [byte, rest @ ..] = text
    {
        plain.push(*byte);
        text = rest;
    }
    plain
}

pub(super) fn is_padding(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

#[inline]
pub(super) fn is_line_end(byte: u8) -> bool {
    (byte == b'\n') | (byte == b'\r')
}
