//! Gives a column of cells its type, and reads its words as that type.

use std::collections::{HashMap, HashSet};

use decifuse_core::{Note, NoteKind};
use unicode_normalization::UnicodeNormalization;

use crate::categories;
use crate::error::{Place, Result};
use crate::read::cells::{Cell, Cells, Rows};
use crate::read::{Declared, Schema};
use crate::spelling::number::{self, Readings};
use crate::spelling::{self, counted, date, excerpt};
use crate::table::{Quantity, Values};
use crate::{DateOrder, Decimal, ErrorKind, ReadOptions};

/// More distinct numbers than this are measurements, whatever words stand among them.
const FEW_VALUES: usize = 20;

/// Reads one column.
pub(crate) struct ColumnParser<'a> {
    pub name: &'a str,
    pub declared: Declared,
    pub decimal: Option<Decimal>,
    pub date_order: Option<DateOrder>,
    /// The user's words for a missing value.
    pub missing: &'a [String],
    pub rows: &'a Rows,
}

/// Words that stood where values were expected, and were read as missing.
#[derive(Clone)]
pub(crate) struct Strays {
    pub count: usize,
    pub first: String,
    pub place: Place,
}

impl Strays {
    pub fn note(&self, column: &str, quantity: Quantity) -> Note {
        let Self { count, first, place } = self;
        let (held, cells) = (quantity.plural(), counted(*count, "cell"));
        let (verb, rank) = if *count == 1 { ("is", "") } else { ("are", " is the first") };
        let text = format!(
            "column {column:?} holds {held}, so {cells} {verb} read as missing: {first:?} in {place}{rank}"
        );
        Note::new(NoteKind::StrayCells, text).about(column)
    }
}

impl Quantity {
    pub fn plural(self) -> &'static str {
        match self {
            Self::Number => "numbers",
            Self::Boolean => "true or false",
            Self::Date(_) => "dates",
        }
    }
}

impl<'a> ColumnParser<'a> {
    pub fn new(
        schema: &Schema,
        index: usize,
        name: &'a str,
        options: &'a ReadOptions,
        rows: &'a Rows,
    ) -> Self {
        let (declared, decimal) = (schema.fields[index].declared, schema.decimal);
        Self {
            name,
            declared,
            decimal,
            date_order: options.date_order,
            missing: &options.missing,
            rows,
        }
    }

    /// The column as the type that suits it, with any note for the user.
    pub fn infer(&self, cells: Cells) -> Result<(Values, Option<Note>)> {
        let Some(quantity) = self.quantity(&cells)? else { return Ok(self.as_categories(&cells)) };
        let (numbers, strays) = self.numbers(cells, quantity)?;
        Ok((
            Values::Numbers(numbers, quantity),
            strays.map(|strays| strays.note(self.name, quantity)),
        ))
    }

    pub fn as_categories(&self, cells: &Cells) -> (Values, Option<Note>) {
        let is_code =
            |word: &String| word.len() == 2 && word.bytes().all(|byte| byte.is_ascii_uppercase());
        let mut present = cells.words.iter().filter(|word| !self.is_missing(word));
        let na_is_a_code = present.clone().count() > 1 && present.all(is_code);
        let na_is_missing = self.declared != Declared::Nominal && !na_is_a_code;
        let categories = categories::by_value(cells, |word| {
            self.is_missing(word) || (na_is_missing && word == "NA")
        });
        let note = self.doubt(&categories.names);
        (Values::Categories(categories), note)
    }

