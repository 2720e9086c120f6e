use decifuse_fusion::{Batch, Fuser};
use decifuse_numeric::folds::{self, Split};
use decifuse_numeric::pick;
use decifuse_reject::{Calibrator, Figures, HeldOut, Policy, Scores, Tally, Tuned};
use rayon::prelude::*;

use super::Evidence;
use crate::{Confidence, EnsembleParams, Result, Rule, Seed};

/// A confidence or a threshold that is fitted only to measure a fold needs no more values than this.
const MOST_FOLD_VALUES: usize = 1 << 15;
const FEWEST_FOLD_ROWS: usize = 400;

/// Selection, combiner and confidence: from profiles to calibrated probabilities.
#[derive(Clone, Debug)]
pub struct Decider {
    pub(crate) fuser: Fuser,
    pub(crate) calibrator: Calibrator,
}

/// A decider, with what it would have said about its own training rows had it never seen them.
#[derive(Clone, Debug)]
pub struct CrossFitted {
    /// Fitted on all the evidence.
    pub decider: Decider,
    /// Weighted as in a figure.
    supports: HeldOut<'static>,
    fit_weights: Option<Vec<f32>>,
    folds: Vec<Split>,
}

impl EnsembleParams {
    /// Fits selection and combiner alone.
    pub fn combine(&self, evidence: &Evidence<'_>) -> Result<Fuser> {
        self.progress.advance(0)?;
        let seed = self.root_seed().derive("combiner");
        let Some(count) = self.settings.select else {
            return evidence.learn(None, seed, |reference| self.combiner.fit(reference));
        };
        let selection = self.settings.selection.unwrap_or_default();
        let mut selected =
            evidence.learn(None, seed, |reference| selection.select(reference, count))?;
        selected.sort_unstable();
        let fuser =
            evidence.learn(Some(&selected), seed, |reference| self.combiner.fit(reference))?;
        Ok(fuser.widened(&selected, evidence.profiles().members())?)
    }

    /// Fits selection, combiner and confidence.
    ///
    /// Out-of-fold profiles are still in-sample for a combiner that learns from them, so the
    /// confidence learns from supports that are cross-fitted over selection and combiner too.
    pub fn cross_fit(&self, evidence: &Evidence<'_>) -> Result<CrossFitted> {
        let fuser = self.combine(evidence)?;
        let classes = fuser.classes();
        let folds = evidence.rows().every_fold(self.root_seed().derive("cross-fit"))?;

        let supports = if self.settings.select.is_some() || self.combiner.needs_training() {
            let seed = self.root_seed().derive("neighbours");
            let local =
                self.combiner.needs_features().then(|| evidence.folds_within_fits(seed)).flatten();
            let test = |fold: &Split| {
                fuse(
                    &self.combine(&evidence.select(&fold.train)?)?,
                    evidence.select(&fold.test)?.batch(),
                )
            };
            let folds = local.as_ref().unwrap_or(&folds);
            let tested: Vec<Result<Scores>> = folds.par_iter().map(test).collect();
            joined(folds, tested.into_iter().collect::<Result<Vec<_>>>()?.into_iter(), classes)?
        } else {
            fuse(&fuser, evidence.batch())?
        };
        let (supports, fit_weights) = (evidence.held_out(supports)?, evidence.rows().fit_weights());
        let confidence = self.settings.confidence.unwrap_or_default();
        let calibrator = calibrator(confidence, supports.clone(), fit_weights.as_deref())?;
        Ok(CrossFitted { decider: Decider { fuser, calibrator }, supports, fit_weights, folds })
    }
}

impl CrossFitted {
    /// Fits a reject rule from `start`. A guarantee needs `calibration`: rows that have fitted nothing.
    pub fn tune(
        &self,
        rule: &Rule,
        start: Policy,
        calibration: Option<&Evidence<'_>>,
    ) -> Result<Tuned> {
        // Thresholds must be on the scale of the final confidence, or they would fall just above or
        // below a value that many rows share, as they do under `vote`.
        let held_out = calibrated(&self.decider.calibrator, &self.supports)?;
        let calibration =
            calibration.map(|rows| rows.held_out(self.decider.probabilities(rows.batch())?));
        Ok(rule.tune(
            start,
            held_out.scores().classes(),
            Some(&held_out),
            calibration.transpose()?.as_ref(),
        )?)
    }

