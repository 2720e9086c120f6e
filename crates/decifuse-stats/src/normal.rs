//! The standard normal distribution, and the range of several draws from it.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2, TAU};

use statrs::function::erf::erfc_inv;

/// The trapezoid rule converges exponentially on a smooth density, so this gives about 12 digits.
const STEP: f64 = 0.125;
/// No range beyond this has a chance that an `f64` can hold.
const WIDEST: f64 = 56.0;

/// The studentized range at infinite degrees of freedom.
#[derive(Clone, Debug)]
pub(crate) struct Range {
    /// The number of draws besides the largest.
    others: f64,
    nodes: Vec<Node>,
}

/// One value that the largest draw may take.
#[derive(Clone, Debug)]
struct Node {
    largest: f64,
    cdf: f64,
    chance: f64,
}

impl Range {
    pub fn new(draws: usize) -> Self {
        let others = draws as f64 - 1.0;
        let nodes = (0..)
            .map(|step| -8.0 + f64::from(step) * STEP)
            .take_while(|&largest| largest <= reach(WIDEST))
            .map(|largest| {
                let (cdf, density) = (cdf(largest), (-largest * largest / 2.0).exp() / TAU.sqrt());
                Node { largest, cdf, chance: STEP * draws as f64 * density * cdf.powf(others) }
            })
            .skip_while(|node| node.chance < 1e-18)
            .collect();
        Self { others, nodes }
    }

    /// The chance that the range exceeds `width`: that some draw lies so far below the largest.
    /// Integrating the tail itself keeps small p-values accurate, as 1 − cdf would not.
    pub fn tail(&self, width: f64) -> f64 {
        if width == 0.0 {
            return 1.0;
        }
        let nodes = self.nodes.iter().take_while(|node| node.largest <= reach(width));
        let terms = nodes.map(|node| {
            let one_below = (cdf(node.largest - width) / node.cdf).min(1.0);
            node.chance * -(self.others * (-one_below).ln_1p()).exp_m1()
        });
        terms.sum::<f64>().min(1.0)
    }

    /// The width that is exceeded with chance `alpha`. The tail's logarithm is concave, so from
    /// Bonferroni's bound, which is too wide, the secant method closes in without overshooting.
    pub fn critical(&self, alpha: f64) -> f64 {
        let at = |width| (width, (self.tail(width) / alpha).ln());
        let bound = SQRT_2 * critical(alpha / (self.others * (self.others + 1.0) / 2.0));
        let (mut before, mut now) = (at(bound + 0.2), at(bound + 0.1));
        while now.1 < -1e-13 && now.1 > before.1 {
            (before, now) = (now, at(now.0 - now.1 * (now.0 - before.0) / (now.1 - before.1)));
        }
        now.0
    }
}

/// Where the integrand for this width, which peaks near half of it, has died away.
fn reach(width: f64) -> f64 {
    (width / 2.0 + 6.0).max(8.5)
}

/// The chance of a value at least as far from 0 as `z`.
pub(crate) fn two_sided(z: f64) -> f64 {
    2.0 * cdf(-z.abs())
}

/// The distance from 0 that is exceeded with chance `alpha`.
pub(crate) fn critical(alpha: f64) -> f64 {
    SQRT_2 * erfc_inv(alpha)
}

fn cdf(z: f64) -> f64 {
    libm::erfc(-z * FRAC_1_SQRT_2) / 2.0
}
