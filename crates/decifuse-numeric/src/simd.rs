//! Run-time SIMD dispatch, and the elementary functions that `fearless_simd` lacks.
//!
//! A kernel is written once, generic over [`Simd`], and entered once for a batch through
//! `dispatch!(level(), simd => kernel(simd, ..))`.

use std::cell::Cell;
use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x16, i32x16, u32x16};

thread_local! {
    static FORCED: Cell<Option<Level>> = const { Cell::new(None) };
}

/// The instruction set that kernels use: the best that this CPU has.
#[inline]
pub fn level() -> Level {
    FORCED.get().unwrap_or_else(Level::new)
}

/// Runs `test` once on each instruction set that this CPU has, in the rayon work it starts too.
pub fn on_every_level(test: impl Fn() + Sync) {
    for level in levels() {
        let pool = rayon::ThreadPoolBuilder::new().start_handler(move |_| FORCED.set(Some(level)));
        pool.build().expect("threads can be started").install(&test);
    }
}

fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let lesser = [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let lesser: [Option<Level>; 0] = [];
    let mut levels = vec![Level::baseline()];
    levels.extend(lesser.into_iter().flatten().chain([best]));
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

// ln 2 in two parts, the first with few enough bits that its product with an exponent is exact.
const LN_2_HIGH: f32 = 355.0 / 512.0;
const LN_2_LOW: f32 = -2.121_944_4e-4;

/// `e^x` to a relative error of 3e-7. `x` is clamped to ±87, so the result is a normal number.
#[inline(always)]
pub fn exp<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    // Adding this rounds to a whole number, and leaves that number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = x.max(-87.0).min(87.0);
    let shifted = x.mul_add(LOG2_E, ROUNDER);
    let power = shifted - ROUNDER;
    let rest = power.mul_add(-LN_2_LOW, power.mul_add(-LN_2_HIGH, x));
    let mut series = rest.mul_add(1.0 / 720.0, 1.0 / 120.0);
    for coefficient in [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(rest, coefficient);
    }
    (series.bitcast::<i32x16<S>>() + (shifted.bitcast::<i32x16<S>>() << 23)).bitcast()
}

/// `ln x` to a relative error of 3e-7, for positive normal numbers.
#[inline(always)]
pub fn ln<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let bits = x.bitcast::<i32x16<S>>();
    let power = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa: f32x16<S> = (bits - (power << 23)).bitcast();
    // ln m = 2 artanh((m − 1) / (m + 1)), whose series is short for m in [√½, √2).
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    let series = square.mul_add(2.0 / 7.0, 0.4).mul_add(square, 2.0 / 3.0).mul_add(square, 2.0);
    let power: f32x16<S> = power.to_float();
    power.mul_add(LN_2_HIGH, power.mul_add(LN_2_LOW, series * ratio))
}

/// A hash of each key, from 0 up to 1.
#[inline(always)]
pub fn uniform<S: Simd>(keys: u32x16<S>) -> f32x16<S> {
    let mixed = keys * 0x9e37_79b1;
    let mixed = (mixed ^ (mixed >> 15)) * 0x85eb_ca6b;
    let mixed = (mixed ^ (mixed >> 13)) * 0xc2b2_ae35;
    ((mixed >> 9) | 1.0_f32.to_bits()).bitcast::<f32x16<S>>() - 1.0
}

/// Replaces each value by its image under `map`, sixteen at a time.
///
/// `map` must be an `#[inline(always)]` closure: a bare function is called through a shim that
/// lacks the instruction set, and runs several times slower.
#[inline(always)]
pub fn map_in_place<S: Simd>(simd: S, values: &mut [f32], map: impl Fn(f32x16<S>) -> f32x16<S>) {
    let (blocks, rest) = values.as_chunks_mut::<16>();
    for block in blocks {
        map(f32x16::load_array_ref(simd, block)).store_array(block);
    }
    if !rest.is_empty() {
        let mut block = [0.0; 16];
        block[..rest.len()].copy_from_slice(rest);
        rest.copy_from_slice(&map(f32x16::load_array(simd, block)).as_slice()[..rest.len()]);
    }
}

/// The positions of the bits that are set in a mask, from the lowest.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        position
    })
}

/// Asks the second-level cache for as many values as these, `distance` further on.
///
/// A loop that reads one member at a time, or computes much, would otherwise leave memory idle.
#[inline(always)]
pub fn prefetch<T>(values: &[T], distance: usize) {
    let ahead = values.as_ptr().wrapping_add(distance);
    for line in 0..size_of_val(values) / 64 {
        branches::prefetch_read_data::<T, 1>(ahead.wrapping_byte_add(64 * line));
    }
}

/// Asks the nearest cache for one value. The index need not be in range.
#[inline(always)]
pub fn prefetch_one<T>(values: &[T], index: usize) {
    branches::prefetch_read_data::<T, 0>(values.as_ptr().wrapping_add(index));
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;

    fn assert_close(inputs: &[f32], outputs: &[f32], exact: fn(f64) -> f64) {
        for (&input, &output) in inputs.iter().zip(outputs) {
            let expected = exact(input.into());
            assert!((f64::from(output) - expected).abs() <= 3e-7 * expected.abs(), "at {input}");
        }
    }

    #[test]
    fn exp_and_ln_match_the_standard_library() {
        let exponents: Vec<f32> = (-8600..8601).map(|step| step as f32 / 100.0).collect();
        on_every_level(|| {
            let mut powers = exponents.clone();
            dispatch!(level(), simd => map_in_place(simd, &mut powers, exp));
            assert_close(&exponents, &powers, f64::exp);
            let mut logarithms = powers.clone();
            dispatch!(level(), simd => map_in_place(simd, &mut logarithms, ln));
            assert_close(&powers, &logarithms, f64::ln);
        });
    }
}
