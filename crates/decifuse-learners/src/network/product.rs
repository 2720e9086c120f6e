//! The product of two dense matrices, for small ones whose rows are whole vectors.

use decifuse_numeric::packed::{LANES, Lanes};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

/// A matrix with any steps between its rows and between its columns, so that it may be a transpose.
#[derive(Clone, Copy)]
pub(super) struct Strided<'a> {
    pub values: &'a [Lanes],
    pub steps: [usize; 2],
}

/// Overwrites `out` with `left · right`. The rows of `right` and `out` have `width` vectors. Each
/// sum runs in one order, whatever rows it is computed with.
#[inline(always)]
pub(super) fn multiply<S: Simd>(
    simd: S,
    left: Strided,
    right: &[Lanes],
    width: usize,
    out: &mut [Lanes],
) {
    // Only 512-bit registers can hold sixteen sums.
    match (S::f32s::LEN == LANES, width.is_multiple_of(4)) {
        (true, true) => by_tiles::<S, 4, 4>(simd, left, right, width, out),
        (true, false) => by_tiles::<S, 8, 1>(simd, left, right, width, out),
        (false, _) => by_tiles::<S, 4, 1>(simd, left, right, width, out),
    }
}

#[inline(always)]
fn by_tiles<S: Simd, const ROWS: usize, const WIDTH: usize>(
    simd: S,
    left: Strided,
    right: &[Lanes],
    width: usize,
    out: &mut [Lanes],
) {
    let rows = out.len() / width;
    let tiled = rows - rows % ROWS;
    for column in (0..width).step_by(WIDTH) {
        for row in (0..tiled).step_by(ROWS) {
            tile::<S, ROWS, WIDTH>(simd, left, right, width, [row, column], out);
        }
        for row in tiled..rows {
            tile::<S, 1, WIDTH>(simd, left, right, width, [row, column], out);
        }
    }
}

#[inline(always)]
fn tile<S: Simd, const ROWS: usize, const WIDTH: usize>(
    simd: S,
    left: Strided,
    right: &[Lanes],
    width: usize,
    [row, column]: [usize; 2],
    out: &mut [Lanes],
) {
    let [down, across] = left.steps;
    let values = &Lanes::flat(left.values)[row * down..];
    let length = values.len() - (ROWS - 1) * down;
    let rows: [&[f32]; ROWS] = std::array::from_fn(|at| &values[at * down..][..length]);
    let (mut sums, mut inner) = ([[f32x16::splat(simd, 0.0); WIDTH]; ROWS], 0);
    for right in right.chunks_exact(width) {
        let right = &right[column..][..WIDTH];
        for (sums, row) in sums.iter_mut().zip(rows) {
            let value = row[inner];
            for (sum, lanes) in sums.iter_mut().zip(right) {
                *sum = lanes.load(simd).mul_add(value, *sum);
            }
        }
        inner += across;
    }
    for (row, sums) in (row..).zip(sums) {
        for (out, sum) in out[row * width + column..][..WIDTH].iter_mut().zip(sums) {
            out.store(sum);
        }
    }
}
