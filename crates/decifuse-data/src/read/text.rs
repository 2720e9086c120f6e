//! What the formats made of text share: decoding, and parsing blocks in parallel.

use std::sync::{Mutex, PoisonError};

use decifuse_core::{Note, NoteKind};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use rayon::prelude::*;

use super::blocks::{Block, Blocks};
use super::cells::{Cells, Chunk};
use super::format::{Body, Mode};
use crate::error::Result;
use crate::input::Content;
use crate::spelling::{self, number};
use crate::{Decimal, ErrorKind, ReadOptions};

/// The bytes that are looked at to tell the format and the layout, unless the lines are long.
pub(super) const HEAD: usize = 1 << 15;

/// How the rows of a text format are written.
pub(super) trait Syntax: Send + Sync + 'static {
    /// Where a block that starts with `text` should end: just past a row.
    fn last_end(&self, text: &[u8]) -> Option<usize>;

    /// The rows, and the first line that was passed over as a row with every cell empty.
    fn parse(&self, block: &Block, modes: &[Mode]) -> Result<(Chunk, Option<u64>)>;
}

/// The text of `content`, in the encoding of its byte-order mark, else of the option, else UTF-8.
pub(super) fn decode(content: Content, options: &ReadOptions) -> Result<Blocks> {
    let named = |label: &String| {
        Encoding::for_label(label.as_bytes()).ok_or_else(|| ErrorKind::BadOption {
            option: "--encoding",
            value: label.clone(),
            expected: "a name such as utf-16le, windows-1251 or shift_jis".into(),
        })
    };
    // UTF-8 is passed through, so that a fault in it is found and not replaced.
    let encoding = options.encoding.as_ref().map(named).transpose()?.filter(|&it| it != UTF_8);
    let length = if let Content::Window(window) = &content { window.length() } else { 0 };
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding).bom_override(true).utf8_passthru(encoding.is_none()).strip_bom(true);
    Ok(Blocks::new(Box::new(decoder.build(content.into_stream())), length, encoding))
}

pub(super) fn body(blocks: Blocks, syntax: impl Syntax) -> Box<dyn Body> {
    Box::new(Text { blocks, syntax, seen: Seen::default() })
}

struct Text<S> {
    blocks: Blocks,
    syntax: S,
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    bytes: u64,
    rows: u64,
    empty_row: Option<u64>,
    has_noted_empty_row: bool,
}

struct Parsed {
    chunk: Chunk,
    bytes: usize,
    empty_row: Option<u64>,
}

impl<S: Syntax> Body for Text<S> {
    fn read(&mut self, modes: &[Mode], count: usize, notes: &mut Vec<Note>) -> Result<Vec<Chunk>> {
        // A wide table gets larger blocks, so that each column still has a run of cells.
        let size = (modes.len() << 9).clamp(1 << 17, 1 << 22);
        let (syntax, queue) = (&self.syntax, Mutex::new((&mut self.blocks, 0..)));
        // The thread that reads a block parses it too, while it is in that thread's cache.
        let parse_next = |_| {
            let mut queue = queue.lock().unwrap_or_else(PoisonError::into_inner);
            let (block, place) =
                (queue.0.next(size, |text| syntax.last_end(text)).transpose()?, queue.1.next());
            drop(queue);
            let parse = |block: Block| {
                let (chunk, empty_row) = syntax.parse(&block, modes)?;
                Ok(Parsed { chunk, bytes: block.text.len(), empty_row })
            };
            Some((place, block.and_then(parse)))
        };
        let mut parsed: Vec<_> =
            (0..count).into_par_iter().with_max_len(1).filter_map(parse_next).collect();
        parsed.sort_by_key(|(place, _)| *place);
        parsed.into_iter().map(|(_, parsed)| Ok(self.seen.add(parsed?, notes))).collect()
    }

    fn expected_rows(&self) -> u64 {
        let rows = self.blocks.length() as f64 * self.seen.rows as f64 / self.seen.bytes as f64;
        (rows * 1.05) as u64
    }
}

impl Seen {
    fn add(&mut self, parsed: Parsed, notes: &mut Vec<Note>) -> Chunk {
        let rows = &parsed.chunk.rows;
        self.bytes += parsed.bytes as u64;
        self.rows += rows.count as u64;
        self.empty_row = self.empty_row.or(parsed.empty_row);
        if let (Some(line), Some(last)) = (self.empty_row, rows.line(rows.count.saturating_sub(1)))
            && line < last
            && !std::mem::replace(&mut self.has_noted_empty_row, true)
        {
            let text = format!("rows with every cell empty, as on line {line}, are skipped");
            notes.push(Note::new(NoteKind::RowsLeftOut, text));
        }
        parsed.chunk
    }
}

/// Adds a cell that was written as text.
pub(super) fn push(cells: &mut Cells, text: &[u8], mode: Mode, decimal: Decimal) {
    match number(text, mode, decimal) {
        Some(number) => cells.push_number(number),
        None if mode == Mode::Skip => {}
        None => cells.push_word(spelling::bare(&spelling::composed(text))),
    }
}

/// The number that a cell is to be read as, if any.
pub(super) fn number(text: &[u8], mode: Mode, decimal: Decimal) -> Option<f64> {
    match (mode, decimal) {
        (Mode::Skip | Mode::Words, _) => None,
        (Mode::Values, Decimal::Point) => number::plain(text.trim_ascii()),
        (Mode::Values, Decimal::Comma) => number::plain_with_comma(text.trim_ascii()),
    }
}
