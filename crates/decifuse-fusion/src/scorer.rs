//! What every fitted method can do, and the list of them that a model file can hold.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::combiners::auto::Auto;
use crate::combiners::bks::Bks;
use crate::combiners::borda::Borda;
use crate::combiners::dempster_shafer::DempsterShafer;
use crate::combiners::median::Median;
use crate::combiners::naive_bayes::NaiveBayes;
use crate::combiners::product::Product;
use crate::combiners::scheme::Scheme;
use crate::combiners::simple::{Max, Min, Sum, WeightedSum};
use crate::combiners::stacking::Stacking;
use crate::combiners::templates::Templates;
use crate::combiners::vote::Vote;
use crate::custom::Custom;
use crate::dynamic::Local;
use crate::kernel::Block;
use crate::kernel::decide::Link;

/// A fitted method, over just the members that it uses.
pub trait Scorer {
    /// Writes a score for each class of each row. The highest wins.
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()>;

    fn link(&self) -> Link {
        Link::Share
    }

    /// Roughly the operations spent on each value of a profile.
    fn cost(&self, _classes: usize) -> usize {
        1
    }

    /// How much each member counts, on any scale.
    fn weights(&self, members: usize) -> Vec<f32> {
        vec![1.0; members]
    }

    /// Writes how much each member counts in each row, on any scale.
    fn row_weights(&self, block: &Block, out: &mut [f32]) -> Result<()> {
        let weights = self.weights(block.members());
        out.chunks_exact_mut(weights.len()).for_each(|row| row.copy_from_slice(&weights));
        Ok(())
    }

    /// Whether a loaded rule is safe to run on profiles of this shape.
    fn is_valid(&self, _members: usize, _classes: usize) -> bool {
        true
    }
}

/// The order of the variants is part of the file format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum AnyRule {
    Sum(Sum),
    WeightedSum(WeightedSum),
    Product(Product),
    Min(Min),
    Max(Max),
    Median(Median),
    Vote(Vote),
    Borda(Borda),
    Mcv(Scheme),
    Templates(Templates),
    DempsterShafer(DempsterShafer),
    NaiveBayes(NaiveBayes),
    Bks(Bks),
    Stacking(Stacking),
    Auto(Auto),
    Dynamic(Box<Local>),
    #[serde(skip)]
    Custom(Custom),
}

impl AnyRule {
    #[inline]
    pub fn get(&self) -> &(dyn Scorer + Sync) {
        match self {
            Self::Sum(rule) => rule,
            Self::WeightedSum(rule) => rule,
            Self::Product(rule) => rule,
            Self::Min(rule) => rule,
            Self::Max(rule) => rule,
            Self::Median(rule) => rule,
            Self::Vote(rule) => rule,
            Self::Borda(rule) => rule,
            Self::Mcv(rule) => rule,
            Self::Templates(rule) => rule,
            Self::DempsterShafer(rule) => rule,
            Self::NaiveBayes(rule) => rule,
            Self::Bks(rule) => rule,
            Self::Stacking(rule) => rule,
            Self::Auto(rule) => rule,
            Self::Dynamic(rule) => &**rule,
            Self::Custom(rule) => rule,
        }
    }
}

/// Whether there are as many values as `shape` holds, none so large that a score could overflow.
pub fn has_shape(values: &[f32], shape: &[usize]) -> bool {
    let size = shape.iter().try_fold(1_usize, |size, &length| size.checked_mul(length));
    size == Some(values.len()) && values.iter().all(|value| value.abs() <= 1e9)
}

/// Whether there is a weight for each member, none negative.
pub fn are_weights(weights: &[f32], members: usize) -> bool {
    has_shape(weights, &[members]) && weights.iter().all(|&weight| weight >= 0.0)
}
