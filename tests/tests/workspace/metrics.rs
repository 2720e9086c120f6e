use decifuse_experiment::{Experiment, Run, Source};

use crate::path;

/// `benches/peers/make_metrics.py` writes the member and what scikit-learn makes of it.
#[test]
fn metrics_match_scikit_learn() {
    let file = |name: &str| path(&format!("tests/data/metrics/{name}"));
    let expected: serde_json::Value =
        serde_json::from_slice(&std::fs::read(file("expected.json")).unwrap()).unwrap();
    let mut experiment = Experiment::from_toml("combiners = ['sum']").unwrap();
    experiment.datasets =
        vec![Source::saved(vec![file("member.csv")], file("labels.csv"), Default::default())];
    let results =
        Run::new(experiment, tempfile::tempdir().unwrap().path()).unwrap().finish(&()).unwrap();
    for (name, expected) in expected.as_object().unwrap() {
        let metric = results.metrics.iter().position(|metric| metric.name == *name).unwrap();
        let ours = results.datasets[0].outcomes[0].scores[metric].unwrap();
        assert!(
            (ours - expected.as_f64().unwrap()).abs() < 1e-6,
            "{name}: {ours} against {expected}"
        );
    }
}
