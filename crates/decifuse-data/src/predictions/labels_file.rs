//! The file of true labels that goes with saved predictions.

use decifuse_core::{Note, NoteKind};

use super::ids::Ids;
use super::source::Source;
use super::{PredictionReader, columns, lengths};
use crate::error::{Result, in_file};
use crate::read::cells::{Cells, Chunk};
use crate::read::{Expect, Mode, Reader};
use crate::spelling::{listed, names};
use crate::{ErrorKind, Input, ReadOptions};

/// Its cells, and what each column is for.
pub(super) struct LabelsFile {
    pub reader: Reader,
    pub chunk: Chunk,
    pub target: usize,
    pub group: Option<usize>,
    pub time: Option<usize>,
    pub weight: Option<usize>,
    id: Option<usize>,
}

impl LabelsFile {
    /// Opens the members' files and reads the labels, whose lengths settle each other's headers.
    pub fn open_with(
        predictions: &[Input],
        labels: &Input,
        options: &ReadOptions,
    ) -> Result<(Vec<Source>, Vec<Note>, Self)> {
        // One file may hold both, but a pattern such as *.csv takes in the labels by mistake.
        let has_only_labels = |member: &Input| {
            let opened = || Source::open(member, options, &mut Vec::new()).unwrap_or_default();
            member.is_same_file(labels) && !opened().iter().any(Source::is_plainly_member)
        };
        let (copies, predictions): (Vec<Input>, Vec<Input>) =
            predictions.iter().cloned().partition(has_only_labels);
        let labels = in_file(labels.name(), || labels.kept())?;
        let (mut sources, mut notes) = PredictionReader::open_sources(&predictions, options)?;
        for copy in copies {
            let text = "it holds the labels, so it is not taken for a member";
            notes.push(Note::new(NoteKind::LeftOut, text).within(copy.name()));
        }
        let has_header = lengths::settle_headers(&mut sources, Some(&labels), options)?;
        let own = ReadOptions {
            header: options.header.or(has_header.then_some(true)),
            ..options.clone()
        };
        Ok((sources, notes, in_file(labels.name(), || Self::read(&labels, &own))?))
    }

    fn read(input: &Input, options: &ReadOptions) -> Result<Self> {
        let mut reader = Reader::open(input, options, Expect::Predictions)?;
        let names = reader.names();
        let given = |option, name: &Option<String>| {
            Ok::<_, ErrorKind>(names::resolve(&names, option, name)?.pop())
        };
        let (group, time) = (given("--group", &options.group)?, given("--time", &options.time)?);
        let weight = given("--weight", &options.weight)?;
        let mut first = reader.read(1)?;
        first.columns = first.columns.into_iter().map(Cells::with_plain_numbers).collect();
        let (target, id) =
            choose(&reader, &first, given("--target", &options.target)?, [group, time, weight])?;
        let id = id.filter(|_| !options.ignore_ids);

        let mut reader = Reader::reopen(input, options, Expect::Predictions, names.len())?;
        for (column, mode) in reader.modes.iter_mut().enumerate() {
            *mode = match Some(column) {
                column if [Some(target), group].contains(&column) => Mode::Words,
                column if [id, time, weight].contains(&column) => *mode,
                _ => Mode::Skip,
            };
        }
        Ok(Self { chunk: reader.read_all()?, reader, target, group, time, weight, id })
    }

    /// Its ids, if it has any. `is_unused` tells the rows that have no label.
    pub fn ids(&self, is_unused: impl Fn(usize) -> bool) -> Option<Ids> {
        let (cells, field) = (&self.chunk.columns[self.id?], &self.reader.schema.fields[self.id?]);
        let cells = cells.clone().with_plain_numbers();
        let mut ids = Ids::new(&self.reader.file, names::is_index(&field.name), cells.get(0));
        ids.push(&cells, 0..self.chunk.rows.count, is_unused);
        Some(ids)
    }
}

/// The column of labels, and any column of ids.
fn choose(
    reader: &Reader,
    first: &Chunk,
    target: Option<usize>,
    others: [Option<usize>; 3],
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
