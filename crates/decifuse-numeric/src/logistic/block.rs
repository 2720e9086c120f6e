//! The vectorised sums over one block of rows.

use std::array::from_fn;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;

use crate::packed::{LANES, Lanes, PackedRows};
use crate::simd::{exp, level, ln};

pub(super) struct Block {
    /// Centred features, then a constant 1.
    pub features: PackedRows,
    /// Each row's position among the present classes.
    pub targets: Vec<Lanes>,
    pub weights: Vec<Lanes>,
}

impl Block {
    /// Turns `[classes, panels]` scores into the loss's derivatives. Returns the loss, and each
    /// row's second derivative averaged over the classes.
    pub fn residuals(&self, scores: &mut [Lanes]) -> (f64, Vec<Lanes>) {
        dispatch!(level(), simd => self.differentiate(simd, scores))
    }

    /// Adds to `[factors, width]` sums the products of `[factors, panels]` with the first `columns`.
    pub fn add_products(&self, factors: &[Lanes], columns: usize, sums: &mut [f64]) {
        dispatch!(level(), simd => self.multiply(simd, factors, columns, sums));
    }

    /// Adds to a lower triangle the features' products with each other, weighted by `curvature`.
    pub fn add_hessian(&self, curvature: &[Lanes], sums: &mut [f64]) {
        let (width, mut weighted) = (self.features.width(), Vec::new());
        for (group, sums) in sums.chunks_mut(4 * width).enumerate() {
            let end = (4 * group + 4).min(width);
            weighted.clear();
            for column in 4 * group..end {
                weighted.extend(curvature.iter().enumerate().map(|(panel, curvature)| {
                    let values = &self.features.panel(panel)[column];
                    Lanes(from_fn(|lane| values.0[lane] * curvature.0[lane]))
                }));
            }
            self.add_products(&weighted, end, sums);
        }
    }

    #[simd]
    fn differentiate<S: Simd>(&self, simd: S, scores: &mut [Lanes]) -> (f64, Vec<Lanes>) {
        let (zero, panels) = (f32x16::splat(simd, 0.0), self.features.count());
        let (classes, mut totals) = (scores.len() / panels, [0.0; LANES]);
        let mut curvature = vec![Lanes::default(); panels];
        for (panel, curvature) in curvature.iter_mut().enumerate() {
            let (targets, weights) =
                (self.targets[panel].load(simd), self.weights[panel].load(simd));
            let mut top = scores[panel].load(simd);
            for class in 1..classes {
                top = top.max(scores[class * panels + panel].load(simd));
            }
            let (mut sum, mut own) = (zero, zero);
            for class in 0..classes {
                let score = &mut scores[class * panels + panel];
                let shifted = score.load(simd) - top;
                own = targets.simd_eq(class as f32).select(shifted, own);
                // The floor keeps products clear of subnormal numbers, which are slow.
                let odds = exp(shifted.max(-30.0));
                sum += odds;
                score.store(odds);
            }
            let (scale, mut squares) = (sum.recip(), zero);
            for class in 0..classes {
                let score = &mut scores[class * panels + panel];
                let share = score.load(simd) * scale;
                squares = share.mul_add(share, squares);
                score.store(targets.simd_eq(class as f32).select(share - 1.0, share) * weights);
            }
            curvature.store((-squares + 1.0).max(1e-6) * weights / classes as f32);
            for (total, loss) in totals.iter_mut().zip(((ln(sum) - own) * weights).to_array()) {
                *total += f64::from(loss);
            }
        }
        (totals.iter().sum(), curvature)
    }

    #[simd]
    fn multiply<S: Simd>(&self, simd: S, factors: &[Lanes], columns: usize, sums: &mut [f64]) {
        let (width, panels) = (self.features.width(), self.features.count());
        let count = factors.len() / panels;
        // Only 512-bit registers can hold sixteen sums.
        let grouped = if S::f32s::LEN == LANES { count - count % 4 } else { 0 };
        for first in (0..columns).step_by(4) {
            for at in (0..grouped).step_by(4) {
                self.tile::<S, 4>(simd, &factors[at * panels..], first, &mut sums[at * width..]);
            }
            for at in grouped..count {
                self.tile::<S, 1>(simd, &factors[at * panels..], first, &mut sums[at * width..]);
            }
        }
    }

    /// The products of some factors with the four columns from `first` on.
    #[inline(always)]
    fn tile<S: Simd, const FACTORS: usize>(
        &self,
        simd: S,
        factors: &[Lanes],
        first: usize,
        sums: &mut [f64],
    ) {
        let (width, panels) = (self.features.width(), self.features.count());
        let columns: [usize; 4] = from_fn(|offset| (first + offset).min(width - 1));
        let mut tile = [[f32x16::splat(simd, 0.0); 4]; FACTORS];
        for at in 0..panels {
            let panel = self.features.panel(at);
            for (index, tile) in tile.iter_mut().enumerate() {
                let factor = factors[index * panels + at].load(simd);
                for (sum, column) in tile.iter_mut().zip(columns) {
                    *sum = panel[column].load(simd).mul_add(factor, *sum);
                }
            }
        }
        for (index, tile) in tile.into_iter().enumerate() {
            let sums = &mut sums[index * width..][first..width];
            for (lanes, sum) in tile.into_iter().zip(sums) {
                *sum += f64::from(lanes.reduce_sum());
            }
        }
    }
}
