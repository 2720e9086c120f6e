//! The best cut of one feature among the rows of one node of a classification tree.

use decifuse_numeric::Rng;
use decifuse_numeric::panels::{LANES, Lanes};
use decifuse_numeric::simd::{level, ln};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use fearless_simd_macros::simd;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::bins::{Bins, Code};

/// Copies of a small histogram that rows take turns at, so that no sum waits for the one before.
const COPIES: usize = 4;
/// Keeps a logarithm or a quotient finite where a side has none of a class.
const TINY: f32 = 1e-30;

/// The impurity that a split lowers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Criterion {
    /// The chance that two rows of a node differ in class.
    Gini,
    /// The entropy of a node's classes.
    Entropy,
}

/// A training row in a node.
#[derive(Clone, Copy, Default)]
pub(super) struct Item {
    pub row: u32,
    /// The position of its class among the node's classes.
    pub slot: u32,
    pub weight: f32,
}

/// The rows of a node, with the weight of each of its classes.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub items: &'a [Item],
    pub totals: &'a [f32],
}

/// A cut after the bin `last_left`. A higher score is better.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub score: f32,
    pub last_left: usize,
    pub threshold: f32,
}

/// The feature has one value among the node's rows.
pub(super) struct Constant;

/// Buffers for the search. The histogram and the set are empty between calls.
pub(super) struct Splitter {
    criterion: Criterion,
    min_weight: f32,
    level: Level,
    /// `[bins, slots]`
    histogram: Vec<f32>,
    occupied: BinSet,
    /// The occupied bins, in order.
    order: Vec<u32>,
    /// The weight of each class up to each occupied bin, as `[panels of bins, slots]`.
    left: Vec<Lanes>,
}

impl Splitter {
    /// A splitter that leaves at least `min_weight` on each side.
    pub fn new(criterion: Criterion, min_weight: f32, bins: usize, classes: usize) -> Self {
        Self {
            criterion,
            min_weight,
            level: level(),
            histogram: vec![0.0; bins.max(64 * COPIES) * classes],
            occupied: BinSet::new(bins),
            order: vec![0; bins + 1],
            left: vec![Lanes::default(); bins.div_ceil(LANES) * classes],
        }
    }

    /// The best cut that leaves enough weight on each side.
    pub fn best<C: Code>(&mut self, bins: &Bins<C>, rows: Rows) -> Result<Option<Cut>, Constant> {
        let count = self.count(bins, rows);
        self.accumulate(count, rows.totals.len());
        if count < 2 {
            return Err(Constant);
        }
        Ok(self.choose(count, rows.totals).map(|(at, score)| {
            let (last_left, first_right) = (self.order[at] as usize, self.order[at + 1] as usize);
            Cut { score, last_left, threshold: bins.threshold(last_left, first_right) }
        }))
    }

    /// A cut drawn uniformly from the range of the rows' values.
    pub fn random<C: Code>(
        &mut self,
        bins: &Bins<C>,
        rows: Rows,
        rng: &mut Rng,
    ) -> Result<Option<Cut>, Constant> {
        let bin = |item: &Item| bins.codes[item.row as usize].bin();
        let widen = |(low, high): (usize, usize), bin: usize| (low.min(bin), high.max(bin));
        let (first, last) = rows.items.iter().map(bin).fold((usize::MAX, 0), widen);
        if first == last {
            return Err(Constant);
        }
        let share: f32 = rng.random();
        let drawn = bins.bounds[first][1] * (1.0 - share) + bins.bounds[last][0] * share;
        let last_left = first + bins.bounds[first + 1..last].partition_point(|bin| bin[1] <= drawn);
        let gap = bins.bounds[last_left][1]..bins.bounds[last_left + 1][0];
        let threshold = if gap.contains(&drawn) { drawn } else { gap.start };

        self.fill_copies(2, rows, |item| usize::from(bin(item) > last_left));
        self.order[..2].copy_from_slice(&[0, 1]);
        self.accumulate(2, rows.totals.len());
        Ok(self.choose(2, rows.totals).map(|(_, score)| Cut { score, last_left, threshold }))
    }

