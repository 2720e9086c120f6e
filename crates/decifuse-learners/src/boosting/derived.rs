//! The features that trees split on, as functions of a raw row.

use crate::Field;

/// One column, given twice, or a pair of columns.
pub(super) type Key = [u32; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Derived {
    /// A number, or a category's code.
    Value(u32),
    /// Whether a category has this code.
    Is(u32, u32),
    Sum(Key),
    Difference(Key),
    Product(Key),
    Ratio(Key),
    /// The number of characters in a text.
    Length(u32),
    /// The share of a text's characters that are digits.
    Digits(u32),
    /// The share that are capitals.
    Capitals(u32),
    /// A statistic of the training rows that have the same cells.
    Statistic(Key, Measure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Measure {
    /// Their share of all rows.
    Frequency,
    /// The share of them that are of this class.
    Share(u32),
}

impl Derived {
    pub fn key(self) -> Key {
        match self {
            Self::Value(column)
            | Self::Is(column, _)
            | Self::Length(column)
            | Self::Digits(column)
            | Self::Capitals(column) => [column; 2],
            Self::Sum(key)
            | Self::Difference(key)
            | Self::Product(key)
            | Self::Ratio(key)
            | Self::Statistic(key, _) => key,
        }
    }

    /// Whether the trees of this class split on it.
    pub fn serves(self, class: usize) -> bool {
        !matches!(self, Self::Statistic(_, Measure::Share(other)) if other as usize != class)
    }

    /// Writes its value in each row, given the cells of its key's columns. A statistic needs its
    /// table instead, and writes nothing.
    #[inline(always)]
    pub fn compute(self, [first, second]: [&[f32]; 2], fields: &[Field], out: &mut [f32]) {
        #[inline(always)]
        fn map(first: &[f32], second: &[f32], out: &mut [f32], map: impl Fn(f32, f32) -> f32) {
            for ((out, &first), &second) in out.iter_mut().zip(first).zip(second) {
                *out = map(first, second).clamp(f32::MIN, f32::MAX);
            }
        }
        let of_text = |column: u32, cell: f32, measure: &dyn Fn(&str) -> f32| {
            Field::of(fields, column as usize).spelling(cell).map_or(f32::NAN, measure)
        };
        let length = |text: &str| text.chars().count() as f32;
        let share = |text: &str, is: fn(char) -> bool| {
            text.chars().filter(|&it| is(it)).count() as f32 / length(text)
        };
        match self {
            Self::Value(_) => map(first, second, out, |value, _| value),
            Self::Is(_, code) => map(first, second, out, |cell, _| f32::from(cell == code as f32)),
            Self::Sum(_) => map(first, second, out, |a, b| a + b),
            Self::Difference(_) => map(first, second, out, |a, b| a - b),
            Self::Product(_) => map(first, second, out, |a, b| a * b),
            Self::Ratio(_) => map(first, second, out, |a, b| a / b),
            Self::Length(at) => map(first, second, out, |cell, _| of_text(at, cell, &length)),
            Self::Digits(at) => map(first, second, out, |cell, _| {
                of_text(at, cell, &|it| share(it, char::is_numeric))
            }),
            Self::Capitals(at) => map(first, second, out, |cell, _| {
                of_text(at, cell, &|it| share(it, char::is_uppercase))
            }),
            Self::Statistic(..) => {}
        }
    }
}
