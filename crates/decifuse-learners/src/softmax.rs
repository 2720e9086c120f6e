//! From scores to probabilities.

use decifuse_numeric::packed::Lanes;
use decifuse_numeric::simd::{exp, ln};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

/// This floor on log odds keeps products clear of subnormal numbers, which are slow.
const LEAST_SCORE: f32 = -30.0;
/// Added to a held-out probability, so that one mislabelled row cannot end a fit.
pub(crate) const LOSS_FLOOR: f32 = 1e-3;

/// Turns each row of scores into probabilities. Each row has a finite score, and none is NaN.
pub(crate) fn softmax(scores: &mut [f32], classes: usize) {
    for row in scores.chunks_exact_mut(classes) {
        let top = row.iter().copied().fold(f32::MIN, f32::max);
        row.iter_mut().for_each(|score| *score = (*score - top).exp());
        let sum: f32 = row.iter().sum();
        row.iter_mut().for_each(|odds| *odds /= sum);
    }
}

/// The same for sixteen rows at once, given each class's scores.
#[inline(always)]
pub(crate) fn softmax_lanes<S: Simd>(simd: S, classes: &mut [Lanes]) {
    if let [first, second] = classes {
        let lead = first.load(simd) - second.load(simd);
        let odds = exp(lead.max(LEAST_SCORE).min(-LEAST_SCORE));
        let share = (odds + 1.0).recip();
        first.store(odds * share);
        return second.store(share);
    }
    let mut top = f32x16::splat(simd, f32::NEG_INFINITY);
    for class in classes.iter() {
        top = top.max(class.load(simd));
    }
    let mut total = f32x16::splat(simd, 0.0);
    for class in classes.iter_mut() {
        let odds = exp((class.load(simd) - top).max(LEAST_SCORE));
        class.store(odds);
        total += odds;
    }
    let scale = total.recip();
    for class in classes.iter_mut() {
        class.store(class.load(simd) * scale);
    }
}

/// The loss by which held-out rows choose among fits, from the probability of each one's class.
#[inline(always)]
pub(crate) fn held_out_loss<S: Simd>(likelihood: f32x16<S>) -> f32x16<S> {
    -ln(likelihood + LOSS_FLOOR)
}
