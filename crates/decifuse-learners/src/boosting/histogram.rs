//! Running sums of gradients over the bins of a tree's features.

use bytemuck::{Pod, Zeroable};
use decifuse_numeric::packed::Lanes;
use decifuse_numeric::prefer_huge_pages;
use decifuse_numeric::simd::{level, prefetch_one};
use fearless_simd::dispatch;
use rayon::prelude::*;

use super::binned::{BLOCK, Binned};
use super::gradients::Sums;

/// The features whose bins share one word of a row.
const STRIP: usize = 8;
/// The rows that go through each strip in turn, while they stay in cache.
const ROWS_AT_A_TIME: usize = 2048;
/// Beyond this many words in all, scattered rows are fetched ahead.
const CACHED_WORDS: usize = 1 << 17;
/// Lists of places cost a row as much as this many dense features do.
const FEWEST_SPARSE: usize = 16;
const ROWS_AHEAD: usize = 24;
/// Additions that are worth handing to another thread.
const SHARED_WORK: usize = 1 << 16;

/// For each bin of one feature, the sums over it and the bins below. Zeros follow. The length is
/// no power of two, so that features do not compete for the same few cache sets.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Running([[Sums; 16]; 17]);

impl Running {
    #[inline(always)]
    fn bins(&mut self) -> &mut [Sums] {
        self.0.as_flattened_mut()
    }

    /// The vectors that hold this many bins.
    #[inline(always)]
    pub fn vectors(&self, bins: usize) -> &[[Sums; 16]] {
        &self.0[..bins.div_ceil(16)]
    }

    pub fn up_to(&self, bin: u8) -> Sums {
        self.0.as_flattened()[usize::from(bin)]
    }
}

/// Some features' bins, row after row.
#[derive(Default)]
pub(super) struct Layout {
    /// The number of bins of each feature.
    bins: Vec<usize>,
    /// The features that have a byte in each row's words. They come first.
    dense: usize,
    strips: usize,
    /// Eight to a cache line, so that as few rows as can be straddle two.
    lines: Vec<Lanes>,
    /// For the others, the bin that is not listed, but found from the rest.
    usual: Vec<u8>,
    /// Each row's places in their histograms, and where each row's start.
    places: Vec<u32>,
    starts: Vec<u32>,
}

impl Layout {
    /// Any sparse features come last.
    pub fn arrange(&mut self, features: &[&Binned]) {
        self.bins = features.iter().map(|feature| feature.bins()).collect();
        let sparse = features.iter().filter(|feature| feature.sparse.is_some()).count();
        self.dense = features.len() - if sparse >= FEWEST_SPARSE { sparse } else { 0 };
        self.list_places(&features[self.dense..]);
        if self.dense > 0 {
            self.pack_words(&features[..self.dense]);
        }
    }

    fn list_places(&mut self, features: &[&Binned]) {
        let sparse = || features.iter().filter_map(|feature| feature.sparse.as_ref());
        self.usual = sparse().map(|it| it.0).collect();
        let Some(first) = features.first() else { return };
        self.starts.clear();
        self.starts.resize(first.codes.len() * BLOCK + 1, 0);
        sparse().flat_map(|it| &it.1).for_each(|&row| self.starts[row as usize] += 1);
        let total = self.starts.iter_mut().fold(0, |before, count| {
            *count += before;
            *count
        });
        self.places.resize(total as usize, 0);
        // Each row is filled from its end, which leaves its start.
        for (at, (feature, (_, rows))) in features.iter().zip(sparse()).enumerate() {
            for &row in rows {
                let start = &mut self.starts[row as usize];
                *start -= 1;
                let code = feature.codes.as_flattened()[row as usize];
                self.places[*start as usize] =
                    (at * size_of::<Running>() / size_of::<Sums>()) as u32 + u32::from(code);
            }
        }
    }

