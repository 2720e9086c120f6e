use std::time::Instant;

use decifuse::reject::{Policy, Scores};
use decifuse::stages::CrossFitted;
use decifuse::{EnsembleParams, Error, Rule, Settings};

use super::dataset::SplitDataset;
use super::rule_counts::RuleCounts;
use super::task::{SplitEvidence, seconds};
use crate::Result;

/// What one combiner did on one split.
pub(super) struct CombinerRun {
    pub probabilities: Vec<f32>,
    /// What each of the reject rules did.
    pub rules: Vec<RuleCounts>,
    pub seconds: [f64; 2],
}

impl CombinerRun {
    /// With nothing to calibrate, nothing need be cross-fitted.
    pub fn of_supports(params: &EnsembleParams, split: &SplitEvidence) -> Result<Self> {
        let start = Instant::now();
        let fuser = params.combine(&split.training)?;
        let (fitted, batch) = (Instant::now(), split.test.batch());
        let mut probabilities = vec![0.0; batch.rows() * batch.classes()];
        fuser.fuse(batch, &mut probabilities)?;
        Ok(Self { probabilities, rules: Vec::new(), seconds: seconds(start, fitted) })
    }

    pub fn new(
        settings: &Settings,
        set: &SplitDataset,
        plain: &SplitEvidence,
        calibrated: Option<&SplitEvidence>,
    ) -> Result<Self> {
        let (params, start) = (EnsembleParams::from(settings.clone()), Instant::now());
        let cross_fitted = params.cross_fit(&plain.training)?;
        let fitted = Instant::now();
        let probabilities = cross_fitted.decider.probabilities(plain.test.batch())?;
        let seconds = seconds(start, fitted);

        let guaranteed = calibrated.map(|split| -> Result<_> {
            let cross_fitted = params.cross_fit(&split.training)?;
            Ok((cross_fitted.decider.probabilities(split.test.batch())?, cross_fitted, split))
        });
        let guaranteed = guaranteed.transpose()?;
        let start = |rule: &Rule| settings.start(rule, set.costs.clone());
        let counts = |rule: &Rule| match &guaranteed {
            Some((probabilities, cross_fitted, split)) if rule.is_guarantee() => {
                apply(rule, start(rule), cross_fitted, probabilities, split)
            }
            _ => apply(rule, start(rule), &cross_fitted, &probabilities, plain),
        };
        let rules = set.rules.iter().map(counts).collect::<Result<_>>()?;
        Ok(Self { probabilities: probabilities.as_slice().to_vec(), rules, seconds })
    }
}

/// A guarantee that cannot be certified gives no model, and so answers no row.
fn apply(
    rule: &Rule,
    start: Policy,
    cross_fitted: &CrossFitted,
    probabilities: &Scores<'_>,
    split: &SplitEvidence,
) -> Result<RuleCounts> {
    let policy = match cross_fitted.tune(rule, start, split.calibration.as_ref()) {
        Err(Error::Reject(error)) if error.is_refusal() => None,
        tuned => Some(tuned?.policy),
    };
    Ok(RuleCounts::new(rule, policy.as_ref(), &split.test.held_out(probabilities.view())?))
}
