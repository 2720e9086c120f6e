//! One member's predictions in a table.

use decifuse_core::Note;
use decifuse_numeric::probability;

use super::columns;
use super::form::Form;
use super::ids::Ids;
use crate::categories::{self};
use crate::error::Result;
use crate::read::cells::{Cell, Cells, Chunk, NO_CODE, Rows, Words, intern};
use crate::read::{Expect, Mode, Reader};
use crate::spelling::number::{self, Readings};
use crate::spelling::{excerpt, names};
use crate::table::Quantity;
use crate::typing::ColumnParser;
use crate::{Decimal, ErrorKind, Input, ReadOptions, limits, roles};

pub(super) struct Tabular {
    reader: Reader,
    options: ReadOptions,
    names: Vec<String>,
    /// The columns that hold the predictions.
    columns: Vec<usize>,
    id_column: Option<usize>,
    ids: Option<Ids>,
    /// The distinct hard labels.
    labels: Words,
    /// The rows in hand, of which `used` have been filled in.
    rows: Rows,
    used: usize,
    /// For each of `columns`, its probabilities; or the index of each row's label.
    values: Vec<Vec<f64>>,
    id_cells: Cells,
}

impl Tabular {
    /// `input` is opened more than once, so it must not be a stream.
    pub fn open(input: &Input, options: &ReadOptions) -> Result<(Form, Self)> {
        let mut reader = Reader::open(input, options, Expect::Predictions)?;
        let first = reader.read(1)?;
        if first.rows.count == 0 {
            return Err(ErrorKind::NoRows.into());
        }
        let mut notes = Vec::new();
        let columns::Columns { values: columns, id } =
            columns::choose(&reader.schema, &first, options, &mut notes);
        limits::CLASSES.check(columns.len())?;
        let id_column = id.filter(|_| !options.ignore_ids);
        let written = |column: usize| reader.schema.fields[column].name.clone();
        let ids = id_column.map(|id| {
            Ids::new(&reader.file, names::is_index(&written(id)), first.columns[id].get(0))
        });
        let header: Vec<String> = columns.iter().map(|&column| written(column)).collect();
        let mut table = Self {
            names: reader.names(),
            reader,
            options: options.clone(),
            columns,
            id_column,
            ids,
            labels: Words::default(),
            rows: Rows::default(),
            used: 0,
            values: Vec::new(),
            id_cells: Cells::default(),
        };
        table.set_modes(Mode::Values);
        let form = match (&table.columns[..], table.reader.schema.named) {
            (&[column], _) => table.survey(input, &first.columns[column], &header[0])?,
            (_, true) => Form::Named(header),
            (_, false) => Form::Unnamed(header.len()),
        };
        if table.reader.rows() > 0 {
            table.take(first, &form)?;
        }
        table.reader.schema.notes.extend(notes);
        Ok((form, table))
    }

    /// Tells one class's probability from hard labels. To list those, it reads the file through
    /// and starts again.
    fn survey(&mut self, input: &Input, first: &Cells, header: &str) -> Result<Form> {
        let one_class = |cells: &Cells| {
            whole(cells).map(|whole| Form::OneClass { header: header.into(), whole })
        };
        if let Some(form) = one_class(first) {
            return Ok(form);
        }
        let mut form = None;
        self.reopen(input, Mode::Words)?;
        while form.is_none() {
            let Chunk { columns, rows } = self.reader.read(4)?;
            if rows.count == 0 {
                break;
            }
            let cells = &columns[self.columns[0]];
            for label in categories::by_spelling(cells, |_| false).names {
                intern(&mut self.labels, &label);
            }
            form = one_class(cells);
            limits::CLASSES.check(if form.is_none() { self.labels.len() } else { 0 })?;
        }
        self.reopen(input, if form.is_some() { Mode::Values } else { Mode::Words })?;
        if let Some(form) = form {
            return Ok(form);
        }
        let parser = self.parser(self.columns[0], &self.rows);
        let (is_missing, words) = (roles::unlabelled(&parser, &self.labels), self.labels.iter());
        let labels: Vec<String> = words.filter(|word| !is_missing(word)).cloned().collect();
        drop(is_missing);
        let doubt = parser.doubt(&labels);
        self.reader.schema.notes.extend(doubt);
        self.labels = labels.iter().cloned().collect();
        Ok(Form::Labels(labels))
    }

    fn reopen(&mut self, input: &Input, mode: Mode) -> Result<()> {
        let reader = Reader::open(input, &self.options, Expect::Predictions)?;
        if reader.modes.len() != self.names.len() {
            return Err(ErrorKind::Shape("it changed while it was being read".into()).into());
        }
        self.reader = reader;
        self.set_modes(mode);
        Ok(())
    }

    fn set_modes(&mut self, mode: Mode) {
        let modes = &mut self.reader.modes;
        modes.fill(Mode::Skip);
        self.columns.iter().for_each(|&column| modes[column] = mode);
        self.id_column.iter().for_each(|&column| modes[column] = Mode::Values);
    }

    fn parser<'a>(&'a self, column: usize, rows: &'a Rows) -> ColumnParser<'a> {
        ColumnParser::new(&self.reader.schema, column, &self.names[column], &self.options, rows)
    }

