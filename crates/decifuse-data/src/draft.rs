//! A file on its way to a table: its columns get their roles, and then their types.

use decifuse_core::{Note, NoteKind};
use rayon::prelude::*;

use crate::categories::Categories;
use crate::convention::Convention;
use crate::description::Role;
use crate::error::Result;
use crate::furniture::Furniture;
use crate::read::cells::{Cells, Chunk, NO_CODE};
use crate::read::{Declared, Expect, Mode, Reader, Schema};
use crate::spelling::names;
use crate::table::{Origin, Quantity, Values};
use crate::typing::ColumnParser;
use crate::values::Parsed;
use crate::{Classes, Column, ErrorKind, Input, Kind, ReadOptions, Table, limits, memory, roles};

const IS_INDEX: &str = "it is the row index";

/// A file whose columns have their roles, whether or not it can be learnt from.
pub(crate) struct Draft<'a> {
    pub file: String,
    pub schema: Schema,
    options: &'a ReadOptions,
    pub names: Vec<String>,
    pub roles: Vec<Role>,
    pub chunk: Chunk,
    /// The rows that are used.
    pub kept: Vec<usize>,
    /// The columns that the file or the user says are categories.
    categorical: Vec<usize>,
    /// What each feature's values stand for, unless they are categories.
    quantities: Vec<Option<Quantity>>,
    /// The features, and those left out for what they hold.
    pub columns: Vec<Option<(Column, Convention)>>,
}

/// What a labelled file has beside its features.
pub(crate) struct Target {
    pub column: usize,
    pub labels: Categories,
    pub classes: Result<(Classes, Vec<usize>)>,
    pub groups: Option<Vec<usize>>,
    pub time_order: Option<Vec<usize>>,
    pub weights: Option<(String, Vec<f32>)>,
}

impl<'a> Draft<'a> {
    pub fn read(input: &Input, options: &'a ReadOptions, has_target: bool) -> Result<Self> {
        let input = input.kept()?;
        let mut reader = Reader::open(&input, options, Expect::Table)?;
        let names = reader.names();
        let roles = assign_roles(&reader, &names, options, has_target)?;
        let forced = names::resolve(&names, "--categorical", &options.categorical)?;
        let is_nominal = |&at: &usize| reader.schema.fields[at].declared == Declared::Nominal;
        let categorical: Vec<usize> =
            (0..names.len()).filter(is_nominal).chain(forced.clone()).collect();
        for (name, _) in names.iter().zip(&roles).filter(|(_, it)| **it == Role::LeftOut(IS_INDEX))
        {
            reader.schema.notes.push(left_out(name, IS_INDEX));
        }
        for (column, mode) in reader.modes.iter_mut().enumerate() {
            match roles[column] {
                Role::Feature if categorical.contains(&column) => *mode = Mode::Words,
                Role::Target | Role::Group => *mode = Mode::Words,
                Role::LeftOut(_) if !Furniture::needs(&reader.schema, column) => *mode = Mode::Skip,
                _ => {}
            }
        }
        let chunk = reader.read_all()?;
        let chunk = Furniture::default().remove(chunk, true, &mut reader.schema, |_, _| false);
        let Reader { file, schema, modes, .. } = reader;
        let (kept, quantities, columns) = (memory::collect(0..chunk.rows.count), vec![], vec![]);
        let mut draft = Self {
            file,
            schema,
            options,
            names,
            roles,
            chunk,
            kept,
            categorical,
            quantities,
            columns,
        };

        let quantity = |(column, cells): (usize, &Cells)| {
            let is_inferred = draft.roles[column] == Role::Feature && !forced.contains(&column);
            is_inferred.then(|| draft.parser(column).quantity(cells)).flatten()
        };
        draft.quantities = draft.chunk.columns.par_iter().enumerate().map(quantity).collect();
        draft.respell(&input, &modes)?;
        Ok(draft)
    }