    fn pack_words(&mut self, features: &[&Binned]) {
        self.strips = features.len().div_ceil(STRIP);
        let lines = features[0].codes.len() * BLOCK * self.strips / 8;
        self.lines.reserve_exact(lines.saturating_sub(self.lines.len()));
        if self.lines.is_empty() {
            prefer_huge_pages(&mut self.lines);
        }
        self.lines.resize(lines, Lanes::default());
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut self.lines);
        dispatch!(level(), _simd => {
            for (block, out) in words.chunks_exact_mut(BLOCK * self.strips).enumerate() {
                for (strip, features) in features.chunks(STRIP).enumerate() {
                    let codes: [&[u8; BLOCK]; STRIP] =
                        std::array::from_fn(|at| &features[at.min(features.len() - 1)].codes[block]);
                    let mut words = [0; BLOCK];
                    for (row, word) in words.iter_mut().enumerate() {
                        for (at, codes) in codes.iter().enumerate() {
                            *word |= u64::from(codes[row]) << (8 * at);
                        }
                    }
                    for (row, word) in out.chunks_exact_mut(self.strips).zip(words) {
                        row[strip] = word;
                    }
                }
            }
        });
    }

    pub fn bins(&self, feature: usize) -> usize {
        self.bins[feature]
    }

    fn features(&self) -> usize {
        self.bins.len()
    }

    /// Overwrites `histogram` with the running sums of these rows' gradients, which come to `total`.
    pub fn fill(
        &self,
        rows: &[u32],
        gradients: &[Sums],
        total: Sums,
        threads: usize,
        histogram: &mut Vec<Running>,
    ) {
        histogram.resize(self.features(), Running::zeroed());
        for (running, bins) in histogram.iter_mut().zip(&self.bins) {
            running.0[..bins.div_ceil(16)].fill([Sums::ZERO; 16]);
        }
        let threads =
            threads.min(rows.len() * (self.dense + self.usual.len() / 8) / SHARED_WORK).max(1);
        self.add_shared(rows, gradients, threads, histogram);
        for ((running, &bins), &usual) in
            histogram.iter_mut().zip(&self.bins).skip(self.dense).zip(&self.usual)
        {
            running.bins()[usize::from(usual)] =
                running.bins()[..bins].iter().fold(total, |rest, &sums| rest - sums);
        }
        for (running, &bins) in histogram.iter_mut().zip(&self.bins) {
            let mut total = Sums::ZERO;
            for sums in &mut running.bins()[..bins] {
                total += *sums;
                *sums = total;
            }
        }
    }

    /// The sums are exact, so how the work is shared changes nothing.
    fn add_shared(
        &self,
        rows: &[u32],
        gradients: &[Sums],
        threads: usize,
        histogram: &mut [Running],
    ) {
        let (dense, sparse) = histogram.split_at_mut(self.dense);
        if threads == 1 {
            self.add_sparse(rows, gradients, sparse);
            return self.add(rows, gradients, 0, dense);
        }
        if sparse.is_empty() && self.strips >= 4 * threads {
            let each = self.strips.div_ceil(threads);
            let parts = dense.par_chunks_mut(each * STRIP).enumerate();
            return parts.for_each(|(part, out)| self.add(rows, gradients, part * each, out));
        }
        let (ours, theirs) = rows.split_at(rows.len() * (threads / 2) / threads);
        let of_theirs = || {
            let mut part = vec![Running::zeroed(); self.features()];
            self.add_shared(theirs, gradients, threads - threads / 2, &mut part);
            part
        };
        let (_, part) =
            rayon::join(|| self.add_shared(ours, gradients, threads / 2, histogram), of_theirs);
        self.merge(histogram, &part, |ours, theirs| ours + theirs);
    }

    fn add_sparse(&self, rows: &[u32], gradients: &[Sums], histogram: &mut [Running]) {
        let bins: &mut [Sums] = bytemuck::cast_slice_mut(histogram);
        for &row in if bins.is_empty() { &[] } else { rows } {
            let (row, sums) = (row as usize, gradients[row as usize]);
            let places = &self.places[self.starts[row] as usize..self.starts[row + 1] as usize];
            places.iter().for_each(|&place| bins[place as usize] += sums);
        }
    }

    fn add(&self, rows: &[u32], gradients: &[Sums], first_strip: usize, histogram: &mut [Running]) {
        for rows in rows.chunks(ROWS_AT_A_TIME) {
            for (strip, out) in (first_strip..).zip(histogram.chunks_mut(STRIP)) {
                let add = match out.len() {
                    1 => Self::add_strip::<1>,
                    2 => Self::add_strip::<2>,
                    3 => Self::add_strip::<3>,
                    4 => Self::add_strip::<4>,
                    5 => Self::add_strip::<5>,
                    6 => Self::add_strip::<6>,
                    7 => Self::add_strip::<7>,
                    _ => Self::add_strip::<STRIP>,
                };
                add(self, rows, gradients, strip, out);
            }
        }
    }

    fn add_strip<const FEATURES: usize>(
        &self,
        rows: &[u32],
        gradients: &[Sums],
        strip: usize,
        out: &mut [Running],
    ) {
        let (words, out) =
            (&bytemuck::cast_slice::<_, u64>(&self.lines)[strip..], &mut out[..FEATURES]);
        let mut add = |row: u32| {
            let (word, sums) = (words[row as usize * self.strips], gradients[row as usize]);
            for (at, running) in out.iter_mut().enumerate() {
                running.bins()[usize::from((word >> (8 * at)) as u8)] += sums;
            }
        };
        let is_far = words.len() > CACHED_WORDS && strip.is_multiple_of(8);
        let last = (self.strips - strip).min(8) - 1;
        let ahead = rows.get(ROWS_AHEAD..).filter(|_| is_far).unwrap_or_default();
        for (&row, &next) in rows.iter().zip(ahead) {
            prefetch_one(words, next as usize * self.strips);
            prefetch_one(words, next as usize * self.strips + last);
            prefetch_one(gradients, next as usize);
            add(row);
        }
        rows[ahead.len()..].iter().copied().for_each(add);
    }

    /// Combines two histograms, bin by bin.
    pub fn merge(
        &self,
        ours: &mut [Running],
        theirs: &[Running],
        merge: impl Fn(Sums, Sums) -> Sums,
    ) {
        dispatch!(level(), _simd => {
            for ((ours, theirs), bins) in ours.iter_mut().zip(theirs).zip(&self.bins) {
                for (ours, theirs) in ours.0[..bins.div_ceil(16)].iter_mut().zip(&theirs.0) {
                    *ours = std::array::from_fn(|bin| merge(ours[bin], theirs[bin]));
                }
            }
        });
    }
}
