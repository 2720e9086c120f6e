//! What an experiment measured: the plain input of a report.

use decifuse_stats::Direction;
use serde::{Deserialize, Serialize};

/// Every method's outcome on every data set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// The report's heading.
    pub title: String,
    /// What was measured. Methods are ranked on the first. One named `error` fills `errors.csv`.
    pub metrics: Vec<MetricInfo>,
    /// What was compared, in the order in which tables show it.
    pub methods: Vec<MethodInfo>,
    /// Sentences for the reader, such as the protocol or a solver that stopped at its cap.
    pub notes: Vec<String>,
    /// What it was measured on.
    pub datasets: Vec<DatasetResults>,
}

/// A way to score a method.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetricInfo {
    /// The name in files and settings, such as `log-loss`.
    pub name: String,
    /// The name as it is written within a sentence, such as `log loss` or `AUC`.
    pub label: String,
    /// Whether lower or higher is better.
    pub direction: Direction,
    /// Whether its scores, which are fractions, are shown as percentages.
    pub percentage: bool,
}

/// One of the things compared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MethodInfo {
    /// A name that no other method has.
    pub name: String,
    /// What kind of thing it is.
    pub role: MethodRole,
}

/// A method's part in the experiment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MethodRole {
    /// One classifier of the pool.
    Member,
    /// A way to fuse the members.
    Combiner,
    /// What a combiner has to beat, such as `single-best`. The answer gives the margin over each.
    Baseline,
    /// A bound that looks at the true labels. It is shown, and never ranked.
    Oracle,
}

/// The outcomes on one data set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DatasetResults {
    /// A name that no other data set has.
    pub name: String,
    /// The number of rows.
    pub rows: usize,
    /// The number of features, which saved predictions do not tell.
    pub features: Option<usize>,
    /// The class names, which the confusion matrices index.
    pub classes: Vec<String>,
    /// The splits that the methods were tested on.
    pub splits: Vec<SplitSize>,
    /// An outcome for each of [`Results::methods`], in that order.
    pub outcomes: Vec<MethodResults>,
    /// The share of rows on which two members decide differently: a row and a column for each
    /// method whose role is [`MethodRole::Member`], in order. Empty if it was not measured.
    pub disagreement: Vec<Vec<f64>>,
}

/// The sizes of one split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SplitSize {
    /// The number of training rows.
    pub train: usize,
    /// The number of test rows.
    pub test: usize,
}

/// How one method did on one data set. All but `scores` may be left empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MethodResults {
    /// A score for each of [`Results::metrics`], on all test rows pooled; `None` if undefined.
    pub scores: Vec<Option<f64>>,
    /// The same for each split: `split_scores[split][metric]`.
    pub split_scores: Vec<Vec<Option<f64>>>,
    /// The cells of the confusion matrix that are not 0.
    pub confusion: Vec<Confusion>,
    /// A few points of (coverage, error among the accepted rows), by rising coverage.
    pub risk_coverage: Vec<(f64, f64)>,
    /// A point of (mean confidence, accuracy) for each bin that has rows, by rising confidence.
    pub reliability: Vec<(f64, f64)>,
    /// Whether each test row was decided rightly, for McNemar's test where there is one split.
    /// It is left out of `results.json`.
    #[serde(skip)]
    pub correct: Vec<bool>,
    /// What each reject rule did.
    pub rejections: Vec<Rejection>,
}

/// One cell of a confusion matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Confusion {
    /// The index of the true class.
    pub actual: usize,
    /// The index of the class decided on.
    pub predicted: usize,
    /// The number of test rows.
    pub rows: usize,
}

/// What a reject rule did on the test rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rejection {
    /// The rule, as the reader should see it.
    pub rule: String,
    /// The share of rows accepted.
    pub coverage: f64,
    /// The error among the accepted rows; `None` if there were none.
    pub selective_error: Option<f64>,
    /// Their mean cost, if there are costs.
    #[serde(default)]
    pub selective_cost: Option<f64>,
    /// What a guarantee is about: an error, a recall or a hit rate, of the worst class if each has its own.
    #[serde(default)]
    pub guaranteed: Option<f64>,
}

impl Results {
    /// The indices of the methods whose role passes the test.
    pub(crate) fn methods_where(&self, test: impl Fn(MethodRole) -> bool) -> Vec<usize> {
        (0..self.methods.len()).filter(|&method| test(self.methods[method].role)).collect()
    }
}

impl DatasetResults {
    /// A pooled score, if it is defined and finite.
    pub(crate) fn score(&self, method: usize, metric: usize) -> Option<f64> {
        self.outcomes[method].scores[metric].filter(|score| score.is_finite())
    }
}

impl MetricInfo {
    /// A score as tables show it, without its unit.
    pub(crate) fn number(&self, score: f64) -> String {
        if self.percentage { format!("{:.2}", 100.0 * score) } else { format!("{score:.4}") }
    }

    /// The label with its unit, to head a table or a column.
    pub(crate) fn heading(&self) -> String {
        let mut characters = self.label.chars();
        let initial: String = characters.next().into_iter().flat_map(char::to_uppercase).collect();
        format!("{initial}{}{}", characters.as_str(), if self.percentage { " (%)" } else { "" })
    }
}
