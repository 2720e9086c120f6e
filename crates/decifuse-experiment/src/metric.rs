//! What is measured of each method.

use std::collections::BTreeMap;

use decifuse::reject::{Decision, Policy, Ranking, Scores, brier_score};
use decifuse_report::{self as report, Direction};
use serde::{Deserialize, Serialize};

use crate::Result;

/// The probability that log loss gives a true class at least, so that one sure mistake is finite.
const LEAST_PROBABILITY: f32 = f32::EPSILON;
const CURVE_POINTS: u32 = 50;

/// A score of one method on one data set.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Metric {
    /// The share of wrong decisions.
    Error,
    /// The mean recall of the classes that have test rows.
    BalancedAccuracy,
    /// The mean F1 of the classes that have test rows or were decided on.
    #[strum(serialize = "macro-f1")]
    MacroF1,
    /// The area under the ROC curve, averaged over each class against the rest.
    Auc,
    /// The mean of `−ln p` for the true class.
    LogLoss,
    /// The Brier score, summed over classes.
    Brier,
    /// The expected calibration error.
    Ece,
    /// The area under the risk-coverage curve.
    Aurc,
}

impl Metric {
    /// Every metric.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    pub(crate) fn describe(self) -> report::MetricInfo {
        use Direction::{HigherIsBetter, LowerIsBetter};
        let (label, direction, percentage) = match self {
            Self::Error => ("error", LowerIsBetter, true),
            Self::BalancedAccuracy => ("balanced accuracy", HigherIsBetter, true),
            Self::MacroF1 => ("macro F1", HigherIsBetter, true),
            Self::Auc => ("AUC", HigherIsBetter, false),
            Self::LogLoss => ("log loss", LowerIsBetter, false),
            Self::Brier => ("Brier score", LowerIsBetter, false),
            Self::Ece => ("ECE", LowerIsBetter, true),
            Self::Aurc => ("AURC", LowerIsBetter, true),
        };
        report::MetricInfo { name: self.to_string(), label: label.into(), direction, percentage }
    }
}

/// One method's probabilities for some labelled rows.
pub(crate) struct Tested<'a> {
    probabilities: Scores<'a>,
    labels: &'a [usize],
    decisions: Vec<Decision>,
    ranking: Ranking,
    /// The number of rows for each (true class, decision) that occurs.
    confusion: BTreeMap<(usize, usize), usize>,
}

impl<'a> Tested<'a> {
    pub fn new(
        policy: &Policy,
        probabilities: &'a [f32],
        labels: &'a [usize],
        classes: usize,
    ) -> Result<Self> {
        let probabilities = Scores::from_slice(probabilities, classes)?;
        let (decisions, mut confusion) = (policy.decisions(&probabilities), BTreeMap::new());
        for (decision, &label) in decisions.iter().zip(labels) {
            *confusion.entry((label, decision.class)).or_default() += 1;
        }
        Ok(Self {
            ranking: Ranking::new(&decisions, labels)?,
            decisions,
            probabilities,
            labels,
            confusion,
        })
    }

    pub fn scores(&self, metrics: &[Metric]) -> Vec<Option<f64>> {
        metrics.iter().map(|&metric| self.score(metric)).collect()
    }

    /// The scores, with the confusion matrix and the curves.
    pub fn outcome(&self, metrics: &[Metric]) -> report::MethodResults {
        let cell = |(&(actual, predicted), &rows)| report::Confusion { actual, predicted, rows };
        let point = |step| {
            let outcome =
                self.ranking.at_coverage(f64::from(step) / f64::from(CURVE_POINTS)).outcome;
            Some((outcome.coverage(), outcome.selective_error()?))
        };
        let mut risk_coverage: Vec<_> = (1..=CURVE_POINTS).filter_map(point).collect();
        risk_coverage.dedup();
        report::MethodResults {
            scores: self.scores(metrics),
            confusion: self.confusion.iter().map(cell).collect(),
            risk_coverage,
            reliability: self
                .ranking
                .reliability(10)
                .iter()
                .map(|bin| (bin.confidence, bin.accuracy))
                .collect(),
            correct: self
                .decisions
                .iter()
                .zip(self.labels)
                .map(|(it, &label)| it.class == label)
                .collect(),
            ..Default::default()
        }
    }

    fn score(&self, metric: Metric) -> Option<f64> {
        match metric {
            Metric::Error => self.ranking.at_threshold(0.0).selective_error(),
            Metric::BalancedAccuracy => self.over_classes(|[right, actual, _]| right / actual),
            Metric::MacroF1 => {
                self.over_classes(|[right, actual, decided]| 2.0 * right / (actual + decided))
            }
            Metric::Auc => mean((0..self.probabilities.classes()).map(|class| self.auc(class))),
            Metric::LogLoss => mean(
                self.rows().map(|(row, label)| -f64::from(row[label].max(LEAST_PROBABILITY)).ln()),
            ),
            Metric::Brier => brier_score(&self.probabilities, self.labels).ok(),
            Metric::Ece => Some(self.ranking.ece()),
            Metric::Aurc => Some(self.ranking.aurc()),
        }
    }

    /// The mean over classes of a function of their rows: decided rightly, true, and decided on.
    fn over_classes(&self, score: impl Fn([f64; 3]) -> f64) -> Option<f64> {
        let mut counts = vec![[0.0; 3]; self.probabilities.classes()];
        for (&(actual, decided), &rows) in &self.confusion {
            counts[actual][0] += if actual == decided { rows as f64 } else { 0.0 };
            counts[actual][1] += rows as f64;
            counts[decided][2] += rows as f64;
        }
        mean(counts.into_iter().map(score))
    }

    /// The chance that a row of the class outranks another row, with ties counting half.
    fn auc(&self, class: usize) -> f64 {
        let mut keys: Vec<_> =
            self.rows().map(|(row, label)| (row[class].abs().to_bits(), label == class)).collect();
        keys.sort_unstable();
        let (mut own, mut others, mut wins) = (0.0, 0.0, 0.0);
        for ties in keys.chunk_by(|a, b| a.0 == b.0) {
            let tied_own = ties.iter().filter(|key| key.1).count() as f64;
            let tied_others = ties.len() as f64 - tied_own;
            wins += tied_own * (others + tied_others / 2.0);
            (own, others) = (own + tied_own, others + tied_others);
        }
        wins / (own * others)
    }

    fn rows(&self) -> impl Iterator<Item = (&[f32], usize)> {
        self.probabilities.iter().zip(self.labels.iter().copied())
    }
}

/// The mean of the values that are defined.
fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values
        .filter(|value| !value.is_nan())
        .fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
