//! The forms in which learners read the same rows.

use ndarray::ArrayView2;

/// The form in which a learner reads features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// Finite numbers: imputed, one-hot encoded and standardised.
    #[default]
    Dense,
    /// One value for each column: a number as it was, a category's code, or NaN where it is missing.
    /// Where the caller has only dense features, they serve as these too.
    Raw,
}

/// Rows to predict, in each view that a pool reads. A `[rows, columns]` array is the dense view alone.
#[derive(Clone, Copy, Debug)]
pub struct Features<'a> {
    /// See [`View::Dense`].
    pub dense: ArrayView2<'a, f32>,
    /// See [`View::Raw`].
    pub raw: Option<ArrayView2<'a, f32>>,
}

impl<'a> From<ArrayView2<'a, f32>> for Features<'a> {
    fn from(dense: ArrayView2<'a, f32>) -> Self {
        Self { dense, raw: None }
    }
}
