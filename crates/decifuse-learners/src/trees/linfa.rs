//! Trees grown by linfa-trees.

use linfa::DatasetBase;
use linfa::traits::Fit;
use linfa_trees::{DecisionTree, SplitQuality};
use ndarray::{Array1, ArrayView1};
use serde::{Deserialize, Serialize};

use super::tree::Tree;
use super::{Cart, Criterion};
use crate::{Error, Fitted, Learner, Seed, Size, TrainingSet};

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
        let weights = Array1::from_shape_fn(training.rows(), |row| training.weight(row));
        let least = weights.fold(1.0, |least, &weight| weight.min(least));
        let dataset = DatasetBase::new(training.features(), ArrayView1::from(training.labels()))
            .with_weights(weights / least);
        self.0.fit_with(training, |criterion, depth| {
            let quality = match criterion {
                Criterion::Gini => SplitQuality::Gini,
                Criterion::Entropy => SplitQuality::Entropy,
            };
            let settings = DecisionTree::params()
                .split_quality(quality)
                .max_depth(Some(depth))
                .min_weight_leaf(self.0.min_leaf as f32);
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
