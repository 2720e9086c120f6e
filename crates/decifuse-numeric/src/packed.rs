//! Rows laid out so that one vector holds the same feature of sixteen rows.
//!
//! Each product or distance is summed feature by feature in its own lane, so its value does not
//! depend on which other rows or queries it is computed with.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;

use crate::simd::level;

/// The number of rows in a panel, and of values in a [`Lanes`].
pub const LANES: usize = 16;

/// A matrix cut into panels of [`LANES`] rows, each stored feature by feature. Zeros fill the last.
#[derive(Clone, Debug, Default)]
pub struct PackedRows {
    values: Vec<Lanes>,
    rows: usize,
    width: usize,
}

impl PackedRows {
    /// Copies rows of `width` features. An empty row stands for zeros.
    pub fn new<'a>(width: usize, mut rows: impl ExactSizeIterator<Item = &'a [f32]>) -> Self {
        let count = rows.len();
        let mut values = vec![Lanes::default(); count.div_ceil(LANES) * width];
        for panel in values.chunks_exact_mut(width.max(1)) {
            transpose(&from_fn(|_| rows.next().unwrap_or_default()), panel);
        }
        Self { values, rows: count, width }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of panels.
    pub fn count(&self) -> usize {
        self.rows.div_ceil(LANES)
    }

    /// Each feature of the rows in one panel.
    #[inline(always)]
    pub fn panel(&self, index: usize) -> &[Lanes] {
        &self.values[index * self.width..][..self.width]
    }

    /// The features of one row.
    pub fn row(&self, index: usize) -> impl Iterator<Item = f32> {
        self.panel(index / LANES).iter().map(move |lanes| lanes.0[index % LANES])
    }

    /// Writes one feature of every row to the start of `out`, which has room for them.
    #[inline(always)]
    pub fn copy_column(&self, feature: usize, out: &mut [f32]) {
        let (whole, rest) = out[..self.rows].as_chunks_mut();
        whole.iter_mut().enumerate().for_each(|(panel, out)| *out = self.panel(panel)[feature].0);
        if !rest.is_empty() {
            rest.copy_from_slice(&self.panel(whole.len())[feature].0[..rest.len()]);
        }
    }

    /// Writes each query's dot products with the rows of `panels`, query after query.
    pub fn dots(&self, queries: &[f32], panels: Range<usize>, out: &mut [Lanes]) {
        dispatch!(level(), simd => self.measure::<_, false>(simd, queries, panels, out));
    }

    /// Writes each query's squared distances to the rows of `panels`, query after query.
    pub fn squared_distances(&self, queries: &[f32], panels: Range<usize>, out: &mut [Lanes]) {
        dispatch!(level(), simd => self.measure::<_, true>(simd, queries, panels, out));
    }

    #[simd]
    fn measure<S: Simd, const DISTANCE: bool>(
        &self,
        simd: S,
        queries: &[f32],
        panels: Range<usize>,
        out: &mut [Lanes],
    ) {
        let (width, stride) = (self.width, panels.len());
        let count = queries.len().checked_div(width).unwrap_or(0);
        let grouped = count - count % 4;
        let query = |index: usize| &queries[index * width..][..width];
        // Eight sums hide the latency of a multiply-add, but only 512-bit registers can hold them.
        let pairs = if S::f32s::LEN == LANES { stride / 2 } else { 0 };
        for at in (0..2 * pairs).step_by(2) {
            let pair = [self.panel(panels.start + at), self.panel(panels.start + at + 1)];
            for first in (0..grouped).step_by(4) {
                let group = [query(first), query(first + 1), query(first + 2), query(first + 3)];
                tile::<S, DISTANCE, 4, 2>(
                    simd,
                    group,
                    pair,
                    &mut out[first * stride + at..],
                    stride,
                );
            }
            for last in grouped..count {
                let out = &mut out[last * stride + at..];
                tile::<S, DISTANCE, 1, 2>(simd, [query(last)], pair, out, stride);
            }
        }
        for at in 2 * pairs..stride {
            let panel = [self.panel(panels.start + at)];
            for first in (0..grouped).step_by(4) {
                let group = [query(first), query(first + 1), query(first + 2), query(first + 3)];
                tile::<S, DISTANCE, 4, 1>(
                    simd,
                    group,
                    panel,
                    &mut out[first * stride + at..],
                    stride,
                );
            }
            for last in grouped..count {
                let out = &mut out[last * stride + at..];
                tile::<S, DISTANCE, 1, 1>(simd, [query(last)], panel, out, stride);
            }
        }
    }
}

