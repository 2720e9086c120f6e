use serde::{Deserialize, Serialize};

/// Networks of one tanh layer and a softmax, trained by Adam until the loss stalls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Mlp {
    /// The number of hidden units in each member.
    #[serde(deserialize_with = "crate::settings::one_or_many")]
    pub hidden: Vec<usize>,
    /// Adam's step size.
    pub learning_rate: f32,
    /// The penalty on squared weights, in each batch's summed loss.
    pub l2: f32,
    /// The most passes over the training rows.
    pub max_epochs: usize,
}

impl Default for Mlp {
    fn default() -> Self {
        Self { hidden: vec![15], learning_rate: 0.01, l2: 0.01, max_epochs: 200 }
    }
}
