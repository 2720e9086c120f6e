//! The sum, min and max rules.
//!
//! Kittler, Hatef, Duin and Matas, "On combining classifiers", IEEE TPAMI 20(3), 1998.

use fearless_simd::Simd;

use crate::Result;
use crate::kernel::classwise::{self, Classwise};
use crate::kernel::{Block, Lane};
use crate::scorer::Scorer;

/// A rule that treats all members and classes alike.
pub trait Plain: std::fmt::Debug + Send + Sync {
    /// The total before any member.
    const START: f32;

    fn fold<S: Simd, V: Lane<S>>(total: V, support: V) -> V;
}

#[derive(Clone, Debug)]
pub struct Sum;

impl Plain for Sum {
    const START: f32 = 0.0;

    #[inline(always)]
    fn fold<S: Simd, V: Lane<S>>(total: V, support: V) -> V {
        total + support
    }
}

#[derive(Clone, Debug)]
pub struct Min;

impl Plain for Min {
    const START: f32 = f32::MAX;

    #[inline(always)]
    fn fold<S: Simd, V: Lane<S>>(total: V, support: V) -> V {
        total.smaller(support)
    }
}

#[derive(Clone, Debug)]
pub struct Max;

impl Plain for Max {
    const START: f32 = 0.0;

    #[inline(always)]
    fn fold<S: Simd, V: Lane<S>>(total: V, support: V) -> V {
        total.larger(support)
    }
}

impl<P: Plain> Classwise for P {
    const START: f32 = <P as Plain>::START;
    type Member = ();

    #[inline(always)]
    fn member(&self, _: usize, _: usize) {}

    #[inline(always)]
    fn fold<S: Simd, V: Lane<S>>(&self, _: S, (): (), _: usize, total: V, support: V) -> V {
        <P as Plain>::fold(total, support)
    }
}

impl<P: Plain> Scorer for P {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        classwise::score(self, block, scores);
        Ok(())
    }
}
