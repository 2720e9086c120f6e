//! Streams a file as the columns that an encoder was fitted on.

use decifuse_core::{Note, NoteKind};
use encoding_rs::Encoding as TextEncoding;

use super::Encoder;
use super::encoding::Encoding;
use super::matching::Unseen;
use super::reading::{self, ColumnStream};
use super::scale::Scale;
use crate::beside::{Beside, BesideColumns};
use crate::convention::Convention;
use crate::error::{Result, in_file};
use crate::furniture::Furniture;
use crate::read::cells::{Cell, Chunk};
use crate::read::{Declared, Expect, Mode, NO_DELIMITER, Reader, Schema};
use crate::spelling::names;
use crate::table::{Origin, Values};
use crate::typing::ColumnParser;
use crate::{Classes, Column, Decimal, ErrorKind, Input, ReadOptions, Table};

/// The rows of a file, a few thousand at a time, in constant memory.
///
/// Each [`Table`] has the encoder's columns in the encoder's types, whatever order the file has
/// them in and whatever else it has. Every row of data is kept. After an error there are no more.
pub struct Batches<'a> {
    encoder: &'a Encoder,
    reader: Reader,
    options: ReadOptions,
    positions: Vec<usize>,
    /// Whether the file is written as the training data was, as far as can be seen.
    is_alike: bool,
    streams: Vec<ColumnStream>,
    unseen: Vec<Option<Unseen>>,
    furniture: Furniture,
    beside_columns: BesideColumns,
    beside: Beside,
    /// The rows after those handed out, read early to tell which are the last.
    ahead: Option<Chunk>,
    is_done: bool,
}

impl<'a> Batches<'a> {
    /// Opens a file and finds the encoder's columns in it. Of the options, only those on how the
    /// file is written apply. Where it and they leave a doubt, it is read as the training data was.
    pub fn open(
        input: impl Into<Input>,
        options: &ReadOptions,
        encoder: &'a Encoder,
    ) -> Result<Self> {
        let (origin, count) = (&encoder.origin, encoder.columns().len());
        let mut options = options.clone();
        options.missing.extend(origin.missing.iter().cloned());
        options.encoding = options.encoding.or_else(|| origin.encoding.clone());
        let names = if origin.named { encoder.columns() } else { &[] };
        let mut reader = Reader::open(
            &input.into(),
            &options,
            Expect::Features { names, count, is_format_1: origin.is_format_1 },
        )?;
        let positions = encoder
            .locate(&reader.names(), reader.schema.named)
            .map_err(|kind| kind.in_file(&reader.file))?;
        let schema = &mut reader.schema;
        if schema.named != origin.named {
            let lacking = if origin.named { "it has" } else { "the training data had" };
            let text = format!("columns are matched by position, as {lacking} no header");
            schema.notes.push(Note::new(NoteKind::Matching, text));
        }

        let is_alike = is_alike(schema, &positions, origin);
        reader.modes[usize::from(Furniture::needs(schema, 0))..].fill(Mode::Skip);
        for ((&position, encoding), trained) in
            positions.iter().zip(&encoder.encodings).zip(&origin.conventions)
        {
            let lent =
                trained.decimal.filter(|&mark| is_alike && suits(mark, schema.delimiter, origin));
            let field = &mut schema.fields[position];
            field.decimal = options.decimal.or(field.shown).or(lent).or(field.decimal);
            if origin.is_format_1 && matches!(field.declared, Declared::Ticks(_)) {
                field.declared = Declared::Number;
            }
            reader.modes[position] = match encoding {
                Encoding::OneHot { .. } if !origin.is_format_1 => Mode::Words,
                _ => schema.values(position),
            };
        }
        Ok(Self {
            encoder,
            reader,
            options,
            positions,
            is_alike,
            streams: vec![ColumnStream::default(); count],
            unseen: vec![None; count],
            furniture: Furniture::default(),
            beside_columns: BesideColumns::default(),
            beside: Beside::default(),
            ahead: None,
            is_done: false,
        })
    }

    /// Also reads these columns as they are written, and gives their names.
    pub fn carry(&mut self, columns: &[String]) -> Result<Vec<String>> {
        let all = self.reader.names();
        let found =
            names::resolve(&all, "--id", columns).map_err(|it| it.in_file(&self.reader.file))?;
        self.beside_columns.ids = found;
        self.beside_columns.select(&mut self.reader);
        Ok(decifuse_numeric::pick(&all, &self.beside_columns.ids))
    }

