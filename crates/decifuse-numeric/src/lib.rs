//! Numeric kernels shared by the decifuse crates.
//!
//! ```
//! use decifuse_numeric::{Seed, folds};
//!
//! let labels = [0, 0, 0, 1, 1, 1];
//! let splits = folds::stratified(&labels, 3, Seed::new(0));
//! assert!(splits.iter().all(|split| split.test.len() == 2));
//! ```

pub mod folds;
pub mod neighbours;
pub mod panels;
mod seed;
pub mod simd;

pub use seed::{Rng, Seed};

/// The index of the largest value. A tie goes to the first, as every decision does.
#[inline]
pub fn argmax(values: &[f32]) -> usize {
    let mut best = (0, f32::NEG_INFINITY);
    for (index, &value) in values.iter().enumerate() {
        if value > best.1 {
            best = (index, value);
        }
    }
    best.0
}
