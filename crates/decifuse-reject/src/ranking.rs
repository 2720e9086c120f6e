//! Decisions in order of certainty, and the curves that come from that order.

use decifuse_core::check_count;
use serde::{Deserialize, Serialize};

use crate::policy::BARRED;
use crate::{Decision, Error, HeldOut, Policy, Result, Scores};

/// What a policy did on labelled rows. Each row counts by its weight, which is 1 on average.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// All rows.
    pub rows: f64,
    /// Rows that were answered.
    pub accepted: f64,
    /// Rows that were answered wrongly.
    pub mistakes: f64,
}

impl Outcome {
    /// Counts the decisions that were accepted, and those of them that were wrong.
    pub fn new(decisions: &[Decision], labels: &[usize]) -> Result<Self> {
        check_count("labels", decisions.len(), labels.len())?;
        let mut outcome = Self { rows: labels.len() as f64, ..Self::default() };
        for (decision, &label) in decisions.iter().zip(labels) {
            outcome.accepted += f64::from(decision.accepted);
            outcome.mistakes += f64::from(decision.accepted & (decision.class != label));
        }
        Ok(outcome)
    }

    /// The share of rows that were answered.
    pub fn coverage(self) -> f64 {
        if self.rows > 0.0 { self.accepted / self.rows } else { 0.0 }
    }

    /// The error among answered rows, which is undefined where there are none.
    pub fn selective_error(self) -> Option<f64> {
        (self.accepted > 0.0).then(|| self.mistakes / self.accepted)
    }
}

impl std::ops::AddAssign for Outcome {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.accepted += other.accepted;
        self.mistakes += other.mistakes;
    }
}

/// Labelled decisions, from the most certain to the least. Rows that are rejected as blank or
/// unfamiliar count among the rows, and no threshold accepts them.
///
/// Rows of equal certainty share their mistakes evenly, so no figure depends on the order of rows.
#[derive(Clone, Debug)]
pub struct Ranking {
    points: Vec<RiskPoint>,
    /// The number of rows at each point.
    ties: Vec<u32>,
    rows: f64,
}

/// What accepting every certainty of at least `threshold` gives.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RiskPoint {
    /// The least certainty accepted.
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
    /// The weight of its rows.
    pub rows: f64,
}

impl Ranking {
    /// Ranks decisions, whether or not they were accepted.
    pub fn new(decisions: &[Decision], labels: &[usize]) -> Result<Self> {
        check_count("labels", decisions.len(), labels.len())?;
        let judged = decisions.iter().zip(labels).map(|(&decision, &label)| (decision, label, 1.0));
        if labels.is_empty() { Err(Error::NoRows) } else { Ok(Self::rank(judged)) }
    }

    /// Ranks the decisions that the default policy makes on these probabilities.
    pub fn of(probabilities: &Scores<'_>, labels: &[usize]) -> Result<Self> {
        Ok(Self::under(&Policy::default(), &HeldOut::new(probabilities.view(), labels)?))
    }

    /// Ranks the decisions that a policy makes on held-out rows.
    pub fn under(policy: &Policy, rows: &HeldOut<'_>) -> Self {
        Self::rank(policy.judge(rows))
    }

