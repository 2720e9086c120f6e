//! Scores that are linear in the profile.

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use fearless_simd::Simd;

use crate::kernel::Lane;
use crate::kernel::rowwise::Rowwise;
use crate::scorer::has_shape;

/// The weights and the offsets.
const PART: Part<(Vec<f32>, Vec<f32>)> = Part::new("affine", 1);

/// For each member and class, an offset and a weight on each of the member's supports.
#[derive(Clone, Debug)]
pub struct Affine {
    /// `[members, classes, supports]`.
    pub weights: Vec<f32>,
    /// `[members, classes]`.
    pub offsets: Vec<f32>,
}

impl Affine {
    pub fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, (self.weights.clone(), self.offsets.clone()));
    }

    pub fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        parts.read(PART).map(|(weights, offsets)| Self { weights, offsets })
    }

    pub fn is_valid(&self, members: usize, classes: usize) -> bool {
        has_shape(&self.weights, &[members, classes, classes])
            && has_shape(&self.offsets, &[members, classes])
    }

    /// Adds the member's scores for the classes from `first` on.
    #[inline(always)]
    pub fn add<S: Simd, V: Lane<S>>(
        &self,
        simd: S,
        member: usize,
        first: usize,
        row: &[V],
        totals: &mut [V],
    ) {
        let (classes, size) = (row.len(), row.len() * row.len());
        let weights = &self.weights[member * size..(member + 1) * size];
        let offsets = &self.offsets[member * classes..(member + 1) * classes];
        let done = add_groups::<S, V, 6>(simd, first, weights, offsets, row, totals);
        let done = add_groups::<S, V, 3>(simd, done, weights, offsets, row, totals);
        add_groups::<S, V, 1>(simd, done, weights, offsets, row, totals);
    }
}

/// Scores each class by its lead over the first, which a softmax cannot tell from its own score.
/// That spares one class's work: with two classes, half of it.
#[derive(Clone, Debug)]
pub struct Leads(pub Affine);

impl Leads {
    /// The first class keeps its own weights and offsets, though they are not needed to score.
    pub fn new(mut affine: Affine, classes: usize) -> Self {
        for (values, width) in [(&mut affine.weights, classes), (&mut affine.offsets, 1)] {
            for member in values.chunks_exact_mut(classes * width) {
                let (first, others) = member.split_at_mut(width);
                for other in others.chunks_exact_mut(width) {
                    other.iter_mut().zip(&*first).for_each(|(other, first)| *other -= first);
                }
            }
        }
        Self(affine)
    }
}

impl Rowwise for Leads {
    #[inline(always)]
    fn add<S: Simd, V: Lane<S>>(
        &self,
        simd: S,
        member: usize,
        row: &[V],
        totals: &mut [V],
        _: &mut [V],
    ) {
        self.0.add(simd, member, 1, row, totals);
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
                sums[at] = sums[at].plus_product(simd, support, group[at][index]);
            }
        }
        for (total, sum) in totals[class..class + GROUP].iter_mut().zip(sums) {
            *total = *total + sum;
        }
        class += GROUP;
    }
    class
}
