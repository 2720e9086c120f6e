//! How a column is written, where its cells could be read in two ways. It is settled once.

use crate::error::{Place, Result};
use crate::spelling::excerpt;
use crate::{DateOrder, Decimal, ErrorKind};

/// What a model remembers of how one column was written.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Convention {
    pub decimal: Option<Decimal>,
    /// Of dates such as `01/02/2024`, and of those such as `01.02.2024`.
    pub date_orders: [Option<DateOrder>; 2],
    pub percent: Option<Percent>,
    /// The first few words that stood among its values, and were read as missing.
    pub strays: Vec<String>,
}

/// The order of each kind of date, where nothing says otherwise.
pub(crate) const USUAL_ORDERS: [Option<DateOrder>; 2] = [None, Some(DateOrder::DayFirst)];

/// What a column of percentages holds for 90%.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Percent {
    /// 90, as text with a sign does.
    Printed,
    /// 0.9, as a spreadsheet does.
    Fraction,
}

/// One of two ways to write a value.
pub(crate) trait Choice: Copy + PartialEq {
    const BOTH: [Self; 2];
    const OPTION: &str;

    fn words(self) -> &'static str;

    fn ambiguous(column: String, value: String) -> ErrorKind;

    /// The value of a cell with these readings: by this choice if it has one so, else its only one.
    fn pick(choice: Option<Self>, [first, second]: [Option<f64>; 2]) -> Option<f64> {
        if choice == Some(Self::BOTH[1]) { second.or(first) } else { first.or(second) }
    }
}

impl Choice for Decimal {
    const BOTH: [Self; 2] = [Self::Point, Self::Comma];
    const OPTION: &str = "--decimal";

    fn words(self) -> &'static str {
        if self == Self::Point { "a decimal point" } else { "a decimal comma" }
    }

    fn ambiguous(column: String, value: String) -> ErrorKind {
        ErrorKind::AmbiguousNumber { column, value }
    }
}

impl Choice for DateOrder {
    const BOTH: [Self; 2] = [Self::DayFirst, Self::MonthFirst];
    const OPTION: &str = "--date-order";

    fn words(self) -> &'static str {
        if self == Self::DayFirst { "the day first" } else { "the month first" }
    }

    fn ambiguous(column: String, value: String) -> ErrorKind {
        ErrorKind::AmbiguousDate { column, value }
    }
}

/// A cell, and where it is.
#[derive(Clone)]
pub(crate) struct Sighting {
    pub value: String,
    pub place: Place,
}

/// What some rows of a column show.
pub(crate) struct Signs<T> {
    /// For each choice that some cell needs, the first such cell, in the order of their rows.
    pub witnesses: Vec<(T, Sighting)>,
    /// The first cell that has two values.
    pub ambiguous: Option<Sighting>,
}

/// The choice that a column's rows so far were read with, and the cell that it rests on.
#[derive(Clone)]
pub(crate) struct Settled<T> {
    pub choice: T,
    cell: Sighting,
    /// Whether that cell can be read in no other way.
    is_shown: bool,
}

impl<T: Choice> Signs<T> {
    /// Settles the choice, or checks it against these rows. What the cells show comes first, then
    /// what the user has `given`, then what may be `assumed`.
    pub fn settle(
        mut self,
        settled: &mut Option<Settled<T>>,
        column: &str,
        (given, assumed): (Option<T>, Option<T>),
    ) -> Result<()> {
        self.witnesses.sort_by_key(|&(choice, _)| Some(choice) != given);
        for (choice, cell) in self.witnesses {
            match settled {
                // The user has said which of the two the doubtful cells follow.
                Some(it) if it.is_shown && (it.choice == choice || Some(it.choice) == given) => {}
                Some(it) if it.choice != choice => {
                    let kind = ErrorKind::TwoConventions {
                        column: column.into(),
                        later: format!("{:?} has {}", excerpt(&cell.value), choice.words()),
                        earlier: format!(
                            "{:?} in {} was read with {}",
                            excerpt(&it.cell.value),
                            it.cell.place,
                            it.choice.words()
                        ),
                        option: T::OPTION,
                    };
                    return Err(kind.at(cell.place));
                }
                _ => *settled = Some(Settled { choice, cell, is_shown: true }),
            }
        }
        if let (None, Some(cell)) = (&settled, self.ambiguous) {
            let unsure = || T::ambiguous(column.into(), cell.value.clone()).at(cell.place);
            let choice = given.or(assumed).ok_or_else(unsure)?;
            *settled = Some(Settled { choice, cell, is_shown: false });
        }
        Ok(())
    }
}
