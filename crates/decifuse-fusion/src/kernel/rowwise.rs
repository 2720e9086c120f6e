//! Runs the rules in which each member adds to the scores a function of its whole row.

use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;

use super::{Block, LANES, Lane, Scratch, tiles, with_tile};

/// A sum over members.
pub trait Rowwise {
    /// Adds what the member's `row` earns each class to `totals`. `spare` is as long as both.
    fn add<S: Simd, V: Lane<S>>(
        &self,
        simd: S,
        member: usize,
        row: &[V],
        totals: &mut [V],
        spare: &mut [V],
    );
}

pub fn score(rule: &impl Rowwise, block: &Block, totals: &mut [f32]) {
    if let Some(pairs) = block.as_pairs() {
        return dispatch!(level(), simd => add_pairs(simd, rule, pairs, totals));
    }
    let (tiled, rest) = totals.split_at_mut(tiles::whole(totals.len(), block.classes));
    if !tiled.is_empty() {
        dispatch!(level(), simd => add_tiles(simd, rule, block, tiled));
    }
    if !rest.is_empty() {
        dispatch!(level(), simd => add_rows(simd, rule, block, tiled.len(), rest));
    }
}

#[simd]
fn add_pairs<S: Simd, R: Rowwise>(simd: S, rule: &R, pairs: &[[f32; 2]], out: &mut [f32]) {
    let mut totals = [0.0; 2];
    for (member, pair) in pairs.iter().enumerate() {
        rule.add(simd, member, pair, &mut totals, &mut [0.0; 2]);
    }
    out.copy_from_slice(&totals);
}

#[simd]
fn add_tiles<S: Simd, R: Rowwise>(simd: S, rule: &R, block: &Block, out: &mut [f32]) {
    let mut totals = vec![f32x16::splat(simd, 0.0); out.len() / LANES];
    let mut spare = vec![f32x16::splat(simd, 0.0); block.classes];
    with_tile!(simd, block.classes, true, |tile, classes| {
        for member in 0..block.members() {
            let rows = block.member(member).chunks_exact(LANES * classes);
            for (rows, totals) in rows.zip(totals.chunks_exact_mut(classes)) {
                block.read_ahead(rows);
                tiles::load(simd, rows, tile);
                rule.add(simd, member, tile, totals, &mut spare[..classes]);
            }
        }
        for (totals, out) in totals.chunks_exact(classes).zip(out.chunks_exact_mut(LANES * classes))
        {
            tiles::store(simd, totals, out);
        }
    });
}

/// Scores the rows from cell `start` on, one at a time.
#[simd]
fn add_rows<S: Simd, R: Rowwise>(simd: S, rule: &R, block: &Block, start: usize, out: &mut [f32]) {
    let mut spare = Scratch::new();
    spare.resize(block.classes, 0.0);
    out.fill(0.0);
    for member in 0..block.members() {
        let (supports, classes) = (&block.member(member)[start..], block.classes);
        let mut at = 0;
        while at < out.len() {
            let (row, totals) = (&supports[at..at + classes], &mut out[at..at + classes]);
            rule.add(simd, member, row, totals, &mut spare[..classes]);
            at += classes;
        }
    }
}
