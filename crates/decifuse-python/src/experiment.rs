use std::path::PathBuf;
use std::sync::Arc;

use decifuse_experiment::report::Report;
use decifuse_experiment::{Experiment, RemoteFits};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::Result;
use crate::work;

#[pyclass(frozen, module = "decifuse._native")]
pub struct Run(Arc<decifuse_experiment::Run>);

type Shipped<'py> = (String, Bound<'py, PyBytes>, Vec<u128>);

#[pymethods]
impl Run {
    /// The experiment is a file, or else its keys in JSON.
    #[new]
    fn new(py: Python<'_>, file: Option<PathBuf>, json: &str, out: PathBuf) -> Result<Self> {
        let experiment = file.map_or_else(|| Experiment::from_json(json), Experiment::read)?;
        work::long(py, |_| Ok(Self(decifuse_experiment::Run::new(experiment, out)?.into())))
    }

    fn remote_fits<'py>(&self, py: Python<'py>) -> Result<Vec<Shipped<'py>>> {
        let remote_fits = work::long_borrowing(py, |_| Ok(self.0.remote_fits()?))?;
        Ok(remote_fits
            .into_iter()
            .map(|each| (each.settings, PyBytes::new(py, &each.data), each.keys))
            .collect())
    }

    fn store(&self, py: Python<'_>, key: u128, entry: &[u8]) -> Result<()> {
        Ok(py.detach(|| self.0.store(key, entry))?)
    }

    /// The results as JSON, the answer, and the score table.
    fn finish(&self, py: Python<'_>) -> Result<(String, Vec<String>, String)> {
        let run = self.0.clone();
        work::long(py, move |stop| {
            let results = run.finish(&*stop)?;
            let report = Report::new(&results)?;
            Ok((
                serde_json::to_string(&results)?,
                report.answer(),
                report.score_table().to_string(),
            ))
        })
    }
}

#[pyfunction]
pub fn fit_remote<'py>(
    py: Python<'py>,
    settings: String,
    data: &[u8],
    key: u128,
) -> Result<Bound<'py, PyBytes>> {
    let data = data.to_vec();
    Ok(PyBytes::new(
        py,
        &work::long(py, move |stop| Ok(RemoteFits::fit(&settings, data, key, &*stop)?))?,
    ))
}
