//! Reads one column of a new file as the column that a model was fitted on.

use super::encoding::ByValue;
use super::scale::Scale;
use crate::categories::{self, Categories};
use crate::convention::{Convention, Percent};
use crate::error::Result;
use crate::read::Declared;
use crate::read::cells::Cells;
use crate::spelling::{excerpt, number};
use crate::table::{Origin, Quantity};
use crate::typing::ColumnParser;
use crate::values::{Parsed, Seen, Strays};
use crate::{Error, ErrorKind};

/// What the rows so far have shown of one column.
#[derive(Clone, Default)]
pub(super) struct ColumnStream {
    seen: Seen,
    pub strays: Option<Strays>,
    /// How the first values were written, and what brings such values to the training's unit.
    percent: Option<(Option<Percent>, f64)>,
}

impl ColumnStream {
    pub fn numbers(
        &mut self,
        parser: &ColumnParser,
        cells: Cells,
        quantity: Quantity,
        trained: Option<(&Convention, Scale)>,
    ) -> Result<Vec<f64>> {
        let Parsed { mut numbers, strays, convention } =
            parser.more_numbers(cells, quantity, &mut self.seen)?;
        if let Some(Strays { count, first, place }) = strays {
            // A few words among missing cells are no reason to stop a file half way.
            let is_telling = parser.rows.first == 0 || 2 * count > numbers.len().max(40);
            if is_telling && count > numbers.iter().filter(|number| !number.is_nan()).count() {
                let (column, expected) = (parser.name.into(), quantity.plural());
                return Err(ErrorKind::WrongType { column, expected, value: first }.at(place));
            }
            self.strays.get_or_insert(Strays { count: 0, first, place }).count += count;
        }
        let Some((trained, scale)) = trained else { return Ok(numbers) };
        let (written, factor) = match self.percent {
            Some((written, factor)) if written.is_some() || convention.percent.is_none() => {
                (written, factor)
            }
            _ if numbers.iter().all(|number| number.is_nan() || *number == 0.0) => {
                return Ok(numbers);
            }
            _ => (
                convention.percent,
                percent_factor(parser, &numbers, [convention.percent, trained.percent], scale)?,
            ),
        };
        self.percent = Some((written, factor));
        if factor != 1.0 {
            numbers.iter_mut().for_each(|number| *number *= factor);
        }
        Ok(numbers)
    }
}

/// What to multiply `numbers` by, where they or the training's were percentages. A side with no sign
/// may hold 90 or 0.9 for 90%, and is settled only if one of the two is far out of range.
fn percent_factor(
    parser: &ColumnParser,
    numbers: &[f64],
    [new, trained]: [Option<Percent>; 2],
    scale: Scale,
) -> Result<f64> {
    use Percent::{Fraction, Printed};

    if new == trained {
        return Ok(1.0);
    }
    let mut rows: Vec<usize> = (0..numbers.len()).filter(|&row| numbers[row].abs() > 0.0).collect();
    rows.sort_by(|&a, &b| numbers[a].abs().total_cmp(&numbers[b].abs()));
    let row = rows[rows.len() / 2];
    let (typical, reach) = (numbers[row].abs(), scale.reach());
    let is_large = reach > 10.0;
    match (new, trained) {
        (Some(Printed), Some(_)) => Ok(0.01),
        (Some(Fraction), Some(_)) => Ok(100.0),
        (Some(Fraction), None) => Ok(if is_large { 100.0 } else { 1.0 }),
        (None, Some(Fraction)) => Ok(if typical > reach.max(2.0) { 0.01 } else { 1.0 }),
        (Some(Printed), None) if is_large => Ok(1.0),
        (Some(Printed), None) if typical > reach => Ok(0.01),
        (None, _) if 100.0 * typical > reach.max(200.0) => Ok(1.0),
        _ => {
            let (column, value) = (parser.name.into(), number::canonical(numbers[row]));
            let kind = ErrorKind::AmbiguousPercent { column, value, has_signs: new.is_some() };
            Err(kind.at(parser.rows.place(row)))
        }
    }
}

/// The cells as categories, of which the model has seen those that are `known`.
pub(super) fn categories(
    parser: &ColumnParser,
    cells: &Cells,
    known: &[String],
    origin: &Origin,
) -> Result<Categories> {
    // A cell that is a number has lost its spelling, so it can be matched by value alone.
    if let Some(row) =
        cells.numbers.iter().position(|number| !number.is_nan()).filter(|_| !origin.is_format_1)
    {
        let by_value = ByValue::new(known, origin);
        let (column, value) = (parser.name, excerpt(&cells.get(row).text()));
        let fail = |kind: ErrorKind| Err::<_, Error>(kind.at(parser.rows.place(row)));
        if let Some([one, other]) = by_value
            .twins
            .map(|twins| twins.map(|at| &known[at]))
            .filter(|_| parser.declared != Declared::Nothing || cells.words.is_empty())
        {
            return fail(ErrorKind::Shape(format!(
                "column {column:?} holds numbers, which cannot tell the category {one:?} from {other:?}; give it as text"
            )));
        }
        if !by_value.has_values() && !known.is_empty() && cells.words.is_empty() {
            return fail(ErrorKind::WrongType { column: column.into(), expected: "names", value });
        }
    }
    let is_known = |word: &str| known.iter().any(|known| known == word);
    Ok(categories::by_spelling(cells, |word| {
        (parser.is_missing(word) || word == "NA") && !is_known(word)
    }))
}
