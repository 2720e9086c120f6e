//! The learners that read raw columns, and the folds that they average.

use std::borrow::Cow;

use decifuse_learners::ndarray::{Array2, Array3, Axis, s};
use decifuse_learners::{Error, Features, Field, FittedPool, Pool, Seed, TrainingSet};
use decifuse_numeric::simd::on_every_level;
use decifuse_numeric::{Rng, argmax, folds};
use rand::RngExt;

use crate::support::{Data, assert_close, assert_probabilities, load, pool_of, save};

const AVERAGED: [&str; 3] =
    ["'boosting'\ncrosses = 4\nsingle-categories = 2", "'additive'", "'network'"];

struct Raw<'a> {
    data: Data,
    fields: Vec<Field<'a>>,
}

impl<'a> Raw<'a> {
    fn new(
        fields: &[Field<'a>],
        rows: usize,
        seed: u64,
        row: impl Fn(&mut Rng) -> (Vec<f32>, usize),
    ) -> Self {
        let mut rng = Seed::new(seed).rng();
        let (cells, labels): (Vec<_>, Vec<_>) = (0..rows).map(|_| row(&mut rng)).unzip();
        let features = Array2::from_shape_vec((rows, fields.len()), cells.concat()).unwrap();
        let classes = labels.iter().max().unwrap() + 1;
        Self { data: Data { features, labels, classes }, fields: fields.to_vec() }
    }

    fn training(&self) -> TrainingSet<'_> {
        let Data { features, labels, classes } = &self.data;
        TrainingSet::from_raw(features.view(), &self.fields, labels, *classes).unwrap()
    }

    fn fit(&self, kind: &str) -> FittedPool {
        pool_of(&format!("kind = {kind}")).fit(&self.training(), Seed::new(0)).unwrap()
    }

    fn profiles(&self, fitted: &FittedPool) -> Array3<f32> {
        let raw = self.data.features.view();
        let features =
            Features { dense: raw.slice_move(s![.., ..0]), raw: Some((raw, &self.fields)) };
        fitted.predict(features).unwrap()
    }

    fn error(&self, fitted: &FittedPool) -> f64 {
        error(&self.profiles(fitted), &self.data.labels)
    }
}

fn error(profiles: &Array3<f32>, labels: &[usize]) -> f64 {
    let rows = profiles.index_axis(Axis(0), 0);
    let wrong =
        rows.outer_iter().zip(labels).filter(|(row, label)| argmax(&row.to_vec()) != **label);
    wrong.count() as f64 / labels.len() as f64
}

fn category(levels: usize) -> Field<'static> {
    Field::Category { levels, spellings: &[] }
}

/// Fits each kind on 1,500 rows, and bounds its error on as many others.
#[track_caller]
fn assert_learnt(
    kinds: &[&str],
    fields: &[Field],
    most: f64,
    row: impl Fn(&mut Rng) -> (Vec<f32>, usize),
) {
    let [train, test] = [1, 2].map(|seed| Raw::new(fields, 1500, seed, &row));
    for kind in kinds {
        let error = test.error(&load(&save(&train.fit(kind))).unwrap());
        assert!(error <= most, "{kind} is wrong on {error}");
    }
}

#[test]
fn one_split_sends_missing_cells_to_either_side_or_to_their_own() {
    let stump = "'boosting'\nmax-rounds = 1\npatience = 0\nmax-leaves = 2\nlearning-rate = 1";
    on_every_level(|| {
        for labels in [[0, 1, 0], [0, 1, 1], [0, 0, 1]] {
            assert_learnt(&[stump], &[Field::Number], 0.0, |rng| {
                let kind = rng.random_range(0..3);
                (vec![[rng.random_range(1..5) as f32, 7.0, f32::NAN][kind]], labels[kind])
            });
        }
    });
}

#[test]
fn no_outlier_or_missing_cell_hides_a_column() {
    let dense = ["'knn'", "'logistic'", "'svm'", "'mlp'", "'forest'"];
    assert_learnt(&[&AVERAGED[..], &dense].concat(), &[Field::Number; 2], 0.05, |rng| {
        let amount = if rng.random_bool(0.004) { 1e12 } else { rng.random_range(40.0..60.0) };
        let tick = if rng.random_bool(0.3) { 1.0 } else { f32::NAN };
        (vec![amount, tick], usize::from(amount > 50.0 && tick.is_nan()))
    });
}

#[test]
fn hundreds_of_categories_are_told_apart() {
    for classes in [2, 3] {
        assert_learnt(&AVERAGED, &[category(150), Field::Number], 0.03, |rng| {
            let code = rng.random_range(0..150_usize);
            (vec![code as f32, rng.random()], code * code / 7 % classes)
        });
    }
}

