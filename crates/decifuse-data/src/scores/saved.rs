//! A table of scores, once it is read.

use decifuse_core::Note;
use ndarray::Array2;

/// A score for each method on each data set.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SavedScores {
    /// The methods, in the order that they first appear.
    pub methods: Vec<String>,
    /// The data sets, in the order that they first appear.
    pub datasets: Vec<String>,
    /// Finite scores, as `[datasets, methods]`.
    pub values: Array2<f64>,
    /// What the user should know about how the file was read.
    pub notes: Vec<Note>,
}
