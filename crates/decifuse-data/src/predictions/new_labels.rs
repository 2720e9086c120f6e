//! Labels for saved predictions that stream past a fitted model.

use std::collections::HashMap;

use decifuse_core::{Note, NoteKind};
use decifuse_numeric::pick;

use super::agreement::Known;
use super::ids::Ids;
use super::labels_file::LabelsFile;
use super::{PredictionReader, lengths};
use crate::beside::{Beside, BesideColumns};
use crate::error::{Result, in_file};
use crate::read::Gaps;
use crate::{Classes, Input, ReadOptions};

/// The labels and weights of the rows that a [`PredictionReader`] gives, matched by position or by id.
pub struct NewLabels {
    file: String,
    all: Beside,
    gaps: Gaps,
    ids: Option<Ids>,
    /// Once the orders differ: the row of each id that is not yet taken.
    left: Option<HashMap<String, usize>>,
    taken: usize,
    notes: Vec<Note>,
}

impl NewLabels {
    /// Reads the labels, which are of these `classes`, and opens the members' files beside them.
    pub fn open(
        predictions: &[Input],
        labels: impl Into<Input>,
        classes: &Classes,
        options: &ReadOptions,
    ) -> Result<(PredictionReader, Self)> {
        let (sources, notes, file) = LabelsFile::open_with(predictions, &labels.into(), options)?;
        let (mut columns, name) = (BesideColumns::default(), file.reader.file.clone());
        (columns.target, columns.weight) = (Some((file.target, classes.clone())), file.weight);
        let all = in_file(&name, || {
            let all = columns.read(&file.chunk, &file.reader.schema, options)?;
            columns.check().map(|()| all)
        })?;
        let reader = PredictionReader::new(sources, notes, Known::All(classes), options)?;
        let notes = file
            .reader
            .notes()
            .into_iter()
            .chain(columns.unknown.note().map(|it| it.within(&name)))
            .collect();
        let ids = file.ids(|row| all.labels[row].is_none());
        Ok((
            reader,
            Self {
                file: name,
                all,
                gaps: file.reader.schema.gaps,
                ids,
                left: None,
                taken: 0,
                notes,
            },
        ))
    }

    /// Those of the block that `reader` gave last.
    pub fn of_block(&mut self, reader: &mut PredictionReader) -> Result<Beside> {
        let rows = self.taken..reader.rows as usize;
        if rows.end > self.all.labels.len() {
            while reader.next_block()?.is_some() {}
            self.finish(reader)?;
        }
        let mut places = Vec::from_iter(rows.clone());
        if let Some((own, theirs)) = self.ids.as_ref().zip(reader.ids()) {
            let compared = own.window(rows.clone()).require_same(theirs, rows.start as u64);
            if compared.is_err() || self.left.is_some() {
                let left = self.left.get_or_insert_with(|| own.rows_by_id(rows.start));
                match theirs.take_rows(left) {
                    Some(found) => places = found,
                    None => compared?,
                }
            }
        }
        self.taken = rows.end;
        let weights = self.all.weights.as_ref().map(|weights| pick(weights, &places));
        Ok(Beside { labels: pick(&self.all.labels, &places), weights, ids: Vec::new() })
    }

    /// Checks that `reader`, which is at its end, had a row for each label, and gives the notes.
    pub fn finish(&self, reader: &PredictionReader) -> Result<Vec<Note>> {
        lengths::require_pairs(reader, &self.file, self.all.labels.len(), self.gaps)?;
        let text = "its rows are in another order, and are matched by id";
        let matched =
            self.left.as_ref().map(|_| Note::new(NoteKind::Matching, text).within(&self.file));
        Ok(self.notes.iter().cloned().chain(matched).collect())
    }
}