    /// Also reads labels of these classes, and weights, and says whether it has labels. They are in the
    /// columns that the options name, or else in any that are called as in training: `[target, weight]`.
    pub fn label(&mut self, classes: &Classes, trained: [Option<&str>; 2]) -> Result<bool> {
        let (all, origin) = (self.reader.names(), &self.encoder.origin);
        let is_free = |column: &usize| !self.positions.contains(column);
        let find = |option, given: &Option<String>, trained: Option<&str>| {
            let given =
                names::resolve(&all, option, given).map_err(|it| it.in_file(&self.reader.file));
            let alike = || names::Finder::new(&all).find(trained?).filter(is_free);
            given.map(|mut given| given.pop().or_else(alike))
        };
        let is_by_position =
            all.len() == origin.width && !(origin.named && self.reader.schema.named);
        let target = find("--target", &self.options.target, trained[0])?
            .or(origin.target.filter(|_| is_by_position).filter(is_free))
            .or_else(|| {
                (0..all.len())
                    .filter(is_free)
                    .find(|&at| trained[0].is_none() && names::is_truth(&all[at]))
            });
        let weight = find("--weight", &self.options.weight, trained[1])?;
        if let Some(taken) = target.filter(|column| !is_free(column)) {
            return Err(ErrorKind::TwoRoles(all[taken].clone()).in_file(&self.reader.file));
        }
        self.beside_columns.target = target.map(|column| (column, classes.clone()));
        self.beside_columns.weight = weight;
        self.beside_columns.select(&mut self.reader);
        Ok(target.is_some())
    }

    /// The ids, labels and weights of the table that was last given.
    pub fn beside(&self) -> &Beside {
        &self.beside
    }