    /// A note on names that may not be meant as categories of their own.
    pub fn doubt(&self, names: &[String]) -> Option<Note> {
        if self.declared == Declared::Nominal {
            return None;
        }
        let column = self.name;
        let doubtful = |text| Note::new(NoteKind::DoubtfulName, text).about(column);
        if let Some(word) =
            names.iter().find(|name| spelling::is_one_of(name, &["NA", "N/A", "NULL"]))
        {
            let note = doubtful(format!("{word:?} in column {column:?} is read as a name"));
            return Some(note.advise("missing", "if it marks a missing value, name it with {}"));
        }
        let mut seen = HashMap::new();
        let twins = names.iter().take(1000).filter(|name| name.chars().count() > 1);
        let mut twins = twins.filter_map(|name| {
            Some((
                seen.insert(
                    name.trim_end_matches('.').nfkc().collect::<String>().to_lowercase(),
                    name,
                )?,
                name,
            ))
        });
        twins.next().map(|(one, other)| {
            doubtful(format!(
                "column {column:?} has both {one:?} and {other:?}, which are kept \
                 apart; spell them alike if they are one"
            ))
        })
    }

    pub fn is_missing(&self, word: &str) -> bool {
        self.is_users_missing(word)
            || (self.declared != Declared::Nominal && spelling::is_missing(word))
    }

    fn is_users_missing(&self, word: &str) -> bool {
        self.missing.iter().any(|missing| missing == word)
    }

    fn is_missing_value(&self, word: &str) -> bool {
        self.is_users_missing(word) || spelling::is_missing_value(word)
    }

    /// What the column's values stand for, or `None` if they are categories.
    pub fn quantity(&self, cells: &Cells) -> Result<Option<Quantity>> {
        match self.declared {
            Declared::Nominal => return Ok(None),
            Declared::Number => return Ok(Some(Quantity::Number)),
            Declared::Days => return Ok(Some(Quantity::Date(None))),
            Declared::Nothing | Declared::Text | Declared::Date(_) => {}
        }
        let counted = cells.words.iter().map(String::as_str).zip(cells.counts());

        let words: Vec<(&str, usize)> =
            counted.filter(|(word, _)| !self.is_missing_value(word)).collect();
        if words.is_empty() {
            return Ok(Some(Quantity::Number));
        }
        let plain = cells.numbers.iter().filter(|number| !number.is_nan());
        let worded: usize = words.iter().map(|(_, count)| count).sum();
        let filled = worded + plain.clone().count();
        // A type that suits none of the first words is not tried on the rest.
        let sample = &words[..words.len().min(1000)];
        let count = |fits: &dyn Fn(&str) -> bool| -> usize {
            if !sample.iter().any(|(word, _)| fits(word)) {
                return 0;
            }
            words.iter().filter(|(word, _)| fits(word)).map(|(_, count)| count).sum()
        };
        let is_nearly_all =
            |count: usize| 2 * count > filled && filled - count <= (filled / 20).max(1);

        if count(&|word| spelling::boolean(word).is_some()) == filled {
            let has_third_answer = cells.words.iter().any(|word| word.eq_ignore_ascii_case("none"));
            return Ok((!has_third_answer).then_some(Quantity::Boolean));
        }
        let numeric = filled - worded + count(&|word| Readings::of(word).is_number());
        let mut distinct = HashSet::new();
        let is_varied = plain
            .clone()
            .any(|number| distinct.insert(number.to_bits()) && distinct.len() > FEW_VALUES);
        if is_nearly_all(numeric) || is_varied && (2 * numeric > filled || words.len() <= 3) {
            return Ok(Some(Quantity::Number));
        }

        let dates = |order| count(&|word| date::days(word, order).is_some());
        let order = if let Declared::Date(Some(order)) = self.declared {
            Some(order)
        } else {
            self.date_order
        };
        let is_ordered = |word: &str| {
            let orders = [DateOrder::DayFirst, DateOrder::MonthFirst];
            date::days(word, None).is_none()
                && orders.iter().any(|&order| date::days(word, Some(order)).is_some())
        };
        if order.is_some() || !sample.iter().any(|(word, _)| is_ordered(word)) {
            return Ok(is_nearly_all(dates(order)).then_some(Quantity::Date(order)));
        }
        let (day, month) = (Some(DateOrder::DayFirst), Some(DateOrder::MonthFirst));
        let (by_day, by_month) = (dates(day), dates(month));
        if !is_nearly_all(by_day.max(by_month)) {
            return Ok(None);
        }
        if by_day == by_month
            && let Some(code) =
                cells.words.iter().position(|word| date::days(word, day) != date::days(word, month))
        {
            let (column, value) = (self.name.into(), cells.words[code].clone());
            return Err(
                ErrorKind::AmbiguousDate { column, value }.at(self.first_place(cells, code))
            );
        }
        Ok(Some(Quantity::Date(if by_day >= by_month { day } else { month })))
    }