    /// How the rule does on each fold, under a confidence and a threshold from the other folds. A
    /// guarantee's `policy` comes from rows of its own, and is used as it is.
    ///
    /// Also gives the rows with probabilities that another rule can be fitted on.
    pub(crate) fn measure(
        &self,
        rule: &Rule,
        policy: &Policy,
    ) -> Result<(Figures, HeldOut<'static>)> {
        let (confidence, classes) =
            (self.decider.calibrator.confidence(), self.supports.scores().classes());
        let fit = |fold: &Split| {
            let most = (MOST_FOLD_VALUES / classes).max(FEWEST_FOLD_ROWS).min(fold.train.len());
            let sample = &folds::shuffled(fold.train.len(), Seed::default())[..most];
            let rows = pick(&fold.train, sample);
            let (others, weights) =
                (self.supports.select(&rows)?, self.fit_weights.as_ref().map(|it| pick(it, &rows)));
            let calibrator = calibrator(confidence, others.clone(), weights.as_deref())?;
            let refit = || {
                rule.tune(policy.clone(), classes, Some(&calibrated(&calibrator, &others)?), None)
            };
            let policy = if rule.is_guarantee() { policy.clone() } else { refit()?.policy };
            Ok((calibrated(&calibrator, &self.supports.select(&fold.test)?)?, policy))
        };
        let fits: Vec<(HeldOut, Policy)> = self.folds.par_iter().map(fit).collect::<Result<_>>()?;
        // A confidence that can change a decision can also flatter itself on its own rows.
        let all = match confidence.keeps_order() {
            true => calibrated(&self.decider.calibrator, &self.supports)?,
            false => self.supports.with_scores(joined(
                &self.folds,
                fits.iter().map(|(rows, _)| rows.scores().view()),
                classes,
            )?)?,
        };
        let mut tally = Tally::new(classes, policy.costs.clone());
        for (fold, (rows, policy)) in self.folds.iter().zip(fits) {
            let mut predictions = match rule.is_guarantee() {
                true => policy.predict_held_out(&all.select(&fold.test)?),
                false => policy.predict_held_out(&rows),
            };
            predictions.probabilities = rows.scores().view().into_array();
            tally.add_held_out(&predictions, &all, &fold.test)?;
        }
        Ok((tally.figures(), all))
    }
}

fn calibrator(
    confidence: Confidence,
    supports: HeldOut,
    weights: Option<&[f32]>,
) -> Result<Calibrator> {
    Ok(confidence.fit_weighted(&supports.with_weights(weights)?))
}

fn calibrated(
    calibrator: &Calibrator,
    supports: &HeldOut,
) -> decifuse_reject::Result<HeldOut<'static>> {
    supports.with_scores(calibrator.calibrate(supports.scores())?)
}

impl Decider {
    /// The calibrated probabilities of each row.
    pub fn probabilities(&self, batch: Batch<'_>) -> Result<Scores<'static>> {
        Ok(self.calibrator.calibrate(&fuse(&self.fuser, batch)?)?)
    }
}

fn fuse(fuser: &Fuser, batch: Batch<'_>) -> Result<Scores<'static>> {
    let mut supports = vec![0.0; batch.rows() * batch.classes()];
    fuser.fuse(batch, &mut supports)?;
    Ok(Scores::from_vec(supports, fuser.classes())?)
}

/// Puts together each fold's scores for its test rows.
fn joined<'a>(
    folds: &[Split],
    tested: impl Iterator<Item = Scores<'a>>,
    classes: usize,
) -> Result<Scores<'static>> {
    let mut all = vec![0.0; classes * folds.iter().map(|fold| fold.test.len()).sum::<usize>()];
    for (fold, scores) in folds.iter().zip(tested) {
        for (&row, scores) in fold.test.iter().zip(scores.iter()) {
            all[row * classes..][..classes].copy_from_slice(scores);
        }
    }
    Ok(Scores::from_vec(all, classes)?)
}
