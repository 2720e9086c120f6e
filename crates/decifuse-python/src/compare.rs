use std::path::PathBuf;

use decifuse::data::SavedScores;
use decifuse::stats::{Comparison, Direction, Options, ScoreTable};
use pyo3::prelude::*;

use crate::error::Result;
use crate::frame::Frame;
use crate::settings::{from_json, spelt};
use crate::work;

#[derive(FromPyObject)]
pub enum ScoreSource<'py> {
    File(PathBuf),
    Frame(Frame<'py>),
}

/// The comparison as JSON, its conclusions, its diagram, and the notes on reading the scores.
#[pyfunction]
pub fn compare(
    py: Python<'_>,
    source: ScoreSource<'_>,
    lower_is_better: bool,
    options: &str,
    read: &str,
) -> Result<(String, Vec<String>, String, Vec<String>)> {
    let (options, read): (Options, _) = (from_json(options)?, from_json(read)?);
    let direction =
        if lower_is_better { Direction::LowerIsBetter } else { Direction::HigherIsBetter };
    let input = match source {
        ScoreSource::File(path) => path.into(),
        ScoreSource::Frame(frame) => frame.input("scores"),
    };
    work::long(py, move |_| {
        let SavedScores { methods, datasets, values, notes, .. } = SavedScores::read(input, &read)?;
        let scores = ScoreTable::new(methods, datasets, values.into_iter().collect(), direction)?;
        let result = Comparison::new(&scores, &options)?;
        Ok((serde_json::to_string(&result)?, result.conclusions(), result.diagram(), spelt(&notes)))
    })
}
