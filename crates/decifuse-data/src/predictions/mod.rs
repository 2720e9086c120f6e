//! The saved predictions of models that were trained elsewhere.

mod agreement;
mod carried_ids;
mod class_names;
mod columns;
mod form;
mod ids;
mod labelled;
mod labels_file;
mod lengths;
mod new_labels;
mod source;
mod tabular;

use std::collections::HashSet;

use decifuse_core::{Note, NoteKind};
use ndarray::{Array3, ArrayView3};
use rayon::prelude::*;

use self::agreement::Known;
pub use self::carried_ids::CarriedIds;
use self::form::Form;
use self::ids::Ids;
pub use self::labelled::LabelledPredictions;
pub use self::new_labels::NewLabels;
use self::source::Source;
use crate::error::{Result, in_file};
use crate::{Classes, ErrorKind, Input, ReadOptions, limits, memory};

/// The values in one block, which should still be in the cache when they are fused.
const BLOCK_VALUES: usize = 1 << 17;
/// The fewest values worth one read of one member.
const RUN_VALUES: usize = 1 << 13;

/// A row, and a member that skipped it.
type Skip = (usize, usize);

/// Several members' predictions for the same rows, read side by side in constant memory.
///
/// ```
/// use decifuse_data::{Input, PredictionReader, ReadOptions};
///
/// let one = Input::bytes("one.csv", "a,b\n0.75,0.25\n");
/// let files = [one, Input::bytes("two.csv", "b,a\n50,50\n")];
/// let mut predictions = PredictionReader::open(&files, None, &ReadOptions::default())?;
/// assert_eq!(predictions.members(), ["one", "two"]);
/// assert_eq!(predictions.read_all()?.as_slice(), Some(&[0.75, 0.25, 0.5, 0.5][..]));
/// # Ok::<(), decifuse_data::Error>(())
/// ```
pub struct PredictionReader {
    sources: Vec<Source>,
    members: Vec<String>,
    classes: Classes,
    notes: Vec<Note>,
    block: Vec<f32>,
    /// The number of rows read so far.
    rows: u64,
    /// The number of them in the last block.
    block_rows: usize,
    allows_skipping: bool,
    skipped: Vec<Skip>,
    /// The members that have skipped any row.
    skippers: HashSet<usize>,
}

impl PredictionReader {
    /// Opens the files and settles their classes, which must be among `classes` if it is given.
    pub fn open(
        inputs: &[Input],
        classes: Option<&Classes>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let (mut sources, notes) = Self::open_sources(inputs, options)?;
        lengths::settle_headers(&mut sources, None, options)?;
        Self::new(sources, notes, classes.map_or(Known::Nothing, Known::All), options)
    }

    /// Lets members skip rows, which is otherwise an error. Such a row of a table is empty or all
    /// NaN. It is given as uniform, and [`skipped`](Self::skipped) lists it.
    #[must_use]
    pub fn allow_skipping(self) -> Self {
        Self { allows_skipping: true, ..self }
    }

    fn open_sources(inputs: &[Input], options: &ReadOptions) -> Result<(Vec<Source>, Vec<Note>)> {
        limits::MEMBERS.check(inputs.len())?;
        let open = |input: &Input| {
            let mut notes = Vec::new();
            in_file(input.name(), || Ok((Source::open(input, options, &mut notes)?, notes)))
        };
        let (mut sources, mut notes, mut members) = (Vec::new(), Vec::new(), 0);
        for opened in inputs.par_iter().map(open).collect::<Vec<_>>() {
            let (opened, more_notes) = opened?;
            members += opened.iter().map(Source::members).sum::<usize>();
            limits::MEMBERS.check(members)?;
            sources.extend(opened);
            notes.extend(more_notes);
        }
        if sources.is_empty() {
            return Err(ErrorKind::Shape("there are no predictions to read".into()).into());
        }
        Ok((sources, notes))
    }

