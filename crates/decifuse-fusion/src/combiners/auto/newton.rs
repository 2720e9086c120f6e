//! Newton's method for a softmax whose classes share their weights, none of which is negative.

use decifuse_numeric::simd::level;
use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use ndarray::{Array1, Array2};
use rayon::prelude::*;

use crate::kernel::{Lane, gram};

/// The weight of half the squared weights, beside the summed log loss.
const PENALTY: f64 = 3.0;
const MOST_STEPS: usize = 30;
const MOST_SWEEPS: usize = 1_000;
/// A step that promises less than this share of the loss is the last.
const TOLERANCE: f64 = 1e-4;

/// Some rows to fit.
pub struct Design {
    /// Each feature's values for every row, class after class.
    pub features: Array2<f32>,
    pub labels: Vec<usize>,
    pub row_weights: Option<Vec<f32>>,
}

impl Design {
    #[inline(always)]
    fn weighted_sum(&self, of_rows: impl Iterator<Item = f32>) -> f64 {
        match &self.row_weights {
            Some(weights) => {
                of_rows.zip(weights).map(|(value, weight)| f64::from(value * weight)).sum()
            }
            None => of_rows.map(f64::from).sum(),
        }
    }
}

/// The log loss to second order, about some weights.
struct Quadratic {
    loss: f64,
    slope: Array1<f64>,
    curvature: Array2<f64>,
}

/// Returns the weights for all the folds, and for all but each one. A thread takes at least `grain`
/// folds.
///
/// The latter are one Newton step from the former on the remaining rows. With so few weights that is
/// all but a refit, and it reads no row again.
pub fn fit(
    folds: &[Vec<Design>],
    mut weights: Array1<f64>,
    grain: usize,
) -> (Array1<f64>, Vec<Array1<f64>>) {
    let expand = |weights: &Array1<f64>| -> Vec<_> {
        folds
            .par_iter()
            .with_min_len(grain)
            .map(|designs| Quadratic::of_fold(designs, weights))
            .collect()
    };
    let mut parts = expand(&weights);
    let mut stride = 1.0;
    for _ in 0..MOST_STEPS {
        let whole = Quadratic::penalised(parts.iter(), &weights);
        let (target, promise) = whole.minimum(&weights);
        if promise * stride < TOLERANCE * whole.loss {
            break;
        }
        let trial = &weights * (1.0 - stride) + target * stride;
        let trial_parts = expand(&trial);
        if Quadratic::penalised(trial_parts.iter(), &trial).loss < whole.loss {
            (weights, parts, stride) = (trial, trial_parts, 1.0);
        } else {
            stride /= 4.0;
        }
    }
    let without = |fold: usize| {
        let others = parts.iter().enumerate().filter(|&(other, _)| other != fold);
        Quadratic::penalised(others.map(|(_, part)| part), &weights).minimum(&weights).0
    };
    (without(folds.len()), (0..folds.len()).map(without).collect())
}

impl Quadratic {
    fn of_fold(designs: &[Design], weights: &Array1<f64>) -> Self {
        let count = weights.len();
        let mut sum = Self {
            loss: 0.0,
            slope: Array1::zeros(count),
            curvature: Array2::zeros((count, count)),
        };
        let mut spreads = Vec::new();
        for design in designs {
            dispatch!(level(), simd => sum.add(simd, design, weights, &mut spreads));
        }
        sum
    }

    /// The curvature is the covariance of the features under the fitted probabilities.
    #[simd]
    fn add<S: Simd>(
        &mut self,
        simd: S,
        design: &Design,
        weights: &Array1<f64>,
        spreads: &mut Vec<f32>,
    ) {
        let (rows, (count, cells)) = (design.labels.len(), design.features.dim());
        let features = design.features.as_slice().unwrap_or_default();
        let mut shares = vec![0.0; cells];
        for (values, &weight) in features.chunks_exact(cells).zip(weights) {
            shares.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * weight as f32);
        }
        softmax(simd, &mut shares, rows);
        let truths: Vec<_> =
            design.labels.iter().enumerate().map(|(row, y)| y * rows + row).collect();
        let mut likelihoods: Vec<_> = truths.iter().map(|&cell| shares[cell].max(1e-30)).collect();
        f32::ln_each(simd, &mut likelihoods);
        self.loss -= design.weighted_sum(likelihoods.into_iter());

