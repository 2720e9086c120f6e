//! Tells whether the first row of a table names its columns or is data.

use std::collections::{HashMap, HashSet};

use decifuse_core::{Note, NoteKind};

use super::format::{Expect, HeaderDoubt, Schema};
use super::record::Record;
use crate::error::{Place, Result};
use crate::spelling::names::{self, Finder};
use crate::spelling::number::Readings;
use crate::spelling::{date, excerpt, is_missing_value};
use crate::{Decimal, ErrorKind};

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

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Header,
    Data,
    /// A header of numbers, which the user should be told of.
    OddHeader,
    /// Data that looks like a name, which the user should be told of.
    OddData,
    Unsure,
}

/// The first rule that has a verdict decides.
const RULES: [fn(&Clues) -> Option<Verdict>; 6] = [
    |it| it.known_features(),
    |it| it.no_values(),
    |it| it.words_beside_values(),
    |it| it.one_predicted_value(),
    |it| it.several_predicted_values(),
    |it| it.numbered_columns(),
];

pub(super) fn is_header(records: &[Record], expect: Expect, schema: &mut Schema) -> Result<bool> {
    let (first, notes) = (&records[0], &mut schema.notes);
    // Files that were joined repeat their header. Among words alone, so may a row of data.
    let mut body = records[1..].to_vec();
    let repeats = body.iter().filter(|row| row.cells == first.cells).count();
    if first.could_head_again()
        && !first.has_number()
        && (10 * repeats < body.len() || body.iter().any(Record::has_number))
    {
        body.retain(|row| row.cells != first.cells);
    }
    let clues = Clues::of(first, &body, expect);
    let verdict = RULES.iter().find_map(|rule| rule(&clues)).unwrap_or(Verdict::Data);
    let text = excerpt(&clues.first.cells.join(","));
    let note = |reading| Note::new(NoteKind::Layout, format!("{text:?} is read as {reading}"));
    match verdict {
        Verdict::Header | Verdict::Data => {}
        Verdict::OddHeader => {
            notes.push(note("column names").advise("no-header", "if it is data, give {}"))
        }
        Verdict::OddData => {
            notes.push(note("data").advise("header", "if it is a column's name, give {}"))
        }
        Verdict::Unsure => {
            return Err(ErrorKind::AmbiguousHeader(text).at(Place::Line(clues.first.line)));
        }
    }
    let is_header = matches!(verdict, Verdict::Header | Verdict::OddHeader);
    schema.header_doubt = if is_header { HeaderDoubt::None } else { clues.doubt(verdict) };
    Ok(is_header)
}

struct Clues<'a> {
    first: &'a Record,
    body: &'a [Record],
    expect: Expect<'a>,
    tops: Vec<Top>,
    /// The columns that start with a value, and those of the values that are numbers.
    valued: Vec<usize>,
    numbers: Vec<f64>,
}

impl<'a> Clues<'a> {
    fn of(first: &'a Record, body: &'a [Record], expect: Expect<'a>) -> Self {
        let tops: Vec<Top> =
            (0..first.cells.len()).map(|column| judge(first, body, column)).collect();
        let valued: Vec<usize> = (0..tops.len()).filter(|&at| tops[at] == Top::Value).collect();
        let numbers = valued.iter().filter_map(|&column| value(first.cell(column))).collect();
        Self { first, body, expect, tops, valued, numbers }
    }

    /// The names that a model was fitted with, or plain words where it had none.
    fn known_features(&self) -> Option<Verdict> {
        let Expect::Features { names, count, .. } = self.expect else { return None };
        let finder = Finder::new(names);
        let known: HashSet<_> = self.first.cells.iter().filter_map(|it| finder.find(it)).collect();
        if known.len() == count || (self.lacks(&[Top::Value, Top::Recurring]) && !known.is_empty())
        {
            return Some(Verdict::Header);
        }
        let is_plain = self.lacks(&[Top::WordAboveValues, Top::Value, Top::Novel]);
        (is_plain && names.is_empty()).then_some(Verdict::Data)
    }

