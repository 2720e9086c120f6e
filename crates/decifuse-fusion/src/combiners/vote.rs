//! Plurality voting, plain or weighted.
//!
//! Kuncheva and Rodríguez, "A weighted voting framework for classifiers ensembles", Knowledge and
//! Information Systems 38, 2014.

use std::sync::Arc;

use decifuse_core::{Part, PartReader, PartWriter};
use decifuse_numeric::simd::level;
use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::weighted::{Weights, keep_weighted};
use crate::kernel::rowwise::{self, Rowwise};
use crate::kernel::{Block, Lane, decide};
use crate::scorer::{Built, Definition, Loaded};
use crate::scorer::{Scorer, are_weights};
use crate::{Reference, Result};

const PART: Part<Vec<f32>> = Part::new("vote", 1);

/// Plurality voting: plain, or with weights that are given or learnt.
pub struct Vote<'a>(pub Option<&'a Weights>);

/// The weight of each member's vote.
#[derive(Clone, Debug)]
struct Votes(Vec<f32>);

/// The weights that are best for independent members. One no better than chance gets none.
fn log_odds(reference: &Reference) -> Vec<f64> {
    let rows = reference.labels().len() as f64;
    let rivals = (reference.profiles().classes() - 1) as f64;
    // One imagined row of each class keeps a faultless member's weight finite.
    let odds = |accuracy: f64| (accuracy * rows + 1.0) / ((1.0 - accuracy) * rows + rivals);
    reference.accuracies().into_iter().map(|a| (odds(a) * rivals).ln().max(0.0)).collect()
}

impl Rowwise for Votes {
    #[inline(always)]
    fn add<S: Simd, V: Lane<S>>(
        &self,
        simd: S,
        member: usize,
        row: &[V],
        totals: &mut [V],
        _: &mut [V],
    ) {
        share_vote(simd, self.0[member], row, totals);
    }
}

impl Definition for Vote<'_> {
    fn check(&self) -> Result<()> {
        self.0.map_or(Ok(()), Definition::check)
    }

    fn fixed(&self, members: usize) -> Option<Result<Built>> {
        let weights = self.0.map_or_else(|| Some(Ok(vec![1.0; members])), |it| it.given(members));
        Some(weights?.map(|weights| weighted(&weights)))
    }

    fn fit(&self, reference: &Reference) -> Result<Built> {
        Ok(weighted(&log_odds(reference)))
    }

    fn read(&self, parts: &mut PartReader) -> Loaded {
        Ok(Arc::new(Votes(parts.read(PART)?)))
    }
}

fn weighted(weights: &[f64]) -> Built {
    let (used, kept) = keep_weighted(weights);
    Built::some(used, Votes(kept))
}

impl Scorer for Votes {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        if block.classes < decide::WIDE {
            rowwise::score(self, block, scores);
        } else {
            dispatch!(level(), simd => count_wide_rows(simd, self, block, scores));
        }
        Ok(())
    }

    fn cost(&self, _: usize) -> usize {
        4
    }

    fn weights(&self, _: usize) -> Vec<f32> {
        self.0.clone()
    }

    fn is_valid(&self, members: usize, _: usize) -> bool {
        are_weights(&self.0, members)
    }

    fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, self.0.clone());
    }
}

/// Among many classes, touches only the one that gets the vote, unless there is a tie.
#[simd]
fn count_wide_rows<S: Simd>(simd: S, vote: &Votes, block: &Block, scores: &mut [f32]) {
    scores.fill(0.0);
    for (member, weight) in vote.0.iter().enumerate() {
        let rows = block.member(member).chunks_exact(block.classes);
        for (row, totals) in rows.zip(scores.chunks_exact_mut(block.classes)) {
            block.read_ahead(row);
            match decide::wide_winner(simd, row) {
                (class, false) => totals[class] += weight,
                (_, true) => share_vote(simd, *weight, row, totals),
            }
        }
    }
}

#[inline(always)]
fn share_vote<S: Simd, V: Lane<S>>(simd: S, weight: f32, row: &[V], totals: &mut [V]) {
    let (top, zero) = (decide::highest(row), V::all(simd, 0.0));
    let mut ties = zero;
    for &support in row {
        ties = support.if_at_least(top, ties + 1.0, ties);
    }
    let share = V::all(simd, weight) / ties;
    for (total, &support) in totals.iter_mut().zip(row) {
        *total = *total + support.if_at_least(top, share, zero);
    }
}
