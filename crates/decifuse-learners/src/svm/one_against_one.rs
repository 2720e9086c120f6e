//! Fits a machine and a sigmoid for each pair of classes.

use decifuse_numeric::folds;
use rayon::prelude::*;

use super::Svm;
use super::coupling::pairs;
use super::kernel::KernelFunction;
use super::model::{Machine, Machines, SvmModel};
use super::platt::Sigmoid;
use super::problem::{Problem, Solution};
use crate::seen_classes::SeenClasses;
use crate::{Error, Fitted, Seed, TrainingSet};

const PLATT_FOLDS: usize = 5;
const NOT_CONVERGED: &str = "the solver stopped at its cap before it converged, so this member may \
                             be less accurate; lower `c` or raise `max-iterations`";

/// Gives a solution for each member.
type Solver<'a> = dyn Fn(&Problem) -> Result<Vec<Solution>, Error> + Sync + 'a;

/// One member's machine for one pair of classes.
struct Duel {
    coefficients: Vec<f32>,
    sigmoid: Sigmoid,
    converged: bool,
}

pub(super) fn fit(
    svm: &Svm,
    training: &TrainingSet,
    seed: Seed,
    solve: &Solver,
) -> Result<Fitted, Error> {
    let (present, labels) = SeenClasses::of(training);
    let mut class_rows = vec![Vec::new(); present.count()];
    labels.iter().enumerate().for_each(|(row, &label)| class_rows[label].push(row));
    let mut fold_of = vec![0; labels.len()];
    for (fold, split) in
        folds::k_fold(&labels, training.groups(), PLATT_FOLDS, seed).iter().enumerate()
    {
        split.test.iter().for_each(|&row| fold_of[row] = fold);
    }

    let pair_rows: Vec<_> =
        pairs(present.count()).map(|(a, b)| [&class_rows[a][..], &class_rows[b][..]]).collect();
    let fit_pair = |rows: &[&[usize]; 2]| -> Result<Vec<Duel>, Error> {
        let problem = problem(training, *rows, &fold_of, svm.max_iterations);
        let calibrate = |Solution { coefficients, bias, margins, converged }| {
            let mut sigmoid = Sigmoid::fit(&margins, &problem.signs, &problem.weights);
            sigmoid.intercept += sigmoid.slope * bias;
            Duel { coefficients, sigmoid, converged }
        };
        Ok(solve(&problem)?.into_iter().map(calibrate).collect())
    };
    let duels: Vec<_> = pair_rows.par_iter().map(fit_pair).collect();
    let mut duels = duels.into_iter().collect::<Result<Vec<_>, _>>()?;

    let kernel = svm.kernel_function(training.columns());
    let support = match kernel {
        KernelFunction::Linear => Vec::new(),
        _ => keep_support(&mut duels, &pair_rows, &class_rows),
    };
    let machine = |member: usize| Machine {
        coefficients: duels.iter().flat_map(|pair| &pair[member].coefficients).copied().collect(),
        sigmoids: duels.iter().map(|pair| pair[member].sigmoid).collect(),
    };
    let model = SvmModel::try_from(Machines {
        columns: training.columns(),
        present,
        kernel,
        support_counts: support.iter().map(Vec::len).collect(),
        support_rows: support
            .iter()
            .flatten()
            .map(|&row| training.row(row))
            .collect::<Vec<_>>()
            .concat(),
        machines: (0..svm.c.len()).map(machine).collect(),
    })?;
    let capped =
        (0..svm.c.len()).filter(|&member| duels.iter().any(|pair| !pair[member].converged));
    Ok(capped.fold(Fitted::saved(model), |fitted, member| fitted.with_note(member, NOT_CONVERGED)))
}

fn problem(
    training: &TrainingSet,
    [first, second]: [&[usize]; 2],
    fold_of: &[usize],
    max_iterations: Option<usize>,
) -> Problem {
    let rows = [first, second].concat();
    let leaves_both = |fold: &usize| {
        [first, second].iter().all(|class| class.iter().any(|&row| fold_of[row] != *fold))
    };
    let held_out =
        |fold: usize| (0..rows.len()).filter(|&at| fold_of[rows[at]] == fold).collect::<Vec<_>>();
    Problem {
        features: rows.iter().map(|&row| training.row(row)).collect::<Vec<_>>().concat(),
        width: training.columns(),
        signs: (0..rows.len()).map(|at| if at < first.len() { 1.0 } else { -1.0 }).collect(),
        weights: rows.iter().map(|&row| training.weight(row)).collect(),
        folds: (0..PLATT_FOLDS)
            .filter(leaves_both)
            .map(held_out)
            .filter(|rows| !rows.is_empty())
            .collect(),
        max_iterations: max_iterations.unwrap_or(10_000 * rows.len().min(1000)),
    }
}

/// Each class's rows that any machine rests on. The multipliers of the other rows are dropped.
fn keep_support(
    duels: &mut [Vec<Duel>],
    pair_rows: &[[&[usize]; 2]],
    class_rows: &[Vec<usize>],
) -> Vec<Vec<usize>> {
    let mut supports = vec![false; class_rows.iter().map(Vec::len).sum()];
    for (pair, [first, second]) in duels.iter().zip(pair_rows) {
        for duel in pair {
            for (&row, &multiplier) in first.iter().chain(*second).zip(&duel.coefficients) {
                supports[row] |= multiplier != 0.0;
            }
        }
    }
    for (pair, [first, second]) in duels.iter_mut().zip(pair_rows) {
        for duel in pair {
            let mut rows = first.iter().chain(*second);
            duel.coefficients.retain(|_| rows.next().is_some_and(|&row| supports[row]));
        }
    }
    class_rows
        .iter()
        .map(|rows| rows.iter().copied().filter(|&row| supports[row]).collect())
        .collect()
}
