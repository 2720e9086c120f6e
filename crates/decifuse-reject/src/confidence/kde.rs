//! Confidence by non-parametric density estimation (Parzen, 1962).
//!
//! With `s` a class's support and `z = ln((s + 0.01) / (1.01 − s))`, let `A` and `B` be Gaussian
//! kernel sums at `z` over the held-out rows of that class and over all the others. Then
//! `CM ∝ (A + s) / (A + B + 1)`: Bayes' rule, falling back to `s` where data is thin.

use decifuse_core::{Part, PartError, PartReader, PartWriter, Stored};
use decifuse_numeric::simd::{level, ln, map_in_place};
use fearless_simd::dispatch;

use crate::HeldOut;
use crate::scores::normalise;

const STEPS_PER_BANDWIDTH: usize = 8;
/// The kernel is cut off at six bandwidths, where it is 1.5e-8.
const REACH: usize = 6 * STEPS_PER_BANDWIDTH;
/// The bandwidth's floor, as a share of the range of `z`. It also bounds the size of a table.
const LEAST_RELATIVE_BANDWIDTH: f32 = 0.01;
const LEAST_BANDWIDTH: f32 = 1e-5;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Kde {
    tables: Vec<Curve>,
}

impl Kde {
    pub(super) fn fit(rows: &HeldOut<'_>) -> Self {
        let scores = rows.scores();
        let table = |class| {
            let mut z: Vec<f32> = scores.iter().map(|row| row[class]).collect();
            to_log_odds(&mut z);
            let side = |(row, &label): (usize, &usize)| {
                (usize::from(label != class), f64::from(rows.weight(row)))
            };
            Curve::fit(&z, rows.labels().iter().enumerate().map(side))
        };
        Self { tables: (0..scores.classes()).map(table).collect() }
    }

    pub(super) fn apply(&self, supports: &[f32], classes: usize, out: &mut [f32]) {
        out.copy_from_slice(supports);
        to_log_odds(out);
        for (supports, row) in supports.chunks_exact(classes).zip(out.chunks_exact_mut(classes)) {
            for ((z, &support), table) in row.iter_mut().zip(supports).zip(&self.tables) {
                *z = table.confidence(*z, support);
            }
            normalise(row);
        }
    }
}

fn to_log_odds(supports: &mut [f32]) {
    dispatch!(level(), simd => {
        map_in_place(simd, supports, #[inline(always)] |s| ln((s + 0.01) / (-s + 1.01)))
    });
}

/// One class's confidence on an even grid of `z`, so that a look-up does not depend on the rows.
#[derive(Clone, Debug, PartialEq)]
struct Curve {
    start: f32,
    steps_per_unit: f32,
    /// `A / (A + B + 1)` and `1 / (A + B + 1)`.
    cells: Vec<[f32; 2]>,
}

impl Curve {
    /// `sides` is 0 for each row of the class and 1 for each other row, with the row's weight.
    fn fit(z: &[f32], sides: impl Iterator<Item = (usize, f64)> + Clone) -> Self {
        let (low, high) =
            z.iter().fold((f32::MAX, f32::MIN), |(low, high), &z| (low.min(z), high.max(z)));
        let floor = (LEAST_RELATIVE_BANDWIDTH * (high - low)).max(LEAST_BANDWIDTH);
        let steps_per_unit = STEPS_PER_BANDWIDTH as f32 / bandwidth(z, sides.clone()).max(floor);

        // Each row is shared between its two nearest grid points, which are then smoothed.
        let mut counts = vec![[0.0f64; 2]; ((high - low) * steps_per_unit) as usize + 2];
        for (&z, (side, weight)) in z.iter().zip(sides) {
            let position = (z - low) * steps_per_unit;
            let cell = position as usize;
            let share = f64::from(position - cell as f32);
            counts[cell][side] += weight * (1.0 - share);
            counts[cell + 1][side] += weight * share;
        }
        let kernel: [f64; 2 * REACH + 1] = std::array::from_fn(|step| {
            (-(step.abs_diff(REACH) as f64 / STEPS_PER_BANDWIDTH as f64).powi(2) / 2.0).exp()
        });
        let mut sums = vec![[0.0; 2]; counts.len() + 2 * REACH];
        for (cell, [own, other]) in counts.into_iter().enumerate() {
            for (sum, weight) in sums[cell..].iter_mut().zip(&kernel) {
                *sum = [sum[0] + own * weight, sum[1] + other * weight];
            }
        }
        let cells = sums.into_iter().map(|[a, b]| [a, 1.0].map(|top| (top / (a + b + 1.0)) as f32));
        Self { start: low - REACH as f32 / steps_per_unit, steps_per_unit, cells: cells.collect() }
    }

    #[inline]
    fn confidence(&self, z: f32, support: f32) -> f32 {
        let position = (z - self.start) * self.steps_per_unit;
        let cell = position as u32;
        match self.cells.get(cell as usize..) {
            Some([left, right, ..]) if position >= 0.0 => {
                let [left, right] = [left, right].map(|[base, slope]| base + slope * support);
                left + (right - left) * (position - cell as f32)
            }
            _ => support,
        }
    }
}

/// Silverman's rule on the pooled within-group deviation and the smaller group's size.
fn bandwidth(z: &[f32], sides: impl Iterator<Item = (usize, f64)>) -> f32 {
    let mut moments = [[0.0f64; 3]; 2];
    for (&z, (side, weight)) in z.iter().zip(sides) {
        let ([rows, sum, squares], z) = (moments[side], f64::from(z));
        moments[side] = [rows + weight, sum + weight * z, squares + weight * z * z];
    }
    let scatter =
        moments.map(|[rows, sum, squares]| squares - sum * sum / rows.max(f64::MIN_POSITIVE));
    let variance = (scatter[0] + scatter[1]).max(0.0) / (z.len() as f64 - 2.0).max(1.0);
    let smaller = moments[0][0].min(moments[1][0]).max(1.0);
    (1.06 * variance.sqrt() * smaller.powf(-0.2)) as f32
}

/// A curve's start, steps per unit and cells.
type CurveBody = (f32, f32, Vec<[f32; 2]>);
const PART: Part<Vec<CurveBody>> = Part::new("kde", 1);

impl Stored for Kde {
    fn write(&self, parts: &mut PartWriter) {
        let body = |it: &Curve| (it.start, it.steps_per_unit, it.cells.clone());
        parts.write(PART, self.tables.iter().map(body).collect());
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let curve = |(start, steps_per_unit, cells)| Curve { start, steps_per_unit, cells };
        Ok(Self { tables: parts.read(PART)?.into_iter().map(curve).collect() })
    }
}
