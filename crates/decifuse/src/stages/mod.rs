//! The steps of the one fit, for callers whose members are fitted elsewhere or who try many combiners
//! on the same members.
//!
//! 1. [`EnsembleParams::plan`](crate::EnsembleParams::plan) merges the copies among the [`Rows`], and
//!    parts them into folds and calibration rows.
//! 2. A [`Fitting`] gets held-out [`Evidence`] from our pool, from [`Supplied`] members, or from both.
//! 3. [`EnsembleParams::cross_fit`](crate::EnsembleParams::cross_fit) learns a [`Decider`] from it.
//! 4. [`CrossFitted::tune`] fits the reject rule.

mod cells;
mod copies;
mod decider;
mod encoded;
mod evidence;
mod fitting;
mod plan;
mod rows;
mod screening;
mod supplied;
mod trainer;
mod unfamiliar;

pub use decider::{CrossFitted, Decider};
pub use evidence::Evidence;
pub use fitting::{Fitting, TrainingData};
pub use plan::Plan;
pub use rows::Rows;
pub use supplied::Supplied;
pub(crate) use {cells::Cells, encoded::Encoded, rows::FOLDS, unfamiliar::views};
