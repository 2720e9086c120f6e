//! Decision trees.

use serde::{Deserialize, Serialize};

use crate::built_in::{Saved, SavedModel};
use crate::{Error, Fitted, Learner, Model, Seed, TrainingSet};

/// A tree of depth 0, which gives the class shares.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Cart {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CartModel(Vec<f32>);

impl Learner for Cart {
    fn members(&self) -> Vec<String> {
        vec!["tree-0".into()]
    }

    fn fit(&self, training: &TrainingSet, _: Seed) -> Result<Fitted, Error> {
        let mut shares = vec![0.0; training.classes()];
        training.labels().iter().for_each(|&label| shares[label] += 1.0 / training.rows() as f32);
        Ok(Fitted::saved(Saved::Cart(CartModel(shares))))
    }
}

impl Model for CartModel {
    fn predict(&self, _: &[f32], out: &mut [f32]) {
        out.chunks_mut(self.0.len()).for_each(|row| row.copy_from_slice(&self.0));
    }
}

impl SavedModel for CartModel {
    fn check(&self, _: usize, classes: usize) -> Result<(), Error> {
        crate::error::sound(self.0.len() == classes, "a tree has the wrong classes")
    }
}
