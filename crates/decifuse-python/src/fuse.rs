use decifuse::Method;
use numpy::{PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use crate::error::Result;
use crate::profiles::{Array, batch};
use crate::work;

/// `combiner` is a name, or a JSON table with parameters.
#[pyfunction]
pub fn fuse<'py>(
    py: Python<'py>,
    arrays: Vec<Array<'py>>,
    combiner: &str,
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
    work::brief(py, batch.rows(), || Ok(fuser.fuse(batch, probabilities)?))?;
    Ok(fused)
}
