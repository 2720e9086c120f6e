//! What each format gives the reader: a schema, and a body of rows.

use decifuse_core::Note;

use super::cells::Chunk;
use crate::Decimal;
use crate::error::Result;

/// What is known of a table before its rows are read.
#[derive(Default)]
pub(crate) struct Schema {
    /// The format, in words.
    pub format: String,
    pub fields: Vec<Field>,
    /// Whether the file names its columns.
    pub named: bool,
    /// Whether it is a data frame, whose caller pairs its rows with others.
    pub is_frame: bool,
    /// The column that the file declares to be the target.
    pub target: Option<usize>,
    /// What separates the cells of delimited text. In other formats a number has no decimal mark.
    pub delimiter: Option<u8>,
    /// The empty columns left of the table.
    pub margin: usize,
    /// The decimal mark that the file's columns show, taken together.
    pub decimal: Option<Decimal>,
    /// How far the first row, which was read as data, looks like a header.
    pub header_doubt: HeaderDoubt,
    pub gaps: Gaps,
    pub notes: Vec<Note>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum HeaderDoubt {
    #[default]
    None,
    /// It is a header if the file is otherwise a row longer than its fellows.
    Possible,
    /// It is not to be taken for data unless such a length says so.
    Likely,
}

/// The empty lines and rows that were passed over, though they may have been meant as rows.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gaps {
    pub count: u64,
    /// The sum of the rows above each.
    pub places: u64,
}

impl Gaps {
    pub fn add(&mut self, count: u64, rows_above: u64) {
        self.count += count;
        self.places = self.places.wrapping_add(count.wrapping_mul(rows_above));
    }
}

impl Schema {
    /// The mode in which a column's numbers are read.
    pub fn values(&self, column: usize) -> Mode {
        Mode::Values(self.delimiter.map_or(Some(Decimal::Point), |_| self.fields[column].decimal))
    }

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
    /// Whether it is a data frame's row index, or a level of it.
    pub is_index: bool,
    /// The decimal mark that its own first cells show.
    pub shown: Option<Decimal>,
    /// The decimal mark that it is taken to have.
    pub decimal: Option<Decimal>,
}

/// The type that a file gives a column.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Declared {
    #[default]
    Nothing,
    Number,
    /// Every word is a category, even one that elsewhere means a missing value.
    Nominal,
    /// Fractions that are shown as percentages.
    Percent,
    /// Text, which may still spell dates or decorated numbers.
    Text,
    /// Dates held as days since 1970.
    Days,
    /// Spans of time, of which so many make a day.
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    Ticks(f64),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Skip,
    /// Cells that spell numbers with this decimal mark become numbers. With none, it is a point,
    /// and `1.234` stays a word. So does `007`, which may be a code.
    Values(Option<Decimal>),
    /// Cells keep their spelling.
    Words,
}

/// What the caller knows of the table, which helps where its layout is in doubt.
#[derive(Clone, Copy)]
pub(crate) enum Expect<'a> {
    /// Several columns of any kind.
    Table,
    /// The columns that a model was fitted on, with their names if they had any.
    Features { names: &'a [String], count: usize, is_format_1: bool },
    /// A column of labels, or columns of probabilities whose names may be numbers.
    Predictions,
}

impl Expect<'_> {
    /// Whether the rows are for a model of format 1. It learnt from a sheet's numbers and from ARFF's
    /// dates as if they were plain text, so only that reading gives its answers.
    pub fn is_untyped(self) -> bool {
        matches!(self, Self::Features { is_format_1: true, .. })
    }
}

/// The rows of a table in one format.
pub(super) trait Body: Send {
    /// Some more rows, about `blocks` times what suits the cache; no chunks at the end.
    fn read(&mut self, modes: &[Mode], blocks: usize, schema: &mut Schema) -> Result<Vec<Chunk>>;

    /// About how many rows there are in all, going by those read so far, or 0.
    fn expected_rows(&self) -> u64;
}

pub(super) type Opened = (Schema, Box<dyn Body>);
