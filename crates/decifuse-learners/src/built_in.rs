//! The list of built-in learners, and the list of the models that they save.

use serde::{Deserialize, Serialize};

use crate::trees::{Cart, CartModel};
use crate::{Error, Learner, Model};

/// The settings of a built-in learner, as a pool file gives them under `kind`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Spec {
    /// Decision trees.
    Tree(Cart),
}

impl Spec {
    pub(crate) fn learner(&self) -> &dyn Learner {
        match self {
            Self::Tree(learner) => learner,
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
    Cart(CartModel),
}

impl Saved {
    pub(crate) fn model(&self) -> &dyn SavedModel {
        match self {
            Self::Cart(model) => model,
        }
    }

    pub(crate) fn model_mut(&mut self) -> &mut dyn SavedModel {
        match self {
            Self::Cart(model) => model,
        }
    }
}
