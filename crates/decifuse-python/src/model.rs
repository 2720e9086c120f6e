use std::path::PathBuf;
use std::sync::Arc;

use decifuse::data::Encoder;
use decifuse::fusion::Fit;
use decifuse::ndarray::Array2;
use decifuse::stages::{Evidence, Rows};
use decifuse::{Ensemble, Predictions, Profiles};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use crate::error::{Result, invalid};
use crate::profiles::{Array, batch, members};
use crate::settings::{Labels, Settings};
use crate::table::Features;
use crate::work;

/// Predicting more rows than this may take long enough to be worth interrupting.
const MANY_ROWS: usize = 2000;

#[pyclass(frozen, module = "decifuse._native")]
pub struct Model {
    ensemble: Arc<Ensemble>,
    /// For a dynamic selector over Python's members: what makes the features that it searches.
    encoder: Option<Encoder>,
}

/// A pickle's contents: the model file, and the encoder in JSON.
type State<'py> = (Bound<'py, PyBytes>, String);

/// Probabilities, decided classes, rejections, and prediction sets if the rule makes them.
type Decisions<'py> = (
    Bound<'py, PyArray2<f32>>,
    Bound<'py, PyArray1<usize>>,
    Bound<'py, PyArray1<bool>>,
    Option<Bound<'py, PyArray2<bool>>>,
);

#[pymethods]
impl Model {
    #[new]
    fn unpickle(bytes: &[u8], encoder: &str) -> Result<Self> {
        Ok(Self {
            ensemble: Ensemble::from_bytes(bytes)?.into(),
            encoder: serde_json::from_str(encoder)?,
        })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Result<(Bound<'py, PyType>, State<'py>)> {
        let state =
            (PyBytes::new(py, &self.ensemble.to_bytes()?), serde_json::to_string(&self.encoder)?);
        Ok((py.get_type::<Self>(), state))
    }

    #[staticmethod]
    fn load(path: PathBuf) -> Result<Self> {
        Ok(Self { ensemble: Ensemble::load(path)?.into(), encoder: None })
    }

    fn save(&self, path: PathBuf) -> Result<()> {
        if self.encoder.is_some() {
            return Err(invalid(
                "a model file cannot hold the features of saved predictions; use pickle",
            ));
        }
        Ok(self.ensemble.save(path)?)
    }

    #[staticmethod]
    fn fit_table(
        py: Python<'_>,
        settings: &str,
        labels: Labels<'_>,
        features: Features<'_>,
    ) -> Result<Self> {
        let ((classes, rows), table) = (labels.read()?, features.table()?);
        same_rows(&rows, table.rows())?;
        let params = Settings::parse(settings)?.params(&classes)?;
        let ensemble = work::long(py, move |stop| {
            Ok(params.progress(stop).fit_rows(&table, &classes, &rows)?)
        })?;
        Ok(Self { ensemble: ensemble.into(), encoder: None })
    }

    /// With `parts`, the rows are those of [`plan`](crate::settings::plan): each fold's, then the
    /// calibration rows, and `parts` has the size of each.
    #[staticmethod]
    fn fit_profiles(
        py: Python<'_>,
        settings: &str,
        labels: Labels<'_>,
        names: Vec<String>,
        arrays: Vec<Array<'_>>,
        features: Option<Features<'_>>,
        parts: Option<Vec<usize>>,
    ) -> Result<Self> {
        let (settings, (classes, rows), (values, width)) =
            (Settings::parse(settings)?, labels.read()?, members(&arrays)?);
        let params = settings.params(&classes)?;
        let table = features
            .filter(|_| settings.combiner.needs_features())
            .map(|each| each.table())
            .transpose()?;
        table.iter().try_for_each(|table| same_rows(&rows, table.rows()))?;

        work::long_borrowing(py, |stop| {
            let profiles = Profiles::new(values, width)?;
            same_rows(&rows, profiles.rows())?;
            let parts = parts.as_deref().and_then(<[usize]>::split_last);
            let (training, calibration) = match parts {
                None => params.set_aside(&rows)?,
                Some((&count, _)) => {
                    let (training, calibration) =
                        rows.indices().split_at(rows.count().saturating_sub(count));
                    (rows.select(training), (count > 0).then(|| rows.select(calibration)))
                }
            };
            let encoder =
                table.as_ref().map(|table| Encoder::fit(table, training.indices())).transpose()?;
            let evidence = |rows: Rows| -> Result<_> {
                let evidence = Evidence::gather(rows, &profiles)?;
                let Some((encoder, table)) = encoder.as_ref().zip(table.as_ref()) else {
                    return Ok(evidence);
                };
                let features = encoder.encode(table, evidence.rows().indices())?;
                Ok(evidence.with_features(features)?)
            };
            let (mut training, calibration) =
                (evidence(training)?, calibration.map(evidence).transpose()?);
            if let Some((_, folds)) = parts {
                let mut positions = 0..training.rows().count();
                let folds =
                    folds.iter().map(|&size| positions.by_ref().take(size).collect()).collect();
                training = training.tested_together(folds)?;
            }
            let ensemble = params.progress(stop).fit_evidence(
                &names,
                &classes,
                &training,
                calibration.as_ref(),
            )?;
            Ok(Self { ensemble: ensemble.into(), encoder })
        })
    }

    fn predict_table<'py>(
        &self,
        py: Python<'py>,
        features: Features<'py>,
    ) -> Result<(Decisions<'py>, Vec<String>)> {
        if let Features::Array(array) = &features
            && array.shape()[0] <= MANY_ROWS
        {
            let rows = array.as_array();
            let predictions =
                work::brief(py, rows.nrows(), || Ok(self.ensemble.predict_array(rows)?))?;
            return Ok((self.decisions(py, predictions), Vec::new()));
        }
        let (table, ensemble) = (features.table()?, self.ensemble.clone());
        let notes = ensemble
            .encoder()
            .map(|encoder| encoder.unseen(&table))
            .transpose()?
            .unwrap_or_default();
        let predictions = work::long(py, move |_| Ok(ensemble.predict_table(&table)?))?;
        Ok((self.decisions(py, predictions), notes))
    }

