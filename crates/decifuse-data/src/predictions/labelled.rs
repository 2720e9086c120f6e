//! Saved predictions with the true labels of their rows.

use std::collections::HashSet;

use decifuse_core::{Note, NoteKind};
use ndarray::{Array3, Axis};

use super::agreement::Known;
use super::ids::Ids;
use super::labels_file::LabelsFile;
use super::{PredictionReader, lengths};
use crate::error::{Place, Result, in_file};
use crate::read::cells::Chunk;
use crate::spelling::names;
use crate::typing::ColumnParser;
use crate::{Classes, ErrorKind, Input, ReadOptions, roles};

/// Saved predictions to learn from. Every row has a label, and there are at least two classes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LabelledPredictions {
    /// The name of each member.
    pub members: Vec<String>,
    /// For each member, whether its columns were only assumed to be in the order of `classes`.
    pub order_is_assumed: Vec<bool>,
    /// The names of the classes.
    pub classes: Classes,
    /// Probabilities, as `[members, rows, classes]` in standard order.
    pub profiles: Array3<f32>,
    /// The class of each row, as an index into `classes`.
    pub labels: Vec<usize>,
    /// The group of each row, numbered from 0, if a group column of the labels file was named.
    pub groups: Option<Vec<usize>>,
    /// The rows from the earliest to the latest, if a time column of the labels file was named.
    pub time_order: Option<Vec<usize>>,
    /// The name of the labels file's column of weights, and each row's, if one was named.
    pub weights: Option<(String, Vec<f32>)>,
    /// Where each row was among the labels file's rows, from 0. Rows with no label leave gaps.
    pub input_rows: Vec<usize>,
    /// What the user should know about how the files were read.
    pub notes: Vec<Note>,
}

impl LabelledPredictions {
    /// Reads the members' files and a file of labels. Where both have a named column of ids, rows
    /// are matched by it, and come in the order of the labels.
    pub fn read(
        predictions: &[Input],
        labels: impl Into<Input>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let (sources, notes, mut file) =
            LabelsFile::open_with(predictions, &labels.into(), options)?;
        let name = file.reader.file.clone();
        let mut data = in_file(&name, || Self::of_labels(&mut file, options))?;
        let label_ids = file.ids(|row| data.input_rows.binary_search(&row).is_err());
        let (label_rows, gaps) = (file.chunk.rows.count, file.reader.schema.gaps);
        let mut predictions =
            PredictionReader::new(sources, notes, Known::Some(&data.classes), options)?
                .allow_skipping();
        let mut ids: Option<Ids> = None;
        let profiles = predictions.gather(|more| match &mut ids {
            Some(ids) => ids.append(more),
            None => ids = label_ids.is_some().then(|| more.clone()),
        })?;
        let rows = profiles.len_of(Axis(1));
        lengths::require_pairs(&predictions, &name, label_rows, gaps)?;
        let mut kept = data.input_rows.clone();
        if let (Some(ids), Some(label_ids)) = (&ids, &label_ids)
            && let Err(mismatch) = label_ids.require_same(ids, 0)
        {
            let paired = ids.pair_with(label_ids).ok_or(mismatch)?;
            kept.iter_mut().for_each(|row| *row = paired[*row]);
            let text = "its rows are in another order, and are matched by id";
            data.notes.push(Note::new(NoteKind::Matching, text).within(&name));
        }
        // A row with no label is not used, so it does not matter who skipped it.
        let used: HashSet<usize> = match predictions.skipped.is_empty() {
            true => HashSet::new(),
            false => kept.iter().copied().collect(),
        };
        if let Some(&(row, member)) = predictions.skipped.iter().find(|(row, _)| used.contains(row))
        {
            let mut files = predictions.sources.iter().flat_map(|it| vec![&it.file; it.members()]);
            let file = files.nth(member).map_or("", String::as_str);
            return Err(ErrorKind::Skipped.at(Place::Row(row as u64 + 1)).in_file(file));
        }
        data.order_is_assumed = predictions.by_position();
        data.order_is_assumed.iter_mut().for_each(|it| *it &= options.classes.is_empty());
        data.profiles = match kept.iter().copied().eq(0..rows) {
            true => profiles,
            false => {
                let (members, _, classes) = profiles.dim();
                Array3::from_shape_fn((members, kept.len(), classes), |(member, row, class)| {
                    profiles[[member, kept[row], class]]
                })
            }
        };
        let classes = predictions.classes();
        if *classes != data.classes {
            let find = |name: &String| classes.index(name).ok_or_else(|| classes.unknown(name));
            let places =
                data.classes.names().iter().map(find).collect::<Result<Vec<usize>, _>>()?;
            data.labels.iter_mut().for_each(|label| *label = places[*label]);
        }
        data.notes.extend(predictions.notes());
        Ok(Self { members: predictions.members, classes: predictions.classes, ..data })
    }

    /// All but the members and their profiles.
    fn of_labels(file: &mut LabelsFile, options: &ReadOptions) -> Result<Self> {
        let LabelsFile {
            reader,
            chunk: Chunk { columns: cells, rows },
            target,
            group,
            time,
            weight,
            ..
        } = &*file;
        let (names, target) = (reader.names(), *target);
        let parser = |at: usize| ColumnParser::new(&reader.schema, at, &names[at], options, rows);
        let labels = roles::labels(&parser(target), &cells[target]);
        let input_rows = roles::labelled(&labels);
        let notes = roles::label_notes(&parser(target), &labels);
        let is_forced =
            names::resolve(&names, "--categorical", &options.categorical)?.contains(&target);
        let (classes, labels) = roles::classes(&names[target], &labels, &input_rows, is_forced)?;
        roles::require_two(&classes, &names[target])?;
        let groups =
            group.map(|at| roles::groups(&parser(at), &cells[at], &input_rows)).transpose()?;
        let time_order = time
            .map(|at| roles::time_order(&parser(at), cells[at].clone(), &input_rows))
            .transpose()?;
        let weights = |at: usize| {
            let weights = roles::weights(&parser(at), &cells[at], input_rows.iter().copied());
            weights.map(|weights| (names[at].clone(), weights))
        };
        let weights = weight.map(weights).transpose()?;
        file.reader.schema.notes.extend(notes);
        Ok(Self {
            members: Vec::new(),
            order_is_assumed: Vec::new(),
            classes,
            profiles: Array3::default((0, 0, 0)),
            labels,
            groups,
            time_order,
            weights,
            input_rows,
            notes: file.reader.notes(),
        })
    }
}
