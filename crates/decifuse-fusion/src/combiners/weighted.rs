//! The weighted sum, and the weights that it shares with the weighted vote.

use std::sync::Arc;

use decifuse_core::{Part, PartReader, PartWriter, check_count};
use fearless_simd::Simd;
use serde::{Deserialize, Serialize};

use crate::kernel::classwise::{self, Classwise};
use crate::kernel::{Block, Lane};
use crate::scorer::{Built, Definition, Loaded, Scorer, are_weights};
use crate::{Error, Reference, Result};

const PART: Part<Vec<f32>> = Part::new("weighted-sum", 1);

/// The parameters of `weighted-sum` and `weighted-vote`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    /// One for each member. If `None`, they are learnt from each member's accuracy.
    pub weights: Option<Vec<f32>>,
}

impl Weights {
    pub(crate) fn given(&self, members: usize) -> Option<Result<Vec<f64>>> {
        let weights = self.weights.as_ref()?;
        let counted = check_count("weights (one for each member)", members, weights.len());
        Some(counted.map_err(Error::from).map(|()| weights.iter().map(|&w| w.into()).collect()))
    }
}

impl Definition for Weights {
    fn check(&self) -> Result<()> {
        let is_weight = |weight: &f32| (0.0..=f32::MAX).contains(weight);
        match &self.weights {
            Some(all) if !all.iter().all(is_weight) || all.iter().all(|&w| w == 0.0) => {
                Err(Error::parameter("weights", "finite, not negative and not all zero", all))
            }
            _ => Ok(()),
        }
    }

    fn fixed(&self, members: usize) -> Option<Result<Built>> {
        Some(self.given(members)?.map(|weights| WeightedSum::of(&weights)))
    }

    fn fit(&self, reference: &Reference) -> Result<Built> {
        Ok(WeightedSum::of(&reference.accuracies()))
    }

    fn read(&self, parts: &mut PartReader) -> Loaded {
        WeightedSum::read(parts)
    }
}

/// The members that have any weight, and their weights. If none has, all count equally.
pub fn keep_weighted(weights: &[f64]) -> (Vec<usize>, Vec<f32>) {
    let largest = weights.iter().copied().fold(0.0, f64::max);
    if largest == 0.0 {
        return ((0..weights.len()).collect(), vec![1.0; weights.len()]);
    }
    // A power of two keeps sums in range without breaking exact ties, such as 1 + 2 against 3.
    let unit = 2.0_f64.powi(largest.log2() as i32);
    let kept = weights.iter().enumerate().filter(|&(_, &weight)| weight > 0.0);
    kept.map(|(member, weight)| (member, (weight / unit) as f32)).unzip()
}

/// The weight of each member.
#[derive(Clone, Debug)]
pub struct WeightedSum(pub Vec<f32>);

impl WeightedSum {
    /// Over only the members that have any weight.
    pub fn of(weights: &[f64]) -> Built {
        let (used, kept) = keep_weighted(weights);
        Built::some(used, Self(kept))
    }

    pub fn read(parts: &mut PartReader) -> Loaded {
        Ok(Arc::new(Self(parts.read(PART)?)))
    }
}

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

    fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, self.0.clone());
    }

    fn is_valid(&self, members: usize, _: usize) -> bool {
        are_weights(&self.0, members)
    }
}
