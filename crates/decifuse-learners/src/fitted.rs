//! What a learner's fit returns.

use std::fmt;
use std::sync::Arc;

use decifuse_core::{PartError, PartWriter};
use decifuse_numeric::pick;

use crate::Model;
use crate::error::{Error, sound};
use crate::model::SavedModel;
use crate::training::pick_columns;

/// A learner's fitted members, with anything that the user should know about the fit.
#[derive(Debug)]
pub struct Fitted {
    pub(crate) model: Average,
    pub(crate) notes: Vec<(usize, String)>,
}

impl Fitted {
    /// Wraps a model of your own. Its output is checked to be probabilities; it cannot be saved.
    pub fn new(model: impl Model + 'static) -> Self {
        Self::saved(Own { kept: (0..model.members()).collect(), model: Arc::new(model) })
    }

    pub(crate) fn saved(model: impl SavedModel + 'static) -> Self {
        let terms = vec![Term { columns: None, model: Arc::new(model) }];
        Self { model: Average { terms, raw_columns: None }, notes: Vec::new() }
    }

    /// Adds a note on the member with this index. The pool puts the member's name before it.
    #[must_use]
    pub fn with_note(mut self, member: usize, note: impl Into<String>) -> Self {
        self.notes.push((member, note.into()));
        self
    }

    /// Makes a model that was fitted on these columns read them from whole rows.
    pub(crate) fn reading(mut self, columns: &[usize]) -> Self {
        for term in &mut self.model.terms {
            let inner = term.columns.as_ref();
            term.columns =
                Some(inner.map_or_else(|| columns.to_vec(), |inner| pick(columns, inner)));
        }
        self
    }

    pub(crate) fn narrow(&mut self, members: &[usize]) {
        self.notes = (self.notes.drain(..))
            .filter_map(|(member, note)| Some((members.binary_search(&member).ok()?, note)))
            .collect();
        self.model.narrow(members);
    }
}

/// The mean of one or more models with the same members, each reading its own columns.
///
/// A plain model, a choice of columns and a bag all take this one flat form, so a file cannot nest.
#[derive(Clone, Debug)]
pub(crate) struct Average {
    pub terms: Vec<Term>,
    /// The number of raw columns, if it reads the raw view.
    pub raw_columns: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub columns: Option<Vec<usize>>,
    pub model: Arc<dyn SavedModel>,
}

/// A user's model, narrowed by dropping some of its output.
#[derive(Clone)]
struct Own {
    model: Arc<dyn Model>,
    kept: Vec<usize>,
}

impl Average {
    /// The mean of the terms of all of these.
    pub(crate) fn of(models: impl IntoIterator<Item = Self>) -> Self {
        Self {
            terms: models.into_iter().flat_map(|model| model.terms).collect(),
            raw_columns: None,
        }
    }

    pub(crate) fn members(&self) -> usize {
        self.terms.first().map_or(0, |term| term.model.members())
    }

    pub(crate) fn is_built_in(&self) -> bool {
        self.terms.iter().all(|term| term.model.is_built_in())
    }

    pub(crate) fn predict(&self, rows: &[f32], width: usize, out: &mut [f32]) {
        let Some((first, others)) = self.terms.split_first() else { return };
        first.predict(rows, width, out);
        if !others.is_empty() {
            let mut next = vec![0.0; out.len()];
            for term in others {
                term.predict(rows, width, &mut next);
                out.iter_mut().zip(&next).for_each(|(sum, next)| *sum += next);
            }
            out.iter_mut().for_each(|sum| *sum /= self.terms.len() as f32);
        }
    }

    pub(crate) fn narrow(&mut self, members: &[usize]) {
        for term in &mut self.terms {
            if let Some(narrowed) = term.model.narrowed(members) {
                term.model = narrowed;
            }
        }
    }

    pub(crate) fn check(&self, width: usize, classes: usize) -> Result<(), Error> {
        sound(self.members() > 0, "a learner has no members")?;
        for Term { columns, model } in &self.terms {
            let read = columns.as_ref().map_or(width, Vec::len);
            let in_range = columns.iter().flatten().all(|&column| column < width);
            sound(read > 0 && in_range, "a member reads a column that is not there")?;
            sound(model.members() == self.members(), "bags differ in their members")?;
            model.check(read, classes)?;
        }
        Ok(())
    }
}

impl Term {
    fn predict(&self, rows: &[f32], width: usize, out: &mut [f32]) {
        let picked = self.columns.as_ref().map(|columns| pick_columns(rows, width, columns));
        self.model.predict(picked.as_deref().unwrap_or(rows), out);
    }
}

impl Model for Own {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        let each = out.len() / self.kept.len();
        let mut all = vec![0.0; each * self.model.members()];
        self.model.predict(rows, &mut all);
        for (out, member) in out.chunks_exact_mut(each).zip(&self.kept) {
            out.copy_from_slice(&all[member * each..][..each]);
        }
    }

    fn members(&self) -> usize {
        self.kept.len()
    }
}

impl SavedModel for Own {
    fn check(&self, _: usize, _: usize) -> Result<(), Error> {
        Ok(())
    }

    fn write(&self, parts: &mut PartWriter) {
        parts.fail(PartError::NotSavable);
    }

    fn narrowed(&self, members: &[usize]) -> Option<Arc<dyn SavedModel>> {
        Some(Arc::new(Self { kept: pick(&self.kept, members), ..self.clone() }))
    }

    fn is_built_in(&self) -> bool {
        false
    }
}

impl fmt::Debug for Own {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Own").field("kept", &self.kept).finish_non_exhaustive()
    }
}
