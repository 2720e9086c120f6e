//! A fitted pool: rows in, decision profiles out.

use decifuse_core::{
    Note, NoteKind, Part, PartError, PartReader, PartWriter, Stored, check_count, serde_as_parts,
};
use decifuse_numeric::probability;
use ndarray::{Array3, ArrayViewMut3, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::narrowing::share_out;
use crate::built_in::read_model;
use crate::fitted::{Average, Term};
use crate::training::{check_finite, row_major};
use crate::{Error, Features, Fitted, Size};

/// Fewer rows than this are not worth a second thread.
const MIN_BLOCK_ROWS: usize = 64;
/// Enough rows to repay bringing a large model into cache.
const MAX_BLOCK_ROWS: usize = 4096;

const PART: Part<Body> = Part::new("pool", 1);

#[derive(Serialize, Deserialize)]
struct Body {
    members: Vec<String>,
    columns: usize,
    classes: usize,
    /// For each learner, the columns that each of its models reads. The models follow, in order.
    learners: Vec<Vec<Option<Vec<usize>>>>,
}

/// The fitted members of a [`Pool`](crate::Pool). It is checked as it is loaded.
#[derive(Clone, Debug)]
pub struct FittedPool {
    members: Vec<String>,
    columns: usize,
    classes: usize,
    models: Vec<Average>,
    notes: Vec<Note>,
}

impl FittedPool {
    pub(super) fn new(
        members: Vec<String>,
        size: Size,
        fits: Vec<Fitted>,
        mut notes: Vec<Note>,
    ) -> Self {
        let (mut models, mut first) = (Vec::new(), 0);
        for fit in fits {
            let names = &members[first..][..fit.model.members()];
            notes.extend(fit.notes.into_iter().map(|(at, text)| match names.get(at) {
                Some(name) => Note::new(NoteKind::Fit, format!("{name}: {text}")).about(name),
                None => Note::new(NoteKind::Fit, text),
            }));
            first += names.len();
            models.push(fit.model);
        }
        Self { members, columns: size.columns, classes: size.classes, models, notes }
    }

    /// The names of the members, in the order of their profiles.
    pub fn members(&self) -> &[String] {
        &self.members
    }

    /// The number of features in a row.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// What the user should know about the fit, such as a solver that stopped at its cap.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Whether any of its members reads features in the raw view.
    pub fn reads_raw(&self) -> bool {
        self.models.iter().any(|model| model.raw_columns.is_some())
    }

    /// Each member's probabilities for some rows, as `[members, rows, classes]`.
    pub fn predict<'a>(&self, features: impl Into<Features<'a>>) -> Result<Array3<f32>, Error> {
        let Features { dense, raw } = features.into();
        check_count("features in a row", self.columns(), dense.ncols())?;
        let mut profiles = Array3::zeros((self.members().len(), dense.nrows(), self.classes()));
        let (raw, out) =
            (raw.map(row_major).unwrap_or_default(), profiles.as_slice_mut().expect("it is new"));
        self.predict_views(&row_major(dense), &raw, out)?;
        Ok(profiles)
    }

    /// Like [`predict`](Self::predict), from row-major dense features into the caller's buffer.
    pub fn predict_into(&self, values: &[f32], out: &mut [f32]) -> Result<(), Error> {
        self.predict_views(values, &[], out)
    }

    fn predict_views(&self, values: &[f32], raw: &[f32], out: &mut [f32]) -> Result<(), Error> {
        let rows = values.len() / self.columns();
        check_count("feature values", rows * self.columns(), values.len())?;
        check_count("places for output", self.members().len() * rows * self.classes(), out.len())?;
        for columns in self.models.iter().filter_map(|model| model.raw_columns) {
            check_count("raw values", rows * columns, raw.len())?;
        }
        check_finite(values, self.columns())?;
        if rows == 0 {
            return Ok(());
        }
        let mut rest = out;
        for (model, names) in self.models() {
            let out;
            (out, rest) = rest.split_at_mut(names.len() * rows * self.classes());
            self.predict_with(model, values, raw, out);
            self.check_output(model, names, out)?;
        }
        Ok(())
    }

    /// Keeps only these members, in pool order. The others then cost nothing.
    pub fn narrowed(mut self, members: &[usize]) -> Result<Self, Error> {
        let counts: Vec<_> = self.models.iter().map(Average::members).collect();
        let mut shares = share_out(members, &counts)?.into_iter();
        self.models.retain_mut(|model| {
            let kept = shares.next().filter(|kept| !kept.is_empty());
            kept.map(|kept| model.narrow(&kept)).is_some()
        });
        let names = self.members.drain(..).enumerate();
        self.members = names.filter(|(at, _)| members.contains(at)).map(|(_, name)| name).collect();
        self.notes.retain(|note| note.subject.iter().all(|name| self.members.contains(name)));
        Ok(self)
    }

    /// Refuses a pool that holds a model of your own, which serialising would fail on.
    pub fn check_savable(&self) -> Result<(), Error> {
        match self.models().find(|(model, _)| !model.is_built_in()) {
            Some((_, names)) => Err(Error::NotSavable(names.join(", "))),
            None => Ok(()),
        }
    }

    fn models(&self) -> impl Iterator<Item = (&Average, &[String])> {
        self.models
            .iter()
            .scan(self.members(), |names, model| Some((model, names.split_off(..model.members())?)))
    }

    fn predict_with(&self, model: &Average, dense: &[f32], raw: &[f32], out: &mut [f32]) {
        let (values, columns) =
            model.raw_columns.map_or((dense, self.columns), |columns| (raw, columns));
        let (members, classes) = (model.members(), self.classes());
        let rows = values.len() / columns;
        if rows <= MIN_BLOCK_ROWS {
            return model.predict(values, columns, out);
        }
        let block =
            rows.div_ceil(rayon::current_num_threads()).clamp(MIN_BLOCK_ROWS, MAX_BLOCK_ROWS);
        let mut out = ArrayViewMut3::from_shape((members, rows, classes), out).expect("it fits");
        let blocks: Vec<_> = out.axis_chunks_iter_mut(Axis(1), block).collect();
        blocks.into_par_iter().zip(values.par_chunks(block * columns)).for_each(
            |(mut out, values)| {
                if let Some(out) = out.as_slice_mut() {
                    return model.predict(values, columns, out);
                }
                let mut whole = Array3::zeros(out.dim());
                model.predict(values, columns, whole.as_slice_mut().expect("it is new"));
                for (mut out, member) in out.outer_iter_mut().zip(whole.outer_iter()) {
                    out.assign(&member);
                }
            },
        );
    }

    /// Refuses what a user's model gave unless it is probabilities, and removes its rounding error.
    fn check_output(
        &self,
        model: &Average,
        names: &[String],
        out: &mut [f32],
    ) -> Result<(), Error> {
        if model.is_built_in() {
            return Ok(());
        }
        let rows = out.len() / names.len() / self.classes();
        probability::mend(out, self.classes()).map_err(|(index, fault)| Error::NotProbabilities {
            member: names[index / rows].clone(),
            row: index % rows,
            fault,
        })
    }
}

