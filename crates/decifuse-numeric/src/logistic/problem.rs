//! The objective of logistic regression, with its gradient and curvature.

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;

use super::model::Plain;
use super::{Error, LogisticModel, need};
use crate::panels::{LANES, Lanes, Panels};
use crate::simd::{exp, level, ln};

/// Panels whose sums are taken in f32, and which stay in cache between two products.
const BLOCK_PANELS: usize = 32;
/// The most parts that rows are shared into. It fixes the order of sums for any thread count.
const MAX_PARTS: usize = 8;
/// Multiply-adds that are worth handing to another thread.
const PART_WORK: usize = 1 << 21;

/// Parameters are a row of `width` for each of `scores`, whose last entry is the intercept.
pub(super) struct Problem {
    /// Centred features, then a constant 1.
    features: Panels,
    means: Vec<f32>,
    /// Each row's position in `present`.
    targets: Vec<Lanes>,
    weights: Vec<Lanes>,
    classes: usize,
    present: Vec<usize>,
    class_weights: Vec<f64>,
    penalty: f64,
}

/// The objective at some parameters.
pub(super) struct Point {
    pub parameters: Vec<f64>,
    pub value: f64,
    pub gradient: Vec<f64>,
    /// Each row's second derivative, averaged over its scores.
    curvature: Vec<Lanes>,
}