    /// Fills the histogram, lists the occupied bins, and returns how many there are.
    fn count<C: Code>(&mut self, bins: &Bins<C>, rows: Rows) -> usize {
        let (codes, size, slots) = (bins.codes.as_slice(), bins.bounds.len(), rows.totals.len());
        let bin = |item: &Item| codes[item.row as usize].bin();
        if rows.items.len() < size * slots {
            for item in rows.items {
                self.histogram[bin(item) * slots + item.slot as usize] += item.weight;
                self.occupied.insert(bin(item));
            }
            return self.occupied.drain_into(&mut self.order);
        }
        if size <= 64 {
            self.fill_copies(size, rows, bin);
        } else {
            for item in rows.items {
                self.histogram[bin(item) * slots + item.slot as usize] += item.weight;
            }
        }
        let mut count = 0;
        for (bin, weights) in self.histogram.chunks_exact(slots).take(size).enumerate() {
            self.order[count] = bin as u32;
            count += usize::from(weights.iter().fold(false, |any, &weight| any | (weight > 0.0)));
        }
        count
    }

    #[inline(always)]
    fn fill_copies(&mut self, bins: usize, rows: Rows, bin: impl Fn(&Item) -> usize) {
        let (slots, size) = (rows.totals.len(), bins * rows.totals.len());
        let histogram = &mut self.histogram[..COPIES * size];
        let groups =
            if rows.items.len() < 2 * COPIES * size { 0 } else { rows.items.len() / COPIES };
        let (grouped, rest) = rows.items.split_at(groups * COPIES);
        for group in grouped.as_chunks::<COPIES>().0 {
            for (copy, item) in group.iter().enumerate() {
                histogram[copy * size + bin(item) * slots + item.slot as usize] += item.weight;
            }
        }
        for item in rest {
            histogram[bin(item) * slots + item.slot as usize] += item.weight;
        }
        if groups > 0 {
            let (sums, copies) = histogram.split_at_mut(size);
            for copy in copies.chunks_exact_mut(size) {
                sums.iter_mut().zip(copy).for_each(|(sum, part)| *sum += std::mem::take(part));
            }
        }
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

    /// The first of the best cuts between `count` occupied bins, with its score.
    fn choose(&self, count: usize, totals: &[f32]) -> Option<(usize, f32)> {
        dispatch!(self.level, simd => self.score(simd, count - 1, totals))
    }

    #[simd]
    fn score<S: Simd>(&self, simd: S, cuts: usize, totals: &[f32]) -> Option<(usize, f32)> {
        let zero = f32x16::splat(simd, 0.0);
        let (mut best, mut best_panel) = (zero + f32::MIN, zero);
        let lanes = f32x16::from_fn(simd, |lane| lane as f32);
        let panels = self.left.chunks_exact(totals.len()).take(cuts.div_ceil(LANES));
        for (panel, classes) in panels.enumerate() {
            let (mut left, mut right, mut left_terms, mut right_terms) = (zero, zero, zero, zero);
            for (class, &total) in classes.iter().zip(totals) {
                let (a, b) = (class.load(simd), (-class.load(simd) + total).max(zero));
                (left, right) = (left + a, right + b);
                let (a_factor, b_factor) = match self.criterion {
                    Criterion::Gini => (a, b),
                    Criterion::Entropy => (ln(a + TINY), ln(b + TINY)),
                };
                left_terms = a.mul_add(a_factor, left_terms);
                right_terms = b.mul_add(b_factor, right_terms);
            }
            let score = match self.criterion {
                Criterion::Gini => left_terms / (left + TINY) + right_terms / (right + TINY),
                Criterion::Entropy => {
                    (left_terms - left * ln(left + TINY)) + (right_terms - right * ln(right + TINY))
                }
            };
            let is_cut = lanes.simd_lt((cuts - panel * LANES) as f32);
            let is_better = is_cut & left.min(right).simd_ge(self.min_weight) & score.simd_gt(best);
            best = is_better.select(score, best);
            best_panel = is_better.select(zero + panel as f32, best_panel);
        }
        let top = best.reduce_max();
        let is_top = best.simd_eq(top);
        let panel = is_top.select(best_panel, zero + f32::MAX).reduce_min();
        let lane = (is_top & best_panel.simd_eq(panel)).to_bitmask().trailing_zeros();
        (top > f32::MIN).then(|| (panel as usize * LANES + lane as usize, top))
    }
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
