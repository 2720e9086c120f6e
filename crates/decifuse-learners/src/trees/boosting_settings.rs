use serde::{Deserialize, Serialize};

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
    /// The most leaves in a tree.
    pub max_leaves: usize,
    /// The fewest rows in a leaf; on small data, at most a twentieth of the rows.
    pub min_leaf: usize,
    /// The L2 penalty on a leaf's value.
    pub penalty: f64,
    /// The share of the features that each split tries.
    pub feature_share: f64,
    /// The most bins that a feature is sorted into.
    pub bins: usize,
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
            feature_share: 0.3,
            bins: 256,
        }
    }
}
