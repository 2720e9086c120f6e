//! Rows sorted into boxes by median cuts, like the leaves of a k-d tree (Friedman, Bentley and
//! Finkel, "An algorithm for finding best matches in logarithmic expected time", 1977).
//!
//! There is no tree to walk: a query measures its distance to every box with vector instructions.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;

use super::shortlist::{RUN, Shortlist, Visit};
use crate::packed::{LANES, Lanes, PackedRows};
use crate::simd::{level, set_bits};

/// With fewer rows or more features than these, boxes seldom repay the time to sort them.
const LEAST_ROWS: usize = 1024;
const MOST_FEATURES: usize = 40;

#[derive(Clone, Debug)]
pub(super) struct Boxes {
    /// The panels in a box.
    size: usize,
    /// The lower and the upper corner of each box.
    lows: PackedRows,
    highs: PackedRows,
}

impl Boxes {
    /// The boxes, and the order of the rows in them, unless the shape of the data rules them out.
    pub fn sort(values: &[f32], width: usize) -> Option<(Self, Vec<usize>)> {
        let rows = values.len() / width;
        if rows < LEAST_ROWS || width > MOST_FEATURES {
            return None;
        }
        // Cells grow with the root of the rows, to balance measuring boxes and measuring rows.
        let size = RUN * rows.isqrt().div_ceil(256);
        let mut keyed: Vec<(f32, usize)> = (0..rows).map(|row| (0.0, row)).collect();
        cut(&mut keyed, size, values, width);
        let corners = |leaf: &[(f32, usize)]| bounds(leaf.iter(), values, width);
        let (lows, highs): (Vec<_>, Vec<_>) = keyed.chunks(size).map(corners).unzip();
        let panels = |corners: Vec<Corner>| {
            PackedRows::new(width, corners.iter().map(|corner| &corner[..width]))
        };
        let boxes = Self { size: size / LANES, lows: panels(lows), highs: panels(highs) };
        Some((boxes, keyed.into_iter().map(|(_, row)| row).collect()))
    }

    /// Returns the number of distances that it measured.
    pub fn search(
        &self,
        rows: &PackedRows,
        queries: &[f32],
        mut shortlist: Shortlist,
        visit: &mut Visit,
    ) -> usize {
        let mut gaps = Lanes::zeros(self.lows.rows());
        let mut distances = vec![Lanes::default(); self.size];
        let (mut others, mut measured) = (Vec::new(), 0);
        for (index, query) in queries.chunks_exact(rows.width()).enumerate() {
            let mut enter = |leaf: usize, shortlist: &mut Shortlist| {
                let panels = leaf * self.size..rows.count().min((leaf + 1) * self.size);
                rows.squared_distances(query, panels.clone(), &mut distances);
                shortlist.consider(&distances[..panels.len()], panels.start * LANES);
                measured += panels.len() * LANES;
            };
            let home = dispatch!(level(), simd => self.measure(simd, query, &mut gaps));
            enter(home, &mut shortlist);
            dispatch!(level(), simd => within(simd, &gaps, shortlist.bound, &mut others));
            others.sort_unstable();
            for leaf in others.drain(..).map(|key| key as u32 as usize) {
                if Lanes::flat(&gaps)[leaf] > shortlist.bound {
                    break;
                } else if leaf != home && leaf < self.lows.rows() {
                    enter(leaf, &mut shortlist);
                }
            }
            shortlist.finish(|found| visit(index, found));
        }
        measured
    }

    /// Writes the squared distance to each box, and returns the nearest. It is summed as a row's is,
    /// so rounding cannot make it more than the distance to a row in the box.
    #[simd]
    fn measure<S: Simd>(&self, simd: S, query: &[f32], gaps: &mut [Lanes]) -> usize {
        for (panel, out) in gaps.iter_mut().enumerate() {
            let mut sum = f32x16::splat(simd, 0.0);
            for ((low, high), &value) in
                self.lows.panel(panel).iter().zip(self.highs.panel(panel)).zip(query)
            {
                let gap = low.load(simd).max(high.load(simd).min(value)) - value;
                sum = gap.mul_add(gap, sum);
            }
            out.store(sum);
        }
        Lanes::flat_mut(gaps)[self.lows.rows()..].fill(f32::INFINITY);
        let mut least = f32x16::splat(simd, f32::INFINITY);
        for gaps in gaps.iter() {
            least = least.min(gaps.load(simd));
        }
        let least = least.reduce_min();
        for (panel, gaps) in gaps.iter().enumerate() {
            if let Some(lane) = set_bits(gaps.load(simd).simd_eq(least).to_bitmask()).next() {
                return (panel * LANES + lane).min(self.lows.rows() - 1);
            }
        }
        0
    }
}

/// Lists the boxes no further than `bound`, each after the bits of its gap so that they sort by it.
#[simd]
fn within<S: Simd>(simd: S, gaps: &[Lanes], bound: f32, keys: &mut Vec<u64>) {
    for (panel, gaps) in gaps.iter().enumerate() {
        for lane in set_bits(gaps.load(simd).simd_le(bound).to_bitmask()) {
            keys.push(u64::from(gaps.0[lane].to_bits()) << 32 | (panel * LANES + lane) as u64);
        }
    }
}

/// Halves the rows across the feature that a sample of them spreads widest in, down to `size`.
fn cut(rows: &mut [(f32, usize)], size: usize, values: &[f32], width: usize) {
    if rows.len() <= size {
        return;
    }
    let (low, high) = bounds(rows.iter().step_by(rows.len() / 24), values, width);
    let spread = |feature: &usize| high[*feature] - low[*feature];
    let widest = (0..width).max_by(|a, b| spread(a).total_cmp(&spread(b))).unwrap_or(0);
    rows.iter_mut().for_each(|(key, row)| *key = values[*row * width + widest]);
    let middle = rows.len().div_ceil(size) / 2 * size;
    rows.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0));
    let (left, right) = rows.split_at_mut(middle);
    cut(left, size, values, width);
    cut(right, size, values, width);
}

type Corner = [f32; MOST_FEATURES];

fn bounds<'a>(
    rows: impl Iterator<Item = &'a (f32, usize)>,
    values: &[f32],
    width: usize,
) -> (Corner, Corner) {
    let (mut low, mut high) = ([f32::INFINITY; MOST_FEATURES], [f32::NEG_INFINITY; MOST_FEATURES]);
    for (_, row) in rows {
        for ((low, high), &value) in
            low.iter_mut().zip(&mut high).zip(&values[row * width..][..width])
        {
            (*low, *high) = (low.min(value), high.max(value));
        }
    }
    (low, high)
}