    pub fn ids(&self) -> Option<&Ids> {
        self.ids.as_ref()
    }

    pub fn notes(&self) -> Vec<Note> {
        self.reader.notes()
    }

    pub fn count_rest(&mut self) -> Result<u64> {
        let used = self.rows.first + self.used as u64;
        while self.reader.read(4)?.rows.count > 0 {}
        Ok(self.reader.rows() - used)
    }

    /// Takes `chunk` in hand.
    fn take(&mut self, Chunk { columns: mut cells, rows }: Chunk, form: &Form) -> Result<()> {
        let read = |&column: &usize| {
            let (parser, cells) = (self.parser(column, &rows), std::mem::take(&mut cells[column]));
            if let Form::Labels(_) = form {
                self.label_indices(&parser, &cells)
            } else {
                probabilities(&parser, cells)
            }
        };
        self.values = self.columns.iter().map(read).collect::<Result<_>>()?;
        self.id_cells = self.id_column.map(|column| cells.swap_remove(column)).unwrap_or_default();
        (self.rows, self.used) = (rows, 0);
        Ok(())
    }

    fn label_indices(&self, parser: &ColumnParser, cells: &Cells) -> Result<Vec<f64>> {
        let labels = categories::by_spelling(cells, |word| !self.labels.contains(word));
        if let Some(row) = labels.codes.iter().position(|&code| code == NO_CODE) {
            return Err(roles::blank(parser, "a prediction", row));
        }
        let indices: Vec<usize> =
            labels.names.iter().filter_map(|name| self.labels.get_index_of(name)).collect();
        Ok(labels.codes.iter().map(|&code| indices[code as usize] as f64).collect())
    }

    /// Writes rows of `width` probabilities, where `classes` says which is which.
    pub fn fill(
        &mut self,
        form: &Form,
        classes: &[usize],
        mut out: &mut [f32],
        width: usize,
    ) -> Result<usize> {
        self.ids.iter_mut().for_each(Ids::clear);
        out.fill(0.0);
        let mut filled = 0;
        while !out.is_empty() {
            if self.used == self.rows.count {
                let chunk = self.reader.read(1)?;
                self.take(chunk, form)?;
            }
            let rows = self.used..self.rows.count.min(self.used + out.len() / width);
            if rows.is_empty() {
                break;
            }
            let part;
            (part, out) = out.split_at_mut(rows.len() * width);

            for (index, values) in self.values.iter().enumerate() {
                let cells = part.chunks_exact_mut(width).zip(&values[rows.clone()]);
                match *form {
                    Form::Labels(_) => {
                        cells.for_each(|(out, &label)| out[classes[label as usize]] = 1.0)
                    }
                    Form::Named(_) | Form::Unnamed(_) => {
                        cells.for_each(|(out, &value)| out[classes[index]] = value as f32)
                    }
                    Form::OneClass { whole, .. } => {
                        for (out, &value) in cells {
                            let share = value / whole;
                            (out[classes[0]], out[1 - classes[0]]) =
                                (share as f32, (1.0 - share) as f32);
                        }
                    }
                }
            }
            probability::mend(part, width).map_err(|(row, fault)| {
                let kind = match form {
                    Form::OneClass { .. } => ErrorKind::NotProbability(number::canonical(
                        self.values[0][rows.start + row],
                    )),
                    _ => ErrorKind::NotProbabilities(fault),
                };
                kind.at(self.rows.place(rows.start + row))
            })?;
            self.ids.iter_mut().for_each(|ids| ids.push(&self.id_cells, rows.clone()));
            (self.used, filled) = (rows.end, filled + rows.len());
        }
        Ok(filled)
    }
}

fn probabilities(parser: &ColumnParser, cells: Cells) -> Result<Vec<f64>> {
    let (numbers, strays) = parser.numbers(cells, Quantity::Number)?;
    let Some(row) = numbers.iter().position(|number| number.is_nan()) else { return Ok(numbers) };
    let place = parser.rows.place(row);
    let column = parser.name;
    let found = match strays.filter(|strays| strays.place == place) {
        Some(strays) => {
            format!(
                "{:?} in column {column:?} (if it is no class, give --ignore)",
                excerpt(&strays.first)
            )
        }
        None => format!("the blank or NaN in column {column:?}"),
    };
    Err(ErrorKind::NotProbability(found).at(place))
}

/// What a lone column of probabilities is out of, 1 or 100, or `None` if it holds labels.
fn whole(cells: &Cells) -> Option<f64> {
    let words: Vec<Option<f64>> =
        cells.words.iter().map(|word| Readings::of(word).value(Some(Decimal::Point))).collect();
    let value = |row| match cells.get(row) {
        Cell::Number(number) => Some(number),
        _ => words[cells.code(row)?],
    };
    let values = || (0..cells.len()).filter_map(value);
    if cells.words.iter().zip(&words).any(|(word, value)| value.is_some() && word.ends_with('%')) {
        return Some(100.0);
    }
    let is_fractional =
        values().any(|value| value.fract() != 0.0) && 2 * values().count() >= cells.len();
    // A few values a little above 1 are mistakes, and no sign of percentages.
    let is_percent = || 10 * values().filter(|&value| value > 2.0).count() > cells.len();
    is_fractional.then(|| if is_percent() { 100.0 } else { 1.0 })
}
