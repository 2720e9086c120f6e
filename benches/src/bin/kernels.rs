//! Times k-NN, SVMs, a neural network and the whole paper pool.

use std::fs::File;

use decifuse_benches::{folder, seconds, time};
use decifuse_learners::{Kernel, Knn, Mlp, Pool, Seed, Spec, Svm, TrainingSet};
use ndarray::{Array1, Array2, s};
use ndarray_npy::NpzReader;
use rayon::ThreadPoolBuilder;

const TABLES: [&str; 9] =
    ["pima", "spambase", "satimage", "magic", "letter", "narrow", "wide", "many-class", "one-hot"];
const WHOLE_POOL: [&str; 3] = ["pima", "spambase", "satimage"];

fn pools(table: &str) -> Vec<(&'static str, Pool)> {
    let svm = |kernel| Pool::new([Spec::Svm(Svm::new(kernel, [1.0]))]);
    let members = [
        ("knn-5", Pool::new([Spec::Knn(Knn::default())])),
        ("svm-linear", svm(Kernel::Linear)),
        ("svm-poly2", svm(Kernel::Poly)),
        ("svm-rbf-c1", svm(Kernel::Rbf)),
        ("mlp-15", Pool::new([Spec::Mlp(Mlp::default())])),
    ];
    let whole = WHOLE_POOL.contains(&table).then(|| ("paper pool", Pool::paper()));
    members.into_iter().filter(|_| table != "satimage").chain(whole).collect()
}

fn main() -> anyhow::Result<()> {
    let two_threads = ThreadPoolBuilder::new().num_threads(2).build()?;
    for table in TABLES {
        let mut arrays = NpzReader::new(File::open(folder()?.join(format!("{table}.npz")))?)?;
        let features: Array2<f32> = arrays.by_name("features")?;
        let queries: Array2<f32> = arrays.by_name("queries")?;
        let labels: Array1<i64> = arrays.by_name("labels")?;
        let labels: Vec<usize> = labels.iter().map(|&label| label as usize).collect();
        let classes = labels.iter().max().map_or(0, |last| last + 1);
        let shape = format!("{table} {}×{}×{classes}", features.nrows(), features.ncols());

        for (name, pool) in pools(table) {
            let fit =
                || pool.fit(&TrainingSet::new(features.view(), &labels, classes)?, Seed::new(0));
            time(&format!("{name} fit {shape}"), fit);
            let fitted = fit()?;
            let predict = |rows: usize| fitted.predict(queries.slice(s![..rows, ..]));
            let batch = format!("{name} predict {} of {shape}", queries.nrows());
            time(&batch, || predict(queries.nrows()));
            time(&format!("{name} predict 1 of {shape}"), || predict(1));
            if name == "paper pool" {
                let fit_seconds = two_threads.install(|| seconds(fit));
                println!("{name} fit {shape}\tdecifuse:2\t{fit_seconds:e}");
                let batch_seconds = two_threads.install(|| seconds(|| predict(queries.nrows())));
                println!("{batch}\tdecifuse:2\t{batch_seconds:e}");
            }
        }
    }
    Ok(())
}
