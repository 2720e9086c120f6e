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

mod bagging;
mod built_in;
mod error;
mod features;
mod fitted;
mod gaussian;
mod knn;
mod learner;
mod logistic;
mod mlp;
mod model;
mod pool;
mod seen_classes;
mod settings;
mod softmax;
mod svm;
mod training;
mod trees;

pub use bagging::Bagging;
pub use built_in::Spec;
pub use decifuse_core::{Note, NoteKind, Progress, Stopped};
pub use decifuse_numeric::Seed;
pub use error::Error;
pub use features::{Features, View};
pub use fitted::Fitted;
pub use gaussian::Gaussian;
pub use knn::{Knn, LinfaKnn};
pub use learner::Learner;
pub use logistic::Logistic;
pub use mlp::Mlp;
pub use model::Model;
pub use ndarray;
pub use pool::{ColumnRef, Entry, FittedPool, Pool};
pub use svm::{Kernel, LinfaSvm, Svm};
pub use training::{Size, TrainingSet};
pub use trees::{Boosting, Cart, Criterion, Forest, LinfaTree};
