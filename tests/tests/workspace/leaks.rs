//! On random labels nothing may look better than chance. 1,000 rows put three standard errors at 0.05.

use std::fmt::Write;

use decifuse::{Confidence, Ensemble, Method, ReadOptions, Selection};
use decifuse_experiment::report::MethodRole;
use decifuse_experiment::{Experiment, Run, Source, Variant};

use crate::{noise, quick_pool};

#[test]
fn the_error_that_fit_reports_is_chance() {
    let (rows, labels) = noise(1000, 1);
    for method in Method::all() {
        let params = Ensemble::params().pool(quick_pool()).combiner(method.clone());
        for params in
            [params.clone(), params.confidence(Confidence::Kde).select(3, Selection::Greedy)]
        {
            let model = params.fit_array(rows.view(), &labels).unwrap();
            let errors = model
                .summary()
                .members
                .iter()
                .map(|member| member.error)
                .chain([model.summary().error]);
            errors.for_each(|error| assert!((error - 0.5).abs() < 0.06, "{method}: {error}"));
        }
    }
}

/// Each row is written `copies` times, so that a protocol which parts its copies is found out.
fn assert_chance(protocol: &str, copies: usize, options: ReadOptions) {
    let folder = tempfile::tempdir().unwrap();
    let (rows, labels) = noise(1000, 2);
    let mut text = String::from("a,b,c,unit,class\n");
    for (index, (row, label)) in rows.rows().into_iter().zip(labels).enumerate() {
        for _ in 0..copies {
            writeln!(text, "{},{},{},{index},{label}", row[0], row[1], row[2]).unwrap();
        }
    }
    let path = folder.path().join("noise.csv");
    std::fs::write(&path, text).unwrap();

    let mut experiment =
        Experiment::from_toml(&format!("metrics = ['error']\nprotocol = {protocol}")).unwrap();
    experiment.datasets = vec![Source::table(path, options)];
    experiment.pools = vec![("quick".into(), quick_pool())];
    experiment.combiners = Method::all().map(Variant::from).collect();
    let results = Run::new(experiment, folder.path().join("out")).unwrap().finish(&()).unwrap();

    let dataset = &results.datasets[0];
    let tested = (dataset.splits.iter().map(|split| split.test).sum::<usize>() / copies).min(1000);
    for (method, outcome) in results
        .methods
        .iter()
        .zip(&dataset.outcomes)
        .filter(|(method, _)| method.role != MethodRole::Oracle)
    {
        let error = outcome.scores[0].unwrap();
        assert!(
            error > 0.5 - 3.5 * 0.5 / (tested as f64).sqrt(),
            "{protocol}: {} has {error}",
            method.name
        );
    }
}

#[test]
fn no_protocol_finds_a_method_better_than_chance() {
    let by = |group: bool| ReadOptions {
        group: group.then(|| "unit".into()),
        time: (!group).then(|| "unit".into()),
        ..Default::default()
    };
    assert_chance("{ folds = 3 }", 1, ReadOptions::default());
    assert_chance("{ folds = 2, repeats = 2 }", 1, ReadOptions::default());
    assert_chance("{ kind = 'hold-out', test-share = 0.5 }", 1, ReadOptions::default());
    assert_chance("{ folds = 3 }", 2, by(true));
    assert_chance("{ kind = 'hold-out', test-share = 0.5 }", 2, by(true));
    assert_chance("{ folds = 3 }", 2, by(false));
    assert_chance("{ kind = 'hold-out', test-share = 0.5 }", 2, by(false));
}

#[test]
fn groups_stay_apart_in_the_inner_folds() {
    let (rows, labels) = noise(1000, 3);
    let twice: Vec<usize> = (0..2000).map(|row| row / 2).collect();
    let table =
        decifuse::Table::from_array(rows.select(decifuse::ndarray::Axis(0), &twice).view(), None)
            .unwrap();
    let mut data =
        decifuse::Dataset::new(table, twice.iter().map(|&row| labels[row].to_string())).unwrap();
    let error = |data: &_| {
        Ensemble::params()
            .pool(quick_pool())
            .independent_rows()
            .fit_table(data)
            .unwrap()
            .summary()
            .error
    };
    assert!(error(&data) < 0.2, "the copies must leak where nothing ties them together");
    data.groups = Some(twice);
    assert!((error(&data) - 0.5).abs() < 0.06);
}

#[test]
fn a_column_of_unique_values_predicts_nothing() {
    let (_, labels) = noise(1000, 4);
    // Each row has its own name and its own text, and then a second row with the same.
    for (copies, ties) in [(1, ""), (2, ""), (2, "group"), (2, "time")] {
        let mut text = String::from("name,remark,x,unit,class\n");
        for row in 0..1000 * copies {
            let (unit, x) =
                (row / copies, if ties.is_empty() { row / copies } else { row } * 7919 % 1009);
            writeln!(
                text,
                "n{unit},seen {} times before,{x},{unit},{}",
                unit * 104_729 % 10_007,
                labels[unit]
            )
            .unwrap();
        }
        let unit = |role: &str| (ties == role).then(|| "unit".to_owned());
        let options = ReadOptions {
            keep: vec!["name".into()],
            ignore: unit("").into_iter().collect(),
            group: unit("group"),
            time: unit("time"),
            ..Default::default()
        };
        let data = decifuse::Dataset::read(decifuse::data::Input::bytes("unique", text), &options)
            .unwrap();
        assert_eq!(data.features.columns().len(), 3);
        let pool =
            decifuse::Pool::quick().with(decifuse::learners::Spec::Network(Default::default()));
        let model = Ensemble::params().pool(pool).fit_table(&data).unwrap();
        let errors = model.summary().members.iter().map(|member| member.error);
        for error in errors.chain([model.summary().error]) {
            assert!((error - 0.5).abs() < 0.06, "{copies} copies by {ties:?}: {error}");
        }
    }
}
