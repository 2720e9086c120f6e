//! What a fitted learner implements.

use std::fmt::Debug;
use std::sync::Arc;

use decifuse_core::PartWriter;

use crate::{Error, Field};

/// The fitted members of one learner.
pub trait Model: Send + Sync {
    /// Overwrites `out`, which is `[members, rows, classes]`, with probabilities for `rows`: one or
    /// more rows of features in its learner's view, one after another. No row's output depends on
    /// another row.
    fn predict(&self, rows: &[f32], out: &mut [f32]);

    /// The number of members.
    fn members(&self) -> usize {
        1
    }
}

/// A model as a pool holds it.
pub(crate) trait SavedModel: Model + Debug {
    /// [`predict`](Model::predict), told what each column holds.
    fn predict_fields(&self, rows: &[f32], _fields: &[Field], out: &mut [f32]) {
        self.predict(rows, out);
    }

    /// Refuses a loaded model unless `predict` is safe on rows and classes of these widths.
    fn check(&self, columns: usize, classes: usize) -> Result<(), Error>;

    /// Appends its parts. `built_in::read_model` picks their reader by the name of the first.
    fn write(&self, parts: &mut PartWriter);

    /// Only these members: at least one, in ascending order. A model of one member gives `None`.
    fn narrowed(&self, _members: &[usize]) -> Option<Arc<dyn SavedModel>> {
        None
    }

    fn is_built_in(&self) -> bool {
        true
    }
}
