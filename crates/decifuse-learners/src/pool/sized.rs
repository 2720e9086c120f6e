//! The members of the pools `quick`, `standard` and `thorough`.

use decifuse_core::Note;

use super::Entry;
use super::sizing::{Effort, Sizing};
use crate::{Boosting, Network, Size};

/// The entries for data of this size, and what was changed to suit it.
pub(super) fn entries(effort: Effort, size: Size) -> (Vec<Entry>, Vec<Note>) {
    let (rate, crossed) = match effort {
        Effort::Quick => (0.07, 8),
        Effort::Standard => (0.04, 16),
        Effort::Thorough => (0.02, 16),
    };
    let base = Boosting {
        max_rounds: 5000,
        patience: (1.0 / rate) as usize,
        learning_rate: rate,
        min_gain: 0.1,
        feature_share: 1.0,
        tree_feature_share: 0.4,
        row_share: 0.5,
        ..Boosting::default()
    };
    let deep = Boosting {
        max_leaves: 64,
        min_leaf: 5,
        penalty: 1.0,
        feature_share: 0.5,
        single_categories: 24,
        ..base
    };
    let crosses = Boosting {
        max_leaves: 16,
        min_leaf: 25,
        penalty: 5.0,
        tree_feature_share: 0.15,
        crosses: crossed,
        ..base
    };
    let small = Boosting { max_leaves: 6, penalty: 2.0, ..base };

    let mut pool = Sizing::new(effort, size);
    if effort != Effort::Quick {
        pool.dense_learners();
    }
    pool.boosting("boosting", deep.clone());
    pool.boosting("crosses", crosses);
    pool.additive();
    if effort != Effort::Quick {
        pool.boosting("small-trees", small.clone());
        pool.network("network", Network::default());
    }
    if effort == Effort::Thorough {
        pool.boosting("deep-crosses", Boosting { crosses: 6, tree_feature_share: 0.3, ..deep });
        let wide = Boosting { crosses: 24, tree_feature_share: 0.1, min_leaf: 40, ..small };
        pool.boosting("wide-crosses", wide);
        let patient = Network { patience: 5, ..Network::default() };
        let wide = Network { hidden: 256, learning_rate: 0.003, dropout: 0.3, ..patient };
        pool.network("wide-network", wide);
        pool.network("loose-network", Network { weight_decay: 0.3, ..patient });
    }
    (pool.entries, pool.changes)
}
