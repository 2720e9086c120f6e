//! Platt scaling, fitted as in Lin, Lin and Weng, "A note on Platt's probabilistic outputs for
//! support vector machines", Machine Learning 68, 2007.

use decifuse_numeric::packed::Lanes;
use decifuse_numeric::simd::{exp, level, ln};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;

/// The log odds of the first class, as a line in the margin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Sigmoid {
    pub slope: f32,
    pub intercept: f32,
}

impl Sigmoid {
    /// The slope is never negative: margins that mislead give the classes' shares instead.
    pub fn fit(margins: &[f32], signs: &[f32], weights: &[f32]) -> Self {
        let total = |sign: f32| -> f32 {
            let rows = signs.iter().zip(weights).filter(|row| *row.0 == sign);
            rows.map(|(_, &weight)| f64::from(weight)).sum::<f64>() as f32
        };
        let (first, second) = (total(1.0), total(-1.0));
        let (high, low) = ((first + 1.0) / (first + 2.0), 1.0 / (second + 2.0));
        let odds = (first * high + second * low) / (first * (1.0 - high) + second * (1.0 - low));
        let flat = Self { slope: 0.0, intercept: odds.ln() };

        // Margins are standardised, so that their unit makes no difference.
        let mean = |of: &dyn Fn(f64) -> f64| {
            margins.iter().map(|&margin| of(margin.into())).sum::<f64>() / margins.len() as f64
        };
        let centre = mean(&|margin| margin);
        let spread = mean(&|margin| (margin - centre).abs());
        if !(spread > 1e-6 * centre.abs() && spread.is_finite()) {
            return flat;
        }
        let (centre, spread) = (centre as f32, spread as f32);
        let sample = Sample {
            margins: Lanes::pack(margins.iter().map(|margin| (margin - centre) / spread)),
            targets: Lanes::pack(signs.iter().map(|&sign| if sign > 0.0 { high } else { low })),
            shares: Lanes::pack(weights.iter().map(|weight| weight / (first + second))),
        };
        let Self { slope, intercept } = sample.minimise(flat);
        let fitted = Self { slope: slope / spread, intercept: intercept - slope * centre / spread };
        if fitted.slope > 0.0 && fitted.intercept.is_finite() { fitted } else { flat }
    }
}

struct Sample {
    margins: Vec<Lanes>,
    targets: Vec<Lanes>,
    shares: Vec<Lanes>,
}

impl Sample {
    /// Newton's method, halving each step until it lowers the loss.
    fn minimise(&self, start: Sigmoid) -> Sigmoid {
        let (mut best, mut least, mut trial) = (start, f32::INFINITY, start);
        for _ in 0..100 {
            let [loss, by_slope, by_intercept, slopes, mixed, intercepts] =
                dispatch!(level(), simd => self.derivatives(simd, trial));
            // The allowance is for rounding, which near the optimum hides a real gain.
            if loss <= least * 1.000_01 {
                (best, least) = (trial, loss);
                let determinant = (slopes * intercepts - mixed * mixed).max(1e-30);
                let slope_step = (intercepts * by_slope - mixed * by_intercept) / determinant;
                let intercept_step = (slopes * by_intercept - mixed * by_slope) / determinant;
                trial = Sigmoid {
                    slope: best.slope - slope_step,
                    intercept: best.intercept - intercept_step,
                };
                if slope_step.abs() + intercept_step.abs() < 1e-3 {
                    return trial;
                }
            } else {
                trial.slope = trial.slope.midpoint(best.slope);
                trial.intercept = trial.intercept.midpoint(best.intercept);
            }
        }
        best
    }

    /// The cross-entropy, its two first derivatives and its three second ones.
    #[simd]
    fn derivatives<S: Simd>(&self, simd: S, at: Sigmoid) -> [f32; 6] {
        let mut sums = [f32x16::splat(simd, 0.0); 6];
        for ((margin, target), share) in self.margins.iter().zip(&self.targets).zip(&self.shares) {
            let (margin, target) = (margin.load(simd), target.load(simd));
            let logit = margin.mul_add(at.slope, at.intercept);
            let odds = exp(-logit.abs().min(40.0));
            let likelier = (odds + 1.0).recip();
            let error = logit.simd_ge(0.0).select(likelier, odds * likelier) - target;
            let variance = odds * likelier * likelier;
            let loss = logit.max(0.0) - logit * target + ln(odds + 1.0);
            let terms = [
                loss,
                error * margin,
                error,
                variance * margin * margin,
                variance * margin,
                variance,
            ];
            for (sum, term) in sums.iter_mut().zip(terms) {
                *sum = term.mul_add(share.load(simd), *sum);
            }
        }
        let mut totals = [0.0; 6];
        for (total, sum) in totals.iter_mut().zip(sums) {
            *total = sum.reduce_sum();
        }
        totals
    }
}

#[cfg(test)]
mod tests {
    use decifuse_numeric::simd::on_every_level;

    use super::*;

    const SIGNS: [f32; 6] = [-1.0, -1.0, -1.0, 1.0, 1.0, 1.0];

    #[test]
    fn the_unit_of_the_margins_makes_no_difference() {
        on_every_level(|| {
            for unit in [1.0, 1e9, 1e-9] {
                let margins = [-3.0, -2.0, -1.0, 1.0, 2.0, 3.0].map(|margin| margin * unit);
                let sigmoid = Sigmoid::fit(&margins, &SIGNS, &[1.0; 6]);
                // From scikit-learn's `_sigmoid_calibration`.
                assert!((sigmoid.slope * unit - 0.62140).abs() < 1e-4, "{sigmoid:?}");
                assert!(sigmoid.intercept.abs() < 1e-4, "{sigmoid:?}");
            }
        });
    }

    #[test]
    fn the_slope_is_never_reversed() {
        for margins in [[3.0, 2.0, 1.0, -1.0, -2.0, -3.0], [0.7; 6], [0.0; 6], [f32::NAN; 6]] {
            let sigmoid = Sigmoid::fit(&margins, &SIGNS, &[1.0; 6]);
            assert!(sigmoid.slope == 0.0 && sigmoid.intercept.abs() < 1e-6, "{sigmoid:?}");
        }
    }
}
