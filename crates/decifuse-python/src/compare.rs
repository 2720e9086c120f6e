use std::path::PathBuf;

use decifuse::ReadOptions;
use decifuse::data::{self, Input};
use decifuse::stats::{Comparison, Direction, Options, ScoreTable};
use pyo3::prelude::*;

use crate::error::Result;
use crate::work;

#[derive(FromPyObject)]
pub enum Source {
    /// Methods, data sets, and scores row by row.
    Wide(Vec<String>, Vec<String>, Vec<f64>),
    Csv(Vec<u8>),
    File(PathBuf),
}

/// The comparison as JSON, its conclusions, and its diagram.
#[pyfunction]
pub fn compare(
    py: Python<'_>,
    source: Source,
    lower_is_better: bool,
    options: &str,
) -> Result<(String, Vec<String>, String)> {
    let options: Options = serde_json::from_value(serde_json::from_str(options)?)?;
    let direction =
        if lower_is_better { Direction::LowerIsBetter } else { Direction::HigherIsBetter };
    work::long(py, move |_| {
        let read = |input: Input, header| -> Result<_> {
            let table =
                data::SavedScores::read(input, &ReadOptions { header, ..ReadOptions::default() })?;
            Ok((table.methods, table.datasets, table.values.into_iter().collect()))
        };
        let (methods, datasets, values) = match source {
            Source::Wide(methods, datasets, values) => (methods, datasets, values),
            Source::Csv(text) => read(Input::bytes("scores", text), Some(true))?,
            Source::File(path) => read(path.into(), None)?,
        };
        let comparison =
            Comparison::new(&ScoreTable::new(methods, datasets, values, direction)?, &options)?;
        Ok((serde_json::to_string(&comparison)?, comparison.conclusions(), comparison.diagram()))
    })
}
