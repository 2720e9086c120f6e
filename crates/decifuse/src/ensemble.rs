use decifuse_core::check_count;
use decifuse_data::Encoder;
use decifuse_fusion::{Batch, Fuser};
use decifuse_learners::{Features, FittedPool, View};
use decifuse_reject::{Familiarity, HeldOut};
use ndarray::{Array2, ArrayView2};

use crate::seen::Seen;
use crate::stages::{Cells, Decider, Encoded, views};
use crate::{
    Classes, Confidence, Decision, EnsembleParams, Error, Policy, Predictions, Profiles, Result,
    Settings, Summary, Table,
};

/// A fitted model. [`Ensemble::params`] starts a fit.
///
/// One that was fitted on a table or an array predicts from features; one that was fitted on saved
/// predictions, from its members' profiles. A row's result does not depend on its batch.
#[derive(Clone, Debug)]
pub struct Ensemble {
    pub(crate) classes: Classes,
    pub(crate) settings: Settings,
    /// The members whose profiles the caller gives. They come before those of the pool.
    pub(crate) supplied: Vec<String>,
    /// For the pool, for a selector that searches among features, or for the check of familiarity.
    pub(crate) encoder: Option<Encoder>,
    /// Only the members that the combiner uses.
    pub(crate) pool: Option<FittedPool>,
    pub(crate) decider: Decider,
    pub(crate) policy: Policy,
    pub(crate) familiarity: Option<Familiarity>,
    /// A sample of the fit's held-out probabilities, on which another rule can be fitted.
    pub(crate) held_out: Option<HeldOut<'static>>,
    pub(crate) seen: Option<Seen>,
    pub(crate) summary: Summary,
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
        self.predict_with(Some(table), None)
    }

    /// Predicts `[rows, columns]` numbers, with NaN for missing ones.
    pub fn predict_array(
        &self,
        rows: ArrayView2<'_, impl Into<f64> + Copy>,
    ) -> Result<Predictions> {
        let rows = rows.mapv(Into::into);
        let plain = self.encoder.as_ref().zip(self.pool.as_ref()).filter(|(encoder, _)| {
            self.supplied.is_empty() && encoder.is_numeric() && encoder.width() == rows.ncols()
        });
        let by_table = || self.predict_table(&Table::from_array(rows.view(), None)?);
        let Some((encoder, pool)) = plain else { return by_table() };
        let raw = encoder.encode_raw_array(rows.view());
        if raw.is_none() && pool.reads(View::Raw) {
            return by_table();
        }
        let dense = match self.needs(View::Dense) {
            true => encoder.encode_array(rows.view())?,
            false => Array2::zeros((rows.nrows(), 0)),
        };
        let features =
            Features { dense: dense.view(), raw: raw.as_ref().map(|it| (it.view(), &[][..])) };
        let profiles = Profiles::from_array(pool.predict(features)?)?;
        let columns = Vec::from_iter(rows.columns());
        let unfamiliar =
            self.familiarity.as_ref().map(|check| check.unfamiliar(&columns)).transpose()?;
        let features = Some(dense.view()).filter(|_| self.fuser().needs_features());
        let probabilities = self.decider.probabilities(profiles.with_features(features))?;
        Ok(self.policy.predict(probabilities, &[], unfamiliar))
    }

    /// Predicts from the profiles of the members that it was fitted on, in the same order.
    pub fn predict_profiles<'a>(&self, profiles: impl Into<Batch<'a>>) -> Result<Predictions> {
        // A selector may be given its features with the profiles.
        let needs_table = self.pool.is_some() || self.rejects_unfamiliar();
        self.check_inputs(!needs_table, true)?;
        self.decide(profiles.into(), None)
    }

    /// Predicts from whatever the model needs: features, its supplied members' profiles, or both.
    pub fn predict_with(
        &self,
        table: Option<&Table>,
        supplied: Option<Profiles<'_>>,
    ) -> Result<Predictions> {
        let (profiles, features) = self.gather(table, supplied)?;
        self.decide(profiles.with_features(features.as_ref().map(Array2::view)), table)
    }

    /// Writes the class that [`predict_profiles`](Self::predict_profiles) decides on for each
    /// row, rejected or not. It is quicker, as it seldom needs the probabilities.
    pub fn most_probable<'a>(
        &self,
        profiles: impl Into<Batch<'a>>,
        classes: &mut [usize],
    ) -> Result<()> {
        if self.pool.is_none()
            && self.confidence().keeps_order()
            && self.policy.takes_most_probable()
        {
            return Ok(self.fuser().labels(profiles, classes)?);
        }
        let decisions = self.predict_profiles(profiles)?.decisions;
        check_count("places in the output", decisions.len(), classes.len())?;
        classes.iter_mut().zip(decisions).for_each(|(class, decision)| *class = decision.class);
        Ok(())
    }

    /// [`predict_table`](Self::predict_table), with each member's part.
    pub fn explain_table(&self, table: &Table) -> Result<Explanation<'static>> {
        self.explain(Some(table), None)
    }

    /// [`predict_profiles`](Self::predict_profiles), with each member's part.
    pub fn explain_profiles<'a>(&self, profiles: Profiles<'a>) -> Result<Explanation<'a>> {
        self.explain(None, Some(profiles))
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
        [self.supplied_members(), self.pool.as_ref().map_or(&[][..], FittedPool::members)].concat()
    }

    /// The members whose profiles the caller gives, which are the first of [`members`](Self::members).
    pub fn supplied_members(&self) -> &[String] {
        &self.supplied
    }

    /// For each supplied member, its place among these names.
    ///
    /// Names that are all the model's own are matched, in any order. Others are taken in order,
    /// since new predictions are usually in new files, unless a known name shows that to be wrong.
    pub fn match_members(&self, names: &[String]) -> Result<Vec<usize>> {
        let own = self.supplied.clone();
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

    /// What turns columns into features, if the model reads any.
    pub fn encoder(&self) -> Option<&Encoder> {
        self.encoder.as_ref()
    }

    /// The fitted combiner.
    pub fn fuser(&self) -> &Fuser {
        &self.decider.fuser
    }

    /// The kind of confidence.
    pub fn confidence(&self) -> Confidence {
        self.decider.calibrator.confidence()
    }

    /// The fitted reject rule, which makes each decision.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Whether its predictions say which rows are unlike the training data. That takes features.
    pub fn marks_unfamiliar(&self) -> bool {
        self.familiarity.is_some()
    }

    /// The settings that it was fitted with. A pool or a combiner given as a Rust value is not among them.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// How the fit went.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Whether it cannot decide without features: for its own members, for a selector, or to reject
    /// unfamiliar rows.
    pub fn needs_features(&self) -> bool {
        self.reads_features() || self.rejects_unfamiliar()
    }

    /// Whether it can tell unfamiliar rows, and rejects them.
    pub fn rejects_unfamiliar(&self) -> bool {
        self.marks_unfamiliar() && self.policy.rejects_unfamiliar
    }

    fn needs(&self, view: View) -> bool {
        self.pool.as_ref().is_some_and(|pool| pool.reads(view))
            || (view == View::Dense && self.fuser().needs_features())
    }

    fn reads_features(&self) -> bool {
        self.encoder.is_some() && (self.pool.is_some() || self.fuser().needs_features())
    }

    /// Fails unless a table, the supplied members' profiles, or both, are what the model needs.
    pub fn check_inputs(&self, has_table: bool, has_profiles: bool) -> Result<()> {
        match (self.needs_features(), !self.supplied.is_empty()) {
            (true, true) if !(has_table && has_profiles) => Err(Error::NeedsBoth),
            (true, false) if has_profiles || !has_table => Err(Error::NeedsFeatures),
            (false, _) if !has_profiles => Err(Error::NeedsPredictions),
            _ => Ok(()),
        }
    }

    /// Every member's profiles, and the features if the model reads any.
    fn gather<'a>(
        &self,
        table: Option<&Table>,
        supplied: Option<Profiles<'a>>,
    ) -> Result<(Profiles<'a>, Option<Array2<f32>>)> {
        self.check_inputs(table.is_some(), supplied.is_some())?;
        let Some((encoder, table)) =
            self.encoder.as_ref().zip(table).filter(|_| self.reads_features())
        else {
            return Ok((supplied.ok_or(Error::NeedsPredictions)?, None));
        };
        let encoded = Encoded::new(encoder, table, &Vec::from_iter(0..table.rows()), |view| {
            self.needs(view)
        })?;
        let own = self.pool.as_ref().map(|pool| encoded.predict(pool)).transpose()?;
        let profiles = match (supplied, own) {
            (Some(supplied), Some(own)) => supplied.joined(&own)?,
            (supplied, own) => supplied.or(own).ok_or(Error::NeedsPredictions)?,
        };
        Ok((profiles, Some(encoded.dense).filter(|_| self.fuser().needs_features())))
    }

    fn explain<'a>(
        &self,
        table: Option<&Table>,
        supplied: Option<Profiles<'a>>,
    ) -> Result<Explanation<'a>> {
        let (profiles, features) = self.gather(table, supplied)?;
        let batch = profiles.with_features(features.as_ref().map(Array2::view));
        let mut weights = Array2::zeros((batch.rows(), batch.members()));
        self.fuser().row_weights(batch.clone(), weights.as_slice_mut().expect("it is new"))?;
        Ok(Explanation { predictions: self.decide(batch, table)?, profiles, weights })
    }

    fn decide(&self, batch: Batch<'_>, table: Option<&Table>) -> Result<Predictions> {
        let (blank, mut unfamiliar) = (table.map_or(&[][..], Table::blank_rows), None);
        if let (Some(check), Some(encoder), Some(table)) = (&self.familiarity, &self.encoder, table)
        {
            check_count("rows of features", batch.rows(), table.rows())?;
            let marks =
                unfamiliar.insert(check.unfamiliar(&views(&encoder.coarse_columns(table)?))?);
            blank.iter().for_each(|&row| marks[row] = true);
        }
        Ok(self.policy.predict(self.decider.probabilities(batch)?, blank, unfamiliar))
    }

    /// What tells new rows apart, as it did the training rows.
    pub(crate) fn cells<'a>(
        &self,
        table: Option<&'a Table>,
        supplied: Option<&'a Profiles<'a>>,
    ) -> Result<Cells<'a>> {
        match self.encoder.as_ref().zip(table) {
            Some((encoder, table)) => Ok(Cells::Features(encoder.select(table)?)),
            None => supplied.map(Cells::Profiles).ok_or(Error::NeedsPredictions),
        }
    }
}