    /// What the user should know about the rows read so far.
    pub fn notes(&self) -> Vec<Note> {
        let mut notes = self.reader.notes();
        notes.extend(self.beside_columns.unknown.note().map(|note| note.within(&self.reader.file)));
        for (index, name) in self.encoder.columns().iter().enumerate() {
            let note = match &self.encoder.encodings[index] {
                Encoding::Value(quantity) => {
                    self.streams[index].strays.as_ref().map(|strays| strays.note(name, *quantity))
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
    pub fn read_all(&mut self) -> Result<(Table, Vec<Note>)> {
        let chunk = self.reader.read_all()?;
        Ok((in_file(&self.reader.file.clone(), || self.table(chunk, true))?, self.notes()))
    }

    fn read(&mut self) -> Result<Option<Table>> {
        let mut chunk = self.ahead.take().map_or_else(|| self.reader.read(8), Ok)?;
        if chunk.rows.count == 0 {
            return Ok(None);
        }
        let mut ahead = self.reader.read(8)?;
        // A last line with no line end comes by itself, and is judged with the rows above it.
        if ahead.rows.count == 1 {
            chunk.extend(&[ahead], 0)?;
            ahead = self.reader.read(8)?;
        }
        let is_last = self.ahead.insert(ahead).rows.count == 0;
        self.table(chunk, is_last).map(Some)
    }

    fn table(&mut self, chunk: Chunk, is_last: bool) -> Result<Table> {
        let Encoder { names, encodings, scales, origin, .. } = self.encoder;
        let is_known = |column: usize, word: &str| {
            let own = self.positions.iter().position(|&position| position == column);
            own.is_some_and(|own| match &encodings[own] {
                Encoding::OneHot { categories, .. } => categories.iter().any(|it| it == word),
                Encoding::Value(_) => origin.conventions[own].strays.iter().any(|it| it == word),
            })
        };
        let chunk = self.furniture.remove(chunk, is_last, &mut self.reader.schema, is_known);
        let blank = self.blank_rows(&chunk);
        self.beside = self.beside_columns.read(&chunk, &self.reader.schema, &self.options)?;
        if is_last {
            self.beside_columns.check()?;
        }
        let Chunk { columns: mut cells, rows } = chunk;
        let (mut columns, mut feature) = (Vec::new(), 0);
        for (index, (name, encoding)) in names.iter().zip(encodings).enumerate() {
            let (position, trained, scale) = (
                self.positions[index],
                &origin.conventions[index],
                scales.get(feature).copied().unwrap_or(Scale::CONSTANT),
            );
            let mut parser =
                ColumnParser::new(&self.reader.schema, position, name, &self.options, &rows);
            parser.known_strays = &trained.strays;
            parser.date_orders = trained.date_orders.map(|order| order.filter(|_| self.is_alike));
            parser.takes_truths = scale.could_be_binary() || origin.is_format_1;
            // Where training settled nothing, 1.234 between semicolons could be either.
            let is_doubtful =
                std::mem::take(&mut parser.is_between_semicolons) && !origin.is_format_1;
            let had_comma = trained.decimal == Some(Decimal::Comma);
            parser.is_wary =
                is_doubtful || (had_comma && self.reader.schema.delimiter != Some(b','));
            let cells = std::mem::take(&mut cells[position]);
            let values = match *encoding {
                Encoding::OneHot { categories: ref known, .. } => {
                    Values::Categories(reading::categories(&parser, &cells, known, origin)?)
                }
                Encoding::Value(quantity) => {
                    let trained = (!origin.is_format_1).then_some((trained, scale));
                    Values::Numbers(
                        self.streams[index].numbers(&parser, cells, quantity, trained)?,
                        quantity,
                    )
                }
            };
            columns.push(Column { name: name.clone(), values });
            feature += encoding.width();
        }
        let table = Table { columns, rows: rows.count, origin: origin.clone(), blank };
        for (index, unseen) in self.encoder.count_unseen(&table)?.into_iter().enumerate() {
            let Some(unseen) = unseen else { continue };
            self.check_decoded(&unseen.first, &encodings[index])?;
            match &mut self.unseen[index] {
                Some(total) => total.count += unseen.count,
                total => *total = Some(unseen),
            }
        }
        Ok(table)
    }

    /// Text marks its own. In other formats they can be told where every column is a feature.
    fn blank_rows(&self, Chunk { columns, rows }: &Chunk) -> Vec<usize> {
        let is_typed = self.reader.schema.delimiter.is_none() && !self.encoder.origin.is_format_1;
        let is_blank = |&row: &usize| columns.iter().all(|cells| cells.get(row) == Cell::Empty);
        match is_typed && columns.len() > 1 && columns.len() == self.positions.len() {
            true => (0..rows.count).filter(is_blank).collect(),
            false => rows.blank.clone(),
        }
    }

    /// Refuses a new category that is a known one in UTF-8, garbled by the training's encoding.
    fn check_decoded(&self, unseen: &str, encoding: &Encoding) -> Result<(), ErrorKind> {
        let used =
            self.options.encoding.as_ref().and_then(|it| TextEncoding::for_label(it.as_bytes()));
        let (Some(used), Encoding::OneHot { categories, .. }) = (used, encoding) else {
            return Ok(());
        };
        let bytes = used.encode(unseen).0;
        match categories.iter().find(|known| known.as_bytes() == &*bytes) {
            Some(known) => Err(ErrorKind::Shape(format!(
                "read as {}, {known:?} has become {unseen:?}; give --encoding utf-8",
                used.name()
            ))),
            None => Ok(()),
        }
    }
}

/// Another delimiter, or another decimal mark in any column, is the sign of another locale.
fn is_alike(schema: &Schema, positions: &[usize], origin: &Origin) -> bool {
    let differ = |new: u8, old: u8| new != old && new != NO_DELIMITER;
    let agrees = |(&position, trained): (&usize, &Convention)| {
        schema.fields[position].shown.zip(trained.decimal).is_none_or(|(new, old)| new == old)
    };
    !schema.delimiter.zip(origin.delimiter).is_some_and(|(new, old)| differ(new, old))
        && positions.iter().zip(&origin.conventions).all(agrees)
}

/// Whether a decimal mark from training may be assumed beside this delimiter.
fn suits(mark: Decimal, delimiter: Option<u8>, origin: &Origin) -> bool {
    // A lone column with 1,234 in it is not from a file that had commas between its cells.
    let is_unusual = matches!(
        (mark, delimiter),
        (Decimal::Point, Some(b';' | NO_DELIMITER)) | (Decimal::Comma, Some(b','))
    );
    !is_unusual || delimiter == origin.delimiter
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
