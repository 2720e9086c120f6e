//! What makes a [`Fuser`].

use crate::{Fuser, Reference, Result};

/// Whatever gives a [`Fuser`] from labelled profiles: a [`Method`](crate::Method), or your own.
///
/// ```
/// use decifuse_fusion::{Combiner, Error, Fit, Fuser, Profiles, Reference};
///
/// struct SumOfSquares;
///
/// impl Combiner for SumOfSquares {
///     fn combine(&self, profiles: &Profiles, supports: &mut [f32]) {
///         for member in 0..profiles.members() {
///             supports.iter_mut().zip(profiles.member(member)).for_each(|(sum, p)| *sum += p * p);
///         }
///     }
/// }
///
/// impl Fit for SumOfSquares {
///     fn name(&self) -> &str {
///         "sum-of-squares"
///     }
///
///     fn fit(&self, reference: &Reference) -> Result<Fuser, Error> {
///         let profiles = reference.profiles();
///         Fuser::from_combiner(self.name(), profiles.members(), profiles.classes(), Self)
///     }
/// }
/// ```
pub trait Fit: Send + Sync {
    /// What reports and errors call it.
    fn name(&self) -> &str;

    /// Learns from the reference rows.
    fn fit(&self, reference: &Reference) -> Result<Fuser>;

    /// Whether its result depends on the reference rows.
    fn needs_training(&self) -> bool {
        true
    }

    /// Whether it needs the samples' features, both to fit and to fuse.
    fn needs_features(&self) -> bool {
        false
    }
}
