use decifuse_data::Encoder;
use decifuse_fusion::{Batch, Fuser};
use decifuse_reject::Gate;
use ndarray::{Array2, ArrayView2};

use crate::argmax;
use crate::error::check_count;
use crate::stages::{Decider, Members};
use crate::{
    Classes, Confidence, Decision, EnsembleParams, Error, Profiles, Result, Summary, Table,
};

/// A fitted model. [`Ensemble::params`] starts a fit.
///
/// One that was fitted on a table or an array predicts from features; one that was fitted on saved
/// predictions, from its members' profiles. A row's result does not depend on its batch.
#[derive(Clone, Debug)]
pub struct Ensemble {
    pub(crate) classes: Classes,
    /// Only the members that the combiner uses; none for saved predictions.
    pub(crate) members: Option<Members>,
    pub(crate) decider: Decider,
    pub(crate) gate: Gate,
    pub(crate) summary: Summary,
}

/// What an ensemble made of some rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Predictions {
    /// `[rows, classes]`, in the order of [`Ensemble::classes`].
    pub probabilities: Array2<f32>,
    /// Each row's most probable class, and whether it was accepted.
    pub decisions: Vec<Decision>,
}

/// Predictions, with what each of [`Ensemble::members`] said and how much it counted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation<'a> {
    /// The result.
    pub predictions: Predictions,
    /// What the members said.
    pub profiles: Profiles<'a>,
    /// `[rows, members]`; each row sums to one.
    pub weights: Array2<f32>,
}

impl Ensemble {
    /// The default parameters: the pool `standard`, the combiner `auto`, and no rejection.
    pub fn params() -> EnsembleParams {
        EnsembleParams::default()
    }

    /// Predicts every row of a table, whose columns are matched by name.
    pub fn predict_table(&self, table: &Table) -> Result<Predictions> {
        self.predict_features(&self.own_members()?.encoder.encode_all(table)?)
    }

    /// Predicts `[rows, columns]` numbers, with NaN for missing ones.
    pub fn predict_array(
        &self,
        rows: ArrayView2<'_, impl Into<f64> + Copy>,
    ) -> Result<Predictions> {
        self.predict_features(
            &self.own_members()?.encoder.encode_array(rows.mapv(Into::into).view())?,
        )
    }

    /// Predicts from the profiles of the members that it was fitted on, in the same order.
    pub fn predict_profiles<'a>(&self, profiles: impl Into<Batch<'a>>) -> Result<Predictions> {
        self.check_takes_profiles()?;
        self.decide(profiles.into())
    }

    /// Writes the class that [`predict_profiles`](Self::predict_profiles) finds most probable for each
    /// row, rejected or not. It is quicker, as it seldom needs the probabilities.
    pub fn most_probable<'a>(
        &self,
        profiles: impl Into<Batch<'a>>,
        classes: &mut [usize],
    ) -> Result<()> {
        self.check_takes_profiles()?;
        if self.confidence() != Confidence::Kde {
            return Ok(self.fuser().labels(profiles, classes)?);
        }
        let probabilities = self.decider.probabilities(profiles.into())?;
        check_count("places in the output", probabilities.rows(), classes.len())?;
        classes.iter_mut().zip(probabilities.iter()).for_each(|(class, row)| *class = argmax(row));
        Ok(())
    }

    /// [`predict_table`](Self::predict_table), with each member's part.
    pub fn explain_table(&self, table: &Table) -> Result<Explanation<'static>> {
        let members = self.own_members()?;
        let features = members.encoder.encode_all(table)?;
        self.explain(members.profiles(&features)?, Some(features.view()))
    }

    /// [`predict_profiles`](Self::predict_profiles), with each member's part.
    pub fn explain_profiles<'a>(&self, profiles: Profiles<'a>) -> Result<Explanation<'a>> {
        self.check_takes_profiles()?;
        self.explain(profiles, None)
    }

    /// The user's own label for a decision, or `None` where it was rejected.
    pub fn label(&self, decision: Decision) -> Option<&str> {
        self.classes.names().get(decision.answer()?).map(String::as_str)
    }

    /// The classes, in the order of the probabilities.
    pub fn classes(&self) -> &Classes {
        &self.classes
    }

    /// The members that a prediction evaluates or takes, in the order of their profiles.
    pub fn members(&self) -> Vec<String> {
        match &self.members {
            Some(members) => members.pool.members().to_vec(),
            None => self.summary.members.iter().map(|member| member.name.clone()).collect(),
        }
    }

    /// For each of [`members`](Self::members), its place among these names.
    ///
    /// Names that are all the model's own are matched, in any order. Others are taken in order,
    /// since new predictions are usually in new files, unless a known name shows that to be wrong.
    pub fn match_members(&self, names: &[String]) -> Result<Vec<usize>> {
        let own = self.members();
        let places: Vec<_> =
            own.iter().map(|name| names.iter().position(|other| other == name)).collect();
        let in_order = places
            .iter()
            .enumerate()
            .all(|(member, place)| place.is_none_or(|place| place == member));
        match places.into_iter().collect() {
            _ if names.len() == own.len() && (in_order || names == own) => {
                Ok((0..own.len()).collect())
            }
            Some(places) => Ok(places),
            None => Err(Error::Members { expected: own, found: names.to_vec() }),
        }
    }

    /// What turns columns into features, unless the model fuses saved predictions.
    pub fn encoder(&self) -> Option<&Encoder> {
        self.members.as_ref().map(|members| &members.encoder)
    }

    /// The fitted combiner.
    pub fn fuser(&self) -> &Fuser {
        &self.decider.fuser
    }

    /// The kind of confidence.
    pub fn confidence(&self) -> Confidence {
        self.decider.calibrator.confidence()
    }

    /// The fitted reject rule, which also gives prediction sets.
    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    /// How the fit went.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    fn own_members(&self) -> Result<&Members> {
        self.members.as_ref().ok_or(Error::NeedsPredictions)
    }

    fn check_takes_profiles(&self) -> Result<()> {
        if self.members.is_some() { Err(Error::NeedsFeatures) } else { Ok(()) }
    }

    fn predict_features(&self, features: &Array2<f32>) -> Result<Predictions> {
        self.decide(self.own_members()?.profiles(features)?.with_features(features.view()))
    }

    fn explain<'a>(
        &self,
        profiles: Profiles<'a>,
        features: Option<ArrayView2<'_, f32>>,
    ) -> Result<Explanation<'a>> {
        let batch = profiles.with_features(features);
        let mut weights = Array2::zeros((batch.rows(), batch.members()));
        self.fuser().row_weights(batch.clone(), weights.as_slice_mut().expect("it is new"))?;
        Ok(Explanation { predictions: self.decide(batch)?, profiles, weights })
    }

    fn decide(&self, batch: Batch<'_>) -> Result<Predictions> {
        let probabilities = self.decider.probabilities(batch)?;
        let decisions = probabilities.iter().map(|row| self.gate.decide(row)).collect();
        Ok(Predictions { probabilities: probabilities.into_array(), decisions })
    }
}