    fn new(
        mut sources: Vec<Source>,
        mut notes: Vec<Note>,
        known: Known,
        options: &ReadOptions,
    ) -> Result<Self> {
        let members = source::distinct_names(&sources);
        let classes = agreement::settle(&mut sources, known, &options.classes, &mut notes)?;
        let mut sized = sources.iter().filter_map(|source| Some((source, source.rows()?)));
        if let Some((first, expected)) = sized.next()
            && let Some((source, rows)) = sized.find(|&(_, rows)| rows != expected)
        {
            return Err(unequal(&source.file, rows, &first.file, expected));
        }
        let rows = (BLOCK_VALUES / members.len()).max(RUN_VALUES).div_ceil(classes.count());
        let block = vec![0.0; members.len() * rows * classes.count()];
        Ok(Self {
            sources,
            members,
            classes,
            notes,
            block,
            rows: 0,
            block_rows: 0,
            allows_skipping: false,
            skipped: Vec::new(),
            skippers: HashSet::new(),
        })
    }

    /// The name of each member: its file's, without folder or extension, or its array's.
    pub fn members(&self) -> &[String] {
        &self.members
    }

    /// The classes, in the order that every member's probabilities are put in.
    pub fn classes(&self) -> &Classes {
        &self.classes
    }

    /// For each member, the class of each of its columns of probabilities. Hard labels and a lone
    /// column have none.
    pub fn column_classes(&self) -> Vec<Vec<usize>> {
        let of_source = |source: &Source| {
            let has_columns = matches!(source.form, Form::Named(_) | Form::Unnamed(_));
            vec![if has_columns { source.classes.clone() } else { Vec::new() }; source.members()]
        };
        self.sources.iter().flat_map(of_source).collect()
    }

    /// For each member, whether only their order says which class its columns are.
    pub fn by_position(&self) -> Vec<bool> {
        self.sources.iter().flat_map(|it| vec![it.is_by_position; it.members()]).collect()
    }

    /// Each row that a member skipped and that member, in order, among the rows last given.
    pub fn skipped(&self) -> &[Skip] {
        &self.skipped
    }

    /// What the user should know about the files, as far as they have been read.
    pub fn notes(&self) -> Vec<Note> {
        self.sources.iter().flat_map(Source::notes).chain(self.notes.iter().cloned()).collect()
    }

