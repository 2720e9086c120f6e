//! What a base classifier implements.

use decifuse_numeric::Seed;

use crate::{Error, Fitted, Size, TrainingSet, View};

/// Settings that can be fitted. One learner may yield several members that share their work.
///
/// ```
/// use decifuse_learners::{Error, Fitted, Learner, Model, Pool, Seed, TrainingSet};
///
/// struct Prior;
/// struct Shares(Vec<f32>);
///
/// impl Learner for Prior {
///     fn members(&self) -> Vec<String> {
///         vec!["prior".into()]
///     }
///
///     fn fit(&self, training: &TrainingSet, _: Seed) -> Result<Fitted, Error> {
///         let mut shares = vec![0.0; training.classes()];
///         for &label in training.labels() {
///             shares[label] += 1.0 / training.rows() as f32;
///         }
///         Ok(Fitted::new(Shares(shares)))
///     }
/// }
///
/// impl Model for Shares {
///     fn predict(&self, _rows: &[f32], out: &mut [f32]) {
///         out.chunks_mut(self.0.len()).for_each(|row| row.copy_from_slice(&self.0));
///     }
/// }
///
/// let pool = Pool::paper().with_learner(Prior);
/// assert!(pool.members().contains(&"prior".to_owned()));
/// ```
pub trait Learner: Send + Sync {
    /// The names of the members that a fit yields, in order.
    fn members(&self) -> Vec<String>;

    /// Fits every member. All randomness comes from `seed`.
    fn fit(&self, training: &TrainingSet, seed: Seed) -> Result<Fitted, Error>;

    /// The form in which it reads features, both to fit and to predict.
    fn view(&self) -> View {
        View::Dense
    }

    /// Refuses settings that are invalid, or that cannot finish on data of this size.
    fn check(&self, _size: Size) -> Result<(), Error> {
        Ok(())
    }

    /// A learner that fits only these members (ascending indices), each exactly as this one would.
    /// With `None`, all are fitted and the others dropped.
    fn narrowed(&self, _members: &[usize]) -> Option<Box<dyn Learner>> {
        None
    }
}
