//! What counts as a row of probabilities, wherever one comes from.
//!
//! Each row is judged alone, so its fate does not depend on how a file is cut into batches.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, mask32x16};
use fearless_simd_macros::simd;

use crate::packed::LANES;
use crate::simd::{level, prefetch};
use crate::tiles;

/// A row whose sum is this near to one is used as it stands.
const EXACT: f64 = 1e-4;
/// Stricter, so that the quick scan and `divisor` agree however their sums are rounded.
const SURELY_EXACT: f32 = 5e-5;
/// What `1 - a - b` can leave below zero.
const NEGATIVE_NOISE: f64 = -1e-6;
/// How many values ahead the scan asks for memory.
const READ_AHEAD: usize = 4096;

/// Why a row is not a probability vector.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// It holds this NaN or infinity.
    #[error("{0} is not a probability; fill in or remove the row")]
    NotFinite(f32),
    /// It holds this negative value.
    #[error("{0} is negative; if these are logits or log-probabilities, apply a softmax first")]
    Negative(f32),
    /// It has this sum.
    #[error(
        "the values sum to {0:.4}, which is neither about 1 nor about 100; \
         give a probability for every class (for logits, apply a softmax first)"
    )]
    Sum(f64),
}

/// Whether every row can surely be used as it stands, which is the usual case and quick to tell.
pub fn are_exact(values: &[f32], classes: usize) -> bool {
    dispatch!(level(), simd => scan(simd, values, classes))
}

/// Turns percentages into fractions and rescales rounded rows, or gives the first faulty row.
pub fn mend(values: &mut [f32], classes: usize) -> Result<(), (usize, Fault)> {
    if are_exact(values, classes) {
        return Ok(());
    }
    for (index, row) in values.chunks_exact_mut(classes).enumerate() {
        let divisor = divisor(row).map_err(|fault| (index, fault))?;
        row.iter_mut().for_each(|value| *value = (f64::from(*value).max(0.0) / divisor) as f32);
    }
    Ok(())
}

/// Whether `sum` is 1 or 100, allowing for `classes` values that were rounded to two decimals.
#[inline]
pub fn is_total(sum: f64, classes: usize) -> bool {
    let slack = (0.011 + 0.005 * classes as f64).min(0.1 + EXACT);
    (sum / whole(sum) - 1.0).abs() <= slack
}

fn whole(sum: f64) -> f64 {
    if sum > 10.0 { 100.0 } else { 1.0 }
}

/// What to divide a row by.
#[inline]
fn divisor(row: &[f32]) -> Result<f64, Fault> {
    let mut sum = 0.0;
    for &value in row {
        match f64::from(value) {
            wide if !wide.is_finite() => return Err(Fault::NotFinite(value)),
            wide if wide < NEGATIVE_NOISE => return Err(Fault::Negative(value)),
            wide => sum += wide,
        }
    }
    match whole(sum) {
        whole if (sum - whole).abs() <= EXACT * whole => Ok(whole),
        _ if is_total(sum, row.len()) => Ok(sum),
        _ => Err(Fault::Sum(sum)),
    }
}

#[simd]
fn scan<S: Simd>(simd: S, values: &[f32], classes: usize) -> bool {
    let tiled = if (2..LANES).contains(&classes) { tiles::whole(values.len(), classes) } else { 0 };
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
            prefetch(vector, READ_AHEAD);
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
        prefetch(rows, READ_AHEAD);
        tiles::load(simd, rows, tile);
        let (mut sum, mut low) = (tile[0], tile[0]);
        for &class in &tile[1..] {
            (sum, low) = (sum + class, low.min(class));
        }
        (least, exact) = (least.min(low), exact & (sum - 1.0).abs().simd_le(SURELY_EXACT));
    }
    (least, exact)
}
