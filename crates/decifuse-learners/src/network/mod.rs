//! A neural network made for tables: learnt vectors for numbers and categories, and two ReLU layers.

mod inputs;
mod layers;
mod model;
mod product;
mod training;

use decifuse_numeric::packed::LANES;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::inputs::Inputs;
use self::layers::{Sizes, TILE};
pub(crate) use self::model::NetworkModel;
use self::training::{Lesson, Student};
use crate::error::{require, require_share};
use crate::folding::{Judge, Task};
use crate::softmax::{LOSS_FLOOR, softmax};
use crate::{Error, Fitted, Learner, Seed, Size, TrainingSet, View};

const MOST_UNITS: usize = 1024;
/// The epochs to take where there are no rows to stop on.
const BLIND_EPOCHS: usize = 10;

/// A neural network on raw columns: the member `network`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Network {
    /// The units in each of its two hidden layers, rounded up to a multiple of 64.
    pub hidden: usize,
    /// Adam's step size.
    pub learning_rate: f64,
    /// Each step shrinks the weights by this share of the step size.
    pub weight_decay: f64,
    /// The share of the hidden units that each step leaves out.
    pub dropout: f64,
    /// The most passes over the rows.
    pub max_epochs: usize,
    /// Stops after this many epochs without progress on held-out rows.
    pub patience: usize,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            hidden: 128,
            learning_rate: 0.005,
            weight_decay: 1.0,
            dropout: 0.15,
            max_epochs: 100,
            patience: 3,
        }
    }
}

impl Learner for Network {
    fn members(&self) -> Vec<String> {
        vec!["network".into()]
    }

    fn view(&self) -> View {
        View::Raw
    }

    fn check(&self, _: Size) -> Result<(), Error> {
        let Self { hidden, learning_rate, weight_decay, dropout, max_epochs, patience } = *self;
        let name = "network";
        require((1..=MOST_UNITS).contains(&hidden), name, "hidden", hidden, "from 1 to 1024")?;
        require_share(name, "learning-rate", learning_rate)?;
        require(
            (0.0..=1.0).contains(&weight_decay),
            name,
            "weight-decay",
            weight_decay,
            "from 0 to 1",
        )?;
        require((0.0..=0.9).contains(&dropout), name, "dropout", dropout, "from 0 to 0.9")?;
        require(max_epochs > 0, name, "max-epochs", max_epochs, "at least 1")?;
        require(patience > 0, name, "patience", patience, "at least 1")
    }

    fn fit(&self, training: &TrainingSet, seed: Seed) -> Result<Fitted, Error> {
        self.check(training.size())?;
        let (task, (inputs, basis)) =
            (Task::folded(training, seed.derive("folds")), Inputs::fit(training));
        let sizes = Sizes {
            slots: inputs.slots(),
            hidden: self.hidden.div_ceil(TILE * LANES) * TILE,
            classes: task.classes(),
        };
        let lesson = Lesson {
            settings: self,
            task: &task,
            inputs: &inputs,
            basis,
            places: inputs.places(training.values()),
            sizes,
        };
        let student = |(at, fold)| Student::new(&lesson, fold, seed.derive(at).rng());
        let mut students = Vec::from_iter(task.folds.iter().enumerate().map(student));

        let (mut judge, mut best, mut stalled) =
            (Judge::new(&task), vec![(Vec::new(), Vec::new()); students.len()], 0);

        for _ in 0..self.max_epochs.min(if task.holds_out() { usize::MAX } else { BLIND_EPOCHS }) {
            training.check_stop()?;
            let train = |(student, fold): (&mut Student, &decifuse_numeric::folds::Split)| {
                student.train_epoch();
                let mut shares = student.held_out();
                softmax(&mut shares, sizes.classes);
                let loss = |(shares, &row): (&[f32], &usize)| {
                    f64::from(-task.weights[row] * (shares[task.labels[row]] + LOSS_FLOOR).ln())
                };
                (shares.chunks(sizes.classes).zip(&fold.test).map(loss).sum::<f64>(), shares)
            };
            let (losses, shares): (Vec<_>, Vec<_>) =
                students.par_iter_mut().zip(&*task.folds).map(train).unzip();
            stalled += 1;
            for (fold, (is_best, shares)) in
                judge.judge(&losses).into_iter().zip(shares).enumerate()
            {
                if is_best || !task.holds_out() || best[fold].0.is_empty() {
                    (best[fold], stalled) = ((students[fold].weights.clone(), shares), 0);
                }
            }
            if stalled >= self.patience {
                break;
            }
        }
        let held_out = task.holds_out().then(|| task.held_out(best.iter().map(|it| &it.1[..])));
        let folds = best.into_iter().map(|it| it.0).collect();
        Ok(Fitted::saved(NetworkModel {
            inputs: inputs.clone(),
            sizes,
            folds,
            seen: task.seen.clone(),
        })
        .with_held_out(held_out))
    }
}
