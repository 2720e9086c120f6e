//! The neighbourhood stage that every dynamic selector shares.

use decifuse_core::{PartError, check_count};
use decifuse_numeric::neighbours::Index;

use super::competence::Competence;
use super::region::Region;
use crate::kernel::Block;
use crate::{Error, Result};

/// The reference rows as points: their features, or for `knop` their profiles.
#[derive(Clone, Debug)]
pub struct Space {
    index: Index,
    pub k: usize,
}

/// A space in a model file: the width of its points, their coordinates, and `k`.
pub type SpaceBody = (usize, Vec<f32>, usize);

/// The reference rows, and how each member did on them.
#[derive(Clone, Debug)]
pub struct Records {
    pub space: Space,
    pub labels: Vec<usize>,
    /// `[rows, members]`: one where the member is right, else zero.
    pub hits: Vec<u8>,
}

impl Records {
    pub fn region<'a>(&'a self, neighbours: &'a [usize], block: &Block) -> Region<'a> {
        let (members, classes) = (block.members(), block.classes);
        Region { labels: &self.labels, all_hits: &self.hits, neighbours, members, classes }
    }
}

/// The nearest reference rows of some samples.
pub struct Neighbours {
    rows: Vec<usize>,
    k: usize,
}

impl Space {
    pub fn new(method: Competence, reference: &Block, k: usize) -> Result<Self> {
        let (points, width) = points(method, reference, &Vec::from_iter(0..reference.rows))?;
        let no_features = |_| Error::NeedsFeatures { method: method.to_string() };
        Ok(Self { index: Index::new(&points, width).map_err(no_features)?, k })
    }

    /// The neighbours of these rows of the block. If it `is_reference`, a row is not its own.
    pub fn nearest(
        &self,
        method: Competence,
        block: &Block,
        rows: &[usize],
        is_reference: bool,
    ) -> Result<Neighbours> {
        let (points, width) = points(method, block, rows)?;
        check_count("features", self.index.width(), width)?;
        let mut nearest = vec![0; rows.len() * self.k];
        if !nearest.is_empty() {
            self.index.nearest(&points, self.k, is_reference.then_some(rows), &mut nearest);
        }
        Ok(Neighbours { rows: nearest, k: self.k })
    }

    pub fn to_body(&self) -> SpaceBody {
        (self.index.width(), self.index.values(), self.k)
    }

    pub fn from_body((width, values, k): SpaceBody) -> Result<Self, PartError> {
        Ok(Self { index: Index::new(&values, width).map_err(PartError::damaged)?, k })
    }

    pub fn is_valid(&self, rows: usize) -> bool {
        self.index.rows() == rows && self.k <= rows
    }
}

impl Neighbours {
    /// Those of the sample at this position, nearest first.
    pub fn of(&self, position: usize) -> &[usize] {
        &self.rows[position * self.k..][..self.k]
    }
}

/// The coordinates of these rows, and how many each has.
fn points(method: Competence, block: &Block, rows: &[usize]) -> Result<(Vec<f32>, usize)> {
    if !method.needs_features() {
        // Of two supports that sum to one, the second adds nothing.
        let kept = if block.classes == 2 { 1 } else { block.classes };
        let width = block.members() * kept;
        let mut points = vec![0.0; rows.len() * width];
        for member in 0..block.members() {
            let supports = block.member(member);
            for (point, row) in points.chunks_exact_mut(width).zip(rows) {
                let supports = &supports[row * block.classes..][..kept];
                point[member * kept..].iter_mut().zip(supports).for_each(|(to, from)| *to = *from);
            }
        }
        return Ok((points, width));
    }
    let features =
        block.features.ok_or_else(|| Error::NeedsFeatures { method: method.to_string() })?;
    if !features.fold(true, |finite, value| finite & value.is_finite()) {
        let row = features.outer_iter().position(|row| row.iter().any(|value| !value.is_finite()));
        return Err(Error::FeatureNotFinite { row: block.first_row + row.unwrap_or_default() });
    }
    let mut points = Vec::with_capacity(rows.len() * features.ncols());
    rows.iter().for_each(|&row| features.row(row).iter().for_each(|&value| points.push(value)));
    Ok((points, features.ncols()))
}
