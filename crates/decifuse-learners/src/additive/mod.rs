//! A sparse additive model: a curve for each number, an effect for each category, and text as
//! runs of characters. Hastie and Tibshirani, "Generalized additive models", 1986.

mod design;
mod grams;
mod model;
mod shape;
mod solver;

use std::array::from_fn;

use decifuse_numeric::packed::Lanes;
use serde::{Deserialize, Serialize};

use self::design::{Design, GROUPS, Group};
pub(crate) use self::model::AdditiveModel;
use self::solver::Solver;
use crate::folding::{Judge, Task};
use crate::{Error, Fitted, Learner, Seed, TrainingSet, View};

/// Logistic regression on curves, categories and text: the member `additive`. It chooses its own penalties.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Additive {}

/// The L2 penalty on each [`Group`].
type Penalties = [f32; GROUPS];

const FIRST_PENALTIES: Penalties = [1e-3, 10.0, 30.0, 10.0, 1.0];
/// The penalties that are tried side by side, as three of them fill a vector with five folds.
const TRIED: usize = 3;
/// Each pass scales the best penalties so far, of one group or of all, by each of these factors.
const PASSES: [(Option<Group>, [f32; TRIED]); 6] = [
    (None, [1.0, 4.0, 0.25]),
    (Some(Group::Gram), [8.0, 0.2, 0.04]),
    (Some(Group::Level), [3.0, 12.0, 0.3]),
    (Some(Group::Step), [5.0, 0.25, 0.05]),
    (Some(Group::Slope), [5.0, 0.2, 0.02]),
    (None, [2.0, 0.5, 0.2]),
];

impl Learner for Additive {
    fn members(&self) -> Vec<String> {
        vec!["additive".into()]
    }

    fn view(&self) -> View {
        View::Raw
    }

    fn fit(&self, training: &TrainingSet, seed: Seed) -> Result<Fitted, Error> {
        let task = Task::folded(training, seed.derive("folds"));
        let (folds, classes) = (task.folds.len(), task.classes());
        let scored = task.seen.scored();
        if scored == 0 {
            return Ok(Fitted::saved(AdditiveModel::constant(training.columns(), &task.seen)));
        }
        let design = Design::new(training, scored);
        let mut solver = Solver::new(&design, &task);
        let coefficients = search(&design, &task, &mut solver, training)?;
        let (slots, probabilities) = solver.evaluate(&coefficients);
        let of_fold = |fold: usize| {
            let rows = task.folds[fold]
                .test
                .iter()
                .flat_map(|row| &probabilities[row * classes..][..classes]);
            Vec::from_iter(rows.map(|lanes| lanes.0[fold]))
        };
        let held_out = Vec::from_iter((0..folds).map(of_fold));
        let mean = |all: &[Lanes]| {
            Vec::from_iter(all.iter().map(|it| it.0[..folds].iter().sum::<f32>() / folds as f32))
        };
        let model = AdditiveModel::new(design, &task.seen, &mean(&slots), &mean(&coefficients));
        let held_out = task.holds_out().then(|| task.held_out(held_out.iter().map(Vec::as_slice)));
        Ok(Fitted::saved(model).with_held_out(held_out))
    }
}

/// Each fold's coefficients under the penalties that the other folds prefer, in all of its lanes.
fn search(
    design: &Design,
    task: &Task,
    solver: &mut Solver,
    training: &TrainingSet,
) -> Result<Vec<Lanes>, Error> {
    let (folds, unscored) = (task.folds.len(), task.seen.unscored());
    let mut kept = vec![Lanes::default(); design.groups.len() * task.seen.scored()];
    let priors = Vec::from_iter(task.folds.iter().map(|fold| task.prior(&fold.train)));
    for (intercept, class) in kept.iter_mut().zip(unscored..task.classes()) {
        *intercept =
            Lanes(from_fn(|lane| (priors[lane % folds][class] / priors[lane % folds][0]).ln()));
    }
    let (mut judge, mut best) = (Judge::new(task), (f64::MAX, FIRST_PENALTIES));
    for (group, factors) in
        PASSES.into_iter().filter(|pass| pass.0.is_none_or(|it| design.groups.contains(&it)))
    {
        training.check_stop()?;
        let scale = |factor: f32, at: usize| {
            if group.is_none_or(|it| it as usize == at) { factor } else { 1.0 }
        };
        let tried: [Penalties; TRIED] =
            factors.map(|factor| from_fn(|at| best.1[at] * scale(factor, at)));
        let mut coefficients = kept.clone();
        let losses = solver.solve(
            &mut coefficients,
            &from_fn(|at| Lanes(from_fn(|lane| tried[lane / folds % TRIED][at]))),
        );
        for (candidate, (losses, penalties)) in losses.chunks(folds).zip(tried).enumerate() {
            let losses = Vec::from_iter(losses.iter().copied().map(f64::from));
            let are_best = judge.judge(&losses);
            for (kept, new) in
                kept.iter_mut().zip(&coefficients).filter(|_| are_best.contains(&true))
            {
                for fold in (0..folds).filter(|&fold| are_best[fold]) {
                    kept.0[fold..]
                        .iter_mut()
                        .step_by(folds)
                        .for_each(|it| *it = new.0[candidate * folds + fold]);
                }
            }
            let loss: f64 = losses.iter().sum();
            best = if loss < best.0 { (loss, penalties) } else { best };
        }
    }
    Ok(kept)
}
