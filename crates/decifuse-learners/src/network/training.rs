//! Trains one network on one fold by AdamW (Loshchilov and Hutter, 2019). What is kept is a running
//! mean of its weights, which needs no schedule for the step size.

use decifuse_numeric::Rng;
use decifuse_numeric::folds::Split;
use decifuse_numeric::packed::{LANES, Lanes};
use decifuse_numeric::simd::{level, prefetch_one};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::Network;
use super::inputs::Inputs;
use super::layers::{Activations, Dropout, Sizes, TILE};
use super::product::{Strided, multiply};
use crate::folding::Task;
use crate::softmax::softmax;
use crate::sparse::Sparse;

/// Adam's decay rates for the gradient and for its square.
const DECAYS: [f32; 2] = [0.9, 0.99];
/// An epoch of small data is repeated until it has about this many steps.
const FEWEST_STEPS: usize = 16;
const ROWS_AHEAD: usize = 8;

/// What every fold's training shares.
pub(super) struct Lesson<'a> {
    pub settings: &'a Network,
    pub task: &'a Task<'a>,
    pub inputs: &'a Inputs,
    /// Each slot's vector in terms of the first layer's coefficients.
    pub basis: Sparse,
    /// Of every row's cells.
    pub places: Vec<f32>,
    pub sizes: Sizes,
}

impl Lesson<'_> {
    fn fill(&self, rows: &[usize], batch: &mut Sparse) {
        let columns = self.inputs.0.len();
        batch.clear();
        for (at, row) in rows.iter().enumerate() {
            let next = rows.get(at + ROWS_AHEAD).unwrap_or(row) * columns;
            (next..next + columns).step_by(LANES).for_each(|it| prefetch_one(&self.places, it));
            self.inputs.push(&self.places[row * columns..][..columns], batch);
        }
    }

    /// Writes the weights that these coefficients stand for.
    #[inline(always)]
    fn expand<S: Simd>(&self, simd: S, coefficients: &[Lanes], weights: &mut [Lanes]) {
        let (first, others) = weights.split_at_mut(self.sizes.ranges()[0].end);
        others.copy_from_slice(&coefficients[first.len()..]);
        for (slot, out) in first.chunks_exact_mut(self.sizes.hidden).enumerate() {
            self.basis.gather::<S, TILE>(simd, slot, coefficients, out);
        }
    }

    fn batch_rows(&self) -> usize {
        let rows = 2 * self.task.rows().isqrt();
        rows.clamp(32, 512).next_multiple_of(LANES)
    }
}

pub(super) struct Student<'a> {
    lesson: &'a Lesson<'a>,
    fold: &'a Split,
    rng: Rng,
    coefficients: Vec<Lanes>,
    /// Adam's two running means, and that of the coefficients.
    means: [Vec<Lanes>; 3],
    steps: i32,
    gradient: Vec<Lanes>,
    batch: Sparse,
    activations: Activations,
    /// Room for a layer's errors, and for its weights' transpose or the slots' gradient.
    spare: [Vec<Lanes>; 2],
    /// Between epochs, those of the running mean.
    pub weights: Vec<Lanes>,
}

impl<'a> Student<'a> {
    pub fn new(lesson: &'a Lesson, fold: &'a Split, mut rng: Rng) -> Self {
        let (sizes, zeros) = (lesson.sizes, vec![Lanes::default(); lesson.sizes.vectors()]);
        let ([first, second, last], mut coefficients) = (sizes.ranges(), zeros.clone());
        // The last layer starts at the classes' shares, and the others small, whatever their inputs.
        let bounds = [0.3 / lesson.inputs.0.len() as f32, 3.0 / (sizes.hidden * LANES) as f32]
            .map(f32::sqrt);
        for (range, bound) in [first, second].into_iter().zip(bounds) {
            Lanes::flat_mut(&mut coefficients[range]).fill_with(|| rng.random_range(-bound..bound));
        }
        let bias = Lanes::flat_mut(&mut coefficients[last.end - sizes.widths()[2]..]);
        bias.iter_mut()
            .zip(lesson.task.prior(&fold.train))
            .for_each(|(bias, share)| *bias = share.ln());
        Self {
            lesson,
            fold,
            rng,
            means: [zeros.clone(), zeros.clone(), coefficients.clone()],
            coefficients,
            steps: 0,
            gradient: zeros.clone(),
            batch: Sparse::default(),
            activations: Activations::default(),
            spare: Default::default(),
            weights: zeros,
        }
    }

