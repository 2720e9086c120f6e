//! The Borda count.
//!
//! Ho, Hull and Srihari, "Decision combination in multiple classifier systems", IEEE TPAMI 16(1),
//! 1994.

use fearless_simd::Simd;

use crate::Result;
use crate::kernel::rowwise::{self, Rowwise};
use crate::kernel::{Block, Lane, Scratch};
use crate::scorer::Scorer;

/// Up to this many classes, comparing every pair on sixteen rows at once beats sorting each row.
const MOST_PAIRED: usize = 256;
/// The same for a single row, which fills no vector.
const MOST_PAIRED_ALONE: usize = 12;

/// A class scores a point for each class below it, and half a point for each that it ties with.
#[derive(Clone, Debug)]
pub struct Borda;

impl Rowwise for Borda {
    #[inline(always)]
    fn add<S: Simd, V: Lane<S>>(
        &self,
        simd: S,
        _: usize,
        row: &[V],
        totals: &mut [V],
        _: &mut [V],
    ) {
        for (total, &mine) in totals.iter_mut().zip(row) {
            // A class ties with itself, which earns nothing.
            let (mut beaten, mut matched) = (V::all(simd, 0.0), V::all(simd, -1.0));
            for &theirs in row {
                beaten = mine.if_above(theirs, beaten + 1.0, beaten);
                matched = mine.if_at_least(theirs, matched + 1.0, matched);
            }
            *total = *total + (beaten + matched) * 0.5;
        }
    }
}

impl Scorer for Borda {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        if block.classes <= MOST_PAIRED.min(MOST_PAIRED_ALONE * block.rows) {
            rowwise::score(self, block, scores);
            return Ok(());
        }
        scores.fill(0.0);
        let mut ranked = Scratch::new();
        for member in 0..block.members() {
            let rows = block.member(member).chunks_exact(block.classes);
            for (row, totals) in rows.zip(scores.chunks_exact_mut(block.classes)) {
                add_by_sorting(row, totals, &mut ranked);
            }
        }
        Ok(())
    }

    fn cost(&self, classes: usize) -> usize {
        2 * classes.min(MOST_PAIRED)
    }
}

fn add_by_sorting(row: &[f32], totals: &mut [f32], ranked: &mut Scratch<u64>) {
    // The bits of numbers that are not negative sort as the numbers do.
    let key = |(class, support): (u64, &f32)| u64::from(support.abs().to_bits()) << 32 | class;
    ranked.clear();
    ranked.extend((0..).zip(row).map(key));
    ranked.sort_unstable();
    let mut below = 0;
    for tied in ranked.chunk_by(|a, b| a >> 32 == b >> 32) {
        let points = below as f32 + (tied.len() - 1) as f32 / 2.0;
        tied.iter().for_each(|&key| totals[key as u32 as usize] += points);
        below += tied.len();
    }
}
