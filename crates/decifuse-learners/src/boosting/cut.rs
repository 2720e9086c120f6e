//! The best split that a leaf's histogram shows.

use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, i32x16};
use fearless_simd_macros::simd;

use super::gradients::Sums;
use super::histogram::{Layout, Running};

/// A way to part a leaf's rows.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub gain: f32,
    /// A position in the layout.
    pub feature: usize,
    pub last_staying: u8,
    pub moves_missing: bool,
}

/// What a split must satisfy, in the fixed point of the gradients.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub penalty: f32,
    pub min_hessian: i32,
}

impl Layout {
    /// The best cut of any of these `features`, if one lowers the loss.
    pub fn best_cut(
        &self,
        histogram: &[Running],
        features: &[usize],
        total: Sums,
        limits: Limits,
    ) -> Option<Cut> {
        dispatch!(level(), simd => self.search(simd, histogram, features, total, limits))
    }

    #[simd]
    fn search<S: Simd>(
        &self,
        simd: S,
        histogram: &[Running],
        features: &[usize],
        total: Sums,
        limits: Limits,
    ) -> Option<Cut> {
        let Limits { penalty, min_hessian } = limits;
        let unsplit = (total.gradient() as f32).powi(2) / (total.hessian() as f32 + penalty);
        let [all_gradient, all_hessian] =
            [total.gradient(), total.hessian()].map(|it| i32x16::splat(simd, it));
        // A place is a feature, then a bit for whether missing rows move, then a bin.
        let (mut best, mut places) = (f32x16::splat(simd, unsplit), i32x16::splat(simd, -1));
        for &feature in features {
            let (running, missing) = (&histogram[feature], histogram[feature].up_to(0));
            for side in 0..=usize::from(missing.hessian() > 0) {
                let moved = if side == 1 { missing } else { Sums::ZERO };
                let mut place = i32x16::splat(simd, (feature << 9 | side << 8) as i32);
                for sums in running.vectors(self.bins(feature)) {
                    let (gradient, hessian) = Sums::load(simd, sums);
                    let (gradient, hessian) =
                        (gradient - moved.gradient(), hessian - moved.hessian());
                    let are_leaves = hessian.min(all_hessian - hessian).simd_ge(min_hessian);
                    let left: [f32x16<S>; 2] = [gradient.to_float(), hessian.to_float()];
                    let right: [f32x16<S>; 2] =
                        [(all_gradient - gradient).to_float(), (all_hessian - hessian).to_float()];
                    let (left_weight, right_weight) = (left[1] + penalty, right[1] + penalty);
                    let worth = (left[0] * left[0] * right_weight
                        + right[0] * right[0] * left_weight)
                        / (left_weight * right_weight);
                    let is_better = are_leaves & worth.simd_gt(best);
                    (best, places) =
                        (is_better.select(worth, best), is_better.select(place, places));
                    place += 16;
                }
            }
        }
        let worth = best.reduce_max();
        let bins = i32x16::load_array(simd, std::array::from_fn(|lane| lane as i32));
        let place =
            best.simd_eq(worth).select(places + bins, i32x16::splat(simd, i32::MAX)).reduce_min();
        (worth > unsplit).then_some(Cut {
            gain: worth - unsplit,
            feature: place as usize >> 9,
            last_staying: place as u8,
            moves_missing: place >> 8 & 1 == 1,
        })
    }
}
