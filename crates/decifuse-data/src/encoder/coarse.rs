//! Columns for telling whether rows resemble the training data: one number for each cell.

use std::borrow::Cow;

use super::Encoder;
use super::encoding::{Bound, Encoding};
use crate::error::Result;
use crate::{Kind, Table};

impl Encoder {
    /// The type of each column.
    pub fn kinds(&self) -> Vec<Kind> {
        let kind = |encoding: &Encoding| match encoding {
            Encoding::Value(quantity) => quantity.kind(),
            Encoding::OneHot { is_text: true, .. } => Kind::Text,
            Encoding::OneHot { .. } => Kind::Categorical,
        };
        self.encodings.iter().map(kind).collect()
    }

    /// For each column, the number of codes that [`coarse_columns`](Self::coarse_columns) gives; 0 for numbers.
    pub fn coarse_levels(&self) -> Vec<usize> {
        let levels = |encoding: &Encoding| match encoding {
            Encoding::Value(_) => 0,
            Encoding::OneHot { categories, .. } => categories.len() + 1,
        };
        self.encodings.iter().map(levels).collect()
    }

    /// Each of its columns in `table`: a number as it is, a category's code, or NaN where it is
    /// missing. The last code stands for every category that is rare or new, and for any text.
    pub fn coarse_columns<'a>(&self, table: &'a Table) -> Result<Vec<Cow<'a, [f64]>>> {
        let coarse = |(column, levels): (Bound<'a>, usize)| match column {
            Bound::Numbers(numbers) => numbers,
            Bound::Categories { categories, features } => {
                let code = |&code: &u32| {
                    features
                        .get(code as usize)
                        .map_or(f64::NAN, |&it| it.min(levels as u32 - 1).into())
                };
                categories.codes.iter().map(code).collect()
            }
        };
        Ok(self.bind(table)?.into_iter().zip(self.coarse_levels()).map(coarse).collect())
    }
}
