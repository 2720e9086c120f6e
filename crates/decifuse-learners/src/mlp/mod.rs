//! Neural networks with one hidden layer (Rumelhart, Hinton and Williams, "Learning
//! representations by back-propagating errors", 1986).

mod batches;
mod model;
mod network;
mod training;

use decifuse_numeric::pick;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::batches::Batches;
pub(crate) use self::model::MlpModel;
use self::network::{MOST_UNITS, Network};
use crate::built_in::Saved;
use crate::error::require;
use crate::seen_classes::SeenClasses;
use crate::{Error, Fitted, Learner, Seed, Size, TrainingSet};

const NOT_CONVERGED: &str = "training stopped at its cap while the loss was still falling fast, so \
                             this member may be less accurate; raise `max-epochs`";

/// Networks of one tanh layer and a softmax, trained by Adam until the loss stalls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Mlp {
    /// The number of hidden units in each member.
    #[serde(deserialize_with = "crate::settings::one_or_many")]
    pub hidden: Vec<usize>,
    /// Adam's step size.
    pub learning_rate: f32,
    /// The penalty on squared weights, in each batch's summed loss.
    pub l2: f32,
    /// The most passes over the training rows.
    pub max_epochs: usize,
}

impl Default for Mlp {
    fn default() -> Self {
        Self { hidden: vec![15], learning_rate: 0.01, l2: 0.01, max_epochs: 200 }
    }
}

impl Learner for Mlp {
    fn members(&self) -> Vec<String> {
        self.hidden.iter().map(|units| format!("mlp-{units}")).collect()
    }

    fn check(&self, _: Size) -> Result<(), Error> {
        let is_width = |units: &usize| (1..=MOST_UNITS).contains(units);
        let widths = !self.hidden.is_empty() && self.hidden.iter().all(is_width);
        require(widths, "mlp", "hidden", &self.hidden, "from 1 to 4096")?;
        let rate = self.learning_rate;
        require(rate > 0.0 && rate <= 1.0, "mlp", "learning-rate", rate, "above 0 and at most 1")?;
        require((0.0..=1e6).contains(&self.l2), "mlp", "l2", self.l2, "from 0 to 1e6")?;
        require(self.max_epochs > 0, "mlp", "max-epochs", self.max_epochs, "at least 1")
    }

    fn fit(&self, training: &TrainingSet, seed: Seed) -> Result<Fitted, Error> {
        self.check(training.size())?;
        let (present, labels) = SeenClasses::of(training);
        let batches = Batches::new(training, &labels, seed.derive("rows"));
        let train = |&units: &usize| {
            let mut rng = seed.derive(units).rng();
            let mut network =
                Network::random([training.columns(), units, present.count()], &mut rng);
            let converged = training::train(&mut network, self, &batches, &mut rng);
            (network, converged)
        };
        let (networks, converged): (Vec<_>, Vec<_>) = self.hidden.par_iter().map(train).unzip();
        let fitted = Fitted::saved(Saved::Mlp(MlpModel { present, networks }));
        let capped = (0..converged.len()).filter(|&member| !converged[member]);
        Ok(capped.fold(fitted, |fitted, member| fitted.with_note(member, NOT_CONVERGED)))
    }

    fn narrowed(&self, members: &[usize]) -> Option<Box<dyn Learner>> {
        Some(Box::new(Self { hidden: pick(&self.hidden, members), ..*self }))
    }
}
