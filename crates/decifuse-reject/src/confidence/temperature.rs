//! Temperature scaling: `p ∝ (s + offset)^scale`.
//!
//! Guo, Pleiss, Sun and Weinberger, "On Calibration of Modern Neural Networks", ICML 2017.

use decifuse_core::{Part, PartError, PartReader, PartWriter, Stored};
use decifuse_numeric::simd::{exp, level, ln, map_in_place};
use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use crate::HeldOut;
use crate::scores::{largest, normalise};

/// A support of zero has no logarithm. Products want the least offset, to keep their tiny supports
/// apart; votes want a large one, or a few unanimous mistakes would flatten every row.
const OFFSETS: [f32; 3] = [1e-30, 1e-4, 1e-2];
/// How far below the largest support the others stay, so that rounding never changes a decision.
const LEAST_GAP: f32 = 1e-6;
const MAX_LOG_SCALE: f64 = 9.0;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Temperature {
    offset: f32,
    scale: f32,
}

impl Temperature {
    pub(super) fn fit(rows: &HeldOut<'_>) -> Self {
        let scores = rows.scores();
        let mut best = (f64::INFINITY, Self { offset: OFFSETS[0], scale: 1.0 });
        let mut logs = vec![0.0; scores.as_slice().len()];
        let mut log_scale = 0.0;
        for offset in OFFSETS {
            relative_logs(scores.as_slice(), scores.classes(), offset, &mut logs);
            let loss;
            (log_scale, loss) = minimise(log_scale, |at| objective(&logs, rows, at));
            if loss < best.0 {
                best = (loss, Self { offset, scale: log_scale.exp() as f32 });
            }
        }
        best.1
    }

    pub(super) fn apply(&self, supports: &[f32], classes: usize, out: &mut [f32]) {
        relative_logs(supports, classes, self.offset, out);
        scaled_exp(out, self.scale);
        out.chunks_exact_mut(classes).for_each(normalise);
    }
}

/// Log supports relative to their row's largest, so that no scale underflows a whole row.
#[expect(clippy::redundant_closure, reason = "`map_in_place` needs a closure that it can inline")]
fn relative_logs(supports: &[f32], classes: usize, offset: f32, out: &mut [f32]) {
    for (row, out) in supports.chunks_exact(classes).zip(out.chunks_exact_mut(classes)) {
        let top = largest(row);
        let shrink = 1.0 / (top + offset);
        for (out, &support) in out.iter_mut().zip(row) {
            // Written as a minimum and a maximum, since a branch on the largest is mispredicted.
            let (ratio, floor) = ((support + offset) * shrink, f32::from(support == top));
            let capped = if ratio < 1.0 - LEAST_GAP { ratio } else { 1.0 - LEAST_GAP };
            *out = if capped > floor { capped } else { floor };
        }
    }
    dispatch!(level(), simd => map_in_place(simd, out, #[inline(always)] |ratio| ln(ratio)));
}

fn scaled_exp(logs: &mut [f32], scale: f32) {
    dispatch!(level(), simd => map_in_place(simd, logs, #[inline(always)] |log| {
        exp(log.simd_lt(0.0).select((log * scale).min(-LEAST_GAP), log))
    }));
}

/// A loss with its first two derivatives.
struct Objective {
    loss: f64,
    slope: f64,
    curvature: f64,
}

/// The log loss under a standard normal prior on the log scale, which keeps few or separable rows
/// from claiming certainty. The curvature is Gauss-Newton's, so it is always positive.
fn objective(logs: &[f32], held_out: &HeldOut<'_>, log_scale: f64) -> Objective {
    const BLOCK_ROWS: usize = 256;
    let (classes, labels, scale) =
        (held_out.scores().classes(), held_out.labels(), log_scale.exp());
    let mut sum = Objective { loss: log_scale * log_scale / 2.0, slope: log_scale, curvature: 1.0 };
    let mut weights = Vec::new();
    for (logs, first) in logs.chunks(BLOCK_ROWS * classes).zip((0..).step_by(BLOCK_ROWS)) {
        logs.clone_into(&mut weights);
        scaled_exp(&mut weights, scale as f32);
        let rows = logs.chunks_exact(classes).zip(weights.chunks_exact(classes));
        for ((logs, weights), row) in rows.zip(first..) {
            let (label, row_weight) = (labels[row], f64::from(held_out.weight(row)));
            let (mut total, mut first, mut second) = (0.0, 0.0, 0.0);
            for (&log, &weight) in logs.iter().zip(weights) {
                // The floor keeps these products clear of slow subnormal numbers.
                let weight = weight.max(1e-20);
                total += weight;
                first += weight * log;
                second += weight * log * log;
            }
            let mean = first / total;
            sum.loss += row_weight * (f64::from(total.ln()) - scale * f64::from(logs[label]));
            sum.slope += row_weight * scale * f64::from(mean - logs[label]);
            sum.curvature +=
                row_weight * scale * scale * f64::from((second / total - mean * mean).max(0.0));
        }
    }
    sum
}

/// Newton's method, bisecting whenever a step leaves the bracket. Gives the minimum and its loss.
fn minimise(mut at: f64, objective: impl Fn(f64) -> Objective) -> (f64, f64) {
    let (mut low, mut high) = (-MAX_LOG_SCALE, MAX_LOG_SCALE);
    let mut here = objective(at);
    for _ in 0..60 {
        *(if here.slope > 0.0 { &mut high } else { &mut low }) = at;
        let step = (here.slope / here.curvature).clamp(-1.0, 1.0);
        if step.abs().min(high - low) < 1e-3 {
            break;
        }
        at = if low < at - step && at - step < high { at - step } else { low.midpoint(high) };
        here = objective(at);
    }
    (at, here.loss)
}

const PART: Part<[f32; 2]> = Part::new("temperature", 1);

impl Stored for Temperature {
    fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, [self.offset, self.scale]);
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        parts.read(PART).map(|[offset, scale]| Self { offset, scale })
    }
}