#[test]
fn crosses_find_what_single_columns_cannot() {
    let (plain, crossed) = (
        "'boosting'\nmax-leaves = 2",
        "'boosting'\nmax-leaves = 2\ncrosses = 2\nfeature-share = 1",
    );
    let pair = |rng: &mut Rng| {
        let [a, b] = [(); 2].map(|()| rng.random_range(0..9_usize));
        (vec![a as f32, b as f32], (a * b + a / 2) % 5 % 2)
    };
    let ratio = |rng: &mut Rng| {
        let (size, ratio) = (rng.random_range(-9.0_f32..9.0).exp(), rng.random_range(0.9..1.1));
        (vec![size * ratio, size], usize::from(ratio > 1.0))
    };
    assert_learnt(&[crossed], &[category(9); 2], 0.01, pair);
    assert_learnt(&[crossed], &[Field::Number; 2], 0.02, ratio);
    let singles =
        [Raw::new(&[category(9); 2], 1500, 1, pair), Raw::new(&[Field::Number; 2], 1500, 1, ratio)];
    singles.iter().for_each(|rows| assert!(rows.error(&rows.fit(plain)) > 0.15));
}

#[test]
fn sparse_features_give_the_trees_that_dense_ones_do() {
    // With fewer than sixteen, sparse features are laid out as dense ones. Copies change no split.
    let row = |rng: &mut Rng| {
        let cells = Vec::from_iter(
            (0..8).map(|_| if rng.random_bool(0.1) { rng.random_range(-3..4) as f32 } else { 0.0 }),
        );
        let label = usize::from(cells.iter().sum::<f32>() + rng.random_range(-1.0..1.0) > 0.0);
        (cells, label)
    };
    let few = Raw::new(&[Field::Number; 8], 900, 3, row);
    let many = Raw::new(&[Field::Number; 24], 900, 3, |rng| {
        let (cells, label) = row(rng);
        (cells.repeat(3), label)
    });
    let kind = "'boosting'\nmax-rounds = 8\npatience = 0\nfeature-share = 1\nmin-leaf = 3";
    assert_close(&many.profiles(&many.fit(kind)), &few.profiles(&few.fit(kind)), 1e-6, kind);
}

#[test]
fn the_additive_model_reads_text_that_it_has_never_seen() {
    let words = ["refund", "refunded", "REFUNDS", "thanks", "thankful", "Thanking"];
    let texts = Vec::from_iter(
        (0..600).map(|at| Cow::from(format!("order {at} {} today", words[at % 3 + at / 300 * 3]))),
    );
    let fields = [Field::Category { levels: 0, spellings: &texts }];
    // The third word of each class is only in the test rows.
    let rows = |words: std::ops::Range<usize>| {
        Raw::new(&fields, 300, 4, |rng| {
            let at = 3 * rng.random_range(0..200) + rng.random_range(words.clone());
            (vec![at as f32], at / 300)
        })
    };
    assert_eq!(rows(2..3).error(&load(&save(&rows(0..2).fit("'additive'"))).unwrap()), 0.0);
}

#[test]
fn an_additive_model_of_one_category_gives_its_class_shares() {
    let shares = [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]];
    let mut rows = Raw::new(&[category(2)], 2000, 0, |_| (vec![0.0], 2));
    for row in 0..2000 {
        let (code, lot) = (row % 2, (row / 2 % 10) as f32 / 10.0 + 0.05);
        rows.data.features[[row, 0]] = code as f32;
        rows.data.labels[row] =
            usize::from(lot > shares[code][0]) + usize::from(lot > 1.0 - shares[code][2]);
    }
    on_every_level(|| {
        let profiles = rows.profiles(&rows.fit("'additive'"));
        assert_close(profiles.slice(s![0, ..2, ..]), shares.as_flattened(), 0.015, "shares");
    });
}

#[test]
fn held_out_profiles_know_nothing_of_their_own_labels() {
    // Each row has a category of its own, and a pair of others that few rows share.
    let mut rows =
        Raw::new(&[category(1200), category(25), category(25), Field::Number], 1200, 5, |rng| {
            let [a, b] = [(); 2].map(|()| rng.random_range(0..25) as f32);
            (vec![0.0, a, b, rng.random()], rng.random_range(0..2))
        });
    rows.data.features.column_mut(0).iter_mut().zip(0..).for_each(|(cell, row)| *cell = row as f32);
    let splits = folds::stratified(&rows.data.labels, 5, Seed::new(0));
    for kind in AVERAGED {
        let pool = pool_of(&format!("kind = {kind}"));
        let (fitted, held_out) =
            pool.fit_folds(&rows.training(), &splits, Seed::new(0), &()).unwrap();
        assert_probabilities(&held_out, fitted.members());
        // Three standard errors are 0.043.
        assert!((error(&held_out, &rows.data.labels) - 0.5).abs() < 0.045, "{kind}");
    }
}

