//! Times trees, forests, bagging and logistic regression, at their peers' settings.

use std::fs::{self, File};

use decifuse_benches::{folder, seconds, time};
use decifuse_learners::{
    Bagging, Cart, Criterion, Entry, Forest, Gaussian, Logistic, Pool, Seed, Spec, TrainingSet,
};
use ndarray::{Array0, Array1, Array2, s};
use ndarray_npy::NpzReader;

fn main() -> anyhow::Result<()> {
    let [one_thread, two_threads] = [1, 2].map(|n| rayon::ThreadPoolBuilder::new().num_threads(n));
    let two_threads = two_threads.build()?;
    one_thread.use_current_thread().build_global()?;
    for name in fs::read_to_string(folder()?.join("sets.txt"))?.lines() {
        let mut arrays = NpzReader::new(File::open(folder()?.join(format!("{name}.npz")))?)?;
        let features: Array2<f32> = arrays.by_name("features")?;
        let labels: Array1<i64> = arrays.by_name("labels")?;
        let trees: Array0<i64> = arrays.by_name("trees")?;
        let labels: Vec<usize> = labels.iter().map(|&label| label as usize).collect();
        let classes = labels.iter().max().map_or(0, |last| last + 1);

        for (learner, entry) in learners(trees.into_scalar() as usize, features.ncols()) {
            let pool = Pool::new([entry]);
            let fit =
                || pool.fit(&TrainingSet::new(features.view(), &labels, classes)?, Seed::new(0));
            let fitted = fit()?;
            time(&format!("{learner} fit {name}"), fit);
            time(&format!("{learner} {name}"), || fitted.predict(features.view()));
            if matches!(name, "pima" | "letter") {
                let row = features.slice(s![..1, ..]);
                time(&format!("{learner} one row {name}"), || fitted.predict(row));
            }
            if name == "letter" && matches!(learner, "forest" | "extra-trees") {
                let seconds = two_threads.install(|| seconds(fit));
                println!("{learner} fit {name}\tdecifuse:2\t{seconds:e}");
            }
        }
    }
    Ok(())
}

fn learners(trees: usize, columns: usize) -> [(&'static str, Entry); 6] {
    let is_wide = columns > 1000;
    let criterion = vec![Criterion::Gini, Criterion::Entropy];
    let forest = |random_cuts| Spec::Forest(Forest { trees, random_cuts, ..Forest::default() });
    let bagging = Bagging { bags: 5, feature_share: 0.5, ..Bagging::default() };
    [
        ("four trees", Spec::Tree(Cart { criterion, depth: vec![4, 8], min_leaf: 5 }).into()),
        ("forest", forest(false).into()),
        ("extra-trees", forest(true).into()),
        ("bagging", Entry::from(Spec::Tree(Cart::default())).bagged(bagging)),
        ("gaussian", Spec::Gaussian(Gaussian { naive: is_wide, ..Gaussian::default() }).into()),
        ("logistic", Spec::Logistic(Logistic::default()).into()),
    ]
}
