//! Sequential minimal optimisation with second-order selection (Fan, Chen and Lin, "Working set
//! selection using second order information for training support vector machines", JMLR 6, 2005).

use decifuse_numeric::packed::{LANES, Lanes};
use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, u32x16};
use fearless_simd_macros::simd;

use super::gram::Gram;

/// Stands in for the curvature between two rows that coincide.
const LEAST_CURVATURE: f32 = 1e-7;

/// A point in the dual problem: maximise `y·β − βᵀKβ / 2`, with each β between zero and its limit
/// and their sum fixed.
#[derive(Clone)]
pub(super) struct Dual {
    pub multipliers: Vec<f64>,
    limits: Vec<f32>,
    /// `y − Kβ`. At the optimum it equals the bias wherever β is free to move both ways.
    pub gradient: Vec<Lanes>,
    /// Added to the gradient to hide the rows that cannot rise: zero, or else −∞.
    pub can_rise: Vec<Lanes>,
    /// Added to the gradient to hide the rows that cannot fall: zero, or else ∞.
    pub can_fall: Vec<Lanes>,
}

impl Dual {
    /// The point where every multiplier is zero, and has yet to be given room by [`Self::set`].
    pub fn new(gradient: Vec<Lanes>, rows: usize) -> Self {
        Self {
            multipliers: vec![0.0; rows],
            limits: vec![0.0; rows],
            can_rise: vec![Lanes([f32::NEG_INFINITY; LANES]); gradient.len()],
            can_fall: vec![Lanes([f32::INFINITY; LANES]); gradient.len()],
            gradient,
        }
    }

    /// The problem in which only these rows move.
    pub fn subset(&self, rows: &[usize]) -> Self {
        let gradient = Lanes::pack(rows.iter().map(|&row| self.slope(row)));
        let mut subset = Self::new(gradient, rows.len());
        for (position, &row) in rows.iter().enumerate() {
            subset.set_limit(position, self.limits[row]);
            subset.set(position, self.multipliers[row]);
        }
        subset
    }

    #[inline(always)]
    pub fn slope(&self, row: usize) -> f32 {
        Lanes::flat(&self.gradient)[row]
    }

    /// The least and the greatest value of a multiplier.
    #[inline(always)]
    pub fn range(&self, row: usize) -> (f64, f64) {
        (self.limits[row].min(0.0).into(), self.limits[row].max(0.0).into())
    }

    pub fn set_limit(&mut self, row: usize, limit: f32) {
        self.limits[row] = limit;
        self.set(row, self.multipliers[row]);
    }

    /// Moves a multiplier. Bringing the gradient up to date is left to the caller.
    #[inline(always)]
    pub fn set(&mut self, row: usize, multiplier: f64) {
        let (least, greatest) = self.range(row);
        self.multipliers[row] = multiplier;
        Lanes::flat_mut(&mut self.can_rise)[row] =
            if multiplier < greatest { 0.0 } else { f32::NEG_INFINITY };
        Lanes::flat_mut(&mut self.can_fall)[row] =
            if multiplier > least { 0.0 } else { f32::INFINITY };
    }

    /// The greatest slope of a row that can rise, and the least of a row that can fall. The point
    /// is optimal when the first is not above the second.
    pub fn extremes(&self) -> (f32, f32) {
        dispatch!(level(), simd => self.extremes_on(simd))
    }

    #[simd]
    fn extremes_on<S: Simd>(&self, simd: S) -> (f32, f32) {
        let mut top = f32x16::splat(simd, f32::NEG_INFINITY);
        let mut bottom = -top;
        for ((slope, rise), fall) in self.gradient.iter().zip(&self.can_rise).zip(&self.can_fall) {
            top = top.max(slope.load(simd) + rise.load(simd));
            bottom = bottom.min(slope.load(simd) + fall.load(simd));
        }
        (top.reduce_max(), bottom.reduce_min())
    }

    pub fn free_rows(&self) -> impl Iterator<Item = usize> {
        let masks = Lanes::flat(&self.can_rise).iter().zip(Lanes::flat(&self.can_fall));
        masks.enumerate().filter(|(_, (rise, fall))| rise == fall).map(|(row, _)| row)
    }

    pub fn bias(&self) -> f32 {
        let slopes = self.free_rows().map(|row| f64::from(self.slope(row)));
        let (sum, count) =
            slopes.fold((0.0, 0.0), |(sum, count), slope| (sum + slope, count + 1.0));
        let (top, bottom) = self.extremes();
        if count > 0.0 { (sum / count) as f32 } else { top.midpoint(bottom) }
    }

