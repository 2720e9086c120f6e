//! Features with their labels.

use rayon::prelude::*;

use crate::description::{ColumnDescription, Description, Role};
use crate::error::{Result, in_file};
use crate::read::cells::{Cell, Cells, Chunk, Words, intern};
use crate::read::{Declared, Expect, Mode, Reader};
use crate::spelling::{self, names};
use crate::table::{Categories, Origin, Values};
use crate::typing::ColumnParser;
use crate::{Classes, Column, ErrorKind, Input, ReadOptions, Table, limits, roles};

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
    /// Where each row was among the input's rows, from 0. Rows with no label leave gaps.
    pub input_rows: Vec<usize>,
    /// What the user should know about how the file was read.
    pub notes: Vec<String>,
}

impl Dataset {
    /// Reads a file in any of the formats.
    pub fn read(input: impl Into<Input>, options: &ReadOptions) -> Result<Self> {
        let input = input.into();
        in_file(input.name(), || Draft::read(&input, options)?.finish())
    }

    /// Labels a table that is already in memory. Every column is a feature, and a
    /// continuous target is refused.
    pub fn new(features: Table, labels: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut names = Words::default();
        let codes: Vec<u32> =
            labels.into_iter().map(|label| intern(&mut names, label.as_ref())).collect();
        let rows = features.rows();
        if codes.len() != rows {
            return Err(ErrorKind::Shape(format!(
                "there are {} labels for {rows} rows",
                codes.len()
            ))
            .into());
        }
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
        in_file(input.name(), || Ok(Draft::read(&input, options)?.describe()))
    }
}

/// A file whose columns have their roles and types, whether or not it can be learnt from.
struct Draft {
    reader: Reader,
    names: Vec<String>,
    roles: Vec<Role>,
    /// The features, and those left out for what they hold.
    columns: Vec<Option<Column>>,
    rows: usize,
    labelled: Vec<usize>,
    target: usize,
    labels: Categories,
    classes: Result<(Classes, Vec<usize>)>,
    groups: Option<Vec<usize>>,
    time_order: Option<Vec<usize>>,
    missing: Vec<String>,
}

impl Draft {
    fn read(input: &Input, options: &ReadOptions) -> Result<Self> {
        let mut reader = Reader::open(input, options, Expect::Table)?;
        let names = reader.names();
        let (mut roles, target) = assign_roles(&reader, &names, options)?;
        let categorical = names::resolve(&names, "--categorical", &options.categorical)?;
        let kept = names::resolve(&names, "--keep", &options.keep)?;
        for (mode, role) in reader.modes.iter_mut().zip(&roles) {
            *mode = match role {
                Role::Feature | Role::Time => Mode::Values,
                Role::Target | Role::Group => Mode::Words,
                Role::LeftOut(_) => Mode::Skip,
            };
        }
        let Chunk { columns: mut cells, rows } = reader.read_all()?;
        let (schema, mut notes) = (&reader.schema, Vec::new());
        let parser = |index: usize| ColumnParser::new(schema, index, &names[index], options, &rows);

        let labels = roles::labels(&parser(target), &cells[target]);
        let mut labelled = roles::labelled(&labels);
        notes.extend(roles::label_notes(&parser(target), &labels));
        if let Some(totals) =
            labelled.pop_if(|&mut row| row + 1 == rows.count && ends_with_totals(&cells[0]))
        {
            notes.push(format!("left out {}, which holds totals", rows.place(totals)));
        }
        let is_declared = |index: usize| schema.fields[index].declared == Declared::Nominal;

        let is_forced = is_declared(target) || categorical.contains(&target);
        let classes = roles::classes(&names[target], &labels, &labelled, is_forced);
        let find = |role: Role| roles.iter().position(|other| *other == role);
        let groups = find(Role::Group)
            .map(|at| roles::groups(&parser(at), &cells[at], &labelled))
            .transpose()?;
        let order = |at| roles::time_order(&parser(at), std::mem::take(&mut cells[at]), &labelled);
        let time_order = find(Role::Time).map(order).transpose()?;

        let features = roles.iter().filter(|role| **role == Role::Feature).count();
        let type_column = |(index, cells): (usize, Cells)| {
            if roles[index] != Role::Feature {
                return Ok(None);
            }
            let is_categorical = categorical.contains(&index);
            let (mut values, note) = if is_categorical {
                parser(index).as_categories(&cells)
            } else {
                parser(index).infer(cells)?
            };
            if labelled.len() < rows.count && !labelled.is_empty() {
                retain(&mut values, &labelled);
            }
            let column = Column { name: names[index].clone(), values };
            let field = &schema.fields[index];
            let is_only_measure = features == 1 && column.numbers().is_some();
            let is_wanted = is_categorical
                || kept.contains(&index)
                || is_declared(index)
                || field.is_input == Some(true)
                || is_only_measure;
            let useless = if is_wanted {
                None
            } else {
                roles::uselessness(&column, schema.named.then_some(&field.name))
            };
            if let (Values::Categories(categories), None) = (&column.values, useless) {
                limits::CATEGORIES.check(categories.names.len()).map_err(|limit| {
                    ErrorKind::Shape(format!(
                        "column {:?}: {limit}; leave it out with --ignore",
                        column.name
                    ))
                })?;
            }
            Ok(Some((column, useless, note)))
        };
        let typed: Vec<Result<_>> = cells.into_par_iter().enumerate().map(type_column).collect();
        let mut columns = Vec::new();
        for (typed, role) in typed.into_iter().zip(&mut roles) {
            columns.push(typed?.map(|(column, useless, note)| {
                if let Some(reason) = useless {
                    *role = Role::LeftOut(reason);
                    notes.push(format!(
                        "left out column {:?}: {reason}; --keep or --categorical uses it",
                        column.name
                    ));
                } else {
                    notes.extend(note);
                }
                column
            }));
        }
        reader.schema.notes.extend(notes);
        let (rows, missing) = (rows.count, options.missing.clone());
        Ok(Self {
            reader,
            names,
            roles,
            columns,
            rows,
            labelled,
            target,
            labels,
            classes,
            groups,
            time_order,
            missing,
        })
    }

