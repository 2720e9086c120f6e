use serde::{Deserialize, Serialize};

use crate::error::{Error, require, require_share};

/// Gradient-boosted trees: the member `boosting`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Boosting {
    /// The most rounds. Each adds one tree for two classes, else a tree for each class.
    pub max_rounds: usize,
    /// Stops after this many rounds without progress on held-out rows; with 0, none are held out.
    pub patience: usize,
    /// The share of each Newton step that is taken.
    pub learning_rate: f64,
    /// The most leaves in a tree. No tree has more than 256.
    pub max_leaves: usize,
    /// The fewest rows in a leaf, as judged by its curvature; at most a twentieth of the rows.
    pub min_leaf: usize,
    /// The L2 penalty on a leaf's value.
    pub penalty: f64,
    /// The least that a split must lower the summed loss, by its Newton estimate.
    pub min_gain: f64,
    /// The share of a tree's features that each split tries.
    pub feature_share: f64,
    /// The share of the features that each tree draws. It draws at least 8.
    pub tree_feature_share: f64,
    /// About the share of the rows that each tree draws, with more of those that are badly fitted.
    pub row_share: f64,
    /// The most bins that a feature is sorted into.
    pub bins: usize,
    /// How many of the most useful numbers, and of the most useful categories, are crossed in pairs.
    pub crosses: usize,
    /// Trees can split off any one of this many commonest categories of a column. A column with no
    /// more categories than this then gets no target statistics.
    pub single_categories: usize,
}

impl Default for Boosting {
    fn default() -> Self {
        Self {
            max_rounds: 500,
            patience: 20,
            learning_rate: 0.1,
            max_leaves: 31,
            min_leaf: 20,
            penalty: 0.0,
            min_gain: 0.0,
            feature_share: 0.3,
            tree_feature_share: 1.0,
            row_share: 1.0,
            bins: 256,
            crosses: 0,
            single_categories: 0,
        }
    }
}

impl Boosting {
    pub(super) fn check_ranges(&self) -> Result<(), Error> {
        let Self { max_rounds, max_leaves, min_leaf, penalty, bins, crosses, .. } = *self;
        let name = "boosting";
        require(
            (1..=100_000).contains(&max_rounds),
            name,
            "max-rounds",
            max_rounds,
            "from 1 to 100000",
        )?;
        require(
            (2..=1024).contains(&max_leaves),
            name,
            "max-leaves",
            max_leaves,
            "from 2 to 1024",
        )?;
        require(min_leaf > 0, name, "min-leaf", min_leaf, "at least 1")?;
        require(penalty >= 0.0, name, "penalty", penalty, "at least 0")?;
        require(self.min_gain >= 0.0, name, "min-gain", self.min_gain, "at least 0")?;
        require((2..=256).contains(&bins), name, "bins", bins, "from 2 to 256")?;
        require(crosses <= 32, name, "crosses", crosses, "at most 32")?;
        require(
            self.single_categories <= 256,
            name,
            "single-categories",
            self.single_categories,
            "at most 256",
        )?;
        require_share(name, "learning-rate", self.learning_rate)?;
        require_share(name, "feature-share", self.feature_share)?;
        require_share(name, "tree-feature-share", self.tree_feature_share)?;
        require_share(name, "row-share", self.row_share)
    }
}
