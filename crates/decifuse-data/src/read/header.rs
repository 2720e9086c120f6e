//! Tells whether the first row of a table names its columns or is data.

use std::collections::{HashMap, HashSet};

use super::Expect;
use super::layout::Record;
use crate::error::{Place, Result};
use crate::spelling::names::{self, Finder};
use crate::spelling::number::Readings;
use crate::spelling::{date, excerpt, is_missing_value};
use crate::{DateOrder, Decimal, ErrorKind};

/// What the top cell of a column suggests, beside the cells below it.
#[derive(Clone, Copy, PartialEq)]
enum Top {
    WordAboveValues,
    Value,
    /// A word that is also among those below.
    Recurring,
    /// A new word, although those below are nearly all repeats.
    Novel,
    /// A word that says nothing either way.
    Word,
    Blank,
}

pub(super) fn is_header(
    records: &[Record],
    expect: Expect,
    notes: &mut Vec<String>,
) -> Result<bool> {
    let (first, body) = (&records[0], &records[1..]);
    let tops: Vec<Top> = (0..first.cells.len()).map(|column| judge(first, body, column)).collect();
    let count = |wanted| tops.iter().filter(|&&top| top == wanted).count();
    let (words, values, recurring) =
        (count(Top::WordAboveValues), count(Top::Value), count(Top::Recurring));
    let text = excerpt(&first.cells.join(","));
    let ambiguous = || Err(ErrorKind::AmbiguousHeader(text.clone()).at(Place::Line(first.line)));

    if let Expect::Features { names, count: features } = expect {
        let finder = Finder::new(names);
        let known: HashSet<_> = first.cells.iter().filter_map(|cell| finder.find(cell)).collect();
        if known.len() == features || (values == 0 && recurring == 0 && !known.is_empty()) {
            return Ok(true);
        }
        if words == 0 && values == 0 && names.is_empty() && count(Top::Novel) == 0 {
            return Ok(false);
        }
    }
    if values == 0 {
        let is_usual = |name: &String| {
            names::is_truth(name) || names::is_prediction(name) || names::is_identifier(name)
        };
        let is_header = match expect {
            _ if words > 0 => words > 1 || recurring <= words,
            _ if recurring > 0 => count(Top::Novel) > recurring,
            Expect::Predictions if body.is_empty() && tops.len() > 1 => true,
            Expect::Predictions => {
                count(Top::Novel) + count(Top::Blank) > 0 || first.cells.iter().any(is_usual)
            }
            _ => true,
        };
        if !is_header && recurring == 0 {
            notes
                .push(format!("{text:?} is read as data; if it is a column's name, give --header"));
        }
        return Ok(is_header);
    }

    let numbered: Vec<usize> =
        (0..tops.len()).filter(|&column| tops[column] == Top::Value).collect();
    let numbers: Vec<f64> =
        numbered.iter().filter_map(|&column| value(first.cell(column))).collect();
    let is_bare = |cell: &str| cell.parse::<i64>().is_ok();
    let are_bare = numbered.iter().all(|&column| is_bare(first.cell(column)));
    let are_distinct =
        numbers.iter().map(|number| number.to_bits()).collect::<HashSet<_>>().len() == values;
    let count_up =
        are_bare && numbers.iter().zip(0..).all(|(&number, place)| number == f64::from(place));
    let rise = numbers.len() == values && numbers.is_sorted_by(|a, b| a < b);
    let below = || body.iter().flat_map(|row| numbered.iter().map(|&column| row.cell(column)));
    let none_bare_below = !body.is_empty() && !below().any(is_bare);
    let repeats = body
        .iter()
        .any(|row| numbered.iter().all(|&column| row.cell(column) == first.cell(column)));
    let is_index = |(row, place): (&Record, u32)| match value(row.cell(0)) {
        Some(index) => {
            none_bare_below || index == f64::from(place) || index == f64::from(place + 1)
        }
        None => !row.cell(0).is_empty(),
    };
    let has_index =
        first.cell(0).is_empty() && !body.is_empty() && body.iter().zip(0..).all(is_index);
    let names_target = first
        .cells
        .iter()
        .zip(&tops)
        .any(|(name, &top)| top != Top::Recurring && names::is_truth(name) && name.len() > 1);

    if recurring > words {
        return Ok(false);
    }
    if words >= values || names_target || (words > 0 && (rise || none_bare_below && are_bare)) {
        return Ok(true);
    }
    if words > 0 {
        return ambiguous();
    }
    let is_header = match expect {
        Expect::Predictions if first.cell(0).is_empty() => true,
        Expect::Predictions if body.is_empty() => false,
        // Whole numbers above whole numbers in one column are labels.
        Expect::Predictions if values == 1 => {
            let is_fraction = |cell: &str| value(cell).is_some_and(|number| number.fract() != 0.0);
            let is_header = are_bare
                && (none_bare_below || count_up && below().all(|cell| value(cell).is_none()));
            if count_up && !is_header && !below().any(is_fraction) && tops.len() == 1 && !repeats {
                notes.push(
                    "the first line, 0, is read as data; if pandas wrote it as a \
                     name, give --header"
                        .into(),
                );
            }
            is_header
        }
        Expect::Predictions => {
            let is_distribution = |numbers: &[f64]| {
                let sum: f64 = numbers.iter().sum();
                numbers.iter().all(|&number| number >= 0.0)
                    && (sum == 1.0 || (sum - 100.0).abs() <= 2.0)
            };
            let counts_rows =
                body.iter().all(|row| is_bare(row.cell(0))) && body[0].cell(0) != first.cell(0);
            let has_id =
                counts_rows && (values == 2 || is_distribution(&numbers[1.min(numbers.len())..]));
            if count_up && repeats && !below().all(is_bare) {
                return ambiguous();
            }
            let are_names = are_distinct && numbers.iter().all(|number| number.fract() == 0.0);
            are_names
                && (are_bare && none_bare_below
                    || !repeats && !has_id && (count_up || !is_distribution(&numbers)))
        }
        _ if count_up && !repeats => values > 2 || values == 2 && none_bare_below,
        _ => {
            rise && (has_index && are_bare
                || values > 2 && count(Top::Novel) > 0
                || values > 1 && are_bare && none_bare_below && count(Top::Word) > 0)
        }
    };
    if is_header && !count_up {
        notes.push(format!("{text:?} is read as column names; if it is data, give --no-header"));
    }
    Ok(is_header)
}

