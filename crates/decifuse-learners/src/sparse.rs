//! A sparse matrix, and its products with dense ones whose rows are whole vectors.

use decifuse_numeric::packed::Lanes;
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

/// Rows of columns and their values.
#[derive(Default)]
pub(crate) struct Sparse {
    entries: Vec<(u32, f32)>,
    ends: Vec<usize>,
}

impl Sparse {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.ends.clear();
    }

    /// Adds an entry to the row that [`push`](Self::push) will end.
    #[inline(always)]
    pub fn put(&mut self, column: usize, value: f32) {
        self.entries.push((column as u32, value));
    }

    /// Ends a row with these entries.
    pub fn push(&mut self, row: impl IntoIterator<Item = (usize, f32)>) {
        row.into_iter().for_each(|(column, value)| self.put(column, value));
        self.ends.push(self.entries.len());
    }

    pub fn rows(&self) -> usize {
        self.ends.len()
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[(u32, f32)] {
        &self.entries[row.checked_sub(1).map_or(0, |last| self.ends[last])..self.ends[row]]
    }

    /// Overwrites `out` with one row's product with `dense`. The rows of `dense` are as long as
    /// `out`, which is a multiple of `TILE`.
    #[inline(always)]
    pub fn gather<S: Simd, const TILE: usize>(
        &self,
        simd: S,
        row: usize,
        dense: &[Lanes],
        out: &mut [Lanes],
    ) {
        let (tiles, dense) = (out.len() / TILE, dense.as_chunks::<TILE>().0);
        for (at, out) in out.as_chunks_mut::<TILE>().0.iter_mut().enumerate() {
            let mut sums = [f32x16::splat(simd, 0.0); TILE];
            for &(column, value) in self.row(row) {
                for (sum, lanes) in sums.iter_mut().zip(&dense[column as usize * tiles + at]) {
                    *sum = lanes.load(simd).mul_add(value, *sum);
                }
            }
            for (out, sum) in out.iter_mut().zip(sums) {
                out.store(sum);
            }
        }
    }

    /// The transpose of [`gather`](Self::gather): adds `values`, times each entry of one row, to `dense`.
    #[inline(always)]
    pub fn scatter<S: Simd, const TILE: usize>(
        &self,
        simd: S,
        row: usize,
        values: &[Lanes],
        dense: &mut [Lanes],
    ) {
        let (tiles, dense) = (values.len() / TILE, dense.as_chunks_mut::<TILE>().0);
        for (at, &tile) in values.as_chunks::<TILE>().0.iter().enumerate() {
            for &(column, value) in self.row(row) {
                for (sum, lanes) in dense[column as usize * tiles + at].iter_mut().zip(&tile) {
                    sum.store(lanes.load(simd).mul_add(value, sum.load(simd)));
                }
            }
        }
    }
}