impl Stored for FittedPool {
    fn write(&self, parts: &mut PartWriter) {
        if self.reads_raw() {
            // This version of the part has no place for a view.
            parts.fail(PartError::NotSavable);
        }
        let read_by = |model: &Average| model.terms.iter().map(|it| it.columns.clone()).collect();
        let (members, learners) = (self.members.clone(), self.models.iter().map(read_by).collect());
        parts.write(PART, Body { members, columns: self.columns, classes: self.classes, learners });
        self.models.iter().flat_map(|model| &model.terms).for_each(|term| term.model.write(parts));
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let Body { members, columns, classes, learners } = parts.read(PART)?;
        let is_count = |count: usize| u32::try_from(count).is_ok_and(|count| count > 0);
        PartError::unless(
            is_count(columns) && is_count(classes),
            "a pool has no features or no classes",
        )?;
        let mut models = Vec::new();
        for terms in learners {
            let terms =
                terms.into_iter().map(|columns| Ok(Term { columns, model: read_model(parts)? }));
            let model = Average { terms: terms.collect::<Result<_, _>>()?, raw_columns: None };
            model.check(columns, classes).map_err(PartError::damaged)?;
            models.push(model);
        }
        let count: usize = models.iter().map(Average::members).sum();
        PartError::unless(
            count > 0 && count == members.len(),
            "a pool's names do not match its members",
        )?;
        Ok(Self { members, columns, classes, models, notes: Vec::new() })
    }
}

serde_as_parts!(FittedPool);
