//! What is measured of each method.

use std::collections::BTreeMap;

use decifuse::reject::{Costs, HeldOut, Policy, Ranking};
use decifuse_report::{self as report, Direction};
use serde::{Deserialize, Serialize};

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
    /// The mean cost of the decisions. Without costs it is the error.
    #[serde(alias = "mean-cost")]
    Cost,
}

impl Metric {
    /// Every metric.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
    /// Those that are measured by default. Where there are costs, [`Cost`](Self::Cost) comes before them.
    pub const DEFAULT: &[Self] = Self::ALL.split_at(Self::ALL.len() - 1).0;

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
            Self::Cost => ("mean cost", LowerIsBetter, false),
        };
        report::MetricInfo { name: self.to_string(), label: label.into(), direction, percentage }
    }
}

/// One method's probabilities for some labelled rows.
pub(crate) struct Tested<'a> {
    rows: HeldOut<'a>,
    costs: Option<&'a Costs>,
    /// The class decided on for each row.
    decided: Vec<usize>,
    ranking: Ranking,
    /// With costs: the ranking by confidence, which calibration is about.
    by_confidence: Option<Ranking>,
    /// The number of rows and their weight, for each (true class, decision) that occurs.
    confusion: BTreeMap<(usize, usize), (usize, f64)>,
}

impl<'a> Tested<'a> {
    pub fn new(policy: &'a Policy, rows: HeldOut<'a>) -> Self {
        let decided = Vec::from_iter(rows.scores().iter().map(|row| policy.decide(row).class));
        let mut confusion = BTreeMap::<_, (usize, f64)>::new();
        for (row, (&label, &class)) in rows.labels().iter().zip(&decided).enumerate() {
            let cell = confusion.entry((label, class)).or_default();
            *cell = (cell.0 + 1, cell.1 + f64::from(rows.weight(row)));
        }
        let (ranking, costs) = (Ranking::under(policy, &rows), policy.costs.as_ref());
        let by_confidence = costs.map(|_| Ranking::under(&Policy::default(), &rows));
        Self { rows, costs, decided, ranking, by_confidence, confusion }
    }

    pub fn scores(&self, metrics: &[Metric]) -> Vec<Option<f64>> {
        metrics.iter().map(|&metric| self.score(metric)).collect()
    }

    /// The scores, with the confusion matrix and the curves.
    pub fn outcome(&self, metrics: &[Metric]) -> report::MethodResults {
        let cell =
            |(&(actual, predicted), &(rows, _))| report::Confusion { actual, predicted, rows };
        let bins = self.by_confidence().reliability(10);
        report::MethodResults {
            scores: self.scores(metrics),
            confusion: self.confusion.iter().map(cell).collect(),
            risk_coverage: self.ranking.curve(CURVE_POINTS),
            reliability: bins.iter().map(|bin| (bin.confidence, bin.accuracy)).collect(),
            correct: self
                .decided
                .iter()
                .zip(self.rows.labels())
                .map(|(class, label)| class == label)
                .collect(),
            ..Default::default()
        }
    }

    fn score(&self, metric: Metric) -> Option<f64> {
        match (metric, self.costs) {
            (Metric::Cost, Some(costs)) => {
                let cells = self
                    .confusion
                    .iter()
                    .map(|(&(label, class), (_, weight))| weight * costs.of(label, class));
                Some(cells.sum::<f64>() / self.rows.rows() as f64)
            }
            (Metric::Error | Metric::Cost, _) => {
                self.ranking.at_coverage(1.0).outcome.selective_error()
            }
            (Metric::BalancedAccuracy, _) => self.over_classes(|[right, actual, _]| right / actual),
            (Metric::MacroF1, _) => {
                self.over_classes(|[right, actual, decided]| 2.0 * right / (actual + decided))
            }
            (Metric::Auc, _) => self.rows.auc().map(|auc| auc.value),
            (Metric::LogLoss, _) => Some(self.rows.log_loss()),
            (Metric::Brier, _) => Some(self.rows.brier_score()),
            (Metric::Ece, _) => Some(self.by_confidence().ece()),
            (Metric::Aurc, _) => Some(self.ranking.aurc()),
        }
    }

    fn by_confidence(&self) -> &Ranking {
        self.by_confidence.as_ref().unwrap_or(&self.ranking)
    }

    /// The mean over classes of a function of their rows: decided rightly, true, and decided on.
    fn over_classes(&self, score: impl Fn([f64; 3]) -> f64) -> Option<f64> {
        let mut counts = vec![[0.0; 3]; self.rows.scores().classes()];
        for (&(actual, decided), &(_, weight)) in &self.confusion {
            counts[actual][0] += if actual == decided { weight } else { 0.0 };
            counts[actual][1] += weight;
            counts[decided][2] += weight;
        }
        mean(counts.into_iter().map(score))
    }
}

/// The mean of the values that are defined.
fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values
        .filter(|value| !value.is_nan())
        .fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
