//! The sum, weighted sum, min and max rules.
//!
//! Kittler, Hatef, Duin and Matas, "On combining classifiers", IEEE TPAMI 20(3), 1998.

use fearless_simd::Simd;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::kernel::classwise::{self, Classwise};
use crate::kernel::{Block, Lane};
use crate::scorer::{Scorer, are_weights};

/// A rule that treats all members and classes alike.
pub trait Plain {
    /// The total before any member.
    const START: f32;

    fn fold<S: Simd, V: Lane<S>>(total: V, support: V) -> V;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sum;

impl Plain for Sum {
    const START: f32 = 0.0;

    #[inline(always)]
    fn fold<S: Simd, V: Lane<S>>(total: V, support: V) -> V {
        total + support
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Min;

impl Plain for Min {
    const START: f32 = f32::MAX;

    #[inline(always)]
    fn fold<S: Simd, V: Lane<S>>(total: V, support: V) -> V {
        total.smaller(support)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WeightedSum(pub Vec<f32>);

impl Classwise for WeightedSum {
    type Member = f32;

    #[inline(always)]
    fn member(&self, member: usize, _: usize) -> f32 {
        self.0[member]
    }

    #[inline(always)]
    fn fold<S: Simd, V: Lane<S>>(&self, _: S, weight: f32, _: usize, total: V, support: V) -> V {
        total + support * weight
    }
}

impl Scorer for WeightedSum {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        classwise::score(self, block, scores);
        Ok(())
    }

    fn weights(&self, _: usize) -> Vec<f32> {
        self.0.clone()
    }

    fn is_valid(&self, members: usize, _: usize) -> bool {
        are_weights(&self.0, members)
    }
}
