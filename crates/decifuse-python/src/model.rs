use std::path::PathBuf;
use std::sync::Arc;

use decifuse::stages::{Supplied, TrainingData};
use decifuse::{Ensemble, EnsembleParams, Note, Predictions, Profiles, audit};
use decifuse_core::check_count;
use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};

use crate::error::{Result, keyword};
use crate::frame::{Features, Unread};
use crate::new_rows::Given;
use crate::profiles::{Array, batch, members};
use crate::settings::{Labels, needs_features, settings, spelt};
use crate::work::{self, Stop};

/// Predicting more rows than this may take long enough to be worth interrupting.
const MANY_ROWS: usize = 2000;

#[pyclass(frozen, module = "decifuse._native")]
pub struct Model(Arc<Ensemble>);

/// Members' names and profiles; if they follow a [`plan`](crate::settings::plan), their rows; and
/// whether the order of each one's columns is only assumed.
#[derive(FromPyObject)]
struct Members<'py>(Vec<String>, Vec<Array<'py>>, Option<PyReadonlyArray1<'py, usize>>, Vec<bool>);

/// Probabilities, decided classes, rejections, any prediction sets, and any marks of unfamiliar rows.
type Decisions<'py> = (
    Bound<'py, PyArray2<f32>>,
    Bound<'py, PyArray1<usize>>,
    Bound<'py, PyArray1<bool>>,
    Option<Bound<'py, PyArray2<bool>>>,
    Option<Bound<'py, PyArray1<bool>>>,
);