    /// How to read a column that held `trained` in training. Its dates or truth values may be
    /// written another way now.
    pub fn adapt(&self, cells: &Cells, trained: Quantity) -> Result<Quantity> {
        Ok(match trained {
            Quantity::Date(None) => {
                self.quantity(cells)?.filter(|found| matches!(found, Quantity::Date(_)))
            }
            Quantity::Date(_) => self
                .quantity(cells)
                .ok()
                .flatten()
                .filter(|found| matches!(found, Quantity::Date(_))),
            Quantity::Number => {
                self.quantity(cells).ok().flatten().filter(|&found| found == Quantity::Boolean)
            }
            Quantity::Boolean => None,
        }
        .unwrap_or(trained))
    }

    /// Every cell as a number, or NaN.
    pub fn numbers(
        &self,
        mut cells: Cells,
        quantity: Quantity,
    ) -> Result<(Vec<f64>, Option<Strays>)> {
        let values = self.word_values(&cells, quantity)?;
        let rows = cells.len();
        let mut numbers = std::mem::take(&mut cells.numbers);
        numbers.resize(rows, f64::NAN);
        let mut strays: Option<Strays> = None;
        let mut stray = |row: usize, cell: Cell| {
            let first =
                || Strays { count: 0, first: excerpt(&cell.text()), place: self.rows.place(row) };
            strays.get_or_insert_with(first).count += 1;
        };
        if matches!(quantity, Quantity::Date(_)) && self.declared != Declared::Days {
            for (row, number) in
                numbers.iter_mut().enumerate().filter(|(_, number)| !number.is_nan())
            {
                stray(row, Cell::Number(std::mem::replace(number, f64::NAN)));
            }
        }
        for (row, code) in cells.coded() {
            match values[code] {
                Some(value) => numbers[row] = value,
                None => stray(row, Cell::Word(&cells.words[code])),
            }
        }
        for missing in self.missing.iter().filter_map(|word| number::plain(word.as_bytes())) {
            numbers
                .iter_mut()
                .filter(|number| **number == missing)
                .for_each(|number| *number = f64::NAN);
        }
        Ok((numbers, strays))
    }

    /// What each word is worth: NaN if it means a missing value, and `None` if it is a stray.
    fn word_values(&self, cells: &Cells, quantity: Quantity) -> Result<Vec<Option<f64>>> {
        let read = |word: &String| {
            if quantity == Quantity::Number { Readings::of(word) } else { Readings::default() }
        };
        let readings: Vec<Readings> = cells.words.iter().map(read).collect();
        let decimal = number::decimal_mark(readings.iter().copied()).or(self.decimal);
        let value = |(code, (word, reading)): (usize, (&String, Readings))| match quantity {
            _ if self.is_missing_value(word) => Ok(Some(f64::NAN)),
            Quantity::Boolean => Ok(spelling::boolean(word).map(f64::from)),
            Quantity::Date(order) => Ok(date::days(word, self.date_order.or(order))),
            Quantity::Number => match reading.value(decimal) {
                None if reading.is_number() => {
                    let (column, value) = (self.name.into(), word.clone());
                    Err(ErrorKind::AmbiguousNumber { column, value }
                        .at(self.first_place(cells, code)))
                }
                value => Ok(value),
            },
        };
        cells.words.iter().zip(readings).enumerate().map(value).collect()
    }

    fn first_place(&self, cells: &Cells, code: usize) -> Place {
        self.rows.place(cells.coded().find(|&(_, other)| other == code).map_or(0, |(row, _)| row))
    }
}
