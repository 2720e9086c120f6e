//! The best cut of one feature among the rows of one node of a classification tree.

use decifuse_numeric::Rng;
use decifuse_numeric::packed::{LANES, Lanes};
use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use fearless_simd_macros::simd;

use super::bins::{Bins, Code};
use super::splitter::{Constant, Cut, Item, Rows, Scorer, Splitter};

/// Copies of a small histogram that rows take turns at, so that no sum waits for the one before.
const COPIES: usize = 4;
const FEW_BINS: usize = 64;

/// Finds cuts from class histograms. The histogram and the set are empty between calls.
pub(super) struct BestCuts<'a, C> {
    features: &'a [Bins<C>],
    level: Level,
    /// `[bins, slots]`
    histogram: Vec<f32>,
    occupied: BinSet,
    /// The occupied bins, in order.
    order: Vec<u32>,
    /// The weight of each class up to each occupied bin, as `[panels of bins, slots]`.
    left: Vec<Lanes>,
}

impl<C: Code> Splitter for BestCuts<'_, C> {
    fn cut(&mut self, feature: usize, rows: Rows, _: &mut Rng) -> Result<Option<Cut>, Constant> {
        let bins = &self.features[feature];
        let count = self.count(bins, rows);
        self.accumulate(count, rows.totals.len());
        if count < 2 {
            return Err(Constant);
        }
        let best = dispatch!(self.level, simd => first_best(simd, &self.left, count - 1, rows));
        Ok(best.map(|(at, score)| {
            let threshold = bins.threshold(self.order[at] as usize, self.order[at + 1] as usize);
            Cut { score, threshold }
        }))
    }

    fn goes_left(&self, feature: usize, threshold: f32) -> impl Fn(u32) -> bool {
        let Bins { codes, bounds } = &self.features[feature];
        let first_right = bounds.partition_point(|bin| bin[0] <= threshold);
        move |row| codes[row as usize].bin() < first_right
    }
}

impl<'a, C: Code> BestCuts<'a, C> {
    pub fn new(features: &'a [Bins<C>], classes: usize) -> Self {
        let bins =
            features.iter().fold(FEW_BINS * COPIES, |most, bins| bins.bounds.len().max(most));
        Self {
            features,
            level: level(),
            histogram: vec![0.0; bins * classes],
            occupied: BinSet::new(bins),
            order: vec![0; bins + 1],
            left: vec![Lanes::default(); bins.div_ceil(LANES) * classes],
        }
    }

    /// Fills the histogram, lists the occupied bins, and returns how many there are.
    fn count(&mut self, bins: &Bins<C>, rows: Rows) -> usize {
        let (codes, size, slots) = (bins.codes.as_slice(), bins.bounds.len(), rows.totals.len());
        let (histogram, length) = (self.histogram.as_mut_slice(), size * slots);
        let bin = |item: &Item| codes[item.row as usize].bin();
        let place = |item: &Item| bin(item) * slots + item.slot as usize;
        if rows.items.len() < length {
            for item in rows.items {
                histogram[place(item)] += item.weight;
                self.occupied.insert(bin(item));
            }
            return self.occupied.drain_into(&mut self.order);
        }
        let mut rest = rows.items;
        if size <= FEW_BINS && rest.len() >= 4 * length {
            let groups;
            (groups, rest) = rest.as_chunks::<COPIES>();
            for group in groups {
                for (copy, item) in group.iter().enumerate() {
                    histogram[copy * length + place(item)] += item.weight;
                }
            }
            let (sums, copies) = histogram[..COPIES * length].split_at_mut(length);
            for copy in copies.chunks_exact_mut(length) {
                sums.iter_mut().zip(copy).for_each(|(sum, part)| *sum += std::mem::take(part));
            }
        }
        rest.iter().for_each(|item| histogram[place(item)] += item.weight);
        let mut count = 0;
        for (bin, weights) in self.histogram.chunks_exact(slots).take(size).enumerate() {
            self.order[count] = bin as u32;
            count += usize::from(weights.iter().fold(false, |any, &weight| any | (weight > 0.0)));
        }
        count
    }