#[pymethods]
impl Model {
    #[new]
    #[pyo3(signature = (bytes, encoder = "null"))]
    fn unpickle(py: Python<'_>, bytes: &[u8], encoder: &str) -> Result<Self> {
        Ok(Self(py.detach(|| Ensemble::from_pickle(bytes, encoder))?.into()))
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> Result<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &self.0.to_bytes()?),)))
    }

    #[staticmethod]
    fn load(path: PathBuf) -> Result<Self> {
        Ok(Self(Ensemble::load(path)?.into()))
    }

    fn save(&self, path: PathBuf) -> Result<()> {
        Ok(self.0.save(path)?)
    }

    /// Also gives the notes on reading the features. Without them, a `sketch` of the rows shows copies.
    #[staticmethod]
    #[pyo3(signature = (json, labels, features, supplied, sketch = None))]
    fn fit(
        py: Python<'_>,
        json: &str,
        labels: Labels<'_>,
        features: Option<Features<'_>>,
        supplied: Option<Members<'_>>,
        sketch: Option<Features<'_>>,
    ) -> Result<(Self, Vec<String>)> {
        let (params, all, (classes, rows)) =
            (EnsembleParams::from(settings(json)?), labels.all(), labels.read()?);
        let (features, labelled) = (features.map(Features::unread).transpose()?, all.len());
        let (known, learns_from_features) = ((classes.clone(), all), needs_features(json)?);
        let sketch = sketch.map(Features::unread).transpose()?;
        let fit = move |supplied: Option<&Supplied>, mut notes: Vec<Note>, stop: Arc<Stop>| {
            let (table, on_reading) = features.map(|it| it.read(None)).transpose()?.unzip();
            // Beside estimators, the features may serve only to find copies and unfamiliar rows.
            notes.extend(
                on_reading
                    .into_iter()
                    .flatten()
                    .filter(|_| supplied.is_none() || learns_from_features),
            );
            table.iter().try_for_each(|table| check_count("labels", table.rows(), labelled))?;
            let sketch = sketch.map(|it| it.read(None)).transpose()?.map(|(table, _)| table);
            let rows = params.find_copies(&rows, sketch.as_ref(), None)?;
            let data =
                TrainingData { classes: &classes, rows: &rows, table: table.as_ref(), supplied };
            Ok((Self(params.progress(stop).fit_data(data)?.into()), spelt(&notes)))
        };
        let Some(Members(names, arrays, planned, assumed)) = supplied else {
            return work::long(py, |stop| fit(None, Vec::new(), stop));
        };
        let ((values, width), planned) =
            (members(&arrays)?, planned.map(|it| it.as_array().to_vec()));
        work::long_borrowing(py, |stop| {
            let profiles = Profiles::new(values, width)?;
            if let Some(rows) = planned {
                return fit(
                    Some(&Supplied::new(names, profiles)?.of_rows(&rows, true)?),
                    Vec::new(),
                    stop,
                );
            }
            check_count("labels", profiles.rows(), labelled)?;
            let notes = audit(&names, &profiles, (&known.0, &known.1), &assumed)?;
            fit(Some(&Supplied::new(names, profiles)?), notes, stop)
        })
    }

    /// Also gives the notes on reading the features.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        features: Option<Features<'py>>,
        arrays: Vec<Array<'py>>,
    ) -> Result<(Decisions<'py>, Vec<String>)> {
        let ensemble = self.0.clone();
        ensemble.check_inputs(features.is_some(), !arrays.is_empty())?;
        let predict = move |features: Unread, supplied: Option<Profiles>| {
            let (table, notes) = features.read(ensemble.encoder())?;
            Ok((ensemble.predict_with(Some(&table), supplied)?, spelt(&notes)))
        };
        let (predictions, notes) = match features.filter(|_| self.takes_features()) {
            None => {
                let batch = batch(&arrays)?;
                (work::brief(py, batch.rows(), || Ok(self.0.predict_profiles(batch)?))?, Vec::new())
            }
            Some(features) if !arrays.is_empty() => {
                let (features, (values, width)) = (features.unread()?, members(&arrays)?);
                work::long_borrowing(py, |_| {
                    predict(features, Some(Profiles::new(values, width)?))
                })?
            }
            Some(Features::Array(array)) if array.shape()[0] <= MANY_ROWS => {
                let rows = array.as_array();
                (work::brief(py, rows.nrows(), || Ok(self.0.predict_array(rows)?))?, Vec::new())
            }
            Some(features) => {
                let features = features.unread()?;
                work::long(py, move |_| predict(features, None))?
            }
        };
        let Predictions { probabilities, decisions, sets, unfamiliar, .. } = predictions;
        let classes = PyArray1::from_iter(py, decisions.iter().map(|decision| decision.class));
        let rejected = PyArray1::from_iter(py, decisions.iter().map(|decision| !decision.accepted));
        let (sets, unfamiliar) =
            (sets.map(|it| it.into_pyarray(py)), unfamiliar.map(|it| it.into_pyarray(py)));
        Ok(((probabilities.into_pyarray(py), classes, rejected, sets, unfamiliar), notes))
    }

    /// What `decifuse score` prints, as JSON and as text; the page, if it has a `title`; and the notes.
    fn assess(
        &self,
        py: Python<'_>,
        rows: Given<'_>,
        importance_seed: Option<u64>,
        title: Option<&str>,
    ) -> Result<(String, String, Option<String>, Vec<String>)> {
        let (mut assessment, notes) = rows.run(py, &self.0, |rows| {
            let mut assessor = self.0.assessor();
            if let Some(seed) = importance_seed {
                assessor = assessor.with_importance(seed);
            }
            assessor.add(rows)?;
            Ok(assessor.finish()?)
        })?;
        assessment.notes.splice(..0, notes);
        let page = title.map(|title| assessment.page(title, keyword));
        Ok((
            assessment.overview(keyword).to_string(),
            assessment.text(keyword),
            page,
            spelt(&assessment.notes),
        ))
    }

    /// Also gives the notes on reading the rows.
    fn retune(
        &self,
        py: Python<'_>,
        json: &str,
        rows: Option<Given<'_>>,
    ) -> Result<(Self, Vec<String>)> {
        let (changes, model) = (settings(json)?, &self.0);
        let (retuned, notes) = match rows {
            Some(rows) => rows.run(py, model, |rows| Ok(model.retune(&changes, Some(rows))?))?,
            None => (work::long_borrowing(py, |_| Ok(model.retune(&changes, None)?))?, Vec::new()),
        };
        Ok((Self(retuned.into()), spelt(&notes)))
    }

    fn most_probable<'py>(
        &self,
        py: Python<'py>,
        arrays: Vec<Array<'py>>,
    ) -> Result<Bound<'py, PyArray1<usize>>> {
        let batch = batch(&arrays)?;
        let classes = PyArray1::zeros(py, batch.rows(), false);
        let mut borrowed = classes.readwrite();
        let out = borrowed.as_slice_mut()?;
        work::brief(py, batch.rows(), || Ok(self.0.most_probable(batch, out)?))?;
        Ok(classes)
    }

    /// For each of the model's supplied members, its place among these names.
    fn match_members(&self, names: Vec<String>) -> Result<Vec<usize>> {
        Ok(self.0.match_members(&names)?)
    }

    /// What `decifuse inspect --json` prints.
    fn summary(&self) -> Result<String> {
        Ok(serde_json::to_string(&self.0.overview(keyword))?)
    }

    #[getter]
    fn label_type(&self) -> String {
        self.0.classes().label_type().to_string()
    }

    #[getter]
    fn needs_features(&self) -> bool {
        self.0.needs_features()
    }

    #[getter]
    fn takes_features(&self) -> bool {
        self.0.encoder().is_some()
    }

    #[getter]
    fn needs_profiles(&self) -> bool {
        !self.0.supplied_members().is_empty()
    }
}
