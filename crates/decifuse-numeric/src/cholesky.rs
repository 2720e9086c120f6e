//! Building and solving symmetric positive definite systems.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};
use fearless_simd_macros::simd;
use ndarray::ArrayView1;

use crate::simd::level;

/// Outer products that share one pass over a matrix, and also the length of a vector.
const BLOCK: usize = 8;

/// The lower triangle `L` for which `L Lᵀ` is a given matrix.
#[derive(Clone, Debug)]
pub struct Cholesky {
    /// Each line is a column of `L`.
    columns: Symmetric,
}

impl Cholesky {
    /// Factors a row-major `[width, width]` matrix, of which only the lower triangle is read.
    /// Gives `None` unless it is positive definite.
    pub fn new(lower: Vec<f64>, width: usize) -> Option<Self> {
        if width == 0 || width.checked_mul(width) != Some(lower.len()) {
            return None;
        }
        let mut matrix = Symmetric::zeros(width);
        for (row, values) in lower.chunks_exact(width).enumerate() {
            let column = matrix.values[row..].iter_mut().step_by(matrix.stride);
            column.zip(&values[..=row]).for_each(|(cell, &value)| *cell = value);
        }
        matrix.factor(|_| 0.0)
    }

    /// The logarithm of the matrix's determinant.
    pub fn ln_determinant(&self) -> f64 {
        self.columns.lines().map(|column| 2.0 * column[0].ln()).sum()
    }

    /// Multiplies `width` values by the inverse of `L`.
    pub fn whiten(&self, values: &mut [f64]) {
        for (at, column) in self.columns.lines().enumerate() {
            let solved = values[at] / column[0];
            values[at] = solved;
            if solved != 0.0 {
                subtract(&mut values[at + 1..], &column[1..], solved);
            }
        }
    }

    /// Multiplies `width` values by the inverse of the matrix.
    pub fn solve(&self, values: &mut [f64]) {
        self.whiten(values);
        for (at, column) in self.columns.lines().enumerate().rev() {
            let known = ArrayView1::from(&column[1..])
                .dot(&ArrayView1::from(&values[at + 1..at + column.len()]));
            values[at] = (values[at] - known) / column[0];
        }
    }
}

/// A symmetric matrix that is built up from outer products.
#[derive(Clone, Debug)]
pub struct Symmetric {
    width: usize,
    /// The width, in whole blocks.
    stride: usize,
    /// Only the upper triangle has meaning.
    values: Vec<f64>,
}

impl Symmetric {
    /// A `[width, width]` matrix of zeros.
    pub fn zeros(width: usize) -> Self {
        let stride = width.next_multiple_of(BLOCK).max(BLOCK);
        Self { width, stride, values: vec![0.0; stride * stride] }
    }

    /// Adds each row's outer product with itself, times its factor. Ones fill out a short row, as
    /// the feature of an intercept.
    pub fn add_outer_products(&mut self, rows: &[(&[f32], f64)]) {
        let mut block = vec![1.0; BLOCK * self.stride];
        for rows in rows.chunks(BLOCK) {
            let mut factors = [0.0; BLOCK];
            for (at, (vector, &(row, factor))) in
                block.chunks_exact_mut(self.stride).zip(rows).enumerate()
            {
                vector[row.len().min(self.width)..].fill(1.0);
                vector.iter_mut().zip(row).for_each(|(slot, &value)| *slot = value.into());
                factors[at] = factor;
            }
            let lines = &mut self.values[..self.width * self.stride];
            dispatch!(level(), simd => add_block(simd, lines, 0, &block, factors));
        }
    }

    /// Factors the sum of this matrix and a diagonal, unless that is not positive definite.
    pub fn factor(mut self, diagonal: impl Fn(usize) -> f64) -> Option<Cholesky> {
        let Self { width, stride, .. } = self;
        for start in (0..width).step_by(BLOCK) {
            let (block, below) = self.values[start * stride..].split_at_mut(BLOCK * stride);
            let end = width.min(start + BLOCK);
            for at in start..end {
                let (pivot, rest) = block[(at - start) * stride..].split_at_mut(stride);
                pivot[at] += diagonal(at);
                let scale = Some(pivot[at].sqrt()).filter(|root| root.is_normal())?.recip();
                pivot[at..width].iter_mut().for_each(|value| *value *= scale);
                for (row, line) in (at + 1..end).zip(rest.chunks_exact_mut(stride)) {
                    subtract(&mut line[row..width], &pivot[row..], pivot[row]);
                }
            }
            let lines = &mut below[..(width - end) * stride];
            dispatch!(level(), simd => add_block(simd, lines, end, block, [-1.0; BLOCK]));
        }
        Some(Cholesky { columns: self })
    }

    /// Each line, from the diagonal on.
    fn lines(&self) -> impl DoubleEndedIterator<Item = &[f64]> + ExactSizeIterator {
        (0..self.width).map(|at| &self.values[at * self.stride..][at..self.width])
    }
}

/// Adds the outer product of each vector in `block`, times its factor, to the lines from `first`.
#[simd]
fn add_block<S: Simd>(
    simd: S,
    lines: &mut [f64],
    first: usize,
    block: &[f64],
    factors: [f64; BLOCK],
) {
    let stride = block.len() / BLOCK;
    for (at, line) in (first..).zip(lines.chunks_exact_mut(stride)) {
        let line = &mut line.as_chunks_mut::<BLOCK>().0[at / BLOCK..];
        let mut terms = [(&[][..], 0.0); BLOCK];
        for (index, term) in terms.iter_mut().enumerate() {
            let vector = &block[index * stride..];
            let parts = &vector.as_chunks::<BLOCK>().0[at / BLOCK..][..line.len()];
            *term = (parts, factors[index] * vector[at]);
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

fn subtract(from: &mut [f64], values: &[f64], factor: f64) {
    from.iter_mut().zip(values).for_each(|(from, value)| *from -= factor * value);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solves_a_definite_system_and_refuses_others() {
        let factor = Cholesky::new(vec![4.0, 2.0, 2.0, 10.0], 2).unwrap();
        let mut values = [8.0, 22.0];
        factor.solve(&mut values);
        assert_eq!(values, [1.0, 2.0]);
        assert!((factor.ln_determinant() - 36_f64.ln()).abs() < 1e-12);
        assert!(Cholesky::new(vec![1.0, 2.0, 2.0, 1.0], 2).is_none());
    }

    #[test]
    fn solves_a_sum_of_outer_products_at_any_width() {
        crate::simd::on_every_level(|| {
            for width in [2, 7, 8, 9, 30] {
                let values: Vec<f32> =
                    (0..21 * (width - 1)).map(|at| ((at * at) as f32).sin()).collect();
                let rows: Vec<_> = values
                    .chunks(width - 1)
                    .zip(1..)
                    .map(|(row, at)| (row, f64::from(at)))
                    .collect();
                let mut matrix = Symmetric::zeros(width);
                matrix.add_outer_products(&rows);
                let mut solution = vec![1.0; width];
                matrix.factor(|_| 0.5).unwrap().solve(&mut solution);
                let entry =
                    |row: &[f32], at: usize| row.get(at).map_or(1.0, |&value| f64::from(value));
                let along = |row| (0..width).map(|at| entry(row, at) * solution[at]).sum::<f64>();
                for (at, value) in solution.iter().enumerate() {
                    let product: f64 = rows
                        .iter()
                        .map(|&(row, factor)| factor * entry(row, at) * along(row))
                        .sum();
                    assert!((product + 0.5 * value - 1.0).abs() < 1e-10, "{at} of {width}");
                }
            }
        });
    }
}
