//! The arithmetic that one value and a vector of sixteen have in common.

use std::ops::{Add, Div, Mul, Sub};

use decifuse_numeric::simd::{exp, ln, map_in_place};
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16};

/// The number of values in a vector.
pub const LANES: usize = 16;

/// One `f32`, or sixteen.
pub trait Lane<S: Simd>:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f32, Output = Self>
    + Mul<f32, Output = Self>
{
    fn all(simd: S, value: f32) -> Self;
    /// The first of `values`, as many as fit.
    fn first(simd: S, values: &[f32]) -> Self;
    fn larger(self, other: Self) -> Self;
    fn smaller(self, other: Self) -> Self;
    fn if_above(self, bound: Self, then: Self, otherwise: Self) -> Self;
    fn if_at_least(self, bound: Self, then: Self, otherwise: Self) -> Self;
    /// `self + values · weight`, rounded once on a CPU that can.
    fn plus_product(self, simd: S, values: Self, weight: f32) -> Self;
    fn logarithm(self, simd: S) -> Self;
    fn exp_each(simd: S, values: &mut [Self]);
    fn ln_each(simd: S, values: &mut [Self]);
}

impl<S: Simd> Lane<S> for f32 {
    #[inline(always)]
    fn all(_: S, value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn first(_: S, values: &[f32]) -> Self {
        values[0]
    }

    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        if self > other { self } else { other }
    }

    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        if self < other { self } else { other }
    }

    #[inline(always)]
    fn if_above(self, bound: Self, then: Self, otherwise: Self) -> Self {
        std::hint::select_unpredictable(self > bound, then, otherwise)
    }

    #[inline(always)]
    fn if_at_least(self, bound: Self, then: Self, otherwise: Self) -> Self {
        std::hint::select_unpredictable(self >= bound, then, otherwise)
    }

    #[inline(always)]
    fn plus_product(self, simd: S, values: Self, weight: f32) -> Self {
        f32x4::splat(simd, values).mul_add(weight, self)[0]
    }

    #[inline(always)]
    fn logarithm(self, simd: S) -> Self {
        ln(f32x16::splat(simd, self))[0]
    }

    #[inline(always)]
    fn exp_each(simd: S, values: &mut [Self]) {
        map_in_place(
            simd,
            values,
            #[inline(always)]
            |x| exp::<S>(x),
        );
    }

    #[inline(always)]
    fn ln_each(simd: S, values: &mut [Self]) {
        map_in_place(
            simd,
            values,
            #[inline(always)]
            |x| ln::<S>(x),
        );
    }
}

impl<S: Simd> Lane<S> for f32x16<S> {
    #[inline(always)]
    fn all(simd: S, value: f32) -> Self {
        Self::splat(simd, value)
    }

    #[inline(always)]
    fn first(simd: S, values: &[f32]) -> Self {
        Self::from_slice(simd, &values[..LANES])
    }

    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        self.max(other)
    }

    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        self.min(other)
    }

    #[inline(always)]
    fn if_above(self, bound: Self, then: Self, otherwise: Self) -> Self {
        self.simd_gt(bound).select(then, otherwise)
    }

    #[inline(always)]
    fn if_at_least(self, bound: Self, then: Self, otherwise: Self) -> Self {
        self.simd_ge(bound).select(then, otherwise)
    }

    #[inline(always)]
    fn plus_product(self, _: S, values: Self, weight: f32) -> Self {
        values.mul_add(weight, self)
    }

    #[inline(always)]
    fn logarithm(self, _: S) -> Self {
        ln(self)
    }

    #[inline(always)]
    fn exp_each(_: S, values: &mut [Self]) {
        for value in values {
            *value = exp(*value);
        }
    }

    #[inline(always)]
    fn ln_each(_: S, values: &mut [Self]) {
        for value in values {
            *value = ln(*value);
        }
    }
}
