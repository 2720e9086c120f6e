use crate::ErrorKind;
use crate::spelling::listed;

/// What a source says of each row.
#[derive(Clone)]
pub(super) enum Form {
    /// A probability for each of these classes.
    Named(Vec<String>),
    /// A probability for each of so many classes, in their order.
    Unnamed(usize),
    /// The probability of one class of two, under this header, out of `whole`.
    OneClass { header: String, whole: f64 },
    /// One of these labels.
    Labels(Vec<String>),
}

pub(super) fn class_count(found: usize, classes: &[String]) -> ErrorKind {
    ErrorKind::ClassCount { found, expected: classes.len(), classes: listed(classes) }
}
