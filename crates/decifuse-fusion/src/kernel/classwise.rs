//! Runs the rules in which a class's score depends only on the supports for that class.
//!
//! These see a member's rows as one run of cells, so they vectorise for any number of classes.

use std::ops::Range;

use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;

use super::{Block, LANES, Lane, prefetch};

/// The cells whose totals are held in registers.
pub const RUN: usize = 4 * LANES;
/// The most members read side by side. More would evict each other from the first-level cache.
const STREAMS: usize = 8;

/// A fold over the members' supports for one class of one row.
pub trait Classwise {
    /// The total before any member.
    const START: f32 = 0.0;

    /// Whether `fold` is so long that the CPU would not ask for the next values in time.
    const READS_AHEAD: bool = false;

    /// What `fold` needs to know about a member.
    type Member: Copy;

    /// Prepares a member for up to [`RUN`] cells, the first of which is of this class.
    fn member(&self, member: usize, class: usize) -> Self::Member;

    /// Takes the supports that start `offset` cells into that run into the total.
    fn fold<S: Simd, V: Lane<S>>(
        &self,
        simd: S,
        member: Self::Member,
        offset: usize,
        total: V,
        support: V,
    ) -> V;
}

#[inline]
pub fn score<R: Classwise>(rule: &R, block: &Block, totals: &mut [f32]) {
    match block.as_pairs() {
        Some(pairs) => dispatch!(level(), simd => fold_pairs(simd, rule, pairs, totals)),
        None => dispatch!(level(), simd => fold_block(simd, rule, block, totals)),
    }
}

#[simd]
fn fold_pairs<S: Simd, R: Classwise>(simd: S, rule: &R, pairs: &[[f32; 2]], totals: &mut [f32]) {
    let (mut first, mut second) = (R::START, R::START);
    for (member, pair) in pairs.iter().enumerate() {
        let member = rule.member(member, 0);
        first = rule.fold(simd, member, 0, first, pair[0]);
        second = rule.fold(simd, member, 1, second, pair[1]);
    }
    totals.copy_from_slice(&[first, second]);
}

#[simd]
fn fold_block<S: Simd, R: Classwise>(simd: S, rule: &R, block: &Block, totals: &mut [f32]) {
    let (runs, rest) = totals.as_chunks_mut::<RUN>();
    if !runs.is_empty() {
        // It takes more streams to keep memory busy than a cache.
        let streams = if block.is_cold { STREAMS } else { STREAMS / 2 };
        for first in (0..block.members()).step_by(streams) {
            fold_runs(simd, rule, block, first..block.members().min(first + streams), runs);
        }
    }
    if !rest.is_empty() {
        fold_rest(simd, rule, block, runs.len() * RUN, rest);
    }
}

/// Takes in up to [`STREAMS`] members.
#[inline(always)]
fn fold_runs<S: Simd, R: Classwise>(
    simd: S,
    rule: &R,
    block: &Block,
    members: Range<usize>,
    runs: &mut [[f32; RUN]],
) {
    let mut streams: [&[[f32; RUN]]; STREAMS] = [&[]; STREAMS];
    let (first, streams) = (members.start, &mut streams[..members.len()]);
    for (member, stream) in (first..).zip(streams.iter_mut()) {
        *stream = block.member(member).as_chunks().0;
    }
    let (mut class, step) = (0, RUN % block.classes);
    for (index, run) in runs.iter_mut().enumerate() {
        let mut totals = [f32x16::splat(simd, R::START); RUN / LANES];
        if first > 0 {
            for (at, total) in totals.iter_mut().enumerate() {
                *total = Lane::first(simd, &run[at * LANES..]);
            }
        }
        for (member, stream) in (first..).zip(streams.iter()) {
            let (member, supports) = (rule.member(member, class), &stream[index]);
            if R::READS_AHEAD && block.is_cold {
                prefetch(supports, 4 * RUN);
            }
            for (at, total) in totals.iter_mut().enumerate() {
                let supports = Lane::first(simd, &supports[at * LANES..]);
                *total = rule.fold(simd, member, at * LANES, *total, supports);
            }
        }
        for (at, total) in totals.iter().enumerate() {
            total.store_slice(&mut run[at * LANES..][..LANES]);
        }
        class += step;
        class -= if class >= block.classes { block.classes } else { 0 };
    }
}

/// Scores the cells from `start` on, which are fewer than a run.
#[inline(always)]
fn fold_rest<S: Simd, R: Classwise>(
    simd: S,
    rule: &R,
    block: &Block,
    start: usize,
    totals: &mut [f32],
) {
    let (class, vectored) = (start % block.classes, totals.len() / LANES * LANES);
    totals.fill(R::START);
    for member in 0..block.members() {
        let supports = &block.member(member)[start..][..totals.len()];
        let member = rule.member(member, class);
        for at in (0..vectored).step_by(LANES) {
            let total: f32x16<S> = Lane::first(simd, &totals[at..]);
            let total = rule.fold(simd, member, at, total, Lane::first(simd, &supports[at..]));
            total.store_slice(&mut totals[at..][..LANES]);
        }
        for at in vectored..totals.len() {
            totals[at] = rule.fold(simd, member, at, totals[at], supports[at]);
        }
    }
}