    /// Moves pairs of multipliers until the extremes are within `tolerance`, and says whether they
    /// came there within the `steps` that are left.
    pub fn optimise(&mut self, gram: &Gram, tolerance: f32, steps: &mut usize) -> bool {
        dispatch!(level(), simd => self.optimise_on(simd, gram, tolerance, steps))
    }

    #[simd]
    fn optimise_on<S: Simd>(
        &mut self,
        simd: S,
        gram: &Gram,
        tolerance: f32,
        steps: &mut usize,
    ) -> bool {
        let diagonal = gram.diagonal();
        let (mut rising, mut top) = self.shift(simd, diagonal, diagonal, 0.0);
        while *steps > 0 && top > f32::NEG_INFINITY {
            let rising_row = gram.row(rising);
            let own = Lanes::flat(diagonal)[rising];
            let (mut best, mut gap) = (Argmax::new(simd), f32x16::splat(simd, 0.0));
            let slopes = self.gradient.iter().zip(&self.can_fall);
            for ((slope, fall), (cross, other)) in slopes.zip(rising_row.iter().zip(diagonal)) {
                let drop = (-(slope.load(simd) + fall.load(simd)) + top).max(0.0);
                let curvature = cross.load(simd).mul_add(-2.0, other.load(simd) + own);
                gap = gap.max(drop);
                best.offer(drop * drop * curvature.max(LEAST_CURVATURE).approximate_recip());
            }
            let (falling, gain) = best.finish();
            if gap.reduce_max() < tolerance {
                return true;
            } else if gain <= 0.0 {
                // The kernel has overflowed.
                return false;
            }

            let curvature =
                own + Lanes::flat(diagonal)[falling] - 2.0 * Lanes::flat(rising_row)[falling];
            let ideal = f64::from((top - self.slope(falling)) / curvature.max(LEAST_CURVATURE));
            let (ceiling, floor) = (self.range(rising).1, self.range(falling).0);
            let (from_rising, from_falling) = (self.multipliers[rising], self.multipliers[falling]);
            let (headroom, legroom) = (ceiling - from_rising, from_falling - floor);
            let step = ideal.min(headroom).min(legroom);
            self.set(rising, if step == headroom { ceiling } else { from_rising + step });
            self.set(falling, if step == legroom { floor } else { from_falling - step });
            (rising, top) = self.shift(simd, rising_row, gram.row(falling), step as f32);
            *steps -= 1;
        }
        *steps > 0
    }

    /// Updates the gradient for a step, and finds the steepest row that can rise.
    #[inline(always)]
    fn shift<S: Simd>(
        &mut self,
        simd: S,
        rose: &[Lanes],
        fell: &[Lanes],
        step: f32,
    ) -> (usize, f32) {
        let mut best = Argmax::new(simd);
        let slopes = self.gradient.iter_mut().zip(&self.can_rise);
        for ((slope, rise), (rose, fell)) in slopes.zip(rose.iter().zip(fell)) {
            let shifted = (fell.load(simd) - rose.load(simd)).mul_add(step, slope.load(simd));
            slope.store(shifted);
            best.offer(shifted + rise.load(simd));
        }
        best.finish()
    }
}

/// The position of the greatest value in a run of vectors.
struct Argmax<S: Simd> {
    greatest: f32x16<S>,
    positions: u32x16<S>,
    next: u32x16<S>,
}

impl<S: Simd> Argmax<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let next = u32x16::load_array(simd, std::array::from_fn(|lane| lane as u32));
        Self { greatest: f32x16::splat(simd, f32::NEG_INFINITY), positions: next, next }
    }

    #[inline(always)]
    fn offer(&mut self, values: f32x16<S>) {
        self.positions = values.simd_gt(self.greatest).select(self.next, self.positions);
        self.greatest = values.max(self.greatest);
        self.next += LANES as u32;
    }

    /// The position and the value, which is −∞ if NaN has spoilt the search.
    #[inline(always)]
    fn finish(self) -> (usize, f32) {
        let greatest = self.greatest.reduce_max();
        let lane = self.greatest.simd_eq(greatest).to_bitmask().trailing_zeros() as usize;
        let position = self.positions.as_slice().get(lane);
        position.map_or((0, f32::NEG_INFINITY), |&position| (position as usize, greatest))
    }
}
