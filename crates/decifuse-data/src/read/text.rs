//! What the formats made of text share: decoding, and parsing blocks in parallel.

use std::sync::{Mutex, PoisonError};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use rayon::prelude::*;

use super::blocks::{self, Block, Blocks};
use super::cells::{Cells, Chunk};
use super::{Body, Expect, Mode, Opened, arff, layout};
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

pub(super) fn open(content: Content, options: &ReadOptions, expect: Expect) -> Result<Opened> {
    let named = |label: &String| {
        Encoding::for_label(label.as_bytes()).ok_or_else(|| ErrorKind::BadOption {
            option: "--encoding",
            value: label.clone(),
            expected: "a name such as utf-16le, windows-1251 or shift_jis".into(),
        })
    };
    let encoding = options.encoding.as_ref().map(named).transpose()?;
    let length = if let Content::Window(window) = &content { window.length() } else { 0 };
    let stream = content.into_stream();
    let text = DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).build(stream);
    let mut blocks = Blocks::new(Box::new(text), length);
    let head = blocks.peek(HEAD)?.0;
    let controls = head.iter().filter(|&&byte| byte < b'\t' || (0x0e..0x1b).contains(&byte));
    if controls.count() * 16 > head.len() {
        return Err(ErrorKind::Binary.into());
    }
    if arff::begins(head) { arff::open(blocks) } else { layout::open(blocks, options, expect) }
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
    has_noted_encoding: bool,
}

struct Parsed {
    chunk: Chunk,
    bytes: usize,
    empty_row: Option<u64>,
    /// The first line that is not UTF-8.
    foreign_line: Option<u64>,
}

impl<S: Syntax> Body for Text<S> {
    fn read(
        &mut self,
        modes: &[Mode],
        count: usize,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Chunk>> {
        // A wide table gets larger blocks, so that each column still has a run of cells.
        let size = (modes.len() << 9).clamp(1 << 17, 1 << 22);
        let (syntax, queue) = (&self.syntax, Mutex::new((&mut self.blocks, 0..)));
        // The thread that reads a block parses it too, while it is in that thread's cache.
        let parse_next = |_| {
            let mut queue = queue.lock().unwrap_or_else(PoisonError::into_inner);
            let (block, place) =
                (queue.0.next(size, |text| syntax.last_end(text)).transpose()?, queue.1.next());
            drop(queue);
            Some((place, block.and_then(|block| parse(syntax, &block, modes))))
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

fn parse(syntax: &impl Syntax, block: &Block, modes: &[Mode]) -> Result<Parsed> {
    let (chunk, empty_row) = syntax.parse(block, modes)?;
    let valid = Encoding::utf8_valid_up_to(&block.text);
    let foreign_line =
        (valid < block.text.len()).then(|| block.line + blocks::count_lines(&block.text[..valid]));
    Ok(Parsed { chunk, bytes: block.text.len(), empty_row, foreign_line })
}

impl Seen {
    fn add(&mut self, parsed: Parsed, notes: &mut Vec<String>) -> Chunk {
        let rows = &parsed.chunk.rows;
        self.bytes += parsed.bytes as u64;
        self.rows += rows.count as u64;
        self.empty_row = self.empty_row.or(parsed.empty_row);
        if let (Some(line), Some(last)) = (self.empty_row, rows.line(rows.count.saturating_sub(1)))
            && line < last
            && !std::mem::replace(&mut self.has_noted_empty_row, true)
        {
            notes.push(format!("rows with every cell empty, as on line {line}, are skipped"));
        }
        if let Some(line) = parsed.foreign_line
            && !std::mem::replace(&mut self.has_noted_encoding, true)
        {
            notes.push(format!(
                "line {line} is not UTF-8 and is read as Windows-1252; --encoding names another"
            ));
        }
        parsed.chunk
    }
}

/// Adds a cell that was written as text.
pub(super) fn push(cells: &mut Cells, text: &[u8], mode: Mode, decimal: Decimal) {
    match number(text, mode, decimal) {
        Some(number) => cells.push_number(number),
        None if mode == Mode::Skip => {}
        None => cells.push_word(spelling::bare(&spelling::decode(text))),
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
