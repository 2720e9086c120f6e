use decifuse_fusion::{Batch, Fuser};
use decifuse_numeric::folds::Split;
use decifuse_numeric::pick;
use decifuse_reject::{Calibrator, Policy, Scores};
use rayon::prelude::*;

use super::Evidence;
use crate::{EnsembleParams, Result, Rule};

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
    supports: Scores<'static>,
    labels: Vec<usize>,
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
        let (labels, classes) = (evidence.rows().labels(), fuser.classes());
        let folds = evidence.rows().every_fold(self.root_seed().derive("cross-fit"))?;

        let supports = if self.settings.select.is_some() || self.combiner.needs_training() {
            let seed = self.root_seed().derive("neighbours");
            let local =
                self.combiner.needs_features().then(|| evidence.folds_within_fits(seed)).flatten();
            by_fold(local.as_ref().unwrap_or(&folds), classes, |fold| {
                fuse(
                    &self.combine(&evidence.select(&fold.train)?)?,
                    evidence.select(&fold.test)?.batch(),
                )
            })?
        } else {
            fuse(&fuser, evidence.batch())?
        };
        let calibrator = self.settings.confidence.unwrap_or_default().fit(&supports, labels)?;
        Ok(CrossFitted {
            decider: Decider { fuser, calibrator },
            supports,
            labels: labels.to_vec(),
            folds,
        })
    }
}

impl CrossFitted {
    /// Fits a reject rule. A guarantee needs `calibration`: rows that have fitted nothing.
    pub fn policy(&self, rule: &Rule, calibration: Option<&Evidence<'_>>) -> Result<Policy> {
        // Thresholds must be on the scale of the final confidence, or they would fall just above or
        // below a value that many rows share, as they do under `vote`.
        let held_out = self.decider.calibrator.calibrate(&self.supports)?;
        let Some(calibration) = calibration else { return Ok(rule.fit(&held_out, &self.labels)?) };
        let probabilities = self.decider.probabilities(calibration.batch())?;
        Ok(rule.certify(&held_out, &self.labels, &probabilities, calibration.rows().labels())?)
    }

    /// Probabilities on which to measure the error.
    pub(crate) fn probabilities(&self) -> Result<Scores<'static>> {
        let Self { decider: Decider { calibrator, .. }, supports, labels, folds, .. } = self;
        if calibrator.confidence().keeps_order() {
            return Ok(calibrator.calibrate(supports)?);
        }
        // A confidence that can change a decision can also flatter itself on its own rows.
        by_fold(folds, supports.classes(), |fold| {
            let calibrator = calibrator
                .confidence()
                .fit(&select(supports, &fold.train)?, &pick(labels, &fold.train))?;
            Ok(calibrator.calibrate(&select(supports, &fold.test)?)?)
        })
    }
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
fn by_fold(
    folds: &[Split],
    classes: usize,
    test: impl Fn(&Split) -> Result<Scores<'static>> + Sync + Send,
) -> Result<Scores<'static>> {
    let tested: Vec<_> = folds.par_iter().map(test).collect();
    let mut all = vec![0.0; classes * folds.iter().map(|fold| fold.test.len()).sum::<usize>()];
    for (fold, scores) in folds.iter().zip(tested) {
        for (&row, scores) in fold.test.iter().zip(scores?.iter()) {
            all[row * classes..][..classes].copy_from_slice(scores);
        }
    }
    Ok(Scores::from_vec(all, classes)?)
}

fn select(scores: &Scores<'_>, rows: &[usize]) -> Result<Scores<'static>> {
    let classes = scores.classes();
    let values = rows.iter().flat_map(|&row| &scores.as_slice()[row * classes..][..classes]);
    Ok(Scores::from_vec(values.copied().collect(), classes)?)
}
