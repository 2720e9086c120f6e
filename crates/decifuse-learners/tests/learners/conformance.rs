//! What holds for every built-in learner.

use decifuse_learners::ndarray::{Array2, Axis, ShapeBuilder, array, s};
use decifuse_learners::{Pool, Seed, TrainingSet};
use decifuse_numeric::simd::on_every_level;
use rand::RngExt;

use crate::support::{Data, assert_probabilities, load, save};

/// Every learner whose fit can be repeated, which leaves out only linfa-trees.
fn repeatable() -> Pool {
    toml::from_str(&format!("standard = true\nmember = [{OTHERS}]")).unwrap()
}

fn every_learner() -> Pool {
    let linfa_tree = r#"{ kind = "linfa-tree", name = "linfa-tree" }"#;
    toml::from_str(&format!("standard = true\nmember = [{OTHERS} {linfa_tree}]")).unwrap()
}

const OTHERS: &str = r#"
    { kind = "linfa-svm", name = "linfa-svm" },
    { kind = "linfa-knn", name = "linfa-knn" },
    { kind = "gaussian", name = "naive", naive = true },
    { kind = "tree", bagging = { bags = 5, feature-share = 0.8 } },
    { kind = "knn", k = [1, 3], bagging = { bags = 2, separate = true } },
"#;

#[track_caller]
fn assert_errors_at_most(pool: &Pool, training: &TrainingSet, test: &Data, most: f64) {
    let fitted = pool.fit(training, Seed::new(0)).unwrap();
    assert_probabilities(&test.profiles(&fitted), fitted.members());
    for (name, error) in fitted.members().iter().zip(test.errors(&fitted)) {
        assert!(error <= most, "{name} is wrong on {error} of the rows");
    }
}

#[test]
fn learns_on_every_instruction_set() {
    on_every_level(|| {
        for classes in [2, 3, 5] {
            let [train, test] = [1, 2].map(|seed| Data::clouds(203, 3, classes, 0.4, seed));
            assert_errors_at_most(&every_learner(), &train.training(), &test, 0.05);
        }
    });
}

#[test]
fn separates_four_points_whatever_their_labels() {
    for (low, high, classes) in [(0, 1, 2), (1, 0, 2), (7, 40, 41)] {
        let data = Data::line(&[(-1.1, low), (-0.9, low), (0.9, high), (1.1, high)], 10, classes);
        assert_errors_at_most(&every_learner(), &data.training(), &data, 0.0);
    }
}

#[test]
fn an_absent_class_gets_exactly_zero() {
    for present in [&[0, 2][..], &[0, 2, 3], &[3]] {
        let mut data = Data::clouds(90, 2, present.len(), 1.0, 3);
        data.labels.iter_mut().for_each(|label| *label = present[*label]);
        data.classes = 4;
        let fitted = data.fit(&every_learner());
        let profiles = data.profiles(&fitted);
        assert_probabilities(&profiles, fitted.members());
        assert!(profiles.index_axis(Axis(2), 1).iter().all(|&value| value == 0.0));
    }
}

#[test]
fn degenerate_data_gives_probabilities() {
    let mut constant_column = Data::clouds(60, 3, 2, 1.0, 4);
    constant_column.features.column_mut(1).fill(5.0);
    let mut lone_row = Data::clouds(60, 2, 2, 1.0, 5);
    (lone_row.labels[7], lone_row.classes) = (2, 3);
    let cases = [
        constant_column,
        lone_row,
        Data::line(&[(1.0, 0), (1.0, 1), (1.0, 1)], 20, 2),
        Data::line(&[(0.0, 1)], 1, 2),
        Data::line(&[(0.0, 0), (1.0, 1)], 1, 2),
        Data::clouds(7, 90, 3, 1.0, 6),
    ];
    for data in cases {
        let fitted = data.fit(&every_learner());
        assert_probabilities(&data.profiles(&fitted), fitted.members());
    }
}

#[test]
fn far_queries_give_probabilities() {
    for classes in [2, 3] {
        let fitted = Data::clouds(60, 2, classes, 1.0, 7).fit(&every_learner());
        let far = array![[1e6, -1e6], [1e20, 1e20], [f32::MAX, f32::MIN], [f32::MAX, f32::MAX]];
        assert_probabilities(&fitted.predict(far.view()).unwrap(), fitted.members());
    }
}

