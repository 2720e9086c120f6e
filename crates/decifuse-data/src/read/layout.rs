//! Works out from the first rows of delimited text where its table is and how it is written.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use decifuse_core::{Note, NoteKind};

use super::blocks::{self, Blocks};
use super::delimited::Delimited;
use super::format::{Expect, Field, Opened, Schema};
use super::header;
use super::record::Record;
use super::scanner::{SPACES, Scanner};
use super::text::{self, HEAD};
use crate::error::{Place, Result};
use crate::spelling::number::{self, Readings};
use crate::spelling::{self, counted, excerpt};
use crate::{Decimal, ErrorKind, ReadOptions, limits};

/// Of two that fit equally well, the earlier is less likely to be there for another reason.
const DELIMITERS: [(u8, &str); 5] =
    [(b'\t', "tab"), (b';', "semicolon"), (b'|', "bar"), (b',', "comma"), (SPACES, "space")];
/// The delimiter of a table with one column. It is no byte of any text.
pub(crate) const NO_DELIMITER: u8 = 0xff;
/// The rows that are looked at: so many cells, but at least so many rows.
const SAMPLE_CELLS: usize = 800;
const SAMPLE_ROWS: usize = 24;

pub(super) fn open(mut blocks: Blocks, options: &ReadOptions, expect: Expect) -> Result<Opened> {
    let hinted = skip_preamble(&mut blocks, options.skip_lines.unwrap_or(0))?;
    let line = blocks.line();
    let mut size = HEAD;
    while size < 1 << 22
        && let (head, false) = blocks.peek(size)?
        && blocks::lines(head)
            .filter(|line| !line.trim_ascii().is_empty())
            .nth(SAMPLE_ROWS)
            .is_none()
    {
        size *= 4;
    }
    let (head, is_whole) = blocks.peek(size)?;
    let delimiter = match options.delimiter.as_deref().map(parse_delimiter).transpose()?.or(hinted)
    {
        Some(delimiter) => delimiter,
        None => find_delimiter(head, expect),
    };
    let (mut records, failure) = split(head, delimiter, line, SAMPLE_CELLS);
    match failure {
        Some(error)
            if is_whole
                || records.is_empty()
                || matches!(error.kind(), ErrorKind::Limit { .. }) =>
        {
            return Err(error);
        }
        _ if records.is_empty() => return Err(ErrorKind::NoRows.into()),
        _ => {}
    }

    let mut schema =
        Schema { format: describe(delimiter), delimiter: Some(delimiter), ..Schema::default() };
    let titles = if options.skip_lines.is_some() { 0 } else { count_titles(&records) };
    if let Some(title) = records[..titles].iter().find(|record| !record.is_comment()) {
        let (lines, from) = (counted(titles, "line"), excerpt(title.cells.join(" ").trim()));
        let note =
            Note::new(NoteKind::Layout, format!("skipped {lines} above the table, from {from:?}"));
        schema.notes.push(note.advise("skip-lines", "{} sets how many"));
    }
    records.drain(..titles);
    let has_row_names = mend_header(&mut records);
    schema.margin = trim_empty_columns(&mut records);
    schema.named = match options.header {
        Some(named) => named,
        None => has_row_names || header::is_header(&records, expect, &mut schema)?,
    };
    let body = &records[usize::from(schema.named)..];
    schema.decimal = find_decimal(body, delimiter);
    let field = |(column, name): (usize, &String)| {
        let shown = number::decimal_mark(body.iter().map(|row| row.cell(column)));
        let name = if schema.named { name.clone() } else { String::new() };
        Field { name, shown, decimal: shown.or(schema.decimal), ..Field::default() }
    };
    schema.fields = records[0].cells.iter().enumerate().map(field).collect();

    let below_header = end_of_first(head, records[0].start, delimiter);
    let start = body.first().map_or(below_header, |record| record.start);
    let gap = blocks::lines(head.get(below_header..start).unwrap_or_default());
    let is_row = |line: &&[u8]| line.contains(&delimiter) || schema.fields.len() == 1;
    let gaps = gap.filter(is_row).count();
    schema.gaps.add(gaps as u64, 0);
    blocks.skip(start);
    let is_told_apart = schema.named && records[0].could_head_again();
    let header = if is_told_apart { records.swap_remove(0).cells } else { Vec::new() };
    let syntax = Delimited {
        delimiter,
        margin: schema.margin,
        width: schema.margin + schema.fields.len(),
        header,
    };
    Ok((schema, text::body(blocks, syntax)))
}

/// Passes `count` lines, any blank ones, and Excel's `sep=;` line, whose delimiter it returns.
fn skip_preamble(blocks: &mut Blocks, mut count: usize) -> Result<Option<u8>> {
    let mut hinted = None;
    loop {
        let (head, is_whole) = blocks.peek(HEAD)?;
        let is_preamble = |line: &&[u8]| {
            if let [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] = line
                && can_delimit(*delimiter)
            {
                hinted = Some(*delimiter);
            } else if count == 0 && !line.trim_ascii().is_empty() {
                return false;
            }
            count = count.saturating_sub(1);
            true
        };
        let length: usize = blocks::lines(head).take_while(is_preamble).map(<[u8]>::len).sum();
        let is_done = is_whole || length < head.len();
        blocks.skip(length);
        if is_done {
            return Ok(hinted);
        }
    }
}

