//! Some rows of many tables, kept as one.

use crate::categories::Categories;
use crate::error::Result;
use crate::read::cells::{NO_CODE, Words, intern};
use crate::table::{Quantity, Values};
use crate::{Column, Table};

/// Rows that are copied one at a time from columns of the same types.
#[derive(Default)]
pub struct RowSample {
    /// Each column's, if it has numbers.
    quantities: Vec<Option<Quantity>>,
    rows: Vec<Vec<(f64, Option<String>)>>,
}

impl RowSample {
    /// Keeps one row of these columns at `place`, which is that of a kept row or the next one.
    ///
    /// # Panics
    ///
    /// If the columns have no such row.
    pub fn put(&mut self, place: usize, columns: &[&Column], row: usize) {
        let quantity = |column: &Column| match column.values {
            Values::Numbers(_, quantity) => Some(quantity),
            Values::Categories(_) => None,
        };
        if self.rows.is_empty() {
            self.quantities = columns.iter().map(|it| quantity(it)).collect();
        }
        let cells = columns.iter().map(|column| match &column.values {
            Values::Numbers(numbers, _) => (numbers[row], None),
            Values::Categories(it) => (f64::NAN, it.names.get(it.codes[row] as usize).cloned()),
        });
        match self.rows.get_mut(place) {
            Some(kept) => *kept = cells.collect(),
            None => self.rows.push(cells.collect()),
        }
    }

    /// The rows as a table whose columns have these names, if any row has cells.
    pub fn table(&self, names: &[String]) -> Result<Option<Table>> {
        let column = |(at, (name, quantity)): (usize, (&String, &Option<Quantity>))| {
            let (cells, mut names) =
                (self.rows.iter().filter_map(|row| row.get(at)), Words::default());
            let values = match quantity {
                Some(quantity) => Values::Numbers(cells.map(|cell| cell.0).collect(), *quantity),
                None => Values::Categories(Categories {
                    codes: cells
                        .map(|cell| cell.1.as_ref().map_or(NO_CODE, |it| intern(&mut names, it)))
                        .collect(),
                    names: names.into_iter().collect(),
                }),
            };
            Column { name: name.clone(), values }
        };
        let columns = Vec::from_iter(names.iter().zip(&self.quantities).enumerate().map(column));
        (!columns.is_empty()).then(|| Table::new(columns)).transpose()
    }
}

impl Table {
    /// A copy in which one column has the cells of the rows in this `order`.
    pub fn with_column_reordered(&self, column: usize, order: &[usize]) -> Result<Self> {
        decifuse_core::check_count("rows", self.rows, order.len())?;
        self.check_rows(order)?;
        let mut table = self.clone();
        match table.columns.get_mut(column).map(|column| &mut column.values) {
            Some(Values::Numbers(numbers, _)) => *numbers = decifuse_numeric::pick(numbers, order),
            Some(Values::Categories(it)) => it.codes = decifuse_numeric::pick(&it.codes, order),
            None => {}
        }
        Ok(table)
    }
}
