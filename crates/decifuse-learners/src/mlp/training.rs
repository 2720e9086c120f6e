//! Back-propagation, and Adam (Kingma and Ba, "Adam: a method for stochastic optimization", 2015).

use decifuse_numeric::Rng;
use decifuse_numeric::packed::{LANES, Lanes};
use decifuse_numeric::simd::{level, ln};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;
use rand::seq::SliceRandom;

use super::Mlp;
use super::batches::{BATCH, Batches};
use super::network::{Inputs, Network, SLAB, slab};

/// Training ends once the least loss has not fallen by `STALL` in any of this many epochs.
const PATIENCE: usize = 10;
const STALL: f32 = 1e-4;
/// The loss of a small set seldom stalls, so the cap is its ordinary end. It cuts training short
/// only if the loss was still falling by this much an epoch.
const FAST_FALL: f32 = 3e-3;

/// Trains the network, and says whether its loss had levelled off.
pub(super) fn train(
    network: &mut Network,
    settings: &Mlp,
    batches: &Batches,
    rng: &mut Rng,
) -> bool {
    let mut pass = Pass::new(network);
    let mut adam = Adam::new(network, settings.learning_rate, settings.l2 / batches.weight);
    let mut order: Vec<usize> = (0..batches.features.count()).collect();
    // The least loss so far, as it stood after each of the latest epochs, the latest first.
    let (mut least, mut stalled) = ([f32::INFINITY; PATIENCE + 1], 0);
    for _ in 0..settings.max_epochs {
        order.shuffle(rng);
        let mut total = 0.0;
        for batch in order.as_chunks().0 {
            total += dispatch!(level(), simd => pass.run(simd, network, batches, batch));
            total +=
                dispatch!(level(), simd => adam.step(simd, &mut network.weights, &pass.gradient));
        }
        let loss = total / (order.len() / BATCH) as f32;
        stalled = if loss < least[0] - STALL { 0 } else { stalled + 1 };
        least.rotate_right(1);
        least[0] = loss.min(least[1]);
        if stalled > PATIENCE {
            return true;
        }
    }
    least[PATIENCE] - least[0] < FAST_FALL * PATIENCE as f32
}

type Slab = Vec<[Lanes; SLAB]>;

/// The buffers of a forward and backward pass over a batch, which is two slabs.
struct Pass {
    hidden: [Slab; 2],
    hidden_errors: [Slab; 2],
    class_errors: [Slab; 2],
    gradient: Vec<Lanes>,
}

impl Pass {
    fn new(network: &Network) -> Self {
        let [_, units, classes] = network.shape;
        let pair = |count| [slab(count), slab(count)];
        Self {
            hidden: pair(units),
            hidden_errors: pair(units),
            class_errors: pair(classes),
            gradient: Lanes::zeros(network.weights.len()),
        }
    }

    /// Writes the gradient of the batch's cross-entropy, and returns that cross-entropy.
    #[simd]
    fn run<S: Simd>(
        &mut self,
        simd: S,
        network: &Network,
        batches: &Batches,
        batch: &[usize; BATCH],
    ) -> f32 {
        let mut loss = f32x16::splat(simd, 0.0);
        let mut features = [[&[][..]; SLAB]; 2];
        for (half, panels) in batch.as_chunks::<SLAB>().0.iter().enumerate() {
            let (hidden, errors) = (&mut self.hidden[half], &mut self.class_errors[half]);
            features[half] = panels.map(|panel| batches.features.panel(panel));
            network.forward(simd, features[half], hidden, errors);

            for (at, &panel) in panels.iter().enumerate() {
                let (label, share) =
                    (batches.labels[panel].load(simd), batches.shares[panel].load(simd));
                let mut likelihood = f32x16::splat(simd, 1.0);
                for (class, errors) in errors.iter_mut().enumerate() {
                    let (probability, is_true) =
                        (errors[at].load(simd), label.simd_eq(class as f32));
                    likelihood = is_true.select(probability, likelihood);
                    errors[at].store(is_true.select(probability - 1.0, probability) * share);
                }
                loss -= ln(likelihood) * share;
            }
            propagate(simd, network.layers().1, errors, hidden, &mut self.hidden_errors[half]);
        }

        let mut totals =
            Totals { pending: [Lanes::default(); LANES], count: 0, out: &mut self.gradient };
        correlate(simd, &self.hidden_errors, features, &mut totals);
        correlate(simd, &self.class_errors, [&self.hidden[0][..], &self.hidden[1]], &mut totals);
        while !totals.count.is_multiple_of(LANES) {
            totals.push(simd, f32x16::splat(simd, 0.0));
        }
        loss.reduce_sum()
    }
}

