//! Stacking, by multinomial logistic regression on the whole profile.
//!
//! Wolpert, "Stacked generalization", Neural Networks 5(2), 1992.

use std::sync::Arc;

use decifuse_core::{Note, NoteKind, Part, PartReader, PartWriter};
use decifuse_numeric::logistic::Solver;
use ndarray::{Array2, ArrayView2, s};
use serde::{Deserialize, Serialize};

use super::affine::{Affine, Leads};
use super::check_class_tables;
use crate::kernel::decide::Link;
use crate::kernel::{Block, rowwise};
use crate::scorer::{Built, Definition, Loaded};
use crate::scorer::{Scorer, are_weights};
use crate::{Error, Reference, Result};

/// The sizes, and whether it converged. The coefficients follow in a part of their own.
const PART: Part<(Vec<f32>, bool)> = Part::new("stacking", 1);

/// The parameters of `stacking`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stacking {
    /// The weight of half the squared coefficients beside the summed log loss, 1 by default.
    pub penalty: f32,
}

impl Default for Stacking {
    fn default() -> Self {
        Self { penalty: 1.0 }
    }
}

/// The offset of a class that had no rows, whose probability is then as good as zero.
const NEVER: f32 = -200.0;

#[derive(Clone, Debug)]
struct Regression {
    scores: Leads,
    /// The size of each member's coefficients.
    sizes: Vec<f32>,
    converged: bool,
}

impl Definition for Stacking {
    fn check(&self) -> Result<()> {
        let in_range = (1e-6..=1e9).contains(&self.penalty);
        in_range
            .then_some(())
            .ok_or_else(|| Error::parameter("penalty", "from 1e-6 to 1e9", self.penalty))
    }

    fn fit(&self, reference: &Reference) -> Result<Built> {
        check_class_tables("stacking", reference)?;
        let profiles = reference.profiles();
        let (members, rows, classes) = (profiles.members(), profiles.rows(), profiles.classes());
        // Weights of ∓w/2 on two supports that sum to one act as w on the second, at half the penalty.
        let (kept, penalty) =
            if classes == 2 { (1, self.penalty / 2.0) } else { (classes, self.penalty) };
        let mut features = Array2::zeros((rows, members * kept));
        for member in 0..members {
            let supports = ArrayView2::from_shape((rows, classes), profiles.member(member));
            let supports = supports.expect("a member holds whole rows");
            let columns = s![.., member * kept..(member + 1) * kept];
            features.slice_mut(columns).assign(&supports.slice(s![.., classes - kept..]));
        }
        let fit = Solver { penalty: penalty.into(), ..Solver::default() }
            .fit(features.view(), reference.labels(), classes, reference.weights())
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
        let tables = weights.chunks_exact(classes * classes);
        let sizes = tables.map(|table| table.iter().map(|w| w * w).sum::<f32>().sqrt()).collect();
        Ok(Built::all(Regression {
            scores: Leads::new(Affine { weights, offsets }, classes),
            sizes,
            converged: fit.converged,
        }))
    }

    fn read(&self, parts: &mut PartReader) -> Loaded {
        let (sizes, converged) = parts.read(PART)?;
        Ok(Arc::new(Regression { scores: Leads(Affine::read(parts)?), sizes, converged }))
    }
}

impl Scorer for Regression {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        rowwise::score(&self.scores, block, scores);
        Ok(())
    }

    fn link(&self) -> Link {
        Link::Softmax(1.0)
    }

    fn cost(&self, classes: usize) -> usize {
        classes
    }

    fn weights(&self, _: usize) -> Vec<f32> {
        self.sizes.clone()
    }

    fn note(&self) -> Option<Note> {
        let text = "`stacking` stopped at its iteration cap; a larger `penalty` converges sooner";
        (!self.converged).then(|| Note::new(NoteKind::Fit, text))
    }

    fn is_valid(&self, members: usize, classes: usize) -> bool {
        self.scores.0.is_valid(members, classes) && are_weights(&self.sizes, members)
    }

    fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, (self.sizes.clone(), self.converged));
        self.scores.0.write(parts);
    }
}
