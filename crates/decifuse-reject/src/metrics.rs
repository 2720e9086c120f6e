//! How good a confidence is, and what a reject rule gains.

use decifuse_core::check_count;
use serde::{Deserialize, Serialize};

use crate::{Decision, Error, Policy, Result, Scores};

/// What a policy did on labelled rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// All rows.
    pub rows: usize,
    /// Rows that were answered.
    pub accepted: usize,
    /// Rows that were answered wrongly.
    pub mistakes: usize,
}

impl Outcome {
    /// Counts the decisions that were accepted, and those of them that were wrong.
    pub fn new(decisions: &[Decision], labels: &[usize]) -> Result<Self> {
        check_count("labels", decisions.len(), labels.len())?;
        let mut outcome = Self { rows: labels.len(), ..Self::default() };
        for (decision, &label) in decisions.iter().zip(labels) {
            outcome.accepted += usize::from(decision.accepted);
            outcome.mistakes += usize::from(decision.accepted & (decision.class != label));
        }
        Ok(outcome)
    }

    /// The share of rows that were answered.
    pub fn coverage(self) -> f64 {
        self.accepted as f64 / self.rows.max(1) as f64
    }

    /// The error among answered rows, which is undefined where there are none.
    pub fn selective_error(self) -> Option<f64> {
        (self.accepted > 0).then(|| self.mistakes as f64 / self.accepted as f64)
    }
}

impl std::ops::AddAssign for Outcome {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.accepted += other.accepted;
        self.mistakes += other.mistakes;
    }
}

/// Labelled decisions, from the most confident to the least.
///
/// Rows of equal confidence share their mistakes evenly, so no figure depends on the order of rows.
#[derive(Clone, Debug)]
pub struct Ranking {
    points: Vec<RiskPoint>,
}

/// What accepting every confidence of at least `threshold` gives.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RiskPoint {
    /// The least confidence accepted.
    pub threshold: f32,
    /// The counts at that threshold.
    pub outcome: Outcome,
}

/// One point of the reliability curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReliabilityBin {
    /// The bin's mean confidence.
    pub confidence: f64,
    /// The share of its decisions that were right.
    pub accuracy: f64,
    /// Its number of rows.
    pub rows: usize,
}

impl Ranking {
    /// Ranks decisions, whether or not they were accepted.
    pub fn new(decisions: &[Decision], labels: &[usize]) -> Result<Self> {
        check_count("labels", decisions.len(), labels.len())?;
        Self::rank(decisions.iter().copied(), labels)
    }

    /// Ranks the decisions that the default policy makes on these probabilities.
    pub fn of(probabilities: &Scores<'_>, labels: &[usize]) -> Result<Self> {
        probabilities.check_labels(labels)?;
        let policy = Policy::default();
        Self::rank(probabilities.iter().map(|row| policy.decide(row)), labels)
    }

    fn rank(decisions: impl Iterator<Item = Decision>, labels: &[usize]) -> Result<Self> {
        if labels.is_empty() {
            return Err(Error::NoRows);
        }
        // Positive floats sort as their bits do, and leave the top one free: shift in the mistake.
        let key = |(it, &label): (Decision, &usize)| {
            it.confidence.to_bits() << 1 | u32::from(it.class != label)
        };
        let mut keys: Vec<u32> = decisions.zip(labels).map(key).collect();
        keys.sort_unstable();
        let mut outcome = Outcome { rows: keys.len(), ..Outcome::default() };
        let points = keys.chunk_by(|a, b| a >> 1 == b >> 1).rev().map(|ties| {
            outcome.accepted += ties.len();
            outcome.mistakes += ties.iter().filter(|&key| key & 1 == 1).count();
            RiskPoint { threshold: f32::from_bits(ties[0] >> 1), outcome }
        });
        Ok(Self { points: points.collect() })
    }

    /// The risk-coverage curve: a point for each distinct confidence, the strictest first.
    pub fn risk_coverage(&self) -> &[RiskPoint] {
        &self.points
    }

    /// The strictest point that accepts at least this share of the rows.
    pub fn at_coverage(&self, coverage: f64) -> RiskPoint {
        let at = self.points.partition_point(|point| point.outcome.coverage() < coverage);
        self.points[at.min(self.points.len() - 1)]
    }

    /// The counts at any threshold.
    pub fn at_threshold(&self, threshold: f32) -> Outcome {
        match self.points.partition_point(|point| point.threshold >= threshold) {
            0 => Outcome { rows: self.rows(), ..Outcome::default() },
            accepted => self.points[accepted - 1].outcome,
        }
    }

    /// The area under the risk-coverage curve: the mean error of the 1, 2, … most confident rows.
    pub fn aurc(&self) -> f64 {
        let (mut mistakes, mut area) = (0.0, 0.0);
        for (index, (_, mistake)) in self.each_row().enumerate() {
            mistakes += mistake;
            area += mistakes / (index + 1) as f64;
        }
        area / self.rows() as f64
    }

    /// Accuracy against confidence, in up to `bins` bins of equal mass, the least confident first.
    pub fn reliability(&self, bins: usize) -> Vec<ReliabilityBin> {
        let bins = bins.clamp(1, self.rows());
        let mut each_row = self.each_row();
        let bin = |index: usize| {
            let rows = self.rows() / bins + usize::from(index < self.rows() % bins);
            let sums = each_row.by_ref().take(rows).fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
            ReliabilityBin {
                confidence: sums.0 / rows as f64,
                accuracy: 1.0 - sums.1 / rows as f64,
                rows,
            }
        };
        let mut curve: Vec<_> = (0..bins).rev().map(bin).collect();
        curve.reverse();
        curve
    }

    /// The expected calibration error of the top confidence, on ten bins of equal mass.
    pub fn ece(&self) -> f64 {
        let gap = |bin: ReliabilityBin| (bin.accuracy - bin.confidence).abs() * bin.rows as f64;
        self.reliability(10).into_iter().map(gap).sum::<f64>() / self.rows() as f64
    }

    pub(crate) fn rows(&self) -> usize {
        self.points[0].outcome.rows
    }

    /// Each row's confidence, and its share of the mistakes among its ties.
    fn each_row(&self) -> impl Iterator<Item = (f64, f64)> + '_ {
        let mut before = Outcome::default();
        self.points.iter().flat_map(move |point| {
            let ties = point.outcome.accepted - before.accepted;
            let share = (point.outcome.mistakes - before.mistakes) as f64 / ties as f64;
            before = point.outcome;
            std::iter::repeat_n((f64::from(point.threshold), share), ties)
        })
    }
}

/// The mean squared distance from each row to its label's one-hot row: 0 at best, 2 at worst.
pub fn brier_score(probabilities: &Scores<'_>, labels: &[usize]) -> Result<f64> {
    probabilities.check_labels(labels)?;
    let distance = |(row, &label): (&[f32], &usize)| {
        let squares: f64 = row.iter().map(|&p| f64::from(p).powi(2)).sum();
        squares - 2.0 * f64::from(row[label]) + 1.0
    };
    Ok(probabilities.iter().zip(labels).map(distance).sum::<f64>() / labels.len() as f64)
}
