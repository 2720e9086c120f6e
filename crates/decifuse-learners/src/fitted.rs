//! What a learner's fit returns.

use std::fmt;
use std::sync::Arc;

use decifuse_core::{PartError, PartWriter};
use decifuse_numeric::pick;

use crate::error::{Error, sound};
use crate::model::SavedModel;
use crate::robust::RobustScaler;
use crate::training::pick_columns;
use crate::{Field, Model};

/// A learner's fitted members, with anything that the user should know about the fit.
#[derive(Debug)]
pub struct Fitted {
    pub(crate) model: Average,
    pub(crate) notes: Vec<(usize, String)>,
    /// If it averages folds, each row's probabilities from the fold that held it out.
    pub(crate) held_out: Option<Vec<f32>>,
}

impl Fitted {
    /// Wraps a model of your own. Its output is checked to be probabilities; it cannot be saved.
    pub fn new(model: impl Model + 'static) -> Self {
        Self::saved(Own { kept: (0..model.members()).collect(), model: Arc::new(model) })
    }

    pub(crate) fn saved(model: impl SavedModel + 'static) -> Self {
        let terms = vec![Term { columns: None, model: Arc::new(model) }];
        Self { model: Average { terms, raw: None }, notes: Vec::new(), held_out: None }
    }

    pub(crate) fn with_held_out(self, held_out: Option<Vec<f32>>) -> Self {
        Self { held_out, ..self }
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
    /// How it reads the raw view, if it does.
    pub raw: Option<RawInput>,
}

#[derive(Clone, Debug)]
pub(crate) struct RawInput {
    pub columns: usize,
    /// What makes dense features of them, if its models need those.
    pub scaler: Option<RobustScaler>,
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
        Self { terms: models.into_iter().flat_map(|model| model.terms).collect(), raw: None }
    }

    pub(crate) fn members(&self) -> usize {
        self.terms.first().map_or(0, |term| term.model.members())
    }

    pub(crate) fn is_built_in(&self) -> bool {
        self.terms.iter().all(|term| term.model.is_built_in())
    }

    pub(crate) fn predict(&self, rows: &[f32], width: usize, fields: &[Field], out: &mut [f32]) {
        match self.scaler() {
            Some(scaler) => self.average(&scaler.apply(rows, width), scaler.width(), &[], out),
            None => self.average(rows, width, fields, out),
        }
    }

    pub(crate) fn scaler(&self) -> Option<&RobustScaler> {
        self.raw.as_ref()?.scaler.as_ref()
    }

    fn average(&self, rows: &[f32], width: usize, fields: &[Field], out: &mut [f32]) {
        let Some((first, others)) = self.terms.split_first() else { return };
        first.predict(rows, width, fields, out);
        if !others.is_empty() {
            let mut next = vec![0.0; out.len()];
            for term in others {
                term.predict(rows, width, fields, &mut next);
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

    pub(crate) fn check(&self, dense_columns: usize, classes: usize) -> Result<(), Error> {
        let columns = self.raw.as_ref().map_or(dense_columns, |raw| raw.columns);
        sound(
            self.scaler().is_none_or(|it| it.reads_within(columns)),
            "a feature's column is not there",
        )?;
        let width = self.scaler().map_or(columns, RobustScaler::width);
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
    fn predict(&self, rows: &[f32], width: usize, fields: &[Field], out: &mut [f32]) {
        let Some(columns) = &self.columns else {
            return self.model.predict_fields(rows, fields, out);
        };
        let fields = Vec::from_iter(columns.iter().map(|&column| Field::of(fields, column)));
        self.model.predict_fields(&pick_columns(rows, width, columns), &fields, out);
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
