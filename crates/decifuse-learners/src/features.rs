//! The forms in which learners read the same rows.

use std::borrow::Cow;

use ndarray::ArrayView2;

/// The form in which a learner reads features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// Finite numbers: imputed, one-hot encoded and standardised.
    #[default]
    Dense,
    /// One value for each [`Field`]: a number, a category's code, or NaN where it is missing.
    /// Where the caller has only dense features, they serve as these too.
    Raw,
}

/// What one column of the [raw view](View::Raw) holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Field<'a> {
    /// Numbers.
    #[default]
    Number,
    /// Codes, counted from 0.
    Category {
        /// The codes below this mean the same in every batch. Any others are new categories.
        levels: usize,
        /// For text, and for categories whose names are worth reading, what each code stands for.
        /// Otherwise it is empty.
        spellings: &'a [Cow<'a, str>],
    },
}

impl<'a> Field<'a> {
    /// The field of a column. Columns that are not described hold numbers.
    pub(crate) fn of(fields: &[Self], column: usize) -> Self {
        fields.get(column).copied().unwrap_or_default()
    }

    pub(crate) fn levels(self) -> Option<usize> {
        match self {
            Self::Number => None,
            Self::Category { levels, .. } => Some(levels),
        }
    }

    pub(crate) fn spellings(self) -> &'a [Cow<'a, str>] {
        match self {
            Self::Number => &[],
            Self::Category { spellings, .. } => spellings,
        }
    }

    /// What a cell says, if it is not missing and the column is spelt.
    pub(crate) fn spelling(self, cell: f32) -> Option<&'a str> {
        self.spellings().get(cell as usize).map(|it| &**it).filter(|_| !cell.is_nan())
    }
}

/// Rows to predict, in each view that a pool reads. A `[rows, columns]` array is the dense view alone.
#[derive(Clone, Copy, Debug)]
pub struct Features<'a> {
    /// See [`View::Dense`]. It may have no columns if the pool does not read it.
    pub dense: ArrayView2<'a, f32>,
    /// See [`View::Raw`].
    pub raw: Option<(ArrayView2<'a, f32>, &'a [Field<'a>])>,
}

impl<'a> From<ArrayView2<'a, f32>> for Features<'a> {
    fn from(dense: ArrayView2<'a, f32>) -> Self {
        Self { dense, raw: None }
    }
}
