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
pub mod stacking;
pub mod templates;
pub mod vote;

use crate::{Error, Result};

/// The most numbers in one table of a combiner: a gigabyte of them.
const LARGEST_TABLE: usize = 1 << 28;

/// The number of values in a table of this shape, unless it is too large to hold.
pub fn table_size(method: &str, shape: &[usize]) -> Result<usize> {
    match shape.iter().fold(1, |size: usize, &length| size.saturating_mul(length)) {
        values @ ..=LARGEST_TABLE => Ok(values),
        values => Err(Error::TooLarge { method: method.into(), values, limit: LARGEST_TABLE }),
    }
}

/// The members that have any weight, and their weights. If none has, all count equally.
pub fn keep_weighted(weights: &[f64]) -> (Vec<usize>, Vec<f32>) {
    let largest = weights.iter().copied().fold(0.0, f64::max);
    if largest == 0.0 {
        return ((0..weights.len()).collect(), vec![1.0; weights.len()]);
    }
    // A power of two keeps sums in range without breaking exact ties, such as 1 + 2 against 3.
    let unit = 2.0_f64.powi(largest.log2() as i32);
    let kept = weights.iter().enumerate().filter(|&(_, &weight)| weight > 0.0);
    kept.map(|(member, weight)| (member, (weight / unit) as f32)).unzip()
}