    fn predict_profiles<'py>(
        &self,
        py: Python<'py>,
        arrays: Vec<Array<'py>>,
        features: Option<Features<'py>>,
    ) -> Result<Decisions<'py>> {
        let features = self.searched(features)?;
        let batch = batch(&arrays)?.with_features(features.as_ref().map(Array2::view));
        let predictions =
            work::brief(py, batch.rows(), || Ok(self.ensemble.predict_profiles(batch)?))?;
        Ok(self.decisions(py, predictions))
    }

    fn most_probable<'py>(
        &self,
        py: Python<'py>,
        arrays: Vec<Array<'py>>,
        features: Option<Features<'py>>,
    ) -> Result<Bound<'py, PyArray1<usize>>> {
        let features = self.searched(features)?;
        let batch = batch(&arrays)?.with_features(features.as_ref().map(Array2::view));
        let classes = PyArray1::zeros(py, batch.rows(), false);
        let mut borrowed = classes.readwrite();
        let out = borrowed.as_slice_mut()?;
        work::brief(py, batch.rows(), || Ok(self.ensemble.most_probable(batch, out)?))?;
        Ok(classes)
    }

    /// For each of the model's members, its place among these names.
    fn match_members(&self, names: Vec<String>) -> Result<Vec<usize>> {
        Ok(self.ensemble.match_members(&names)?)
    }

    /// What `decifuse inspect --json` prints.
    fn summary(&self) -> Result<String> {
        Ok(serde_json::to_string(&self.ensemble.overview())?)
    }

    #[getter]
    fn needs_features(&self) -> bool {
        self.encoder.is_some()
    }
}

impl Model {
    fn searched(&self, features: Option<Features<'_>>) -> Result<Option<Array2<f32>>> {
        let pair = self.encoder.as_ref().zip(features);
        pair.map(|(encoder, features)| Ok(encoder.encode_all(&features.table()?)?)).transpose()
    }

    fn decisions<'py>(&self, py: Python<'py>, predictions: Predictions) -> Decisions<'py> {
        let (Predictions { probabilities, decisions, .. }, gate) =
            (predictions, self.ensemble.gate());
        let sets = gate.has_sets().then(|| {
            let mut sets = Array2::default(probabilities.dim());
            for (row, mut set) in probabilities.outer_iter().zip(sets.outer_iter_mut()) {
                gate.set(row.as_slice().unwrap_or_default()).for_each(|class| set[class] = true);
            }
            sets.into_pyarray(py)
        });
        let classes = PyArray1::from_iter(py, decisions.iter().map(|decision| decision.class));
        let rejected = PyArray1::from_iter(py, decisions.iter().map(|decision| !decision.accepted));
        (probabilities.into_pyarray(py), classes, rejected, sets)
    }
}

fn same_rows(labelled: &Rows, rows: usize) -> Result<()> {
    match labelled.count() {
        labels if labels == rows => Ok(()),
        found => Err(decifuse::Error::Count { what: "labels", expected: rows, found }.into()),
    }
}
