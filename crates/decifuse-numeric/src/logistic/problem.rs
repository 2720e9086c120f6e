//! The objective of logistic regression, with its gradient and curvature.

use std::array::from_fn;
use std::ops::Range;

use ndarray::{Array1, ArrayView2, Axis, Zip};
use rayon::prelude::*;

use super::block::Block;
use super::error::{Error, need};
use super::model::{LogisticModel, Parameters};
use crate::packed::{LANES, Lanes, PackedRows};

/// The values in a block, which stays in cache between two products and is summed in f32.
const BLOCK_VALUES: usize = 1 << 16;
/// The most parts that rows are shared into. It fixes the order of sums for any thread count.
const MAX_PARTS: usize = 8;
/// Multiply-adds that are worth handing to another thread.
const PART_WORK: usize = 1 << 21;

/// Parameters are a row of `width` for each of `scores`, whose last entry is the intercept.
pub(super) struct Problem {
    blocks: Vec<Block>,
    means: Vec<f32>,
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
    /// Each row's second derivative, averaged over its scores, block by block.
    curvature: Vec<Vec<Lanes>>,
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
        let weights = weights.map_or_else(|| vec![1.0; rows], <[f32]>::to_vec);
        let mut class_weights = vec![0.0; classes];
        for (&label, &weight) in labels.iter().zip(&weights) {
            need(weight >= 0.0 && weight.is_finite(), "finite weights, none negative")?;
            class_weights[label] += f64::from(weight);
        }
        let present: Vec<_> = (0..classes).filter(|&class| class_weights[class] > 0.0).collect();
        need(!present.is_empty(), "a row with some weight")?;
        class_weights.retain(|&weight| weight > 0.0);
        let position = |label: &usize| present.binary_search(label).unwrap_or_default() as f32;

        let mut sums = Array1::<f64>::zeros(columns);
        for row in features.rows() {
            sums.zip_mut_with(&row, |sum, &value| *sum += f64::from(value));
        }
        need(sums.iter().all(|sum| sum.is_finite()), "finite features")?;
        let means: Vec<f32> = sums.iter().map(|sum| (sum / rows as f64) as f32).collect();

        let length = (BLOCK_VALUES / columns / LANES).clamp(8, 32) * LANES;
        let parts = features.axis_chunks_iter(Axis(0), length).zip(labels.chunks(length));
        let mut centred = vec![1.0; length.min(rows) * (columns + 1)];
        let block = |((features, labels), weights): ((ArrayView2<f32>, &[usize]), &[f32])| {
            for (to, from) in centred.chunks_exact_mut(columns + 1).zip(features.rows()) {
                Zip::from(&mut to[..columns])
                    .and(from)
                    .and(&means)
                    .for_each(|to, from, mean| *to = from - mean);
            }
            Block {
                features: PackedRows::new(
                    columns + 1,
                    centred.chunks_exact(columns + 1).take(labels.len()),
                ),
                targets: Lanes::pack(labels.iter().map(position)),
                weights: Lanes::pack(weights.iter().copied()),
            }
        };
        let blocks = parts.zip(weights.chunks(length)).map(block).collect();
        Ok(Self { blocks, means, classes, present, class_weights, penalty })
    }

    pub fn rows(&self) -> usize {
        self.blocks.iter().map(|block| block.features.rows()).sum()
    }

    pub fn weight(&self) -> f64 {
        self.class_weights.iter().sum()
    }

    pub fn width(&self) -> usize {
        self.means.len() + 1
    }

    pub fn scores(&self) -> usize {
        if self.present.len() == 2 { 1 } else { self.present.len() }
    }

    /// The parameters of `model` if it suits, else those of the class shares.
    pub fn start(&self, model: Option<&LogisticModel>) -> Vec<f64> {
        let columns = self.means.len();
        let suits = |model: &&LogisticModel| {
            model.columns() == columns && model.parameters().present == self.present
        };
        let mut parameters = Vec::new();
        if let Some(known) = model.filter(suits).map(LogisticModel::parameters) {
            for (row, &intercept) in known.coefficients.chunks(columns).zip(&known.intercepts) {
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
        Parameters { classes: self.classes, present: self.present, intercepts, coefficients }
            .try_into()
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
            for block in &self.blocks[blocks] {
                let panels = block.features.count();
                scores.clear();
                scores.resize(self.present.len() * panels, Lanes::default());
                block.features.dots(&single, 0..panels, &mut scores[fixed * panels..]);
                let (own_loss, own_curvature) = block.residuals(&mut scores);
                block.add_products(&scores[fixed * panels..], self.width(), &mut gradient);
                loss += own_loss;
                curvature.push(own_curvature);
            }
            (loss, gradient, curvature)
        });
        let mut gradient: Vec<f64> = parameters.iter().map(|value| self.penalty * value).collect();
        gradient.chunks_mut(self.width()).for_each(|row| row[row.len() - 1] = 0.0);
        let mut value = gradient.iter().zip(&parameters).map(|(a, b)| a * b / 2.0).sum();
        let mut curvature = Vec::new();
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
            let mut sums = vec![0.0; width * width];
            blocks
                .for_each(|index| self.blocks[index].add_hessian(&at.curvature[index], &mut sums));
            sums
        });
        let mut hessian = vec![0.0; width * width];
        hessian.iter_mut().step_by(width + 1).for_each(|entry| *entry = self.penalty);
        parts.iter().for_each(|part| add(&mut hessian, part));
        hessian
    }

    /// The diagonal of [`hessian`](Self::hessian) if all rows had the mean curvature. Features on
    /// one scale then get one value, which keeps steps within the span of the rows.
    pub fn hessian_diagonal(&self, at: &Point) -> Vec<f64> {
        let mut squares = vec![[0.0; LANES]; self.width()];
        for Block { features, .. } in &self.blocks {
            for panel in 0..features.count() {
                for (sum, values) in squares.iter_mut().zip(features.panel(panel)) {
                    *sum = from_fn(|lane| sum[lane] + values.0[lane].powi(2));
                }
            }
        }
        let total = |values: &[f32]| values.iter().copied().map(f64::from).sum::<f64>();
        let curvature: f64 = at.curvature.iter().map(|block| total(Lanes::flat(block))).sum();
        squares
            .iter()
            .map(|sum| self.penalty + total(sum) * curvature / self.rows() as f64)
            .collect()
    }

    fn in_parts<T: Send>(&self, work: impl Fn(Range<usize>) -> T + Sync) -> Vec<T> {
        let (count, size) = (self.blocks.len(), self.rows() * self.width() * self.scores());
        let parts = (size / PART_WORK).clamp(1, MAX_PARTS).next_power_of_two().min(count);
        let part = |part: usize| work(part * count / parts..(part + 1) * count / parts);
        (0..parts).into_par_iter().map(part).collect()
    }
}

fn add(sums: &mut [f64], terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}
