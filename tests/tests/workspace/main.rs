//! Tests of whole ensembles and experiments.

mod copies;
mod ensemble;
mod experiment;
mod leaks;
mod members;
mod metrics;
mod model_file;
mod replication;
mod settings;
mod weights;

use std::path::PathBuf;

use decifuse::learners::{Knn, Logistic, Spec};
use decifuse::ndarray::Array2;
use decifuse::{Dataset, Pool, Seed};
use decifuse_experiment::report::Results;
use rand::RngExt;

/// A path from the root of the checkout.
fn path(relative: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "..", relative].iter().collect()
}

fn dataset(name: &str) -> Dataset {
    Dataset::read(path(&format!("datasets/{name}.csv")), &Default::default()).unwrap()
}

/// Four members that fit in no time, one of which knows its training rows by heart.
fn quick_pool() -> Pool {
    Pool::new([Spec::Knn(Knn { k: vec![1, 5, 9] }), Spec::Logistic(Logistic::default())])
}

/// Three features that say nothing of the two classes.
fn noise(rows: usize, seed: u64) -> (Array2<f64>, Vec<usize>) {
    let mut rng = Seed::new(seed).rng();
    (
        Array2::from_shape_simple_fn((rows, 3), || rng.random()),
        (0..rows).map(|_| rng.random_range(0..2)).collect(),
    )
}

/// One method's first metric on the first data set.
fn score(results: &Results, method: &str) -> f64 {
    let index = results.methods.iter().position(|each| each.name == method).unwrap();
    results.datasets[0].outcomes[index].scores[0].unwrap()
}
