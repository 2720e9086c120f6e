//! From scores to labels and to probabilities.

use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, i32x16};
use fearless_simd_macros::simd;

use super::{LANES, Lane, tiles, with_tile};

/// How a rule's scores become probabilities.
#[derive(Clone, Copy)]
pub enum Link {
    /// Each score's share of the total; equal shares if all are zero.
    Share,
    /// A softmax of the scores times this scale.
    Softmax(f32),
}

/// Writes the class with the highest score for each row. A tie goes to the first.
pub fn labels(scores: &[f32], classes: usize, out: &mut [usize]) {
    dispatch!(level(), simd => label_rows(simd, scores, classes, out));
}

/// Turns each row of scores into probabilities whose largest is where the highest score was.
pub fn normalise(link: Link, scores: &mut [f32], classes: usize) {
    dispatch!(level(), simd => normalise_rows(simd, link, scores, classes));
}

/// [`normalise`] for one row, which also returns its label.
#[inline]
pub fn one(link: Link, scores: &mut [f32]) -> usize {
    dispatch!(level(), simd => decide_one(simd, link, scores))
}

#[simd]
fn decide_one<S: Simd>(simd: S, link: Link, scores: &mut [f32]) -> usize {
    if let [first, second] = *scores {
        let mut pair = [first, second];
        to_probabilities(simd, link, &mut pair);
        scores.copy_from_slice(&pair);
        return usize::from(second > first);
    }
    let label = winner(simd, scores) as usize;
    to_probabilities(simd, link, scores);
    label
}

#[simd]
fn label_rows<S: Simd>(simd: S, scores: &[f32], classes: usize, out: &mut [usize]) {
    let (tiled, rest) = out.as_chunks_mut::<LANES>();
    with_tile!(simd, classes, !tiled.is_empty(), |tile, classes| {
        for (rows, out) in scores.chunks_exact(LANES * classes).zip(tiled.iter_mut()) {
            tiles::load(simd, rows, tile);
            let winners: i32x16<S> = winner(simd, tile).to_int();
            for (out, winner) in out.iter_mut().zip(winners.to_array()) {
                *out = winner as usize;
            }
        }
    });
    for (row, out) in (tiled.len() * LANES..).zip(rest) {
        *out = winner(simd, &scores[row * classes..][..classes]) as usize;
    }
}

#[simd]
fn normalise_rows<S: Simd>(simd: S, link: Link, scores: &mut [f32], classes: usize) {
    let (tiled, rest) = scores.split_at_mut(tiles::whole(scores.len(), classes));
    with_tile!(simd, classes, !tiled.is_empty(), |tile, classes| {
        for rows in tiled.chunks_exact_mut(LANES * classes) {
            tiles::load(simd, rows, tile);
            to_probabilities(simd, link, tile);
            tiles::store(simd, tile, rows);
        }
    });
    for row in rest.chunks_exact_mut(classes) {
        to_probabilities(simd, link, row);
    }
}

#[inline(always)]
fn winner<S: Simd, V: Lane<S>>(simd: S, scores: &[V]) -> V {
    let (mut top, mut winner, mut class) = (scores[0], V::all(simd, 0.0), V::all(simd, 0.0));
    for &score in &scores[1..] {
        class = class + 1.0;
        winner = score.if_above(top, class, winner);
        top = top.larger(score);
    }
    winner
}

#[inline(always)]
pub fn highest<S: Simd, V: Lane<S>>(scores: &[V]) -> V {
    let mut top = scores[0];
    for &score in &scores[1..] {
        top = top.larger(score);
    }
    top
}

/// A loser is held a few units in the last place below the winner, so rounding cannot tie them.
#[inline(always)]
fn to_probabilities<S: Simd, V: Lane<S>>(simd: S, link: Link, scores: &mut [V]) {
    let (top, zero) = (highest(scores), V::all(simd, 0.0));
    match link {
        Link::Share => {
            let ceiling = top * (1.0 - 2.0 * f32::EPSILON);
            let winning = top.if_above(zero, top, V::all(simd, 1.0));
            for score in scores.iter_mut() {
                *score = score.if_at_least(top, winning, score.smaller(ceiling));
            }
        }
        Link::Softmax(scale) => {
            let ceiling = V::all(simd, -1e-6);
            for score in scores.iter_mut() {
                *score = score.if_at_least(top, zero, ((*score - top) * scale).smaller(ceiling));
            }
            V::exp_each(simd, scores);
        }
    }
    let mut total = zero;
    for &score in scores.iter() {
        total = total + score;
    }
    for score in scores {
        *score = *score / total;
    }
}
