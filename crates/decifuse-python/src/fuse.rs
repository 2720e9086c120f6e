use decifuse::{Method, Profiles};
use numpy::{PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use crate::error::Result;
use crate::profiles::{Array, batch, members};
use crate::work;

/// `combiner` is a name, or a JSON table with parameters. `skipped` has rows, each with a member that
/// has no say in it.
#[pyfunction]
#[pyo3(signature = (arrays, combiner, skipped = Vec::new()))]
pub fn fuse<'py>(
    py: Python<'py>,
    arrays: Vec<Array<'py>>,
    combiner: &str,
    skipped: Vec<(usize, usize)>,
) -> Result<Bound<'py, PyArray2<f32>>> {
    let method: Method = if combiner.starts_with('{') {
        serde_json::from_str(combiner)?
    } else {
        combiner.parse()?
    };
    let batch = batch(&arrays)?;
    let classes = batch.classes();
    let fuser = method.fixed(batch.members(), classes)?;

    let fused = PyArray2::zeros(py, [batch.rows(), classes], false);
    let mut borrowed = fused.readwrite();
    let probabilities = borrowed.as_slice_mut()?;
    if skipped.is_empty() {
        work::brief(py, batch.rows(), || Ok(fuser.fuse(batch, probabilities)?))?;
    } else {
        let values = members(&arrays)?.0;
        work::brief(py, batch.rows(), || {
            Ok(method.fuse_skipping(&Profiles::new(values, classes)?, &skipped, probabilities)?)
        })?;
    }
    Ok(fused)
}
