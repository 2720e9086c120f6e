//! A fitted logistic regression.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView1};

use super::error::{Error, need};
use crate::packed::{LANES, Lanes, PackedRows};
use crate::simd::{exp, level, map_in_place};

/// Rows whose scores are held at once.
const BLOCK_ROWS: usize = 64;

/// A softmax over linear scores.
#[derive(Clone, Debug)]
pub struct LogisticModel {
    parameters: Parameters,
    panels: PackedRows,
}

/// What a [`LogisticModel`] is made from.
#[derive(Clone, Debug)]
pub struct Parameters {
    /// The number of classes.
    pub classes: usize,
    /// The classes that had training rows, in ascending order.
    pub present: Vec<usize>,
    /// One for each present class, except that the first of two is fixed at zero and left out.
    pub intercepts: Vec<f32>,
    /// A row for each intercept.
    pub coefficients: Vec<f32>,
}

impl LogisticModel {
    /// The number of features in a row.
    pub fn columns(&self) -> usize {
        self.panels.width()
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.parameters.classes
    }

    /// The coefficients, as `[classes, columns]`.
    pub fn coefficients(&self) -> Array2<f32> {
        let mut all = Array2::zeros((self.classes(), self.columns()));
        let rows = self.parameters.coefficients.rchunks(self.columns());
        for (&class, row) in self.parameters.present.iter().rev().zip(rows) {
            all.row_mut(class).assign(&ArrayView1::from(row));
        }
        all
    }

    /// What it was made from.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// Writes the probabilities of row-major `rows` to `out`, as `[rows, classes]`.
    ///
    /// # Panics
    /// If `rows` and `out` do not hold the same number of rows.
    pub fn predict(&self, rows: &[f32], out: &mut [f32]) {
        assert_eq!(rows.len() * self.classes(), out.len() * self.columns());
        let blocks = rows.chunks(BLOCK_ROWS * self.columns());
        let mut scores = Vec::new();
        for (rows, out) in blocks.zip(out.chunks_mut(BLOCK_ROWS * self.classes())) {
            if let [first, second] = self.parameters.present[..] {
                dispatch!(level(), simd => self.predict_two(simd, rows, [first, second], out));
            } else {
                scores.resize(rows.len() / self.columns() * self.panels.count(), Lanes::default());
                self.panels.dots(rows, 0..self.panels.count(), &mut scores);
                dispatch!(level(), simd => self.softmax(simd, &mut scores, out));
            }
        }
    }

    #[simd]
    fn predict_two<S: Simd>(&self, simd: S, rows: &[f32], present: [usize; 2], out: &mut [f32]) {
        let (blocks, rest) = self.parameters.coefficients.as_chunks::<LANES>();
        let mut odds = [0.0; BLOCK_ROWS];
        for (odds, row) in odds.iter_mut().zip(rows.chunks_exact(self.columns())) {
            let (row_blocks, row_rest) = row.as_chunks::<LANES>();
            let mut sums = f32x16::splat(simd, 0.0);
            for (a, b) in blocks.iter().zip(row_blocks) {
                sums =
                    f32x16::load_array_ref(simd, a).mul_add(f32x16::load_array_ref(simd, b), sums);
            }
            let tail: f32 = rest.iter().zip(row_rest).map(|(a, b)| a * b).sum();
            *odds = finite(sums.reduce_sum() + tail + self.parameters.intercepts[0]);
        }
        map_in_place(
            simd,
            &mut odds,
            #[inline(always)]
            |score| exp(score),
        );
        out.fill(0.0);
        for (out, odds) in out.chunks_exact_mut(self.classes()).zip(odds) {
            out[present[0]] = 1.0 / (1.0 + odds);
            out[present[1]] = odds / (1.0 + odds);
        }
    }

    #[simd]
    fn softmax<S: Simd>(&self, simd: S, scores: &mut [Lanes], out: &mut [f32]) {
        let Parameters { present, intercepts, .. } = &self.parameters;
        let (scores, stride) = (Lanes::flat_mut(scores), self.panels.count() * LANES);
        for row in scores.chunks_exact_mut(stride) {
            let row = &mut row[..present.len()];
            row.iter_mut().zip(intercepts).for_each(|(score, add)| *score = finite(*score + add));
            let top =
                row.iter().fold(f32::MIN, |top, &score| if score > top { score } else { top });
            row.iter_mut().for_each(|score| *score -= top);
        }
        map_in_place(
            simd,
            scores,
            #[inline(always)]
            |score| exp(score),
        );
        out.fill(0.0);
        for (out, row) in out.chunks_exact_mut(self.classes()).zip(scores.chunks_exact(stride)) {
            let scale = 1.0 / row[..present.len()].iter().sum::<f32>();
            present.iter().zip(row).for_each(|(&class, odds)| out[class] = odds * scale);
        }
    }
}

/// Huge features can overflow a score.
#[inline(always)]
fn finite(score: f32) -> f32 {
    if score.is_nan() { 0.0 } else { score.clamp(-1e30, 1e30) }
}

impl TryFrom<Parameters> for LogisticModel {
    type Error = Error;

    fn try_from(parameters: Parameters) -> Result<Self, Error> {
        let Parameters { classes, present, intercepts, coefficients } = &parameters;
        let in_order = present.is_sorted_by(|a, b| a < b);
        need(in_order && present.last().is_some_and(|last| last < classes), "classes in range")?;
        let scores = if present.len() == 2 { 1 } else { present.len() };
        let width = coefficients.len() / scores;
        let fits = width > 0 && coefficients.len() == width * scores && intercepts.len() == scores;
        need(fits, "coefficients for each class")?;
        need(
            intercepts.iter().chain(coefficients).all(|value| value.is_finite()),
            "finite values",
        )?;
        Ok(Self { panels: PackedRows::new(width, coefficients.chunks_exact(width)), parameters })
    }
}
