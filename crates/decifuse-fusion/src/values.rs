//! A member's rows as the caller holds them, and how they become checked `f32`.

use std::borrow::Cow;
use std::ops::Range;

use decifuse_numeric::probability::{self, Fault};
use decifuse_numeric::simd::level;
use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use crate::kernel::{BLOCK_VALUES, LANES, prefetch};
use crate::{Error, Result};

/// One member's rows, one after another, not yet checked.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    /// In single precision.
    F32(&'a [f32]),
    /// In double precision.
    F64(&'a [f64]),
}

impl<'a> Values<'a> {
    /// The number of rows that every one of `members` holds.
    #[inline]
    pub(crate) fn rows(members: &[Self], classes: usize) -> Result<usize> {
        if classes < 2 {
            return Err(Error::TooFewClasses { classes });
        }
        let expected = members.first().ok_or(Error::NoMembers)?.len() / classes;
        for (member, values) in members.iter().map(Self::len).enumerate() {
            if values == expected * classes {
                continue;
            }
            return Err(match values % classes {
                0 => Error::UnequalRows { member, rows: values / classes, expected },
                _ => Error::PartialRow { member, values, classes },
            });
        }
        Ok(expected)
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
        }
    }

    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::F32(values) => Self::F32(&values[range]),
            Self::F64(values) => Self::F64(&values[range]),
        }
    }

    /// The buffer itself, if it can be used as it stands.
    pub(crate) fn as_probabilities(self, classes: usize) -> Option<&'a [f32]> {
        match self {
            Self::F32(values) if probability::are_exact(values, classes) => Some(values),
            _ => None,
        }
    }

    /// Writes the rows as probabilities, or gives the first faulty row.
    pub(crate) fn convert(self, classes: usize, out: &mut [f32]) -> Result<(), (usize, Fault)> {
        match self {
            Self::F32(values) => out.copy_from_slice(values),
            Self::F64(values) => dispatch!(level(), simd => narrow(simd, values, out)),
        }
        probability::mend(out, classes)
    }

    /// The rows as probabilities, borrowed if they can be.
    #[inline]
    pub(crate) fn checked(self, classes: usize) -> Result<Cow<'a, [f32]>, (usize, Fault)> {
        if let Some(values) = self.as_probabilities(classes) {
            return Ok(values.into());
        }
        let mut out = vec![0.0; self.len()];
        self.convert(classes, &mut out).map(|()| out.into())
    }
}

impl<'a> From<&'a [f32]> for Values<'a> {
    fn from(values: &'a [f32]) -> Self {
        Self::F32(values)
    }
}

impl<'a> From<&'a [f64]> for Values<'a> {
    fn from(values: &'a [f64]) -> Self {
        Self::F64(values)
    }
}

impl<'a, T> From<&'a Vec<T>> for Values<'a>
where
    &'a [T]: Into<Self>,
{
    fn from(values: &'a Vec<T>) -> Self {
        values.as_slice().into()
    }
}

#[simd]
fn narrow<S: Simd>(_: S, values: &[f64], out: &mut [f32]) {
    let ((vectors, rest), (outs, out_rest)) =
        (values.as_chunks::<LANES>(), out.as_chunks_mut::<LANES>());
    for (out, vector) in outs.iter_mut().zip(vectors) {
        prefetch(vector, BLOCK_VALUES);
        *out = vector.map(|value| value as f32);
    }
    out_rest.iter_mut().zip(rest).for_each(|(out, &value)| *out = value as f32);
}
