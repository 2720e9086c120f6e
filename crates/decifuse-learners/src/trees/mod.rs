//! Decision trees, forests and gradient boosting, all on one [`Tree`](tree::Tree).

mod best_cuts;
mod bins;
mod boosting;
mod boosting_settings;
mod cart;
mod forest;
mod grower;
mod histogram;
mod linfa;
mod newton;
mod random_cuts;
mod splitter;
mod tree;

pub(crate) use boosting::BoostingModel;
pub use boosting_settings::Boosting;
pub use cart::Cart;
pub(crate) use cart::CartModel;
pub use forest::Forest;
pub(crate) use forest::ForestModel;
pub use splitter::Criterion;

pub use self::linfa::LinfaTree;