/// Carries the classes' errors back through their weights and the hidden units' tanh.
#[inline(always)]
fn propagate<S: Simd>(
    simd: S,
    weights: &[f32],
    errors: &Slab,
    hidden: &Slab,
    hidden_errors: &mut Slab,
) {
    for (unit, (activations, out)) in hidden.iter().zip(hidden_errors).enumerate() {
        let mut sums = [f32x16::splat(simd, 0.0); SLAB];
        for (errors, &weight) in errors.iter().zip(&weights[unit * errors.len()..]) {
            for (sum, error) in sums.iter_mut().zip(errors) {
                *sum = error.load(simd).mul_add(weight, *sum);
            }
        }
        for ((out, sum), activation) in out.iter_mut().zip(sums).zip(activations) {
            out.store(activation.load(simd).mul_add(-activation.load(simd), 1.0) * sum);
        }
    }
}

/// Gives `totals` the gradient of each weight of a layer, in the order that they are stored in.
#[inline(always)]
fn correlate<S: Simd>(simd: S, errors: &[Slab; 2], inputs: [impl Inputs; 2], totals: &mut Totals) {
    let count = inputs[0].count().min(inputs[1].count());
    for at in 0..=count {
        // The biases come last, and their input is 1.
        let mut input = [[f32x16::splat(simd, 1.0); 2]; SLAB];
        if at < count {
            for (panel, input) in input.iter_mut().enumerate() {
                *input =
                    [inputs[0].lanes(at, panel).load(simd), inputs[1].lanes(at, panel).load(simd)];
            }
        }
        for (left, right) in errors[0].iter().zip(&errors[1]) {
            let mut sums = [f32x16::splat(simd, 0.0); 2];
            for (panel, input) in input.iter().enumerate() {
                sums[0] = left[panel].load(simd).mul_add(input[0], sums[0]);
                sums[1] = right[panel].load(simd).mul_add(input[1], sums[1]);
            }
            totals.push(simd, sums[0] + sums[1]);
        }
    }
}

/// Sums the lanes of each vector that it is given. Sixteen at once cost a third as much.
struct Totals<'a> {
    pending: [Lanes; LANES],
    count: usize,
    out: &'a mut [Lanes],
}

impl Totals<'_> {
    #[inline(always)]
    fn push<S: Simd>(&mut self, simd: S, vector: f32x16<S>) {
        self.pending[self.count % LANES].store(vector);
        self.count += 1;
        if self.count.is_multiple_of(LANES) {
            self.out[self.count / LANES - 1].store(sum_each(simd, &self.pending));
        }
    }
}

#[inline(always)]
fn sum_each<S: Simd>(simd: S, vectors: &[Lanes; LANES]) -> f32x16<S> {
    let mut sums = [f32x16::splat(simd, 0.0); LANES];
    for (sum, vector) in sums.iter_mut().zip(vectors) {
        *sum = vector.load(simd);
    }
    for left in [8, 4, 2, 1] {
        for at in 0..left {
            let (even, odd) = sums[2 * at].deinterleave(sums[2 * at + 1]);
            sums[at] = even + odd;
        }
    }
    sums[0]
}

