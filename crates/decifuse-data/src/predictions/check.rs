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
    let is_exact = match classes {
        2 => is_exact(values, 2),
        3 => is_exact(values, 3),
        4 => is_exact(values, 4),
        _ => is_exact(values, classes),
    };
    if is_exact {
        return Ok(());
    }
    for (index, row) in values.chunks_exact_mut(classes).enumerate() {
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

/// Whether every row is right as it is, which is the usual case. There is no branch to mispredict.
#[inline(always)]
fn is_exact(values: &[f32], classes: usize) -> bool {
    let in_range = values.iter().fold(true, |all, &value| all & (0.0..=1.0).contains(&value));
    in_range
        & values
            .chunks_exact(classes)
            .fold(true, |all, row| all & ((sum(row) - 1.0).abs() <= ROUNDING))
}

#[inline(always)]
fn sum(row: &[f32]) -> f32 {
    let (blocks, rest) = row.as_chunks::<8>();
    let rest: f32 = rest.iter().sum();
    if blocks.is_empty() {
        return rest;
    }
    let add =
        |lanes: [f32; 8], block: &[f32; 8]| std::array::from_fn(|lane| lanes[lane] + block[lane]);
    let [a, b, c, d, e, f, g, h] = blocks.iter().fold([0.0; 8], add);
    ((a + e) + (c + g)) + ((b + f) + (d + h)) + rest
}
