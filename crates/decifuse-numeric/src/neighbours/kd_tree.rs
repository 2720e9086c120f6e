//! The same search through linfa-nn's k-d tree.

use std::fmt;
use std::sync::Arc;

use linfa_nn::distance::L2Dist;
use linfa_nn::{KdTreeIndex, NearestNeighbourIndex};
use ndarray::{Array1, Array2};

use super::shortlist::{RUN, Shortlist, Ties};
use super::{IndexError, Neighbour, check_rows, in_given_order};
use crate::Seed;
use crate::folds::shuffled;
use crate::packed::{Lanes, PackedRows};

/// Beyond this many features a tree saves nothing, and can grow deep enough to fill the stack.
const MOST_FEATURES: usize = 16;

/// Reference rows in linfa-nn's k-d tree. It finds exactly what an [`Index`](super::Index) finds.
#[derive(Clone)]
pub struct KdTree {
    /// The row behind each point. The tree grows point by point, and sorted ones would unbalance it.
    order: Vec<usize>,
    tree: Arc<Planted>,
}

type Tree<'a> = KdTreeIndex<'a, f64, L2Dist>;

self_cell::self_cell! {
    /// A tree with the points that it borrows.
    struct Planted {
        owner: Array2<f64>,
        #[not_covariant]
        dependent: Tree,
    }
}

impl KdTree {
    /// Indexes a copy of `values`, which are rows of `width` features (16 at most), one after another.
    pub fn new(values: &[f32], width: usize) -> Result<Self, IndexError> {
        check_rows(values, width)?;
        if width > MOST_FEATURES {
            return Err(IndexError::TooWide { width, most: MOST_FEATURES });
        }
        let order = shuffled(values.len() / width, Seed::default());
        let point = |(at, feature): (usize, usize)| values[order[at] * width + feature].into();
        let tree = Planted::new(Array2::from_shape_fn((order.len(), width), point), |points| {
            Tree::new(points, 16, L2Dist).expect("there are features, and leaves have room")
        });
        Ok(Self { order, tree: Arc::new(tree) })
    }

    /// The number of reference rows.
    pub fn rows(&self) -> usize {
        self.order.len()
    }

    /// The reference rows, as they were given.
    pub fn values(&self) -> Vec<f32> {
        in_given_order(&self.order, self.width(), |at| self.point(at))
    }

    /// The number of features in a row.
    pub fn width(&self) -> usize {
        self.tree.borrow_owner().ncols()
    }

    /// As [`Index::nearest_with_ties`](super::Index::nearest_with_ties).
    pub fn nearest_with_ties(
        &self,
        queries: &[f32],
        k: usize,
        mut visit: impl FnMut(usize, &[Neighbour]),
    ) {
        for (index, query) in queries.chunks_exact(self.width()).enumerate() {
            // The candidates are measured again as an `Index` would, so that the same rows tie.
            let candidates =
                self.candidates(query, k).unwrap_or_else(|| (0..self.rows()).collect());
            let values: Vec<f32> = candidates.iter().flat_map(|&at| self.point(at)).collect();
            let panels = PackedRows::new(self.width(), values.chunks_exact(self.width()));
            let mut distances = Lanes::zeros(candidates.len().next_multiple_of(RUN));
            panels.squared_distances(query, 0..panels.count(), &mut distances);
            Lanes::flat_mut(&mut distances)[candidates.len()..].fill(f32::INFINITY);
            let rows: Vec<usize> = candidates.iter().map(|&at| self.order[at]).collect();
            let mut shortlist = Shortlist::new(&rows, k, Ties::Keep);
            shortlist.consider(&distances, 0);
            shortlist.finish(|found| visit(index, found));
        }
    }

    /// The points that may be as near as the k-th in `f32`, unless that is all of them.
    fn candidates(&self, query: &[f32], k: usize) -> Option<Vec<usize>> {
        let query: Array1<f64> = query
            .iter()
            .map(|&value| value.is_finite().then_some(f64::from(value)))
            .collect::<Option<_>>()?;
        self.tree.with_dependent(|_, tree| {
            let nearest = tree.k_nearest(query.view(), k.min(self.rows())).ok()?;
            let distance = (&nearest.last()?.0 - &query).pow2().sum().sqrt();
            // Outside these bounds a squared distance is zero or infinite in `f32`.
            let reach = (distance < 1e19).then_some(distance * 1.000_01 + 1e-18)?;
            Some(tree.within_range(query.view(), reach).ok()?.iter().map(|found| found.1).collect())
        })
    }

    fn point(&self, at: usize) -> impl Iterator<Item = f32> {
        self.tree.borrow_owner().row(at).into_iter().map(|&value| value as f32)
    }
}

impl fmt::Debug for KdTree {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("KdTree").field("rows", &self.rows()).finish_non_exhaustive()
    }
}
