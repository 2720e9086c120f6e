//! The steps of a fit, for callers who run them apart: an experiment that caches profiles, or a
//! program whose members are fitted elsewhere.
//!
//! 1. [`EnsembleParams::set_aside`](crate::EnsembleParams::set_aside) takes calibration [`Rows`].
//! 2. A [`Trainer`] fits the pool on [`Rows::folds`], which gives [`Evidence`].
//! 3. [`EnsembleParams::rehearse`](crate::EnsembleParams::rehearse) learns a [`Decider`] from it.
//! 4. [`CrossFitted::gate`] fits the reject rule.

mod decider;
mod evidence;
mod members;
mod rows;

pub use decider::{CrossFitted, Decider};
pub use evidence::Evidence;
pub use members::{Members, Trainer};
pub use rows::Rows;
