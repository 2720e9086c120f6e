//! The columns of new rows that a model does not read: ids, labels and weights.

use decifuse_core::{Note, NoteKind};

use crate::error::Result;
use crate::read::cells::{Cell, Chunk};
use crate::read::{Declared, Mode, Reader, Schema};
use crate::spelling::{counted, date, excerpt};
use crate::typing::ColumnParser;
use crate::{Classes, ReadOptions, roles};

/// What came with a batch of new rows.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Beside {
    /// The cells of each column that is carried, as they were written.
    pub ids: Vec<Vec<String>>,
    /// Each row's class, or none at all. A label that is no class has the number of classes.
    pub labels: Vec<Option<usize>>,
    /// Each row's weight, if a column has them.
    pub weights: Option<Vec<f32>>,
}

/// Where those columns are in a file.
#[derive(Default)]
pub(crate) struct BesideColumns {
    pub ids: Vec<usize>,
    pub target: Option<(usize, Classes)>,
    pub weight: Option<usize>,
    pub unknown: UnknownLabels,
}

/// Counts the labels of new rows that are none of a model's classes.
#[derive(Clone, Debug, Default)]
pub struct UnknownLabels {
    known: usize,
    unknown: usize,
    example: String,
}

impl BesideColumns {
    /// Makes the reader read them.
    pub fn select(&self, reader: &mut Reader) {
        self.weight.inspect(|&column| reader.modes[column] = reader.schema.values(column));
        for &column in self.ids.iter().chain(self.target.as_ref().map(|(column, _)| column)) {
            reader.modes[column] = Mode::Words;
        }
    }

    pub fn read(
        &mut self,
        chunk: &Chunk,
        schema: &Schema,
        options: &ReadOptions,
    ) -> Result<Beside> {
        let Chunk { columns, rows } = chunk;
        let parser =
            |at: usize| ColumnParser::new(schema, at, &schema.fields[at].name, options, rows);
        let id = |&column: &usize| {
            let text = |row| match columns[column].get(row) {
                Cell::Number(days) if schema.fields[column].declared == Declared::Days => {
                    date::moment(days)
                }
                cell => cell.text(),
            };
            (0..rows.count).map(text).collect()
        };
        let mut beside = Beside { ids: self.ids.iter().map(id).collect(), ..Beside::default() };
        if let Some((column, classes)) = &self.target {
            let (cells, found) =
                (&columns[*column], roles::labels(&parser(*column), &columns[*column]));
            // A class may be called `NA`, which a batch with no other label cannot tell from a gap.
            let exact = Vec::from_iter(
                cells.words.iter().map(|word| classes.names().iter().position(|it| it == word)),
            );
            let alike = Vec::from_iter(found.names.iter().map(|name| classes.index(name)));
            for (row, &code) in found.codes.iter().enumerate() {
                beside.labels.push(match found.names.get(code as usize) {
                    Some(name) => Some(self.unknown.count(alike[code as usize], name, classes)),
                    None => cells.code(row).and_then(|word| exact[word]),
                });
            }
        }
        let weights = |at: usize| roles::weights(&parser(at), &columns[at], 0..rows.count);
        Ok(Beside { weights: self.weight.map(weights).transpose()?, ..beside })
    }

    pub fn check(&self) -> Result<()> {
        self.target.iter().try_for_each(|(_, classes)| self.unknown.check(classes))
    }
}

impl UnknownLabels {
    /// Counts one row, whose label `name` is this `class` or none. Gives the number that stands for it.
    pub fn count(&mut self, class: Option<usize>, name: &str, classes: &Classes) -> usize {
        if class.is_none() && self.unknown == 0 {
            self.example = excerpt(name);
        }
        *(if class.is_some() { &mut self.known } else { &mut self.unknown }) += 1;
        class.unwrap_or(classes.count())
    }

    /// Refuses labels of which most are no class, since they are then spelt in another way.
    pub fn check(&self, classes: &Classes) -> Result<()> {
        if self.unknown > self.known { Err(classes.unknown(&self.example).into()) } else { Ok(()) }
    }

    /// What the user should know, if there were any.
    pub fn note(&self) -> Option<Note> {
        let (rows, name) = (counted(self.unknown, "row"), &self.example);
        let text = format!(
            "a label that the model does not know, such as {name:?}, is in {rows}; any answer there is wrong"
        );
        (self.unknown > 0).then(|| Note::new(NoteKind::DoubtfulName, text))
    }
}
