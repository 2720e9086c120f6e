//! Saved predictions with the true labels of their rows.

use std::collections::HashSet;

use decifuse_core::{Note, NoteKind};
use ndarray::{Array3, Axis};

use super::agreement::Known;
use super::ids::Ids;
use super::source::Source;
use super::{PredictionReader, columns, lengths, unequal};
use crate::error::{Place, Result, in_file};
use crate::read::cells::{Cells, Chunk};
use crate::read::{Expect, Gaps, Mode, Reader};
use crate::spelling::{listed, names};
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
        let input = labels.into();
        // One file may hold both, but a pattern such as *.csv takes in the labels by mistake.
        let has_only_labels = |member: &Input| {
            let opened = || Source::open(member, options, &mut Vec::new()).unwrap_or_default();
            member.is_same_file(&input) && !opened().iter().any(Source::is_plainly_member)
        };
        let (copies, predictions): (Vec<Input>, Vec<Input>) =
            predictions.iter().cloned().partition(has_only_labels);
        let input = in_file(input.name(), || input.kept())?;
        let (mut sources, mut notes) = PredictionReader::open_sources(&predictions, options)?;
        for copy in copies {
            let text = "it holds the labels, so it is not taken for a member";
            notes.push(Note::new(NoteKind::LeftOut, text).within(copy.name()));
        }
        let has_header = lengths::settle_headers(&mut sources, Some(&input), options)?;
        let own = ReadOptions {
            header: options.header.or(has_header.then_some(true)),
            ..options.clone()
        };
        let (mut data, label_ids, (label_rows, gaps)) =
            in_file(input.name(), || Self::read_labels(&input, &own))?;
        let mut predictions =
            PredictionReader::new(sources, notes, Known::Some(&data.classes), options)?
                .allow_skipping();
        let mut ids: Option<Ids> = None;
        let profiles = predictions.gather(|more| match &mut ids {
            Some(ids) => ids.append(more),
            None => ids = label_ids.is_some().then(|| more.clone()),
        })?;
        let rows = profiles.len_of(Axis(1));
        if rows != label_rows {
            return Err(unequal(
                input.name(),
                label_rows as u64,
                &predictions.sources[0].file,
                rows as u64,
            ));
        }
        let members =
            predictions.sources.iter().map(|source| (source.file.as_str(), source.gaps()));
        lengths::require_same_gaps(members.chain([(input.name(), gaps)]))?;
        let mut kept = data.input_rows.clone();
        if let (Some(ids), Some(label_ids)) = (&ids, &label_ids)
            && let Err(mismatch) = label_ids.require_same(ids, 0)
        {
            let paired = ids.pair_with(label_ids).ok_or(mismatch)?;
            kept.iter_mut().for_each(|row| *row = paired[*row]);
            let text = "its rows are in another order, and are matched by id";
            data.notes.push(Note::new(NoteKind::Matching, text).within(input.name()));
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

    /// All but the members and their profiles; the ids; and the number of rows, labelled or not,
    /// with the gaps among them.
    fn read_labels(
        input: &Input,
        options: &ReadOptions,
    ) -> Result<(Self, Option<Ids>, (usize, Gaps))> {
        let mut reader = Reader::open(input, options, Expect::Predictions)?;
        let names = reader.names();
        let given = |option, name: &Option<String>| {
            Ok::<_, ErrorKind>(names::resolve(&names, option, name)?.pop())
        };
        let (group, time) = (given("--group", &options.group)?, given("--time", &options.time)?);
        let mut first = reader.read(1)?;
        first.columns = first.columns.into_iter().map(Cells::with_plain_numbers).collect();
        let (target, id) =
            choose(&reader, &first, given("--target", &options.target)?, [group, time])?;
        let id = id.filter(|_| !options.ignore_ids);

        let mut reader = Reader::reopen(input, options, Expect::Predictions, names.len())?;
        for (column, mode) in reader.modes.iter_mut().enumerate() {
            *mode = match Some(column) {
                column if [Some(target), group].contains(&column) => Mode::Words,
                column if [id, time].contains(&column) => *mode,
                _ => Mode::Skip,
            };
        }
        let Chunk { columns: cells, rows } = reader.read_all()?;
        let (schema, mut notes) = (&reader.schema, Vec::new());
        let parser =
            |column: usize| ColumnParser::new(schema, column, &names[column], options, &rows);
        let labels = roles::labels(&parser(target), &cells[target]);
        let input_rows = roles::labelled(&labels);
        notes.extend(roles::label_notes(&parser(target), &labels));
        let is_forced =
            names::resolve(&names, "--categorical", &options.categorical)?.contains(&target);
        let (classes, labels) = roles::classes(&names[target], &labels, &input_rows, is_forced)?;
        roles::require_two(&classes, &names[target])?;
        let groups =
            group.map(|at| roles::groups(&parser(at), &cells[at], &input_rows)).transpose()?;
        let time_order = time
            .map(|at| roles::time_order(&parser(at), cells[at].clone(), &input_rows))
            .transpose()?;
        let ids = id.map(|id| {
            let cells = cells[id].clone().with_plain_numbers();
            let mut ids =
                Ids::new(input.name(), names::is_index(&schema.fields[id].name), cells.get(0));
            ids.push(&cells, 0..rows.count, |row| input_rows.binary_search(&row).is_err());
            ids
        });
        reader.schema.notes.extend(notes);
        let (members, profiles, notes) = (Vec::new(), Array3::default((0, 0, 0)), reader.notes());
        Ok((
            Self {
                members,
                order_is_assumed: Vec::new(),
                classes,
                profiles,
                labels,
                groups,
                time_order,
                input_rows,
                notes,
            },
            ids,
            (rows.count, reader.schema.gaps),
        ))
    }
}

/// The column of labels, and any column of ids.
fn choose(
    reader: &Reader,
    first: &Chunk,
    target: Option<usize>,
    others: [Option<usize>; 2],
) -> Result<(usize, Option<usize>)> {
    let schema = &reader.schema;
    let names: Vec<&str> = schema.fields.iter().map(|field| field.name.as_str()).collect();
    let target = target.or(schema.target);
    let mut free: Vec<usize> =
        (0..names.len()).filter(|&column| !others.contains(&Some(column))).collect();
    let is_id = |&column: &usize| {
        schema.named
            && names.len() > 1
            && (schema.fields[column].is_index || names::is_identifier(names[column]))
            && Some(column) != target
    };
    let mut id =
        free.iter().copied().filter(is_id).min_by_key(|&column| names::is_index(names[column]));
    free.retain(|column| !is_id(column));
    if let [lead, last] = free[..]
        && target != Some(lead)
        && columns::is_id(&first.columns[lead], &[last], first, &names)
    {
        id = Some(free.remove(0));
    }
    let named: Vec<usize> =
        free.iter().copied().filter(|&column| names::is_truth(names[column])).collect();
    match (target, &free[..], &named[..]) {
        (Some(target), ..) | (_, &[target], _) | (_, _, &[target]) => Ok((target, id)),
        _ => Err(ErrorKind::Shape(format!(
            "a file of labels has one column, but this has {}; name the right one with --target",
            listed(&reader.names())
        ))
        .into()),
    }
}
