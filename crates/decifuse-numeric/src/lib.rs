//! Numeric kernels shared by the decifuse crates.
//!
//! ```
//! use decifuse_numeric::{Seed, folds};
//!
//! let labels = [0, 0, 0, 1, 1, 1];
//! let splits = folds::stratified(&labels, 3, Seed::new(0));
//! assert!(splits.iter().all(|split| split.test.len() == 2));
//! ```

pub mod cholesky;
pub mod folds;
pub mod logistic;
pub mod neighbours;
pub mod packed;
mod pages;
pub mod probability;
mod reservoir;
mod seed;
pub mod simd;
pub mod tiles;

pub use pages::prefer_huge_pages;
pub use reservoir::Reservoir;
pub use seed::{Rng, Seed};

/// The items at these indices.
///
/// # Panics
///
/// If an index is out of range.
pub fn pick<T: Clone>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| items[index].clone()).collect()
}

/// The middle value in this order, or the upper of the two middle ones, if there are any.
pub fn median<T: Copy>(
    mut values: Vec<T>,
    order: impl FnMut(&T, &T) -> std::cmp::Ordering,
) -> Option<T> {
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, order).1)
}

/// Row weights scaled to a mean of one, so that their unit does not matter. `None` if all are equal.
pub fn relative_weights(weights: &[f32]) -> Option<Vec<f32>> {
    let mean = weights.iter().copied().map(f64::from).sum::<f64>() / weights.len() as f64;
    let relative = |&weight: &f32| ((f64::from(weight) / mean) as f32).max(f32::MIN_POSITIVE);
    weights
        .iter()
        .any(|&weight| weight != weights[0])
        .then(|| weights.iter().map(relative).collect())
}

/// The index of the largest value. A tie goes to the first, as every decision does.
#[inline]
pub fn argmax(values: &[f32]) -> usize {
    if values.len() >= 32 {
        return long_argmax(values);
    }
    let mut best = (0, f32::NEG_INFINITY);
    for (index, &value) in values.iter().enumerate() {
        if value > best.1 {
            best = (index, value);
        }
    }
    best.0
}

/// Finds the largest value and then its place, since both passes vectorise.
fn long_argmax(values: &[f32]) -> usize {
    let larger = |top: f32, value: f32| if value > top { value } else { top };
    let (blocks, rest) = values.as_chunks::<16>();
    let mut lanes = [f32::NEG_INFINITY; 16];
    for block in blocks {
        lanes = std::array::from_fn(|lane| larger(lanes[lane], block[lane]));
    }
    let top = lanes.iter().chain(rest).copied().fold(f32::NEG_INFINITY, larger);
    let lacks_top =
        |block: &&[f32; 16]| block.iter().fold(true, |all, &value| all & (value != top));
    let start = 16 * blocks.iter().take_while(lacks_top).count();
    values[start..].iter().position(|&value| value == top).map_or(0, |at| start + at)
}

#[cfg(test)]
mod tests {
    #[test]
    fn argmax_takes_the_first_of_the_largest() {
        for length in 1..70 {
            for first in 0..length {
                let value =
                    |index| if index >= first && (index - first) % 3 == 0 { 1.0 } else { 0.5 };
                assert_eq!(super::argmax(&(0..length).map(value).collect::<Vec<_>>()), first);
            }
        }
    }
}
