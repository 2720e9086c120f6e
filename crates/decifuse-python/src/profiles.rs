//! NumPy arrays as members' probabilities, without a copy.

use decifuse::fusion::{Batch, Values};
use numpy::{PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::error::{Result, invalid};

/// A C-ordered array of `[rows, classes]` for one member, or of `[members, rows, classes]`.
pub enum Array<'py> {
    F32(PyReadonlyArrayDyn<'py, f32>),
    F64(PyReadonlyArrayDyn<'py, f64>),
}

impl<'py> FromPyObject<'_, 'py> for Array<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        // A failed cast makes no exception, which would take as long as fusing one sample.
        match object.cast::<PyArrayDyn<f32>>() {
            Ok(array) => Ok(Self::F32(array.try_readonly()?)),
            Err(_) => Ok(Self::F64(object.extract()?)),
        }
    }
}

/// The members' values, to be checked as they are fused.
pub fn batch<'a>(arrays: &'a [Array<'_>]) -> Result<Batch<'a>> {
    let (members, classes) = members(arrays)?;
    Ok(Batch::unchecked(members, classes)?)
}

/// Each member's unchecked values, and the number of classes.
pub fn members<'a>(arrays: &'a [Array<'_>]) -> Result<(Vec<Values<'a>>, usize)> {
    let (mut members, mut first) = (Vec::new(), None);
    for array in arrays {
        let shape = match array {
            Array::F32(array) => array.shape(),
            Array::F64(array) => array.shape(),
        };
        let (count, size) = match *shape {
            [rows, classes] => (1, [rows, classes]),
            [count, rows, classes] => (count, [rows, classes]),
            _ => {
                return Err(invalid(format!(
                    "a member's probabilities must have the shape (rows, classes), not {shape:?}"
                )));
            }
        };
        let expected = *first.get_or_insert(size);
        if size != expected {
            return Err(invalid(format!(
                "member {} has the shape {size:?}, but member 0 has {expected:?}",
                members.len()
            )));
        }
        let span = |member: usize| member * size[0] * size[1]..(member + 1) * size[0] * size[1];
        match array {
            Array::F32(array) => {
                let values = array.as_slice()?;
                members.extend((0..count).map(|member| Values::F32(&values[span(member)])));
            }
            Array::F64(array) => {
                let values = array.as_slice()?;
                members.extend((0..count).map(|member| Values::F64(&values[span(member)])));
            }
        }
    }
    Ok((members, first.map_or(0, |[_, classes]| classes)))
}
