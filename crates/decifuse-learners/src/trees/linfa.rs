//! Trees grown by linfa-trees.

use linfa::DatasetBase;
use linfa::traits::Fit;
use linfa_trees::{DecisionTree, SplitQuality};
use ndarray::{Array1, ArrayView1};
use serde::{Deserialize, Serialize};

use super::tree::Tree;
use super::{Cart, Criterion};
use crate::{Error, Fitted, Learner, Seed, Size, TrainingSet};

/// Whole numbers of one bit more than this are exact in f32.
const EXACT_BITS: f64 = 23.0;

/// Like [`Cart`], with the splits that linfa-trees chooses. Those may differ from run to run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct LinfaTree(pub Cart);

impl Learner for LinfaTree {
    fn members(&self) -> Vec<String> {
        self.0.members()
    }

    fn check(&self, size: Size) -> Result<(), Error> {
        self.0.check(size)
    }

    fn fit(&self, training: &TrainingSet, _: Seed) -> Result<Fitted, Error> {
        // linfa panics where its f32 sums of weights cancel, so it gets whole numbers that sum exactly.
        let total: f64 = training.class_weights().iter().sum();
        let scale = (EXACT_BITS - total.log2()).floor().exp2();
        let whole = |weight: f32| (f64::from(weight) * scale).ceil() as f32;
        let weights = Array1::from_shape_fn(training.rows(), |row| whole(training.weight(row)));
        let one_row = weights.fold(whole(1.0), |least, &weight| weight.min(least));
        let dataset = DatasetBase::new(training.features(), ArrayView1::from(training.labels()))
            .with_weights(weights);
        self.0.fit_with(training, |criterion, depth| {
            let quality = match criterion {
                Criterion::Gini => SplitQuality::Gini,
                Criterion::Entropy => SplitQuality::Entropy,
            };
            let settings = DecisionTree::params()
                .split_quality(quality)
                .max_depth(Some(depth))
                .min_weight_leaf(self.0.min_leaf as f32 * one_row);
            Ok(copy_splits(&settings.fit(&dataset).map_err(|error| Error::Other(error.into()))?))
        })
    }
}

/// linfa's leaves hold only a label, so its splits are copied into a tree that can hold shares.
fn copy_splits(grown: &DecisionTree<f32, usize>) -> Tree {
    let mut tree = Tree::new();
    let mut pending = vec![(grown.root_node(), Tree::ROOT)];
    while let Some((from, to)) = pending.pop() {
        if let ([Some(left), Some(right)], false) = (&from.children()[..], from.is_leaf()) {
            let (feature, threshold, _) = from.split();
            pending.extend([&**left, &**right].into_iter().zip(tree.split(to, feature, threshold)));
        }
    }
    tree
}
