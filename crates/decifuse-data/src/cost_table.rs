//! A square table of costs.

use crate::error::{Result, in_file};
use crate::read::{Expect, Mode, Reader};
use crate::spelling::{excerpt, listed};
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
            let count = chunk.rows.count;
            let parse = |at: usize| {
                let parser =
                    ColumnParser::new(&reader.schema, at, &names[at], &options, &chunk.rows);
                parser.numbers(chunk.columns[at].clone(), Quantity::Number).map(|it| it.numbers)
            };
            let columns = (0..names.len()).map(parse).collect::<Result<Vec<_>>>()?;
            // Where the classes are numbers, only its place tells the column of their names.
            let named = columns.iter().position(|numbers| numbers.iter().all(|it| it.is_nan()));
            let named = named.or((names.len() > count).then_some(0));
            if names.len() != count + usize::from(named.is_some()) {
                return Err(ErrorKind::Shape(format!(
                    "a cost matrix has a column for each answer, and a row for each true class that \
                     starts with its name; but this has {count} rows under {}",
                    listed(&names)
                ))
                .into());
            }
            let places = Vec::from_iter((0..names.len()).filter(|&at| Some(at) != named));
            for &at in &places {
                if let Some(row) = columns[at].iter().position(|cost| cost.is_nan()) {
                    let (column, value) =
                        (names[at].clone(), excerpt(&chunk.columns[at].get(row).text()));
                    return Err(ErrorKind::WrongType { column, expected: "costs", value }
                        .at(chunk.rows.place(row)));
                }
            }
            let costs =
                (0..count).map(|row| places.iter().map(|&at| columns[at][row]).collect()).collect();
            let truths =
                named.map_or_else(|| names.clone(), |at| chunk.columns[at].texts().collect());
            Ok(Self { truths, answers: decifuse_numeric::pick(&names, &places), costs })
        })
    }
}
