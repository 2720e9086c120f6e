use decifuse::Pool;
use decifuse::data::SavedScores;
use decifuse_experiment::report::Results;
use decifuse_experiment::{Experiment, Run};

use crate::path;

fn run(change: impl FnOnce(&mut Experiment)) -> Results {
    let mut experiment = Experiment::read(path("experiments/replication.toml")).unwrap();
    change(&mut experiment);
    Run::new(experiment, tempfile::tempdir().unwrap().path()).unwrap().finish(&()).unwrap()
}

#[test]
fn every_method_is_as_accurate_as_on_scikit_learn() {
    let reference =
        SavedScores::read(path("tests/data/replication-errors.csv"), &Default::default()).unwrap();
    let results = run(|_| ());
    assert!(results.methods.iter().map(|method| &method.name).eq(&reference.methods));
    for (index, name) in reference.methods.iter().enumerate() {
        let ours =
            results.datasets.iter().map(|set| set.outcomes[index].scores[0].unwrap()).sum::<f64>()
                / 13.0;
        let theirs = reference.values.column(index).mean().unwrap();
        assert!(
            ours <= theirs + if index < 16 { 0.01 } else { 0.006 },
            "{name}: {ours} against {theirs}"
        );
    }
}

#[test]
fn the_linfa_pool_runs_and_agrees_with_ours() {
    let [ours, linfa] = [Pool::paper(), Pool::linfa()].map(|pool| {
        run(|experiment| {
            experiment.datasets.retain(|set| set.name == "sonar");
            experiment.pools[0].1 = pool;
        })
    });
    assert!((crate::score(&ours, "sum") - crate::score(&linfa, "sum")).abs() < 0.04);
}