fn can_delimit(byte: u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"\"\r\n.+-".contains(&byte)
}

fn parse_delimiter(given: &str) -> Result<u8, ErrorKind> {
    match (given.as_bytes(), DELIMITERS.iter().find(|(_, name)| *name == given)) {
        (_, Some(&(delimiter, _))) => Ok(delimiter),
        (b"\\t", _) => Ok(b'\t'),
        (b"none", _) => Ok(NO_DELIMITER),
        (&[delimiter], _) if can_delimit(delimiter) => Ok(delimiter),
        _ => Err(ErrorKind::BadOption {
            option: "--delimiter",
            value: given.into(),
            expected: "comma, semicolon, tab, space, none or a punctuation mark".into(),
        }),
    }
}

fn describe(delimiter: u8) -> String {
    match DELIMITERS.iter().find(|(known, _)| *known == delimiter) {
        Some((_, name)) => format!("{name}-separated text"),
        None if delimiter == NO_DELIMITER => "text in one column".into(),
        None => format!("text separated by {:?}", char::from(delimiter)),
    }
}

/// The first records, and what cut them short, if anything did.
fn split(
    text: &[u8],
    delimiter: u8,
    line: u64,
    cells: usize,
) -> (Vec<Record>, Option<crate::Error>) {
    let mut scanner = Scanner::new(text, delimiter, line);
    let (mut records, mut seen, mut rows) = (Vec::new(), 0, 0);
    while !scanner.rest.is_empty() && (seen < cells || rows < SAMPLE_ROWS) {
        if scanner.skip_blank_line(true).is_some() {
            continue;
        }
        let mut record = Record {
            cells: Vec::new(),
            line: scanner.line,
            start: text.len() - scanner.rest.len(),
        };
        let mut more = true;
        while more {
            match limits::COLUMNS
                .check(record.cells.len() + 1)
                .and_then(|()| scanner.cell(&mut more))
            {
                Ok(cell) => {
                    record.cells.push(spelling::bare(&spelling::composed(&cell)).to_owned())
                }
                Err(kind) => return (records, Some(kind.at(Place::Line(record.line)))),
            }
        }
        if !record.is_comment() {
            (seen, rows) = (seen + record.cells.len(), rows + 1);
        }
        records.push(record);
    }
    (records, None)
}

fn end_of_first(text: &[u8], start: usize, delimiter: u8) -> usize {
    let (mut scanner, mut more) = (Scanner::new(&text[start..], delimiter, 0), true);
    while more && scanner.cell(&mut more).is_ok() {}
    text.len() - scanner.rest.len()
}

/// The most common number of cells, comments aside, and the share of records that have it.
fn usual_width(records: &[Record]) -> (usize, f64) {
    let mut counts = BTreeMap::new();
    let only_comments = records.iter().all(Record::is_comment);
    for record in records.iter().filter(|record| only_comments || !record.is_comment()) {
        *counts.entry(record.cells.len()).or_insert(0) += 1;
    }
    let total: u32 = counts.values().sum();
    let most = counts.into_iter().max_by_key(|&(width, count)| (count, width));
    most.map_or((0, 0.0), |(width, count)| (width, f64::from(count) / f64::from(total)))
}

/// The delimiter that splits the most rows into the same number of cells.
fn find_delimiter(head: &[u8], expect: Expect) -> u8 {
    let may_be_one_column =
        matches!(expect, Expect::Predictions | Expect::Features { count: 1, .. });
    let fit = |delimiter: u8| {
        memchr::memchr(delimiter, head)?;
        let (records, failure) = split(head, delimiter, 1, 0);
        if failure.is_some_and(|error| matches!(error.kind(), ErrorKind::Limit { .. })) {
            return Some(1.0);
        }
        let (width, share) = usual_width(&records);
        let rows =
            || records.iter().filter(|record| record.cells.len() == width && !record.is_comment());
        let cells = || rows().flat_map(|record| &record.cells);
        let is_number = |cell: &&String| Readings::of(cell).is_number();
        // One name above rows that split is a single column: of phrases, or with decimal commas.
        let has_lone_name = matches!(&records[..], [name, next, ..]
            if name.cells.len() == 1 && !name.is_comment() && next.line == name.line + 1);
        let is_sound = match delimiter {
            SPACES => {
                let is_aligned = blocks::lines(head)
                    .take(SAMPLE_ROWS)
                    .any(|l| l.trim_ascii().windows(2).any(|w| w == b"  "));
                let mostly_numbers = 2 * cells().filter(is_number).count() > cells().count();
                !cells().any(|cell| {
                    cell.contains([',', ';']) && !is_number(&cell) || cell.ends_with(',')
                }) && (!may_be_one_column || is_aligned || mostly_numbers)
            }
            b',' if may_be_one_column && has_lone_name && width == 2 => !rows().all(|record| {
                number::plain_with_comma(record.cells.join(",").as_bytes()).is_some()
            }),
            _ => true,
        };
        // Rows of unequal length are to be reported as such, and not taken for one column.
        let splits = 2 * records
            .iter()
            .filter(|record| record.cells.len() > 1 && !record.is_comment())
            .count()
            > records.len();
        (is_sound && (width > 1 || splits)).then_some(share)
    };
    let fits = DELIMITERS.iter().filter_map(|&(delimiter, _)| Some((fit(delimiter)?, delimiter)));
    fits.min_by_key(|&(share, _)| Reverse(share.to_bits()))
        .map_or(NO_DELIMITER, |(_, delimiter)| delimiter)
}

