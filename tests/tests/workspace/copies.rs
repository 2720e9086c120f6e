//! Repeated rows, and guarantees through the whole fit.

use decifuse::learners::{Knn, Spec};
use decifuse::ndarray::{Array2, Axis};
use decifuse::stages::Rows;
use decifuse::{
    Classes, Dataset, Ensemble, EnsembleParams, LabelledProfiles, Method, NewRows, Pool, Profiles,
    Rule, Seed, Table,
};
use rand::RngExt;

use crate::{dataset, noise, quick_pool};

fn has_copies(table: &Table, rows: &Rows) -> bool {
    Ensemble::params().find_copies(rows, Some(table), None).unwrap().copies().is_some()
}

fn table(rows: &Array2<f64>) -> Table {
    Table::from_array(rows.view(), None).unwrap()
}

#[test]
fn chance_is_told_from_copies() {
    for name in [
        "paper/blood",
        "paper/mammographic",
        "paper/wisconsin",
        "paper/haberman",
        "extended/iris",
        "extended/letter",
    ] {
        let data = dataset(name);
        assert!(!has_copies(&data.features, &Rows::of(&data).unwrap()), "{name}");
    }
    let mut rng = Seed::new(0).rng();
    for name in
        ["paper/pima", "paper/sonar", "extended/crx", "extended/vehicle", "extended/tic-tac-toe"]
    {
        let data = dataset(name);
        let (rows, count) = (Rows::of(&data).unwrap(), data.labels.len());
        let oversampled =
            (0..count).flat_map(|row| vec![row; if data.labels[row] == 0 { 5 } else { 1 }]);
        assert!(!has_copies(&data.features, &rows), "{name}");
        assert!(has_copies(&data.features, &rows.select(&Vec::from_iter(oversampled))), "{name}");
        // Chance could as well have repeated the boards of tic-tac-toe.
        let bootstrap = Vec::from_iter((0..count).map(|_| rng.random_range(0..count)));
        assert_eq!(
            has_copies(&data.features, &rows.select(&bootstrap)),
            !name.contains("tic"),
            "{name}"
        );
    }
    // Six categories of four levels, one-hot: no two rows differ in one column alone.
    let codes = Array2::from_shape_simple_fn((2000, 6), || rng.random_range(0..4));
    let one_hot =
        Array2::from_shape_fn((2000, 24), |(row, at)| f64::from(codes[[row, at / 4]] == at % 4));
    assert!(!has_copies(&table(&one_hot), &Rows::new(noise(2000, 0).1)));
}

#[test]
fn natural_repeats_change_nothing_but_the_summary() {
    let (data, params) = (dataset("paper/mammographic"), Ensemble::params().pool(quick_pool()));
    let [ours, plain] =
        [params.clone(), params.independent_rows()].map(|it| it.fit_table(&data).unwrap());
    assert_eq!(
        ours.predict_table(&data.features).unwrap(),
        plain.predict_table(&data.features).unwrap()
    );
    let repeats = ours.summary().repeats.unwrap();
    assert!(
        !repeats.are_copies && repeats.share > 0.4 && repeats.error_without_twins.unwrap() > 0.1
    );
}

/// One number from 0 to 1 that is the chance of the second class, and one of noise.
fn known_risk(rows: usize, seed: Seed) -> (Array2<f64>, Vec<usize>) {
    let mut rng = seed.rng();
    let features = Array2::from_shape_simple_fn((rows, 2), || rng.random::<f64>());
    let labels =
        features.column(0).iter().map(|&chance| usize::from(rng.random_bool(chance))).collect();
    (features, labels)
}

#[test]
fn an_oversampled_table_reports_the_error_on_new_rows() {
    let rare = |seed| {
        let (features, labels) = known_risk(3000, Seed::new(seed));
        (
            features,
            Vec::from_iter(
                labels.iter().enumerate().map(|(row, label)| label * usize::from(row % 10 == 0)),
            ),
        )
    };
    let ((features, labels), (new, truth)) = (rare(0), rare(1));
    let rows = Vec::from_iter((0..3000).flat_map(|row| vec![row; 1 + 19 * labels[row]]));
    let gap = |params: EnsembleParams| {
        let model = params
            .pool(quick_pool())
            .fit_array(features.select(Axis(0), &rows).view(), rows.iter().map(|&row| labels[row]))
            .unwrap();
        let data = Dataset::new(table(&new), truth.iter().map(usize::to_string)).unwrap();
        let error = model.assess(&NewRows::labelled(&data, &model)).unwrap().figures.error.unwrap();
        (model.summary().error - error.value).abs() / (error.high - error.low)
    };
    // The two errors' difference has a standard error of about a third of an interval's width.
    assert!(gap(Ensemble::params()) < 1.1);
    assert!(gap(Ensemble::params().independent_rows()) > 2.0);
}

