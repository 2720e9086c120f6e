//! An estimator's parameters and labels, as Python passes them.

use std::path::PathBuf;

use decifuse::fusion::Fit;
use decifuse::stages::Rows;
use decifuse::{
    Classes, Confidence, Ensemble, EnsembleParams, Method, RejectOptions, Seed, Selection,
};
use decifuse_experiment::read_pool;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use serde::Deserialize;

use crate::error::Result;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pool: Option<PathBuf>,
    pub combiner: Method,
    select: Option<usize>,
    selection: Selection,
    confidence: Confidence,
    reject: RejectOptions,
    calibration_share: f64,
    seed: u64,
}

/// Class names in Python's order, each row's index into them, and each row's group.
#[derive(FromPyObject)]
pub struct Labels<'py>(
    Vec<String>,
    PyReadonlyArray1<'py, usize>,
    Option<PyReadonlyArray1<'py, usize>>,
);

impl Settings {
    pub fn parse(json: &str) -> Result<Self> {
        // By way of a value, so that messages name no line of a text that the user never saw.
        Ok(serde_json::from_value(serde_json::from_str(json)?)?)
    }

    pub fn params(&self, classes: &Classes) -> Result<EnsembleParams> {
        let mut params =
            (Ensemble::params().combiner(self.combiner.clone()).confidence(self.confidence))
                .rule(self.reject.rule(classes)?)
                .calibration_share(self.calibration_share)
                .seed(self.seed);
        if let Some(count) = self.select {
            params = params.select(count, self.selection);
        }
        if let Some(pool) = &self.pool {
            params = params.pool(read_pool(pool)?.1);
        }
        Ok(params)
    }
}

impl Labels<'_> {
    pub fn read(self) -> Result<(Classes, Rows)> {
        let Self(names, labels, groups) = self;
        let rows = Rows::new(labels.as_array().to_vec())
            .with_groups(groups.map(|groups| groups.as_array().to_vec()))?;
        Ok((Classes::try_from(names)?, rows))
    }
}

/// Whether a combiner, given in JSON, searches among the rows' features.
#[pyfunction]
pub fn needs_features(combiner: &str) -> Result<bool> {
    Ok(serde_json::from_str::<Method>(combiner)?.needs_features())
}

type Indices<'py> = Bound<'py, PyArray1<usize>>;
type Parts<'py> = (Indices<'py>, Indices<'py>);

/// For members that Python fits: the rows to train and to calibrate on, then each fold's rows to
/// train and to test on.
#[pyfunction]
pub fn plan<'py>(
    py: Python<'py>,
    settings: &str,
    labels: Labels<'py>,
) -> Result<(Parts<'py>, Vec<Parts<'py>>)> {
    let (settings, (classes, rows)) = (Settings::parse(settings)?, labels.read()?);
    let (training, calibration) = settings.params(&classes)?.set_aside(&rows)?;
    let array = |rows: &Rows| PyArray1::from_slice(py, rows.indices());
    let folds = training.folds(Seed::new(settings.seed))?;
    let folds = folds
        .iter()
        .map(|fold| (array(&training.select(&fold.train)), array(&training.select(&fold.test))));
    Ok((
        (array(&training), array(&calibration.unwrap_or_else(|| Rows::new(Vec::new())))),
        folds.collect(),
    ))
}
