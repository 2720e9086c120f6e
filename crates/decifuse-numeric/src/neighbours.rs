//! Exact nearest neighbours by Euclidean distance.
//!
//! Searches run on the calling thread; split a large batch of queries to use more.
//!
//! ```
//! use decifuse_numeric::neighbours::Index;
//!
//! let index = Index::new(&[0.0, 1.0, 8.0, 9.0], 1)?;
//! let mut rows = [0; 2];
//! index.nearest(&[8.6], 2, None, &mut rows);
//! assert_eq!(rows, [3, 2]);
//! # Ok::<(), decifuse_numeric::neighbours::IndexError>(())
//! ```

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};

use crate::panels::{LANES, Lanes, Panels};
use crate::simd::level;

/// Queries that share one pass over the rows.
const QUERIES: usize = 8;
/// Panels whose distances to those queries fit in the first-level cache.
const PANELS: usize = 48;

/// Reference rows, ready to be searched.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Saved", into = "Saved")]
pub struct Index {
    panels: Panels,
}

/// A reference row near a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    /// Its position among the reference rows.
    pub row: usize,
    /// The square of its distance from the query.
    pub squared_distance: f32,
}

/// Why rows cannot be indexed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum IndexError {
    /// The values are not one or more whole rows.
    #[error("{values} values do not make one or more rows of {width} features")]
    Shape {
        /// The number of values given.
        values: usize,
        /// The number of features in a row.
        width: usize,
    },
    /// A value is infinite or NaN.
    #[error("the row at index {row} holds a value that is not finite; impute or remove it")]
    NotFinite {
        /// The row, from zero.
        row: usize,
    },
}

impl Index {
    /// Indexes a copy of `values`, which are rows of `width` features, one after another.
    pub fn new(values: &[f32], width: usize) -> Result<Self, IndexError> {
        if values.is_empty() || !values.len().is_multiple_of(width) {
            return Err(IndexError::Shape { values: values.len(), width });
        }
        if let Some(position) = values.iter().position(|value| !value.is_finite()) {
            return Err(IndexError::NotFinite { row: position / width });
        }
        Ok(Self { panels: Panels::new(width, values.chunks_exact(width)) })
    }

    /// The number of reference rows.
    pub fn rows(&self) -> usize {
        self.panels.rows()
    }

    /// The number of features in a row.
    pub fn width(&self) -> usize {
        self.panels.width()
    }

    /// Writes exactly `k` rows for each query, nearest first, the earlier row winning a tie.
    ///
    /// `left_out` names, for each query, a row that it may not have: usually its own.
    ///
    /// # Panics
    ///
    /// If fewer than `k` rows can be had, or `out` or `left_out` is too short for the queries.
    pub fn nearest(
        &self,
        queries: &[f32],
        k: usize,
        left_out: Option<&[usize]>,
        out: &mut [usize],
    ) {
        let wanted = k + usize::from(left_out.is_some());
        assert!(wanted <= self.rows(), "{wanted} neighbours wanted of {} rows", self.rows());
        self.search(queries, wanted, Ties::Cut, &mut |query, found| {
            let left_out = left_out.map(|rows| rows[query]);
            let rows = found.iter().map(|found| found.row).filter(|&row| Some(row) != left_out);
            for (slot, row) in out[query * k..][..k].iter_mut().zip(rows) {
                *slot = row;
            }
        });
    }

    /// Visits each query's position with its `k` nearest rows (all, if there are fewer) and every
    /// other row as near as the last of them, in order of distance and then of row.
    pub fn nearest_with_ties(
        &self,
        queries: &[f32],
        k: usize,
        mut visit: impl FnMut(usize, &[Neighbour]),
    ) {
        self.search(queries, k, Ties::Keep, &mut visit);
    }

    fn search(&self, queries: &[f32], k: usize, ties: Ties, visit: &mut Visit) {
        let (width, count) = (self.width(), self.panels.count());
        let together = QUERIES.min(queries.len() / width);
        let mut shortlists = vec![Shortlist::new(k.clamp(1, self.rows()), ties); together];
        let mut distances = vec![Lanes::default(); together * PANELS.min(count)];
        for (group, queries) in queries.chunks(QUERIES * width).enumerate() {
            let shortlists = &mut shortlists[..queries.len() / width];
            for start in (0..count).step_by(PANELS) {
                let panels = start..count.min(start + PANELS);
                self.panels.squared_distances(queries, panels.clone(), &mut distances);
                for (shortlist, distances) in
                    shortlists.iter_mut().zip(distances.chunks_exact_mut(panels.len()))
                {
                    dispatch!(level(), simd => {
                        shortlist.consider(simd, distances, start * LANES, self.rows());
                    });
                }
            }
            for (query, shortlist) in shortlists.iter_mut().enumerate() {
                let found = shortlist.finish(self.rows());
                visit(group * QUERIES + query, if k == 0 { &[] } else { found });
                shortlist.clear();
            }
        }
    }
}