    /// A row of words is a header, unless they recur below.
    fn no_values(&self) -> Option<Verdict> {
        let (words, recurring) = (self.count(Top::WordAboveValues), self.count(Top::Recurring));
        let is_usual = |name: &String| {
            names::is_truth(name) || names::is_prediction(name) || names::is_identifier(name)
        };
        let is_header = match self.expect {
            _ if !self.valued.is_empty() => return None,
            _ if words > 0 => words > 1 || recurring <= words,
            _ if recurring > 0 => self.count(Top::Novel) > recurring,
            Expect::Predictions if self.body.is_empty() && self.tops.len() > 1 => true,
            Expect::Predictions => {
                !self.lacks(&[Top::Novel, Top::Blank]) || self.first.cells.iter().any(is_usual)
            }
            _ => true,
        };
        Some(match (is_header, recurring) {
            (true, _) => Verdict::Header,
            (false, 0) => Verdict::OddData,
            (false, _) => Verdict::Data,
        })
    }

    /// Names that are numbers, such as years, among names that are words.
    fn words_beside_values(&self) -> Option<Verdict> {
        let words = self.count(Top::WordAboveValues);
        let names_target = |(name, &top): (&String, &Top)| {
            top != Top::Recurring && names::is_truth(name) && name.len() > 1
        };
        if self.count(Top::Recurring) > words {
            Some(Verdict::Data)
        } else if words >= self.valued.len()
            || self.first.cells.iter().zip(&self.tops).any(names_target)
            || (words > 0 && (self.rise() || self.are_whole_above_fractions()))
        {
            Some(Verdict::Header)
        } else {
            (words > 0).then_some(Verdict::Unsure)
        }
    }

    /// A whole number above whole numbers is a label, and above anything else a class's name.
    fn one_predicted_value(&self) -> Option<Verdict> {
        match self.expect {
            Expect::Predictions if self.first.cell(0).is_empty() => return Some(self.header()),
            Expect::Predictions if self.body.is_empty() => return Some(Verdict::Data),
            Expect::Predictions if self.valued.len() == 1 => {}
            _ => return None,
        }
        let is_above_words = self.count_up() && self.below().all(|cell| value(cell).is_none());
        let is_fraction = |cell: &str| value(cell).is_some_and(|number| number.fract() != 0.0);
        let is_lone_zero = self.count_up() && self.tops.len() == 1 && !self.repeat();
        Some(match self.are_whole_above_fractions() || is_above_words {
            true => self.header(),
            false if is_lone_zero && !self.below().any(is_fraction) => Verdict::OddData,
            false => Verdict::Data,
        })
    }

    /// Distinct whole numbers name classes, unless they could be a row of probabilities.
    fn several_predicted_values(&self) -> Option<Verdict> {
        let Expect::Predictions = self.expect else { return None };
        if self.count_up() && self.repeat() && !self.below().all(is_bare) {
            return Some(Verdict::Unsure);
        }
        let is_distribution = |numbers: &[f64]| {
            let sum: f64 = numbers.iter().sum();
            numbers.iter().all(|&it| it >= 0.0) && (sum == 1.0 || (sum - 100.0).abs() <= 2.0)
        };
        let (numbers, values) = (&self.numbers[..], self.valued.len());
        let has_id = self.body.iter().all(|row| is_bare(row.cell(0)))
            && self.body[0].cell(0) != self.first.cell(0)
            && (values == 2 || is_distribution(&numbers[1.min(numbers.len())..]));
        let could_be_data =
            self.repeat() || has_id || (!self.count_up() && is_distribution(numbers));
        let are_names = numbers.iter().map(|it| it.to_bits()).collect::<HashSet<_>>().len()
            == values
            && numbers.iter().all(|number| number.fract() == 0.0);
        let is_header = are_names && (self.are_whole_above_fractions() || !could_be_data);
        Some(if is_header { self.header() } else { Verdict::Data })
    }

