//! Columns as they are: numbers unscaled, and categories as codes.

use std::borrow::Cow;

use ndarray::{Array2, ArrayView2};

use super::Encoder;
use super::encoding::{Bound, Encoding};
use crate::categories::Categories;
use crate::error::Result;
use crate::read::cells::NO_CODE;
use crate::table::Values;
use crate::{Column, Kind, Table};

/// No category is spelt so.
const NEW_CATEGORY: &str = "\0";

impl Encoder {
    /// The type of each column.
    pub fn kinds(&self) -> Vec<Kind> {
        let kind = |encoding: &Encoding| match encoding {
            Encoding::Value(quantity) => quantity.kind(),
            Encoding::OneHot { .. } => Kind::Categorical,
        };
        self.encodings.iter().map(kind).collect()
    }

    /// For each column, the number of codes that [`raw_columns`](Self::raw_columns) gives; 0 for numbers.
    pub fn levels(&self) -> Vec<usize> {
        let levels = |encoding: &Encoding| match encoding {
            Encoding::Value(_) => 0,
            Encoding::OneHot { categories, .. } => categories.len() + 1,
        };
        self.encodings.iter().map(levels).collect()
    }

    /// Each of its columns in `table`: a number as it is, a category's code, or NaN where it is
    /// missing. The last code stands for every category that is rare or new.
    pub fn raw_columns<'a>(&self, table: &'a Table) -> Result<Vec<Cow<'a, [f64]>>> {
        let raw = |(column, levels): (Bound<'a>, usize)| match column {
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
        Ok(self.bind(table)?.into_iter().zip(self.levels()).map(raw).collect())
    }

    /// The same for some `rows`, as a matrix.
    pub fn encode_raw(&self, table: &Table, rows: &[usize]) -> Result<Array2<f32>> {
        table.check_rows(rows)?;
        let columns = self.raw_columns(table)?;
        Ok(Array2::from_shape_fn((rows.len(), columns.len()), |(row, column)| {
            columns[column][rows[row]] as f32
        }))
    }

    /// A table whose [`raw_columns`](Self::raw_columns) are the columns of `raw`.
    pub fn decode_raw(&self, raw: ArrayView2<f64>) -> Result<Table> {
        let column = |((name, encoding), raw): ((&String, &Encoding), ndarray::ArrayView1<f64>)| {
            let values = match encoding {
                Encoding::Value(quantity) => Values::Numbers(raw.to_vec(), *quantity),
                Encoding::OneHot { categories, .. } => Values::Categories(Categories {
                    codes: raw
                        .iter()
                        .map(|&code| {
                            if code.is_nan() {
                                NO_CODE
                            } else {
                                code.min(categories.len() as f64) as u32
                            }
                        })
                        .collect(),
                    names: categories.iter().cloned().chain([NEW_CATEGORY.into()]).collect(),
                }),
            };
            Column { name: name.clone(), values }
        };
        Table::new(self.names.iter().zip(&self.encodings).zip(raw.columns()).map(column).collect())
    }
}
