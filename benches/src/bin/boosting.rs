//! Times boosting alone, at its peers' settings, on one thread and on two.

use std::fs::{self, File};

use decifuse_benches::{folder, seconds};
use decifuse_learners::{Boosting, Pool, Seed, Spec, TrainingSet};
use ndarray::{Array0, Array1, Array2, s};
use ndarray_npy::NpzReader;

fn main() -> anyhow::Result<()> {
    for name in fs::read_to_string(folder()?.join("sets.txt"))?.lines() {
        let mut arrays = NpzReader::new(File::open(folder()?.join(format!("{name}.npz")))?)?;
        let features: Array2<f32> = arrays.by_name("features")?;
        let labels: Array1<i64> = arrays.by_name("labels")?;
        let [rounds, leaves, rows] = ["rounds", "leaves", "rows"]
            .map(|it| arrays.by_name(it).map(|it: Array0<i64>| it.into_scalar() as usize));
        let (labels, rows) = (Vec::from_iter(labels.iter().map(|&label| label as usize)), rows?);
        let classes = labels.iter().max().map_or(0, |last| last + 1);
        let boosting = Boosting {
            max_rounds: rounds?,
            max_leaves: leaves?,
            patience: 0,
            feature_share: 1.0,
            ..Boosting::default()
        };
        let (pool, tested) =
            (Pool::new([Spec::Boosting(boosting)]), features.slice(s![rows.., ..]));
        let fit = || {
            pool.fit(
                &TrainingSet::new(features.slice(s![..rows, ..]), &labels[..rows], classes)?,
                Seed::new(0),
            )
        };

        let fitted = fit()?;
        let said = fitted.predict(tested)?;
        let losses =
            labels[rows..].iter().enumerate().map(|(row, &label)| -said[[0, row, label]].ln());
        eprintln!(
            "{name}: log loss {:.4} by decifuse",
            losses.sum::<f32>() / tested.nrows() as f32
        );
        for threads in [1, 2] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
            println!(
                "fit {name}, threads {threads}\tdecifuse\t{:e}",
                pool.install(|| seconds(fit))
            );
            let predict = pool.install(|| seconds(|| fitted.predict(tested)));
            println!("predict {name}, threads {threads}\tdecifuse\t{predict:e}");
        }
    }
    Ok(())
}
