//! Stacking, by multinomial logistic regression on the whole profile.
//!
//! Wolpert, "Stacked generalization", Neural Networks 5(2), 1992.

use decifuse_numeric::logistic::Logistic;
use ndarray::{Array2, ArrayView2, s};
use serde::{Deserialize, Serialize};

use super::affine::Affine;
use crate::kernel::decide::Link;
use crate::kernel::{Block, rows};
use crate::rule::Rule;
use crate::{Error, Reference, Result};

/// The offset of a class that had no rows, which no profile can make up for.
const NEVER: f32 = -1e6;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stacking {
    scores: Affine,
    pub converged: bool,
}

impl Stacking {
    pub fn fit(reference: &Reference, penalty: f32) -> Result<Self> {
        let profiles = reference.profiles();
        let (members, rows, classes) = (profiles.members(), profiles.rows(), profiles.classes());
        // Weights of ∓w/2 on two supports that sum to one act as w on the second, at half the penalty.
        let (kept, penalty) = if classes == 2 { (1, penalty / 2.0) } else { (classes, penalty) };
        let mut features = Array2::zeros((rows, members * kept));
        for member in 0..members {
            let supports = ArrayView2::from_shape((rows, classes), profiles.member(member));
            let supports = supports.expect("a member holds whole rows");
            let columns = s![.., member * kept..(member + 1) * kept];
            features.slice_mut(columns).assign(&supports.slice(s![.., classes - kept..]));
        }
        let fit = Logistic { penalty: penalty.into(), ..Logistic::default() }
            .fit(features.view(), reference.labels(), classes, None)
            .map_err(|error| Error::Solver { reason: error.to_string() })?;

        let (coefficients, mut weights) = (fit.model.coefficients(), Vec::new());
        for member in 0..members {
            for class in coefficients.slice(s![.., member * kept..(member + 1) * kept]).rows() {
                weights
                    .extend(std::iter::repeat_n(0.0, classes - kept).chain(class.iter().copied()));
            }
        }
        // The first member carries the intercepts: the log-probabilities of a profile of zeros.
        let mut offsets = vec![0.0; members * classes];
        fit.model.predict(&vec![0.0; members * kept], &mut offsets[..classes]);
        offsets[..classes].iter_mut().for_each(|offset| *offset = offset.ln().max(NEVER));
        Ok(Self { scores: Affine { weights, offsets }, converged: fit.converged })
    }
}

impl Rule for Stacking {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        rows::score(&self.scores, block, scores);
        Ok(())
    }

    fn link(&self) -> Link {
        Link::Softmax(1.0)
    }

    fn cost(&self, classes: usize) -> usize {
        classes
    }

    /// The size of each member's coefficients.
    fn weights(&self, members: usize) -> Vec<f32> {
        let tables = self.scores.weights.chunks_exact(self.scores.weights.len() / members);
        tables.map(|table| table.iter().map(|weight| weight * weight).sum::<f32>().sqrt()).collect()
    }

    fn is_valid(&self, members: usize, classes: usize) -> bool {
        self.scores.is_valid(members, classes)
    }
}
