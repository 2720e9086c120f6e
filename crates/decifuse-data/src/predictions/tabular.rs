//! One member's predictions in a table.

use decifuse_core::Note;
use decifuse_numeric::probability;

use super::columns;
use super::form::Form;
use super::ids::Ids;
use crate::categories::{self};
use crate::error::{Place, Result};
use crate::read::cells::{Cell, Cells, Chunk, Rows, Words, intern};
use crate::read::{Expect, Mode, Reader, Schema};
use crate::spelling::number::{self, Readings};
use crate::spelling::{excerpt, names};
use crate::table::Quantity;
use crate::typing::ColumnParser;
use crate::values::Parsed;
use crate::{Decimal, ErrorKind, Input, ReadOptions, limits, roles};

pub(super) struct Tabular {
    pub input: Input,
    pub is_plainly_member: bool,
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
    /// The rows in hand that the member skipped.
    skipped: Vec<usize>,
}

impl Tabular {
    /// `input` is opened more than once, so it must not be a stream.
    pub fn open(input: &Input, options: &ReadOptions) -> Result<(Form, Self)> {
        let mut reader = Reader::open(input, options, Expect::Predictions)?;
        let mut first = reader.read(1)?;
        first.columns = first.columns.into_iter().map(Cells::with_plain_numbers).collect();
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
            input: input.clone(),
            is_plainly_member: columns::are_probabilities(&first, &columns)
                || header.iter().any(|name| names::is_prediction(name)),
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
            skipped: Vec::new(),
        };
        table.set_modes(false);
        let form = match (&table.columns[..], table.reader.schema.named) {
            (&[column], _) => table.survey(&first.columns[column], &header[0])?,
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
    fn survey(&mut self, first: &Cells, header: &str) -> Result<Form> {
        let one_class = |cells: &Cells| {
            whole(cells).map(|whole| Form::OneClass { header: header.into(), whole })
        };
        if let Some(form) = one_class(first) {
            return Ok(form);
        }
        let mut form = None;
        self.reopen(true)?;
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
        self.reopen(form.is_none())?;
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

    fn reopen(&mut self, as_words: bool) -> Result<()> {
        let width = self.names.len();
        self.reader = Reader::reopen(&self.input, &self.options, Expect::Predictions, width)?;
        self.set_modes(as_words);
        Ok(())
    }

    fn set_modes(&mut self, as_words: bool) {
        let Reader { modes, schema, .. } = &mut self.reader;
        modes.fill(Mode::Skip);
        for &column in &self.columns {
            modes[column] = if as_words { Mode::Words } else { schema.values(column) };
        }
        self.id_column.iter().for_each(|&column| modes[column] = schema.values(column));
    }

    fn parser<'a>(&'a self, column: usize, rows: &'a Rows) -> ColumnParser<'a> {
        let (schema, name) = (&self.reader.schema, &self.names[column]);
        // No probability reaches a thousand.
        ColumnParser {
            is_between_semicolons: false,
            ..ColumnParser::new(schema, column, name, &self.options, rows)
        }
    }

    pub fn ids(&self) -> Option<&Ids> {
        self.ids.as_ref()
    }

    pub fn schema(&self) -> &Schema {
        &self.reader.schema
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
                Ok(self.label_indices(&cells))
            } else {
                probabilities(&parser, cells)
            }
        };
        self.values = self.columns.iter().map(read).collect::<Result<_>>()?;
        self.skipped = self.find_skipped(&rows)?;
        self.id_cells = self
            .id_column
            .map(|column| cells.swap_remove(column).with_plain_numbers())
            .unwrap_or_default();
        (self.rows, self.used) = (rows, 0);
        Ok(())
    }

    fn label_indices(&self, cells: &Cells) -> Vec<f64> {
        let labels = categories::by_spelling(cells, |word| !self.labels.contains(word));
        let indices: Vec<usize> =
            labels.names.iter().filter_map(|name| self.labels.get_index_of(name)).collect();
        let index =
            |&code: &u32| indices.get(code as usize).map_or(f64::NAN, |&index| index as f64);
        labels.codes.iter().map(index).collect()
    }

    /// The rows that have no value at all. A row that lacks only some is an error.
    fn find_skipped(&self, rows: &Rows) -> Result<Vec<usize>> {
        let has_gap = |values: &Vec<f64>| values.iter().fold(false, |any, it| any | it.is_nan());
        let mut skipped = Vec::new();
        if !self.values.iter().any(has_gap) {
            return Ok(skipped);
        }
        for row in 0..rows.count {
            let gaps = self.values.iter().zip(&self.columns).filter(|(it, _)| it[row].is_nan());
            match gaps.map(|(_, &column)| &self.names[column]).collect::<Vec<_>>()[..] {
                [] => {}
                ref all if all.len() == self.columns.len() => skipped.push(row),
                [column, ..] => {
                    let found = format!("the blank or NaN in column {column:?}");
                    return Err(ErrorKind::NotProbability(found).at(rows.place(row)));
                }
            }
        }
        Ok(skipped)
    }

    /// Writes rows of `width` probabilities, where `classes` says which is which. A row that the
    /// member skipped is made uniform, and is added to `skipped` with its place in the file.
    pub fn fill(
        &mut self,
        form: &Form,
        classes: &[usize],
        mut out: &mut [f32],
        width: usize,
        skipped: &mut Vec<(usize, Place)>,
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
                        let given = cells.filter(|(_, label)| !label.is_nan());
                        given.for_each(|(out, &label)| out[classes[label as usize]] = 1.0)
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
            for &row in self.skipped.iter().filter(|row| rows.contains(row)) {
                part[(row - rows.start) * width..][..width].fill((width as f32).recip());
                skipped.push((filled + row - rows.start, self.rows.place(row)));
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
            let is_skipped = |row| self.skipped.binary_search(&row).is_ok();
            self.ids.iter_mut().for_each(|ids| ids.push(&self.id_cells, rows.clone(), is_skipped));
            (self.used, filled) = (rows.end, filled + rows.len());
        }
        Ok(filled)
    }
}

/// NaN where a cell is missing.
fn probabilities(parser: &ColumnParser, cells: Cells) -> Result<Vec<f64>> {
    let Parsed { numbers, strays, .. } = parser.numbers(cells, Quantity::Number)?;
    let Some(strays) = strays else { return Ok(numbers) };
    let (word, column) = (excerpt(&strays.first), parser.name);
    let found = format!("{word:?} in column {column:?} (if it is no class, give --ignore)");
    Err(ErrorKind::NotProbability(found).at(strays.place))
}

/// What a lone column of probabilities is out of, 1 or 100, or `None` if it holds labels.
fn whole(cells: &Cells) -> Option<f64> {
    let words: Vec<Option<f64>> =
        cells.words.iter().map(|word| Readings::of(word).value(Decimal::Point)).collect();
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
