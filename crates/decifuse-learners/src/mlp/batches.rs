//! Training rows, dealt at random into panels once. A batch is any twelve of those panels.

use decifuse_numeric::folds::shuffled;
use decifuse_numeric::packed::{LANES, Lanes, PackedRows};

use super::network::SLAB;
use crate::{Seed, TrainingSet};

/// The panels in a batch.
pub(super) const BATCH: usize = 2 * SLAB;

pub(super) struct Batches {
    pub features: PackedRows,
    /// Each row's position among the classes.
    pub labels: Vec<Lanes>,
    /// Each row's weight, over that of a mean batch. Blank rows, which even out the batches, have 0.
    pub shares: Vec<Lanes>,
    /// The weight of a mean batch.
    pub weight: f32,
}

impl Batches {
    pub fn new(training: &TrainingSet, labels: &[usize], seed: Seed) -> Self {
        let count = labels.len().div_ceil(BATCH * LANES);
        let places = shuffled(count * BATCH * LANES, seed);
        let rows = || places.iter().map(|&row| (row < labels.len()).then_some(row));
        let total: f64 = (0..labels.len()).map(|row| f64::from(training.weight(row))).sum();
        let weight = (total / count as f64) as f32;
        Self {
            features: PackedRows::new(
                training.columns(),
                rows().map(|row| row.map_or(&[][..], |row| training.row(row))),
            ),
            labels: Lanes::pack(rows().map(|row| row.map_or(0.0, |row| labels[row] as f32))),
            shares: Lanes::pack(
                rows().map(|row| row.map_or(0.0, |row| training.weight(row) / weight)),
            ),
            weight,
        }
    }
}