#[test]
fn weights_decide_between_equal_rows() {
    let data = Data::line(&[(-1.0, 0), (-1.0, 1), (1.0, 0), (1.0, 1)], 50, 2);
    let training = data.training().with_weights([4.0, 1.0, 1.0, 4.0].repeat(50)).unwrap();
    assert_errors_at_most(
        &every_learner(),
        &training,
        &Data::line(&[(-1.0, 0), (1.0, 1)], 1, 2),
        0.0,
    );
}

#[test]
fn extreme_weights_give_probabilities() {
    let data = Data::clouds(90, 2, 3, 1.0, 8);
    for weights in [[1e-12; 2], [1e12; 2], [1e-9, 1e9]] {
        let training = data.training().with_weights(weights.repeat(45)).unwrap();
        let fitted = every_learner().fit(&training, Seed::new(0)).unwrap();
        assert_probabilities(&data.profiles(&fitted), fitted.members());
    }
}

#[test]
fn the_layout_of_an_array_changes_nothing() {
    let data = Data::clouds(70, 3, 3, 1.0, 9);
    let expected = data.profiles(&data.fit(&repeatable()));
    let mut column_major = Array2::zeros((70, 3).f());
    column_major.assign(&data.features);
    let mut padded = Array2::zeros((140, 5));
    padded.slice_mut(s![..;2, 1..4]).assign(&data.features);
    for view in [column_major.view(), padded.slice(s![..;2, 1..4])] {
        let training = TrainingSet::new(view, &data.labels, 3).unwrap();
        let fitted = repeatable().fit(&training, Seed::new(0)).unwrap();
        assert_eq!(fitted.predict(view).unwrap(), expected);
    }
}

#[test]
fn the_thread_count_changes_nothing() {
    for data in [Data::clouds(300, 4, 7, 1.0, 10), Data::clouds(500, 40, 2, 2.0, 11)] {
        let [one, two, five] = [1, 2, 5].map(|threads| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let fitted = data.fit(&repeatable());
                (save(&fitted), data.profiles(&fitted))
            })
        });
        assert!(one == two && one == five);
    }
}

#[test]
fn a_row_does_not_depend_on_its_batch_or_on_a_reload() {
    for classes in [2, 5] {
        let data = Data::clouds(301, 19, classes, 1.0, 12);
        let fitted = data.fit(&every_learner());
        let (whole, reloaded) = (data.profiles(&fitted), load(&save(&fitted)).unwrap());
        for rows in [0..0, 0..1, 300..301, 5..8, 17..50, 1..301] {
            let part = reloaded.predict(data.features.slice(s![rows.clone(), ..])).unwrap();
            assert_eq!(part, whole.slice(s![.., rows, ..]));
        }
    }
}

#[test]
fn a_member_is_the_same_without_the_others() {
    let data = Data::clouds(120, 3, 3, 1.0, 13);
    let (pool, _) = repeatable().resolve(data.training().size()).unwrap();
    let fitted = data.fit(&pool);
    let (whole, count) = (data.profiles(&fitted), pool.members().len());
    for first in 0..3 {
        let kept: Vec<usize> = (first..count).step_by(3).collect();
        let refitted = data.fit(&pool.narrowed(&kept).unwrap());
        let narrowed = load(&save(&fitted.clone().narrowed(&kept).unwrap())).unwrap();
        assert_eq!(refitted.members(), narrowed.members());
        assert_eq!(data.profiles(&refitted), whole.select(Axis(0), &kept));
        assert_eq!(data.profiles(&narrowed), whole.select(Axis(0), &kept));
    }
}

#[test]
fn a_damaged_model_is_refused_or_still_predicts() {
    let (data, mut rng) = (Data::clouds(12, 2, 3, 1.0, 15), Seed::new(0).rng());
    let (fitted, mut refused) = (data.fit(&repeatable()), 0);
    for member in 0..fitted.members().len() {
        let bytes = save(&fitted.clone().narrowed(&[member]).unwrap());
        assert!(load(&bytes[..bytes.len() - 1]).is_err());
        for _ in 0..300 {
            let mut damaged = bytes.clone();
            damaged[rng.random_range(0..bytes.len().min(400))] =
                rng.random::<u8>() >> rng.random_range(0..8);
            match load(&damaged) {
                Ok(loaded) if (loaded.columns(), loaded.classes()) == (2, 3) => {
                    assert_eq!(data.profiles(&loaded).dim(), (1, 12, 3));
                }
                _ => refused += 1,
            }
        }
    }
    assert!(refused > 0);
}
