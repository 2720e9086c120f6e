//! The default: whichever of a sum, greedy selection and a log pool, or a blend, cross-validates best.

mod log_pool;
mod newton;

use std::sync::Arc;

use decifuse_numeric::{folds, pick};
use ndarray::{Array1, Array2};
use rand::RngExt;
use rayon::prelude::*;

use super::greedy::Errors;
use super::weighted::{WeightedSum, keep_weighted};
use crate::kernel::{Block, Scratch};
use crate::scorer::Scorer;
use crate::scorer::{Built, Definition, Loaded};
use crate::{Profiles, Reference, Result, Seed};
use decifuse_core::{Part, PartReader, PartWriter};
use log_pool::{LogPool, grain};
use serde::{Deserialize, Serialize};

const PART: Part<Body> = Part::new("auto", 1);

#[derive(Serialize, Deserialize)]
struct Body {
    shares: [f32; 3],
    mean: Vec<f32>,
    /// The log pool's weights, biases and floor.
    pool: Option<(Vec<f32>, Vec<f32>, f32)>,
}

pub struct Auto;

/// The rows are cut into this many parts, which are resampled for bagging and joined into folds.
const SHARDS: usize = 20;
const FOLDS: usize = 5;
const BAGS: usize = 20;
const ROUNDS: usize = 50;
/// A member with less than this share of the heaviest one's weight is not worth evaluating.
const SLIGHT: f64 = 0.03;
/// Cross-validation looks at no more values than this, unless they are fewer than `FEWEST_ROWS`.
const MOST_VALUES: usize = 1 << 23;
const FEWEST_ROWS: usize = 500;

const INGREDIENTS: [&str; 3] = ["sum", "greedy", "log-pool"];
/// The shares of those ingredients in each candidate, simplest first.
const CANDIDATES: [[f32; 3]; 5] =
    [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5], [0.0, 0.0, 1.0]];
/// A simpler candidate is preferred if its Brier score is within this factor of the best.
const CLOSE: f64 = 1.002;

#[derive(Clone, Debug)]
struct Blend {
    shares: [f32; 3],
    /// The sum and greedy parts together.
    mean: WeightedSum,
    pool: Option<LogPool>,
}

impl Blend {
    /// What turns the mean's scores into its share of the probabilities.
    fn mean_scale(&self) -> f32 {
        (1.0 - self.shares[2]) / self.mean.0.iter().sum::<f32>().max(1e-9)
    }
}

/// The mean of greedy's weights on resamples of the shards, which overfits less than one run does.
fn bagged_greedy(shards: &[&Errors], seed: Seed) -> Array1<f64> {
    let mut rng = seed.derive("bags").rng();
    let mut weights = Array1::zeros(shards[0].0.nrows());
    for _ in 0..BAGS {
        let mut bag = Array2::zeros(shards[0].0.dim());
        shards.iter().for_each(|_| bag += &shards[rng.random_range(0..shards.len())].0);
        let picks = Array1::from(Errors(bag).greedy(ROUNDS));
        weights.scaled_add(1.0 / picks.sum(), &picks);
    }
    let least = SLIGHT * weights.fold(0.0, |most: f64, &weight| most.max(weight));
    weights.mapv_inplace(|weight| if weight < least { 0.0 } else { weight });
    &weights / weights.sum()
}

/// Returns the shares of the best candidate, and the log pool fitted to all the folds.
fn cross_validate(
    reference: &Reference,
    shards: &[Vec<usize>],
    errors: &[Errors],
    greedy: &Array1<f64>,
) -> Result<([f32; 3], Option<LogPool>)> {
    let (profiles, count) = (reference.profiles(), FOLDS.min(shards.len()));
    let affordable = MOST_VALUES / (profiles.members() * profiles.classes());
    let sample = reference.sample(affordable.max(FEWEST_ROWS));
    let mut fold_of = vec![0; profiles.rows()];
    for (shard, rows) in shards.iter().enumerate() {
        rows.iter().for_each(|&row| fold_of[row] = shard % count);
    }
    let fold = |fold| sample.iter().copied().filter(|&row| fold_of[row] == fold).collect();
    let folds: Vec<Vec<usize>> = (0..count).map(fold).collect();
    let pools = (affordable >= FEWEST_ROWS).then(|| LogPool::fit(reference, &folds, greedy));

    let held_out = folds.par_iter().with_min_len(grain(reference));
    let held_out = held_out.enumerate().filter(|(_, rows)| !rows.is_empty());
    let held_out = held_out.map(|(fold, rows)| {
        let others = errors.iter().enumerate().filter(|(shard, _)| shard % count != fold);
        let greedy = bagged_greedy(&Vec::from_iter(others.map(|(_, it)| it)), reference.seed());
        part_errors(reference, rows, &greedy, pools.as_ref().map(|(_, without)| &without[fold]))
    });
    let held_out: Vec<_> = held_out.collect::<Result<_>>()?;
    let score = |shares: [f32; 3]| {
        let shares = Array1::from_iter(shares.map(f64::from));
        held_out.iter().map(|errors| shares.dot(&errors.0.dot(&shares))).sum::<f64>()
    };
    let mut candidates =
        CANDIDATES.into_iter().filter(|shares| pools.is_some() || shares[2] == 0.0);
    let best = candidates.clone().map(score).fold(f64::INFINITY, f64::min);
    let chosen = candidates.find(|&shares| score(shares) <= best * CLOSE).unwrap_or(CANDIDATES[0]);
    Ok((chosen, pools.map(|(pool, _)| pool)))
}