impl Problem {
    pub fn new(
        features: ArrayView2<f32>,
        labels: &[usize],
        classes: usize,
        weights: Option<&[f32]>,
        penalty: f64,
    ) -> Result<Self, Error> {
        let (rows, columns) = features.dim();
        need(columns > 0, "at least one feature")?;
        need(labels.len() == rows, "a label for each row")?;
        need(labels.iter().all(|&label| label < classes), "labels below the class count")?;
        need(weights.is_none_or(|weights| weights.len() == rows), "a weight for each row")?;
        let weights = Lanes::pack((0..rows).map(|row| weights.map_or(1.0, |all| all[row])));
        let mut class_weights = vec![0.0; classes];
        for (&label, &weight) in labels.iter().zip(Lanes::flat(&weights)) {
            need(weight >= 0.0 && weight.is_finite(), "finite weights, none negative")?;
            class_weights[label] += f64::from(weight);
        }
        let present: Vec<_> = (0..classes).filter(|&class| class_weights[class] > 0.0).collect();
        need(!present.is_empty(), "a row with some weight")?;
        class_weights.retain(|&weight| weight > 0.0);
        let position = |label| present.binary_search(label).unwrap_or_default() as f32;

        let mut centred = Array2::ones((rows, columns + 1));
        centred.slice_mut(s![.., ..columns]).assign(&features);
        let centred = centred.as_slice_mut().expect("it is new");
        let mut sums = vec![0.0; columns];
        for row in centred.chunks_exact(columns + 1) {
            sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += f64::from(value));
        }
        need(sums.iter().all(|sum| sum.is_finite()), "finite features")?;
        let means: Vec<f32> = sums.iter().map(|sum| (sum / rows as f64) as f32).collect();
        for row in centred.chunks_exact_mut(columns + 1) {
            row.iter_mut().zip(&means).for_each(|(value, mean)| *value -= mean);
        }
        Ok(Self {
            features: Panels::new(columns + 1, centred.chunks_exact(columns + 1)),
            targets: Lanes::pack(labels.iter().map(position)),
            means,
            weights,
            classes,
            present,
            class_weights,
            penalty,
        })
    }

    pub fn rows(&self) -> usize {
        self.features.rows()
    }

    pub fn width(&self) -> usize {
        self.features.width()
    }

    pub fn scores(&self) -> usize {
        if self.present.len() == 2 { 1 } else { self.present.len() }
    }

    /// The parameters of `model` if it suits, else those of the class shares.
    pub fn start(&self, model: Option<&LogisticModel>) -> Vec<f64> {
        let columns = self.means.len();
        let suits = |model: &&LogisticModel| {
            model.columns() == columns && model.plain().present == self.present
        };
        let mut parameters = Vec::new();
        if let Some(plain) = model.filter(suits).map(LogisticModel::plain) {
            for (row, &intercept) in plain.coefficients.chunks(columns).zip(&plain.intercepts) {
                parameters.extend(row.iter().map(|&value| f64::from(value)));
                parameters.push(f64::from(intercept) + self.score_of_mean(row));
            }
        } else {
            for weight in &self.class_weights[self.present.len() - self.scores()..] {
                parameters.resize(parameters.len() + columns, 0.0);
                parameters.push((weight / self.class_weights[0]).ln());
            }
        }
        parameters
    }

    pub fn model(self, parameters: &[f64]) -> Result<LogisticModel, Error> {
        let (mut coefficients, mut intercepts) = (Vec::new(), Vec::new());
        for row in parameters.chunks(self.width()) {
            let slopes: Vec<f32> = row[..row.len() - 1].iter().map(|&value| value as f32).collect();
            intercepts.push((row[slopes.len()] - self.score_of_mean(&slopes)) as f32);
            coefficients.extend(slopes);
        }
        Plain { classes: self.classes, present: self.present, intercepts, coefficients }.try_into()
    }

    fn score_of_mean(&self, slopes: &[f32]) -> f64 {
        slopes.iter().zip(&self.means).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
    }

    pub fn evaluate(&self, parameters: Vec<f64>) -> Point {
        let single: Vec<f32> = parameters.iter().map(|&value| value as f32).collect();
        let fixed = self.present.len() - self.scores();
        let parts = self.in_parts(|blocks| {
            let (mut loss, mut gradient, mut curvature) = (0.0, vec![0.0; single.len()], vec![]);
            let mut scores = Vec::new();
            for block in blocks {
                scores.clear();
                scores.resize(self.present.len() * block.len(), Lanes::default());
                let free = fixed * block.len();
                self.features.dots(&single, block.clone(), &mut scores[free..]);
                loss += dispatch!(level(), simd => {
                    self.residuals(simd, block.clone(), &mut scores, &mut curvature)
                });
                self.add_products(&scores[free..], block, self.width(), &mut gradient);
            }
            (loss, gradient, curvature)
        });
        let mut gradient: Vec<f64> = parameters.iter().map(|value| self.penalty * value).collect();
        gradient.chunks_mut(self.width()).for_each(|row| row[row.len() - 1] = 0.0);
        let mut value = gradient.iter().zip(&parameters).map(|(a, b)| a * b / 2.0).sum();
        let mut curvature = Vec::with_capacity(self.features.count());
        for part in parts {
            value += part.0;
            add(&mut gradient, &part.1);
            curvature.extend(part.2);
        }
        Point { parameters, value, gradient, curvature }
    }

    /// The lower triangle of a `[width, width]` Hessian that all scores share.
    pub fn hessian(&self, at: &Point) -> Vec<f64> {
        let width = self.width();
        let parts = self.in_parts(|blocks| {
            let (mut sums, mut weighted) = (vec![0.0; width * width], Vec::new());
            for block in blocks {
                for (group, sums) in sums.chunks_mut(4 * width).enumerate() {
                    let end = (4 * group + 4).min(width);
                    weighted.clear();
                    for column in 4 * group..end {
                        weighted.extend(block.clone().map(|panel| {
                            let values = &self.features.panel(panel)[column].0;
                            Lanes(from_fn(|lane| values[lane] * at.curvature[panel].0[lane]))
                        }));
                    }
                    self.add_products(&weighted, block.clone(), end, sums);
                }
            }
            sums
        });
        let mut hessian = vec![0.0; width * width];
        hessian.iter_mut().step_by(width + 1).for_each(|entry| *entry = self.penalty);
        parts.iter().for_each(|part| add(&mut hessian, part));
        hessian
    }

    /// The diagonal of [`hessian`](Self::hessian).
    pub fn hessian_diagonal(&self, at: &Point) -> Vec<f64> {
        let mut sums = vec![[0.0; LANES]; self.width()];
        for (panel, curvature) in at.curvature.iter().enumerate() {
            for (sum, values) in sums.iter_mut().zip(self.features.panel(panel)) {
                *sum = from_fn(|lane| sum[lane] + values.0[lane].powi(2) * curvature.0[lane]);
            }
        }
        sums.iter().map(|sum| self.penalty + f64::from(sum.iter().sum::<f32>())).collect()
    }

    fn in_parts<T: Send>(&self, work: impl Fn(Vec<Range<usize>>) -> T + Sync + Send) -> Vec<T> {
        let count = self.features.count();
        let starts = (0..count).step_by(BLOCK_PANELS);
        let blocks: Vec<_> = starts.map(|start| start..count.min(start + BLOCK_PANELS)).collect();
        match (self.rows() * self.width() * self.scores() / PART_WORK).min(MAX_PARTS) {
            0 | 1 => vec![work(blocks)],
            parts => {
                let length = blocks.len().div_ceil(parts.next_multiple_of(2));
                blocks.into_par_iter().chunks(length).map(work).collect()
            }
        }
    }

    /// Turns `[classes, panels]` scores into the loss's derivatives, and returns the loss.
    #[simd]
    fn residuals<S: Simd>(
        &self,
        simd: S,
        block: Range<usize>,
        scores: &mut [Lanes],
        curvature: &mut Vec<Lanes>,
    ) -> f64 {
        let (zero, stride, mut total) = (f32x16::splat(simd, 0.0), block.len(), [0.0; LANES]);
        for (at, panel) in block.enumerate() {
            let (targets, weights) =
                (self.targets[panel].load(simd), self.weights[panel].load(simd));
            let mut top = scores[at].load(simd);
            for score in scores[at..].iter().step_by(stride) {
                top = top.max(score.load(simd));
            }
            let (mut sum, mut own) = (zero, zero);
            for (class, score) in scores[at..].iter_mut().step_by(stride).enumerate() {
                let shifted = score.load(simd) - top;
                own = targets.simd_eq(class as f32).select(shifted, own);
                // The floor keeps products clear of subnormal numbers, which are slow.
                let odds = exp(shifted.max(-30.0));
                sum += odds;
                score.store(odds);
            }
            let (scale, mut squares) = (sum.recip(), zero);
            for (class, score) in scores[at..].iter_mut().step_by(stride).enumerate() {
                let share = score.load(simd) * scale;
                squares = share.mul_add(share, squares);
                score.store(targets.simd_eq(class as f32).select(share - 1.0, share) * weights);
            }
            let spread = (-squares + 1.0).max(1e-6) / self.present.len() as f32;
            curvature.push(Lanes((spread * weights).to_array()));
            for (total, loss) in total.iter_mut().zip(((ln(sum) - own) * weights).to_array()) {
                *total += f64::from(loss);
            }
        }
        total.iter().sum()
    }

    /// Adds to `[factors, width]` sums the products of `[factors, panels]` with the first `columns`.
    fn add_products(
        &self,
        factors: &[Lanes],
        block: Range<usize>,
        columns: usize,
        sums: &mut [f64],
    ) {
        dispatch!(level(), simd => self.products(simd, factors, block, columns, sums));
    }

    #[simd]
    fn products<S: Simd>(
        &self,
        simd: S,
        factors: &[Lanes],
        block: Range<usize>,
        columns: usize,
        sums: &mut [f64],
    ) {
        let (width, stride) = (self.width(), block.len());
        for first in (0..columns).step_by(4) {
            for (factors, sums) in factors.chunks(4 * stride).zip(sums.chunks_mut(4 * width)) {
                if factors.len() == 4 * stride && S::f32s::LEN == LANES {
                    self.tile::<S, 4>(simd, factors, block.clone(), first, sums);
                } else {
                    for (factor, sums) in factors.chunks(stride).zip(sums.chunks_mut(width)) {
                        self.tile::<S, 1>(simd, factor, block.clone(), first, sums);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn tile<S: Simd, const FACTORS: usize>(
        &self,
        simd: S,
        factors: &[Lanes],
        block: Range<usize>,
        first: usize,
        sums: &mut [f64],
    ) {
        let (width, stride) = (self.width(), block.len());
        let columns: [usize; 4] = from_fn(|offset| (first + offset).min(width - 1));
        let mut tile = [[f32x16::splat(simd, 0.0); 4]; FACTORS];
        for (at, panel) in block.enumerate() {
            let panel = self.features.panel(panel);
            for (index, tile) in tile.iter_mut().enumerate() {
                let factor = factors[index * stride + at].load(simd);
                for (sum, column) in tile.iter_mut().zip(columns) {
                    *sum = panel[column].load(simd).mul_add(factor, *sum);
                }
            }
        }
        for (tile, sums) in tile.into_iter().zip(sums.chunks_mut(width)) {
            for (lanes, sum) in tile.into_iter().zip(&mut sums[first..]) {
                *sum += f64::from(lanes.reduce_sum());
            }
        }
    }
}

fn add(sums: &mut [f64], terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}
