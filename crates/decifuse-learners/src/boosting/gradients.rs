//! The derivatives of the log loss in fixed point, for the rows that one tree draws.
//!
//! Rows are drawn in proportion to their derivatives and weighted up to match: Ibragimov and Gusev,
//! "Minimal variance sampling in stochastic gradient boosting", 2019.

use std::ops::{Add, AddAssign, Sub};

use bytemuck::{Pod, Zeroable};
use decifuse_numeric::packed::{LANES, Lanes};
use decifuse_numeric::prefer_huge_pages;
use decifuse_numeric::simd::{level, uniform};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, i32x16, u32x16};
use fearless_simd_macros::simd;

/// What the sizes of all the derivatives sum to at most, before rounding.
const FIXED_SUM: f32 = (1 << 30) as f32;

/// A first derivative above a second, which is never negative, so that one addition sums both. Sums
/// are exact, so a child's histogram is its parent's less its sibling's.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Sums(i64);

impl Sums {
    pub const ZERO: Self = Self(0);

    #[inline(always)]
    pub fn gradient(self) -> i32 {
        (self.0 >> 32) as i32
    }

    #[inline(always)]
    pub fn hessian(self) -> i32 {
        self.0 as i32
    }

    /// The gradients and the hessians.
    #[inline(always)]
    pub fn load<S: Simd>(simd: S, sums: &[Self; LANES]) -> (i32x16<S>, i32x16<S>) {
        let [low, high]: &[[i32; LANES]; 2] = bytemuck::cast_ref(sums);
        let (hessians, gradients) =
            i32x16::load_array_ref(simd, low).deinterleave(i32x16::load_array_ref(simd, high));
        (gradients, hessians)
    }

    #[inline(always)]
    fn store<S: Simd>(gradients: i32x16<S>, hessians: i32x16<S>, sums: &mut [Self; LANES]) {
        let [low, high]: &mut [[i32; LANES]; 2] = bytemuck::cast_mut(sums);
        let halves = hessians.interleave(gradients);
        halves.0.store_array(low);
        halves.1.store_array(high);
    }
}

impl Add for Sums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl AddAssign for Sums {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl Sub for Sums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

/// How one class stands in each row.
#[derive(Clone, Copy)]
pub(super) struct Residuals<'a> {
    pub class: usize,
    pub probabilities: &'a [Lanes],
    pub labels: &'a [Lanes],
    /// Zero for rows that are not trained on.
    pub weights: &'a [Lanes],
}

impl Residuals<'_> {
    /// Each row's first and second derivative, and the size by which it is drawn, which bounds both.
    #[inline(always)]
    fn derivatives<S: Simd>(&self, simd: S, panel: usize) -> [f32x16<S>; 3] {
        let (probability, weight) =
            (self.probabilities[panel].load(simd), self.weights[panel].load(simd));
        let is_class = self.labels[panel].load(simd).simd_eq(self.class as f32);
        let gradient = is_class.select(probability - 1.0, probability) * weight;
        let hessian = (probability - probability * probability) * weight;
        [gradient, hessian, gradient.abs() + hessian]
    }
}

#[derive(Default)]
pub(super) struct Gradients {
    /// For every row, drawn or not.
    pub sums: Vec<Sums>,
    /// The rows that were drawn.
    pub rows: Vec<u32>,
    /// One unit of a derivative, in fixed point.
    pub scale: f32,
}

impl Gradients {
    /// Draws about `wanted` rows, or else all that have weight, and gives their total.
    pub fn draw(&mut self, residuals: Residuals, wanted: Option<f32>, salt: u32) -> Sums {
        dispatch!(level(), simd => self.quantise(simd, residuals, wanted, salt))
    }

    #[simd]
    fn quantise<S: Simd>(
        &mut self,
        simd: S,
        residuals: Residuals<'_>,
        wanted: Option<f32>,
        salt: u32,
    ) -> Sums {
        let (panels, zero) = (residuals.weights.len(), f32x16::splat(simd, 0.0));
        let mut sizes = zero;
        for panel in 0..panels {
            sizes += residuals.derivatives(simd, panel)[2];
        }
        let size = sizes.reduce_sum().max(1e-3);
        // A row that is smaller than this is drawn by chance, and then counts as this large.
        let sure = wanted.map_or(0.0, |wanted| size / wanted);
        self.scale = FIXED_SUM / (size + sure * (panels * LANES) as f32);
        if self.sums.is_empty() {
            self.sums.reserve_exact(panels * LANES);
            prefer_huge_pages(&mut self.sums);
            self.sums.resize(panels * LANES, Sums::ZERO);
        }
        self.rows.resize(panels * LANES, 0);

        let mut rows = u32x16::load_array(simd, std::array::from_fn(|lane| lane as u32));
        let (mut totals, mut count) = ([i32x16::splat(simd, 0); 2], 0);
        for (panel, sums) in self.sums.as_chunks_mut().0.iter_mut().enumerate() {
            let [gradient, hessian, size] = residuals.derivatives(simd, panel);
            let is_drawn = size.simd_gt(uniform(rows + salt) * sure);
            let factor = is_drawn.select(size.max(sure) * self.scale / size.max(1e-20), zero);
            let gradients: i32x16<S> = (gradient * factor).round_ties_even().to_int();
            let hessians: i32x16<S> = (hessian * factor).round_ties_even().to_int();
            Sums::store(gradients, hessians, sums);
            totals = [totals[0] + gradients, totals[1] + hessians];
            rows.compress(is_drawn).store_slice(&mut self.rows[count..][..LANES]);
            count += is_drawn.to_bitmask().count_ones() as usize;
            rows += LANES as u32;
        }
        self.rows.truncate(count);
        Sums((i64::from(totals[0].reduce_sum()) << 32) + i64::from(totals[1].reduce_sum()))
    }
}