    /// pandas' 0, 1, 2, or other rising numbers beside a sign that this row is unlike the rest.
    fn numbered_columns(&self) -> Option<Verdict> {
        let (values, stand_out) = (self.valued.len(), self.are_whole_above_fractions());
        let is_header = match self.count_up() && !self.repeat() {
            true => values > 2 || (values == 2 && stand_out),
            false => {
                self.rise()
                    && ((self.has_index() && self.are_bare())
                        || (values > 2 && self.count(Top::Novel) > 0)
                        || (values > 1 && stand_out && self.count(Top::Word) > 0))
            }
        };
        is_header.then(|| self.header())
    }

    /// pandas heads a column of labels `0`, and classes that were floats `0.0,1.0`.
    fn doubt(&self, verdict: Verdict) -> HeaderDoubt {
        let is_whole = |cell: &str| value(cell).is_some_and(|number| number.fract() == 0.0);
        let are_names = !self.numbers.is_empty() && self.numbers.iter().all(|it| it.fract() == 0.0);
        let has_its_like = |row: &Record| self.valued.iter().all(|&at| is_whole(row.cell(at)));
        let counts = self.are_places();
        match self.numbers.len() {
            _ if verdict == Verdict::OddData => HeaderDoubt::Possible,
            _ if !are_names || self.body.is_empty() => HeaderDoubt::None,
            2.. if counts && !self.body.iter().any(has_its_like) => HeaderDoubt::Likely,
            1 if !counts => HeaderDoubt::None,
            _ => HeaderDoubt::Possible,
        }
    }

    fn header(&self) -> Verdict {
        if self.count_up() { Verdict::Header } else { Verdict::OddHeader }
    }

    fn count(&self, wanted: Top) -> usize {
        self.tops.iter().filter(|&&top| top == wanted).count()
    }

    fn lacks(&self, unwanted: &[Top]) -> bool {
        !self.tops.iter().any(|top| unwanted.contains(top))
    }

    /// The cells under the values.
    fn below(&self) -> impl Iterator<Item = &str> {
        self.body.iter().flat_map(|row| self.valued.iter().map(|&column| row.cell(column)))
    }

    fn are_bare(&self) -> bool {
        self.valued.iter().all(|&column| is_bare(self.first.cell(column)))
    }

    fn are_whole_above_fractions(&self) -> bool {
        self.are_bare() && !self.body.is_empty() && !self.below().any(is_bare)
    }

    fn count_up(&self) -> bool {
        self.are_bare() && self.are_places()
    }

    /// Whether the numbers are 0, 1, 2 and so on, however they are spelt.
    fn are_places(&self) -> bool {
        self.numbers.iter().zip(0..).all(|(&it, place)| it == f64::from(place))
    }

    fn rise(&self) -> bool {
        self.numbers.len() == self.valued.len() && self.numbers.is_sorted_by(|a, b| a < b)
    }

    /// Whether a later row has the same values.
    fn repeat(&self) -> bool {
        let same = |row: &Record| self.valued.iter().all(|&at| row.cell(at) == self.first.cell(at));
        self.body.iter().any(same)
    }

    /// Whether the first column has no name, and names or counts the rows.
    fn has_index(&self) -> bool {
        let is_index = |(row, place): (&Record, u32)| match value(row.cell(0)) {
            Some(index) => {
                !self.below().any(is_bare) || [place, place + 1].map(f64::from).contains(&index)
            }
            None => !row.cell(0).is_empty(),
        };
        self.first.cell(0).is_empty()
            && !self.body.is_empty()
            && self.body.iter().zip(0..).all(is_index)
    }
}

fn is_bare(cell: &str) -> bool {
    cell.parse::<i64>().is_ok()
}

fn value(cell: &str) -> Option<f64> {
    crate::spelling::number::plain(cell.as_bytes())
        .or_else(|| Readings::of(cell).value(Decimal::Comma))
}

fn is_value(cell: &str) -> bool {
    value(cell).is_some() || date::is_date(cell)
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