#[test]
fn copies_among_saved_predictions_are_told_by_their_labels() {
    let are_copies = |labels_are_shared: bool| {
        let (features, labels) = known_risk(300, Seed::new(0));
        let supports = Vec::from_iter((0..1200).flat_map(|row| {
            [1.0 - features[[row % 300, 0]] as f32, features[[row % 300, 0]] as f32]
        }));
        let mut rng = Seed::new(1).rng();
        let label = |row: usize| {
            if labels_are_shared {
                labels[row % 300]
            } else {
                rng.random_bool(features[[row % 300, 0]]).into()
            }
        };
        // One row short, so that the counts have no common divisor.
        let profiles = Profiles::new([&supports[2..]], 2).unwrap();
        let data = LabelledProfiles::new(profiles, (1..1200).map(label).collect());
        Ensemble::params().fit_profiles(&data).unwrap().summary().repeats.unwrap().are_copies
    };
    assert_eq!([true, false].map(are_copies), [true, false]);
}

/// Each of 1,000 fits has copies, a member that learns rows by heart, and the check for unfamiliar rows.
/// `figure` takes, for each label, the share of new rows with each answer and then with a set that holds it.
fn simulated(rule: Rule, figure: impl Fn([[f64; 3]; 2]) -> f64) -> Vec<f64> {
    let grid = Array2::from_shape_fn((2000, 2), |(row, at)| {
        [(row as f64 + 0.5) / 2000.0, (row as f64 * 0.618_034).fract()][at]
    });
    let pool = Pool::new([Spec::Knn(Knn { k: vec![1, 15] })]);
    let params =
        Ensemble::params().pool(pool).combiner(Method::Sum).calibration_share(0.5).rule(rule);
    let run = |run: u64| {
        let (features, labels) = known_risk(300, Seed::new(run));
        let rows = Vec::from_iter((0..300).flat_map(|row| vec![row; 1 + row % 5]));
        let (features, labels) =
            (table(&features.select(Axis(0), &rows)), rows.iter().map(|&row| labels[row]));
        let model = params
            .clone()
            .seed(run)
            .fit_rows(&features, &Classes::numbered(2), &Rows::new(labels.collect()))
            .ok()?;
        let (predictions, mut shares) = (model.predict_array(grid.view()).unwrap(), [[0.0; 3]; 2]);
        for (row, decision) in predictions.decisions.iter().enumerate() {
            for (label, chance) in [1.0 - grid[[row, 0]], grid[[row, 0]]].into_iter().enumerate() {
                let is_held = predictions.sets.as_ref().is_some_and(|sets| sets[[row, label]]);
                decision
                    .answer()
                    .into_iter()
                    .chain(is_held.then_some(2))
                    .for_each(|at| shares[label][at] += chance / 2000.0);
            }
        }
        Some(figure(shares))
    };
    (0..1000).filter_map(run).collect()
}

/// A tenth of the runs may break a guarantee, and three standard errors are 28 more.
fn assert_holds(figures: Vec<f64>, is_broken: impl Fn(f64) -> bool) {
    let broken = figures.iter().filter(|&&it| is_broken(it)).count();
    println!("{} certified, {broken} broken", figures.len());
    assert!(figures.len() > 500 && broken <= 128, "{broken} of {} break it", figures.len());
}

#[test]
fn max_error_holds_with_copies() {
    let error = |[a, b]: [[f64; 3]; 2]| (a[1] + b[0]) / (a[0] + a[1] + b[0] + b[1]);
    assert_holds(simulated(Rule::max_error(0.28), error), |error| error > 0.28);
}

#[test]
fn max_error_for_each_class_holds_with_copies() {
    let worst = |[a, b]: [[f64; 3]; 2]| (b[0] / (a[0] + b[0])).max(a[1] / (a[1] + b[1]));
    assert_holds(simulated(Rule::ClassMaxError { error: 0.3, delta: 0.1 }, worst), |error| {
        error > 0.3
    });
}

#[test]
fn min_recall_holds_with_copies() {
    let rule = Rule::MinRecall { class: 1, recall: 0.85, delta: 0.1 };
    assert_holds(simulated(rule, |[_, second]| second[1] / 0.5), |recall| recall < 0.85);
}

#[test]
fn sets_reach_their_level_with_copies() {
    for per_class in [false, true] {
        let levels = simulated(Rule::Sets { level: 0.9, per_class }, |[a, b]| {
            if per_class { 2.0 * b[2] } else { a[2] + b[2] }
        });
        // Three standard errors are 0.003.
        let level = levels.iter().sum::<f64>() / 1000.0;
        println!("{level}");
        assert!((0.897..0.93).contains(&level), "{level}");
    }
}
