//! Cuts text into blocks of whole rows, which can then be parsed in any order.

use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use memchr::{memchr_iter, memchr2, memmem, memrchr2};

use crate::error::{Place, Result};
use crate::input::Stream;
use crate::{ErrorKind, limits};

pub(super) struct Blocks {
    stream: Stream,
    /// Read, and not yet handed out.
    pending: Vec<u8>,
    /// The line that `pending` starts on.
    line: u64,
    ended: bool,
    /// About how many bytes there are in all, or 0 if that is not known.
    length: u64,
    /// What it was decoded from, where that was named and is not UTF-8.
    encoding: Option<&'static Encoding>,
}

pub(super) struct Block {
    pub text: Vec<u8>,
    /// The line that it starts on, and the number of line ends in it.
    pub line: u64,
    pub lines: u64,
}

impl Blocks {
    pub fn new(stream: Stream, length: u64, encoding: Option<&'static Encoding>) -> Self {
        Self { stream, pending: Vec::new(), line: 1, ended: false, length, encoding }
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn line(&self) -> u64 {
        self.line
    }

    /// The whole lines among the next `size` bytes or more, and whether they are all there is.
    pub fn peek(&mut self, size: usize) -> Result<(&[u8], bool)> {
        let end = self.find(size, last_line_end)?;
        let head = &self.pending[..end];
        let controls = head.iter().filter(|&&byte| byte < b'\t' || (0x0e..0x1b).contains(&byte));
        if controls.count() * 16 > head.len() {
            return Err(ErrorKind::Binary.into());
        }
        self.check_decoded(end)?;
        Ok((&self.pending[..end], self.ended && end == self.pending.len()))
    }

    pub fn skip(&mut self, bytes: usize) {
        self.line += count_lines(&self.pending[..bytes]);
        self.pending.drain(..bytes);
    }

    /// About `size` bytes, up to where `last_end` finds that a row ends.
    pub fn next(
        &mut self,
        size: usize,
        last_end: impl Fn(&[u8]) -> Option<usize>,
    ) -> Result<Option<Block>> {
        let mut end = self.find(size, &last_end)?;
        if end == self.pending.len() {
            // Even the last of the text may be more rows than suit one block.
            end = last_end(&self.pending).unwrap_or(end);
        }
        self.check_decoded(end)?;
        let rest = self.pending.split_off(end);
        let mut text = std::mem::replace(&mut self.pending, rest);
        text.extend(text.last().is_some_and(|byte| !b"\r\n".contains(byte)).then_some(b'\n'));
        let block = Block { line: self.line, lines: count_lines(&text), text };
        self.line += block.lines;
        Ok((end > 0).then_some(block))
    }

    /// Refuses text that is not in its encoding. A decoder leaves a replacement character there.
    fn check_decoded(&self, end: usize) -> Result<()> {
        let text = &self.pending[..end];
        let fault = match self.encoding {
            None => Some(Encoding::utf8_valid_up_to(text)).filter(|&valid| valid < end),
            Some(_) => memmem::find(text, "\u{fffd}".as_bytes()),
        };
        let Some(fault) = fault else { return Ok(()) };
        let kind = ErrorKind::Undecodable(self.encoding.unwrap_or(UTF_8).name());
        Err(kind.at(Place::Line(self.line + count_lines(&text[..fault]))))
    }

    fn find(
        &mut self,
        mut size: usize,
        last_end: impl Fn(&[u8]) -> Option<usize>,
    ) -> Result<usize> {
        loop {
            if !self.ended && self.pending.len() <= size {
                let wanted = size + 1 - self.pending.len();
                self.pending.reserve(wanted);
                let mut stream = self.stream.by_ref().take(wanted as u64);
                self.ended = stream.read_to_end(&mut self.pending)? < wanted;
            }
            if self.pending.len() <= size {
                return Ok(self.pending.len());
            }
            if let Some(end) = last_end(&self.pending[..size]) {
                return Ok(end + usize::from(self.pending[end - 1..].starts_with(b"\r\n")));
            }
            if let Err(too_long) = limits::LINE.check(size + 1) {
                let quoted = memchr2(b'\n', b'\r', &self.pending[..size]).is_some();
                let kind = if quoted { ErrorKind::OpenQuote } else { too_long };
                return Err(kind.at(Place::Line(self.line)));
            }
            size = (size * 2).min(limits::LINE.most as usize);
        }
    }
}

/// The position just past the last line end.
pub(super) fn last_line_end(text: &[u8]) -> Option<usize> {
    memrchr2(b'\n', b'\r', text).map(|at| at + 1)
}

/// The number of line ends, of any kind.
pub(super) fn count_lines(text: &[u8]) -> u64 {
    let lone_returns = memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n'));
    (memchr_iter(b'\n', text).count() + lone_returns.count()) as u64
}

/// The lines of `text`, each with its line end.
pub(super) fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = memchr2(b'\n', b'\r', text)
            .map_or(text.len(), |at| at + 1 + usize::from(text[at..].starts_with(b"\r\n")));
        text.split_off(..end).filter(|line| !line.is_empty())
    })
}
