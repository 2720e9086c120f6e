//! The columns that are not features: labels, groups, times, weights and identifiers.

use std::collections::HashSet;

use decifuse_core::{Note, NoteKind};

use crate::categories::{self, Categories};
use crate::error::Result;
use crate::read::Declared;
use crate::read::cells::{Cell, Cells, NO_CODE, Words};
use crate::spelling::{self, counted, date, excerpt, names, number};
use crate::table::{Column, Quantity, Values};
use crate::typing::ColumnParser;
use crate::values::Parsed;
use crate::{Classes, Decimal, ErrorKind, memory};

/// Tells which of a column's `words` are no labels. Beside words `NA` may be a class, but not
/// beside numbers.
pub(crate) fn unlabelled<'a>(
    parser: &'a ColumnParser,
    words: &Words,
) -> impl Fn(&str) -> bool + use<'a> {
    let is_value = |word: &str| {
        number::Readings::of(word).is_number() || spelling::is_one_of(word, &["true", "false"])
    };
    let is_gap = |word: &str| spelling::is_one_of(word, &["NA", "N/A", "NaN", "NULL"]);
    let gaps_are_missing = parser.declared != Declared::Nominal
        && words.iter().all(|word| parser.is_missing(word) || is_gap(word) || is_value(word));
    move |word| parser.is_missing(word) || (gaps_are_missing && is_gap(word))
}

/// The labels in a column.
pub(crate) fn labels(parser: &ColumnParser, cells: &Cells) -> Categories {
    let mut labels = categories::by_spelling(cells, unlabelled(parser, &cells.words));
    if parser.declared == Declared::Days {
        let day = |name: &str| number::exact(name).filter(|days| days.fract() == 0.0);
        for name in &mut labels.names {
            *name = day(name).map_or_else(|| name.clone(), date::text);
        }
    } else if parser.decimal == Some(Decimal::Comma) {
        let numbers = labels
            .names
            .iter_mut()
            .filter(|name| number::plain_with_comma(name.as_bytes()).is_some());
        numbers.for_each(|name| *name = name.replace(',', "."));
    }
    labels
}

/// The rows that have a label.
pub(crate) fn labelled(labels: &Categories) -> Vec<usize> {
    let mut rows = Vec::new();
    memory::expect(&mut rows, labels.codes.len());
    rows.extend((0..labels.codes.len()).filter(|&row| labels.codes[row] != NO_CODE));
    rows
}

/// Notes on the rows that have no label, and on labels that may not be meant as classes.
pub(crate) fn label_notes(parser: &ColumnParser, labels: &Categories) -> Vec<Note> {
    let mut unlabelled = (0..labels.codes.len()).filter(|&row| labels.codes[row] == NO_CODE);
    let left_out = unlabelled.next().map(|first| {
        let (rows, first) = (counted(1 + unlabelled.count(), "row"), parser.rows.place(first));
        Note::new(
            NoteKind::RowsLeftOut,
            format!("left out {rows} with no label in column {:?}, from {first}", parser.name),
        )
    });
    left_out.into_iter().chain(parser.doubt(&labels.names)).collect()
}

/// The classes of a target, and the class of each of `rows`. `is_forced` says that the user
/// vouches for them.
pub(crate) fn classes(
    column: &str,
    labels: &Categories,
    rows: &[usize],
    is_forced: bool,
) -> Result<(Classes, Vec<usize>)> {
    let counts = labels.counts(rows.iter().copied());
    let used: Vec<usize> = (0..counts.len()).filter(|&code| counts[code] > 0).collect();
    let names = || used.iter().map(|&code| &labels.names[code]);
    let (column, distinct) = (column.to_owned(), used.len());
    if distinct == 0 {
        return Err(ErrorKind::NoLabels(column).into());
    }
    if !is_forced {
        let value = |name: &String| number::plain(name.as_bytes());
        let fraction = names().find(|name| value(name).is_some_and(|value| value.fract() != 0.0));
        let are_numbers = 10 * names().filter_map(value).count() >= 9 * distinct;
        let is_scattered = distinct > 20 && 2 * distinct > rows.len();
        let is_continuous =
            fraction.is_some() && (distinct > 20 || distinct > 2 && 2 * distinct > rows.len());
        // Classes are numbered without gaps, and measurements leave many values that occur once.
        let is_measured =
            distinct > 50 && 4 * counts.iter().filter(|&&count| count == 1).count() > distinct;
        if are_numbers && (is_continuous || is_scattered || is_measured) {
            let example = excerpt(fraction.unwrap_or(&labels.names[used[0]]));
            return Err(ErrorKind::ContinuousTarget { column, distinct, example }.into());
        }
        if is_scattered {
            return Err(ErrorKind::UniqueTarget { column, distinct, rows: rows.len() }.into());
        }
    }
    let (classes, indices) = Classes::encode(names())?;
    let mut class_of = vec![0; counts.len()];
    used.iter().zip(indices).for_each(|(&code, class)| class_of[code] = class);
    Ok((classes, memory::collect(rows.iter().map(|&row| class_of[labels.codes[row] as usize]))))
}

/// Refuses a target that nobody chose, if it is dates: those often come last.
pub(crate) fn require_no_dates(
    parser: &ColumnParser,
    labels: &Categories,
) -> Result<(), ErrorKind> {
    const FEW_DATES: usize = 12;

    let distinct = labels.names.len();
    let dates = || labels.names.iter().filter(|name| date::is_date(name)).count();
    if distinct > FEW_DATES && (parser.declared == Declared::Days || 2 * dates() > distinct) {
        return Err(ErrorKind::DateTarget { column: parser.name.into(), distinct });
    }
    Ok(())
}