    pub fn train_epoch(&mut self) {
        let (mut rows, size) = (self.fold.train.clone(), self.lesson.batch_rows());
        let (batches, passes) =
            (rows.len().div_ceil(size), (FEWEST_STEPS * size / rows.len()).clamp(1, FEWEST_STEPS));
        // The running mean reaches back about one epoch.
        let memory = (batches * passes) as f32;
        for _ in 0..passes {
            rows.shuffle(&mut self.rng);
            for rows in rows.chunks(rows.len().div_ceil(batches)) {
                let salt = self.rng.random();
                dispatch!(level(), simd => self.differentiate(simd, rows, salt));
                dispatch!(level(), simd => self.descend(simd, memory));
            }
        }
        dispatch!(level(), simd => self.lesson.expand(simd, &self.means[2], &mut self.weights));
    }

    /// The scores of the held-out rows, as `[rows, classes]`.
    pub fn held_out(&mut self) -> Vec<f32> {
        let (sizes, mut scores) = (self.lesson.sizes, Vec::new());
        for rows in self.fold.test.chunks(self.lesson.batch_rows()) {
            self.lesson.fill(rows, &mut self.batch);
            dispatch!(level(), simd => self.activations.forward(simd, sizes, &self.weights, &self.batch, None));
            self.activations.scores(sizes).for_each(|row| scores.extend_from_slice(row));
        }
        scores
    }

    /// Writes the gradient of these rows' mean log loss.
    #[simd]
    fn differentiate<S: Simd>(&mut self, simd: S, rows: &[usize], salt: u32) {
        let Lesson { task, sizes, basis, settings, .. } = self.lesson;
        let (widths, ranges, units) = (sizes.widths(), sizes.ranges(), sizes.hidden * LANES);
        self.lesson.fill(rows, &mut self.batch);
        self.lesson.expand(simd, &self.coefficients, &mut self.weights);
        let dropout = Dropout { share: settings.dropout as f32, salt };
        self.activations.forward(simd, *sizes, &self.weights, &self.batch, Some(dropout));

        // From the last layer back, each one's outputs become its errors.
        for (scores, &row) in self.activations.0[2].chunks_exact_mut(widths[2]).zip(rows) {
            let (errors, padding) = Lanes::flat_mut(scores).split_at_mut(sizes.classes);
            padding.fill(0.0);
            softmax(errors, sizes.classes);
            errors[task.labels[row]] -= 1.0;
            errors.iter_mut().for_each(|error| *error *= task.weights[row] / rows.len() as f32);
        }
        let (zero, [spare, transpose]) = (f32x16::splat(simd, 0.0), &mut self.spare);
        for (layer, outputs) in [(2, sizes.classes), (1, units)] {
            let ([inputs, errors], width) = (
                self.activations.0.get_disjoint_mut([layer - 1, layer]).expect("they differ"),
                widths[layer],
            );
            let (of_matrix, of_bias) =
                self.gradient[ranges[layer].clone()].split_at_mut(units * width);
            multiply(simd, Strided { values: inputs, steps: [1, units] }, errors, width, of_matrix);
            for (at, sum) in of_bias.iter_mut().enumerate() {
                let mut total = zero;
                for row in errors.chunks_exact(width) {
                    total += row[at].load(simd);
                }
                sum.store(total);
            }
            transpose.resize(outputs * sizes.hidden, Lanes::default());
            let matrix = Lanes::flat(&self.weights[ranges[layer].clone()]);
            for (output, row) in Lanes::flat_mut(transpose).chunks_exact_mut(units).enumerate() {
                row.iter_mut()
                    .zip(matrix.chunks_exact(width * LANES))
                    .for_each(|(it, input)| *it = input[output]);
            }
            spare.resize(inputs.len(), Lanes::default());
            multiply(
                simd,
                Strided { values: errors, steps: [width * LANES, 1] },
                transpose,
                sizes.hidden,
                spare,
            );
            for (input, error) in inputs.iter_mut().zip(&*spare) {
                input.store(
                    input
                        .load(simd)
                        .simd_gt(0.0)
                        .select(error.load(simd) * (1.0 - dropout.share).recip(), zero),
                );
            }
        }
        let (of_slots, of_first) = (transpose, &mut self.gradient[ranges[0].clone()]);
        of_slots.clear();
        of_slots.resize(of_first.len(), Lanes::default());
        for (row, errors) in self.activations.0[0].chunks_exact(sizes.hidden).enumerate() {
            self.batch.scatter::<S, TILE>(simd, row, errors, of_slots);
        }
        of_first.fill(Lanes::default());
        for (slot, errors) in of_slots.chunks_exact(sizes.hidden).enumerate() {
            basis.scatter::<S, TILE>(simd, slot, errors, of_first);
        }
    }

