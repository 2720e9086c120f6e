//! Statistical comparison of methods, with critical-difference diagrams.
//!
//! ```
//! use decifuse_stats::{Comparison, Direction, Options, ScoreTable};
//!
//! let datasets = (1..=10).map(|number| format!("set {number}"));
//! let errors = [0.10, 0.12, 0.20].repeat(10);
//! let scores = ScoreTable::new(["sum", "vote", "tree"], datasets, errors, Direction::LowerIsBetter)?;
//!
//! let comparison = Comparison::new(&scores, &Options::default())?;
//! assert!(comparison.differ("sum", "tree")?);
//! assert!(!comparison.differ("sum", "vote")?);
//! println!("{}", comparison.conclusions().join(" "));
//! assert!(comparison.diagram().starts_with("<svg"));
//! # Ok::<(), decifuse_stats::Error>(())
//! ```
//!
//! [`Comparison`] runs the whole procedure of Demšar (2006), "Statistical comparisons of
//! classifiers over multiple data sets". Each test is also a function of its own.

mod bayesian;
mod comparison;
mod conclusions;
mod diagram;
mod error;
mod friedman;
mod groups;
mod margin;
mod normal;
mod post_hoc;
mod ranks;
mod scores;
mod wilcoxon;

// Shared with decifuse-report, so that its figures and sentences match; not a stable interface.
#[doc(hidden)]
pub mod svg;
#[doc(hidden)]
pub mod wording;

pub use bayesian::{Posterior, bayesian_signed_rank};
pub use comparison::{BayesianPair, Comparison, Options};
pub use error::Error;
pub use friedman::{Test, friedman, iman_davenport};
pub use margin::{Margin, corrected_t_test, mcnemar, paired_t_test};
pub use post_hoc::{Nemenyi, Pair, PostHoc, holm};
pub use ranks::Direction;
pub use scores::ScoreTable;
pub use wilcoxon::wilcoxon;
