//! What the formats made of text share: decoding, and parsing blocks in parallel.

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use rayon::prelude::*;

use super::blocks::{self, Block, Blocks};
use super::cells::{Cells, Chunk};
use super::{Body, Expect, Mode, Opened, arff, layout};
use crate::error::Result;
use crate::input::Stream;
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

pub(super) fn open(stream: Stream, options: &ReadOptions, expect: Expect) -> Result<Opened> {
    let named = |label: &String| {
        Encoding::for_label(label.as_bytes()).ok_or_else(|| ErrorKind::BadOption {
            option: "--encoding",
            value: label.clone(),
            expected: "a name such as utf-16le, windows-1251 or shift_jis".into(),
        })
    };
    let encoding = options.encoding.as_ref().map(named).transpose()?;
    let text = DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).build(stream);
    let mut blocks = Blocks::new(Box::new(text));
    let head = blocks.peek(HEAD)?.0;
    let controls = head.iter().filter(|&&byte| byte < b'\t' || (0x0e..0x1b).contains(&byte));
    if controls.count() * 16 > head.len() {
        return Err(ErrorKind::Binary.into());
    }
    if arff::begins(head) { arff::open(blocks) } else { layout::open(blocks, options, expect) }
}

pub(super) fn body(blocks: Blocks, syntax: impl Syntax) -> Box<dyn Body> {
    Box::new(Text {
        blocks,
        syntax,
        empty_row: None,
        noted_empty_row: false,
        noted_encoding: false,
    })
}

struct Text<S> {
    blocks: Blocks,
    syntax: S,
    empty_row: Option<u64>,
    noted_empty_row: bool,
    noted_encoding: bool,
}

impl<S: Syntax> Body for Text<S> {
    fn read(
        &mut self,
        modes: &[Mode],
        count: usize,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Chunk>> {
        // A wide table gets larger blocks, so that each column still has a run of cells.
        let size = (modes.len() << 10).clamp(1 << 17, 1 << 22);
        let syntax = &self.syntax;
        let next = || self.blocks.next(size, |text| syntax.last_end(text)).transpose();
        let blocks: Vec<Block> = std::iter::from_fn(next).take(count).collect::<Result<_>>()?;
        let parse = |block: &Block| (syntax.parse(block, modes), is_utf8(&block.text));
        let parsed: Vec<_> = blocks.par_iter().map(parse).collect();

        let mut chunks = Vec::new();
        for (block, (parsed, is_utf8)) in blocks.iter().zip(parsed) {
            let (chunk, empty_row) = parsed?;
            self.empty_row = self.empty_row.or(empty_row);
            if let (Some(line), Some(&last)) = (self.empty_row, chunk.rows.lines.last())
                && line < last
                && !std::mem::replace(&mut self.noted_empty_row, true)
            {
                notes.push(format!("rows with every cell empty, as on line {line}, are skipped"));
            }
            if !is_utf8 && !std::mem::replace(&mut self.noted_encoding, true) {
                let line = block.line
                    + blocks::lines(&block.text).take_while(|l| self::is_utf8(l)).count() as u64;
                notes.push(format!(
                    "line {line} is not UTF-8 and is read as Windows-1252; --encoding names another"
                ));
            }
            chunks.push(chunk);
        }
        Ok(chunks)
    }
}

fn is_utf8(text: &[u8]) -> bool {
    Encoding::utf8_valid_up_to(text) == text.len()
}

/// Adds a cell that was written as text.
pub(super) fn push(cells: &mut Cells, text: &[u8], mode: Mode, decimal: Decimal) {
    let number = match (mode, decimal) {
        (Mode::Skip, _) => return,
        (Mode::Words, _) => None,
        (Mode::Values, Decimal::Point) => number::plain(text.trim_ascii()),
        (Mode::Values, Decimal::Comma) => number::plain_with_comma(text.trim_ascii()),
    };
    match number {
        Some(number) => cells.numbers.push(number),
        None => cells.push_word(spelling::bare(&spelling::decode(text))),
    }
}