    /// Ranks decisions, each with its row's label and weight.
    pub(crate) fn rank(judged: impl Iterator<Item = (Decision, usize, f32)>) -> Self {
        // One integer for a row sorts fastest. A weight is positive, so its sign bit is free.
        let key = |(it, label, weight): (Decision, usize, f32)| {
            u64::from(!sortable(it.certainty + 0.0)) << 32
                | u64::from(weight.to_bits() << 1)
                | u64::from(it.class != label)
        };
        let weight = |&key: &u64| f64::from(f32::from_bits(key as u32 >> 1));
        let mut keys: Vec<u64> = judged.map(key).collect();
        keys.sort_unstable();
        let mut outcome = Outcome { rows: keys.iter().map(weight).sum(), ..Outcome::default() };
        let (mut points, mut ties) =
            (Vec::with_capacity(keys.len()), Vec::with_capacity(keys.len()));
        for tied in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            let threshold = from_sortable(!(tied[0] >> 32) as u32);
            for key in tied {
                outcome.accepted += weight(key);
                outcome.mistakes += weight(key) * (key & 1) as f64;
            }
            if threshold > BARRED {
                points.push(RiskPoint { threshold, outcome });
                ties.push(tied.len() as u32);
            }
        }
        Self { points, ties, rows: outcome.rows }
    }

    /// The risk-coverage curve: a point for each distinct certainty, the strictest first.
    pub fn risk_coverage(&self) -> &[RiskPoint] {
        &self.points
    }

    /// The strictest point that accepts at least this share of the rows, or else the loosest.
    pub fn at_coverage(&self, coverage: f64) -> RiskPoint {
        let at = self.points.partition_point(|point| point.outcome.coverage() < coverage);
        let none = || RiskPoint { threshold: f32::MAX, outcome: self.at_threshold(f32::MAX) };
        self.points.get(at).or(self.points.last()).copied().unwrap_or_else(none)
    }

    /// The counts at any threshold.
    pub fn at_threshold(&self, threshold: f32) -> Outcome {
        match self.points.partition_point(|point| point.threshold >= threshold) {
            0 => Outcome { rows: self.rows, ..Outcome::default() },
            accepted => self.points[accepted - 1].outcome,
        }
    }

    /// The coverage and the error among accepted rows, at up to `steps` even steps of coverage.
    pub fn curve(&self, steps: u32) -> Vec<(f64, f64)> {
        let point = |step| {
            let outcome = self.at_coverage(f64::from(step) / f64::from(steps)).outcome;
            Some((outcome.coverage(), outcome.selective_error()?))
        };
        let mut curve: Vec<_> = (1..=steps).filter_map(point).collect();
        curve.dedup();
        curve
    }

    /// The area under the risk-coverage curve: the mean error of the 1, 2, … most certain rows.
    pub fn aurc(&self) -> f64 {
        let (mut accepted, mut mistakes, mut area) = (0.0, 0.0, 0.0);
        for [weight, mistake, _] in self.each_row() {
            (accepted, mistakes) = (accepted + weight, mistakes + mistake);
            area += weight * mistakes / accepted;
        }
        area / accepted
    }

    /// Accuracy against confidence, in up to `bins` bins of as many rows, the least confident first.
    /// It is for rankings without costs, whose certainties are confidences.
    pub fn reliability(&self, bins: usize) -> Vec<ReliabilityBin> {
        let count: usize = self.ties.iter().map(|&tied| tied as usize).sum();
        let (bins, mut each_row) = (bins.max(1).min(count), self.each_row());
        let bin = |index: usize| {
            let rows = each_row.by_ref().take(count / bins + usize::from(index < count % bins));
            let [rows, mistakes, confidence] =
                rows.fold([0.0; 3], |sums, row| std::array::from_fn(|at| sums[at] + row[at]));
            ReliabilityBin { confidence: confidence / rows, accuracy: 1.0 - mistakes / rows, rows }
        };
        let mut curve: Vec<_> = (0..bins).rev().map(bin).collect();
        curve.reverse();
        curve
    }

    /// The expected calibration error of the top confidence, on ten bins of as many rows.
    pub fn ece(&self) -> f64 {
        let gap = |bin: ReliabilityBin| (bin.accuracy - bin.confidence).abs() * bin.rows;
        self.reliability(10).into_iter().map(gap).sum::<f64>()
            / self.at_coverage(1.0).outcome.accepted
    }

    pub(crate) fn rows(&self) -> f64 {
        self.rows
    }

    /// Each row's even share of its ties' weight, of their mistakes and of their summed certainty.
    fn each_row(&self) -> impl Iterator<Item = [f64; 3]> + '_ {
        let mut before = Outcome::default();
        self.points.iter().zip(&self.ties).flat_map(move |(point, &tied)| {
            let share = 1.0 / f64::from(tied);
            let weight = (point.outcome.accepted - before.accepted) * share;
            let mistake = (point.outcome.mistakes - before.mistakes) * share;
            before = point.outcome;
            std::iter::repeat_n(
                [weight, mistake, weight * f64::from(point.threshold)],
                tied as usize,
            )
        })
    }
}

/// Bits that sort as the number does.
fn sortable(value: f32) -> u32 {
    value.to_bits() ^ ((value.to_bits() as i32 >> 31) as u32 | 1 << 31)
}

fn from_sortable(bits: u32) -> f32 {
    f32::from_bits(bits ^ ((!bits as i32 >> 31) as u32 | 1 << 31))
}
