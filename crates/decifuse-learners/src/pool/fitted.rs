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
use crate::fitted::{Average, RawInput, Term};
use crate::training::{check_finite, row_major};
use crate::{Error, Features, Field, Fitted, TrainingSet, View};

/// Fewer rows than this are not worth a second thread.
const MIN_BLOCK_ROWS: usize = 64;
/// Enough rows to repay bringing a large model into cache.
const MAX_BLOCK_ROWS: usize = 4096;

const PART: Part<Body> = Part::new("pool", 1);
/// It comes before the models of a learner that reads the raw view, and has the number of columns.
const RAW_INPUT: Part<usize> = Part::new("raw-input", 1);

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

/// Some rows, row-major, in each view that was given.
#[derive(Clone, Copy)]
struct Views<'a> {
    rows: usize,
    dense: &'a [f32],
    raw: &'a [f32],
    fields: &'a [Field<'a>],
}

impl FittedPool {
    pub(super) fn new(
        members: Vec<String>,
        training: &TrainingSet,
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
        let columns = if training.is_raw() { 0 } else { training.columns() };
        Self { members, columns, classes: training.classes(), models, notes }
    }

    /// The members of both, which were fitted on the same columns, in the order of these `names`.
    pub fn joined(self, other: Self, names: &[String]) -> Result<Self, Error> {
        check_count("classes", self.classes, other.classes)?;
        let mut models = Vec::from_iter(self.models().chain(other.models()));
        models.sort_by_key(|(_, own)| names.iter().position(|name| *name == own[0]));
        Ok(Self {
            members: models.iter().flat_map(|(_, names)| names.iter().cloned()).collect(),
            columns: self.columns.max(other.columns),
            classes: self.classes,
            models: models.into_iter().map(|(model, _)| model.clone()).collect(),
            notes: [self.notes(), other.notes()].concat(),
        })
    }

    /// The names of the members, in the order of their profiles.
    pub fn members(&self) -> &[String] {
        &self.members
    }

    /// The number of dense features in a row, or 0 if it was given none.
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

    /// Whether any of its members reads features in this view.
    pub fn reads(&self, view: View) -> bool {
        self.models.iter().any(|model| model.raw.is_some() == (view == View::Raw))
    }

    /// Each member's probabilities for some rows, as `[members, rows, classes]`.
    pub fn predict<'a>(&self, features: impl Into<Features<'a>>) -> Result<Array3<f32>, Error> {
        let Features { dense, raw } = features.into();
        if self.reads(View::Dense) {
            check_count("features in a row", self.columns(), dense.ncols())?;
        }
        let mut profiles = Array3::zeros((self.members().len(), dense.nrows(), self.classes()));
        let (raw, fields) = raw.map(|(raw, fields)| (row_major(raw), fields)).unwrap_or_default();
        let views = Views { rows: dense.nrows(), dense: &row_major(dense), raw: &raw, fields };
        self.predict_views(views, profiles.as_slice_mut().expect("it is new"))?;
        Ok(profiles)
    }

    /// Like [`predict`](Self::predict), from row-major dense features into the caller's buffer.
    pub fn predict_into(&self, values: &[f32], out: &mut [f32]) -> Result<(), Error> {
        let rows = values.len().checked_div(self.columns()).unwrap_or(0);
        check_count("feature values", rows * self.columns(), values.len())?;
        self.predict_views(Views { rows, dense: values, raw: &[], fields: &[] }, out)
    }

    fn predict_views(&self, views: Views, out: &mut [f32]) -> Result<(), Error> {
        let rows = views.rows;
        check_count("places for output", self.members().len() * rows * self.classes(), out.len())?;
        for raw in self.models.iter().filter_map(|model| model.raw.as_ref()) {
            check_count("raw values", rows.saturating_mul(raw.columns), views.raw.len())?;
        }
        check_finite(views.dense, self.columns().max(1))?;
        if rows == 0 {
            return Ok(());
        }
        let mut rest = out;
        for (model, names) in self.models() {
            let out;
            (out, rest) = rest.split_at_mut(names.len() * rows * self.classes());
            self.predict_with(model, views, out);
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

    fn predict_with(&self, model: &Average, views: Views, out: &mut [f32]) {
        let (values, columns, fields) = match &model.raw {
            Some(raw) => (views.raw, raw.columns, views.fields),
            None => (views.dense, self.columns, &[][..]),
        };
        let (members, rows, classes) = (model.members(), views.rows, self.classes());
        if rows <= MIN_BLOCK_ROWS {
            return model.predict(values, columns, fields, out);
        }
        let block =
            rows.div_ceil(rayon::current_num_threads()).clamp(MIN_BLOCK_ROWS, MAX_BLOCK_ROWS);
        let mut out = ArrayViewMut3::from_shape((members, rows, classes), out).expect("it fits");
        let blocks: Vec<_> = out.axis_chunks_iter_mut(Axis(1), block).collect();
        blocks.into_par_iter().zip(values.par_chunks(block * columns)).for_each(
            |(mut out, values)| {
                if let Some(out) = out.as_slice_mut() {
                    return model.predict(values, columns, fields, out);
                }
                let mut whole = Array3::zeros(out.dim());
                model.predict(values, columns, fields, whole.as_slice_mut().expect("it is new"));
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
        let read_by = |model: &Average| model.terms.iter().map(|it| it.columns.clone()).collect();
        let (members, learners) = (self.members.clone(), self.models.iter().map(read_by).collect());
        parts.write(PART, Body { members, columns: self.columns, classes: self.classes, learners });
        for model in &self.models {
            model.raw.iter().for_each(|raw| parts.write(RAW_INPUT, raw.columns));
            model.scaler().into_iter().for_each(|scaler| scaler.write(parts));
            model.terms.iter().for_each(|term| term.model.write(parts));
        }
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let Body { members, columns, classes, learners } = parts.read(PART)?;
        let is_count = |count: usize| u32::try_from(count).is_ok_and(|count| count > 0);
        PartError::unless(
            is_count(columns.max(1)) && is_count(classes),
            "a pool has too many features or no classes",
        )?;
        let mut models = Vec::new();
        for terms in learners {
            let raw = match parts.next_name() {
                Some("raw-input") => Some(RawInput {
                    columns: parts.read(RAW_INPUT)?,
                    scaler: parts.optional("robust-scaling")?,
                }),
                _ => None,
            };
            let terms =
                terms.into_iter().map(|columns| Ok(Term { columns, model: read_model(parts)? }));
            let model = Average { terms: terms.collect::<Result<_, _>>()?, raw };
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
