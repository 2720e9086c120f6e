//! Times whole ensembles.

use std::fs::File;

use decifuse::stages::{Fitting, Rows, TrainingData};
use decifuse::{Ensemble, Method, Pool, Table};
use decifuse_benches::{folder, seconds, time};
use ndarray::{Array1, Array2, s};
use ndarray_npy::NpzReader;

fn main() -> anyhow::Result<()> {
    let two_threads = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    for name in ["pima", "spambase", "satimage"] {
        let mut arrays = NpzReader::new(File::open(folder()?.join(format!("{name}.npz")))?)?;
        let (x, y): (Array2<f64>, Array1<i64>) = (arrays.by_name("x")?, arrays.by_name("y")?);
        let model =
            Ensemble::params().pool(Pool::paper()).combiner(Method::Sum).fit_array(x.view(), &y)?;
        let scaling = |case: String, call: &(dyn Fn() + Sync)| {
            time(&case, call);
            println!("{case}\tdecifuse:2\t{:e}", two_threads.install(|| seconds(call)));
        };

        // The peer makes no out-of-fold profiles, so the like of its fit is one fit of the pool.
        let (table, rows) = (
            Table::from_array(x.view(), None)?,
            Rows::new(y.iter().map(|&y| y as usize).collect()),
        );
        let data = TrainingData {
            classes: model.classes(),
            rows: &rows,
            table: Some(&table),
            supplied: None,
        };
        let (params, members) = (Ensemble::params().pool(Pool::paper()), Vec::from_iter(0..16));
        scaling(format!("fit paper pool once, {name}"), &|| {
            let fitted =
                Fitting::new(&params, data, false, &()).and_then(|mut it| it.refit(&members));
            fitted.expect("it was fitted above");
        });
        scaling(format!("predict all rows, {name}"), &|| {
            drop(model.predict_array(x.view()).expect("it has these columns"))
        });
        time(&format!("predict one row, {name}"), || model.predict_array(x.slice(s![..1, ..])));
    }
    Ok(())
}
