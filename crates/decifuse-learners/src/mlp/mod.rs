//! Neural networks with one hidden layer (Rumelhart, Hinton and Williams, "Learning
//! representations by back-propagating errors", 1986).

mod batches;
mod model;
mod network;
mod settings;
mod training;

use decifuse_numeric::pick;
use rayon::prelude::*;

use self::batches::Batches;
pub(crate) use self::model::MlpModel;
use self::network::{MOST_UNITS, Network};
pub use self::settings::Mlp;
use crate::error::require;
use crate::seen_classes::SeenClasses;
use crate::{Error, Fitted, Learner, Seed, Size, TrainingSet};

const NOT_CONVERGED: &str = "training stopped at its cap while the loss was still falling fast, so \
                             this member may be less accurate; raise `max-epochs`";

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
        let fitted = Fitted::saved(MlpModel { present, networks });
        let capped = (0..converged.len()).filter(|&member| !converged[member]);
        Ok(capped.fold(fitted, |fitted, member| fitted.with_note(member, NOT_CONVERGED)))
    }

    fn narrowed(&self, members: &[usize]) -> Option<Box<dyn Learner>> {
        Some(Box::new(Self { hidden: pick(&self.hidden, members), ..*self }))
    }
}
