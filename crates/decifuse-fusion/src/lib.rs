//! Combine the probabilities of several classifiers into one decision.
//!
//! The classifiers are the *members*, and what they all say about one sample is its *profile*. A
//! [`Method`] gives a [`Fuser`], which turns [`Profiles`] into probabilities or labels.
//!
//! ```
//! use decifuse_fusion::{Fit, Method, Profiles, Reference};
//!
//! // Two members' probabilities for three samples of two classes.
//! let cautious = [0.55, 0.45, 0.4, 0.6, 0.45, 0.55];
//! let rash = [0.05, 0.95, 0.1, 0.9, 0.99, 0.01];
//! let profiles = Profiles::new([&cautious[..], &rash[..]], 2)?;
//!
//! let mut labels = [0; 3];
//! Method::Sum.fixed(2, 2)?.labels(&profiles, &mut labels)?;
//! assert_eq!(labels, [1, 1, 0]);
//!
//! // Given the true labels, a trained method learns which member to trust.
//! let fuser = "single-best".parse::<Method>()?.fit(&Reference::new(&profiles, &[0, 1, 1])?)?;
//! assert_eq!(fuser.weights(), [1.0, 0.0]);
//! # Ok::<(), decifuse_fusion::Error>(())
//! ```

mod batch;
mod combiners;
mod custom;
mod dynamic;
mod error;
mod fit;
mod fuser;
mod kernel;
mod method;
mod profiles;
mod reference;
mod scorer;
mod selection;
mod skipping;
mod stored;
mod values;

pub use decifuse_numeric::Seed;
pub use decifuse_numeric::probability::Fault;
pub use ndarray;

pub use batch::Batch;
pub use combiners::greedy::Greedy;
pub use combiners::mcv::{Mcv, Reading};
pub use combiners::stacking::Stacking;
pub use combiners::weighted::Weights;
pub use custom::{Combiner, Selector};
pub use dynamic::{Dynamic, Voting};
pub use error::Error;
pub use fit::Fit;
pub use fuser::Fuser;
pub use method::Method;
pub use profiles::Profiles;
pub use reference::Reference;
pub use scorer::Firings;
pub use selection::{Diversity, Selection, oracle};
pub use values::Values;

use error::Result;
