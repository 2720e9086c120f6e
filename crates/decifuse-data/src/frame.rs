//! A data frame, as typed columns.

/// Columns that are already in memory. As an [`Input`](crate::Input) they are read by the same rules
/// as a file.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// Each level of the row index, with its name or an empty one. It is never a feature.
    pub index: Vec<(String, Series)>,
    /// Each column, with its name.
    pub columns: Vec<(String, Series)>,
    /// Whether the columns have no names but their positions, as in an array.
    pub is_unnamed: bool,
}

/// The cells of one column.
#[derive(Clone, Debug)]
pub enum Series {
    /// Numbers, with NaN for missing ones.
    Numbers(Vec<f64>),
    /// Days since 1970, with NaN for missing ones.
    Days(Vec<f64>),
    /// Each row's index into the distinct values, or a negative one where it is missing.
    Coded(Vec<i64>, Vec<Value>),
    /// The same, where each value is declared to be a category.
    Categories(Vec<i64>, Vec<Value>),
}

/// One of a column's distinct values.
#[derive(Clone, Debug)]
pub enum Value {
    /// A number.
    Number(f64),
    /// Text, which may spell a date or a truth value too.
    Text(String),
}

impl Series {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Numbers(values) | Self::Days(values) => values.len(),
            Self::Coded(codes, _) | Self::Categories(codes, _) => codes.len(),
        }
    }
}
