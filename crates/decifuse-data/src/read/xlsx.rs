//! Excel workbooks. A sheet is written out as text, so that one set of rules finds its table.

use std::io::{BufReader, Cursor, Write};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use decifuse_core::{Note, NoteKind};

use super::blocks::Blocks;
use super::format::{Declared, Expect, Opened, Schema};
use super::{layout, panics};
use crate::error::Result;
use crate::input::Window;
use crate::spelling::{listed, names};
use crate::{ErrorKind, ReadOptions, limits};

const FORMAT: &str = "as a workbook";

/// Put before text, so that it is not scanned as a number. It is stripped as padding is.
const TEXT_MARK: char = '\u{feff}';

type Workbook = Xlsx<BufReader<Window>>;

fn malformed(reason: impl ToString) -> ErrorKind {
    ErrorKind::malformed(FORMAT, reason)
}

pub(super) fn open(window: Window, options: &ReadOptions, expect: Expect) -> Result<Opened> {
    let (name, others, sheet) = panics::contain(FORMAT, || choose(window, options))?;
    let options = ReadOptions { delimiter: Some("comma".into()), ..options.clone() };
    let (mut schema, body) = layout::open(
        Blocks::new(Box::new(Cursor::new(sheet.padded()?)), 0, None),
        &options,
        expect,
    )?;
    schema.format = format!("sheet {name:?} of a workbook");
    if !expect.is_untyped() {
        sheet.declare(&mut schema);
    }
    if !others.is_empty() {
        let text = format!("read the sheet {name:?}, and not {}", listed(&others));
        schema.notes.push(Note::new(NoteKind::Layout, text).advise("sheet", "{} names another"));
    }
    Ok((schema, body))
}

/// The sheet that the user names, or else the first that holds a table, with its name and those
/// of the sheets that the user may have meant instead.
fn choose(window: Window, options: &ReadOptions) -> Result<(String, Vec<String>, Sheet)> {
    let mut book: Workbook = Xlsx::new(BufReader::new(window)).map_err(malformed)?;
    if let Some(given) = &options.sheet {
        let mut names = book.sheet_names();
        let found =
            names::resolve(&names, "--sheet", [given]).map_err(|_| ErrorKind::BadOption {
                option: "--sheet",
                value: given.clone(),
                expected: format!("one of {}", listed(&names)),
            })?;
        let name = names.swap_remove(found[0]);
        return Ok((name.clone(), Vec::new(), Sheet::read(&mut book, &name)?));
    }
    let shown = book.sheets_metadata().iter().filter(|sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    });
    let mut names: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
    let mut best: Option<(usize, Sheet)> = None;
    for (index, name) in names.iter().enumerate() {
        let sheet = Sheet::read(&mut book, name)?;
        let is_table = sheet.rows.len() > 2 && sheet.cells >= 2 * sheet.rows.len();
        if is_table || best.as_ref().is_none_or(|(_, best)| sheet.cells > best.cells) {
            best = Some((index, sheet));
        }
        if is_table {
            break;
        }
    }
    let (index, sheet) = best.ok_or(ErrorKind::NoRows)?;
    Ok((names.remove(index), names, sheet))
}

/// The rows of a sheet that are not empty, as comma-separated text.
#[derive(Default)]
struct Sheet {
    text: Vec<u8>,
    rows: Vec<Row>,
    cells: usize,
    /// For each column, how many more of its numbers are shown as percentages than are not.
    percent_lead: Vec<i64>,
}

struct Row {
    index: u32,
    first_column: u32,
    last_column: u32,
    end: usize,
}

impl Sheet {
    fn read(book: &mut Workbook, name: &str) -> Result<Self> {
        let mut cells = book.worksheet_cells_reader(name).map_err(malformed)?;
        let mut sheet = Self::default();
        let formats = cells.styles().iter().map(|style| style.number_format.as_ref());
        let are_percent: Vec<bool> =
            formats.map(|format| format.is_some_and(|it| is_percent(&it.format_code))).collect();
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(malformed)? {
            let ((index, column), value) = (cell.get_position(), cell.get_value());
            if matches!(value, DataRef::Empty) {
                continue;
            }
            limits::COLUMNS.check(column)?;
            if let DataRef::Float(_) | DataRef::Int(_) = value {
                let lead = &mut sheet.percent_lead;
                lead.resize(lead.len().max(column as usize + 1), 0);
                lead[column as usize] += if are_percent.get(style) == Some(&true) { 1 } else { -1 };
            }
            let commas = match sheet.rows.last() {
                Some(row) if row.index == index && row.last_column < column => {
                    column - row.last_column
                }
                Some(row) if row.index >= index => {
                    return Err(malformed("its cells are out of order").into());
                }
                _ => {
                    sheet.rows.push(Row { index, first_column: column, last_column: 0, end: 0 });
                    0
                }
            };
            sheet.text.try_reserve(commas as usize + (1 << 16))?;
            sheet.text.resize(sheet.text.len() + commas as usize, b',');
            sheet.write(value)?;
            limits::SHEET.check(sheet.text.len())?;
            sheet.cells += 1;
            sheet
                .rows
                .last_mut()
                .into_iter()
                .for_each(|row| (row.last_column, row.end) = (column, sheet.text.len()));
        }
        Ok(sheet)
    }

