//! Scores that are linear in the profile.

use fearless_simd::Simd;
use serde::{Deserialize, Serialize};

use crate::kernel::Lane;
use crate::kernel::rows::RowRule;
use crate::rule::has_shape;

/// For each member and class, an offset and a weight on each of the member's supports.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Affine {
    /// `[members, classes, supports]`.
    pub weights: Vec<f32>,
    /// `[members, classes]`.
    pub offsets: Vec<f32>,
}

impl Affine {
    pub fn is_valid(&self, members: usize, classes: usize) -> bool {
        has_shape(&self.weights, &[members, classes, classes])
            && has_shape(&self.offsets, &[members, classes])
    }
}

impl RowRule for Affine {
    #[inline(always)]
    fn add<S: Simd, V: Lane<S>>(
        &self,
        simd: S,
        member: usize,
        row: &[V],
        totals: &mut [V],
        _: &mut [V],
    ) {
        let classes = row.len();
        let weights = &self.weights[member * classes * classes..][..classes * classes];
        let offsets = &self.offsets[member * classes..][..classes];
        let done = add_groups::<S, V, 4>(simd, 0, weights, offsets, row, totals);
        let done = add_groups::<S, V, 2>(simd, done, weights, offsets, row, totals);
        add_groups::<S, V, 1>(simd, done, weights, offsets, row, totals);
    }
}

/// Scores classes `GROUP` at a time, so that they share each load of a support. Returns the next.
#[inline(always)]
fn add_groups<S: Simd, V: Lane<S>, const GROUP: usize>(
    simd: S,
    mut class: usize,
    weights: &[f32],
    offsets: &[f32],
    row: &[V],
    totals: &mut [V],
) -> usize {
    let classes = row.len();
    while class + GROUP <= classes {
        let (mut sums, mut group) = ([V::all(simd, 0.0); GROUP], [&weights[..classes]; GROUP]);
        for at in 0..GROUP {
            sums[at] = V::all(simd, offsets[class + at]);
            group[at] = &weights[(class + at) * classes..][..classes];
        }
        for (index, &support) in row.iter().enumerate() {
            for at in 0..GROUP {
                sums[at] = sums[at] + support * group[at][index];
            }
        }
        for (total, sum) in totals[class..class + GROUP].iter_mut().zip(sums) {
            *total = *total + sum;
        }
        class += GROUP;
    }
    class
}