    /// Reads again, as words, each column of categories in which the scan made numbers of some.
    fn respell(&mut self, input: &Input, modes: &[Mode]) -> Result<()> {
        let has_lost_spelling = |&column: &usize| {
            (self.roles[column], self.quantities[column]) == (Role::Feature, None)
                && modes[column] != Mode::Words
                && self.chunk.columns[column].numbers.iter().any(|number| !number.is_nan())
        };
        let columns: Vec<usize> = (0..modes.len()).filter(has_lost_spelling).collect();
        if columns.is_empty() || self.schema.delimiter.is_none() {
            return Ok(());
        }
        let mut reader = Reader::reopen(input, self.options, Expect::Table, modes.len())?;
        reader.modes.fill(Mode::Skip);
        columns.iter().for_each(|&column| reader.modes[column] = Mode::Words);
        let mut again = reader.read_all()?;
        let (first, count) = (self.chunk.rows.first as usize, self.chunk.rows.count);
        if again.rows.count != count {
            again = again.select(&Vec::from_iter(first..first + count));
        }
        for column in columns {
            self.chunk.columns[column] = std::mem::take(&mut again.columns[column]);
        }
        Ok(())
    }

    pub fn labelled(input: &Input, options: &'a ReadOptions) -> Result<(Self, Target)> {
        let mut draft = Self::read(input, options, true)?;
        let target = draft.read_target()?;
        draft.type_features()?;
        Ok((draft, target))
    }

    fn find(&self, role: Role) -> Option<usize> {
        self.roles.iter().position(|other| *other == role)
    }

    fn parser(&self, column: usize) -> ColumnParser<'_> {
        ColumnParser::new(&self.schema, column, &self.names[column], self.options, &self.chunk.rows)
    }

    /// Also leaves out the rows that have no label.
    fn read_target(&mut self) -> Result<Target> {
        let column = self.find(Role::Target).ok_or(ErrorKind::NoFeatures)?;
        let cells = &self.chunk.columns;
        let labels = roles::labels(&self.parser(column), &cells[column]);
        let notes = roles::label_notes(&self.parser(column), &labels);
        self.kept.retain(|&row| labels.codes[row] != NO_CODE);
        let is_forced = self.categorical.contains(&column);
        let is_chosen = is_forced || self.options.target.is_some() || self.schema.target.is_some();
        let classes = match roles::require_no_dates(&self.parser(column), &labels) {
            Err(dates) if !is_chosen => Err(dates.into()),
            _ => roles::classes(&self.names[column], &labels, &self.kept, is_forced),
        };
        let groups = |at| roles::groups(&self.parser(at), &cells[at], &self.kept);
        let groups = self.find(Role::Group).map(groups).transpose()?;
        let order = |at: usize| roles::time_order(&self.parser(at), cells[at].clone(), &self.kept);
        let time_order = self.find(Role::Time).map(order).transpose()?;
        let weights = |at: usize| {
            let weights = roles::weights(&self.parser(at), &cells[at], self.kept.iter().copied());
            weights.map(|weights| (self.names[at].clone(), weights))
        };
        let weights = self.find(Role::Weight).map(weights).transpose()?;
        self.schema.notes.extend(notes);
        Ok(Target { column, labels, classes, groups, time_order, weights })
    }

    pub fn type_features(&mut self) -> Result<()> {
        let wanted = names::resolve(&self.names, "--keep", &self.options.keep)?;
        let features = self.roles.iter().filter(|role| **role == Role::Feature).count();
        let cells = std::mem::take(&mut self.chunk.columns);
        let type_column = |(index, cells): (usize, Cells)| {
            if self.roles[index] != Role::Feature {
                return Ok(None);
            }
            let (parser, is_categorical) = (self.parser(index), self.categorical.contains(&index));
            let (mut values, note, convention) = match self.quantities[index] {
                Some(quantity) => {
                    let Parsed { numbers, strays, convention } = parser.numbers(cells, quantity)?;
                    let note = strays.map(|strays| strays.note(parser.name, quantity));
                    (Values::Numbers(numbers, quantity), note, convention)
                }
                None => {
                    let (categories, note) = parser.as_categories(&cells);
                    // Texts that differ only in punctuation are no misspellings.
                    let note = note.filter(|_| !categories.are_text(0..categories.codes.len()));
                    (Values::Categories(categories), note, Convention::default())
                }
            };
            if self.kept.len() < self.chunk.rows.count && !self.kept.is_empty() {
                retain(&mut values, &self.kept);
            }
            let column = Column { name: self.names[index].clone(), values };
            let field = &self.schema.fields[index];
            let is_only_measure = features == 1 && column.numbers().is_some();
            let is_wanted = is_categorical
                || wanted.contains(&index)
                || field.is_input == Some(true)
                || is_only_measure;
            let written = self.schema.named.then_some(&*field.name);
            let useless = if is_wanted { None } else { roles::uselessness(&column, written) };
            if let (Values::Categories(categories), None, Kind::Categorical) =
                (&column.values, useless, column.kind())
            {
                limits::CATEGORIES.check(categories.names.len()).map_err(|limit| {
                    ErrorKind::Shape(format!(
                        "column {:?}: {limit}; leave it out with --ignore",
                        column.name
                    ))
                })?;
            }
            Ok(Some((column, convention, useless, note)))
        };
        let typed: Vec<Result<_>> = cells.into_par_iter().enumerate().map(type_column).collect();
        for (typed, role) in typed.into_iter().zip(&mut self.roles) {
            self.columns.push(typed?.map(|(column, convention, useless, mut note)| {
                if let Some(reason) = useless {
                    *role = Role::LeftOut(reason);
                    note = Some(left_out(&column.name, reason));
                }
                self.schema.notes.extend(note);
                (column, convention)
            }));
        }
        Ok(())
    }

    pub fn into_table(self) -> Result<(Table, Vec<Note>)> {
        let target = self.find(Role::Target);
        let used = self
            .columns
            .into_iter()
            .enumerate()
            .filter(|(index, _)| self.roles[*index] == Role::Feature);
        let (positions, (columns, conventions)): (Vec<usize>, (Vec<Column>, Vec<Convention>)) =
            used.filter_map(|(index, column)| Some((index, column?))).unzip();
        if columns.is_empty() {
            return Err(ErrorKind::NoFeatures.into());
        }
        let origin = Origin {
            named: self.schema.named,
            width: self.names.len(),
            target,
            positions,
            missing: self.options.missing.clone(),
            conventions,
            delimiter: self.schema.delimiter,
            encoding: self.options.encoding.clone(),
            is_format_1: false,
        };
        let blank = if target.is_none() { self.chunk.rows.blank } else { Vec::new() };
        let table = Table { columns, rows: self.kept.len(), origin, blank };
        Ok((table, self.schema.notes_in(&self.file)))
    }
}