fn transpose(rows: &[&[f32]; LANES], panel: &mut [Lanes]) {
    if panel.len() >= LANES {
        return dispatch!(level(), simd => transpose_squares(simd, rows, panel));
    }
    for (lane, row) in rows.iter().enumerate() {
        panel.iter_mut().zip(*row).for_each(|(lanes, &value)| lanes.0[lane] = value);
    }
}

#[simd]
fn transpose_squares<S: Simd>(simd: S, rows: &[&[f32]; LANES], panel: &mut [Lanes]) {
    for start in (0..panel.len()).step_by(LANES) {
        // The last square overlaps the one before it.
        let start = start.min(panel.len() - LANES);
        let mut vectors = [f32x16::splat(simd, 0.0); LANES];
        for (vector, row) in vectors.iter_mut().zip(rows) {
            *vector =
                f32x16::from_slice(simd, row.get(start..start + LANES).unwrap_or(&[0.0; LANES]));
        }
        // Four perfect shuffles of 256 values swap the halves of each one's index.
        let shuffled = riffle(riffle(riffle(riffle(vectors))));
        for (lanes, vector) in panel[start..start + LANES].iter_mut().zip(shuffled) {
            lanes.store(vector);
        }
    }
}

#[inline(always)]
fn riffle<S: Simd>(vectors: [f32x16<S>; LANES]) -> [f32x16<S>; LANES] {
    let mut shuffled = vectors;
    for at in 0..LANES / 2 {
        (shuffled[2 * at], shuffled[2 * at + 1]) = vectors[at].interleave(vectors[at + LANES / 2]);
    }
    shuffled
}

#[inline(always)]
fn tile<S: Simd, const DISTANCE: bool, const QUERIES: usize, const PANELS: usize>(
    simd: S,
    queries: [&[f32]; QUERIES],
    panels: [&[Lanes]; PANELS],
    out: &mut [Lanes],
    stride: usize,
) {
    let mut sums = [[f32x16::splat(simd, 0.0); PANELS]; QUERIES];
    for feature in 0..queries[0].len() {
        let columns: [Lanes; PANELS] = from_fn(|panel| panels[panel][feature]);
        for (sums, query) in sums.iter_mut().zip(queries) {
            for (sum, column) in sums.iter_mut().zip(&columns) {
                let (column, value) = (column.load(simd), query[feature]);
                *sum = if DISTANCE {
                    (column - value).mul_add(column - value, *sum)
                } else {
                    column.mul_add(value, *sum)
                };
            }
        }
    }
    for (query, sums) in sums.into_iter().enumerate() {
        for (panel, sum) in sums.into_iter().enumerate() {
            out[query * stride + panel].store(sum);
        }
    }
}

/// One value for each row of a panel, on a cache line of its own.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    /// Enough zeros for `count` values.
    pub fn zeros(count: usize) -> Vec<Self> {
        vec![Self::default(); count.div_ceil(LANES)]
    }

    /// The values, followed by as many zeros as fill the last lanes.
    pub fn pack(values: impl ExactSizeIterator<Item = f32>) -> Vec<Self> {
        let mut packed = Self::zeros(values.len());
        for (slot, value) in Self::flat_mut(&mut packed).iter_mut().zip(values) {
            *slot = value;
        }
        packed
    }

    /// The same values as one slice.
    #[inline(always)]
    pub fn flat(lanes: &[Self]) -> &[f32] {
        bytemuck::cast_slice(lanes)
    }

    /// The same values as one mutable slice.
    #[inline(always)]
    pub fn flat_mut(lanes: &mut [Self]) -> &mut [f32] {
        bytemuck::cast_slice_mut(lanes)
    }

    /// The values as a vector.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }

    /// Replaces the values by the vector's.
    #[inline(always)]
    pub fn store<S: Simd>(&mut self, vector: f32x16<S>) {
        vector.store_array(&mut self.0);
    }
}
