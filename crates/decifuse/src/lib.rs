//! Fuse classifiers into one decision, with calibrated confidence and a reject option.
//!
//! An [`Ensemble`] is the whole pipeline: encoded features, a pool of members, a combiner, a
//! confidence and a reject rule. It is fitted on a table, an array, or the saved predictions of
//! models that you trained yourself, and its defaults need no choices.
//!
//! ```
//! use decifuse::ndarray::{Array2, array};
//! use decifuse::{Ensemble, Rule};
//!
//! let features = Array2::from_shape_fn((60, 2), |(row, column)| (row + 3 * column) as f64);
//! let labels = (0..60).map(|row| if row < 30 { "low" } else { "high" });
//! let model = Ensemble::params().rule(Rule::Threshold(0.8)).fit_array(features.view(), labels)?;
//!
//! let model = Ensemble::from_bytes(&model.to_bytes()?)?;
//! let predictions = model.predict_array(array![[2.0, 5.0], [55.0, 58.0]].view())?;
//! let answers: Vec<_> = predictions.decisions.iter().map(|&each| model.label(each)).collect();
//! assert_eq!(answers, [Some("low"), Some("high")]);
//! # Ok::<(), decifuse::Error>(())
//! ```
//!
//! Each layer is a crate that stands alone, and is re-exported here.

mod assess;
mod audit;
mod ensemble;
mod error;
mod estimator;
mod file;
mod fit;
mod labelled;
mod new_rows;
mod overview;
mod params;
mod refusal;
mod retune;
mod seen;
pub mod settings;
pub mod stages;
mod summary;
mod weaknesses;
pub mod wording;

pub use decifuse_core::{Note, NoteKind, Progress, Stopped};
pub use decifuse_data::{self as data, Classes, Dataset, ReadOptions, Table};
pub use decifuse_fusion::{self as fusion, Method, Profiles, Selection};
pub use decifuse_learners::{self as learners, Pool};
pub use decifuse_numeric::{Seed, argmax};
pub use decifuse_reject::{self as reject, Confidence, Costs, Decision, Policy, Predictions, Rule};
pub use decifuse_stats as stats;
pub use ndarray;

pub use assess::{Assessment, Assessor, Importance, Shift};
pub use audit::audit;
pub use ensemble::{Ensemble, Explanation};
pub use error::{Error, FileError, Result};
pub use estimator::Estimator;
pub use labelled::LabelledProfiles;
pub use new_rows::NewRows;
pub use params::EnsembleParams;
pub use settings::{CostOptions, RejectOptions, Settings, Threshold};
pub use summary::{MemberSummary, Repeats, Summary};
