//! The pools that have names.

use std::str::FromStr;

use decifuse_core::UnknownName;

use super::Pool;
use super::standard::paper_trees;
use crate::{Error, Kernel, Knn, LinfaKnn, LinfaSvm, LinfaTree, Mlp, Spec, Svm};

impl Pool {
    /// The names that `parse` knows.
    pub const NAMES: [&str; 3] = ["standard", "paper", "linfa"];

    /// The default pool. It adapts to the size of the data: see [`resolve`](Self::resolve).
    pub fn standard() -> Self {
        Self { standard: true, entries: Vec::new() }
    }

    /// The paper's sixteen members: four each of k-NN, SVM, neural network and tree.
    pub fn paper() -> Self {
        before_the_trees(Spec::Knn, Spec::Svm).with(Spec::Tree(paper_trees()))
    }

    /// The pool `paper`, with its search from linfa-nn, SVMs from linfa-svm and trees from linfa-trees.
    pub fn linfa() -> Self {
        before_the_trees(|knn| Spec::LinfaKnn(LinfaKnn(knn)), |svm| Spec::LinfaSvm(LinfaSvm(svm)))
            .with(Spec::LinfaTree(LinfaTree(paper_trees())))
    }
}

/// The paper's first twelve members.
fn before_the_trees(knn: fn(Knn) -> Spec, svm: fn(Svm) -> Spec) -> Pool {
    Pool::new([
        knn(Knn { k: vec![3, 5, 7, 9] }),
        svm(Svm::new(Kernel::Linear, [1.0])),
        svm(Svm::new(Kernel::Poly, [1.0])),
        svm(Svm::new(Kernel::Rbf, [1.0, 10.0])),
        Spec::Mlp(Mlp { hidden: vec![3, 5, 10, 15], ..Mlp::default() }),
    ])
}

impl Default for Pool {
    fn default() -> Self {
        Self::standard()
    }
}

impl FromStr for Pool {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "standard" => Ok(Self::standard()),
            "paper" => Ok(Self::paper()),
            "linfa" => Ok(Self::linfa()),
            _ => Err(Error::UnknownPool(UnknownName::new("pool", name, &Self::NAMES))),
        }
    }
}
