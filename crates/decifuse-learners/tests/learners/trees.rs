//! Trees, forests, boosting and the linear learners, against independent answers.

use decifuse_learners::ndarray::{Array2, Axis, s};
use decifuse_learners::{Seed, TrainingSet};
use decifuse_numeric::simd::on_every_level;
use rand::RngExt;
use serde::Deserialize;

use crate::support::{Data, assert_close, decisions, pool_of, save};

#[derive(Deserialize)]
struct Problem {
    classes: usize,
    features: Vec<f32>,
    labels: Vec<usize>,
    weights: Vec<f32>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    entry: String,
    weighted: bool,
    expected: Vec<f32>,
}

#[test]
fn probabilities_match_scikit_learn() {
    let problems: Vec<Problem> = serde_json::from_str(include_str!("../data/trees.json")).unwrap();
    on_every_level(|| {
        for Problem { classes, features, labels, weights, cases } in &problems {
            let plain = TrainingSet::from_slice(features, 3, labels, *classes).unwrap();
            let weighted = plain.clone().with_weights(weights).unwrap();
            for case in cases {
                let training = if case.weighted { &weighted } else { &plain };
                let fitted = pool_of(&case.entry).fit(training, Seed::new(0)).unwrap();
                let queries = plain.features().slice_move(s![..case.expected.len() / classes, ..]);
                assert_close(&fitted.predict(queries).unwrap(), &case.expected, 2e-3, &case.entry);
            }
        }
    });
}

/// The rows' count times their Gini impurity.
fn impurity(data: &Data, rows: &[usize]) -> f64 {
    let count = |class| rows.iter().filter(|&&row| data.labels[row] == class).count() as f64;
    let squares: f64 = (0..data.classes).map(|class| count(class).powi(2)).sum();
    rows.len() as f64 - squares / rows.len().max(1) as f64
}

#[test]
fn a_stump_is_as_pure_as_an_exhaustive_search_finds() {
    let mut rng = Seed::new(0).rng();
    for seed in 0..60 {
        let (rows, classes) = (rng.random_range(8..150), rng.random_range(2..8));
        let mut data = Data::clouds(rows, 3, classes, 2.0, seed);
        let steps = [1.0, 4.0, 1e4][seed as usize % 3];
        data.features.mapv_inplace(|value| (value * steps).round());
        let splits = data.features.indexed_iter().map(|((_, column), &threshold)| {
            (0..rows).partition::<Vec<_>, _>(|&row| data.features[[row, column]] <= threshold)
        });
        let least = (splits.filter(|(left, right)| left.len().min(right.len()) >= 3))
            .map(|(left, right)| impurity(&data, &left) + impurity(&data, &right))
            .fold(f64::INFINITY, f64::min);
        let shares = data.profiles(&data.fit(&pool_of("kind = 'tree'\ndepth = 1\nmin-leaf = 3")));
        let found = rows as f64 - f64::from(shares.pow2().sum());
        assert!((found - least).abs() < 1e-3, "{found} is not {least} with seed {seed}");
    }
}

#[test]
fn trees_agree_with_linfa() {
    let data = Data::clouds(600, 4, 3, 2.0, 1);
    let [ours, theirs] = ["tree", "linfa-tree"].map(|kind| {
        let entry = format!("kind = '{kind}'\ncriterion = ['gini', 'entropy']\ndepth = [1, 2]");
        // linfa merges leaves that decide alike, so only decisions can be compared.
        data.profiles(&data.fit(&pool_of(&entry))).outer_iter().map(decisions).collect::<Vec<_>>()
    });
    assert_eq!(ours, theirs);
}

#[test]
fn a_row_of_weight_two_counts_as_two_rows() {
    let data = Data::clouds(150, 3, 3, 2.0, 2);
    let rows: Vec<usize> = (0..150).chain(0..70).collect();
    let labels = rows.iter().map(|&row| data.labels[row]).collect();
    let doubled = Data { features: data.features.select(Axis(0), &rows), labels, classes: 3 };
    let weights: Vec<f32> = (0..150).map(|row| if row < 70 { 2.0 } else { 1.0 }).collect();
    let weighted = data.training().with_weights(weights).unwrap();
    for kind in ["tree", "logistic", "gaussian"] {
        let pool = pool_of(&format!("kind = '{kind}'"));
        let fitted = pool.fit(&weighted, Seed::new(0)).unwrap();
        assert_close(&data.profiles(&fitted), &data.profiles(&doubled.fit(&pool)), 1e-3, kind);
    }
}

#[test]
fn trees_separate_values_at_any_scale() {
    let next = 1.0_f32.next_up();
    let scales = [
        [1e-7, 2e-7, 8e-7, 9e-7],
        [1.0, next, next.next_up(), 2.0],
        [f32::MIN, f32::MIN, f32::MAX, f32::MAX],
        [-0.0, 0.0, 1e-45, 1e-45],
    ];
    for [a, b, c, d] in scales {
        let data = Data::line(&[(a, 0), (b, 0), (c, 1), (d, 1)], 10, 2);
        for kind in ["'tree'", "'forest'", "'forest'\nrandom-cuts = true", "'boosting'"] {
            assert_eq!(
                data.errors(&data.fit(&pool_of(&format!("kind = {kind}")))),
                [0.0],
                "{kind}"
            );
        }
    }
}

#[test]
fn ensembles_find_an_interaction_among_one_hot_and_noisy_columns() {
    let [train, test] = [3, 4].map(|seed| {
        let mut rng = Seed::new(seed).rng();
        let (mut features, mut labels) = (Array2::zeros((1500, 14)), Vec::new());
        for mut row in features.outer_iter_mut() {
            let category = rng.random_range(0..10);
            row[category] = 1.0;
            row.slice_mut(s![10..]).mapv_inplace(|_| rng.random());
            labels.push(usize::from((category < 3) != (row[10] > 0.6)));
        }
        Data { features, labels, classes: 2 }
    });
    for kind in ["'forest'", "'forest'\nrandom-cuts = true", "'boosting'"] {
        let error = test.errors(&train.fit(&pool_of(&format!("kind = {kind}"))))[0];
        assert!(error < 0.05, "{kind} is wrong on {error}");
    }
}

#[test]
fn boosting_stops_early_on_noise_unless_groups_leak() {
    let mut noise = Data::clouds(200, 5, 2, 1.0, 5);
    noise.features.slice_collapse(s![.., 2..]);
    let groups: Vec<usize> = (0..1000).map(|row| row % 200).collect();
    let labels = groups.iter().map(|&group| noise.labels[group]).collect();
    let copies = Data { features: noise.features.select(Axis(0), &groups), labels, classes: 2 };
    let size = |training: TrainingSet| {
        save(&pool_of("kind = 'boosting'").fit(&training, Seed::new(0)).unwrap()).len()
    };
    assert!(5 * size(copies.training().with_groups(groups).unwrap()) < size(copies.training()));
}

#[test]
fn the_thread_count_changes_nothing_where_one_fit_is_shared() {
    let data = Data::clouds(12_000, 360, 2, 3.0, 6);
    for kind in ["'boosting'\nmax-rounds = 2", "'logistic'"] {
        let [one, three] = [1, 3].map(|threads| {
            let threads = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            threads.install(|| save(&data.fit(&pool_of(&format!("kind = {kind}")))))
        });
        assert!(one == three, "{kind}");
    }
}
