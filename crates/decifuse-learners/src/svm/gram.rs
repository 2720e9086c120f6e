//! The kernel matrix of a set of rows, computed as it is needed.

use std::borrow::Cow;
use std::sync::OnceLock;

use decifuse_numeric::panels::{Lanes, Panels};
use decifuse_numeric::simd::level;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::kernel::KernelFunction;

/// Rows whose kernel values are computed together.
const GROUP: usize = 16;
/// Panels whose kernel values with such a group fit in the first-level cache.
const PANELS: usize = 16;

/// A kernel matrix. A row that was asked for is kept, so only a small matrix is read by row.
pub(super) struct Gram<'a> {
    kernel: KernelFunction,
    features: Cow<'a, [f32]>,
    panels: Panels,
    diagonal: Vec<Lanes>,
    kept: Vec<OnceLock<Box<[Lanes]>>>,
}

impl<'a> Gram<'a> {
    pub fn new(kernel: KernelFunction, features: Cow<'a, [f32]>, width: usize) -> Self {
        let panels = Panels::new(width, features.chunks_exact(width));
        let diagonal = kernel.diagonal(&features, width);
        Self { kernel, kept: vec![OnceLock::new(); panels.rows()], features, panels, diagonal }
    }

    /// The kernel matrix of some of the rows.
    pub fn subset(&self, rows: &[usize]) -> Gram<'static> {
        Gram::new(self.kernel, self.gather(rows.iter().copied()).into(), self.width())
    }

    fn width(&self) -> usize {
        self.panels.width()
    }

    pub fn diagonal(&self) -> &[Lanes] {
        &self.diagonal
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[Lanes] {
        self.kept[row].get_or_init(|| self.compute(self.features_of(row)).into())
    }

    /// Computes every row now, in groups that share each pass over the features.
    pub fn keep_all(&self) {
        let groups = self.features.par_chunks(2 * GROUP * self.width());
        groups.zip(self.kept.par_chunks(2 * GROUP)).for_each(|(features, kept)| {
            for (row, kept) in self.compute(features).chunks(self.panels.count()).zip(kept) {
                kept.get_or_init(|| row.into());
            }
        });
    }

    /// Adds the given multiple of each given row of the matrix to `sums`, and keeps none of them.
    pub fn add_rows(&self, multiples: &[(usize, f32)], sums: &mut [Lanes]) {
        let factors: Vec<f32> = multiples.iter().map(|&(_, factor)| factor).collect();
        let queries = self.gather(multiples.iter().map(|&(row, _)| row));
        let mut values = vec![Lanes::default(); GROUP * PANELS];
        for (start, sums) in (0..).step_by(PANELS).zip(sums.chunks_mut(PANELS)) {
            for (queries, factors) in
                queries.chunks(GROUP * self.width()).zip(factors.chunks(GROUP))
            {
                self.kernel.evaluate(&self.panels, queries, start..start + sums.len(), &mut values);
                dispatch!(level(), simd => add_multiples(simd, &values, factors, sums));
            }
        }
    }

    fn compute(&self, queries: &[f32]) -> Vec<Lanes> {
        let count = self.panels.count();
        let mut values = vec![Lanes::default(); queries.len() / self.width() * count];
        self.kernel.evaluate(&self.panels, queries, 0..count, &mut values);
        values
    }

    fn features_of(&self, row: usize) -> &[f32] {
        &self.features[row * self.width()..][..self.width()]
    }

    fn gather(&self, rows: impl Iterator<Item = usize>) -> Vec<f32> {
        rows.map(|row| self.features_of(row)).collect::<Vec<_>>().concat()
    }
}

#[simd]
pub(super) fn add_multiples<S: Simd>(simd: S, rows: &[Lanes], factors: &[f32], sums: &mut [Lanes]) {
    for (row, &factor) in rows.chunks_exact(sums.len()).zip(factors) {
        for (sum, value) in sums.iter_mut().zip(row) {
            sum.store(value.load(simd).mul_add(factor, sum.load(simd)));
        }
    }
}
