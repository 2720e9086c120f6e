//! Random forests and extremely randomised trees.
//!
//! Breiman, "Random forests", 2001; Geurts, Ernst and Wehenkel, "Extremely randomized trees", 2006.

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::best_cuts::BestCuts;
use super::bins::Bins;
use super::grower::{Grower, Shape};
use super::random_cuts::RandomCuts;
use super::splitter::{Criterion, Splitter};
use super::tree::{Tree, Widths, read_trees, write_trees};
use crate::bagging::draw;
use crate::error::{require, require_share, sound};
use crate::model::SavedModel;
use crate::{Error, Fitted, Learner, Model, Seed, Size, TrainingSet};

/// The mean of many randomised trees: the member `forest`, or `extra-trees` with random cuts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Forest {
    /// The number of trees.
    pub trees: usize,
    /// Whether each feature is cut at random, on rows drawn without replacement. If not, it is cut
    /// at its best, on rows drawn with replacement.
    pub random_cuts: bool,
    /// The impurity to lower.
    pub criterion: Criterion,
    /// The most splits between the root and a leaf.
    pub max_depth: Option<usize>,
    /// The fewest rows in a leaf.
    pub min_leaf: usize,
    /// The rows that each tree draws, as a share of all rows.
    pub row_share: f64,
    /// The share of the features that each split tries; if absent, the root of their number.
    pub feature_share: Option<f64>,
}

impl Default for Forest {
    fn default() -> Self {
        Self {
            trees: 100,
            random_cuts: false,
            criterion: Criterion::Gini,
            max_depth: None,
            min_leaf: 1,
            row_share: 1.0,
            feature_share: None,
        }
    }
}

impl Learner for Forest {
    fn members(&self) -> Vec<String> {
        vec![if self.random_cuts { "extra-trees" } else { "forest" }.into()]
    }

    fn check(&self, _: Size) -> Result<(), Error> {
        let in_range = (1..=100_000).contains(&self.trees);
        require(in_range, "forest", "trees", self.trees, "from 1 to 100000")?;
        require(self.min_leaf > 0, "forest", "min-leaf", self.min_leaf, "at least 1")?;
        require_share("forest", "row-share", self.row_share)?;
        require_share("forest", "feature-share", self.feature_share.unwrap_or(1.0))
    }

    fn fit(&self, training: &TrainingSet, seed: Seed) -> Result<Fitted, Error> {
        self.check(training.size())?;
        let trees = if self.random_cuts {
            self.grow(training, seed, || RandomCuts::new(training))
        } else {
            let bins = Bins::<u8>::of_each_feature(training, 256);
            self.grow(training, seed, || BestCuts::new(&bins, training.classes()))
        };
        Ok(Fitted::saved(ForestModel { widths: Widths::of(training), trees }))
    }
}

impl Forest {
    fn grow<S: Splitter>(
        &self,
        training: &TrainingSet,
        seed: Seed,
        splitter: impl Fn() -> S + Sync,
    ) -> Vec<Tree> {
        let columns = training.columns() as f64;
        let features = self.feature_share.map_or(columns.sqrt(), |share| share * columns);
        let shape = Shape {
            criterion: self.criterion,
            max_depth: self.max_depth.unwrap_or(usize::MAX),
            min_leaf: self.min_leaf,
            features_per_split: (features as usize).max(1),
        };
        let grow = |grower: &mut Grower<S>, tree: usize| {
            let mut rng = seed.derive(tree).rng();
            let draws = draw(training.rows(), self.row_share, !self.random_cuts, &mut rng);
            grower.grow(draws.into_iter(), &mut rng)
        };
        let grower = || Grower::new(training, splitter(), shape);
        (0..self.trees).into_par_iter().map_init(grower, grow).collect()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ForestModel {
    widths: Widths,
    trees: Vec<Tree>,
}

impl Model for ForestModel {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        out.fill(0.0);
        self.trees.iter().for_each(|tree| tree.add_to(rows, out, self.widths));
        for row in out.chunks_exact_mut(self.widths.classes) {
            let sum: f32 = row.iter().sum();
            row.iter_mut().for_each(|share| *share /= sum);
        }
    }
}

/// The numbers of features and of classes. The trees follow.
const PART: Part<(usize, usize)> = Part::new("forest", 1);

impl ForestModel {
    pub(crate) fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let (columns, classes) = parts.read(PART)?;
        Ok(Self { widths: Widths { columns, classes }, trees: read_trees(parts)? })
    }
}

impl SavedModel for ForestModel {
    fn check(&self, columns: usize, classes: usize) -> Result<(), Error> {
        self.widths.check(columns, classes)?;
        sound(!self.trees.is_empty(), "a forest has no trees")?;
        self.trees.iter().try_for_each(|tree| tree.check_shares(self.widths))
    }

    fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, (self.widths.columns, self.widths.classes));
        write_trees(&self.trees, parts);
    }
}
