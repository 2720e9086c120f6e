//! A boosted tree, as the list of its splits in the order that they were made.
//!
//! Each split moves some of one leaf's rows to a new leaf. Running down the list takes more
//! comparisons than walking from the root would, but one instruction makes them for many rows.

/// A leaf's number is one byte.
pub(super) const MOST_LEAVES: usize = 256;

#[derive(Clone, Debug)]
pub(super) struct Tree<T> {
    /// The n-th makes the leaf n + 1.
    pub splits: Vec<Split<T>>,
    /// What each leaf adds to the score of the tree's class.
    pub values: Vec<f32>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Split<T> {
    pub leaf: u8,
    pub feature: u32,
    /// Rows above this move.
    pub threshold: T,
    pub moves_missing: bool,
}

/// A feature's value: its bin in training, and the value itself afterwards.
pub(super) trait Cell: Copy {
    fn moves(self, split: &Split<Self>) -> bool;
}

impl Cell for u8 {
    /// The missing bin is 0, and wraps round to the top if it moves.
    #[inline(always)]
    fn moves(self, split: &Split<Self>) -> bool {
        let shift = Self::from(split.moves_missing);
        self.wrapping_sub(shift) > split.threshold.wrapping_sub(shift)
    }
}

impl Cell for f32 {
    #[inline(always)]
    fn moves(self, split: &Split<Self>) -> bool {
        (self > split.threshold) | (split.moves_missing & self.is_nan())
    }
}

impl<T: Cell> Tree<T> {
    /// Adds to each row's score the value of its leaf. `cells` gives one feature of the rows.
    #[inline(always)]
    pub fn add_to<'a, const ROWS: usize>(
        &self,
        cells: impl Fn(usize) -> &'a [T; ROWS],
        scores: &mut [f32; ROWS],
    ) where
        T: 'a,
    {
        let mut leaves = [0_u8; ROWS];
        for (split, new) in self.splits.iter().zip(1_usize..) {
            for (leaf, cell) in leaves.iter_mut().zip(cells(split.feature as usize)) {
                *leaf = if (*leaf == split.leaf) & cell.moves(split) { new as u8 } else { *leaf };
            }
        }
        for (score, leaf) in scores.iter_mut().zip(leaves) {
            *score += self.values[usize::from(leaf)];
        }
    }
}
