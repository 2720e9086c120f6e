//! Arrays and data frames as tables.

use decifuse::Table;
use decifuse::data::Column;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::error::Result;

#[derive(FromPyObject)]
pub enum Features<'py> {
    Array(PyReadonlyArray2<'py, f64>),
    /// Each column's name, NumPy's letter for its kind, and its cells.
    Frame(Vec<(String, char, Cells<'py>)>),
}

#[derive(FromPyObject)]
pub enum Cells<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Categories(Vec<Option<String>>),
}

impl Features<'_> {
    pub fn table(&self) -> Result<Table> {
        let column = |(name, kind, cells): &(String, char, Cells<'_>)| match (cells, kind) {
            (Cells::Numbers(days), 'M') => Column::date(name, days.as_array().to_vec()),
            (Cells::Numbers(flags), 'b') => Column::boolean(name, flags.as_array().to_vec()),
            (Cells::Numbers(numbers), _) => Column::numeric(name, numbers.as_array().to_vec()),
            (Cells::Categories(names), _) => {
                Column::categorical(name, names.iter().map(Option::as_ref))
            }
        };
        Ok(match self {
            Self::Array(array) => Table::from_array(array.as_array(), None)?,
            Self::Frame(columns) => Table::new(columns.iter().map(column).collect())?,
        })
    }
}
