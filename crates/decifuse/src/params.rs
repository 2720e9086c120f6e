use std::fmt;
use std::sync::Arc;

use decifuse_fusion::Fit;

use crate::{Confidence, Method, Pool, Progress, Rule, Seed, Selection};

/// How to fit an [`Ensemble`](crate::Ensemble).
#[derive(Clone)]
#[must_use]
pub struct EnsembleParams {
    pub(crate) pool: Pool,
    pub(crate) selection: Option<(usize, Selection)>,
    pub(crate) combiner: Arc<dyn Fit>,
    pub(crate) confidence: Confidence,
    pub(crate) rule: Rule,
    pub(crate) calibration_share: f64,
    pub(crate) seed: Seed,
    pub(crate) progress: Arc<dyn Progress>,
}

impl EnsembleParams {
    /// The share of the rows that a guarantee sets aside, unless told otherwise.
    pub const DEFAULT_CALIBRATION_SHARE: f64 = 0.25;

    /// The members to fit: [`Pool::standard`] by default. Saved predictions need none.
    pub fn pool(self, pool: Pool) -> Self {
        Self { pool, ..self }
    }

    /// Keeps only `count` members, chosen in this way, before the combiner sees them.
    pub fn select(self, count: usize, selection: Selection) -> Self {
        Self { selection: Some((count, selection)), ..self }
    }

    /// How to fuse the members: a [`Method`], [`Method::Auto`] by default, or your own.
    pub fn combiner(self, combiner: impl Fit + 'static) -> Self {
        Self { combiner: Arc::new(combiner), ..self }
    }

    /// How to turn supports into probabilities: [`Confidence::Temperature`] by default.
    pub fn confidence(self, confidence: Confidence) -> Self {
        Self { confidence, ..self }
    }

    /// When to abstain: never, by default.
    pub fn rule(self, rule: Rule) -> Self {
        Self { rule, ..self }
    }

    /// The share of the rows that a guarantee sets aside to calibrate on.
    pub fn calibration_share(self, calibration_share: f64) -> Self {
        Self { calibration_share, ..self }
    }

    /// The seed of every random choice: 0 by default.
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Is told of each learner that is fitted, and may stop the fit.
    pub fn progress(self, progress: Arc<dyn Progress>) -> Self {
        Self { progress, ..self }
    }
}

impl Default for EnsembleParams {
    fn default() -> Self {
        Self {
            pool: Pool::standard(),
            selection: None,
            combiner: Arc::new(Method::Auto),
            confidence: Confidence::default(),
            rule: Rule::default(),
            calibration_share: Self::DEFAULT_CALIBRATION_SHARE,
            seed: Seed::default(),
            progress: Arc::new(()),
        }
    }
}

impl fmt::Debug for EnsembleParams {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EnsembleParams")
            .field("members", &self.pool.members())
            .field("selection", &self.selection)
            .field("combiner", &self.combiner.name())
            .field("confidence", &self.confidence)
            .field("rule", &self.rule)
            .finish_non_exhaustive()
    }
}
