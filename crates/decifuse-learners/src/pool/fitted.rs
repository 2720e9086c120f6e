//! A fitted pool: rows in, decision profiles out.

use ndarray::{Array3, ArrayView2, ArrayViewMut3, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::share_out;
use crate::error::{same_length, sound};
use crate::fitted::Average;
use crate::training::{check_finite, row_major};
use crate::{Error, Fitted, Size};

/// Fewer rows than this are not worth a second thread.
const MIN_BLOCK_ROWS: usize = 64;
/// Enough rows to repay bringing a large model into cache.
const MAX_BLOCK_ROWS: usize = 4096;
/// How far from 1 the probabilities of a user's model may sum.
const TOLERANCE: f32 = 1e-3;

/// The fitted members of a [`Pool`](crate::Pool). It is checked as it is deserialised.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Contents")]
pub struct FittedPool(Contents);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Contents {
    members: Vec<String>,
    columns: usize,
    classes: usize,
    models: Vec<Average>,
    /// Each with the member that it is about, if there is one.
    notes: Vec<(Option<String>, String)>,
}

impl FittedPool {
    pub(super) fn new(
        members: Vec<String>,
        size: Size,
        fits: Vec<Fitted>,
        changes: Vec<String>,
    ) -> Self {
        let mut notes: Vec<_> = changes.into_iter().map(|change| (None, change)).collect();
        let (mut models, mut first) = (Vec::new(), 0);
        for fit in fits {
            let names = &members[first..][..fit.model.members()];
            notes.extend(fit.notes.into_iter().map(|(at, note)| (names.get(at).cloned(), note)));
            first += names.len();
            models.push(fit.model);
        }
        Self(Contents { members, columns: size.columns, classes: size.classes, models, notes })
    }

    /// The names of the members, in the order of their profiles.
    pub fn members(&self) -> &[String] {
        &self.0.members
    }

    /// The number of features in a row.
    pub fn columns(&self) -> usize {
        self.0.columns
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.0.classes
    }

    /// What the user should know about the fit, such as a solver that stopped at its cap.
    pub fn notes(&self) -> Vec<String> {
        let text = |(member, note): &(Option<String>, String)| match member {
            Some(member) => format!("{member}: {note}"),
            None => note.clone(),
        };
        self.0.notes.iter().map(text).collect()
    }

    /// Each member's probabilities for `[rows, columns]` features, as `[members, rows, classes]`.
    pub fn predict(&self, features: ArrayView2<f32>) -> Result<Array3<f32>, Error> {
        same_length("features in a row", self.columns(), features.ncols())?;
        let mut profiles = Array3::zeros((self.members().len(), features.nrows(), self.classes()));
        self.predict_into(&row_major(features), profiles.as_slice_mut().expect("it is new"))?;
        Ok(profiles)
    }

    /// Like [`predict`](Self::predict), from row-major features into the caller's buffer.
    pub fn predict_into(&self, values: &[f32], out: &mut [f32]) -> Result<(), Error> {
        let rows = values.len() / self.columns();
        same_length("feature values", rows * self.columns(), values.len())?;
        same_length("places for output", self.members().len() * rows * self.classes(), out.len())?;
        check_finite(values, self.columns())?;
        if rows == 0 {
            return Ok(());
        }
        let mut rest = out;
        for (model, names) in self.models() {
            let out;
            (out, rest) = rest.split_at_mut(names.len() * rows * self.classes());
            self.predict_with(model, values, out);
            self.check_output(model, names, out)?;
        }
        Ok(())
    }

    /// Keeps only these members, in pool order. The others then cost nothing.
    pub fn narrowed(mut self, members: &[usize]) -> Result<Self, Error> {
        let counts: Vec<_> = self.0.models.iter().map(Average::members).collect();
        let mut shares = share_out(members, &counts)?.into_iter();
        self.0.models.retain_mut(|model| {
            let kept = shares.next().filter(|kept| !kept.is_empty());
            kept.map(|kept| model.narrow(&kept)).is_some()
        });
        let names = self.0.members.drain(..).enumerate();
        self.0.members =
            names.filter(|(at, _)| members.contains(at)).map(|(_, name)| name).collect();
        self.0.notes.retain(|(about, _)| about.iter().all(|name| self.0.members.contains(name)));
        Ok(self)
    }

    /// Refuses a pool that holds a model of your own, which serialising would fail on.
    pub fn check_savable(&self) -> Result<(), Error> {
        match self.models().find(|(model, _)| !model.is_built_in()) {
            Some((_, names)) => Err(Error::NotSavable(names.join(", "))),
            None => Ok(()),
        }
    }

    /// Profiles for these rows, predicting only with the models whose output is not `known`.
    pub(super) fn complete(
        &self,
        values: &[f32],
        known: Vec<Option<Vec<f32>>>,
    ) -> Result<Array3<f32>, Error> {
        let shape = (self.members().len(), values.len() / self.columns(), self.classes());
        let mut profiles = Vec::with_capacity(shape.0 * shape.1 * shape.2);
        for ((model, names), known) in self.models().zip(known) {
            let mut out = known.unwrap_or_else(|| {
                let mut out = vec![0.0; names.len() * shape.1 * shape.2];
                self.predict_with(model, values, &mut out);
                out
            });
            self.check_output(model, names, &mut out)?;
            profiles.extend(out);
        }
        Ok(Array3::from_shape_vec(shape, profiles).expect("each model's length was checked"))
    }

    fn models(&self) -> impl Iterator<Item = (&Average, &[String])> {
        self.0
            .models
            .iter()
            .scan(self.members(), |names, model| Some((model, names.split_off(..model.members())?)))
    }

    fn predict_with(&self, model: &Average, values: &[f32], out: &mut [f32]) {
        let (members, columns, classes) = (model.members(), self.columns(), self.classes());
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
        for (index, values) in out.chunks_exact_mut(self.classes()).enumerate() {
            let sum: f32 = values.iter().sum();
            if !(values.iter().all(|&value| value >= 0.0) && (sum - 1.0).abs() <= TOLERANCE) {
                let (member, row) = (names[index / rows].clone(), index % rows);
                return Err(Error::NotProbabilities { member, row, values: values.to_vec() });
            }
            values.iter_mut().for_each(|value| *value /= sum);
        }
        Ok(())
    }
}

impl TryFrom<Contents> for FittedPool {
    type Error = Error;

    fn try_from(contents: Contents) -> Result<Self, Error> {
        let Contents { members, columns, classes, models, .. } = &contents;
        let is_count = |count: usize| u32::try_from(count).is_ok_and(|count| count > 0);
        sound(is_count(*columns) && is_count(*classes), "a pool has no features or no classes")?;
        models.iter().try_for_each(|model| model.check(*columns, *classes))?;
        let count: usize = models.iter().map(Average::members).sum();
        sound(count > 0 && count == members.len(), "a pool's names do not match its members")?;
        Ok(Self(contents))
    }
}
