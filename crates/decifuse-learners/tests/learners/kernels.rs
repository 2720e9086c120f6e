//! k-NN, support vector machines and neural networks.

use decifuse_learners::ndarray::{Array2, Axis, array};
use decifuse_learners::{Error, Seed, Size, TrainingSet};
use rand::RngExt;

use crate::support::{Data, assert_close, pool_of};

const SVMS: [&str; 3] =
    ["kind = 'svm'\nkernel = 'linear'", "kind = 'svm'\nkernel = 'poly'", "kind = 'svm'"];

#[test]
fn rows_tied_at_the_last_distance_share_its_vote() {
    for kind in ["knn", "linfa-knn"] {
        let pool = pool_of(&format!("kind = '{kind}'\nk = [1, 2, 4, 9]"));
        for lone in 0..4 {
            let points: Vec<_> = (0..4).map(|row| (0.0, usize::from(row != lone))).collect();
            let profiles = Data::line(&points, 1, 2).fit(&pool).predict(array![[0.0]].view());
            assert_close(&profiles.unwrap(), &[0.25, 0.75].repeat(4), 1e-6, kind);
        }
        let data = Data::line(&[(0.0, 0), (1.0, 1), (-1.0, 1), (1.0, 2), (5.0, 2)], 1, 3);
        let expected =
            [[1.0, 0.0, 0.0], [0.5, 1.0 / 3.0, 1.0 / 6.0], [0.25, 0.5, 0.25], [0.2, 0.4, 0.4]];
        let profiles = data.fit(&pool).predict(array![[0.0]].view()).unwrap();
        assert_close(&profiles, expected.as_flattened(), 1e-6, kind);
    }
}

#[test]
fn a_neighbour_of_weight_two_counts_as_two() {
    let (data, pool) = (Data::clouds(90, 2, 3, 2.0, 1), pool_of("kind = 'knn'\nk = [1, 4, 9]"));
    let weights: Vec<f32> = (0..90).map(|row| (1 + row % 4) as f32).collect();
    let rows: Vec<usize> = (0..90).flat_map(|row| vec![row; 1 + row % 4]).collect();
    let repeated = Data {
        features: data.features.select(Axis(0), &rows),
        labels: rows.iter().map(|&row| data.labels[row]).collect(),
        classes: 3,
    };
    let weighted = pool.fit(&data.training().with_weights(weights).unwrap(), Seed::new(0)).unwrap();
    assert_close(&data.profiles(&weighted), &data.profiles(&repeated.fit(&pool)), 1e-6, "votes");
}

#[test]
fn linfa_members_give_what_ours_give() {
    for (columns, classes) in [(2, 2), (20, 4)] {
        let data = Data::clouds(160, columns, classes, 1.5, 2);
        for (entry, tolerance) in
            SVMS.map(|svm| (svm, 0.01)).into_iter().chain([("kind = 'knn'", 0.0)])
        {
            let theirs = data.fit(&pool_of(&entry.replace("kind = '", "kind = 'linfa-")));
            let ours = data.fit(&pool_of(entry));
            assert_close(&data.profiles(&ours), &data.profiles(&theirs), tolerance, entry);
        }
    }
}

#[test]
fn probabilities_are_near_the_true_ones() {
    let mut rng = Seed::new(3).rng();
    let features = Array2::from_shape_fn((3000, 2), |_| rng.random_range(-1.7..1.7_f32));
    let mut truth = features.dot(&array![[2.0, -1.0, 0.0, -1.0], [0.0, 1.5, 0.0, -2.0]]).exp();
    truth /= &truth.sum_axis(Axis(1)).insert_axis(Axis(1));
    let draw = |row: usize| {
        let mut left = rng.random::<f32>();
        let drawn = truth.row(row).iter().position(|share| {
            left -= share;
            left < 0.0
        });
        drawn.unwrap_or(0)
    };
    let data = Data { features, labels: (0..3000).map(draw).collect(), classes: 4 };
    for entry in SVMS.into_iter().chain(["kind = 'mlp'"]) {
        let miss = (data.profiles(&data.fit(&pool_of(entry))) - &truth).abs().mean().unwrap();
        // A hinge does not estimate probabilities: scikit-learn's RBF machine misses by 0.055 here.
        assert!(miss < if entry == SVMS[2] { 0.06 } else { 0.05 }, "{entry} misses by {miss}");
    }
}

#[test]
fn platt_folds_keep_groups_whole() {
    // Each group is one point with a random label, so only a leak could make the margins tell.
    let (points, mut rng) = (Data::clouds(300, 8, 1, 3.0, 4), Seed::new(4).rng());
    let point_labels: Vec<usize> = (0..300).map(|_| rng.random_range(0..2)).collect();
    let groups: Vec<usize> = (0..1200).map(|row| row / 4).collect();
    let labels = groups.iter().map(|&group| point_labels[group]).collect();
    let data = Data { features: points.features.select(Axis(0), &groups), labels, classes: 2 };
    let certainty = |training: TrainingSet| {
        let fitted = pool_of("kind = 'svm'\nc = 100\ngamma = 0.15").fit(&training, Seed::new(0));
        (data.profiles(&fitted.unwrap()) - 0.5).abs().mean().unwrap() + 0.5
    };
    assert!(certainty(data.training()) > 0.95);
    let grouped = certainty(data.training().with_groups(&groups[..]).unwrap());
    assert!(grouped < 0.75, "{grouped}");
}

#[test]
fn a_solver_that_stops_at_its_cap_says_so() {
    let svms = SVMS.map(|svm| (svm, "max-iterations"));
    for data in [Data::clouds(400, 5, 3, 1.5, 5), Data::clouds(2500, 2, 2, 1.5, 5)] {
        for (entry, cap) in svms.into_iter().chain([("kind = 'mlp'", "max-epochs")]) {
            assert_eq!(data.fit(&pool_of(entry)).notes(), []);
            let capped = data.fit(&pool_of(&format!("{entry}\n{cap} = 2")));
            let [note] = capped.notes() else { panic!("{entry}: {:?}", capped.notes()) };
            let note = note.to_string();
            assert!(note.starts_with(&capped.members()[0]) && note.contains(cap), "{note}");
        }
    }
}

#[test]
fn bad_settings_and_hopeless_sizes_are_refused() {
    let resolve =
        |entry: &str, rows| pool_of(entry).resolve(Size { rows, columns: 10, classes: 2 });
    for (kind, line) in [
        ("knn", "k = 0"),
        ("linfa-knn", "k = []"),
        ("svm", "c = [1, -1]"),
        ("svm", "gamma = nan"),
        ("svm", "degree = 11"),
        ("svm", "offset = -1"),
        ("linfa-svm", "max-iterations = 5"),
        ("mlp", "hidden = 0"),
        ("mlp", "learning-rate = 0"),
        ("mlp", "l2 = -1"),
        ("mlp", "max-epochs = 0"),
    ] {
        let error = resolve(&format!("kind = '{kind}'\n{line}"), 100).unwrap_err();
        assert!(
            matches!(error, Error::Setting { setting, .. } if line.starts_with(setting)),
            "{error}"
        );
    }
    assert!(matches!(resolve("kind = 'linfa-svm'", 17_000), Err(Error::TooLarge { .. })));
    assert!(matches!(resolve("kind = 'svm'", 5_000_000), Err(Error::TooLarge { .. })));
    assert!(resolve(SVMS[0], 5_000_000).is_ok());
}
