//! One network's weights, and its forward pass.

use decifuse_numeric::packed::{LANES, Lanes};
use decifuse_numeric::simd::uniform;
use fearless_simd::prelude::*;
use fearless_simd::u32x16;

use super::product::{Strided, multiply};
use crate::sparse::Sparse;

/// The vectors of a hidden layer that are summed together. Its width is a multiple of this.
pub(super) const TILE: usize = 4;

/// The sizes of a network with two hidden layers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizes {
    pub slots: usize,
    /// The vectors in each hidden layer.
    pub hidden: usize,
    pub classes: usize,
}

impl Sizes {
    /// The vectors in each layer.
    pub fn widths(self) -> [usize; 3] {
        [self.hidden, self.hidden, self.classes.div_ceil(LANES)]
    }

    /// Where each layer's weights are, in vectors: a row for each input, and after the first layer
    /// one more for the bias.
    pub fn ranges(self) -> [std::ops::Range<usize>; 3] {
        let (inputs, mut end) = (self.hidden * LANES + 1, 0);
        std::array::from_fn(|layer| {
            let start = end;
            end += self.widths()[layer] * if layer == 0 { self.slots } else { inputs };
            start..end
        })
    }

    pub fn vectors(self) -> usize {
        self.ranges()[2].end
    }
}

/// Which hidden units a training step leaves out.
#[derive(Clone, Copy)]
pub(super) struct Dropout {
    pub share: f32,
    pub salt: u32,
}

/// Each layer's output for a batch, row after row. The last layer's are scores.
#[derive(Default)]
pub(super) struct Activations(pub [Vec<Lanes>; 3]);

impl Activations {
    #[inline(always)]
    pub fn forward<S: Simd>(
        &mut self,
        simd: S,
        sizes: Sizes,
        weights: &[Lanes],
        batch: &Sparse,
        dropout: Option<Dropout>,
    ) {
        let (widths, ranges) = (sizes.widths(), sizes.ranges());
        self.0
            .iter_mut()
            .zip(widths)
            .for_each(|(layer, width)| layer.resize(batch.rows() * width, Lanes::default()));
        for (row, out) in self.0[0].chunks_exact_mut(sizes.hidden).enumerate() {
            batch.gather::<S, TILE>(simd, row, &weights[ranges[0].clone()], out);
        }
        for layer in 1..3 {
            let [inputs, out] = self.0.get_disjoint_mut([layer - 1, layer]).expect("they differ");
            activate(
                simd,
                inputs,
                dropout.map(|it| Dropout { salt: it.salt.rotate_left(11 * layer as u32), ..it }),
            );
            let (matrix, bias) =
                weights[ranges[layer].clone()].split_at(sizes.hidden * LANES * widths[layer]);
            multiply(
                simd,
                Strided { values: inputs, steps: [sizes.hidden * LANES, 1] },
                matrix,
                widths[layer],
                out,
            );
            for row in out.chunks_exact_mut(widths[layer]) {
                for (sum, bias) in row.iter_mut().zip(bias) {
                    sum.store(sum.load(simd) + bias.load(simd));
                }
            }
        }
    }

    /// Each row's score for each class.
    pub fn scores(&self, sizes: Sizes) -> impl Iterator<Item = &[f32]> {
        self.0[2].chunks_exact(sizes.widths()[2]).map(move |row| &Lanes::flat(row)[..sizes.classes])
    }
}

#[inline(always)]
fn activate<S: Simd>(simd: S, units: &mut [Lanes], dropout: Option<Dropout>) {
    let Some(Dropout { share, salt }) = dropout else {
        for unit in units {
            unit.store(unit.load(simd).max(0.0));
        }
        return;
    };
    let mut keys =
        u32x16::load_array(simd, std::array::from_fn(|lane| salt.wrapping_add(lane as u32)));
    for unit in units {
        let kept = unit.load(simd).max(0.0) * (1.0 - share).recip();
        unit.store(uniform(keys).simd_ge(share).select(kept, kept * 0.0));
        keys += LANES as u32;
    }
}
