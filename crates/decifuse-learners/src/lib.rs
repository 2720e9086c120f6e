//! Base classifiers and pools: arrays in, class probabilities out.
//!
//! ```
//! use decifuse_learners::{Pool, Seed, TrainingSet, ndarray::array};
//!
//! let features: Vec<f32> = (0..40).map(|row| row as f32 / 10.0 - 2.0).collect();
//! let labels: Vec<usize> = (0..40).map(|row| row / 20).collect();
//! let training = TrainingSet::from_slice(&features, 1, &labels, 2)?;
//!
//! let (pool, _changes) = Pool::standard().resolve(training.size())?;
//! let fitted = pool.fit(&training, Seed::new(0))?;
//! let profiles = fitted.predict(array![[-1.5], [1.5]].view())?;
//! assert_eq!(profiles.dim(), (pool.members().len(), 2, 2));
//! # Ok::<(), decifuse_learners::Error>(())
//! ```

mod additive;
mod bagging;
mod boosting;
mod built_in;
mod counts;
mod curve;
mod error;
mod features;
mod fitted;
mod folding;
mod gaussian;
mod knn;
mod learner;
mod logistic;
mod mlp;
mod model;
mod network;
mod pool;
mod robust;
mod seen_classes;
mod settings;
mod softmax;
mod sparse;
mod svm;
mod training;
mod trees;

pub use additive::Additive;
pub use bagging::Bagging;
pub use boosting::Boosting;
pub use built_in::Spec;
pub use decifuse_core::{Note, NoteKind, Progress, Stopped};
pub use decifuse_numeric::Seed;
pub use error::Error;
pub use features::{Features, Field, View};
pub use fitted::Fitted;
pub use gaussian::Gaussian;
pub use knn::{Knn, LinfaKnn};
pub use learner::Learner;
pub use logistic::Logistic;
pub use mlp::Mlp;
pub use model::Model;
pub use ndarray;
pub use network::Network;
pub use pool::{ColumnRef, Effort, Entry, FittedPool, Pool, Scaling};
pub use svm::{Kernel, LinfaSvm, Svm};
pub use training::{Size, TrainingSet};
pub use trees::{Cart, Criterion, Forest, LinfaTree};
