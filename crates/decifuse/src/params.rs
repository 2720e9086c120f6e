use std::any::Any;
use std::fmt;
use std::sync::Arc;

use decifuse_fusion::Fit;

use crate::settings::{ClassCosts, CostMatrix, CostOptions, read_pool};
use crate::{Confidence, Method, Pool, Progress, Result, Rule, Seed, Selection, Settings};

/// How to fit an [`Ensemble`](crate::Ensemble): [`Settings`], and any parts that are your own code.
#[derive(Clone)]
#[must_use]
pub struct EnsembleParams {
    pub(crate) settings: Settings,
    pool: Option<Pool>,
    pub(crate) combiner: Arc<dyn Fit>,
    /// Whether that is [`Method::Auto`].
    pub(crate) is_auto: bool,
    pub(crate) progress: Arc<dyn Progress>,
}

impl EnsembleParams {
    /// The share of the rows that a guarantee sets aside, unless told otherwise.
    pub const DEFAULT_CALIBRATION_SHARE: f64 = 0.25;

    /// The members to fit: [`Pool::standard`] by default. Saved predictions need none.
    pub fn pool(mut self, pool: Pool) -> Self {
        (self.pool, self.settings.pool) = (Some(pool), None);
        self
    }

    /// Keeps only `count` members, chosen in this way, before the combiner sees them.
    pub fn select(mut self, count: usize, selection: Selection) -> Self {
        (self.settings.select, self.settings.selection) = (Some(count), Some(selection));
        self
    }

    /// How to fuse the members: a [`Method`], [`Method::Auto`] by default, or your own.
    pub fn combiner(mut self, combiner: impl Fit + 'static) -> Self {
        self.settings.combiner = (&combiner as &dyn Any).downcast_ref::<Method>().cloned();
        let is_auto = matches!(self.settings.combiner, Some(Method::Auto));
        Self { combiner: Arc::new(combiner), is_auto, ..self }
    }

    /// How to turn supports into probabilities: [`Confidence::Temperature`] by default.
    pub fn confidence(mut self, confidence: Confidence) -> Self {
        self.settings.confidence = Some(confidence);
        self
    }

    /// When to abstain: never, by default.
    pub fn rule(mut self, rule: Rule) -> Self {
        self.settings.reject = rule.into();
        self
    }

    /// The cost of answering a row of these classes wrongly, where any other costs 1.
    pub fn cost<'a>(mut self, costs: impl IntoIterator<Item = (&'a str, f64)>) -> Self {
        let named = costs.into_iter().map(|(class, cost)| (class.into(), cost)).collect();
        self.settings.costs =
            CostOptions { cost: Some(ClassCosts::ByName(named)), cost_matrix: None };
        self
    }

    /// The cost of each answer for a row of each true class.
    pub fn cost_matrix(mut self, matrix: CostMatrix) -> Self {
        self.settings.costs = CostOptions { cost: None, cost_matrix: Some(matrix) };
        self
    }

    /// Lets the reject rule answer rows that are unlike the training data.
    pub fn answer_unfamiliar(mut self) -> Self {
        self.settings.answer_unfamiliar = true;
        self
    }

    /// Takes repeated rows as independent, even where chance does not explain them.
    pub fn independent_rows(mut self) -> Self {
        self.settings.independent_rows = true;
        self
    }

    /// The share of the rows that a guarantee sets aside to calibrate on.
    pub fn calibration_share(mut self, calibration_share: f64) -> Self {
        self.settings.calibration_share = Some(calibration_share);
        self
    }

    /// The seed of every random choice: 0 by default.
    pub fn seed(mut self, seed: impl Into<Seed>) -> Self {
        self.settings.seed = Some(seed.into().into());
        self
    }

    /// Is told of each learner that is fitted, and may stop the fit.
    pub fn progress(self, progress: Arc<dyn Progress>) -> Self {
        Self { progress, ..self }
    }

    /// The pool that was asked for, if one was.
    pub(crate) fn chosen_pool(&self) -> Result<Option<Pool>> {
        Ok(self.settings.pool.as_ref().map(read_pool).transpose()?.or_else(|| self.pool.clone()))
    }

    pub(crate) fn root_seed(&self) -> Seed {
        self.settings.seed.unwrap_or_default().into()
    }

    pub(crate) fn share_set_aside(&self) -> f64 {
        self.settings.calibration_share.unwrap_or(Self::DEFAULT_CALIBRATION_SHARE)
    }
}

impl From<Settings> for EnsembleParams {
    fn from(settings: Settings) -> Self {
        let combiner = Arc::new(settings.combiner.clone().unwrap_or_default());
        let is_auto = matches!(*combiner, Method::Auto);
        Self { settings, pool: None, combiner, is_auto, progress: Arc::new(()) }
    }
}

impl Default for EnsembleParams {
    fn default() -> Self {
        Settings::default().into()
    }
}

impl fmt::Debug for EnsembleParams {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EnsembleParams").field(&self.settings).field(&self.pool).finish()
    }
}
