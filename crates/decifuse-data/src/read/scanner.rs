//! The cells of delimited text, one by one.

use std::borrow::Cow;

use memchr::{memchr, memchr2};

use super::blocks::count_lines;
use crate::ErrorKind;
use crate::spelling::number;

/// The delimiter that stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';

/// Reads cells one by one. Each call says through `more` whether its row goes on.
pub(super) struct Scanner<'a> {
    pub rest: &'a [u8],
    pub line: u64,
    delimiter: u8,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8], delimiter: u8, line: u64) -> Self {
        Self { rest: text, line, delimiter }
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
        let rest = &self.rest[length..];
        if !rest.first().is_none_or(|&byte| byte == self.delimiter || is_line_end(byte)) {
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
            let length = quoted_length(inside).ok_or(ErrorKind::OpenQuote)?;
            quoted = Some(&inside[..length]);
            self.rest = &inside[length + 1..];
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

/// The length of a quoted cell's text, from just past its opening mark.
pub(super) fn quoted_length(text: &[u8]) -> Option<usize> {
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
