//! The four readings of the paper's decision scheme, side by side on the run's cached profiles.

use anyhow::{Context, Result};
use decifuse::fusion::{Mcv, Reading};
use decifuse::stats::{Direction, ScoreTable};
use decifuse::{Ensemble, Method};
use decifuse_experiment::report::{Results, TextTable};
use decifuse_experiment::{Run, SplitEvidence};
use rayon::prelude::*;

/// One reading's error on one data set, and how often its low, middle and high multiplier fired.
type Tally = (f64, [u64; 3]);

pub fn table(run: &Run, results: &Results) -> Result<TextTable> {
    let tally_all = |dataset| {
        let splits = run.evidence(dataset, 0)?;
        Reading::ALL.iter().map(|&reading| tally(reading, &splits)).collect()
    };
    let by_dataset: Vec<Vec<Tally>> =
        (0..results.datasets.len()).into_par_iter().map(tally_all).collect::<Result<_>>()?;

    let mut table = TextTable::new([
        "reading",
        "mean error",
        "rank of mcv",
        "rank of sum",
        "× 0.75",
        "× 1",
        "× 1.25",
    ]);
    for (index, reading) in Reading::ALL.iter().enumerate() {
        let (errors, firings): (Vec<f64>, Vec<[u64; 3]>) =
            by_dataset.iter().map(|tallies| tallies[index]).unzip();
        let mut row =
            vec![reading.to_string(), percent(errors.iter().sum::<f64>() / errors.len() as f64)];
        row.extend(ranks_with(results, &errors)?.map(|rank| format!("{rank:.2}")));
        let all: u64 = firings.iter().flatten().sum();
        row.extend((0..3).map(|level| {
            percent(firings.iter().map(|each| each[level]).sum::<u64>() as f64 / all as f64)
        }));
        table.push(row);
    }
    Ok(table)
}

fn tally(reading: Reading, splits: &[SplitEvidence]) -> Result<Tally> {
    let params = Ensemble::params().combiner(Method::Mcv(Mcv { reading, ..Mcv::default() }));
    let (mut mistakes, mut rows, mut fired) = (0, 0, [0; 3]);
    for SplitEvidence { training, test, .. } in splits {
        let (fuser, labels) = (params.combine(training)?, test.rows().labels());
        let mut decisions = vec![0; labels.len()];
        fuser.labels(test.batch(), &mut decisions)?;
        mistakes +=
            decisions.iter().zip(labels).filter(|(decision, label)| decision != label).count();
        rows += labels.len();
        let firings = fuser.firings(test.profiles())?.unwrap_or_default();
        fired = [fired[0] + firings.low, fired[1] + firings.middle, fired[2] + firings.high];
    }
    Ok((mistakes as f64 / rows as f64, fired))
}

/// The mean ranks of `mcv` and `sum`, were these the errors of `mcv`.
fn ranks_with(results: &Results, errors: &[f64]) -> Result<[f64; 2]> {
    let methods: Vec<_> = results.methods.iter().map(|method| &method.name).collect();
    let place = |name| {
        methods.iter().position(|method| *method == name).context("mcv and sum must both be run")
    };
    let (mcv, sum) = (place("mcv")?, place("sum")?);
    let mut values = Vec::new();
    for (dataset, &error) in results.datasets.iter().zip(errors) {
        let mut row: Vec<f64> =
            dataset.outcomes.iter().map(|outcome| outcome.scores[0].unwrap_or(f64::NAN)).collect();
        row[mcv] = error;
        values.extend(row);
    }
    let datasets = results.datasets.iter().map(|dataset| &dataset.name);
    let ranks = ScoreTable::new(methods, datasets, values, Direction::LowerIsBetter)?.mean_ranks();
    Ok([ranks[mcv], ranks[sum]])
}

fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}