    fn write(&mut self, value: &DataRef) -> std::io::Result<()> {
        let out = &mut self.text;
        // Line numbers in messages are the sheet's row numbers only if no cell spans lines.
        let mut text = |text: &str| {
            let text = text.replace('"', "\"\"").replace(['\r', '\n'], " ");
            let text = text.trim();
            if text.is_empty() { Ok(()) } else { write!(out, "\"{TEXT_MARK}{text}\"") }
        };
        match value {
            DataRef::SharedString(word) => text(word),
            DataRef::String(word) | DataRef::DateTimeIso(word) | DataRef::DurationIso(word) => {
                text(word)
            }
            DataRef::Bool(truth) => text(if *truth { "TRUE" } else { "FALSE" }),
            DataRef::Int(number) => write!(out, "{number}"),
            DataRef::Float(number) => {
                let mut buffer = zmij::Buffer::new();
                let text = buffer.format(*number);
                out.write_all(text.strip_suffix(".0").unwrap_or(text).as_bytes())
            }
            DataRef::DateTime(moment)
                if moment.is_datetime() && (1.0..3e6).contains(&moment.as_f64()) =>
            {
                let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
                write!(out, "{year}-{month:02}-{day:02}")?;
                match (hour, minute, second, milli) {
                    (0, 0, 0, 0) => Ok(()),
                    _ => write!(out, "T{hour:02}:{minute:02}:{second:02}.{milli:03}"),
                }
            }
            DataRef::DateTime(duration) => write!(out, "{}", duration.as_f64()),
            DataRef::Error(_) | DataRef::Empty => text("#N/A"),
        }
    }

    /// Says that its numbers have no decimal mark, and which columns are percentages.
    fn declare(&self, schema: &mut Schema) {
        (schema.delimiter, schema.decimal) = (None, None);
        let left = self.left() as usize + schema.margin;
        for (field, column) in schema.fields.iter_mut().zip(left..) {
            (field.shown, field.decimal) = (None, None);
            if self.percent_lead.get(column).is_some_and(|&lead| lead > 0) {
                field.declared = Declared::Percent;
            }
        }
    }

    fn left(&self) -> u32 {
        self.rows.iter().map(|row| row.first_column).min().unwrap_or(0)
    }

    /// The text, with each row on the line of its number and all of one length.
    fn padded(&self) -> Result<Vec<u8>> {
        let left = self.left();
        let right = self.rows.iter().map(|row| row.last_column).max().unwrap_or(0);
        let lines = self.rows.last().map_or(0, |row| row.index as usize);
        let size = self.text.len() + (lines + 1) * (right - left + 1) as usize;
        limits::SHEET.check(size)?;
        let (mut text, mut start, mut line) = (Vec::new(), 0, 0);
        text.try_reserve(size)?;
        for row in &self.rows {
            let run = |byte: u8, count: u32| std::iter::repeat_n(byte, count as usize);
            // Below the first row, an empty one may be a row of the table.
            for _ in line..row.index {
                text.extend(run(b',', if line == 0 { 0 } else { right - left }).chain([b'\n']));
            }
            text.extend(run(b',', row.first_column - left));
            text.extend(&self.text[start..row.end]);
            text.extend(run(b',', right - row.last_column).chain([b'\n']));
            (start, line) = (row.end, row.index + 1);
        }
        Ok(text)
    }
}

/// Whether a number format shows a hundred times the number. A quoted or escaped sign does not.
fn is_percent(format: &str) -> bool {
    format.split('"').step_by(2).any(|part| part.replace("\\%", "").contains('%'))
}
