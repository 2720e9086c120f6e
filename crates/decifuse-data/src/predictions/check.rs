//! Checks that rows are probabilities, and makes them sum to 1.

use crate::ErrorKind;

/// What rounding may leave of `1 - p`, below zero, or of a sum, beside one.
pub(super) const ROUNDING: f32 = 1e-6;

/// Whether `sum` is 1 or 100, allowing for `classes` values rounded to two decimals.
#[inline]
pub(super) fn is_total(sum: f32, classes: usize) -> bool {
    let tolerance = (0.011 + 0.005 * classes as f32).min(0.1);
    ((sum - 1.0).abs() <= tolerance) | ((sum - 100.0).abs() <= 100.0 * tolerance)
}

/// Normalises each row of `values` in place, or gives the first that is no distribution.
pub(super) fn normalise(values: &mut [f32], classes: usize) -> Result<(), (usize, ErrorKind)> {
    // With the length known, the compiler works on several rows at once.
    let are_exact = match classes {
        2 => is_exact(values, values.as_chunks::<2>().0),
        3 => is_exact(values, values.as_chunks::<3>().0),
        4 => is_exact(values, values.as_chunks::<4>().0),
        _ => is_exact(values, values.chunks_exact(classes)),
    };
    if are_exact {
        return Ok(());
    }
    for (index, row) in values.chunks_exact_mut(classes).enumerate() {
        if is_exact(row, [&*row]) {
            continue;
        }
        if let Some(value) = row.iter().find(|value| !(-ROUNDING..f32::INFINITY).contains(*value)) {
            return Err((index, ErrorKind::NotProbability(value.to_string())));
        }
        row.iter_mut().for_each(|value| *value = value.max(0.0));
        let sum = sum(row);
        if !is_total(sum, classes) {
            return Err((index, ErrorKind::RowSum(sum)));
        }
        if (sum - 1.0).abs() > ROUNDING || row.iter().any(|&value| value > 1.0) {
            row.iter_mut().for_each(|value| *value /= sum);
        }
    }
    Ok(())
}

/// Whether every row is right as it is, which is the usual case.
#[inline(always)]
fn is_exact(values: &[f32], rows: impl IntoIterator<Item = impl AsRef<[f32]>>) -> bool {
    let mut inexact = 0;
    for row in rows {
        inexact |= u32::from((sum(row.as_ref()) - 1.0).abs() > ROUNDING);
    }
    // Only from 0 to 1 are both a float's bits, and the distance up to those of 1, positive.
    let signs = values.iter().fold(0, |signs, value| {
        signs | value.to_bits() | 1_f32.to_bits().wrapping_sub(value.to_bits())
    });
    inexact == 0 && signs >> 31 == 0
}

#[inline(always)]
fn sum(row: &[f32]) -> f32 {
    let (blocks, rest) = row.as_chunks::<8>();
    let mut sum = -0.0;
    if !blocks.is_empty() {
        let mut lanes = [0.0; 8];
        for block in blocks {
            for lane in 0..8 {
                lanes[lane] += block[lane];
            }
        }
        let [a, b, c, d, e, f, g, h] = lanes;
        sum = ((a + e) + (c + g)) + ((b + f) + (d + h));
    }
    for value in rest {
        sum += value;
    }
    sum
}
