//! The pools that have names.

use std::str::FromStr;

use decifuse_core::UnknownName;

use super::Pool;
use super::sizing::{Effort, paper_trees};
use crate::{Entry, Error, Kernel, Knn, LinfaKnn, LinfaSvm, LinfaTree, Mlp, Scaling, Spec, Svm};

impl Pool {
    /// The names that `parse` knows.
    pub const NAMES: [&str; 5] = ["quick", "standard", "thorough", "paper", "linfa"];

    /// The default pool. It adapts to the size of the data: see [`resolve`](Self::resolve).
    pub fn standard() -> Self {
        Self { standard: true, base: None, entries: Vec::new() }
    }

    /// A few members that fit in a fraction of the time of [`standard`](Self::standard).
    pub fn quick() -> Self {
        Self { standard: false, base: Some(Effort::Quick), entries: Vec::new() }
    }

    /// More members, and slower ones, than [`standard`](Self::standard) has.
    pub fn thorough() -> Self {
        Self { base: Some(Effort::Thorough), ..Self::quick() }
    }

    /// The paper's sixteen members: four each of k-NN, SVM, neural network and tree.
    pub fn paper() -> Self {
        sixteen(Spec::Knn, Spec::Svm, Spec::Tree)
    }

    /// The pool `paper`, with its search from linfa-nn, SVMs from linfa-svm and trees from linfa-trees.
    pub fn linfa() -> Self {
        sixteen(
            |knn| Spec::LinfaKnn(LinfaKnn(knn)),
            |svm| Spec::LinfaSvm(LinfaSvm(svm)),
            |tree| Spec::LinfaTree(LinfaTree(tree)),
        )
    }
}

/// The paper's members, on the paper's standardised features.
fn sixteen(knn: fn(Knn) -> Spec, svm: fn(Svm) -> Spec, tree: fn(crate::Cart) -> Spec) -> Pool {
    let specs = [
        knn(Knn { k: vec![3, 5, 7, 9] }),
        svm(Svm::new(Kernel::Linear, [1.0])),
        svm(Svm::new(Kernel::Poly, [1.0])),
        svm(Svm::new(Kernel::Rbf, [1.0, 10.0])),
        Spec::Mlp(Mlp { hidden: vec![3, 5, 10, 15], ..Mlp::default() }),
        tree(paper_trees()),
    ];
    Pool::new(specs.map(|spec| Entry::from(spec).scaled(Scaling::Standard)))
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
            "quick" => Ok(Self::quick()),
            "standard" => Ok(Self::standard()),
            "thorough" => Ok(Self::thorough()),
            "paper" => Ok(Self::paper()),
            "linfa" => Ok(Self::linfa()),
            _ => Err(Error::UnknownPool(UnknownName::new("pool", name, &Self::NAMES))),
        }
    }
}
