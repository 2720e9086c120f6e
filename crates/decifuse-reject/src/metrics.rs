//! How good the probabilities are, whatever is decided from them.

use rayon::prelude::*;

use crate::{Estimate, HeldOut, Result, Scores};

/// The probability that log loss gives a true class at least, so that one sure mistake is finite.
const LEAST_PROBABILITY: f32 = f32::EPSILON;

impl HeldOut<'_> {
    /// The mean of `−ln p` for the true class.
    pub fn log_loss(&self) -> f64 {
        self.mean(log_loss)
    }

    /// The mean squared distance from each row to its label's one-hot row: 0 at best, 2 at worst.
    pub fn brier_score(&self) -> f64 {
        self.mean(|row, label| {
            let squares: f64 = row.iter().map(|&p| f64::from(p).powi(2)).sum();
            squares - 2.0 * f64::from(row[label]) + 1.0
        })
    }

    /// The area under the ROC curve, averaged over each class that has rows against the rest.
    /// Its interval is Hanley and McNeil's (1982), from their mean standard error.
    pub fn auc(&self) -> Option<Estimate> {
        let each: Vec<_> = (0..self.scores().classes())
            .into_par_iter()
            .with_min_len((1 << 14) / self.rows() + 1)
            .filter_map(|it| self.class_auc(it))
            .collect();
        let mean = |part: usize| each.iter().map(|it| it[part]).sum::<f64>() / each.len() as f64;
        (!each.is_empty()).then(|| Estimate::normal(mean(0), mean(1)).within(0.0, 1.0))
    }

    /// The chance that a row of the class outranks another row, with ties counting half, and its
    /// standard error.
    fn class_auc(&self, class: usize) -> Option<[f64; 2]> {
        let key = |(row, (scores, &label)): (usize, (&[f32], &usize))| {
            let rest = self.weight(row).to_bits() << 1 | u32::from(label == class);
            u64::from(scores[class].abs().to_bits()) << 32 | u64::from(rest)
        };
        let mut keys: Vec<u64> =
            self.scores().iter().zip(self.labels()).enumerate().map(key).collect();
        keys.sort_unstable();
        let (mut below, mut squares, mut wins) = ([0.0; 2], [0.0; 2], 0.0);
        for ties in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            let mut tied = [0.0; 2];
            for &key in ties {
                let (side, weight) = (key as usize & 1, f64::from(f32::from_bits(key as u32 >> 1)));
                tied[side] += weight;
                squares[side] += weight * weight;
            }
            wins += tied[1] * (below[0] + tied[0] / 2.0);
            below = [below[0] + tied[0], below[1] + tied[1]];
        }
        let auc = Some(wins / (below[0] * below[1])).filter(|auc| auc.is_finite())?;
        let [others, own] = [0, 1].map(|side| below[side] * below[side] / squares[side]);
        let spread = |rows: f64, both: f64| (rows - 1.0) * (both - auc * auc);
        let variance = auc * (1.0 - auc)
            + spread(own, auc / (2.0 - auc))
            + spread(others, 2.0 * auc * auc / (1.0 + auc));
        Some([auc, (variance.max(0.0) / (own * others)).sqrt()])
    }

    fn mean(&self, of_row: impl Fn(&[f32], usize) -> f64) -> f64 {
        let rows = self.scores().iter().zip(self.labels()).enumerate();
        let weighted =
            rows.map(|(row, (scores, &label))| f64::from(self.weight(row)) * of_row(scores, label));
        weighted.sum::<f64>() / self.rows() as f64
    }
}

/// One row's log loss. A class that has no probability has 0.
#[inline]
pub fn log_loss(probabilities: &[f32], label: usize) -> f64 {
    -f64::from(probabilities.get(label).map_or(0.0, |&p| p).max(LEAST_PROBABILITY)).ln()
}

/// [`HeldOut::brier_score`], for rows of equal weight.
pub fn brier_score(probabilities: &Scores<'_>, labels: &[usize]) -> Result<f64> {
    Ok(HeldOut::new(probabilities.view(), labels)?.brier_score())
}