#[test]
fn statistics_do_not_teach_the_trees_to_trust_a_category_that_only_its_own_rows_have() {
    // Ten rows share a category and its label's noise. Only the number says anything of new rows.
    let rows = |seed: u64| {
        let mut rows = Raw::new(&[category(400), Field::Number], 2000, seed, |_| (vec![0.0; 2], 1));
        let mut rng = Seed::new(seed).rng();
        for group in 0..200 {
            let label = rng.random_range(0..2);
            for row in 10 * group..10 * group + 10 {
                rows.data.features[[row, 0]] = (group + 200 * seed as usize) as f32;
                rows.data.features[[row, 1]] = label as f32 + rng.random_range(-0.7..0.7);
                rows.data.labels[row] = label;
            }
        }
        rows
    };
    let (train, pool) = (rows(0), pool_of("kind = 'boosting'\nfeature-share = 1"));
    let error = |training: TrainingSet| rows(1).error(&pool.fit(&training, Seed::new(0)).unwrap());
    assert!(error(train.training()) > 0.3, "without groups, the statistic gives the label away");
    // The best that the number can do is 0.143.
    assert!(
        error(train.training().with_groups(Vec::from_iter((0..2000).map(|row| row / 10))).unwrap())
            < 0.18
    );
}

#[test]
fn raw_models_do_not_depend_on_threads_or_batches_and_survive_damage() {
    let texts =
        Vec::from_iter((0..60).map(|at| Cow::from(format!("word {at} and Word {}", at % 7))));
    let fields = [
        Field::Number,
        Field::Number,
        category(5),
        Field::Category { levels: 20, spellings: &texts },
    ];
    let rows = Raw::new(&fields, 200, 6, |rng| {
        let mut cells = vec![
            rng.random(),
            rng.random(),
            rng.random_range(0..6) as f32,
            rng.random_range(0..60) as f32,
        ];
        let label = ((cells[0] + cells[1] + cells[2]) as usize + cells[3] as usize % 7 / 6) % 3;
        cells[rng.random_range(0..4)] *= if rng.random_bool(0.3) { f32::NAN } else { 1.0 };
        (cells, label)
    });
    let mut rng = Seed::new(0).rng();
    for kind in AVERAGED.into_iter().chain(["'knn'"]) {
        let [one, three] = [1, 3].map(|threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| save(&rows.fit(kind)))
        });
        assert!(one == three, "{kind}");
        let (fitted, whole) = (load(&one).unwrap(), rows.profiles(&rows.fit(kind)));
        assert_probabilities(&whole, fitted.members());
        let some = |range: std::ops::Range<usize>| Raw {
            data: Data {
                features: rows.data.features.slice(s![range, ..]).to_owned(),
                labels: Vec::new(),
                classes: 3,
            },
            fields: fields.to_vec(),
        };
        for range in [0..1, 7..10, 30..99] {
            assert_eq!(
                some(range.clone()).profiles(&fitted),
                whole.slice(s![.., range, ..]),
                "{kind}"
            );
        }
        for _ in 0..300 {
            let mut damaged = one.clone();
            damaged[rng.random_range(0..one.len().min(1500))] =
                rng.random::<u8>() >> rng.random_range(0..8);
            let raw = rows.data.features.slice(s![..9, ..]);
            let features =
                Features { dense: raw.slice_move(s![.., ..0]), raw: Some((raw, &fields)) };
            if let Some(Ok(said)) =
                load(&damaged).ok().filter(|it| it.classes() == 3).map(|it| it.predict(features))
            {
                assert!(said.iter().all(|it| it.is_finite()), "{kind}");
            }
        }
    }
}

#[test]
fn what_cannot_be_fitted_on_raw_columns_is_refused() {
    let rows =
        Raw::new(&[Field::Number], 40, 7, |rng| (vec![rng.random()], rng.random_range(0..2)));
    assert!(matches!(
        Pool::paper().fit(&rows.training(), Seed::new(0)),
        Err(Error::NoDenseFeatures)
    ));
    let fit = |kind: &str, count| {
        let splits = folds::stratified(&rows.data.labels, count, Seed::new(0));
        pool_of(kind).fit_folds(&rows.training(), &splits, Seed::new(0), &())
    };
    assert!(matches!(fit("kind = 'knn'", 5), Err(Error::NotAveraged(_))));
    assert!(matches!(fit("kind = 'additive'", 6), Err(Error::Setting { .. })));
}
