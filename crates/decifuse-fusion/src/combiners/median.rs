//! The median rule.
//!
//! Kittler, Hatef, Duin and Matas, "On combining classifiers", IEEE TPAMI 20(3), 1998.

use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;

use crate::Result;
use crate::kernel::{Block, LANES, Scratch};
use crate::scorer::Scorer;

/// Scores twice the median: the sum of the two middle supports, which may be the same one.
#[derive(Clone, Debug)]
pub struct Median;

impl Scorer for Median {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        // One sample allocates nothing, so it does without the network.
        let vectored = if block.rows > 1 { scores.len() / LANES } else { 0 };
        let (vectors, rest) = scores.split_at_mut(vectored * LANES);
        if vectored > 0 {
            let network = network(block.members());
            dispatch!(level(), simd => sort_vectors(simd, block, &network, vectors));
        }
        let mut supports = Scratch::new();
        for (cell, score) in (vectors.len()..).zip(rest) {
            supports.clear();
            supports.extend((0..block.members()).map(|member| block.member(member)[cell]));
            let (below, &mut upper, _) =
                supports.select_nth_unstable_by(block.members() / 2, f32::total_cmp);
            let is_odd = block.members() % 2 == 1;
            *score = upper + if is_odd { upper } else { below.iter().copied().fold(0.0, f32::max) };
        }
        Ok(())
    }

    fn cost(&self, _: usize) -> usize {
        8
    }
}

#[simd]
fn sort_vectors<S: Simd>(simd: S, block: &Block, network: &[(usize, usize)], scores: &mut [f32]) {
    let members: Vec<_> = (0..block.members()).map(|k| block.member(k).as_chunks().0).collect();
    let mut supports = vec![f32x16::splat(simd, 0.0); members.len()];
    for (index, scores) in scores.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        for (support, member) in supports.iter_mut().zip(&members) {
            *support = f32x16::load_array_ref(simd, &member[index]);
        }
        for &(low, high) in network {
            let (a, b) = (supports[low], supports[high]);
            (supports[low], supports[high]) = (a.min(b), a.max(b));
        }
        (supports[(members.len() - 1) / 2] + supports[members.len() / 2]).store_array(scores);
    }
}

/// The exchanges of Batcher's odd-even merge sort on which the middle places depend.
fn network(count: usize) -> Vec<(usize, usize)> {
    let mut exchanges = Vec::new();
    for level in 0..count.next_power_of_two().ilog2() {
        let merged = 1 << level;
        for gap in (0..=level).rev().map(|level| 1 << level) {
            for start in (gap % merged..count).step_by(2 * gap) {
                let lows = start..(start + gap).min(count.saturating_sub(gap));
                let within_merge = |&(low, high): &(usize, usize)| (low ^ high) < 2 * merged;
                exchanges.extend(lows.map(|low| (low, low + gap)).filter(within_merge));
            }
        }
    }
    let mut matters = vec![false; count];
    (matters[(count - 1) / 2], matters[count / 2]) = (true, true);
    exchanges.reverse();
    exchanges.retain(|&(low, high)| {
        let kept = matters[low] || matters[high];
        (matters[low], matters[high]) = (kept, kept);
        kept
    });
    exchanges.reverse();
    exchanges
}