    /// The next rows, as `[members, rows, classes]` in standard order, or `None` at the end.
    /// Every row has been checked, and sums to 1.
    pub fn next_block(&mut self) -> Result<Option<ArrayView3<'_, f32>>> {
        Ok(self.next_with_skipped()?.map(|(block, _)| block))
    }

    /// The same, with what [`skipped`](Self::skipped) would say of them.
    pub fn next_with_skipped(&mut self) -> Result<Option<(ArrayView3<'_, f32>, &[Skip])>> {
        let (members, classes) = (self.members.len(), self.classes.count());
        let room = self.block.len() / members;
        let mut rest = &mut self.block[..];
        let parts =
            self.sources.iter().filter_map(|source| rest.split_off_mut(..source.members() * room));
        let parts: Vec<&mut [f32]> = parts.collect();
        let fill = |(source, out): (&mut Source, &mut [f32])| {
            source.fill(out, classes).map_err(|error| error.in_file(&source.file))
        };
        let counts: Vec<Result<usize>> = match rayon::current_num_threads() {
            1 => self.sources.iter_mut().zip(parts).map(fill).collect(),
            _ => self.sources.par_iter_mut().zip(parts).map(fill).collect(),
        };
        let counts = counts.into_iter().collect::<Result<Vec<usize>>>()?;

        let rows = counts[0];
        if let Some(other) = counts.iter().position(|&count| count != rows) {
            let mut total = |at: usize| {
                self.sources[at].count_rest().map(|rest| self.rows + counts[at] as u64 + rest)
            };
            let (expected, found) = (total(0)?, total(other)?);
            return Err(unequal(&self.sources[other].file, found, &self.sources[0].file, expected));
        }
        let mut with_ids = self.sources.iter().filter_map(Source::ids);
        if let Some(first) = with_ids.next() {
            with_ids.try_for_each(|ids| ids.require_same(first, self.rows))?;
        }
        if rows == 0 {
            lengths::require_same_gaps(
                self.sources.iter().map(|it| (it.file.as_str(), it.gaps())),
            )?;
        }
        self.list_skipped()?;
        // In the last block, each source has filled only the start of its part.
        let mut member = 0;
        for source in self.sources.iter().filter(|_| rows * classes < room) {
            let start = member * room;
            self.block.copy_within(
                start..start + source.members() * rows * classes,
                member * rows * classes,
            );
            member += source.members();
        }
        (self.rows, self.block_rows) = (self.rows + rows as u64, rows);
        let block = ArrayView3::from_shape(
            (members, rows, classes),
            &self.block[..members * rows * classes],
        );
        Ok((rows > 0).then(|| (block.expect("the slice was cut to this shape"), &self.skipped[..])))
    }

    /// One member's values in the block that was last given. A member that is not there has none.
    pub fn last_block(&self, member: usize) -> &[f32] {
        let values = self.block_rows * self.classes.count();
        self.block
            .get(member * values..(member + 1) * values)
            .filter(|_| member < self.members.len())
            .unwrap_or_default()
    }

    /// The ids of the block that was last given, if any file has them.
    fn ids(&self) -> Option<&Ids> {
        self.sources.iter().find_map(Source::ids)
    }

    fn list_skipped(&mut self) -> Result<()> {
        self.skipped.clear();
        let mut member = 0;
        for source in &self.sources {
            if let (Some(&(_, place)), false) = (source.skipped.first(), self.allows_skipping) {
                return Err(ErrorKind::Skipped.at(place).in_file(&source.file));
            }
            if let Some((_, place)) =
                source.skipped.first().filter(|_| self.skippers.insert(member))
            {
                let text = format!("it has no say in the rows that it left empty, such as {place}");
                self.notes.push(Note::new(NoteKind::RowsLeftOut, text).within(&source.file));
            }
            self.skipped.extend(source.skipped.iter().map(|&(row, _)| (row, member)));
            member += source.members();
        }
        self.skipped.sort_unstable();
        Ok(())
    }

    /// All the rows that are left, as `[members, rows, classes]`.
    pub fn read_all(&mut self) -> Result<Array3<f32>> {
        self.gather(|_| {})
    }

    /// Like [`read_all`](Self::read_all), and shows `see` the ids of each block, if it has any.
    fn gather(&mut self, mut see: impl FnMut(&Ids)) -> Result<Array3<f32>> {
        let (members, classes) = (self.members.len(), self.classes.count());
        // Each member has room for `room` values, of which `used` are read.
        let expected = self
            .sources
            .iter()
            .find_map(Source::rows)
            .map_or(0, |rows| rows.saturating_sub(self.rows));
        let (mut all, mut room, mut used, mut skipped) = (Vec::new(), 0, 0, Vec::new());
        while let Some(block) = self.next_block()? {
            let more = block.len() / members;
            if used + more > room {
                let grown = (used + more)
                    .max(room + room / 2)
                    .max((expected as usize).saturating_mul(classes));
                limits::CELLS.check(grown.saturating_mul(members))?;
                let mut larger = memory::zeroed(grown * members)?;
                (0..members).for_each(|member| {
                    larger[member * grown..][..used].copy_from_slice(&all[member * room..][..used])
                });
                (all, room) = (larger, grown);
            }
            let values = block.as_slice().expect("blocks are in standard order");
            for (out, values) in all.chunks_exact_mut(room).zip(values.chunks_exact(more)) {
                out[used..used + more].copy_from_slice(values);
            }
            skipped
                .extend(self.skipped.iter().map(|&(row, member)| (used / classes + row, member)));
            used += more;
            self.ids().map(&mut see);
        }
        self.skipped = skipped;
        if used < room {
            (1..members).for_each(|member| {
                all.copy_within(member * room..member * room + used, member * used)
            });
            all.truncate(members * used);
            all.shrink_to_fit();
        }
        Ok(Array3::from_shape_vec((members, used / classes, classes), all)
            .expect("the buffer was cut to this shape"))
    }
}

fn unequal(file: &str, rows: u64, other: &str, other_rows: u64) -> crate::Error {
    ErrorKind::UnequalRows { rows, other: other.into(), other_rows }.in_file(file)
}
