//! Kernel functions.

use std::ops::Range;

use decifuse_numeric::packed::{Lanes, PackedRows};
use decifuse_numeric::simd::{exp, level};
use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

/// The highest degree of a polynomial kernel.
pub(super) const MAX_DEGREE: u32 = 10;

/// A kernel with all its settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum KernelFunction {
    Linear,
    Polynomial { gamma: f32, offset: f32, degree: u32 },
    Rbf { gamma: f32 },
}

impl KernelFunction {
    /// Writes the kernel of each query with the rows of `panels`, query after query.
    pub fn evaluate(
        self,
        rows: &PackedRows,
        queries: &[f32],
        panels: Range<usize>,
        out: &mut [Lanes],
    ) {
        let out = &mut out[..queries.len() / rows.width() * panels.len()];
        match self {
            Self::Rbf { .. } => rows.squared_distances(queries, panels, out),
            _ => rows.dots(queries, panels, out),
        }
        dispatch!(level(), simd => self.transform(simd, out));
    }

    /// The kernel of each row with itself.
    pub fn diagonal(self, features: &[f32], width: usize) -> Vec<Lanes> {
        let mut diagonal = Lanes::pack(features.chunks_exact(width).map(|row| match self {
            Self::Rbf { .. } => 0.0,
            _ => row.iter().map(|value| value * value).sum(),
        }));
        dispatch!(level(), simd => self.transform(simd, &mut diagonal));
        diagonal
    }

    #[simd]
    fn transform<S: Simd>(self, simd: S, values: &mut [Lanes]) {
        match self {
            Self::Linear => {}
            Self::Polynomial { gamma, offset, degree } => {
                for lanes in values {
                    let base = lanes.load(simd).mul_add(gamma, offset);
                    let mut power = base;
                    for _ in 1..degree {
                        power *= base;
                    }
                    lanes.store(power);
                }
            }
            Self::Rbf { gamma } => {
                for lanes in values {
                    // The floor keeps products with the kernel clear of slow subnormal numbers.
                    lanes.store(exp((lanes.load(simd) * -gamma).max(-50.0)));
                }
            }
        }
    }
}
