//! How a node of a classification tree finds a cut of one feature.

use decifuse_numeric::Rng;
use decifuse_numeric::simd::ln;
use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use serde::{Deserialize, Serialize};

/// Keeps a logarithm or a quotient finite where a side has none of a class.
const TINY: f32 = 1e-30;

pub(super) trait Splitter {
    /// Called once for a node, before any of its cuts.
    fn enter(&mut self, _rows: Rows) {}

    /// A cut of this feature, if there is one that leaves enough weight on each side.
    fn cut(&mut self, feature: usize, rows: Rows, rng: &mut Rng) -> Result<Option<Cut>, Constant>;

    /// Tells whether a training row is at or below the threshold.
    fn goes_left(&self, feature: usize, threshold: f32) -> impl Fn(u32) -> bool;
}

/// The impurity that a split lowers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Criterion {
    /// The chance that two rows of a node differ in class.
    Gini,
    /// The entropy of a node's classes.
    Entropy,
}

/// A training row in a node.
#[derive(Clone, Copy)]
pub(super) struct Item {
    pub row: u32,
    /// The position of its class among the node's classes.
    pub slot: u32,
    pub weight: f32,
}

/// The rows of a node, and what its cuts are judged by.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub items: &'a [Item],
    /// The weight of each of the node's classes.
    pub totals: &'a [f32],
    pub criterion: Criterion,
    /// The least weight on either side of a cut.
    pub min_weight: f32,
}

/// A higher score is better.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub score: f32,
    pub threshold: f32,
}

/// The feature has one value among the node's rows.
pub(super) struct Constant;

/// Scores sixteen cuts at once, a class at a time.
pub(super) struct Scorer<S: Simd> {
    criterion: Criterion,
    weights: [f32x16<S>; 2],
    terms: [f32x16<S>; 2],
}

impl<S: Simd> Scorer<S> {
    #[inline(always)]
    pub fn new(simd: S, criterion: Criterion) -> Self {
        let zeros = [f32x16::splat(simd, 0.0); 2];
        Self { criterion, weights: zeros, terms: zeros }
    }

    /// Takes in a class of which each cut puts `left` of the `total` weight on the left.
    #[inline(always)]
    pub fn add(&mut self, left: f32x16<S>, total: f32) {
        for (side, weight) in [left, (-left + total).max(0.0)].into_iter().enumerate() {
            let factor = match self.criterion {
                Criterion::Gini => weight,
                Criterion::Entropy => ln(weight + TINY),
            };
            self.weights[side] += weight;
            self.terms[side] = weight.mul_add(factor, self.terms[side]);
        }
    }

    /// The fall in impurity up to a constant, or `f32::MIN` where a side is too light.
    #[inline(always)]
    pub fn scores(self, min_weight: f32) -> f32x16<S> {
        let ([left, right], [left_terms, right_terms]) = (self.weights, self.terms);
        let scores = match self.criterion {
            Criterion::Gini => left_terms / (left + TINY) + right_terms / (right + TINY),
            Criterion::Entropy => {
                (left_terms - left * ln(left + TINY)) + (right_terms - right * ln(right + TINY))
            }
        };
        left.min(right).simd_ge(min_weight).select(scores, f32x16::splat(left.simd, f32::MIN))
    }
}
