//! Reads a column's cells as numbers, truth values or dates.

use decifuse_core::{Note, NoteKind};

use crate::convention::{Choice, Convention, Percent, Settled, Sighting, Signs, USUAL_ORDERS};
use crate::error::{Place, Result};
use crate::read::Declared;
use crate::read::cells::{Cell, Cells};
use crate::spelling::number::{self, Readings};
use crate::spelling::{self, counted, date, excerpt};
use crate::table::Quantity;
use crate::typing::ColumnParser;
use crate::{DateOrder, Decimal};

/// The most stray words that a model remembers for a column.
const MOST_STRAYS: usize = 20;

/// What a column's earlier rows have settled.
#[derive(Clone, Default)]
pub(crate) struct Seen {
    /// Whether the column comes all at once, so that no later row can contradict these.
    is_whole: bool,
    decimal: Option<Settled<Decimal>>,
    date_orders: [Option<Settled<DateOrder>>; 2],
}

pub(crate) struct Parsed {
    /// NaN where missing.
    pub numbers: Vec<f64>,
    pub strays: Option<Strays>,
    pub convention: Convention,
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

impl ColumnParser<'_> {
    /// Every cell of a whole column as a number.
    pub fn numbers(&self, cells: Cells, quantity: Quantity) -> Result<Parsed> {
        self.more_numbers(cells, quantity, &mut Seen { is_whole: true, ..Seen::default() })
    }

    /// The same for the next rows of a column, which must be written as those `seen` were.
    pub fn more_numbers(
        &self,
        mut cells: Cells,
        quantity: Quantity,
        seen: &mut Seen,
    ) -> Result<Parsed> {
        let mut convention = Convention::default();
        let mut values = match quantity {
            Quantity::Number => self.amounts(&cells, seen, &mut convention)?,
            Quantity::Date => self.days(&cells, seen, &mut convention)?,
            Quantity::Boolean => cells.words.iter().map(|word| spelling::truth(word)).collect(),
        };
        for (value, word) in values.iter_mut().zip(&cells.words) {
            if self.is_missing_value(word) {
                *value = Some(f64::NAN);
            } else if value.is_none() && convention.strays.len() < MOST_STRAYS {
                convention.strays.push(word.clone());
            }
        }

        let rows = cells.len();
        let mut numbers = std::mem::take(&mut cells.numbers);
        numbers.resize(rows, f64::NAN);
        let mut strays: Option<Strays> = None;
        let mut stray = |row: usize, cell: Cell| {
            let first =
                || Strays { count: 0, first: excerpt(&cell.text()), place: self.rows.place(row) };
            strays.get_or_insert_with(first).count += 1;
        };
        let are_days = self.declared == Declared::Days;
        if (quantity == Quantity::Date) != are_days {
            for (row, number) in numbers.iter_mut().enumerate().filter(|(_, it)| !it.is_nan()) {
                let held = std::mem::replace(number, f64::NAN);
                match are_days {
                    true => stray(row, Cell::Word(&date::text(held))),
                    false => stray(row, Cell::Number(held)),
                }
            }
        }
        if let Declared::Ticks(per_day) = self.declared {
            numbers.iter_mut().for_each(|number| *number /= per_day);
        }
        for (row, code) in cells.coded() {
            match values[code] {
                Some(value) => numbers[row] = value,
                None => stray(row, Cell::Word(&cells.words[code])),
            }
        }
        for missing in self.options.missing.iter().filter_map(|it| number::plain(it.as_bytes())) {
            numbers.iter_mut().filter(|it| **it == missing).for_each(|it| *it = f64::NAN);
        }
        Ok(Parsed { numbers, strays, convention })
    }

