//! A symmetric matrix that is built from outer products and then solved: the Hessian of `primal`.

use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};
use fearless_simd_macros::simd;

/// Outer products that share one pass over the matrix, and also the width of a vector.
const BLOCK: usize = 8;

/// Only the lower triangle has meaning. Zeros pad the size to whole blocks.
#[derive(Clone)]
pub(super) struct Symmetric {
    padded: usize,
    values: Vec<f64>,
}

impl Symmetric {
    pub fn zeros(size: usize) -> Self {
        let padded = size.next_multiple_of(BLOCK);
        Self { padded, values: vec![0.0; padded * padded] }
    }

    /// Adds each row's outer product times its factor, each row being followed by a 1.
    pub fn add_outer_products(&mut self, rows: &[(&[f32], f64)]) {
        let mut block = vec![0.0; BLOCK * self.padded];
        for rows in rows.chunks(BLOCK) {
            let mut factors = [0.0; BLOCK];
            for (at, (vector, &(row, factor))) in
                block.chunks_exact_mut(self.padded).zip(rows).enumerate()
            {
                vector.iter_mut().zip(row).for_each(|(slot, &value)| *slot = value.into());
                (vector[row.len()], factors[at]) = (1.0, factor);
            }
            let lines = &mut self.values[..(rows[0].0.len() + 1) * self.padded];
            dispatch!(level(), simd => add_block(simd, lines, &block, factors));
        }
    }

    /// Replaces `vector` by the solution of this matrix plus `diagonal`, which together are
    /// positive definite. Elimination runs from the last row, a block at a time.
    pub fn solve(&self, diagonal: impl Fn(usize) -> f64, vector: &mut [f64]) {
        let (mut values, padded) = (self.values.clone(), self.padded);
        (0..vector.len()).for_each(|at| values[at * padded + at] += diagonal(at));
        for start in (0..padded).step_by(BLOCK).rev() {
            let (above, block) = values[..(start + BLOCK) * padded].split_at_mut(start * padded);
            let mut factors = [0.0; BLOCK];
            for last in (start..vector.len().min(start + BLOCK)).rev() {
                let (before, pivot) = block.split_at_mut((last - start) * padded);
                let factor = -1.0 / pivot[last];
                for (at, line) in (start..).zip(before.chunks_exact_mut(padded)) {
                    add_multiple(&mut line[..=at], pivot, factor * pivot[at]);
                }
                let scaled = factor * vector[last];
                add_multiple(&mut vector[..last], pivot, scaled);
                factors[last - start] = factor;
            }
            dispatch!(level(), simd => add_block(simd, above, block, factors));
        }
        for (at, line) in values.chunks_exact(padded).take(vector.len()).enumerate() {
            vector[at] = (vector[at] - dot(&line[..at], vector)) / line[at];
        }
    }
}

/// Adds the outer product of each vector in `block`, times its factor, to the first lines.
#[simd]
fn add_block<S: Simd>(simd: S, lines: &mut [f64], block: &[f64], factors: [f64; BLOCK]) {
    let padded = block.len() / BLOCK;
    for (at, line) in lines.chunks_exact_mut(padded).enumerate() {
        let line = &mut line.as_chunks_mut::<BLOCK>().0[..=at / BLOCK];
        let mut terms = [(&[][..], 0.0); BLOCK];
        for (index, term) in terms.iter_mut().enumerate() {
            let vector = &block[index * padded..];
            *term = (&vector.as_chunks::<BLOCK>().0[..line.len()], factors[index] * vector[at]);
        }
        for (part, cells) in line.iter_mut().enumerate() {
            let mut sum = f64x8::load_array_ref(simd, cells);
            for (vector, scale) in terms {
                sum = f64x8::load_array_ref(simd, &vector[part]).mul_add(scale, sum);
            }
            sum.store_array(cells);
        }
    }
}

#[inline(always)]
pub(super) fn add_multiple(sums: &mut [f64], values: &[f64], factor: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

pub(super) fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}
