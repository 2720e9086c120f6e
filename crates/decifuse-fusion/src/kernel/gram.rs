//! The products of a few long vectors, pair by pair.

use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;
use ndarray::Array2;

use super::LANES;

/// The vectors on each side of a square of pairs that share their loads.
const SIDE: usize = 4;

/// Adds each pair's dot product to `products`. `vectors` holds one for each of its rows.
///
/// A general matrix product spends most of its time packing when there are so few rows.
pub fn add(vectors: &[f32], products: &mut Array2<f64>) {
    dispatch!(level(), simd => add_squares(simd, vectors, products));
}

#[simd]
fn add_squares<S: Simd>(simd: S, vectors: &[f32], products: &mut Array2<f64>) {
    let count = products.nrows();
    let length = vectors.len() / count;
    let side = |first: usize| -> [&[f32]; SIDE] {
        std::array::from_fn(|at| &vectors[(first + at).min(count - 1) * length..][..length])
    };
    for top in (0..count).step_by(SIDE) {
        for left in (0..=top).step_by(SIDE) {
            let (rows, columns) = (side(top), side(left));
            // Only 512-bit registers can hold the sums of a whole square.
            let mut square = [[0.0; SIDE]; SIDE];
            if S::f32s::LEN == LANES {
                square = strip(simd, rows, columns, length);
            } else {
                for (out, row) in square.iter_mut().zip(rows).take(count - top) {
                    [*out] = strip(simd, [row], columns, length);
                }
            }
            for row in top..count.min(top + SIDE) {
                for column in left..(row + 1).min(left + SIDE) {
                    products[(row, column)] += f64::from(square[row - top][column - left]);
                    products[(column, row)] = products[(row, column)];
                }
            }
        }
    }
}

#[inline(always)]
fn strip<S: Simd, const ROWS: usize>(
    simd: S,
    rows: [&[f32]; ROWS],
    columns: [&[f32]; SIDE],
    length: usize,
) -> [[f32; SIDE]; ROWS] {
    let mut sums = [[f32x16::splat(simd, 0.0); SIDE]; ROWS];
    let whole = length / LANES * LANES;
    for start in (0..whole).step_by(LANES) {
        for (sums, row) in sums.iter_mut().zip(rows) {
            let row = f32x16::from_slice(simd, &row[start..start + LANES]);
            for (sum, column) in sums.iter_mut().zip(columns) {
                *sum = row.mul_add(f32x16::from_slice(simd, &column[start..start + LANES]), *sum);
            }
        }
    }
    let mut strip = [[0.0; SIDE]; ROWS];
    for (at, row) in rows.into_iter().enumerate() {
        for ((out, sum), column) in strip[at].iter_mut().zip(sums[at]).zip(columns) {
            let rest = row[whole..].iter().zip(&column[whole..]).map(|(a, b)| a * b);
            *out = sum.reduce_sum() + rest.sum::<f32>();
        }
    }
    strip
}
