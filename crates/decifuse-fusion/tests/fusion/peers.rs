//! Agreement with NumPy and DESlib. The scripts in benches/peers make the data.

use decifuse_fusion::ndarray::{Array2, Array3};
use decifuse_fusion::{Fit, Method, Profiles, Reference, Selection};
use decifuse_numeric::simd::on_every_level;
use serde_json::{Value, json};

use crate::support::{assert_close, fuse, labels, method, normalised};

fn numbers(value: &Value) -> Vec<f64> {
    match value.as_array() {
        Some(values) => values.iter().flat_map(numbers).collect(),
        None => vec![value.as_f64().unwrap()],
    }
}

fn singles(value: &Value) -> Vec<f32> {
    numbers(value).into_iter().map(|number| number as f32).collect()
}

fn indices(value: &Value) -> Vec<usize> {
    numbers(value).into_iter().map(|number| number as usize).collect()
}

fn length(value: &Value) -> usize {
    value.as_array().unwrap().len()
}

fn profiles(value: &Value) -> Profiles<'static> {
    let shape = (length(value), length(&value[0]), length(&value[0][0]));
    Profiles::from_array(Array3::from_shape_vec(shape, singles(value)).unwrap()).unwrap()
}

fn matrix(value: &Value) -> Array2<f32> {
    Array2::from_shape_vec((length(value), length(&value[0])), singles(value)).unwrap()
}

#[test]
fn combiners_match_numpy() {
    let data: Value = serde_json::from_str(include_str!("../data/fusion.json")).unwrap();
    let (train, test) = (profiles(&data["train"]), profiles(&data["test"]));
    let truth = indices(&data["train_labels"]);
    on_every_level(|| {
        for (name, expected) in data["supports"].as_object().unwrap() {
            let method: Method = match name.split_once('/') {
                Some((name, reading)) => {
                    serde_json::from_value(json!({"name": name, "reading": reading})).unwrap()
                }
                None => method(name),
            };
            let fuser = method.fit(&Reference::new(&train, &truth).unwrap()).unwrap();
            let mut supports = vec![0.0; test.rows() * test.classes()];
            fuser.supports(&test, &mut supports).unwrap();
            assert_close(name, &supports, &normalised(&numbers(expected), test.classes()), 1e-5);
            let best = singles(expected)
                .chunks(test.classes())
                .map(decifuse_numeric::argmax)
                .collect::<Vec<_>>();
            assert_eq!(labels(&fuser, &test), best, "{name}");
        }
    });
}

fn deslib_sets() -> Vec<Value> {
    serde_json::from_str(include_str!("../data/deslib.json")).unwrap()
}

#[test]
fn dynamic_selectors_match_deslib() {
    for data in deslib_sets() {
        let (train, test) = (profiles(&data["train"]), profiles(&data["test"]));
        let (seen, unseen) = (matrix(&data["train_features"]), matrix(&data["test_features"]));
        let truth = indices(&data["train_labels"]);
        let reference = Reference::new(&train, &truth).unwrap().with_features(seen.view()).unwrap();
        let batch = test.with_features(unseen.view());
        on_every_level(|| {
            for (name, expected) in data["soft_probabilities"].as_object().unwrap() {
                let soft = fuse(&method(name).fit(&reference).unwrap(), batch.clone());
                assert_close(name, &soft, &numbers(expected), 1e-5);
                let hard: Method =
                    serde_json::from_value(json!({"name": name, "voting": "hard"})).unwrap();
                let hard = labels(&hard.fit(&reference).unwrap(), batch.clone());
                assert_eq!(hard, indices(&data["hard_labels"][name]), "{name}");
            }
        });
    }
}

#[test]
fn diversity_matches_deslib_and_scikit_learn() {
    for data in deslib_sets() {
        let (train, truth) = (profiles(&data["train"]), indices(&data["train_labels"]));
        for (name, expected) in data["diversity"].as_object().unwrap() {
            let Ok(Selection::Diverse(measure)) = name.parse() else { panic!("{name}") };
            let found = measure.matrix(&Reference::new(&train, &truth).unwrap()).unwrap();
            let found: Vec<_> = found.iter().map(|&value| value as f32).collect();
            assert_close(name, &found, &numbers(expected), 1e-6);
        }
    }
}