fn value(cell: &str) -> Option<f64> {
    crate::spelling::number::plain(cell.as_bytes())
        .or_else(|| Readings::of(cell).value(Some(Decimal::Comma)))
}

fn is_value(cell: &str) -> bool {
    value(cell).is_some()
        || [DateOrder::DayFirst, DateOrder::MonthFirst]
            .iter()
            .any(|&order| date::days(cell, Some(order)).is_some())
}

fn judge(first: &Record, body: &[Record], column: usize) -> Top {
    let top = first.cell(column);
    let below = || body.iter().map(|row| row.cell(column)).filter(|cell| !cell.is_empty());
    let filled = || below().filter(|cell| !is_missing_value(cell)).take(24);
    let holds_values = 2 * filled().filter(|cell| is_value(cell)).count() > filled().count();
    if is_value(top) && (holds_values || filled().next().is_none() || top != "0") {
        return Top::Value;
    }
    if top.is_empty() || (holds_values && is_missing_value(top)) {
        return Top::Blank;
    }
    let mut counts = HashMap::new();
    below().for_each(|cell| *counts.entry(cell).or_insert(0) += 1);
    // The share of words seen once estimates the chance that another is new (Good, 1953).
    let once = counts.values().filter(|&&count| count == 1).count();
    match () {
        () if counts.contains_key(top) => Top::Recurring,
        () if holds_values => Top::WordAboveValues,
        () if top == "0" || 8 * (once + 1) <= below().count() => Top::Novel,
        () => Top::Word,
    }
}