/// The role of each column as far as the options and the header say.
fn assign_roles(
    reader: &Reader,
    names: &[String],
    options: &ReadOptions,
    has_target: bool,
) -> Result<Vec<Role>> {
    let mut roles = vec![Role::Feature; names.len()];
    let given = [
        ("--target", options.target.as_slice(), Role::Target),
        ("--group", options.group.as_slice(), Role::Group),
        ("--time", options.time.as_slice(), Role::Time),
        ("--weight", options.weight.as_slice(), Role::Weight),
        ("--ignore", &options.ignore, Role::LeftOut("--ignore names it")),
    ];
    for (option, columns, role) in given {
        for index in names::resolve(names, option, columns)? {
            match roles[index] {
                Role::Feature => roles[index] = role,
                Role::Group | Role::Time | Role::Weight if matches!(role, Role::LeftOut(_)) => {}
                taken if taken != role => {
                    return Err(ErrorKind::TwoRoles(names[index].clone()).into());
                }
                _ => {}
            }
        }
    }
    let is_free = |&index: &usize| roles[index] == Role::Feature;
    let target = (roles.iter().position(|role| *role == Role::Target))
        .or(reader.schema.target.filter(is_free))
        .or_else(|| {
            (0..names.len()).rfind(|at| is_free(at) && !reader.schema.fields[*at].is_index)
        });
    if let Some(target) = target.filter(|_| has_target) {
        roles[target] = Role::Target;
    }
    let wanted = [
        names::resolve(names, "--keep", &options.keep)?,
        names::resolve(names, "--categorical", &options.categorical)?,
    ]
    .concat();
    for (index, field) in reader.schema.fields.iter().enumerate() {
        if roles[index] != Role::Feature || wanted.contains(&index) {
            continue;
        }
        if field.is_input == Some(false) {
            roles[index] = Role::LeftOut("the file does not list it as an input");
        } else if field.is_index {
            roles[index] = Role::LeftOut(IS_INDEX);
        }
    }
    Ok(roles)
}

fn left_out(column: &str, reason: &str) -> Note {
    let text = format!("left out column {column:?}: {reason}");
    Note::new(NoteKind::LeftOut, text).about(column).advise("keep", "{} uses it")
}

fn retain(values: &mut Values, rows: &[usize]) {
    match values {
        Values::Numbers(numbers, _) => *numbers = rows.iter().map(|&row| numbers[row]).collect(),
        Values::Categories(Categories { codes, .. }) => {
            *codes = rows.iter().map(|&row| codes[row]).collect()
        }
    }
}
