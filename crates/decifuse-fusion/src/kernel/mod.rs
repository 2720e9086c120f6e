//! The loops that every rule shares.
//!
//! A rule is written once, over [`Lane`], and runs on sixteen values or on one with the same
//! operations in the same order. So a row's result does not depend on the batch it is in.

mod block;
pub mod classwise;
pub mod decide;
pub mod gram;
mod lane;
mod memory;
pub mod rowwise;

pub use block::Block;
pub use decifuse_numeric::simd::prefetch;
pub use decifuse_numeric::tiles;
pub use lane::{LANES, Lane};
pub use memory::{Aligned, BLOCK_VALUES, Scratch};

/// If `wanted`, runs the body with a tile of `classes` vectors.
///
/// Two classes, the commonest case, get a copy of the body in which the tile stays in registers.
macro_rules! with_tile {
    ($simd:ident, $count:expr, $wanted:expr, |$tile:ident, $classes:ident| $body:block) => {
        let zero = <fearless_simd::f32x16<_> as fearless_simd::SimdBase<_>>::splat($simd, 0.0);
        if $wanted && $count == 2 {
            let ($tile, $classes) = (&mut [zero; 2][..], 2);
            $body
        } else if $wanted {
            let ($tile, $classes) = (&mut vec![zero; $count][..], $count);
            $body
        }
    };
}
pub(crate) use with_tile;
