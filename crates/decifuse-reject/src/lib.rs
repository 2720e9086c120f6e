//! Calibrated confidence and reject rules for any classifier.
//!
//! A [`Confidence`] turns a model's [`Scores`] into probabilities that mean what they say, and a
//! [`Rule`] chooses which decisions to stand by. Both learn from rows that the model has not seen.
//! [`Costs`] move the decision, a [`Familiarity`] check marks rows unlike the training data, and a
//! [`Tally`] says how it all went.
//!
//! ```
//! use decifuse_reject::{Confidence, Rule, Scores};
//!
//! let held_out = Scores::from_slice(&[0.9, 0.1, 0.8, 0.2, 0.45, 0.55, 0.2, 0.8], 2)?;
//! let labels = [0, 0, 0, 1];
//! let calibrator = Confidence::default().fit(&held_out, &labels)?;
//! let policy = Rule::Coverage(0.75).fit(&calibrator.calibrate(&held_out)?, &labels)?;
//!
//! let new = calibrator.calibrate(&Scores::from_slice(&[0.05, 0.95, 0.5, 0.5], 2)?)?;
//! let answers: Vec<_> = new.iter().map(|row| policy.decide(row).answer()).collect();
//! assert_eq!(answers, [Some(1), None]);
//! # Ok::<(), decifuse_reject::Error>(())
//! ```

mod confidence;
mod costs;
mod error;
mod estimate;
mod familiarity;
mod held_out;
mod metrics;
mod policy;
mod promise;
mod ranking;
mod rule;
mod scores;
mod shortfall;
mod tally;

pub use confidence::{Calibrator, Confidence};
pub use costs::Costs;
pub use error::{Error, Result};
pub use estimate::{Estimate, Mean};
pub use familiarity::{ColumnKind, Drift, Familiarity};
pub use held_out::HeldOut;
pub use metrics::{brier_score, log_loss};
pub use ndarray;
pub use policy::{Acceptance, Decision, Policy, Predictions, RowFacts};
pub use promise::Promise;
pub use ranking::{Outcome, Ranking, ReliabilityBin, RiskPoint};
pub use rule::{Rule, Tuned};
pub use scores::Scores;
pub use shortfall::{Limit, RecallShortfall, Shortfall};
pub use tally::{ClassFigures, Figures, Tally};
