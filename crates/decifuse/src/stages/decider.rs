use decifuse_fusion::{Batch, Fuser};
use decifuse_numeric::folds::Split;
use decifuse_numeric::pick;
use decifuse_reject::{Calibrator, Gate, Scores};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Evidence;
use crate::{Confidence, EnsembleParams, Error, Result, Rule};

/// Selection, combiner and confidence: from profiles to calibrated probabilities.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decider {
    pub(crate) fuser: Fuser,
    pub(crate) calibrator: Calibrator,
}

/// A decider, with what it would have said about its own training rows had it never seen them.
#[derive(Clone, Debug)]
pub struct CrossFitted {
    /// Fitted on all the evidence.
    pub decider: Decider,
    /// Each member's weight, those that narrowing drops included.
    pub(crate) weights: Vec<f32>,
    supports: Scores<'static>,
    labels: Vec<usize>,
    folds: Vec<Split>,
}

impl EnsembleParams {
    /// Fits selection and combiner alone.
    pub fn combine(&self, evidence: &Evidence<'_>) -> Result<Fuser> {
        if self.progress.advance(0).is_break() {
            return Err(Error::Stopped);
        }
        let seed = self.seed.derive("combiner");
        let Some((count, selection)) = self.selection else {
            return evidence.learn(None, seed, |reference| self.combiner.fit(reference));
        };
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
    pub fn rehearse(&self, evidence: &Evidence<'_>) -> Result<CrossFitted> {
        let fuser = self.combine(evidence)?;
        let (labels, classes) = (evidence.rows().labels(), fuser.classes());
        let folds = evidence.rows().every_fold(self.seed.derive("cross-fit"))?;

        let supports = if self.selection.is_some() || self.combiner.needs_training() {
            let seed = self.seed.derive("neighbours");
            let local =
                self.combiner.needs_features().then(|| evidence.folds_within_fits(seed)).flatten();
            cross_fit(local.as_ref().unwrap_or(&folds), classes, |fold| {
                fuse(
                    &self.combine(&evidence.select(&fold.train)?)?,
                    evidence.select(&fold.test)?.batch(),
                )
            })?
        } else {
            fuse(&fuser, evidence.batch())?
        };
        let calibrator = self.confidence.fit(&supports, labels)?;
        Ok(CrossFitted {
            weights: fuser.weights(),
            decider: Decider { fuser, calibrator },
            supports,
            labels: labels.to_vec(),
            folds,
        })
    }
}

impl CrossFitted {
    /// Fits a reject rule. A guarantee needs `calibration`: rows that have fitted nothing.
    pub fn gate(&self, rule: &Rule, calibration: Option<&Evidence<'_>>) -> Result<Gate> {
        // Thresholds must be on the scale of the final confidence, or they would fall just above or
        // below a value that many rows share, as they do under `vote`.
        let held_out = self.decider.calibrator.calibrate(&self.supports)?;
        let Some(calibration) = calibration else { return Ok(rule.fit(&held_out, &self.labels)?) };
        let probabilities = self.decider.probabilities(calibration.batch())?;
        Ok(rule.certify(&held_out, &self.labels, &probabilities, calibration.rows().labels())?)
    }

    /// The same, for profiles of only the members that the combiner uses.
    pub(crate) fn narrowed(mut self) -> Self {
        self.decider.fuser = self.decider.fuser.narrowed();
        self
    }

    /// Probabilities on which to measure the error.
    pub(crate) fn probabilities(&self) -> Result<Scores<'static>> {
        let Self { decider: Decider { calibrator, .. }, supports, labels, folds, .. } = self;
        if calibrator.confidence() != Confidence::Kde {
            return Ok(calibrator.calibrate(supports)?);
        }
        // Only `kde` can change a decision, and so flatter itself on its own rows.
        cross_fit(folds, supports.classes(), |fold| {
            let calibrator =
                Confidence::Kde.fit(&select(supports, &fold.train)?, &pick(labels, &fold.train))?;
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
fn cross_fit(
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
