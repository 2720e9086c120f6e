//! Mid-ranks, with values that differ only by rounding noise counted as tied.

use serde::{Deserialize, Serialize};

/// Which end of a score's scale is the good one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    /// As with an error or a loss.
    LowerIsBetter,
    /// As with an accuracy.
    HigherIsBetter,
}

impl Direction {
    /// The score with the sign that makes larger better.
    pub fn merit(self, score: f64) -> f64 {
        match self {
            Self::LowerIsBetter => -score,
            Self::HigherIsBetter => score,
        }
    }
}

/// The relative error that averaging folds, or taking 1 − accuracy, can leave in a score.
const NOISE: f64 = 1e-11;

/// What the rank tests need of a table.
#[derive(Clone, Debug)]
pub(crate) struct Ranks {
    /// Each method's ranks, summed over the data sets.
    pub sums: Vec<f64>,
    /// The sum of every rank's squared distance from the middle rank. Ties make it smaller.
    pub spread: f64,
}

impl Ranks {
    pub fn of(values: &[f64], methods: usize, direction: Direction) -> Self {
        let mut ranks = Self { sums: vec![0.0; methods], spread: 0.0 };
        let middle = (methods + 1) as f64 / 2.0;
        let mut sorted = Vec::with_capacity(methods);
        for row in values.chunks(methods) {
            sorted.clear();
            sorted.extend(row.iter().map(|&score| -direction.merit(score)).enumerate());
            sorted.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
            for (rank, tied) in mid_ranks(&sorted, |a, b| difference(a.1, b.1) == 0.0) {
                ranks.spread += tied.len() as f64 * (rank - middle).powi(2);
                tied.iter().for_each(|&(method, _)| ranks.sums[method] += rank);
            }
        }
        ranks
    }
}

/// Each run of tied items, with the rank that they share.
pub(crate) fn mid_ranks<T>(
    sorted: &[T],
    tied: impl FnMut(&T, &T) -> bool,
) -> impl Iterator<Item = (f64, &[T])> {
    sorted.chunk_by(tied).scan(0, |before, run| {
        let rank = *before as f64 + (run.len() + 1) as f64 / 2.0;
        *before += run.len();
        Some((rank, run))
    })
}

/// `a − b`, or 0 where that is only rounding noise.
pub(crate) fn difference(a: f64, b: f64) -> f64 {
    if (a - b).abs() < noise(a, b) { 0.0 } else { a - b }
}

/// How far rounding may have moved `a − b`.
pub(crate) fn noise(a: f64, b: f64) -> f64 {
    // Unlike `max`, a plain comparison is one vector instruction.
    NOISE * if a.abs() > b.abs() { a.abs() } else { b.abs() }
}
