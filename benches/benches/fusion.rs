//! The hot path of fusion, on one thread: from checked profiles to labels.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use decifuse_fusion::{Error, Fit, Fuser, Method, Profiles, Reference, Seed};
use ndarray::Array3;
use rand::RngExt;

const MEMBERS: usize = 16;
const METHODS: [&str; 9] =
    ["sum", "product", "min", "max", "median", "vote", "mcv", "templates", "dempster-shafer"];

fn batches(criterion: &mut Criterion) {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    for (rows, classes) in [(4_096, 2), (1_024, 10), (1_000_000, 2)] {
        let (profiles, mut labels) = (random(rows, classes), vec![0; rows]);
        let mut group = criterion.benchmark_group(format!("{MEMBERS}x{rows}x{classes}"));
        group.throughput(Throughput::Elements(rows as u64));
        for name in METHODS {
            let fuser = fit(name, classes).unwrap();
            group.bench_function(name, |bencher| {
                bencher.iter(|| fuser.labels(black_box(&profiles), &mut labels));
            });
        }
    }
}

fn one_sample(criterion: &mut Criterion) {
    let profile = random(1, 2);
    let mut group = criterion.benchmark_group("one sample");
    for name in METHODS {
        let fuser = fit(name, 2).unwrap();
        group.bench_function(name, |bencher| {
            bencher.iter(|| fuser.label_one(black_box(&profile), None));
        });
    }
}

fn fit(name: &str, classes: usize) -> Result<Fuser, Error> {
    let labels: Vec<_> = (0..500).map(|row| row % classes).collect();
    name.parse::<Method>()?.fit(&Reference::new(&random(500, classes), &labels)?)
}

fn random(rows: usize, classes: usize) -> Profiles<'static> {
    let mut rng = Seed::new(0).derive(rows).rng();
    let mut array =
        Array3::from_shape_simple_fn((MEMBERS, rows, classes), || rng.random_range(0.001..1.0_f32));
    for mut row in array.rows_mut() {
        row /= row.sum();
    }
    Profiles::from_array(array).unwrap()
}

criterion_group!(benches, batches, one_sample);
criterion_main!(benches);
