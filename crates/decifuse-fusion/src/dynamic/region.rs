//! A sample's nearest reference rows, and how the members did on them.

/// What is known of one sample when its members are judged.
pub struct Region<'a> {
    /// The true class of each reference row.
    pub labels: &'a [usize],
    /// `[rows, members]`: one where the member is right, else zero.
    pub all_hits: &'a [u8],
    /// Reference rows, nearest first.
    pub neighbours: &'a [usize],
    pub members: usize,
    pub classes: usize,
}

impl Region<'_> {
    /// Which members are right on a reference row.
    pub fn hits(&self, row: usize) -> &[u8] {
        &self.all_hits[row * self.members..][..self.members]
    }

    /// Writes the number of neighbours that each member gets right.
    pub fn count_hits(&self, counts: &mut [f32]) {
        counts.fill(0.0);
        for &row in self.neighbours {
            counts
                .iter_mut()
                .zip(self.hits(row))
                .for_each(|(count, &hit)| *count += f32::from(hit));
        }
    }
}