    /// Empties the histogram into running sums, two classes at a time.
    fn accumulate(&mut self, count: usize, slots: usize) {
        let (histogram, left) = (self.histogram.as_mut_slice(), self.left.as_mut_slice());
        for slot in (0..slots).step_by(2) {
            let (mut first, mut second) = (0.0, 0.0);
            for (panel, bins) in self.order[..count].chunks(LANES).enumerate() {
                if let Some([a, b]) = left[panel * slots..][slot..slots].first_chunk_mut() {
                    for ((&bin, a), b) in bins.iter().zip(&mut a.0).zip(&mut b.0) {
                        let weights = &mut histogram[bin as usize * slots + slot..][..2];
                        (first, second) = (first + weights[0], second + weights[1]);
                        (*a, *b) = (first, second);
                        weights.fill(0.0);
                    }
                } else {
                    for (&bin, sum) in bins.iter().zip(&mut left[panel * slots + slot].0) {
                        first += std::mem::take(&mut histogram[bin as usize * slots + slot]);
                        *sum = first;
                    }
                }
            }
        }
    }
}

/// The position and the score of the first of the best cuts, given `[panels of cuts, slots]` weights.
#[simd]
fn first_best<S: Simd>(simd: S, left: &[Lanes], cuts: usize, rows: Rows) -> Option<(usize, f32)> {
    let zero = f32x16::splat(simd, 0.0);
    let (mut best, mut best_panel) = (zero + f32::MIN, zero);
    let lanes = f32x16::from_fn(simd, |lane| lane as f32);
    for panel in 0..cuts.div_ceil(LANES) {
        let mut scorer = Scorer::new(simd, rows.criterion);
        for (left, &total) in left[panel * rows.totals.len()..].iter().zip(rows.totals) {
            scorer.add(left.load(simd), total);
        }
        let scores = scorer.scores(rows.min_weight);
        let is_better = lanes.simd_lt((cuts - panel * LANES) as f32) & scores.simd_gt(best);
        best = is_better.select(scores, best);
        best_panel = is_better.select(zero + panel as f32, best_panel);
    }
    let top = best.reduce_max();
    let is_top = best.simd_eq(top);
    let panel = is_top.select(best_panel, zero + f32::MAX).reduce_min();
    let lane = (is_top & best_panel.simd_eq(panel)).to_bitmask().trailing_zeros();
    (top > f32::MIN).then(|| (panel as usize * LANES + lane as usize, top))
}

/// A set of bins that lists its members in order, in time that barely depends on its capacity.
struct BinSet {
    words: Vec<u64>,
    /// A bit for each word that is not empty.
    summary: Vec<u64>,
}

impl BinSet {
    fn new(capacity: usize) -> Self {
        Self { words: vec![0; capacity.div_ceil(64)], summary: vec![0; capacity.div_ceil(64 * 64)] }
    }

    #[inline(always)]
    fn insert(&mut self, bin: usize) {
        self.words[bin / 64] |= 1 << (bin % 64);
        self.summary[bin / (64 * 64)] |= 1 << (bin / 64 % 64);
    }

    fn drain_into(&mut self, order: &mut [u32]) -> usize {
        let mut count = 0;
        for (group, summary) in self.summary.iter_mut().enumerate() {
            for word in take_bits(summary).map(|bit| group * 64 + bit) {
                for bit in take_bits(&mut self.words[word]) {
                    order[count] = (word * 64 + bit) as u32;
                    count += 1;
                }
            }
        }
        count
    }
}

#[inline(always)]
fn take_bits(word: &mut u64) -> impl Iterator<Item = usize> + use<> {
    let mut bits = std::mem::take(word);
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}