/// The errors of the three parts on these rows. Without a pool, the third means nothing.
fn part_errors(
    reference: &Reference,
    rows: &[usize],
    greedy: &Array1<f64>,
    pool: Option<&LogPool>,
) -> Result<Errors> {
    let profiles = reference.profiles().select_rows(rows)?;
    let everyone = Vec::from_iter(0..profiles.members());
    let block = Block::new(&profiles, &everyone, 0..rows.len(), None);
    let mut parts = [(); 3].map(|()| vec![0.0; rows.len() * block.classes]);
    let even = vec![1.0 / everyone.len() as f32; everyone.len()];
    WeightedSum(even).score(&block, &mut parts[0])?;
    WeightedSum(greedy.iter().map(|&weight| weight as f32).collect())
        .score(&block, &mut parts[1])?;
    if let Some(pool) = pool {
        pool.probabilities(&block, &mut parts[2]);
    }
    let labels = pick(reference.labels(), rows);
    let parts = Profiles::trusted(parts.map(Into::into).into(), block.classes);
    let weights = reference.weights_of(rows);
    Errors::of(&Reference::new(&parts, &labels)?.with_weights(weights.as_deref())?)
}

impl Definition for Auto {
    fn fit(&self, reference: &Reference) -> Result<Built> {
        let (members, seed) = (reference.profiles().members(), reference.seed());
        let shards =
            folds::k_fold(reference.labels(), reference.groups(), SHARDS, seed.derive("shards"));
        let shards: Vec<_> = shards.into_iter().map(|split| split.test).collect();
        let (mut shares, mut greedy, mut pool) = (CANDIDATES[0], Array1::zeros(members), None);
        if !shards.is_empty() && members > 1 {
            let errors = shards
                .par_iter()
                .with_min_len(grain(reference))
                .map(|rows| Errors::on(reference, rows));
            let errors: Vec<_> = errors.collect::<Result<_>>()?;
            greedy = bagged_greedy(&Vec::from_iter(&errors), seed);
            (shares, pool) = cross_validate(reference, &shards, &errors, &greedy)?;
        }
        let mean = greedy.mapv(|weight| weight * f64::from(shares[1]) * members as f64)
            + f64::from(shares[0]);
        let pool = pool.filter(|_| shares[2] > 0.0);
        let is_pooled =
            |member: usize| pool.as_ref().is_some_and(|pool| pool.weights[member] > 0.0);
        let either = (0..members).map(|member| f64::from(mean[member] > 0.0 || is_pooled(member)));
        let (used, _) = keep_weighted(&Vec::from_iter(either));
        let mean = WeightedSum(used.iter().map(|&member| mean[member] as f32).collect());
        let pool = pool.map(|pool| pool.narrowed(&used));
        Ok(Built::some(used, Blend { shares, mean, pool }))
    }

    fn read(&self, parts: &mut PartReader) -> Loaded {
        let Body { shares, mean, pool } = parts.read(PART)?;
        let pool = pool.map(|(weights, biases, floor)| LogPool { weights, biases, floor });
        Ok(Arc::new(Blend { shares, mean: WeightedSum(mean), pool }))
    }
}

impl Scorer for Blend {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        self.mean.score(block, scores)?;
        if let Some(pool) = &self.pool {
            let (mut pooled, scale) = (Scratch::new(), self.mean_scale());
            pooled.resize(scores.len(), 0.0);
            pool.probabilities(block, &mut pooled);
            for (score, pooled) in scores.iter_mut().zip(pooled.iter()) {
                *score = *score * scale + pooled * self.shares[2];
            }
        }
        Ok(())
    }

    fn cost(&self, _: usize) -> usize {
        if self.pool.is_some() { 8 } else { 1 }
    }

    fn weights(&self, _: usize) -> Vec<f32> {
        let scale = self.mean_scale();
        let mut weights: Vec<_> = self.mean.0.iter().map(|weight| weight * scale).collect();
        if let Some(pool) = &self.pool {
            let scale = self.shares[2] / pool.weights.iter().sum::<f32>().max(1e-9);
            weights.iter_mut().zip(&pool.weights).for_each(|(sum, weight)| *sum += weight * scale);
        }
        weights
    }

    fn choice(&self) -> Vec<(&'static str, f32)> {
        INGREDIENTS.into_iter().zip(self.shares).filter(|&(_, share)| share > 0.0).collect()
    }

    fn is_valid(&self, members: usize, classes: usize) -> bool {
        self.shares.iter().all(|share| (0.0..=1.0).contains(share))
            && self.mean.is_valid(members, classes)
            && self.pool.as_ref().is_none_or(|pool| pool.is_valid(members, classes))
    }

    fn write(&self, parts: &mut PartWriter) {
        let pool = self.pool.clone().map(|pool| (pool.weights, pool.biases, pool.floor));
        parts.write(PART, Body { shares: self.shares, mean: self.mean.0.clone(), pool });
    }
}
