//! What the formats made of text share: decoding, and parsing blocks in parallel.

use std::sync::{Mutex, PoisonError};

use decifuse_core::{Note, NoteKind};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use rayon::prelude::*;

use super::blocks::{Block, Blocks};
use super::cells::{Cells, Chunk};
use super::format::{Body, Mode, Schema};
use crate::error::Result;
use crate::input::Content;
use crate::spelling::{self, number};
use crate::{Decimal, ErrorKind, ReadOptions, limits};

/// The bytes that are looked at to tell the format and the layout, unless the lines are long.
pub(super) const HEAD: usize = 1 << 15;

/// How the rows of a text format are written.
pub(super) trait Syntax: Send + Sync + 'static {
    /// Where a block that starts with `text` should end: just past a row.
    fn last_end(&self, text: &[u8]) -> Option<usize>;

    fn parse(&self, block: &Block, modes: &[Mode]) -> Result<BlockRows>;
}

/// The rows of a block, and the lines that it passed over.
#[derive(Default)]
pub(super) struct BlockRows {
    pub chunk: Chunk,
    /// The line of each row with every cell empty that follows the last with data. They are rows
    /// only if a later block has data.
    pub blank_at_end: Vec<u64>,
    /// In a table of one column, each empty line and the number of the block's rows above it.
    pub empty_lines: Vec<(u64, usize)>,
    /// The first line that repeats the header.
    pub repeated_header: Option<u64>,
}

impl From<Chunk> for BlockRows {
    fn from(chunk: Chunk) -> Self {
        Self { chunk, ..Self::default() }
    }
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
    Box::new(Text { blocks, syntax, so_far: SoFar::default() })
}

struct Text<S> {
    blocks: Blocks,
    syntax: S,
    so_far: SoFar,
}

#[derive(Default)]
struct SoFar {
    bytes: u64,
    rows: u64,
    /// Runs of blank rows that no data has followed yet: the first line and the length of each.
    blank: Vec<(u64, usize)>,
    empty_line: Option<u64>,
    has_noted_empty_line: bool,
    has_noted_header: bool,
}

impl<S: Syntax> Body for Text<S> {
    fn read(&mut self, modes: &[Mode], count: usize, schema: &mut Schema) -> Result<Vec<Chunk>> {
        // A wide table gets larger blocks, so that each column still has a run of cells.
        let size = (modes.len() << 9).clamp(1 << 17, 1 << 22);
        let (syntax, queue) = (&self.syntax, Mutex::new((&mut self.blocks, 0..)));
        // The thread that reads a block parses it too, while it is in that thread's cache.
        let parse_next = |_| {
            let mut queue = queue.lock().unwrap_or_else(PoisonError::into_inner);
            let (block, place) =
                (queue.0.next(size, |text| syntax.last_end(text)).transpose()?, queue.1.next());
            drop(queue);
            let parse = |block: Block| Ok((syntax.parse(&block, modes)?, block.text.len()));
            Some((place, block.and_then(parse)))
        };
        let mut parsed: Vec<_> =
            (0..count).into_par_iter().with_max_len(1).filter_map(parse_next).collect();
        parsed.sort_by_key(|(place, _)| *place);
        let mut chunks = Vec::new();
        for (_, parsed) in parsed {
            let (parsed, bytes) = parsed?;
            self.so_far.bytes += bytes as u64;
            chunks.extend(self.so_far.add(parsed, modes, schema)?);
        }
        if chunks.is_empty() {
            let blank: usize = self.so_far.blank.drain(..).map(|(_, count)| count).sum();
            schema.gaps.add(blank as u64, self.so_far.rows);
        }
        Ok(chunks)
    }

    fn expected_rows(&self) -> u64 {
        let rows = self.blocks.length() as f64 * self.so_far.rows as f64 / self.so_far.bytes as f64;
        (rows * 1.05) as u64
    }
}

impl SoFar {
    /// The block's rows, after any blank ones that they show to be rows.
    fn add(
        &mut self,
        parsed: BlockRows,
        modes: &[Mode],
        schema: &mut Schema,
    ) -> Result<Vec<Chunk>> {
        let BlockRows { chunk, blank_at_end, empty_lines, repeated_header } = parsed;
        let mut chunks = Vec::new();
        if chunk.rows.count > 0 && !self.blank.is_empty() {
            let mut blank = Chunk::new(modes.len());
            for (line, count) in self.blank.drain(..) {
                limits::CELLS.check((blank.rows.count + count).saturating_mul(modes.len()))?;
                blank.push_blank(line, count, |column| modes[column] != Mode::Skip);
            }
            self.rows += blank.rows.count as u64;
            chunks.push(blank);
        }
        for line in blank_at_end {
            match self.blank.last_mut() {
                Some((first, count)) if *first + *count as u64 == line => *count += 1,
                _ => self.blank.push((line, 1)),
            }
        }
        empty_lines.iter().for_each(|&(_, above)| schema.gaps.add(1, self.rows + above as u64));
        self.rows += chunk.rows.count as u64;

        let mut note = |is_noted: &mut bool, text: String| {
            if !std::mem::replace(is_noted, true) {
                schema.notes.push(Note::new(NoteKind::RowsLeftOut, text));
            }
        };
        self.empty_line = self.empty_line.or(empty_lines.first().map(|&(line, _)| line));
        let last = chunk.rows.line(chunk.rows.count.saturating_sub(1));
        if let Some(line) = self.empty_line.filter(|&line| Some(line) < last) {
            let text = format!("empty lines, such as line {line}, are not rows");
            note(&mut self.has_noted_empty_line, text);
        }
        if let Some(line) = repeated_header {
            let text = format!("left out the header where it comes again, as on line {line}");
            note(&mut self.has_noted_header, text);
        }
        chunks.push(chunk);
        Ok(chunks)
    }
}

/// Adds a cell that was written as text.
pub(super) fn push(cells: &mut Cells, text: &[u8], mode: Mode) {
    match number(text, mode) {
        Some(number) => cells.push_number(number),
        None if mode == Mode::Skip => {}
        None => cells.push_word(spelling::bare(&spelling::composed(text))),
    }
}

/// The number that a cell is to be read as, if any.
pub(super) fn number(text: &[u8], mode: Mode) -> Option<f64> {
    let (Mode::Values(mark), text) = (mode, text.trim_ascii()) else { return None };
    match mark {
        _ if number::is_padded(text) => None,
        None if number::may_be_grouped(text) => None,
        None | Some(Decimal::Point) => number::plain(text),
        Some(Decimal::Comma) => number::plain_with_comma(text),
    }
}
