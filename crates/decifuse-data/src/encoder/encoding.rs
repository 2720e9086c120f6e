//! How one column becomes features.

use std::borrow::Cow;

use crate::categories::{self, Categories};
use crate::error::Result;
use crate::read::cells::{Cells, NO_CODE};
use crate::spelling::{self, date, excerpt, number};
use crate::table::{Quantity, Values};
use crate::{Column, ErrorKind};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Encoding {
    Value(Quantity),
    /// The categories that have a feature, sorted, and the number that were too rare for one.
    OneHot {
        categories: Vec<String>,
        rare: usize,
    },
}

impl Encoding {
    pub fn width(&self) -> usize {
        match self {
            Self::Value(_) => 1,
            // A column with no value in the training rows still has a feature, which is constant.
            Self::OneHot { categories, .. } => categories.len().max(1),
        }
    }
}

/// A column in the form that its encoding takes.
pub(super) enum Bound<'a> {
    Numbers(Cow<'a, [f64]>),
    /// `features` has the feature of each category, or `NO_CODE`.
    Categories {
        categories: Cow<'a, Categories>,
        features: Vec<u32>,
    },
}

pub(super) fn bind<'a>(column: &'a Column, encoding: &Encoding) -> Result<Bound<'a>> {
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
            (Cow::Owned(categories::by_value(&cells, |_| false)), known)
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
