//! Features with their labels.

use decifuse_core::{Note, NoteKind, check_count};

use crate::categories::Categories;
use crate::convention::Convention;
use crate::description::{ColumnDescription, Description};
use crate::draft::{Draft, Target};
use crate::error::{Result, in_file};
use crate::read::cells::{Words, intern};
use crate::table::Values;
use crate::{Classes, Column, ErrorKind, Input, ReadOptions, Table, roles};

/// A table to learn from. Every row has a label, and there are at least two classes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dataset {
    /// The columns to learn from.
    pub features: Table,
    /// The class of each row, as an index into `classes`.
    pub labels: Vec<usize>,
    /// The names of the classes.
    pub classes: Classes,
    /// The name of the column of labels.
    pub target: String,
    /// The group of each row, numbered from 0, if a group column was named.
    pub groups: Option<Vec<usize>>,
    /// The rows from the earliest to the latest, if a time column was named.
    pub time_order: Option<Vec<usize>>,
    /// The name of the column of weights, and each row's, if one was named.
    pub weights: Option<(String, Vec<f32>)>,
    /// Where each row was among the input's rows, from 0. Rows with no label leave gaps.
    pub input_rows: Vec<usize>,
    /// What the user should know about how the file was read.
    pub notes: Vec<Note>,
}

impl Dataset {
    /// Reads a file in any of the formats.
    pub fn read(input: impl Into<Input>, options: &ReadOptions) -> Result<Self> {
        let input = input.into();
        in_file(input.name(), || {
            let (draft, Target { column, classes, groups, time_order, weights, .. }) =
                Draft::labelled(&input, options)?;
            if draft.names.len() == 1 {
                return Err(ErrorKind::NoFeatures.into());
            }
            let ((classes, labels), target) = (classes?, draft.names[column].clone());
            roles::require_two(&classes, &target)?;
            let first = draft.chunk.rows.first as usize;
            let input_rows = draft.kept.iter().map(|row| first + row).collect();
            let (features, notes) = draft.into_table()?;
            Ok(Self {
                features,
                labels,
                classes,
                target,
                groups,
                time_order,
                weights,
                input_rows,
                notes,
            })
        })
    }

    /// Labels a table that is already in memory. Every column is a feature, and a
    /// continuous target is refused.
    pub fn new(features: Table, labels: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut names = Words::default();
        let codes: Vec<u32> =
            labels.into_iter().map(|label| intern(&mut names, label.as_ref())).collect();
        let rows = features.rows();
        check_count("labels", rows, codes.len())?;
        let target = "y".to_owned();
        let input_rows = Vec::from_iter(0..rows);
        let labels = Categories { codes, names: names.into_iter().collect() };
        let (classes, labels) = roles::classes(&target, &labels, &input_rows, false)?;
        roles::require_two(&classes, &target)?;
        Ok(Self {
            features,
            labels,
            classes,
            target,
            groups: None,
            time_order: None,
            weights: None,
            input_rows,
            notes: Vec::new(),
        })
    }
}

impl Description {
    /// Reads a file as [`Dataset::read`] does, and says how each column was read. What would
    /// keep it from being learnt from, such as a continuous target, is a note and no error.
    pub fn read(input: impl Into<Input>, options: &ReadOptions) -> Result<Self> {
        let input = input.into();
        in_file(input.name(), || {
            let (mut draft, target) = Draft::labelled(&input, options)?;
            let name = draft.names[target.column].clone();
            let classes = target
                .classes
                .and_then(|found| Ok(roles::require_two(&found.0, &name).map(|()| found)?));
            let fault = classes.as_ref().err().map(|it| Note::new(NoteKind::Other, it.to_string()));
            draft.schema.notes.extend(fault);
            let classes = classes.map_or_else(
                |_| Vec::new(),
                |(classes, labels)| {
                    let mut counts = vec![0; classes.count()];
                    labels.iter().for_each(|&label| counts[label] += 1);
                    Vec::from(classes).into_iter().zip(counts).collect()
                },
            );
            draft.columns[target.column] = Some((
                Column { name: name.clone(), values: Values::Categories(target.labels) },
                Convention::default(),
            ));
            let columns = draft.names.iter().zip(draft.roles).zip(&draft.columns);
            Ok(Self {
                file: draft.file.clone(),
                format: draft.schema.format.clone(),
                has_header: draft.schema.named,
                rows: draft.chunk.rows.count,
                labelled_rows: draft.kept.len(),
                target: name,
                classes,
                columns: columns
                    .map(|((name, role), column)| {
                        ColumnDescription::new(name, role, column.as_ref().map(|(it, _)| it))
                    })
                    .collect(),
                notes: draft.schema.notes_in(&draft.file),
            })
        })
    }
}

impl Table {
    /// Reads a file or a data frame that has no labels, by the rules of [`Dataset::read`]. Every
    /// row is kept.
    pub fn read(input: impl Into<Input>, options: &ReadOptions) -> Result<(Self, Vec<Note>)> {
        let input = input.into();
        in_file(input.name(), || {
            if [&options.target, &options.group, &options.time, &options.weight]
                .into_iter()
                .any(Option::is_some)
            {
                let message =
                    "these are features alone, with no target, group, time or weight to name";
                return Err(ErrorKind::Shape(message.into()).into());
            }
            let mut draft = Draft::read(&input, options, false)?;
            draft.type_features()?;
            draft.into_table()
        })
    }
}