/// The number of records above the table: comments, titles, and names for groups of columns.
fn count_titles(records: &[Record]) -> usize {
    let width = usual_width(records).0;
    let is_title = |pair: &[Record]| {
        let (record, next) = (&pair[0], &pair[1]);
        let is_short = record.cells.len() < width;
        if record.is_comment() {
            let is_header = record.cells.len() >= width
                && record.filled() == next.filled()
                && !next.is_comment();
            return !is_header || (record.cell(0).starts_with("# ") && is_names(next, records));
        }
        if width == 1 {
            let is_set_apart = next.line > record.line + 1
                && records.iter().any(|third| third.line == next.line + 1);
            return is_set_apart && record.line == records[0].line && is_names(record, records);
        }
        let is_sparse = record.filled() < next.filled() || next.filled() == 1;
        let names_follow = records.iter().take(SAMPLE_ROWS / 2).any(|later| {
            later.line > record.line && later.filled() > record.filled() && is_names(later, records)
        });
        let is_lone = record.filled() == 1
            && !record.has_number()
            && (width > 2 || next.line > record.line + 1);
        let has_index = record.cell(0).is_empty() && record.filled() + 1 == width;
        !has_index
            && ((is_short || is_sparse) && names_follow
                || is_lone && (is_short || !record.cell(0).is_empty()))
    };
    records.windows(2).take_while(|pair| is_title(pair)).count()
}

/// Whether `record` has only words, above rows that have numbers or that never repeat its words.
fn is_names(record: &Record, records: &[Record]) -> bool {
    let below = || records.iter().filter(|other| other.line > record.line);
    let recurs = |(column, cell): (usize, &String)| {
        !cell.is_empty() && below().any(|row| row.cell(column) == cell)
    };
    !record.has_number() && below().next().is_some() && !record.cells.iter().enumerate().any(recurs)
}

/// Takes NumPy's `#` off a header, and adds the blank name that R leaves out above its row names.
/// Returns whether it added one.
fn mend_header(records: &mut [Record]) -> bool {
    let [first, body @ ..] = records else { return false };
    let width = usual_width(body).0;
    if let Some(name) = first.cells[0].strip_prefix("# ").filter(|_| width > 0) {
        first.cells[0] = name.trim_start().to_owned();
    } else if first.cells[0] == "#" && first.cells.len() == width + 1 {
        first.cells.remove(0);
    }
    let row_names: std::collections::HashSet<&str> =
        body.iter().map(|record| record.cell(0)).collect();
    let lacks_one = first.cells.len() + 1 == width
        && body.iter().any(|record| record.extent() == width)
        && row_names.len() == body.len()
        && (!first.has_number()
            || first.cells.iter().all(|cell| cell.parse::<i64>().is_ok())
                && first.cell(0) == "0"
                && body[0].cell(0) == "0");
    if lacks_one {
        first.cells.insert(0, String::new());
    }
    lacks_one
}

/// Removes the empty columns on both sides, and returns how many were on the left.
fn trim_empty_columns(records: &mut [Record]) -> usize {
    let first_filled = |record: &Record| record.cells.iter().position(|cell| !cell.is_empty());
    // Without names, an empty first column may be a feature that happens to be missing.
    let margin =
        if records[0].has_number() { None } else { records.iter().filter_map(first_filled).min() };
    let margin = margin.unwrap_or(0);
    let extent = records.iter().map(Record::extent).max().unwrap_or(0);
    let width = extent.min(records[0].cells.len()).max(margin + 1);
    for record in records {
        record.cells.resize(width, String::new());
        record.cells.drain(..margin);
    }
    margin
}

/// The decimal mark that the first rows show. Between commas, a plain `1.234` shows a point too.
fn find_decimal(body: &[Record], delimiter: u8) -> Option<Decimal> {
    let cells = || body.iter().flat_map(|record| &record.cells).map(String::as_str);
    let has_point = |cell: &str| cell.contains('.') && number::plain(cell.as_bytes()).is_some();
    number::decimal_mark(cells())
        .or_else(|| (delimiter == b',' && cells().any(has_point)).then_some(Decimal::Point))
}
