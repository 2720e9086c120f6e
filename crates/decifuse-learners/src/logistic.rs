//! Logistic regression as a learner.

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use decifuse_numeric::logistic::{self, LogisticModel, Parameters};
use serde::{Deserialize, Serialize};

use crate::error::{require, sound};
use crate::model::SavedModel;
use crate::{Error, Fitted, Learner, Model, Seed, Size, TrainingSet};

/// Multinomial logistic regression with an L2 penalty: the member `logistic`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Logistic {
    /// The inverse of the penalty's strength.
    pub c: f64,
    /// The most steps that the solver takes.
    pub max_iterations: usize,
}

impl Default for Logistic {
    fn default() -> Self {
        Self { c: 1.0, max_iterations: 500 }
    }
}

impl Learner for Logistic {
    fn members(&self) -> Vec<String> {
        vec!["logistic".into()]
    }

    fn check(&self, _: Size) -> Result<(), Error> {
        require(self.c > 0.0 && self.c.is_normal(), "logistic", "c", self.c, "a positive number")
    }

    fn fit(&self, training: &TrainingSet, _: Seed) -> Result<Fitted, Error> {
        self.check(training.size())?;
        let Self { c, max_iterations } = *self;
        let fit = logistic::Solver { penalty: 1.0 / c, max_iterations, tolerance: 1e-5 }
            .fit(training.features(), training.labels(), training.classes(), training.weights())
            .map_err(|error| Error::Other(error.into()))?;
        let fitted = Fitted::saved(fit.model);
        if fit.converged {
            return Ok(fitted);
        }
        let note = format!("stopped at its cap of {max_iterations} steps; raise `max-iterations`");
        Ok(fitted.with_note(0, note))
    }
}

impl Model for LogisticModel {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        self.predict(rows, out);
    }
}

/// The number of classes, those that had rows, the intercepts and the coefficients.
type Body = (usize, Vec<usize>, Vec<f32>, Vec<f32>);
const PART: Part<Body> = Part::new("logistic", 1);

pub(crate) fn read(parts: &mut PartReader) -> Result<LogisticModel, PartError> {
    let (classes, present, intercepts, coefficients) = parts.read(PART)?;
    Parameters { classes, present, intercepts, coefficients }.try_into().map_err(PartError::damaged)
}

impl SavedModel for LogisticModel {
    fn check(&self, columns: usize, classes: usize) -> Result<(), Error> {
        let fits = (self.columns(), self.classes()) == (columns, classes);
        sound(fits, "a logistic regression was fitted on other features or classes")
    }

    fn write(&self, parts: &mut PartWriter) {
        let Parameters { classes, present, intercepts, coefficients } = self.parameters().clone();
        parts.write(PART, (classes, present, intercepts, coefficients));
    }
}
