//! The combiners, one idea to a file.

mod affine;
pub mod auto;
pub mod bks;
pub mod borda;
pub mod dempster_shafer;
pub mod greedy;
pub mod mcv;
pub mod median;
pub mod naive_bayes;
pub mod product;
pub mod scheme;
pub mod simple;
pub mod single_best;
pub mod stacking;
pub mod templates;
pub mod vote;
pub mod weighted;

use crate::{Error, Reference, Result};

/// The most numbers in one table of a combiner: a gigabyte of them.
const LARGEST_TABLE: usize = 1 << 28;

/// The number of values in a table of this shape, unless it is too large to hold.
pub fn table_size(method: &str, shape: &[usize]) -> Result<usize> {
    match shape.iter().fold(1, |size: usize, &length| size.saturating_mul(length)) {
        values @ ..=LARGEST_TABLE => Ok(values),
        values => Err(Error::TooLarge { method: method.into(), values, limit: LARGEST_TABLE }),
    }
}

/// Refuses a method that holds a table of classes by classes for each member, if that is too much.
pub fn check_class_tables(method: &str, reference: &Reference) -> Result<()> {
    let (members, classes) = (reference.profiles().members(), reference.profiles().classes());
    table_size(method, &[members, classes, classes]).map(drop)
}
