//! The list of built-in learners, and the list of the models that they save.

use std::sync::Arc;

use decifuse_core::{PartError, PartReader};
use serde::{Deserialize, Serialize};

use crate::additive::AdditiveModel;
use crate::boosting::BoostingModel;
use crate::gaussian::GaussianModel;
use crate::knn::{Knn, KnnModel, LinfaKnn};
use crate::mlp::{Mlp, MlpModel};
use crate::model::SavedModel;
use crate::network::{Network, NetworkModel};
use crate::svm::{LinfaSvm, Svm, SvmModel};
use crate::trees::{Cart, CartModel, DenseBoostingModel, Forest, ForestModel, LinfaTree};
use crate::{Additive, Boosting, Gaussian, Learner, Logistic};

/// The settings of a built-in learner, as a pool file gives them under `kind`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Spec {
    /// Nearest neighbours.
    Knn(Knn),
    /// Nearest neighbours found by linfa-nn.
    LinfaKnn(LinfaKnn),
    /// Support vector machines.
    Svm(Svm),
    /// Support vector machines solved by linfa-svm.
    LinfaSvm(LinfaSvm),
    /// Neural networks.
    Mlp(Mlp),
    /// Decision trees.
    Tree(Cart),
    /// Decision trees grown by linfa-trees.
    LinfaTree(LinfaTree),
    /// A random forest, or extremely randomised trees.
    Forest(Forest),
    /// Gradient-boosted trees.
    Boosting(Boosting),
    /// A neural network made for tables.
    Network(Network),
    /// A sparse additive model.
    Additive(Additive),
    /// Logistic regression.
    Logistic(Logistic),
    /// Quadratic discriminant analysis, or Gaussian naive Bayes.
    Gaussian(Gaussian),
}

impl Spec {
    /// Whether its model is the mean of one for each fold, so that one fit gives held-out profiles too.
    pub(crate) fn averages_folds(&self) -> bool {
        matches!(
            self,
            Self::Network(_) | Self::Additive(_) | Self::Boosting(Boosting { patience: 1.., .. })
        )
    }

    pub(crate) fn learner(&self) -> &dyn Learner {
        match self {
            Self::Knn(learner) => learner,
            Self::LinfaKnn(learner) => learner,
            Self::Svm(learner) => learner,
            Self::LinfaSvm(learner) => learner,
            Self::Mlp(learner) => learner,
            Self::Tree(learner) => learner,
            Self::LinfaTree(learner) => learner,
            Self::Forest(learner) => learner,
            Self::Boosting(learner) => learner,
            Self::Network(learner) => learner,
            Self::Additive(learner) => learner,
            Self::Logistic(learner) => learner,
            Self::Gaussian(learner) => learner,
        }
    }
}

/// Takes the parts of the next model.
pub(crate) fn read_model(parts: &mut PartReader) -> Result<Arc<dyn SavedModel>, PartError> {
    Ok(match parts.next_name() {
        Some("knn") => Arc::new(KnnModel::read(parts)?),
        Some("svm") => Arc::new(SvmModel::read(parts)?),
        Some("mlp") => Arc::new(MlpModel::read(parts)?),
        Some("cart") => Arc::new(CartModel::read(parts)?),
        Some("forest") => Arc::new(ForestModel::read(parts)?),
        Some("boosting") => Arc::new(DenseBoostingModel::read(parts)?),
        Some("boosted-trees") => Arc::new(BoostingModel::read(parts)?),
        Some("network") => Arc::new(NetworkModel::read(parts)?),
        Some("additive") => Arc::new(AdditiveModel::read(parts)?),
        Some("logistic") => Arc::new(crate::logistic::read(parts)?),
        Some("gaussian") => Arc::new(GaussianModel::read(parts)?),
        _ => return Err(parts.unknown()),
    })
}
