//! The default pool, and how it adapts to the size of the data.
//!
//! Each learner has a budget of a few seconds of one core, set as a bound on the product that its
//! time grows with. Only boosting, the best on large data, goes on learning from every row.

use decifuse_core::{Note, NoteKind};

use super::Entry;
use crate::{
    Boosting, Cart, Criterion, Forest, Gaussian, Kernel, Knn, Logistic, Mlp, Size, Spec, Svm,
};

/// No budget leaves a learner fewer rows than this.
const MIN_SAMPLE: usize = 2_000;
/// One-against-one SVMs need a machine for each pair of classes.
const MAX_SVM_CLASSES: usize = 100;

/// The entries for data of this size, and what was changed to suit it.
pub(super) fn entries(size: Size) -> (Vec<Entry>, Vec<Note>) {
    let (columns, classes) = (size.columns as f64, size.classes as f64);
    let mut plan = Plan { size, entries: Vec::new(), changes: Vec::new() };
    let knn = Knn { k: vec![1, 3, 5, 7, 9] };
    plan.sampled("k-NN", [Spec::Knn(knn)], 1e6 / (columns + 8.0));
    plan.svms();
    let mlp = Mlp { hidden: vec![3, 5, 10, 15, 64], ..Mlp::default() };
    plan.sampled("the neural networks", [Spec::Mlp(mlp)], 3e6 / (columns + classes + 10.0));
    plan.sampled("the single trees", [Spec::Tree(paper_trees())], 2e7 / (columns * classes.sqrt()));
    let logistic = Spec::Logistic(Logistic::default());
    plan.sampled("logistic regression", [logistic], 2e8 / (columns * classes));
    plan.gaussian();
    plan.forests();
    plan.boosting();
    (plan.entries, plan.changes)
}

struct Plan {
    size: Size,
    entries: Vec<Entry>,
    changes: Vec<Note>,
}

impl Plan {
    fn svms(&mut self) {
        if self.size.classes > MAX_SVM_CLASSES {
            return self.changed(format!("leaves out the SVMs beyond {MAX_SVM_CLASSES} classes"));
        }
        let (columns, classes) = (self.size.columns as f64, self.size.classes as f64);
        let kernel_rows = 20_000.0 / (columns / 20.0).max(1.0).sqrt();
        let linear = Spec::Svm(Svm::new(Kernel::Linear, [1.0]));
        self.sampled("the linear SVM", [linear], kernel_rows.max(4e6 / (columns * classes)));
        let kernels = [Svm::new(Kernel::Poly, [1.0]), Svm::new(Kernel::Rbf, [1.0, 10.0])];
        self.sampled("the kernel SVMs", kernels.map(Spec::Svm), kernel_rows);
    }

    fn gaussian(&mut self) {
        let naive = self.size.columns as f64 * (self.size.classes as f64).sqrt() > 400.0;
        if naive {
            self.changed("makes `gaussian` treat the features as independent".into());
        }
        self.entries.push(Spec::Gaussian(Gaussian { naive, ..Gaussian::default() }).into());
    }

    fn forests(&mut self) {
        let mut forest = Forest::default();
        if let Some(rows) = self.sample(250_000.0 / (self.size.columns as f64).max(20.0).sqrt()) {
            (forest.row_share, forest.min_leaf) = (rows as f64 / self.size.rows as f64, 3);
            self.changed(format!(
                "grows each tree of the forests on {rows} rows, 3 or more a leaf"
            ));
        }
        let extra_trees = Forest { random_cuts: true, ..forest };
        self.entries.extend([forest, extra_trees].map(|forest| Spec::Forest(forest).into()));
    }

    fn boosting(&mut self) {
        let Size { rows, columns, classes } = self.size;
        let mut boosting = Boosting::default();
        if rows / classes > 25_000 {
            boosting.max_leaves = 127;
            self.changed(format!("gives boosting {} leaves a tree", boosting.max_leaves));
        }
        if columns > 200 {
            boosting.bins = 32;
            self.changed(format!("gives boosting {} bins a feature", boosting.bins));
        }
        // The scores of every row for every class must fit in memory.
        let most_rows = 5e7 / classes as f64;
        let trees = if classes == 2 { 1.0 } else { classes as f64 };
        let round = trees * (rows as f64).min(most_rows) * (columns as f64 + 20.0);
        let affordable = (3e9 / round).max(60.0) as usize / 10 * 10;
        if affordable < boosting.max_rounds {
            boosting.max_rounds = affordable;
            boosting.learning_rate = if affordable < 200 { 0.25 } else { boosting.learning_rate };
            let rate = boosting.learning_rate;
            self.changed(format!(
                "gives boosting at most {affordable} rounds, at a rate of {rate}"
            ));
        }
        self.sampled("boosting", [Spec::Boosting(boosting)], most_rows);
    }

    /// Adds learners that see about `budget` rows at most.
    fn sampled(&mut self, what: &str, specs: impl IntoIterator<Item = Spec>, budget: f64) {
        let entries = specs.into_iter().map(Entry::from);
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
        self.changes.push(Note::new(
            NoteKind::Sizing,
            format!("at this size, the pool `standard` {change}"),
        ));
    }
}

pub(super) fn paper_trees() -> Cart {
    Cart { criterion: vec![Criterion::Gini, Criterion::Entropy], depth: vec![4, 8], min_leaf: 5 }
}
