//! Makes sure that each row of a member is a probability vector.
//!
//! Each row is judged alone, so its fate does not depend on how a file is cut into batches.

use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, mask32x16};
use fearless_simd_macros::simd;

use crate::kernel::{BLOCK_VALUES, LANES, prefetch, tiles};
use crate::{Error, Fault, Result, Values};

/// A row whose sum is this near to one is used as it stands.
const EXACT: f64 = 1e-4;
/// Stricter, so that the quick scan and `mend` agree however their sums are rounded.
const SURELY_EXACT: f32 = 5e-5;
/// What `1 - a - b` can leave below zero.
const NEGATIVE_NOISE: f64 = -1e-6;

/// The member's own buffer, if it can be used as it stands.
pub fn borrow(values: Values<'_>, classes: usize) -> Option<&[f32]> {
    match values {
        Values::F32(values) if are_exact(values, classes) => Some(values),
        _ => None,
    }
}

/// Writes the member's rows as probabilities.
pub fn convert(values: Values, classes: usize, out: &mut [f32], origin: Origin) -> Result<()> {
    match values {
        Values::F32(values) => mend_rows(values, classes, out, origin),
        Values::F64(values) => {
            dispatch!(level(), simd => narrow(simd, values, out));
            if are_exact(out, classes) { Ok(()) } else { mend_rows(values, classes, out, origin) }
        }
    }
}

/// [`convert`] into a new buffer.
pub fn converted(values: Values, classes: usize, member: usize) -> Result<Vec<f32>> {
    let mut out = vec![0.0; values.len()];
    convert(values, classes, &mut out, Origin { member, first_row: 0 })?;
    Ok(out)
}

/// Where a run of rows comes from, for errors.
#[derive(Clone, Copy)]
pub struct Origin {
    pub member: usize,
    pub first_row: usize,
}

fn are_exact(values: &[f32], classes: usize) -> bool {
    dispatch!(level(), simd => scan(simd, values, classes))
}

#[simd]
fn scan<S: Simd>(simd: S, values: &[f32], classes: usize) -> bool {
    let tiled = if classes < LANES { tiles::whole(values.len(), classes) } else { 0 };
    let zero = f32x16::splat(simd, 0.0);
    let (mut least, mut exact) = (zero, zero.simd_eq(zero));
    if tiled > 0 {
        let (pair, many) = (&mut [zero; 2], &mut [zero; LANES]);
        (least, exact) = match classes {
            2 => scan_tiles(simd, &values[..tiled], pair),
            _ => scan_tiles(simd, &values[..tiled], &mut many[..classes]),
        };
    }
    let mut exact = exact.all_true();
    for row in values[tiled..].chunks_exact(classes) {
        let (vectors, rest) = row.as_chunks::<LANES>();
        let (mut sums, mut low) = (zero, zero);
        for vector in vectors {
            prefetch(vector, BLOCK_VALUES);
            let vector = f32x16::load_array_ref(simd, vector);
            (sums, low) = (sums + vector, low.min(vector));
        }
        least = least.min(low);
        let mut sum = if vectors.is_empty() { 0.0 } else { sums.reduce_sum() };
        for &value in rest {
            sum += value;
            exact &= value >= 0.0;
        }
        exact &= (sum - 1.0).abs() <= SURELY_EXACT;
    }
    exact && least.simd_ge(0.0).all_true()
}

/// Returns the least value in each lane, and whether all its rows sum to one.
#[inline(always)]
fn scan_tiles<S: Simd>(
    simd: S,
    values: &[f32],
    tile: &mut [f32x16<S>],
) -> (f32x16<S>, mask32x16<S>) {
    let (mut least, mut exact) = (f32x16::splat(simd, 0.0), mask32x16::splat(simd, true));
    for rows in values.chunks_exact(LANES * tile.len()) {
        prefetch(rows, BLOCK_VALUES);
        tiles::load(simd, rows, tile);
        let (mut sum, mut low) = (tile[0], tile[0]);
        for &class in &tile[1..] {
            (sum, low) = (sum + class, low.min(class));
        }
        (least, exact) = (least.min(low), exact & (sum - 1.0).abs().simd_le(SURELY_EXACT));
    }
    (least, exact)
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

fn mend_rows<T: Copy + Into<f64>>(
    values: &[T],
    classes: usize,
    out: &mut [f32],
    Origin { member, first_row }: Origin,
) -> Result<()> {
    // Rounding to two decimals moves each value by up to 0.005.
    let slack = (0.005 * classes as f64).clamp(0.02, 0.1) + EXACT;
    let rows = values.chunks_exact(classes).zip(out.chunks_exact_mut(classes));
    for (row, (values, out)) in (first_row..).zip(rows) {
        mend(values, slack, out).map_err(|fault| Error::NotProbabilities { member, row, fault })?;
    }
    Ok(())
}

/// Turns percentages into fractions, and rescales a row that was rounded.
#[inline]
fn mend<T: Copy + Into<f64>>(row: &[T], slack: f64, out: &mut [f32]) -> Result<(), Fault> {
    let mut sum = 0.0;
    for &value in row {
        match value.into() {
            value if !value.is_finite() => return Err(Fault::NotFinite(value)),
            value if value < NEGATIVE_NOISE => return Err(Fault::Negative(value)),
            value => sum += value,
        }
    }
    let whole = if sum > 10.0 { 100.0 } else { 1.0 };
    let divisor = match (sum - whole).abs() {
        gap if gap <= EXACT * whole => whole,
        gap if gap <= slack * whole => sum,
        _ => return Err(Fault::Sum(sum)),
    };
    for (out, &value) in out.iter_mut().zip(row) {
        *out = (value.into().max(0.0) / divisor) as f32;
    }
    Ok(())
}
