//! Finds an encoder's columns and categories in a table that it was not fitted on.

use std::borrow::Cow;

use super::{Encoder, Encoding};
use crate::error::Result;
use crate::read::cells::{Cells, NO_CODE};
use crate::spelling::names::{self, Finder};
use crate::spelling::{self, counted, date, excerpt, number};
use crate::table::{Categories, Quantity, Values};
use crate::{Column, ErrorKind, Table, typing};

/// A column in the form that its encoding takes.
pub(super) enum Bound<'a> {
    Numbers(Cow<'a, [f64]>),
    /// `features` has the feature of each category, or `NO_CODE`.
    Categories {
        categories: Cow<'a, Categories>,
        features: Vec<u32>,
    },
}

/// The cells of one column whose categories were not seen in training.
#[derive(Clone)]
pub(super) struct Unseen {
    pub count: usize,
    first: String,
}

impl Unseen {
    pub fn note(&self, column: &str) -> String {
        let (rows, first) = (counted(self.count, "row"), &self.first);
        format!(
            "column {column:?} has a category not seen in training, such as \
             {first:?}, in {rows}; it counts as none of the known ones"
        )
    }
}

impl Encoder {
    /// A note for each column of `table` that has categories not seen in training.
    pub fn unseen(&self, table: &Table) -> Result<Vec<String>> {
        let columns = self.count_unseen(table)?.into_iter().zip(self.columns());
        Ok(columns.filter_map(|(unseen, name)| Some(unseen?.note(name))).collect())
    }

    pub(super) fn count_unseen(&self, table: &Table) -> Result<Vec<Option<Unseen>>> {
        let count = |(column, encoding): (&Bound, &Encoding)| {
            // Rare categories are not kept, so they cannot be told from new ones.
            let (Bound::Categories { categories, features }, Encoding::OneHot { rare: 0, .. }) =
                (column, encoding)
            else {
                return None;
            };
            let mut unseen = categories
                .codes
                .iter()
                .filter(|&&code| features.get(code as usize) == Some(&NO_CODE));
            let first = excerpt(&categories.names[*unseen.next()? as usize]);
            Some(Unseen { count: 1 + unseen.count(), first })
        };
        Ok(self.bind(table)?.iter().zip(&self.saved.encodings).map(count).collect())
    }

    /// Where each of its columns is among `names`, which `are_given` or only stand for positions.
    pub(super) fn locate(
        &self,
        names: &[String],
        are_given: bool,
    ) -> Result<Vec<usize>, ErrorKind> {
        let (own, origin) = (self.columns(), &self.saved.origin);
        if names == own {
            return Ok((0..own.len()).collect());
        }
        if are_given && origin.named {
            let (finder, own_finder) = (Finder::new(names), Finder::new(own));
            // A column that has the exact name of another is never taken for a misspelling.
            let is_free = |&index: &usize| {
                own_finder
                    .find(&names[index])
                    .is_some_and(|own| finder.exactly(&self.columns()[own]).is_none())
            };
            let find = |name: &String| {
                let found = finder.exactly(name).or_else(|| finder.find(name).filter(is_free));
                found.ok_or_else(|| {
                    let others: Vec<String> = names
                        .iter()
                        .filter(|name| own_finder.find(name).is_none())
                        .cloned()
                        .collect();
                    let hint = if others.is_empty() {
                        "add it, with empty cells if need be".into()
                    } else {
                        names::hint(&others, name).replace("the columns", "the other columns")
                    };
                    ErrorKind::AbsentColumn { name: name.clone(), hint }
                })
            };
            return own.iter().map(find).collect();
        }
        match origin.target {
            _ if names.len() == own.len() => Ok((0..own.len()).collect()),
            _ if names.len() == origin.width => Ok(origin.positions.clone()),
            Some(target) if names.len() + 1 == origin.width => Ok(origin
                .positions
                .iter()
                .map(|&position| position - usize::from(position > target))
                .collect()),
            _ => Err(ErrorKind::ColumnCount { found: names.len(), expected: own.len() }),
        }
    }

    pub(super) fn bind<'a>(&self, table: &'a Table) -> Result<Vec<Bound<'a>>> {
        let is_same = table.columns.iter().map(Column::name).eq(self.columns());
        let positions = if is_same {
            (0..table.columns.len()).collect()
        } else {
            self.locate(&table.names(), table.origin.named)?
        };
        positions
            .into_iter()
            .zip(&self.saved.encodings)
            .map(|(at, encoding)| bind(&table.columns[at], encoding))
            .collect()
    }
}

fn bind<'a>(column: &'a Column, encoding: &Encoding) -> Result<Bound<'a>> {
    let (categories, known) = match (&column.values, encoding) {
        (Values::Numbers(numbers, _), Encoding::Value(_)) => {
            return Ok(Bound::Numbers(numbers.into()));
        }
        (Values::Categories(categories), Encoding::Value(quantity)) => {
            return Ok(Bound::Numbers(parse(column, categories, *quantity)?.into()));
        }
        (Values::Categories(categories), Encoding::OneHot { categories: known, .. }) => {
            (Cow::Borrowed(categories), known)
        }
        (Values::Numbers(numbers, _), Encoding::OneHot { categories: known, .. }) => {
            let cells = Cells { numbers: numbers.clone(), ..Cells::default() };
            (Cow::Owned(typing::categories(&cells, |_| false)), known)
        }
    };
    let find = |name: &String| {
        let alike = || {
            known.iter().position(|known| known.trim().eq_ignore_ascii_case(name) && name.len() > 1)
        };
        known.binary_search(name).ok().or_else(alike).map_or(NO_CODE, |feature| feature as u32)
    };
    Ok(Bound::Categories { features: categories.names.iter().map(find).collect(), categories })
}

/// The values of a column that came as text, from memory, where numbers were trained on.
fn parse(
    column: &Column,
    categories: &Categories,
    quantity: Quantity,
) -> Result<Vec<f64>, ErrorKind> {
    let value = |word: &String| {
        let value = match quantity {
            _ if spelling::is_missing_value(word) => Some(f64::NAN),
            Quantity::Date(order) => date::days(word, order),
            _ => number::plain(word.as_bytes()).or(spelling::boolean(word).map(f64::from)),
        };
        value.ok_or_else(|| ErrorKind::WrongType {
            column: column.name.clone(),
            expected: quantity.plural(),
            value: excerpt(word),
        })
    };
    let values = categories.names.iter().map(value).collect::<Result<Vec<f64>, _>>()?;
    Ok(categories
        .codes
        .iter()
        .map(|&code| values.get(code as usize).copied().unwrap_or(f64::NAN))
        .collect())
}