pub(crate) fn require_two(classes: &Classes, column: &str) -> Result<(), ErrorKind> {
    match classes.names() {
        [] => Err(ErrorKind::NoRows),
        [class] => Err(ErrorKind::OneClass { column: column.into(), class: class.clone() }),
        _ => Ok(()),
    }
}

/// The group of each of `rows`, numbered in the order that they first appear.
pub(crate) fn groups(parser: &ColumnParser, cells: &Cells, rows: &[usize]) -> Result<Vec<usize>> {
    let Categories { codes, names } = categories::as_codes(cells, |word| parser.is_missing(word));
    let (mut numbers, mut count) = (vec![None; names.len()], 0..);
    let group = |&row: &usize| match codes[row] {
        NO_CODE => Err(blank(parser, "a group", row)),
        code => Ok(*numbers[code as usize].get_or_insert_with(|| count.next().unwrap_or_default())),
    };
    rows.iter().map(group).collect()
}

/// Indices into `rows`, from the earliest to the latest. Rows at one time keep their order.
pub(crate) fn time_order(
    parser: &ColumnParser,
    cells: Cells,
    rows: &[usize],
) -> Result<Vec<usize>> {
    let wrong = |value| ErrorKind::WrongType {
        column: parser.name.into(),
        expected: "dates or numbers",
        value,
    };
    let are_numbers = || cells.words.iter().all(|word| number::exact(word).is_some());
    let Some(quantity) =
        parser.quantity(&cells).or_else(|| are_numbers().then_some(Quantity::Number))
    else {
        return Err(wrong(
            cells.words.first().map_or_else(|| "categories".into(), |word| excerpt(word)),
        )
        .into());
    };
    let Parsed { numbers: times, strays, .. } = parser.numbers(cells, quantity)?;
    if let Some(&row) = rows.iter().find(|&&row| times[row].is_nan()) {
        return Err(match strays.filter(|strays| strays.place == parser.rows.place(row)) {
            Some(strays) => wrong(strays.first).at(strays.place),
            None => blank(parser, "a time", row),
        });
    }
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by(|&a, &b| times[rows[a]].total_cmp(&times[rows[b]]));
    Ok(order)
}

/// The weight of each of `rows`.
pub(crate) fn weights(
    parser: &ColumnParser,
    cells: &Cells,
    rows: impl IntoIterator<Item = usize>,
) -> Result<Vec<f32>> {
    let numbers = parser.numbers(cells.clone(), Quantity::Number).map(|parsed| parsed.numbers)?;
    let weight = |row: usize| match (numbers[row] as f32, cells.get(row)) {
        (weight @ 0.0..=f32::MAX, _) => Ok(weight),
        _ if parser.rows.blank.binary_search(&row).is_ok() => Ok(0.0),
        (_, Cell::Empty) => Err(blank(parser, "a weight", row)),
        (_, cell) => {
            let (column, value) = (parser.name.into(), excerpt(&cell.text()));
            let wrong = ErrorKind::WrongType { column, expected: "weights of 0 or more", value };
            Err(wrong.at(parser.rows.place(row)))
        }
    };
    rows.into_iter().map(weight).collect()
}

pub(crate) fn blank(parser: &ColumnParser, role: &'static str, row: usize) -> crate::Error {
    ErrorKind::Blank { column: parser.name.into(), role }.at(parser.rows.place(row))
}

/// Why a column says nothing of rows that it has not seen, if so. `written` is its name in the
/// file, or `None` if the file has no header.
pub(crate) fn uselessness(column: &Column, written: Option<&str>) -> Option<&'static str> {
    const ENOUGH_ROWS: usize = 20;

    let is_named_so = written.is_some_and(names::is_identifier);
    match &column.values {
        Values::Numbers(numbers, _) if numbers.iter().all(|number| number.is_nan()) => {
            Some("it is empty")
        }
        Values::Categories(categories) if !is_named_so && categories.are_text(0..column.len()) => {
            None
        }
        Values::Categories(categories) => {
            let counts = categories.counts(0..column.len());
            let filled = counts.iter().sum();
            let once = counts.iter().filter(|&&count| count == 1).count();
            let is_unique = once == filled && (is_named_so || filled >= ENOUGH_ROWS / 2);
            let is_common = |(name, &count): (&String, &usize)| {
                count >= 5 && 10 * count >= filled && name.contains(|c: char| c.is_ascii_digit())
            };
            let has_common_code = categories.names.iter().zip(&counts).any(is_common);
            let is_scattered = 2 * once > filled && filled >= ENOUGH_ROWS && !has_common_code;
            (is_unique || is_scattered).then_some("it looks like an identifier")
        }
        Values::Numbers(numbers, Quantity::Number) => {
            let counts_rows = numbers.len() >= ENOUGH_ROWS
                && (numbers[0] == 0.0 || numbers[0] == 1.0)
                && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
            let is_identifier = is_named_so
                && numbers.iter().all(|number| number.is_nan() || number.fract() == 0.0)
                && {
                    let distinct: HashSet<u64> =
                        numbers.iter().map(|number| number.to_bits()).collect();
                    10 * distinct.len() >= 9 * (column.len() - column.missing())
                };
            (counts_rows || is_identifier).then_some("it looks like a row number or an identifier")
        }
        Values::Numbers(..) => None,
    }
}