struct Adam {
    rate: f32,
    /// The L2 penalty on each weight. Biases have none.
    penalties: Vec<Lanes>,
    weights: Vec<Lanes>,
    means: Vec<Lanes>,
    squares: Vec<Lanes>,
    /// The share of each running mean that is still its starting zero.
    unfilled: (f32, f32),
}

impl Adam {
    const DECAYS: (f32, f32) = (0.9, 0.999);

    fn new(network: &Network, rate: f32, penalty: f32) -> Self {
        let [features, units, classes] = network.shape;
        let layer = |inputs, units| [vec![penalty; inputs * units], vec![0.0; units]].concat();
        let penalties = [layer(features, units), layer(units, classes)].concat();
        Self {
            rate,
            weights: Lanes::pack(network.weights.iter().copied()),
            means: Lanes::zeros(penalties.len()),
            squares: Lanes::zeros(penalties.len()),
            penalties: Lanes::pack(penalties.into_iter()),
            unfilled: (1.0, 1.0),
        }
    }

    /// Moves the weights, and returns the penalty on them before the move.
    #[simd]
    fn step<S: Simd>(&mut self, simd: S, weights: &mut [f32], gradient: &[Lanes]) -> f32 {
        self.unfilled = (self.unfilled.0 * Self::DECAYS.0, self.unfilled.1 * Self::DECAYS.1);
        let rate = self.rate * (1.0 - self.unfilled.1).sqrt() / (1.0 - self.unfilled.0);
        let mut loss = f32x16::splat(simd, 0.0);
        let moments = self.means.iter_mut().zip(&mut self.squares);
        let slopes = gradient.iter().zip(&self.penalties);
        for ((weight, (mean, square)), (slope, penalty)) in
            self.weights.iter_mut().zip(moments).zip(slopes)
        {
            let shrinkage = weight.load(simd) * penalty.load(simd);
            loss = shrinkage.mul_add(weight.load(simd), loss);
            // The bounds keep the square finite, and its root away from zero.
            let slope = (slope.load(simd) + shrinkage).min_precise(1e15).max(-1e15);
            mean.store((mean.load(simd) - slope).mul_add(Self::DECAYS.0, slope));
            let squared = slope.mul_add(slope, 1e-16);
            square.store((square.load(simd) - squared).mul_add(Self::DECAYS.1, squared));
            weight.store(
                (mean.load(simd) / square.load(simd).sqrt()).mul_add(-rate, weight.load(simd)),
            );
        }
        weights.copy_from_slice(&Lanes::flat(&self.weights)[..weights.len()]);
        loss.reduce_sum() / 2.0
    }
}

#[cfg(test)]
mod tests {
    use decifuse_numeric::simd::on_every_level;

    use super::*;
    use crate::{Seed, TrainingSet};

    #[test]
    fn the_gradient_matches_finite_differences() {
        let features: Vec<f32> = (0..450).map(|at| (at as f32).sin()).collect();
        let labels: Vec<usize> = (0..150).map(|row| row % 4).collect();
        let weights: Vec<f32> = (0..150).map(|row| (1 + row % 3) as f32).collect();
        let training = TrainingSet::from_slice(&features, 3, &labels, 4).unwrap();
        let batches = Batches::new(&training.with_weights(weights).unwrap(), &labels, Seed::new(0));
        let network = Network::random([3, 5, 4], &mut Seed::new(0).rng());
        on_every_level(|| {
            let (mut pass, batch) = (Pass::new(&network), std::array::from_fn(|panel| panel));
            let mut loss_at = |at: usize, shift: f32| {
                let mut shifted = network.clone();
                shifted.weights[at] += shift;
                let loss = dispatch!(level(), simd => pass.run(simd, &shifted, &batches, &batch));
                (loss, Lanes::flat(&pass.gradient)[at])
            };
            for at in 0..network.weights.len() {
                let expected = (loss_at(at, 0.01).0 - loss_at(at, -0.01).0) / 0.02;
                let found = loss_at(at, 0.0).1;
                assert!((found - expected).abs() < 1e-4, "weight {at}: {found} is not {expected}");
            }
        });
    }
}
