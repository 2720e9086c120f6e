//! A feature as one byte for each row.

use decifuse_numeric::packed::LANES;
use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, i32x16};
use fearless_simd_macros::simd;

use crate::trees::Bins;

/// Rows are padded to a multiple of this, and trees take this many at a time.
pub(super) const BLOCK: usize = 128;
/// A feature is sparse if at most one row in this many is outside its commonest bin.
const SPARSE: usize = 5;
/// The bin of missing values.
const MISSING: u8 = 0;

pub(super) struct Binned {
    /// Each row's bin.
    pub codes: Vec<[u8; BLOCK]>,
    /// The thresholds between the bins of values, which follow the missing bin.
    edges: Vec<f32>,
    pub has_missing: bool,
    /// If nearly all rows are in one bin: that bin, and the other rows.
    pub sparse: Option<(u8, Vec<u32>)>,
}

impl Binned {
    /// Sorts `values` into bins of about equal size, which about `sample` of them decide.
    pub fn new(values: &[f32], bins: usize, sample: usize) -> Self {
        // Multiples of the golden ratio spread evenly, and keep step with no cycle in the rows.
        let spread =
            |at: u64| ((at * 0x9e37_79b9 % (1 << 32) * values.len() as u64) >> 32) as usize;
        let mut sampled = match values.len() > sample {
            true => (0..sample as u64).map(|at| values[spread(at)]).collect(),
            false => values.to_vec(),
        };
        sampled.retain(|value| !value.is_nan());
        let mut edges = Vec::new();
        if !sampled.is_empty() {
            let bins = Bins::<u8>::new(&sampled, bins.min(255));
            edges.extend((1..bins.bounds.len()).map(|bin| bins.threshold(bin - 1, bin)));
        }
        let mut codes = vec![[MISSING; BLOCK]; values.len().div_ceil(BLOCK)];
        dispatch!(level(), simd => sort_into_bins(simd, values, &edges, &mut codes));
        let has_missing = values.iter().fold(false, |any, it| any | it.is_nan());
        Self { sparse: sparse(&codes.as_flattened()[..values.len()]), codes, edges, has_missing }
    }

    /// The number of bins, with the missing one.
    pub fn bins(&self) -> usize {
        self.edges.len() + 2
    }

    pub fn is_constant(&self) -> bool {
        self.edges.is_empty() && !self.has_missing
    }

    /// The value that those in this bin are at most, and those in the next are above.
    pub fn threshold(&self, bin: u8) -> f32 {
        let edge = |bin: u8| self.edges.get(usize::from(bin)).copied().unwrap_or(f32::INFINITY);
        bin.checked_sub(1).map_or(f32::NEG_INFINITY, edge)
    }
}

/// Counts the edges below each value, which vector instructions do faster than a search finds them.
#[simd]
fn sort_into_bins<S: Simd>(simd: S, values: &[f32], edges: &[f32], codes: &mut [[u8; BLOCK]]) {
    const VECTORS: usize = 4;

    let mut padded = [[f32::NAN; LANES]; VECTORS];
    for (values, codes) in values
        .chunks(VECTORS * LANES)
        .zip(codes.as_flattened_mut().chunks_exact_mut(VECTORS * LANES))
    {
        padded.as_flattened_mut()[..values.len()].copy_from_slice(values);
        let (mut vectors, mut bins) =
            ([f32x16::splat(simd, 0.0); VECTORS], [i32x16::splat(simd, MISSING.into()); VECTORS]);
        for at in 0..VECTORS {
            vectors[at] = f32x16::load_array_ref(simd, &padded[at]);
            bins[at] = vectors[at].is_nan().select(bins[at], bins[at] + 1);
        }
        for &edge in edges {
            for (bins, vector) in bins.iter_mut().zip(vectors) {
                *bins = vector.simd_gt(edge).select(*bins + 1, *bins);
            }
        }
        for (codes, bins) in codes.chunks_exact_mut(LANES).zip(bins) {
            codes.iter_mut().zip(bins.to_array()).for_each(|(code, bin)| *code = bin as u8);
        }
    }
}

fn sparse(codes: &[u8]) -> Option<(u8, Vec<u32>)> {
    // A bin that holds most rows is all but sure to be the median of a few.
    let mut some: [u8; 31] = std::array::from_fn(|at| codes[at * codes.len() / 31]);
    let usual = *some.select_nth_unstable(15).1;
    let others = codes.iter().filter(|&&code| code != usual).count();
    let rows = || (0..).zip(codes).filter(|it| *it.1 != usual).map(|it| it.0).collect();
    (others * SPARSE <= codes.len()).then(|| (usual, rows()))
}
