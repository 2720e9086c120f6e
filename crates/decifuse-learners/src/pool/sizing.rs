//! Fits each learner's settings to the size of the data.
//!
//! Each learner has a budget, set as a bound on the product that its time or its model grows with.

use decifuse_core::{Note, NoteKind};
use serde::{Deserialize, Serialize};

use super::Entry;
use crate::folding::{MOST_FOLDS, MOST_ROWS_FOR_EVERY_FOLD};
use crate::{
    Additive, Boosting, Cart, Criterion, Forest, Gaussian, Kernel, Knn, Logistic, Mlp, Network,
    Size, Spec, Svm,
};

/// No budget leaves a learner fewer rows than this.
const MIN_SAMPLE: usize = 2_000;
/// One-against-one SVMs need a machine for each pair of classes.
const MAX_SVM_CLASSES: usize = 100;
/// The leaves in all of one booster's trees, which take 14 bytes each.
const LEAVES: f64 = 400_000.0;
/// The rows that all of its trees pass over.
const TREE_ROWS: f64 = 4e8;
/// What a learning rate times the rounds must come to, for most fits to end before their cap.
const REACH: f64 = 24.0;

/// The pools whose settings follow the size of the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Effort {
    /// `quick`.
    Quick,
    /// `standard`.
    Standard,
    /// `thorough`.
    Thorough,
}

/// The entries so far, and what was changed to suit them.
pub(super) struct Sizing {
    effort: Effort,
    size: Size,
    pub entries: Vec<Entry>,
    pub changes: Vec<Note>,
}

impl Sizing {
    pub fn new(effort: Effort, size: Size) -> Self {
        Self { effort, size, entries: Vec::new(), changes: Vec::new() }
    }

    /// The learners that need dense features, which are at their best on small and on clean tables.
    pub fn dense_learners(&mut self) {
        let (columns, classes) = (self.size.columns as f64, self.size.classes as f64);
        self.sampled("k-NN", [Spec::Knn(Knn { k: vec![1, 3, 5, 7, 9] })], 1e6 / (columns + 8.0));
        self.svms();
        let mlp = Mlp { hidden: vec![3, 5, 10, 15, 64], ..Mlp::default() };
        self.sampled("the small networks", [Spec::Mlp(mlp)], 3e6 / (columns + classes + 10.0));
        self.sampled(
            "the single trees",
            [Spec::Tree(paper_trees())],
            5e6 / (columns * classes.sqrt()),
        );
        self.sampled(
            "logistic regression",
            [Spec::Logistic(Logistic::default())],
            2e7 / (columns * classes),
        );
        let naive = columns * classes.sqrt() > 400.0;
        if naive {
            self.changed("makes `gaussian` treat the features as independent".into());
        }
        self.sampled(
            "`gaussian`",
            [Spec::Gaussian(Gaussian { naive, ..Gaussian::default() })],
            1e7 / columns,
        );
        self.forests();
    }

    fn svms(&mut self) {
        if self.size.classes > MAX_SVM_CLASSES {
            return self.changed(format!("leaves out the SVMs beyond {MAX_SVM_CLASSES} classes"));
        }
        let (columns, classes) = (self.size.columns as f64, self.size.classes as f64);
        // A machine sees two classes' rows, so more classes make each one quicker.
        let kernel_rows = (5_000.0 * classes).min(20_000.0) / (columns / 20.0).max(1.0).sqrt();
        let linear = Spec::Svm(Svm::new(Kernel::Linear, [1.0]));
        self.sampled("the linear SVM", [linear], kernel_rows.max(2e6 / (columns * classes)));
        let kernels = [Svm::new(Kernel::Poly, [1.0]), Svm::new(Kernel::Rbf, [1.0, 10.0])];
        self.sampled("the kernel SVMs", kernels.map(Spec::Svm), kernel_rows);
    }

    fn forests(&mut self) {
        let (columns, mut forest) = (self.size.columns as f64, Forest::default());
        let most_rows = 1e7 / columns;
        // A forest has a leaf for every few rows that are hard to tell apart.
        let rows = self.sample(most_rows).unwrap_or(self.size.rows);
        if let Some(drawn) =
            self.sample(70_000.0 / columns.max(20.0).sqrt()).filter(|&drawn| drawn < rows)
        {
            (forest.row_share, forest.min_leaf) = (drawn as f64 / rows as f64, 3);
            self.changed(format!(
                "grows each tree of the forests on {drawn} rows, 3 or more a leaf"
            ));
        }
        let extra_trees = Forest { random_cuts: true, ..forest };
        self.sampled("the forests", [forest, extra_trees].map(Spec::Forest), most_rows);
    }

