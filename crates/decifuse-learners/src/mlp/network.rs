//! A network's weights, and its forward pass over several panels of rows at once.

use decifuse_numeric::Rng;
use decifuse_numeric::packed::Lanes;
use decifuse_numeric::simd::exp;
use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rand::RngExt;

pub(super) const MOST_UNITS: usize = 4096;
/// Panels that pass through a layer together. Their sums fill the registers of AVX2.
pub(super) const SLAB: usize = 6;

#[derive(Clone, Debug)]
pub(super) struct Network {
    /// The numbers of features, hidden units and classes.
    pub shape: [usize; 3],
    /// For the hidden layer and then the output: each input's weight in each unit, and the biases.
    pub weights: Vec<f32>,
}

impl Network {
    /// Initial weights as in Glorot and Bengio, "Understanding the difficulty of training deep
    /// feedforward neural networks", 2010.
    pub fn random(shape: [usize; 3], rng: &mut Rng) -> Self {
        let mut weights = Vec::new();
        for (inputs, units) in [(shape[0], shape[1]), (shape[1], shape[2])] {
            let bound = (6.0 / (inputs + units) as f32).sqrt();
            weights.extend((0..(inputs + 1) * units).map(|_| rng.random_range(-bound..bound)));
        }
        Self { shape, weights }
    }

    /// The weights of the hidden layer and of the output layer.
    #[inline(always)]
    pub fn layers(&self) -> (&[f32], &[f32]) {
        self.weights.split_at((self.shape[0] + 1) * self.shape[1])
    }

    /// Writes each hidden unit's activation and each class's probability.
    #[simd]
    pub fn forward<S: Simd, const PANELS: usize>(
        &self,
        simd: S,
        features: [&[Lanes]; PANELS],
        hidden: &mut [[Lanes; PANELS]],
        classes: &mut [[Lanes; PANELS]],
    ) {
        let (first, second) = self.layers();
        layer(simd, first, &features, hidden);
        for unit in hidden.as_flattened_mut() {
            // tanh. A sum that has overflowed to NaN saturates like any other large one.
            let doubled = (unit.load(simd) * 2.0).min_precise(20.0);
            unit.store((exp(doubled) + 1.0).recip().mul_add(-2.0, 1.0));
        }
        layer(simd, second, &&*hidden, classes);
        for panel in 0..PANELS {
            let mut top = f32x16::splat(simd, f32::NEG_INFINITY);
            for class in classes.iter() {
                top = top.max(class[panel].load(simd));
            }
            let mut total = f32x16::splat(simd, 0.0);
            for class in classes.iter_mut() {
                let support = exp((class[panel].load(simd) - top).max(-30.0));
                class[panel].store(support);
                total += support;
            }
            let scale = total.recip();
            for class in classes.iter_mut() {
                class[panel].store(class[panel].load(simd) * scale);
            }
        }
    }
}

#[inline(always)]
fn layer<S: Simd, const PANELS: usize>(
    simd: S,
    weights: &[f32],
    inputs: &impl Inputs,
    units: &mut [[Lanes; PANELS]],
) {
    // Three units share each load of the inputs, where there are registers for their sums.
    let together = if S::f32s::LEN == 16 || PANELS == 1 { units.len() / 3 * 3 } else { 0 };
    for first in (0..together).step_by(3) {
        weigh::<S, PANELS, 3>(simd, weights, inputs, units, first);
    }
    for first in together..units.len() {
        weigh::<S, PANELS, 1>(simd, weights, inputs, units, first);
    }
}

#[inline(always)]
fn weigh<S: Simd, const PANELS: usize, const UNITS: usize>(
    simd: S,
    weights: &[f32],
    inputs: &impl Inputs,
    units: &mut [[Lanes; PANELS]],
    first: usize,
) {
    let mut sums = [[f32x16::splat(simd, 0.0); PANELS]; UNITS];
    for at in 0..inputs.count() {
        let mut input = [f32x16::splat(simd, 0.0); PANELS];
        for (panel, input) in input.iter_mut().enumerate() {
            *input = inputs.lanes(at, panel).load(simd);
        }
        for (sums, &weight) in sums.iter_mut().zip(&weights[at * units.len() + first..][..UNITS]) {
            for (sum, input) in sums.iter_mut().zip(input) {
                *sum = input.mul_add(weight, *sum);
            }
        }
    }
    let biases = &weights[inputs.count() * units.len()..];
    for (unit, sums) in (first..).zip(sums) {
        for (lanes, sum) in units[unit].iter_mut().zip(sums) {
            lanes.store(sum + biases[unit]);
        }
    }
}

/// What a layer reads: features, which lie panel by panel, or activations, which lie unit by unit.
pub(super) trait Inputs {
    fn count(&self) -> usize;

    fn lanes(&self, input: usize, panel: usize) -> &Lanes;
}

impl<const PANELS: usize> Inputs for [&[Lanes]; PANELS] {
    #[inline(always)]
    fn count(&self) -> usize {
        self.iter().fold(usize::MAX, |least, panel| least.min(panel.len()))
    }

    #[inline(always)]
    fn lanes(&self, input: usize, panel: usize) -> &Lanes {
        &self[panel][input]
    }
}

impl<const PANELS: usize> Inputs for &[[Lanes; PANELS]] {
    #[inline(always)]
    fn count(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn lanes(&self, input: usize, panel: usize) -> &Lanes {
        &self[input][panel]
    }
}

/// Zeros for this many units or classes.
pub(super) fn slab<const PANELS: usize>(count: usize) -> Vec<[Lanes; PANELS]> {
    vec![[Lanes::default(); PANELS]; count]
}
