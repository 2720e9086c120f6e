//! Cuts drawn uniformly from the range of a node's values, for extremely randomised trees.

use decifuse_numeric::Rng;
use decifuse_numeric::packed::{LANES, Lanes};
use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use fearless_simd_macros::simd;
use rand::RngExt;

use super::splitter::{Constant, Cut, Rows, Scorer, Splitter};
use crate::TrainingSet;

pub(super) struct RandomCuts<'a> {
    training: &'a TrainingSet<'a>,
    level: Level,
    /// For each of the node's rows. Padding has no weight, and repeats the first row's value.
    values: Vec<Lanes>,
    slots: Vec<Lanes>,
    weights: Vec<Lanes>,
}

impl<'a> RandomCuts<'a> {
    pub fn new(training: &'a TrainingSet) -> Self {
        let zeros = || Lanes::zeros(training.rows());
        Self { training, level: level(), values: zeros(), slots: zeros(), weights: zeros() }
    }

    #[simd]
    fn draw<S: Simd>(
        &mut self,
        simd: S,
        feature: usize,
        rows: Rows,
        share: f32,
    ) -> Result<Option<Cut>, Constant> {
        let (column, stride) = (&self.training.values()[feature..], self.training.columns());
        let values = &mut self.values[..rows.items.len().div_ceil(LANES)];
        let first = f32x16::splat(simd, column[rows.items[0].row as usize * stride]);
        values[values.len() - 1].store(first);
        for (value, item) in Lanes::flat_mut(values).iter_mut().zip(rows.items) {
            *value = column[item.row as usize * stride];
        }
        let (mut low, mut high) = (first, first);
        for values in values.iter() {
            (low, high) = (low.min(values.load(simd)), high.max(values.load(simd)));
        }
        let (low, high) = (low.reduce_min(), high.reduce_max());
        if low == high {
            return Err(Constant);
        }
        let drawn = low * (1.0 - share) + high * share;
        let threshold = if (low..high).contains(&drawn) { drawn } else { low };

        let (zero, mut scorer) = (f32x16::splat(simd, 0.0), Scorer::new(simd, rows.criterion));
        for (slot, &total) in rows.totals.iter().enumerate() {
            let mut left = zero;
            for ((values, slots), weights) in values.iter().zip(&self.slots).zip(&self.weights) {
                let counts =
                    values.load(simd).simd_le(threshold) & slots.load(simd).simd_eq(slot as f32);
                left += counts.select(weights.load(simd), zero);
            }
            scorer.add(zero + left.reduce_sum(), total);
        }
        let score = scorer.scores(rows.min_weight)[0];
        Ok((score > f32::MIN).then_some(Cut { score, threshold }))
    }
}

impl Splitter for RandomCuts<'_> {
    fn enter(&mut self, rows: Rows) {
        self.weights[(rows.items.len() - 1) / LANES] = Lanes::default();
        let places =
            Lanes::flat_mut(&mut self.slots).iter_mut().zip(Lanes::flat_mut(&mut self.weights));
        for ((slot, weight), item) in places.zip(rows.items) {
            (*slot, *weight) = (item.slot as f32, item.weight);
        }
    }

    fn cut(&mut self, feature: usize, rows: Rows, rng: &mut Rng) -> Result<Option<Cut>, Constant> {
        dispatch!(self.level, simd => self.draw(simd, feature, rows, rng.random()))
    }

    fn goes_left(&self, feature: usize, threshold: f32) -> impl Fn(u32) -> bool {
        let (column, stride) = (&self.training.values()[feature..], self.training.columns());
        move |row| column[row as usize * stride] <= threshold
    }
}