    pub fn boosting(&mut self, name: &str, usual: Boosting) {
        let Size { rows, columns, classes } = self.size;
        // The scores of every row for every class must fit in memory.
        let most_rows = 2e7 / classes as f64;
        let folds = if rows > MOST_ROWS_FOR_EVERY_FOLD { 1 } else { MOST_FOLDS };
        let (rows, trees) = ((rows as f64).min(most_rows), (folds * scored(classes)) as f64);
        let mut sized = usual.clone();
        sized.max_leaves = match rows as usize / classes {
            100_000.. => 4 * usual.max_leaves,
            25_000.. => 2 * usual.max_leaves,
            _ if classes > 4 => usual.max_leaves.min(32),
            _ => usual.max_leaves,
        };
        // Among many classes, most rows have nothing to teach any one of them.
        sized.row_share =
            usual.row_share.min((2.0 / classes as f64).min(100_000.0 / rows).max(0.1));
        sized.tree_feature_share = usual.tree_feature_share.min(100.0 / columns as f64);
        sized.bins = if columns > 400 { 64 } else { usual.bins };
        // Crosses take a byte of memory for each row, and their statistics one for each tree of a round.
        sized.crosses = usual.crosses.min((4e7_f64 / (rows * (trees / 2.0 + 2.0))).sqrt() as usize);
        let allowance = if self.effort == Effort::Thorough { 3.0 } else { 1.0 };
        let leaves =
            (sized.max_leaves as f64).min(rows * sized.row_share / (2 * sized.min_leaf) as f64);
        let affordable = (LEAVES / leaves).min(TREE_ROWS / rows) * allowance / trees;
        sized.max_rounds = usual.max_rounds.min((affordable as usize).max(20));
        sized.learning_rate = (REACH / sized.max_rounds as f64).clamp(usual.learning_rate, 0.3);
        if (Boosting { max_rounds: usual.max_rounds, ..sized }) != usual {
            let Boosting { max_rounds, max_leaves, learning_rate, .. } = sized;
            self.changed(format!("gives `{name}` up to {max_rounds} rounds of {max_leaves} leaves, at a rate of {learning_rate:.2}"));
        }
        self.named(name, Spec::Boosting(sized), most_rows);
    }

    pub fn additive(&mut self) {
        let budget =
            (5e7 / self.size.columns as f64).min(1e6 / (scored(self.size.classes) + 3) as f64);
        self.named("additive", Spec::Additive(Additive::default()), budget);
    }

    pub fn network(&mut self, name: &str, usual: Network) {
        let Size { rows, columns, .. } = self.size;
        let hidden = if columns > 400 { usual.hidden / 2 } else { usual.hidden };
        // Many steps would shrink the weights to nothing.
        let weight_decay = usual.weight_decay * (10_000.0 / rows as f64).min(1.0);
        let max_epochs = (20_000_000 / rows.max(1)).clamp(10, usual.max_epochs);
        self.named(
            name,
            Spec::Network(Network { hidden, weight_decay, max_epochs, ..usual }),
            f64::MAX,
        );
    }

    fn named(&mut self, name: &str, spec: Spec, budget: f64) {
        self.sampled(&format!("`{name}`"), [Entry::from(spec).named(name)], budget);
    }

    /// Adds learners that see about `budget` rows at most.
    fn sampled(
        &mut self,
        what: &str,
        entries: impl IntoIterator<Item = impl Into<Entry>>,
        budget: f64,
    ) {
        let entries = entries.into_iter().map(Into::into);
        match self.sample(budget) {
            Some(rows) => {
                self.entries.extend(entries.map(|entry| entry.max_rows(rows)));
                self.changed(format!("fits {what} on a sample of {rows} rows"));
            }
            None => self.entries.extend(entries),
        }
    }

    /// A round number of rows within the budget, unless all rows are.
    fn sample(&self, budget: f64) -> Option<usize> {
        Some((budget as usize / 1000 * 1000).max(MIN_SAMPLE)).filter(|&rows| rows < self.size.rows)
    }

    fn changed(&mut self, change: String) {
        self.changes.push(Note::new(NoteKind::Sizing, format!("at this size, the pool {change}")));
    }
}

/// The classes that need a score of their own.
fn scored(classes: usize) -> usize {
    if classes == 2 { 1 } else { classes }
}

pub(super) fn paper_trees() -> Cart {
    Cart { criterion: vec![Criterion::Gini, Criterion::Entropy], depth: vec![4, 8], min_leaf: 5 }
}
