//! Streams a file as the columns that an encoder was fitted on.

use decifuse_core::{Note, NoteKind};

use super::Encoder;
use super::encoding::Encoding;
use super::matching::Unseen;
use crate::categories::{self};
use crate::error::{Result, in_file};
use crate::read::cells::Chunk;
use crate::read::{Expect, Mode, Reader};
use crate::table::Values;
use crate::typing::{ColumnParser, Strays};
use crate::{Column, ErrorKind, Input, ReadOptions, Table};

/// The rows of a file, a few thousand at a time, in constant memory.
///
/// Each [`Table`] has the encoder's columns in the encoder's types, whatever order the file has
/// them in and whatever else it has. No row is left out. After an error there are no more.
pub struct Batches<'a> {
    encoder: &'a Encoder,
    reader: Reader,
    options: ReadOptions,
    positions: Vec<usize>,
    strays: Vec<Option<Strays>>,
    unseen: Vec<Option<Unseen>>,
    is_done: bool,
}

impl<'a> Batches<'a> {
    /// Opens a file and finds the encoder's columns in it. Of the options, only those on how the
    /// file is written apply; the words for a missing value in training still hold.
    pub fn open(
        input: impl Into<Input>,
        options: &ReadOptions,
        encoder: &'a Encoder,
    ) -> Result<Self> {
        let (origin, count) = (&encoder.origin, encoder.columns().len());
        let names = if origin.named { encoder.columns() } else { &[] };
        let mut reader = Reader::open(&input.into(), options, Expect::Features { names, count })?;
        let positions = encoder
            .locate(&reader.names(), reader.schema.named)
            .map_err(|kind| kind.in_file(&reader.file))?;
        if reader.schema.named != origin.named {
            let lacking = if origin.named { "it has" } else { "the training data had" };
            reader.schema.notes.push(Note::new(
                NoteKind::Matching,
                format!("columns are matched by position, as {lacking} no header"),
            ));
        }
        reader.modes.fill(Mode::Skip);
        positions.iter().for_each(|&position| reader.modes[position] = Mode::Values);
        let mut options = options.clone();
        options.missing.extend(origin.missing.iter().cloned());
        Ok(Self {
            encoder,
            reader,
            options,
            positions,
            strays: vec![None; count],
            unseen: vec![None; count],
            is_done: false,
        })
    }

    /// What the user should know about the rows read so far.
    pub fn notes(&self) -> Vec<Note> {
        let mut notes = self.reader.notes();
        for (index, name) in self.encoder.columns().iter().enumerate() {
            let note = match &self.encoder.encodings[index] {
                Encoding::Value(quantity) => {
                    self.strays[index].as_ref().map(|strays| strays.note(name, *quantity))
                }
                Encoding::OneHot { .. } => {
                    self.unseen[index].as_ref().map(|unseen| unseen.note(name))
                }
            };
            notes.extend(note.map(|note| note.within(&self.reader.file)));
        }
        notes
    }

    /// All the rows as one table, with the notes.
    pub fn read_all(mut self) -> Result<(Table, Vec<Note>)> {
        let chunk = self.reader.read_all()?;
        Ok((in_file(&self.reader.file.clone(), || self.table(chunk))?, self.notes()))
    }

    fn read(&mut self) -> Result<Option<Table>> {
        let chunk = self.reader.read(8)?;
        (chunk.rows.count > 0).then(|| self.table(chunk)).transpose()
    }

    fn table(&mut self, Chunk { columns: mut cells, rows }: Chunk) -> Result<Table> {
        let encoder = self.encoder;
        let mut columns = Vec::new();
        for (index, (name, encoding)) in encoder.names.iter().zip(&encoder.encodings).enumerate() {
            let position = self.positions[index];
            let parser =
                ColumnParser::new(&self.reader.schema, position, name, &self.options, &rows);
            let cells = std::mem::take(&mut cells[position]);
            let values = match encoding {
                Encoding::OneHot { categories: known, .. } => {
                    let is_known = |word: &str| known.iter().any(|known| known == word);
                    Values::Categories(categories::by_value(&cells, |word| {
                        (parser.is_missing(word) || word == "NA") && !is_known(word)
                    }))
                }
                Encoding::Value(trained) => {
                    let quantity = parser.adapt(&cells, *trained)?;
                    let (numbers, strays) = parser.numbers(cells, quantity)?;
                    if let Some(Strays { count, first, place }) = strays {
                        if rows.first == 0
                            && count > numbers.iter().filter(|number| !number.is_nan()).count()
                        {
                            return Err(ErrorKind::WrongType {
                                column: name.clone(),
                                expected: trained.plural(),
                                value: first,
                            }
                            .at(place));
                        }
                        self.strays[index]
                            .get_or_insert(Strays { count: 0, first, place })
                            .count += count;
                    }
                    Values::Numbers(numbers, *trained)
                }
            };
            columns.push(Column { name: name.clone(), values });
        }
        let table = Table { columns, rows: rows.count, origin: encoder.origin.clone() };
        for (total, unseen) in self.unseen.iter_mut().zip(self.encoder.count_unseen(&table)?) {
            match (total, unseen) {
                (Some(total), Some(unseen)) => total.count += unseen.count,
                (total @ None, unseen) => *total = unseen,
                _ => {}
            }
        }
        Ok(table)
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<Table>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.is_done {
            return None;
        }
        let batch = in_file(&self.reader.file.clone(), || self.read()).transpose();
        self.is_done = !matches!(batch, Some(Ok(_)));
        batch
    }
}
