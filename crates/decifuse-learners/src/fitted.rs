//! What a learner's fit returns.

use std::fmt;
use std::sync::Arc;

use decifuse_numeric::pick;
use serde::{Deserialize, Serialize};

use crate::Model;
use crate::built_in::Saved;
use crate::error::{Error, sound};
use crate::training::pick_columns;

/// A learner's fitted members, with anything that the user should know about the fit.
#[derive(Debug)]
pub struct Fitted {
    pub(crate) model: Average,
    pub(crate) notes: Vec<(usize, String)>,
    pub(crate) in_sample: Option<Vec<f32>>,
}

impl Fitted {
    /// Wraps a model of your own. Its output is checked to be probabilities; it cannot be saved.
    pub fn new(model: impl Model + 'static) -> Self {
        Self::of(Base::Own(Own { kept: (0..model.members()).collect(), model: Arc::new(model) }))
    }

    pub(crate) fn saved(model: Saved) -> Self {
        Self::of(Base::Saved(model))
    }

    fn of(base: Base) -> Self {
        let model = Average(vec![Part { columns: None, base }]);
        Self { model, notes: Vec::new(), in_sample: None }
    }

    /// Adds a note on the member with this index. The pool puts the member's name before it.
    #[must_use]
    pub fn with_note(mut self, member: usize, note: impl Into<String>) -> Self {
        self.notes.push((member, note.into()));
        self
    }

    /// Attaches what the model predicts for its training rows, as `[members, rows, classes]`.
    #[must_use]
    pub fn with_in_sample(self, probabilities: Vec<f32>) -> Self {
        Self { in_sample: Some(probabilities), ..self }
    }

    /// Makes a model that was fitted on these columns read them from whole rows.
    pub(crate) fn reading(mut self, columns: &[usize]) -> Self {
        for part in &mut self.model.0 {
            let inner = part.columns.as_ref();
            part.columns =
                Some(inner.map_or_else(|| columns.to_vec(), |inner| pick(columns, inner)));
        }
        self
    }

    pub(crate) fn narrow(&mut self, members: &[usize]) {
        if let Some(all) = &mut self.in_sample {
            let each: Vec<_> = all.chunks(all.len() / self.model.members()).collect();
            *all = pick(&each, members).concat();
        }
        self.notes = (self.notes.drain(..))
            .filter_map(|(member, note)| Some((members.binary_search(&member).ok()?, note)))
            .collect();
        self.model.narrow(members);
    }
}

/// The mean of one or more models with the same members, each reading its own columns.
///
/// A plain model, a choice of columns and a bag all take this one flat form, so a file cannot nest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Average(Vec<Part>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Part {
    columns: Option<Vec<usize>>,
    base: Base,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Base {
    Saved(Saved),
    #[serde(skip)]
    Own(Own),
}

/// A user's model, narrowed by dropping some of its output.
#[derive(Clone)]
struct Own {
    model: Arc<dyn Model>,
    kept: Vec<usize>,
}

impl Average {
    /// The mean of the parts of all of these.
    pub(crate) fn of(models: impl IntoIterator<Item = Self>) -> Self {
        Self(models.into_iter().flat_map(|model| model.0).collect())
    }

    pub(crate) fn members(&self) -> usize {
        self.0.first().map_or(0, |part| part.base.model().members())
    }

    pub(crate) fn is_built_in(&self) -> bool {
        self.0.iter().all(|part| matches!(part.base, Base::Saved(_)))
    }

    pub(crate) fn predict(&self, rows: &[f32], width: usize, out: &mut [f32]) {
        let Some((first, others)) = self.0.split_first() else { return };
        first.predict(rows, width, out);
        if !others.is_empty() {
            let mut next = vec![0.0; out.len()];
            for part in others {
                part.predict(rows, width, &mut next);
                out.iter_mut().zip(&next).for_each(|(sum, next)| *sum += next);
            }
            out.iter_mut().for_each(|sum| *sum /= self.0.len() as f32);
        }
    }

    pub(crate) fn narrow(&mut self, members: &[usize]) {
        for part in &mut self.0 {
            match &mut part.base {
                Base::Saved(saved) => saved.model_mut().narrow(members),
                Base::Own(own) => own.kept = pick(&own.kept, members),
            }
        }
    }

    pub(crate) fn check(&self, width: usize, classes: usize) -> Result<(), Error> {
        sound(self.members() > 0, "a learner has no members")?;
        for Part { columns, base } in &self.0 {
            let read = columns.as_ref().map_or(width, Vec::len);
            let in_range = columns.iter().flatten().all(|&column| column < width);
            sound(read > 0 && in_range, "a member reads a column that is not there")?;
            sound(base.model().members() == self.members(), "bags differ in their members")?;
            if let Base::Saved(saved) = base {
                saved.model().check(read, classes)?;
            }
        }
        Ok(())
    }
}

impl Part {
    fn predict(&self, rows: &[f32], width: usize, out: &mut [f32]) {
        let picked = self.columns.as_ref().map(|columns| pick_columns(rows, width, columns));
        self.base.model().predict(picked.as_deref().unwrap_or(rows), out);
    }
}

impl Base {
    fn model(&self) -> &dyn Model {
        match self {
            Self::Saved(saved) => saved.model(),
            Self::Own(own) => own,
        }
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

impl fmt::Debug for Own {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Own").field("kept", &self.kept).finish_non_exhaustive()
    }
}
