//! A square table of costs.

use crate::error::{Result, in_file};
use crate::read::cells::Cell;
use crate::read::{Expect, Mode, Reader};
use crate::spelling::excerpt;
use crate::table::Quantity;
use crate::typing::ColumnParser;
use crate::{ErrorKind, Input, ReadOptions};

/// The cost of each answer, for a row of each true class.
#[derive(Clone, Debug, PartialEq)]
pub struct CostTable {
    /// The true class of each row.
    pub truths: Vec<String>,
    /// The answer of each column.
    pub answers: Vec<String>,
    /// The costs, row by row.
    pub costs: Vec<Vec<f64>>,
}

impl CostTable {
    /// Reads a table whose header names the answers, and whose first column names the true classes.
    /// Without that column, the rows are in the order of the header.
    pub fn read(input: impl Into<Input>) -> Result<Self> {
        let (input, options) =
            (input.into(), ReadOptions { header: Some(true), ..ReadOptions::default() });
        in_file(input.name(), || {
            let mut reader = Reader::open(&input, &options, Expect::Table)?;
            reader.modes.fill(Mode::Words);
            let (chunk, names) = (reader.read_all()?, reader.names());
            let first = names.len().checked_sub(chunk.rows.count).filter(|&extra| extra <= 1);
            let first = first.ok_or_else(|| {
                ErrorKind::Shape(format!(
                    "a cost matrix has a header that names each answer, and a row for each true class \
                     that starts with its name; but this has {} rows under {} columns",
                    chunk.rows.count,
                    names.len()
                ))
            })?;
            let mut costs = vec![Vec::new(); chunk.rows.count];
            for (column, cells) in chunk.columns.iter().enumerate().skip(first) {
                let parser = ColumnParser::new(
                    &reader.schema,
                    column,
                    &names[column],
                    &options,
                    &chunk.rows,
                );
                for (row, cost) in
                    parser.numbers(cells.clone(), Quantity::Number)?.numbers.into_iter().enumerate()
                {
                    if cost.is_nan() {
                        let value = excerpt(&Cell::text(cells.get(row)));
                        let wrong = ErrorKind::WrongType {
                            column: names[column].clone(),
                            expected: "costs",
                            value,
                        };
                        return Err(wrong.at(chunk.rows.place(row)));
                    }
                    costs[row].push(cost);
                }
            }
            let truths =
                if first == 1 { chunk.columns[0].texts().collect() } else { names.clone() };
            Ok(Self { truths, answers: names[first..].to_vec(), costs })
        })
    }
}
