//! Decision trees and forests, all on one [`Tree`](tree::Tree).

mod best_cuts;
mod bins;
mod cart;
mod dense_boosting;
mod forest;
mod grower;

mod linfa;

mod random_cuts;
mod splitter;
mod tree;

pub(crate) use bins::Bins;
pub use cart::Cart;
pub(crate) use cart::CartModel;
pub(crate) use dense_boosting::DenseBoostingModel;
pub use forest::Forest;
pub(crate) use forest::ForestModel;
pub use splitter::Criterion;

pub use self::linfa::LinfaTree;
