//! The log pool that `auto` uses: a softmax of a weighted sum of log-supports.
//!
//! It is a logistic regression with one weight for each member, shared by all classes and never
//! negative. So it has few parameters to overfit, and leaves out members that add nothing.

use decifuse_numeric::simd::level;
use fearless_simd::{Simd, dispatch};
use ndarray::{Array1, Array2};
use rayon::prelude::*;

use super::newton::{self, Design};
use crate::Reference;
use crate::kernel::classwise::{self, Classwise};
use crate::kernel::decide::{self, Link};
use crate::kernel::{Block, Lane};
use crate::scorer::are_weights;

/// Added to every support, over the number of classes, so that a zero is no veto.
const FLOOR: f32 = 0.02;
/// With more classes than this, they get no biases.
const MOST_BIASES: usize = 32;
/// The values of one member in a design.
const DESIGN_VALUES: usize = 1024;

#[derive(Clone, Debug)]
pub struct LogPool {
    pub weights: Vec<f32>,
    pub biases: Vec<f32>,
    pub floor: f32,
}

impl LogPool {
    /// Fits the rows of all the folds, and also each time all but one fold.
    pub fn fit(
        reference: &Reference,
        folds: &[Vec<usize>],
        start: &Array1<f64>,
    ) -> (Self, Vec<Self>) {
        let (members, classes) = (reference.profiles().members(), reference.profiles().classes());
        let (floor, biases) =
            (FLOOR / classes as f32, if classes <= MOST_BIASES { classes } else { 0 });
        let designs = |rows: &Vec<usize>| {
            let blocks =
                rows.par_chunks((DESIGN_VALUES / classes).max(32)).with_min_len(grain(reference));
            blocks.map(|rows| design(reference, rows, floor, biases)).collect()
        };
        let start = start.iter().copied().chain(std::iter::repeat_n(0.0, biases)).collect();
        let (all, without) =
            newton::fit(&Vec::from_iter(folds.iter().map(designs)), start, grain(reference));
        let pool = |parameters: Array1<f64>| {
            let mut weights: Vec<_> = parameters.iter().map(|&value| value as f32).collect();
            let mut biases = weights.split_off(members);
            biases.resize(classes, 0.0);
            Self { weights, biases, floor }
        };
        (pool(all), without.into_iter().map(pool).collect())
    }

    pub fn narrowed(self, used: &[usize]) -> Self {
        Self { weights: used.iter().map(|&member| self.weights[member]).collect(), ..self }
    }

    pub fn probabilities(&self, block: &Block, out: &mut [f32]) {
        classwise::score(self, block, out);
        for row in out.chunks_exact_mut(block.classes) {
            row.iter_mut().zip(&self.biases).for_each(|(score, bias)| *score += bias);
        }
        decide::normalise(Link::Softmax(1.0), out, block.classes);
    }

    pub fn is_valid(&self, members: usize, classes: usize) -> bool {
        are_weights(&self.weights, members)
            && are_weights(&self.biases, classes)
            && (1e-12..=1.0).contains(&self.floor)
    }
}

/// A feature for each member's log-supports, then one for each bias, which marks its class.
fn design(reference: &Reference, rows: &[usize], floor: f32, biases: usize) -> Design {
    let (members, classes) = (reference.profiles().members(), reference.profiles().classes());
    let mut features = Array2::zeros((members + biases, classes * rows.len()));
    for (feature, mut values) in features.outer_iter_mut().enumerate() {
        let values = values.as_slice_mut().unwrap_or_default();
        if let Some(class) = feature.checked_sub(members) {
            values[class * rows.len()..][..rows.len()].fill(1.0);
            continue;
        }
        let supports = reference.profiles().member(feature);
        for (class, values) in values.chunks_exact_mut(rows.len()).enumerate() {
            values
                .iter_mut()
                .zip(rows)
                .for_each(|(to, row)| *to = supports[row * classes + class] + floor);
        }
        dispatch!(level(), simd => f32::ln_each(simd, values));
    }
    Design {
        features,
        labels: decifuse_numeric::pick(reference.labels(), rows),
        row_weights: reference.weights_of(rows),
    }
}

impl Classwise for LogPool {
    type Member = f32;

    #[inline(always)]
    fn member(&self, member: usize, _: usize) -> f32 {
        self.weights[member]
    }

    #[inline(always)]
    fn fold<S: Simd, V: Lane<S>>(&self, simd: S, weight: f32, _: usize, total: V, support: V) -> V {
        if weight == 0.0 { total } else { total + (support + self.floor).logarithm(simd) * weight }
    }
}

/// The fewest tasks to give a thread. A small fit is over before another thread could wake.
pub fn grain(reference: &Reference) -> usize {
    let profiles = reference.profiles();
    if profiles.members() * profiles.rows() * profiles.classes() < 1 << 17 { usize::MAX } else { 1 }
}
