//! The product rule, without underflow.
//!
//! Kittler, Hatef, Duin and Matas, "On combining classifiers", IEEE TPAMI 20(3), 1998.

use decifuse_numeric::simd::level;
use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::simple::Plain;
use crate::Result;
use crate::kernel::{Block, Lane, Scratch, classwise};
use crate::scorer::Scorer;

/// Products only shrink, so a row whose best ends above this has lost nothing that matters.
const SAFE: f32 = 1e-30;

/// Multiplies in single precision, then does over the rows that came near underflow.
#[derive(Clone, Debug)]
pub struct Product;

#[derive(Debug)]
struct Multiply;

impl Plain for Multiply {
    /// Starting high nearly doubles the range. A power of two changes no digit.
    const START: f32 = (1_u128 << 100) as f32;

    #[inline(always)]
    fn fold<S: Simd, V: Lane<S>>(total: V, support: V) -> V {
        total * support
    }
}

impl Scorer for Product {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        classwise::score(&Multiply, block, scores);
        dispatch!(level(), simd => redo_faint_rows(simd, block, scores));
        Ok(())
    }
}

#[simd]
fn redo_faint_rows<S: Simd>(simd: S, block: &Block, scores: &mut [f32]) {
    if scores.iter().fold(true, |safe, &score| safe & (score >= SAFE)) {
        return;
    }
    let cells = |rows: std::ops::Range<usize>| rows.start * block.classes..rows.end * block.classes;
    let mut start = 0;
    for row in 0..=block.rows {
        let row_scores = scores.get(cells(row..row + 1));
        if row_scores.is_none_or(|row| row.iter().fold(false, |safe, &x| safe | (x >= SAFE))) {
            if start < row {
                multiply_exactly(
                    simd,
                    &block.slice_rows(start..row),
                    &mut scores[cells(start..row)],
                );
            }
            start = row + 1;
        }
    }
}

/// Keeps each product as a fraction and a power of two, and scales each row by its highest power.
#[simd]
fn multiply_exactly<S: Simd>(_: S, block: &Block, scores: &mut [f32]) {
    /// A double holds the product of this many of the smallest singles.
    const FACTORS: usize = 6;
    const BIAS: i64 = 1023;
    let (mut fractions, mut powers) = (Scratch::new(), Scratch::new());
    fractions.resize(scores.len(), 1.0_f64);
    powers.resize(scores.len(), 0_i64);
    for first in (0..block.members()).step_by(FACTORS) {
        for member in first..block.members().min(first + FACTORS) {
            for (fraction, &support) in fractions.iter_mut().zip(block.member(member)) {
                *fraction *= f64::from(support);
            }
        }
        for (fraction, power) in fractions.iter_mut().zip(powers.iter_mut()) {
            let bits = fraction.abs().to_bits() as i64;
            let shift = (bits >> 52) - BIAS;
            *fraction = f64::from_bits(if bits == 0 { 0 } else { bits - (shift << 52) } as u64);
            *power += shift;
        }
    }
    // A product that reached zero must not set the scale of its row.
    for (power, &fraction) in powers.iter_mut().zip(fractions.iter()) {
        *power = if fraction == 0.0 { i64::MIN / 2 } else { *power };
    }
    let products = fractions.chunks_exact(block.classes).zip(powers.chunks_exact(block.classes));
    for (row, (fractions, powers)) in scores.chunks_exact_mut(block.classes).zip(products) {
        let top = powers.iter().copied().fold(i64::MIN, i64::max);
        for ((score, fraction), power) in row.iter_mut().zip(fractions).zip(powers) {
            let scale = f64::from_bits(((power - top + BIAS).max(0) as u64) << 52);
            *score = (fraction * scale) as f32;
        }
    }
}