    /// What each word is worth as a number.
    fn amounts(
        &self,
        cells: &Cells,
        seen: &mut Seen,
        found: &mut Convention,
    ) -> Result<Vec<Option<f64>>> {
        let read = |word: &String| match Readings::of(word) {
            _ if self.is_missing_value(word) => [None; 2],
            Readings { point, comma } => [point, comma],
        };
        let readings: Vec<[Option<f64>; 2]> = cells.words.iter().map(read).collect();
        let is_fraction = |number: &f64| *number as i64 as f64 != *number && number.abs() < 1e15;
        // A fraction that the scan has read already binds the column to the scan's mark.
        let may_matter = |mark: &Decimal| {
            !seen.is_whole || !cells.words.is_empty() || self.decimal.is_some_and(|it| it != *mark)
        };
        let scanned = (self.scanned.filter(may_matter))
            .and_then(|mark| Some((mark, cells.numbers.iter().position(is_fraction)?)));
        let evidence = self.evidence(cells, &readings, scanned);

        // Programs write 1.234, so that needs no witness. But semicolons hint at decimal commas, and
        // beside 809 it would matter.
        let has_plain = || cells.numbers.iter().any(|number| !number.is_nan());
        let is_wary = self.is_wary || (self.is_between_semicolons && has_plain());
        let is_two_valued = |(_, it): &(&String, &[Option<f64>; 2])| is_ambiguous(**it);
        let mut doubtful = cells.words.iter().zip(&readings).filter(is_two_valued);
        let by_default = !is_wary && doubtful.all(|(word, _)| !word.contains(','));
        let assumed = self.decimal.or(by_default.then_some(Decimal::Point));
        evidence.settle(&mut seen.decimal, self.name, (self.options.decimal, assumed))?;
        found.decimal = seen.decimal.as_ref().map(|it| it.choice).or(self.decimal);

        let is_fraction = self.declared == Declared::Percent;
        found.percent = is_fraction.then_some(Percent::Fraction);
        let value = |(word, readings): (&String, [Option<f64>; 2])| match Choice::pick(
            found.decimal,
            readings,
        ) {
            Some(value) if word.contains(['%', '％']) => {
                found.percent.get_or_insert(Percent::Printed);
                Some(if is_fraction { value / 100.0 } else { value })
            }
            None if self.takes_truths => spelling::truth(word),
            value => value,
        };
        Ok(cells.words.iter().zip(readings).map(value).collect())
    }

    /// What each word is worth as days since 1970.
    fn days(
        &self,
        cells: &Cells,
        seen: &mut Seen,
        found: &mut Convention,
    ) -> Result<Vec<Option<f64>>> {
        let readings: Vec<_> = cells.words.iter().map(|word| date::readings(word)).collect();
        let style = |word: &str| usize::from(date::is_dotted(word));

        for (own, settled) in seen.date_orders.iter_mut().enumerate() {
            let in_style =
                |(word, &days): (&String, _)| if style(word) == own { days } else { [None; 2] };
            let in_style: Vec<_> = cells.words.iter().zip(&readings).map(in_style).collect();
            let choices = (self.options.date_order, self.date_orders[own].or(USUAL_ORDERS[own]));
            self.evidence(cells, &in_style, None).settle(settled, self.name, choices)?;
            found.date_orders[own] = settled.as_ref().map(|it| it.choice);
        }
        let value = |(word, days): (&String, _)| Choice::pick(found.date_orders[style(word)], days);
        Ok(cells.words.iter().zip(readings).map(value).collect())
    }

    /// What words with these `readings` show, beside any `other` witness and its row.
    fn evidence<T: Choice>(
        &self,
        cells: &Cells,
        readings: &[[Option<f64>; 2]],
        other: Option<(T, usize)>,
    ) -> Signs<T> {
        let first = |is_wanted: &dyn Fn([Option<f64>; 2]) -> bool| {
            let code = readings.iter().position(|&it| is_wanted(it))?;
            cells.coded().find(|&(_, other)| other == code).map(|(row, _)| row)
        };
        let needs =
            |at: usize| Some((T::BOTH[at], first(&|it| it[at].is_some() && it[1 - at].is_none())?));
        let mut rows: Vec<(T, usize)> = [needs(0), needs(1), other].into_iter().flatten().collect();
        rows.sort_by_key(|&(_, row)| row);
        let cell = |row| Sighting { value: cells.get(row).text(), place: self.rows.place(row) };
        Signs {
            witnesses: rows.into_iter().map(|(choice, row)| (choice, cell(row))).collect(),
            ambiguous: first(&is_ambiguous).map(cell),
        }
    }
}

fn is_ambiguous(readings: [Option<f64>; 2]) -> bool {
    matches!(readings, [Some(one), Some(other)] if one != other)
}
