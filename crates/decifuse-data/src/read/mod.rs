//! The one reader that every kind of file goes through: any format in, untyped cells out.

mod arff;
mod blocks;
pub(crate) mod cells;
mod delimited;
mod digits;
#[cfg(feature = "parquet")]
mod folder;
mod format;
mod frame;
mod grid;
mod header;
mod layout;
pub(crate) mod npy;
#[cfg(any(feature = "parquet", feature = "xlsx"))]
mod panics;
#[cfg(feature = "parquet")]
mod parquet;
mod record;
mod scanner;
mod text;
#[cfg(feature = "xlsx")]
mod xlsx;
pub(crate) mod zip;

use decifuse_core::Note;

use self::cells::Chunk;
#[cfg(feature = "parquet")]
use self::folder::open_folder;
use self::format::{Body, Opened};
pub(crate) use self::format::{Declared, Expect, Gaps, HeaderDoubt, Mode, Schema};
pub(crate) use self::layout::NO_DELIMITER;
use crate::error::{Result, in_file};
use crate::input::{Content, Window};
use crate::spelling::names;
use crate::spelling::number;
use crate::{ErrorKind, Input, ReadOptions, limits};

/// An open table.
pub(crate) struct Reader {
    pub file: String,
    pub schema: Schema,
    /// What to make of each column's cells.
    pub modes: Vec<Mode>,
    body: Box<dyn Body>,
    rows: u64,
}

impl Reader {
    pub fn open(input: &Input, options: &ReadOptions, expect: Expect) -> Result<Self> {
        in_file(input.name(), || {
            let (mut schema, body) = match (input.as_frame(), input.as_folder()) {
                (Some(frame), _) => frame::open(frame)?,
                (_, Some(folder)) => open_folder(folder, expect)?,
                _ => open(zip::unpacked(input.open()?)?, options, expect)?,
            };
            limits::COLUMNS.check(schema.fields.len())?;
            schema.decimal = options.decimal.or(schema.decimal);
            let mut is_leading = true;
            for field in &mut schema.fields {
                field.decimal = options.decimal.or(field.decimal);
                let is_named_so =
                    names::is_index(&field.name) && (is_leading || !field.name.is_empty());
                field.is_index |= schema.named && is_named_so;
                is_leading &= field.is_index;
            }
            let modes = (0..schema.fields.len()).map(|column| schema.values(column)).collect();
            Ok(Self { file: input.name().to_owned(), schema, modes, body, rows: 0 })
        })
    }

    /// Opens again an input that had `width` columns.
    pub fn reopen(
        input: &Input,
        options: &ReadOptions,
        expect: Expect,
        width: usize,
    ) -> Result<Self> {
        let reader = Self::open(input, options, expect)?;
        let changed = || ErrorKind::Shape("it changed while it was being read".into());
        if reader.modes.len() == width { Ok(reader) } else { Err(changed().in_file(input.name())) }
    }

    /// A distinct name for each column.
    pub fn names(&self) -> Vec<String> {
        names::distinct(self.schema.fields.iter().map(|field| &field.name))
    }

    /// The next rows, which are none only at the end. `blocks` are parsed in parallel.
    pub fn read(&mut self, blocks: usize) -> Result<Chunk> {
        self.gather(blocks, false)
    }

    /// All the rows that are left, of which there must be some.
    pub fn read_all(&mut self) -> Result<Chunk> {
        let chunk = self.gather(16, true)?;
        if chunk.rows.count == 0 { Err(ErrorKind::NoRows.in_file(&self.file)) } else { Ok(chunk) }
    }

    /// The number of rows read so far.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The notes so far, each naming the file.
    pub fn notes(&self) -> Vec<Note> {
        self.schema.notes_in(&self.file)
    }

    fn gather(&mut self, blocks: usize, is_to_the_end: bool) -> Result<Chunk> {
        let mut all = Chunk::new(self.modes.len());
        in_file(&self.file, || {
            while is_to_the_end || all.rows.count == 0 {
                let mut chunks = self.body.read(&self.modes, blocks, &mut self.schema)?;
                match chunks.len() {
                    0 => break,
                    1 if all.rows.count == 0 && !is_to_the_end => all = chunks.remove(0),
                    _ if is_to_the_end => {
                        // The estimate is rough, so it refuses only a file far past the limit.
                        let rows = self.body.expected_rows();
                        limits::CELLS.check(rows.saturating_mul(self.modes.len() as u64) / 2)?;
                        all.extend(&chunks, rows as usize)?;
                    }
                    _ => all.extend(&chunks, chunks.iter().map(|chunk| chunk.rows.count).sum())?,
                }
            }
            Ok(())
        })?;
        if self.schema.decimal.is_none() {
            let words = all.columns.iter().flat_map(|cells| cells.words.iter().take(1000));

            self.schema.decimal = number::decimal_mark(words.map(String::as_str));
        }
        all.rows.first = self.rows;
        self.rows += all.rows.count as u64;
        Ok(all)
    }
}

fn open(content: Content, options: &ReadOptions, expect: Expect) -> Result<Opened> {
    let (magic, content) = content.peek()?;
    let unsupported =
        |what: &str, remedy| Err(ErrorKind::Unsupported { what: what.into(), remedy }.into());
    match &magic[..] {
        magic if magic.starts_with(npy::MAGIC) => {
            Ok(npy::Array::open(content.into_window()?)?.into_table()?)
        }
        magic if magic.starts_with(zip::MAGIC) => {
            open_archive(content.into_window()?, options, expect)
        }
        #[cfg(feature = "parquet")]
        [b'P', b'A', b'R', b'1', ..0x20, ..] => parquet::open(content.into_window()?, expect),
        #[cfg(not(feature = "parquet"))]
        [b'P', b'A', b'R', b'1', ..0x20, ..] => {
            unsupported("Parquet", "build with the feature `parquet`")
        }
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            unsupported("an .xls or encrypted workbook", "save it as .xlsx or CSV")
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..]
        | [0xfd, b'7', b'z', ..]
        | [b'B', b'Z', b'h', _, b'1', b'A', ..] => {
            unsupported("compression other than gzip", "decompress the file first")
        }
        [0x80, 2..=5, ..] => unsupported("a Python pickle", "save it as CSV or with numpy.save"),
        _ => {
            let mut blocks = text::decode(content, options)?;
            match arff::begins(blocks.peek(text::HEAD)?.0) {
                true => arff::open(blocks, expect),
                false => layout::open(blocks, options, expect),
            }
        }
    }
}

#[cfg(not(feature = "parquet"))]
fn open_folder(_: &std::path::Path, _: Expect) -> Result<Opened> {
    let remedy = "name a file in it, or for Parquet parts build with the feature `parquet`";
    Err(ErrorKind::Unsupported { what: "a folder".into(), remedy }.into())
}

#[cfg_attr(not(feature = "xlsx"), expect(unused_variables))]
fn open_archive(window: Window, options: &ReadOptions, expect: Expect) -> Result<Opened> {
    let mut archive = zip::Archive::open(window.clone())?;
    if !archive.is_workbook() {
        return npy::Array::open(archive.labels()?)?.into_table();
    }
    #[cfg(feature = "xlsx")]
    {
        let (opened, verified) =
            rayon::join(|| xlsx::open(window, options, expect), || archive.verify());
        verified.and(opened)
    }
    #[cfg(not(feature = "xlsx"))]
    Err(ErrorKind::Unsupported {
        what: "a workbook".into(),
        remedy: "build with the feature `xlsx`",
    }
    .into())
}