        // The floor keeps products of roots clear of the subnormal numbers, which are slow.
        let mut roots: Vec<_> = shares.iter().map(|share| share.max(1e-12).sqrt()).collect();
        if let Some(weights) = &design.row_weights {
            roots
                .iter_mut()
                .zip(weights.iter().cycle())
                .for_each(|(root, weight)| *root *= weight.sqrt().max(1e-6));
        }
        let mut means = vec![0.0; rows];
        spreads.resize(count * cells, 0.0);
        let columns = features.chunks_exact(cells).zip(spreads.chunks_exact_mut(cells));
        for ((values, spreads), slope) in columns.zip(&mut self.slope) {
            means.fill(0.0);
            for (values, shares) in values.chunks_exact(rows).zip(shares.chunks_exact(rows)) {
                means.iter_mut().zip(values).zip(shares).for_each(|((sum, x), p)| *sum += x * p);
            }
            *slope +=
                design.weighted_sum(means.iter().zip(&truths).map(|(mean, &at)| mean - values[at]));
            let classes = values.chunks_exact(rows).zip(roots.chunks_exact(rows));
            for (spreads, (values, roots)) in spreads.chunks_exact_mut(rows).zip(classes) {
                for (((spread, x), mean), root) in
                    spreads.iter_mut().zip(values).zip(&means).zip(roots)
                {
                    *spread = (x - mean) * root;
                }
            }
        }
        gram::add(spreads, &mut self.curvature);
    }

    fn penalised<'a>(parts: impl Iterator<Item = &'a Self>, weights: &Array1<f64>) -> Self {
        let penalty = Self {
            loss: PENALTY * weights.dot(weights) / 2.0,
            slope: weights * PENALTY,
            curvature: Array2::eye(weights.len()) * PENALTY,
        };
        parts.fold(penalty, |sum, part| Self {
            loss: sum.loss + part.loss,
            slope: sum.slope + &part.slope,
            curvature: sum.curvature + &part.curvature,
        })
    }

    /// The best weights, by coordinate descent, and how much lower the loss should be there.
    fn minimum(&self, about: &Array1<f64>) -> (Array1<f64>, f64) {
        let (mut weights, mut slope, mut promise) = (about.clone(), self.slope.clone(), 0.0);
        for _ in 0..MOST_SWEEPS {
            let mut gain = 0.0;
            for (at, (weight, row)) in weights.iter_mut().zip(self.curvature.rows()).enumerate() {
                let step = (-slope[at] / row[at]).max(-*weight);
                if step != 0.0 {
                    gain -= step * (slope[at] + step * row[at] / 2.0);
                    *weight += step;
                    slope.scaled_add(step, &row);
                }
            }
            promise += gain;
            if gain < 1e-4 * TOLERANCE * self.loss {
                break;
            }
        }
        (weights, promise)
    }
}

/// `scores` holds every row's score, class after class.
#[inline(always)]
fn softmax<S: Simd>(simd: S, scores: &mut [f32], rows: usize) {
    let (mut tops, mut totals) = (vec![f32::MIN; rows], vec![0.0; rows]);
    for class in scores.chunks_exact(rows) {
        tops.iter_mut().zip(class).for_each(|(top, &score)| *top = top.max(score));
    }
    for class in scores.chunks_exact_mut(rows) {
        class.iter_mut().zip(&tops).for_each(|(score, top)| *score -= top);
        f32::exp_each(simd, class);
        totals.iter_mut().zip(class).for_each(|(total, score)| *total += *score);
    }
    for class in scores.chunks_exact_mut(rows) {
        class.iter_mut().zip(&totals).for_each(|(score, total)| *score /= total);
    }
}