type Visit<'a> = dyn FnMut(usize, &[Neighbour]) + 'a;

/// What becomes of rows beyond the k-th that are as near as it is.
#[derive(Clone, Copy, PartialEq)]
enum Ties {
    Keep,
    Cut,
}

/// The rows that may yet be among one query's nearest.
#[derive(Clone)]
struct Shortlist {
    k: usize,
    ties: Ties,
    candidates: Vec<Neighbour>,
    /// No row further than this is wanted.
    bound: f32,
    /// The least distance seen in each lane.
    minima: Lanes,
    prune_at: usize,
}

impl Shortlist {
    fn new(k: usize, ties: Ties) -> Self {
        let minima = Lanes([f32::INFINITY; LANES]);
        let prune_at = 2 * k + 64;
        Self { k, ties, candidates: Vec::new(), bound: f32::INFINITY, minima, prune_at }
    }

    fn clear(&mut self) {
        self.candidates.clear();
        *self = Self {
            candidates: std::mem::take(&mut self.candidates),
            ..Self::new(self.k, self.ties)
        };
    }

    /// Takes in the distances to the rows from `first` on, of which there are `rows` in all.
    #[simd]
    fn consider<S: Simd>(&mut self, simd: S, distances: &mut [Lanes], first: usize, rows: usize) {
        if let Some(padding) = Lanes::flat_mut(distances).get_mut(rows - first..) {
            padding.fill(f32::INFINITY);
        }
        // The lanes' minima belong to distinct rows, so the k-th least of them bounds the answer.
        let mut minima = self.minima.load(simd);
        for lanes in distances.iter() {
            minima = minima.min(lanes.load(simd));
        }
        self.minima.store(minima);
        let mut ranks = f32x16::splat(simd, 0.0);
        for &minimum in &self.minima.0 {
            ranks = minima.simd_ge(minimum).select(ranks + 1.0, ranks);
        }
        let bounds =
            ranks.simd_ge(self.k as f32).select(minima, f32x16::splat(simd, f32::INFINITY));
        self.bound = self.bound.min(bounds.reduce_min());

        for (quad, distances) in distances.chunks(4).enumerate() {
            let mut near = 0;
            for (panel, lanes) in distances.iter().enumerate() {
                near |= lanes.load(simd).simd_le(self.bound).to_bitmask() << (panel * LANES);
            }
            while near != 0 {
                let lane = near.trailing_zeros() as usize;
                near &= near - 1;
                let (row, squared_distance) =
                    (first + quad * 4 * LANES + lane, Lanes::flat(distances)[lane]);
                if row < rows {
                    self.candidates.push(Neighbour { row, squared_distance });
                }
            }
            if self.candidates.len() >= self.prune_at {
                self.prune();
            }
        }
    }

    #[inline(never)]
    fn prune(&mut self) {
        let last = self.candidates.select_nth_unstable_by_key(self.k - 1, order).1.squared_distance;
        if self.ties == Ties::Keep {
            self.candidates.retain(|candidate| candidate.squared_distance <= last);
            self.bound = last;
        } else {
            self.candidates.truncate(self.k);
            self.bound = last.next_down();
        }
        self.prune_at = 2 * self.candidates.len() + 64;
    }

    fn finish(&mut self, rows: usize) -> &[Neighbour] {
        let bound = self.bound.next_up();
        self.candidates.retain(|candidate| candidate.squared_distance <= bound);
        if self.candidates.len() < self.k {
            // A query that holds NaN is no nearer to one row than to another.
            self.candidates.clear();
            let far = |row| Neighbour { row, squared_distance: f32::INFINITY };
            self.candidates.extend((0..rows).map(far));
        }
        self.candidates.sort_unstable_by_key(order);
        let last = self.candidates[self.k - 1].squared_distance;
        let end = match self.ties {
            Ties::Keep => self.candidates.partition_point(|found| found.squared_distance <= last),
            Ties::Cut => self.k,
        };
        &self.candidates[..end]
    }
}

/// Distance, then row. The bits of numbers that are not negative sort as the numbers do.
fn order(neighbour: &Neighbour) -> u128 {
    u128::from(neighbour.squared_distance.to_bits()) << 64 | neighbour.row as u128
}

#[derive(Serialize, Deserialize)]
struct Saved {
    width: usize,
    values: Vec<f32>,
}

impl From<Index> for Saved {
    fn from(index: Index) -> Self {
        let values = (0..index.rows()).flat_map(|row| index.panels.row(row)).collect();
        Self { width: index.width(), values }
    }
}

impl TryFrom<Saved> for Index {
    type Error = IndexError;

    fn try_from(saved: Saved) -> Result<Self, IndexError> {
        Self::new(&saved.values, saved.width)
    }
}

#[cfg(test)]
mod tests;