    fn finish(self) -> Result<Dataset> {
        let target = self.names[self.target].clone();
        let used = self
            .columns
            .into_iter()
            .enumerate()
            .filter(|(index, _)| self.roles[*index] == Role::Feature);
        let (positions, columns): (Vec<usize>, Vec<Column>) =
            used.filter_map(|(index, column)| Some((index, column?))).unzip();
        if self.names.len() == 1 {
            return Err(ErrorKind::NoFeatures.into());
        }
        let (classes, labels) = self.classes?;
        roles::require_two(&classes, &target)?;
        if columns.is_empty() {
            return Err(ErrorKind::NoFeatures.into());
        }
        let (named, width) = (self.reader.schema.named, self.names.len());
        let origin =
            Origin { named, width, target: Some(self.target), positions, missing: self.missing };
        Ok(Dataset {
            features: Table { columns, rows: labels.len(), origin },
            labels,
            classes,
            target,
            groups: self.groups,
            time_order: self.time_order,
            input_rows: self.labelled,
            notes: self.reader.notes(),
        })
    }

    fn describe(mut self) -> Description {
        let name = &self.names[self.target];
        let classes =
            self.classes.and_then(|found| Ok(roles::require_two(&found.0, name).map(|()| found)?));
        let classes =
            classes.inspect_err(|error| self.reader.schema.notes.push(error.to_string())).ok();
        let classes = classes.map_or_else(Vec::new, |(classes, labels)| {
            let mut counts = vec![0; classes.count()];
            labels.iter().for_each(|&label| counts[label] += 1);
            Vec::from(classes).into_iter().zip(counts).collect()
        });
        self.columns[self.target] =
            Some(Column { name: name.clone(), values: Values::Categories(self.labels) });
        let columns = self.names.iter().zip(self.roles).zip(&self.columns);
        Description {
            file: self.reader.file.clone(),
            format: self.reader.schema.format.clone(),
            has_header: self.reader.schema.named,
            rows: self.rows,
            labelled_rows: self.labelled.len(),
            target: name.clone(),
            classes,
            columns: columns
                .map(|((name, role), column)| ColumnDescription::new(name, role, column.as_ref()))
                .collect(),
            notes: self.reader.notes(),
        }
    }
}

/// The role of each column as far as the options and the header say, and the target's index.
fn assign_roles(
    reader: &Reader,
    names: &[String],
    options: &ReadOptions,
) -> Result<(Vec<Role>, usize)> {
    let mut roles = vec![Role::Feature; names.len()];
    let given = [
        ("--target", options.target.as_slice(), Role::Target),
        ("--group", options.group.as_slice(), Role::Group),
        ("--time", options.time.as_slice(), Role::Time),
        ("--ignore", &options.ignore, Role::LeftOut("--ignore names it")),
    ];
    for (option, columns, role) in given {
        for index in names::resolve(names, option, columns)? {
            match roles[index] {
                Role::Feature => roles[index] = role,
                Role::Group | Role::Time if matches!(role, Role::LeftOut(_)) => {}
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
            (0..names.len())
                .rfind(|index| is_free(index) && !names[*index].starts_with("__index_level_"))
        })
        .ok_or(ErrorKind::NoFeatures)?;
    roles[target] = Role::Target;
    let wanted = [
        names::resolve(names, "--keep", &options.keep)?,
        names::resolve(names, "--categorical", &options.categorical)?,
    ]
    .concat();
    for (index, field) in reader.schema.fields.iter().enumerate() {
        if field.is_input == Some(false)
            && roles[index] == Role::Feature
            && !wanted.contains(&index)
        {
            roles[index] = Role::LeftOut("the file does not list it as an input");
        }
    }
    Ok((roles, target))
}

/// Whether the last cell, and no other, says that its row sums the others.
fn ends_with_totals(cells: &Cells) -> bool {
    let Some(last) = cells.len().checked_sub(1) else { return false };
    let total @ Cell::Word(word) = cells.get(last) else { return false };
    spelling::is_one_of(word, &["total", "totals", "grand total"])
        && (0..last).all(|row| cells.get(row) != total)
}

fn retain(values: &mut Values, rows: &[usize]) {
    match values {
        Values::Numbers(numbers, _) => *numbers = rows.iter().map(|&row| numbers[row]).collect(),
        Values::Categories(Categories { codes, .. }) => {
            *codes = rows.iter().map(|&row| codes[row]).collect()
        }
    }
}
