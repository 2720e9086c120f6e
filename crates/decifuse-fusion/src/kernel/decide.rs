//! From scores to labels and to probabilities.

use decifuse_numeric::argmax;
use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, u32x16};
use fearless_simd_macros::simd;

use super::{LANES, Lane, tiles, with_tile};

/// From this many classes on, a row is searched as it lies, which beats turning it into a tile.
pub const WIDE: usize = 32;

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
    let label = argmax(scores);
    to_probabilities(simd, link, scores);
    label
}

#[simd]
fn label_rows<S: Simd>(simd: S, scores: &[f32], classes: usize, out: &mut [usize]) {
    if classes >= WIDE {
        for (row, out) in scores.chunks_exact(classes).zip(out) {
            *out = wide_winner(simd, row).0;
        }
        return;
    }
    let (tiled, rest) = out.as_chunks_mut::<LANES>();
    match classes {
        2 => label_tiles(simd, scores, 2, tiled),
        _ => label_tiles(simd, scores, classes, tiled),
    }
    for (row, out) in (tiled.len() * LANES..).zip(rest) {
        *out = argmax(&scores[row * classes..][..classes]);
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
fn label_tiles<S: Simd>(simd: S, scores: &[f32], classes: usize, out: &mut [[usize; LANES]]) {
    for (index, out) in out.iter_mut().enumerate() {
        let mut leaders = Leaders::new(simd);
        let rows = &scores[index * LANES * classes..];
        tiles::for_each_class(
            simd,
            rows,
            classes,
            #[inline(always)]
            |class, scores| {
                leaders.consider(scores, u32x16::splat(simd, class as u32));
            },
        );
        *out = leaders.winners.to_array().map(|winner| winner as usize);
    }
}

/// The first class with the highest score in a row of sixteen or more, and whether it has a tie.
#[inline(always)]
pub fn wide_winner<S: Simd>(simd: S, row: &[f32]) -> (usize, bool) {
    let (vectors, rest) = row.as_chunks::<LANES>();
    let (lowest, lanes) =
        (f32x16::splat(simd, f32::MIN), u32x16::from_fn(simd, |lane| lane as u32));
    let mut leaders = Leaders::new(simd);
    let mut classes = lanes;
    for vector in vectors {
        leaders.consider(f32x16::load_array_ref(simd, vector), classes);
        classes += LANES as u32;
    }
    // The last sixteen overlap the vector before them.
    let (start, is_new) = (row.len() - LANES, lanes.simd_ge((LANES - rest.len()) as u32));
    leaders.consider(
        is_new.select(f32x16::from_slice(simd, &row[start..]), lowest),
        lanes + start as u32,
    );
    let Leaders { tops, seconds, winners } = leaders;
    let top = tops.reduce_max();
    let is_top = tops.simd_eq(top);
    let first = is_top.select(winners, u32x16::splat(simd, row.len() as u32 - 1)).reduce_min();
    (first as usize, is_top.to_bitmask().count_ones() > 1 || seconds.simd_eq(top).any_true())
}

/// In each lane, the two highest scores so far, and the first class with the highest.
struct Leaders<S: Simd> {
    tops: f32x16<S>,
    seconds: f32x16<S>,
    winners: u32x16<S>,
}

impl<S: Simd> Leaders<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let lowest = f32x16::splat(simd, f32::MIN);
        Self { tops: lowest, seconds: lowest, winners: u32x16::splat(simd, 0) }
    }

    #[inline(always)]
    fn consider(&mut self, scores: f32x16<S>, classes: u32x16<S>) {
        self.winners = scores.simd_gt(self.tops).select(classes, self.winners);
        self.seconds = self.seconds.max(self.tops.min(scores));
        self.tops = self.tops.max(scores);
    }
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
