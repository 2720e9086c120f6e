//! Means over rows, with their uncertainty.

use serde::{Deserialize, Serialize};

/// The normal quantile of a two-sided 95% interval.
const Z: f64 = 1.959_963_984_540_054;

/// A figure with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Estimate {
    pub(crate) fn normal(value: f64, standard_error: f64) -> Self {
        Self { value, low: value - Z * standard_error, high: value + Z * standard_error }
    }

    pub(crate) fn within(self, least: f64, most: f64) -> Self {
        Self { low: self.low.max(least), high: self.high.min(most), ..self }
    }

    /// The interval if only one row in `repeats` is independent of the others.
    pub(crate) fn widened(self, repeats: f64) -> Self {
        let widen = |end: f64| self.value + (end - self.value) * repeats.sqrt();
        Self { low: widen(self.low), high: widen(self.high), ..self }
    }
}

/// A running weighted mean.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mean {
    pub(crate) count: u64,
    pub(crate) weight: f64,
    weight_squares: f64,
    pub(crate) sum: f64,
    squares: f64,
}

impl Mean {
    /// Adds a row.
    #[inline]
    pub fn add(&mut self, value: impl Into<f64>, weight: f64) {
        let value = value.into();
        self.count += 1;
        self.weight += weight;
        self.weight_squares += weight * weight;
        self.sum += weight * value;
        self.squares += weight * value * value;
    }

    /// The mean, with the normal interval. Only one row in `repeats` counts as independent.
    pub fn estimate(self, repeats: f64) -> Option<Estimate> {
        let mean = self.value()?;
        let variance = (self.squares / self.weight - mean * mean).max(0.0);
        Some(Estimate::normal(mean, (variance / self.effective_rows(repeats)).sqrt()))
    }

    /// The mean of zeros and ones, with Wilson's interval.
    pub(crate) fn share(self, repeats: f64) -> Option<Estimate> {
        let (value, rows) = (self.value()?, self.effective_rows(repeats));
        let centre = (value * rows + Z * Z / 2.0) / (rows + Z * Z);
        let error = (value * (1.0 - value) * rows + Z * Z / 4.0).sqrt() / (rows + Z * Z);
        Some(Estimate { value, ..Estimate::normal(centre, error) }.within(0.0, 1.0))
    }

    pub(crate) fn value(self) -> Option<f64> {
        (self.weight > 0.0).then(|| self.sum / self.weight)
    }

    /// The number of independent rows of equal weight that would tell as much (Kish, 1965).
    pub(crate) fn effective_rows(self, repeats: f64) -> f64 {
        self.weight * self.weight / self.weight_squares / repeats
    }
}
