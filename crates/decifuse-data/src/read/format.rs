//! What each format gives the reader: a schema, and a body of rows.

use decifuse_core::Note;

use super::cells::Chunk;
use crate::error::Result;
use crate::{DateOrder, Decimal};

/// What is known of a table before its rows are read.
#[derive(Default)]
pub(crate) struct Schema {
    /// The format, in words.
    pub format: String,
    pub fields: Vec<Field>,
    /// Whether the file names its columns.
    pub named: bool,
    /// The column that the file declares to be the target.
    pub target: Option<usize>,
    pub decimal: Option<Decimal>,
    pub notes: Vec<Note>,
}

impl Schema {
    pub fn notes_in(&self, file: &str) -> Vec<Note> {
        self.notes.iter().map(|note| note.clone().within(file)).collect()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Field {
    /// As it is written: it may be blank, or a repeat.
    pub name: String,
    pub declared: Declared,
    /// Whether the column is among the inputs, in a file that lists them.
    pub is_input: Option<bool>,
}

/// The type that a file gives a column.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Declared {
    #[default]
    Nothing,
    Number,
    /// Every word is a category, even one that elsewhere means a missing value.
    Nominal,
    /// Dates written as text.
    Date(Option<DateOrder>),
    /// Text, which may still spell dates or decorated numbers.
    Text,
    /// Dates held as days since 1970.
    Days,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Skip,
    /// Cells that spell numbers become numbers.
    Values,
    /// Cells keep their spelling.
    Words,
}

/// What the caller knows of the table, which helps where its layout is in doubt.
#[derive(Clone, Copy)]
pub(crate) enum Expect<'a> {
    /// Several columns of any kind.
    Table,
    /// The columns that a model was fitted on, with their names if they had any.
    Features { names: &'a [String], count: usize },
    /// A column of labels, or columns of probabilities whose names may be numbers.
    Predictions,
}

/// The rows of a table in one format.
pub(super) trait Body: Send {
    /// Some more rows, about `blocks` times what suits the cache; no chunks at the end.
    fn read(&mut self, modes: &[Mode], blocks: usize, notes: &mut Vec<Note>) -> Result<Vec<Chunk>>;

    /// About how many rows there are in all, going by those read so far, or 0.
    fn expected_rows(&self) -> u64;
}

pub(super) type Opened = (Schema, Box<dyn Body>);

/// Runs another crate's decoder, which may meet a damaged file with a panic.
#[cfg(any(feature = "parquet", feature = "xlsx"))]
pub(super) fn contain_panics<T>(
    format: &'static str,
    decode: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode));
    outcome.unwrap_or_else(|_| Err(crate::ErrorKind::malformed(format, "it is damaged").into()))
}
