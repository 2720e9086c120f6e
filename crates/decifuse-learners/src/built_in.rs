//! The list of built-in learners, and the list of the models that they save.

use decifuse_numeric::logistic::LogisticModel;
use serde::{Deserialize, Serialize};

use crate::gaussian::GaussianModel;
use crate::knn::{Knn, KnnModel, LinfaKnn};
use crate::mlp::{Mlp, MlpModel};
use crate::svm::{LinfaSvm, Svm, SvmModel};
use crate::trees::{Boosting, BoostingModel, Cart, CartModel, Forest, ForestModel, LinfaTree};
use crate::{Error, Gaussian, Learner, Logistic, Model};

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
    /// Logistic regression.
    Logistic(Logistic),
    /// Quadratic discriminant analysis, or Gaussian naive Bayes.
    Gaussian(Gaussian),
}

impl Spec {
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
            Self::Logistic(learner) => learner,
            Self::Gaussian(learner) => learner,
        }
    }
}

/// A model that can be saved.
pub(crate) trait SavedModel: Model {
    /// Refuses a loaded model unless `predict` is safe on rows and classes of these widths.
    fn check(&self, columns: usize, classes: usize) -> Result<(), Error>;

    /// Keeps only these members: at least one, in ascending order.
    fn narrow(&mut self, _members: &[usize]) {}
}

/// Every built-in model. The order of the variants is part of the file format: add at the end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Saved {
    Knn(KnnModel),
    Svm(SvmModel),
    Mlp(MlpModel),
    Cart(CartModel),
    Forest(ForestModel),
    Boosting(BoostingModel),
    Logistic(LogisticModel),
    Gaussian(GaussianModel),
}

impl Saved {
    pub(crate) fn model(&self) -> &dyn SavedModel {
        match self {
            Self::Knn(model) => model,
            Self::Svm(model) => model,
            Self::Mlp(model) => model,
            Self::Cart(model) => model,
            Self::Forest(model) => model,
            Self::Boosting(model) => model,
            Self::Logistic(model) => model,
            Self::Gaussian(model) => model,
        }
    }

    pub(crate) fn model_mut(&mut self) -> &mut dyn SavedModel {
        match self {
            Self::Knn(model) => model,
            Self::Svm(model) => model,
            Self::Mlp(model) => model,
            Self::Cart(model) => model,
            Self::Forest(model) => model,
            Self::Boosting(model) => model,
            Self::Logistic(model) => model,
            Self::Gaussian(model) => model,
        }
    }
}
