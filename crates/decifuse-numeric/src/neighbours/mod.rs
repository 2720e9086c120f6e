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

mod boxes;
#[cfg(feature = "linfa-nn")]
mod kd_tree;
mod shortlist;
#[cfg(test)]
mod tests;

use self::boxes::Boxes;
#[cfg(feature = "linfa-nn")]
pub use self::kd_tree::KdTree;
pub use self::shortlist::Neighbour;
use self::shortlist::{RUN, Shortlist, Ties, Visit};
use crate::packed::{LANES, Lanes, PackedRows};

/// Queries that share one pass over the rows.
const QUERIES: usize = 8;
/// Panels whose distances to those queries fit in the first-level cache.
const PANELS: usize = 48;

/// Reference rows, ready to be searched.
///
/// A search measures the distance to every row with vector instructions. Where the rows span few
/// dimensions they are sorted into boxes, and it passes over the boxes that are too far away.
#[derive(Clone, Debug)]
pub struct Index {
    /// The rows, and then rows at infinity up to a whole run.
    panels: PackedRows,
    /// Which row is at each position of the panels.
    order: Vec<usize>,
    boxes: Option<Boxes>,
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
    /// There are too many features for a k-d tree.
    #[error("a k-d tree takes at most {most} features, but there are {width}")]
    TooWide {
        /// The number of features in a row.
        width: usize,
        /// The most that a tree takes.
        most: usize,
    },
}

impl Index {
    /// Indexes a copy of `values`, which are rows of `width` features, one after another.
    pub fn new(values: &[f32], width: usize) -> Result<Self, IndexError> {
        check_rows(values, width)?;
        let in_boxes = Boxes::sort(values, width)
            .map(|(boxes, order)| Self::arranged(values, order, Some(boxes)));
        let in_order = || Self::arranged(values, (0..values.len() / width).collect(), None);
        Ok(in_boxes.filter(Self::boxes_save_time).unwrap_or_else(in_order))
    }

    fn arranged(values: &[f32], order: Vec<usize>, boxes: Option<Boxes>) -> Self {
        let width = values.len() / order.len();
        let far = vec![f32::INFINITY; width];
        let row = |at: usize| order.get(at).map_or(&far[..], |row| &values[row * width..][..width]);
        let panels = PackedRows::new(width, (0..order.len().next_multiple_of(RUN)).map(row));
        Self { panels, order, boxes }
    }

    /// Tries a few rows as queries. A row in a box costs about three times a row in a full scan.
    fn boxes_save_time(&self) -> bool {
        const TRIALS: usize = 24;
        let rows = (0..TRIALS).flat_map(|trial| self.panels.row(trial * self.rows() / TRIALS));
        let measured = self.search(&rows.collect::<Vec<_>>(), 10, Ties::Cut, &mut |_, _| {});
        3 * measured < TRIALS * self.rows()
    }

    /// The number of reference rows.
    pub fn rows(&self) -> usize {
        self.order.len()
    }

    /// The reference rows, as they were given.
    pub fn values(&self) -> Vec<f32> {
        in_given_order(&self.order, self.width(), |at| self.panels.row(at))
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

    /// Returns the number of distances that it measured.
    fn search(&self, queries: &[f32], k: usize, ties: Ties, visit: &mut Visit) -> usize {
        let shortlist = Shortlist::new(&self.order, k, ties);
        match &self.boxes {
            Some(boxes) => boxes.search(&self.panels, queries, shortlist, visit),
            None => self.scan(queries, shortlist, visit),
        }
    }

    fn scan(&self, queries: &[f32], shortlist: Shortlist, visit: &mut Visit) -> usize {
        let (width, count) = (self.width(), self.panels.count());
        let mut shortlists = vec![shortlist; QUERIES.min(queries.len() / width)];
        let mut distances = vec![Lanes::default(); shortlists.len() * PANELS.min(count)];
        for (group, queries) in queries.chunks(QUERIES * width).enumerate() {
            let shortlists = &mut shortlists[..queries.len() / width];
            for start in (0..count).step_by(PANELS) {
                let panels = start..count.min(start + PANELS);
                self.panels.squared_distances(queries, panels.clone(), &mut distances);
                for (shortlist, distances) in
                    shortlists.iter_mut().zip(distances.chunks_exact(panels.len()))
                {
                    shortlist.consider(distances, start * LANES);
                }
            }
            for (query, shortlist) in shortlists.iter_mut().enumerate() {
                shortlist.finish(|found| visit(group * QUERIES + query, found));
            }
        }
        queries.len() / width * self.rows()
    }
}

fn check_rows(values: &[f32], width: usize) -> Result<(), IndexError> {
    if values.is_empty() || !values.len().is_multiple_of(width) {
        return Err(IndexError::Shape { values: values.len(), width });
    }
    // A pass with no early exit vectorises.
    let is_finite = |row: &[f32]| row.iter().fold(true, |all, value| all & value.is_finite());
    match values.chunks_exact(width).position(|row| !is_finite(row)) {
        Some(row) => Err(IndexError::NotFinite { row }),
        None => Ok(()),
    }
}

/// Puts back in order the rows that `stored` gives by position.
fn in_given_order<R: Iterator<Item = f32>>(
    order: &[usize],
    width: usize,
    stored: impl Fn(usize) -> R,
) -> Vec<f32> {
    let mut values = vec![0.0; order.len() * width];
    for (at, row) in order.iter().enumerate() {
        values[row * width..].iter_mut().zip(stored(at)).for_each(|(slot, value)| *slot = value);
    }
    values
}
