//! How one column becomes features.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashMap;

use crate::categories::{self, Categories};
use crate::convention::{Choice, Convention, USUAL_ORDERS};
use crate::error::Result;
use crate::read::cells::{Cells, NO_CODE};
use crate::spelling::{self, date, excerpt, number};
use crate::table::{Origin, Quantity, Values};
use crate::{Column, ErrorKind};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Encoding {
    Value(Quantity),
    /// The categories that have a feature, sorted, and the number that were too rare for one.
    OneHot {
        categories: Vec<String>,
        rare: usize,
        /// Text has no feature: only the raw view holds it.
        is_text: bool,
    },
}

impl Encoding {
    pub fn width(&self) -> usize {
        match self {
            Self::Value(_) => 1,
            Self::OneHot { is_text: true, .. } => 0,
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

pub(super) fn bind<'a>(
    column: &'a Column,
    encoding: &Encoding,
    convention: &Convention,
    origin: &Origin,
) -> Result<Bound<'a>> {
    let (categories, known) = match (&column.values, encoding) {
        (Values::Numbers(numbers, _), Encoding::Value(_)) => {
            return Ok(Bound::Numbers(numbers.into()));
        }
        (Values::Categories(categories), Encoding::Value(quantity)) => {
            return Ok(Bound::Numbers(parse(column, categories, *quantity, convention)?.into()));
        }
        (Values::Categories(categories), Encoding::OneHot { categories: known, .. }) => {
            (Cow::Borrowed(categories), known)
        }
        (Values::Numbers(numbers, _), Encoding::OneHot { categories: known, .. }) => {
            let cells = Cells { numbers: numbers.clone(), ..Cells::default() };
            (Cow::Owned(categories::by_spelling(&cells, |_| false)), known)
        }
    };
    Ok(Bound::Categories { features: codes_among(&categories.names, known, origin), categories })
}

/// The place of each name among the `known` ones, which are sorted, or else `NO_CODE`.
pub(super) fn codes_among(names: &[String], known: &[String], origin: &Origin) -> Vec<u32> {
    if known.is_empty() {
        return vec![NO_CODE; names.len()];
    }
    let by_value = LazyCell::new(|| ByValue::new(known, origin));
    let fold = |name: &str| {
        if origin.is_format_1 { name.trim().to_ascii_lowercase() } else { spelling::loosely(name) }
    };
    let folded = LazyCell::new(|| {
        HashMap::<_, _>::from_iter(
            known.iter().enumerate().rev().map(|(code, name)| (fold(name), code)),
        )
    });
    let find = |name: &String| {
        let alike = || folded.get(&(name.len() > 1).then(|| fold(name))?).copied();
        let found = known.binary_search(name).ok().or_else(alike).or_else(|| by_value.find(name));
        found.map_or(NO_CODE, |code| code as u32)
    };
    names.iter().map(find).collect()
}

/// Finds a known category that is the same value spelt another way: `7` or `7.0` for `007`, and `1`
/// or `yes` for `True`.
pub(super) struct ByValue {
    features: HashMap<u64, usize>,
    /// Two known categories that are one value. They show that spelling matters, so none is found.
    pub twins: Option<[usize; 2]>,
    takes_only_numbers: bool,
}

impl ByValue {
    pub fn new(known: &[String], origin: &Origin) -> Self {
        let mut all =
            Self { features: HashMap::new(), twins: None, takes_only_numbers: origin.is_format_1 };
        for (feature, name) in known.iter().enumerate() {
            if let Some(twin) = all.key(name).and_then(|key| all.features.insert(key, feature)) {
                all.twins.get_or_insert([twin, feature]);
            }
        }
        all
    }

    pub fn has_values(&self) -> bool {
        !self.features.is_empty()
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.features.get(&self.key(name)?).copied().filter(|_| self.twins.is_none())
    }

    fn key(&self, name: &str) -> Option<u64> {
        let other = || {
            let [day_first, month_first] = date::readings(name);
            (number::plain_with_comma(name.as_bytes()).filter(|_| name.contains(',')))
                .or(spelling::boolean(name).map(f64::from))
                .or(day_first.filter(|_| day_first == month_first))
        };
        let value = number::exact(name).or_else(|| other().filter(|_| !self.takes_only_numbers));
        value.map(|value| (value + 0.0).to_bits())
    }
}

/// The values of a column that came as text, from memory, where numbers were trained on.
fn parse(
    column: &Column,
    categories: &Categories,
    quantity: Quantity,
    convention: &Convention,
) -> Result<Vec<f64>, ErrorKind> {
    let value = |word: &String| {
        let value = match quantity {
            _ if spelling::is_missing_value(word) => Some(f64::NAN),
            Quantity::Date => {
                let style = usize::from(date::is_dotted(word));
                let (order, days) =
                    (convention.date_orders[style].or(USUAL_ORDERS[style]), date::readings(word));
                Choice::pick(order, days).filter(|_| order.is_some() || days[0] == days[1])
            }
            _ => spelling::truth(word),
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
