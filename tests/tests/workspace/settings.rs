use decifuse_experiment::{Experiment, Run, Source};

use crate::path;

fn message(settings: &str) -> String {
    let run = Experiment::from_toml(settings).and_then(|mut experiment| {
        experiment
            .datasets
            .push(Source::table(path("datasets/extended/iris.csv"), Default::default()));
        Run::new(experiment, "unused")
    });
    run.err().expect(settings).to_string()
}

#[test]
fn an_unknown_key_or_name_suggests_the_nearest() {
    for (settings, nearest) in [
        ("combinrs = []", "combiners"),
        ("combiners = ['gready']", "greedy"),
        ("combiners = [{ name = 'mcv', readng = 'printed' }]", "reading"),
        ("combiners = [{ name = 'mcv', reading = 'printd' }]", "printed"),
        ("combiners = [{ name = 'sum', selct = 3 }]", "select"),
        ("metrics = ['log_loss']", "log-loss"),
        ("confidence = 'kdee'", "kde"),
        ("pools = ['papr']", "paper"),
        ("protocol = { fold = 3 }", "folds"),
        ("protocol = { kind = 'holdout' }", "hold-out"),
        ("rules = [{ max_error = 0.1 }]", "max-error"),
        ("datasets = [{ pth = 'a.csv' }]", "path"),
        ("datasets = [{ path = 'a.csv', targt = 'y' }]", "target"),
    ] {
        let message = message(settings);
        let suggestion =
            message.split_once("did you mean").unwrap_or_default().1.split('?').next().unwrap();
        assert!(suggestion.contains(nearest), "{settings}: {message}");
    }
}

#[test]
fn settings_that_cannot_work_are_refused_before_any_fit() {
    for (settings, cause) in [
        ("protocol = { folds = 1 }", "at least 2 folds"),
        ("protocol = { kind = 'grouped' }", "--group"),
        ("protocol = { kind = 'time-ordered', repeats = 2 }", "1 repeat"),
        ("combiners = ['mcv', 'mcv']", "two combiners"),
        ("rules = [{ coverage = 90 }]", "fraction"),
        ("rules = [{ coverage = 0.9, threshold = 0.5 }]", "give one"),
        ("combiners = [{ name = [] }]", "grid"),
    ] {
        assert!(message(settings).contains(cause), "{settings}: {}", message(settings));
    }
}

#[test]
fn a_grid_has_every_combination() {
    let settings = "combiners = [{ name = ['min', 'max'], select = [3, 5] }, { name = 'weighted-sum', weights = [1, 2] }]";
    let names: Vec<_> = Experiment::from_toml(settings)
        .unwrap()
        .combiners
        .into_iter()
        .map(|each| each.name)
        .collect();
    assert_eq!(
        names,
        [
            "min(select=3)",
            "min(select=5)",
            "max(select=3)",
            "max(select=5)",
            "weighted-sum(weights=[1, 2])"
        ]
    );
}

#[test]
fn the_shipped_experiments_open() {
    for (name, combiners) in [("replication", 3), ("rejection", 16)] {
        let experiment = Experiment::read(path(&format!("experiments/{name}.toml"))).unwrap();
        assert_eq!((experiment.datasets.len(), experiment.combiners.len()), (13, combiners));
    }
}
