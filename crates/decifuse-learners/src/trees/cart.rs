//! Single trees with exact splits.
//!
//! Breiman, Friedman, Olshen and Stone, "Classification and regression trees", 1984.

use std::iter::repeat_n;
use std::sync::Arc;

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use decifuse_numeric::pick;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Criterion;
use super::best_cuts::BestCuts;
use super::bins::Bins;
use super::grower::{Grower, Shape};
use super::tree::{Tree, Widths, read_trees, write_trees};
use crate::error::require;
use crate::model::SavedModel;
use crate::settings::one_or_many;
use crate::{Error, Fitted, Learner, Model, Seed, Size, TrainingSet};

/// Decision trees: a member `tree-CRITERION-DEPTH` for each criterion and depth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Cart {
    /// The impurities to lower.
    #[serde(deserialize_with = "one_or_many")]
    pub criterion: Vec<Criterion>,
    /// The most splits between the root and a leaf.
    #[serde(deserialize_with = "one_or_many")]
    pub depth: Vec<usize>,
    /// The fewest rows in a leaf.
    pub min_leaf: usize,
}

impl Default for Cart {
    fn default() -> Self {
        Self { criterion: vec![Criterion::Gini], depth: vec![8], min_leaf: 5 }
    }
}

impl Cart {
    /// Grows the deepest tree for each criterion, and reads the others off it.
    pub(super) fn fit_with(
        &self,
        training: &TrainingSet,
        grow: impl Fn(Criterion, usize) -> Result<Tree, Error> + Sync,
    ) -> Result<Fitted, Error> {
        self.check(training.size())?;
        let deepest = self.depth.iter().copied().max().unwrap_or_default();
        let grown = self.criterion.par_iter().map(|&criterion| grow(criterion, deepest));
        let grown: Vec<Tree> = grown.collect::<Result<_, _>>()?;
        let trees =
            grown.iter().flat_map(|tree| self.depth.iter().map(|&depth| tree.pruned(depth)));
        let trees = trees.map(|tree| tree.with_shares(training)).collect();
        Ok(Fitted::saved(CartModel { widths: Widths::of(training), trees }))
    }
}

impl Learner for Cart {
    fn members(&self) -> Vec<String> {
        let names = self.criterion.iter().flat_map(|criterion| {
            self.depth.iter().map(move |depth| format!("tree-{criterion:?}-{depth}").to_lowercase())
        });
        names.collect()
    }

    fn check(&self, _: Size) -> Result<(), Error> {
        require(!self.criterion.is_empty(), "tree", "criterion", &self.criterion, "at least one")?;
        require(!self.depth.is_empty(), "tree", "depth", &self.depth, "at least one")?;
        require(self.min_leaf > 0, "tree", "min-leaf", self.min_leaf, "at least 1")
    }

    fn fit(&self, training: &TrainingSet, seed: Seed) -> Result<Fitted, Error> {
        let bins = Bins::<u32>::of_each_feature(training, usize::MAX);
        self.fit_with(training, |criterion, max_depth| {
            let (min_leaf, features_per_split) = (self.min_leaf, usize::MAX);
            let shape = Shape { criterion, max_depth, min_leaf, features_per_split };
            let once_each = repeat_n(1.0, training.rows());
            let splitter = BestCuts::new(&bins, training.classes());
            Ok(Grower::new(training, splitter, shape).grow(once_each, &mut seed.rng()))
        })
    }
}

/// A tree for each member.
#[derive(Clone, Debug)]
pub(crate) struct CartModel {
    widths: Widths,
    trees: Vec<Tree>,
}

impl Model for CartModel {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        out.fill(0.0);
        let each = out.len() / self.trees.len();
        for (tree, out) in self.trees.iter().zip(out.chunks_exact_mut(each)) {
            tree.add_to(rows, out, self.widths);
        }
    }

    fn members(&self) -> usize {
        self.trees.len()
    }
}

/// The numbers of features and of classes. The trees follow.
const PART: Part<(usize, usize)> = Part::new("cart", 1);

impl CartModel {
    pub(crate) fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let (columns, classes) = parts.read(PART)?;
        Ok(Self { widths: Widths { columns, classes }, trees: read_trees(parts)? })
    }
}

impl SavedModel for CartModel {
    fn check(&self, columns: usize, classes: usize) -> Result<(), Error> {
        self.widths.check(columns, classes)?;
        self.trees.iter().try_for_each(|tree| tree.check_shares(self.widths))
    }

    fn narrowed(&self, members: &[usize]) -> Option<Arc<dyn SavedModel>> {
        Some(Arc::new(Self { trees: pick(&self.trees, members), widths: self.widths }))
    }

    fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, (self.widths.columns, self.widths.classes));
        write_trees(&self.trees, parts);
    }
}
