//! How far each column of new rows has moved from the training data.

use decifuse_core::check_count;
use ndarray::ArrayView1;
use rayon::prelude::*;

use super::column::Histogram;
use crate::Result;

/// Counts new rows in the bins of the training data: deciles or categories, and blanks.
#[derive(Clone, Debug)]
pub struct Drift<'a> {
    columns: Vec<(&'a Histogram, Vec<u64>)>,
    training_rows: usize,
}

impl<'a> Drift<'a> {
    pub(super) fn new(
        histograms: impl Iterator<Item = &'a Histogram>,
        training_rows: usize,
    ) -> Self {
        Self {
            columns: histograms.map(|it| (it, vec![0; it.shares.len()])).collect(),
            training_rows,
        }
    }

    /// Adds some rows.
    pub fn add(&mut self, columns: &[ArrayView1<f64>]) -> Result<()> {
        check_count("columns", self.columns.len(), columns.len())?;
        self.columns.par_iter_mut().zip(columns).for_each(|((histogram, counts), column)| {
            column.for_each(|&value| counts[histogram.bin(value)] += 1);
        });
        Ok(())
    }

    /// For each column, the share of rows that would have to change bins to look like the training
    /// data (the total variation distance), less what sampling alone gives on average.
    pub fn shifts(&self) -> Vec<f64> {
        let shift = |(histogram, counts): &(&Histogram, Vec<u64>)| {
            let rows = counts.iter().sum::<u64>().max(1) as f64;
            let noise = 2.0 / std::f64::consts::PI * (1.0 / rows + 1.0 / self.training_rows as f64);
            let excess = |(&share, &count): (&f32, &u64)| {
                let share = f64::from(share);
                (count as f64 / rows - share).abs() - (noise * share * (1.0 - share)).sqrt()
            };
            (histogram.shares.iter().zip(counts).map(excess).sum::<f64>() / 2.0).max(0.0)
        };
        self.columns.iter().map(shift).collect()
    }
}
