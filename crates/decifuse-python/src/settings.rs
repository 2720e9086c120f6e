//! An estimator's parameters and labels, as Python passes them.

use decifuse::fusion::Fit;
use decifuse::stages::Rows;
use decifuse::{Classes, EnsembleParams, Note, Settings};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::{Result, invalid, keyword};
use crate::frame::Features;
use crate::work;

/// Class names in Python's order and their type, each row's index into them, its group and its weight.
#[derive(FromPyObject)]
pub struct Labels<'py>(
    Vec<String>,
    String,
    PyReadonlyArray1<'py, usize>,
    Option<PyReadonlyArray1<'py, usize>>,
    Option<PyReadonlyArray1<'py, f32>>,
);

impl Labels<'_> {
    /// Every row's class, whatever its weight.
    pub fn all(&self) -> Vec<usize> {
        self.2.as_array().to_vec()
    }

    pub fn read(self) -> Result<(Classes, Rows)> {
        let Self(names, label_type, labels, groups, weights) = self;
        let rows = Rows::new(labels.as_array().to_vec())
            .with_groups(groups.map(|groups| groups.as_array().to_vec()))?
            .with_weights(weights.map(|weights| weights.as_array().to_vec()).as_deref())?;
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
/// final fit. The features show which rows are copies.
#[pyfunction]
pub fn plan<'py>(
    py: Python<'py>,
    json: &str,
    labels: Labels<'py>,
    features: Option<Features<'py>>,
) -> Result<Vec<[Indices<'py>; 2]>> {
    let (params, (classes, rows)) = (EnsembleParams::from(settings(json)?), labels.read()?);
    params.check(&classes, &rows)?;
    let features = features.map(Features::unread).transpose()?;
    let (plan, rows) = work::long(py, move |_| {
        let table = features.map(|it| it.read(None)).transpose()?.map(|(table, _)| table);
        let rows = params.find_copies(&rows, table.as_ref(), None)?;
        Ok((params.plan(&classes, &rows)?, rows))
    })?;
    let folds = plan
        .folds()?
        .into_iter()
        .map(|it| [it.train, it.test].map(|part| plan.training.select(&part)));
    let last =
        [plan.training.clone(), plan.calibration.clone().unwrap_or_else(|| rows.select(&[]))];
    // An estimator may take no weights, or read columns that we leave out, so it gets every copy.
    let fit = |[train, test]: [Rows; 2]| {
        [rows.with_copies_of(&train), test].map(|it| PyArray1::from_slice(py, it.indices()))
    };
    Ok(folds.chain([last]).map(fit).collect())
}