    #[simd]
    fn descend<S: Simd>(&mut self, simd: S, memory: f32) {
        self.steps += 1;

        let Network { learning_rate, weight_decay, .. } = *self.lesson.settings;
        let [first, second] = DECAYS.map(|decay| 1.0 - decay.powi(self.steps));
        let (rate, kept) = (
            learning_rate as f32 * second.sqrt() / first,
            (1.0 - learning_rate * weight_decay) as f32,
        );
        let (news, [means, squares, average]) =
            (memory.min(self.steps as f32).recip(), &mut self.means);
        let states = means.iter_mut().zip(squares).zip(average);
        for ((coefficient, slope), ((mean, square), average)) in
            self.coefficients.iter_mut().zip(&self.gradient).zip(states)
        {
            // The offset keeps the means of unused slots clear of subnormal numbers, which are slow.
            let slope = slope.load(simd) + 1e-15;
            mean.store((mean.load(simd) - slope).mul_add(DECAYS[0], slope));
            square.store((square.load(simd) - slope * slope).mul_add(DECAYS[1], slope * slope));
            let step = mean.load(simd) / (square.load(simd).sqrt() + 1e-6);
            coefficient.store(step.mul_add(-rate, coefficient.load(simd) * kept));
            average.store(
                (coefficient.load(simd) - average.load(simd)).mul_add(news, average.load(simd)),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use decifuse_numeric::simd::on_every_level;

    use super::*;
    use crate::{Field, Seed, TrainingSet};

    #[test]
    fn the_gradient_matches_finite_differences() {
        let cells = ndarray::Array2::from_shape_fn((21, 2), |(row, column)| {
            [(row as f32).sin(), (row % 3) as f32][column]
        });
        let (fields, labels) = (
            [Field::Number, Field::Category { levels: 3, spellings: &[] }],
            Vec::from_iter((0..21).map(|row| row % 4)),
        );
        let training = TrainingSet::from_raw(cells.view(), &fields, &labels, 4).unwrap();
        let training =
            training.with_weights(Vec::from_iter((0..21).map(|row| (1 + row % 2) as f32))).unwrap();
        on_every_level(|| {
            let (task, (inputs, basis)) = (Task::whole(&training), Inputs::fit(&training));
            let sizes = Sizes { slots: inputs.slots(), hidden: TILE, classes: 4 };
            let (settings, places) = (Network::default(), inputs.places(training.values()));
            let lesson =
                Lesson { settings: &settings, task: &task, inputs: &inputs, basis, places, sizes };
            let mut student = Student::new(&lesson, &task.folds[0], Seed::new(0).rng());
            student.train_epoch();
            let (rows, dropout) =
                (&task.folds[0].train, Dropout { share: settings.dropout as f32, salt: 7 });
            dispatch!(level(), simd => student.differentiate(simd, rows, dropout.salt));
            let loss = |at: usize, shift: f32| {
                let (mut shifted, mut weights, mut layers) =
                    (student.coefficients.clone(), student.weights.clone(), Activations::default());
                Lanes::flat_mut(&mut shifted)[at] += shift;
                dispatch!(level(), simd => {
                    lesson.expand(simd, &shifted, &mut weights);
                    layers.forward(simd, sizes, &weights, &student.batch, Some(dropout));
                });
                let of_row = |(row, scores): (usize, &[f32])| {
                    let total: f64 = scores.iter().map(|&it| f64::from(it).exp()).sum();
                    f64::from(task.weights[row]) * (total.ln() - f64::from(scores[labels[row]]))
                        / 21.0
                };
                layers.scores(sizes).enumerate().map(of_row).sum::<f64>()
            };
            let (mut difference, mut size) = (0.0, 0.0);
            for (at, &found) in Lanes::flat(&student.gradient).iter().enumerate().step_by(17) {
                let expected = (loss(at, 1e-3) - loss(at, -1e-3)) / 2e-3;
                (difference, size) =
                    (difference + (f64::from(found) - expected).abs(), size + expected.abs());
            }
            assert!(difference < 0.01 * size, "{difference} of {size}");
        });
    }
}
