//! An estimator's parameters and labels, as Python passes them.

use decifuse::fusion::Fit;
use decifuse::stages::Rows;
use decifuse::{Classes, EnsembleParams, Note, Settings};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::{Result, invalid, keyword};

/// Class names in Python's order and their type, each row's index into them, and each row's group.
#[derive(FromPyObject)]
pub struct Labels<'py>(
    Vec<String>,
    String,
    PyReadonlyArray1<'py, usize>,
    Option<PyReadonlyArray1<'py, usize>>,
);

impl Labels<'_> {
    pub fn read(self) -> Result<(Classes, Rows)> {
        let Self(names, label_type, labels, groups) = self;
        let rows = Rows::new(labels.as_array().to_vec())
            .with_groups(groups.map(|groups| groups.as_array().to_vec()))?;
        Ok((Classes::try_from(names)?.with_type(label_type.parse()?), rows))
    }
}

pub fn settings(json: &str) -> Result<Settings> {
    Ok(Settings::from_table(from_json::<Map<String, Value>>(json)?, &[])?)
}

/// By way of a value, so that messages name no line of a text that the user never saw.
pub fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    let explained =
        |error: serde_json::Error| invalid(decifuse::settings::explain(&error.to_string(), &[]));
    serde_json::from_value(serde_json::from_str(json)?).map_err(explained)
}

pub fn spelt(notes: &[Note]) -> Vec<String> {
    Note::merged(notes).iter().map(|note| note.spelt(keyword)).collect()
}

/// Whether a fit with these settings reads features even where its members are supplied.
#[pyfunction]
pub fn needs_features(json: &str) -> Result<bool> {
    let Settings { pool, combiner, .. } = settings(json)?;
    Ok(pool.is_some() || combiner.is_some_and(|method| method.needs_features()))
}

type Indices<'py> = Bound<'py, PyArray1<usize>>;

/// For members that Python fits: the rows to train on and to predict, for each fold and then for the
/// final fit.
#[pyfunction]
pub fn plan<'py>(
    py: Python<'py>,
    json: &str,
    labels: Labels<'py>,
) -> Result<Vec<[Indices<'py>; 2]>> {
    let (params, (classes, rows)) = (EnsembleParams::from(settings(json)?), labels.read()?);
    params.check(&classes, &rows)?;
    let plan = params.plan(&classes, &rows)?;
    let folds = plan
        .folds()?
        .into_iter()
        .map(|it| [it.train, it.test].map(|part| plan.training.select(&part)));
    let last =
        [plan.training.clone(), plan.calibration.clone().unwrap_or_else(|| rows.select(&[]))];
    Ok(folds
        .chain([last])
        .map(|fit| fit.map(|it| PyArray1::from_slice(py, it.indices())))
        .collect())
}
