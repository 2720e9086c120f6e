//! The part of a batch that a rule sees at one time.

use std::ops::Range;

use ndarray::ArrayView2;

use super::{BLOCK_VALUES, Scratch, decide, prefetch};
use crate::Profiles;

/// Some rows of some members.
pub struct Block<'a> {
    profiles: &'a Profiles<'a>,
    used: &'a [usize],
    cells: Range<usize>,
    pub rows: usize,
    pub classes: usize,
    /// The place of the first row in the caller's batch, for errors.
    pub first_row: usize,
    /// Whether the values are likely to be out of the cache.
    pub is_cold: bool,
    pub features: Option<ArrayView2<'a, f32>>,
}

impl<'a> Block<'a> {
    /// `used` is in increasing order.
    #[inline]
    pub fn new(
        profiles: &'a Profiles<'a>,
        used: &'a [usize],
        rows: Range<usize>,
        features: Option<ArrayView2<'a, f32>>,
    ) -> Self {
        let classes = profiles.classes();
        let cells = rows.start * classes..rows.end * classes;
        Self {
            profiles,
            used,
            cells,
            rows: rows.len(),
            classes,
            first_row: rows.start,
            is_cold: false,
            features,
        }
    }

    /// Call this on values as they are read.
    #[inline(always)]
    pub fn read_ahead(&self, values: &[f32]) {
        if self.is_cold {
            prefetch(values, BLOCK_VALUES);
        }
    }

    /// Some of these rows, without their features.
    pub fn slice_rows(&self, rows: Range<usize>) -> Self {
        let start = self.cells.start / self.classes;
        Self::new(self.profiles, self.used, start + rows.start..start + rows.end, None)
    }

    #[inline(always)]
    pub fn members(&self) -> usize {
        self.used.len()
    }

    #[inline(always)]
    pub fn member(&self, member: usize) -> &'a [f32] {
        &self.profiles.member(self.used[member])[self.cells.clone()]
    }

    /// The members' rows, if this is one whole two-class profile in one buffer.
    #[inline(always)]
    pub fn as_pairs(&self) -> Option<&'a [[f32; 2]]> {
        let values = self.profiles.as_stacked()?;
        (values.len() == 2 * self.members()).then_some(values.as_chunks().0)
    }

    /// Writes the class that each member gives each row, member after member.
    pub fn decisions(&self, out: &mut Scratch<usize>) {
        out.resize(self.members() * self.rows, 0);
        for (member, out) in out.chunks_exact_mut(self.rows).enumerate() {
            decide::labels(self.member(member), self.classes, out);
        }
    }

    pub fn to_profiles(&self) -> Profiles<'a> {
        let members = (0..self.members()).map(|member| self.member(member).into());
        Profiles::trusted(members.collect(), self.classes)
    }
}
