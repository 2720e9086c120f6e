//! The default: a sum or greedy selection, whichever cross-validation favours.

use decifuse_numeric::folds;
use ndarray::Array1;
use serde::{Deserialize, Serialize};

use super::greedy::Errors;
use super::keep_weighted;
use super::simple::WeightedSum;
use crate::kernel::Block;
use crate::rule::Rule;
use crate::{Reference, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Auto {
    is_greedy: bool,
    mean: WeightedSum,
}

impl Auto {
    pub fn fit(reference: &Reference) -> Result<(Vec<usize>, Self)> {
        let members = reference.profiles().members();
        let all = Errors::of(reference)?;
        let even = Array1::from_elem(members, 1.0 / members as f64);
        let (mut bagged, mut held_out) = (Array1::zeros(members), 0.0);
        for split in folds::k_fold(reference.labels(), reference.groups(), 10, reference.seed()) {
            let test = Errors::on(reference, &split.test)?.0;
            let picks = Array1::from(Errors(&all.0 - &test).greedy(100));
            let weights = &picks / picks.sum();
            held_out += weights.dot(&test.dot(&weights));
            bagged += &weights;
        }
        let is_greedy = bagged.sum() > 0.0 && held_out < even.dot(&all.0.dot(&even));
        let (used, weights) = keep_weighted(&if is_greedy { bagged } else { even }.to_vec());
        Ok((used, Self { is_greedy, mean: WeightedSum(weights) }))
    }

    pub fn choice(&self) -> Vec<(&'static str, f32)> {
        vec![(if self.is_greedy { "greedy" } else { "sum" }, 1.0)]
    }
}

impl Rule for Auto {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        self.mean.score(block, scores)
    }

    fn weights(&self, members: usize) -> Vec<f32> {
        self.mean.weights(members)
    }

    fn is_valid(&self, members: usize, classes: usize) -> bool {
        self.mean.is_valid(members, classes)
    }
}
