//! Class probabilities from those of each pair: the second method of Wu, Lin and Weng, "Probability
//! estimates for multi-class classification by pairwise coupling", JMLR 5, 2004.

use decifuse_numeric::packed::Lanes;
use decifuse_numeric::simd::{exp, level};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;

use super::platt::Sigmoid;

/// Each pair of classes, in the order that everything is stored in.
pub(super) fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| (first, second)))
}

/// Couples sixteen rows at a time, one in each lane.
pub(super) struct Coupler {
    matrix: Vec<Lanes>,
    probabilities: Vec<Lanes>,
}

impl Coupler {
    pub fn new(classes: usize) -> Self {
        let zeros = |count| vec![Lanes::default(); count];
        Self { matrix: zeros(classes * classes), probabilities: zeros(classes) }
    }

    /// Each class's probability, given each pair's sigmoid and margins.
    pub fn couple(&mut self, sigmoids: &[Sigmoid], margins: &[Lanes]) -> &[Lanes] {
        dispatch!(level(), simd => self.solve(simd, sigmoids, margins));
        &self.probabilities
    }

    /// The least `pᵀQp` with `Σp = 1` is a multiple of the solution of `(Q + 11ᵀ)p = 1`.
    #[simd]
    fn solve<S: Simd>(&mut self, simd: S, sigmoids: &[Sigmoid], margins: &[Lanes]) {
        let (matrix, vector) = (&mut self.matrix[..], &mut self.probabilities[..]);
        let (size, zero, one) = (vector.len(), f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
        for at in 0..size {
            matrix[at * size + at].store(one);
            vector[at].store(one);
        }
        for ((first, second), (sigmoid, margin)) in pairs(size).zip(sigmoids.iter().zip(margins)) {
            // A margin overflows to NaN only for an absurd row, of which the pair then says nothing.
            let log_odds = margin.load(simd).mul_add(sigmoid.slope, sigmoid.intercept);
            let log_odds = log_odds.is_nan().select(zero, log_odds);
            let odds = exp(log_odds.max(-16.0).min(16.0));
            let loses = (odds + 1.0).recip();
            let wins = odds * loses;
            if size == 2 {
                vector[0].store(wins);
                vector[1].store(loses);
                return;
            }
            matrix[second * size + first].store(wins.mul_add(-loses, one));
            for (at, other) in [(first, loses), (second, wins)] {
                let cell = &mut matrix[at * size + at];
                cell.store(other.mul_add(other, cell.load(simd)));
            }
        }

        // Elimination on the lower triangle, from the last row.
        for last in (0..size).rev() {
            let (above, pivot) = matrix.split_at_mut(last * size);
            let scale = -pivot[last].load(simd).recip();
            for (at, line) in above.chunks_exact_mut(size).enumerate() {
                let factor = pivot[at].load(simd) * scale;
                for (cell, pivot) in line[..=at].iter_mut().zip(&*pivot) {
                    cell.store(pivot.load(simd).mul_add(factor, cell.load(simd)));
                }
                let shifted = vector[last].load(simd).mul_add(factor, vector[at].load(simd));
                vector[at].store(shifted);
            }
        }
        let mut total = zero;
        for (at, line) in matrix.chunks_exact(size).enumerate() {
            let mut rest = vector[at].load(simd);
            for (cell, known) in line[..at].iter().zip(&*vector) {
                rest = cell.load(simd).mul_add(-known.load(simd), rest);
            }
            // The exact solution is never negative; rounding can make it so.
            let support = (rest / line[at].load(simd)).max(1e-7);
            vector[at].store(support);
            total += support;
        }
        for support in vector {
            support.store(support.load(simd) / total);
        }
    }
}

#[cfg(test)]
mod tests {
    use decifuse_numeric::simd::on_every_level;

    use super::*;

    fn check(log_odds: impl Iterator<Item = f32>, expected: &[f32]) {
        let log_odds: Vec<_> = log_odds.map(|log_odds| Lanes([log_odds; 16])).collect();
        let sigmoids = vec![Sigmoid { slope: 1.0, intercept: 0.0 }; log_odds.len()];
        on_every_level(|| {
            let mut coupler = Coupler::new(expected.len());
            for (found, expected) in coupler.couple(&sigmoids, &log_odds).iter().zip(expected) {
                assert!((found.0[5] - expected).abs() < 1e-5, "{} is not {expected}", found.0[5]);
            }
        });
    }

    #[test]
    fn pairs_that_agree_give_back_their_probabilities() {
        for classes in [1, 2, 3, 7, 37] {
            let total = (classes * (classes + 1) / 2) as f32;
            let shares: Vec<f32> = (1..=classes).map(|share| share as f32 / total).collect();
            check(pairs(classes).map(|(a, b)| (shares[a] / shares[b]).ln()), &shares);
        }
    }

    #[test]
    fn a_cycle_of_certain_pairs_is_a_tie() {
        check([f32::INFINITY, -1e9, 50.0].into_iter(), &[1.0 / 3.0; 3]);
    }
}
