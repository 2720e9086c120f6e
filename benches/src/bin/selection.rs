//! Times static and dynamic selection, and the diversity measures.

use std::fs::File;

use decifuse_benches::{folder, seconds, time};
use decifuse_fusion::{Fit, Method, Profiles, Reference, Selection, oracle};
use ndarray::{Array1, Array2, s};
use ndarray_npy::NpzReader;

const SHAPES: [&str; 4] = ["16×2000×2", "16×2000×10", "5×20000×3", "200×500×7"];
const DYNAMIC: [&str; 7] = ["ola", "lca", "knora-e", "knora-u", "des-p", "meta-des", "knop"];

fn main() -> anyhow::Result<()> {
    for shape in SHAPES {
        let mut arrays = NpzReader::new(File::open(folder()?.join(format!("{shape}.npz")))?)?;
        let train = Profiles::from_array(arrays.by_name("train")?)?;
        let test = Profiles::from_array(arrays.by_name("test")?)?;
        let seen: Array2<f32> = arrays.by_name("train_features")?;
        let unseen: Array2<f32> = arrays.by_name("test_features")?;
        let labels: Array1<i64> = arrays.by_name("labels")?;
        let labels: Vec<usize> = labels.iter().map(|&label| label as usize).collect();
        let reference = Reference::new(&train, &labels)?.with_features(seen.view())?;
        let shape = format!("{shape} with {} features", seen.ncols());

        let (mut out, first) = (vec![0; test.rows()], test.select_rows(&[0])?);
        for name in DYNAMIC {
            let method: Method = name.parse()?;
            let (fuser, batch) = (method.fit(&reference)?, test.with_features(unseen.view()));
            let case = format!("{name} {} rows, {shape}", test.rows());
            fuser.labels(batch.clone(), &mut out)?;
            time(&case, || fuser.labels(batch.clone(), &mut out));
            if name == "meta-des" {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
                let two = pool.install(|| seconds(|| fuser.labels(batch.clone(), &mut out)));
                println!("{case}\tdecifuse:2\t{two:e}");
            }
            if matches!(name, "knora-u" | "meta-des") {
                time(&format!("{name} fit {shape}"), || method.fit(&reference));
                let batch = first.with_features(unseen.slice(s![..1, ..]));
                time(&format!("{name} 1 row, {shape}"), || {
                    fuser.labels(batch.clone(), &mut out[..1])
                });
            }
        }
        let half = train.members() / 2;
        time(&format!("most accurate {shape}"), || Selection::Accuracy.select(&reference, half));
        if train.members() == 16 {
            for selection in Selection::ALL {
                if let Selection::Diverse(measure) = selection {
                    time(&format!("{selection} {shape}"), || measure.matrix(&reference));
                }
            }
            time(&format!("oracle {shape}"), || oracle(&reference));
        }
    }
    Ok(())
}
