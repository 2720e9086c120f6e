//! Picks the least of one query's distances as they are measured.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;

use crate::packed::{LANES, Lanes};
use crate::simd::{level, set_bits};

/// A reference row near a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    /// Its position among the reference rows.
    pub row: usize,
    /// The square of its distance from the query.
    pub squared_distance: f32,
}

pub(super) type Visit<'a> = dyn FnMut(usize, &[Neighbour]) + 'a;

/// Rows that are compared with the bound together, a bit of one word for each.
pub(super) const RUN: usize = 64;

/// What becomes of rows beyond the k-th that are as near as it is.
#[derive(Clone, Copy)]
pub(super) enum Ties {
    Keep,
    Cut,
}

/// The rows that may yet be among the nearest.
#[derive(Clone)]
pub(super) struct Shortlist<'a> {
    /// Which row is at each position.
    order: &'a [usize],
    k: usize,
    ties: Ties,
    candidates: Vec<Neighbour>,
    /// No row further than this is wanted.
    pub bound: f32,
    /// The least distance seen in each lane.
    minima: Lanes,
    prune_at: usize,
}

impl<'a> Shortlist<'a> {
    pub fn new(order: &'a [usize], k: usize, ties: Ties) -> Self {
        let (k, minima) = (k.min(order.len()), Lanes([f32::INFINITY; LANES]));
        // The lanes give a bound for a small k. A larger one needs a first pruning to give it one.
        let prune_at = if k <= LANES { RUN } else { k };
        Self { order, k, ties, candidates: Vec::new(), bound: f32::INFINITY, minima, prune_at }
    }

    /// Takes in the distances to whole runs of rows, from the position `first` on.
    pub fn consider(&mut self, distances: &[Lanes], first: usize) {
        dispatch!(level(), simd => self.consider_runs(simd, distances.as_chunks().0, first));
    }

    #[simd]
    fn consider_runs<S: Simd>(&mut self, simd: S, runs: &[[Lanes; RUN / LANES]], first: usize) {
        let far = f32x16::splat(simd, f32::INFINITY);
        let mut minima = far;
        for run in runs {
            minima = minima.min(least(simd, run));
        }
        if minima.simd_gt(self.bound).all_true() {
            return;
        }
        // The lanes' minima belong to distinct rows, so the k-th least of them bounds the answer.
        minima = minima.min(self.minima.load(simd));
        self.minima.store(minima);
        let mut ranks = f32x16::splat(simd, 0.0);
        for &minimum in &self.minima.0 {
            ranks = minima.simd_ge(minimum).select(ranks + 1.0, ranks);
        }
        self.bound = self.bound.min(ranks.simd_ge(self.k as f32).select(minima, far).reduce_min());

        for (first, run) in (first..).step_by(RUN).zip(runs) {
            if least(simd, run).simd_gt(self.bound).all_true() {
                continue;
            }
            let mut near = 0;
            for (panel, lanes) in run.iter().enumerate() {
                near |= lanes.load(simd).simd_le(self.bound).to_bitmask() << (panel * LANES);
            }
            for at in set_bits(near) {
                if let Some(&row) = self.order.get(first + at) {
                    self.candidates.push(Neighbour { row, squared_distance: Lanes::flat(run)[at] });
                }
            }
            if self.candidates.len() >= self.prune_at {
                self.prune();
            }
        }
    }

    #[inline(never)]
    fn prune(&mut self) {
        let last = self.k.saturating_sub(1);
        self.bound = self.candidates.select_nth_unstable_by_key(last, rank).1.squared_distance;
        match self.ties {
            Ties::Keep => self.candidates.retain(|found| found.squared_distance <= self.bound),
            Ties::Cut => self.candidates.truncate(self.k),
        }
        self.prune_at = 2 * self.candidates.len() + RUN;
    }

    /// Visits the nearest rows in order, and starts afresh for another query.
    pub fn finish(&mut self, visit: impl FnOnce(&[Neighbour])) {
        let mut found = std::mem::take(&mut self.candidates);
        found.retain(|found| found.squared_distance <= self.bound);
        if found.len() < self.k {
            // A query that holds NaN is no nearer to one row than to another.
            let far = |&row| Neighbour { row, squared_distance: f32::INFINITY };
            found = self.order.iter().map(far).collect();
        }
        found.sort_unstable_by_key(rank);
        let end = match (self.ties, found[..self.k].last()) {
            (Ties::Keep, Some(last)) => {
                found.partition_point(|found| found.squared_distance <= last.squared_distance)
            }
            _ => self.k,
        };
        visit(&found[..end]);
        found.clear();
        *self = Self { candidates: found, ..Self::new(self.order, self.k, self.ties) };
    }
}

#[inline(always)]
fn least<S: Simd>(simd: S, [a, b, c, d]: &[Lanes; 4]) -> f32x16<S> {
    a.load(simd).min(b.load(simd)).min(c.load(simd).min(d.load(simd)))
}

/// Distance, then row. The bits of numbers that are not negative sort as the numbers do.
fn rank(neighbour: &Neighbour) -> u128 {
    u128::from(neighbour.squared_distance.to_bits()) << 64 | neighbour.row as u128
}
