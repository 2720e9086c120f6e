//! Times confidences, reject rules and their metrics.

use std::fs::File;

use decifuse_benches::{folder, time};
use decifuse_reject::{Confidence, Ranking, Rule, Scores};
use ndarray::{Array1, Array2};
use ndarray_npy::NpzReader;

const SHAPES: [(usize, usize); 5] =
    [(1_000, 2), (200_000, 2), (20_000, 7), (5_000, 37), (2_000, 1_000)];
const QUERIES_FOR_KDE: usize = 200;

fn main() -> anyhow::Result<()> {
    for (rows, classes) in SHAPES {
        let shape = format!("{rows}×{classes}");
        let mut arrays = NpzReader::new(File::open(folder()?.join(format!("{shape}.npz")))?)?;
        let values: Array2<f32> = arrays.by_name("scores")?;
        let labels: Array1<i64> = arrays.by_name("labels")?;
        let labels: Vec<usize> = labels.iter().map(|&label| label as usize).collect();
        let scores = Scores::new(values.view())?;
        let first = |rows: usize| Scores::from_slice(&scores.as_slice()[..rows * classes], classes);

        time(&format!("temperature fit {shape}"), || Confidence::Temperature.fit(&scores, &labels));
        let temperature = Confidence::Temperature.fit(&scores, &labels)?;
        time(&format!("temperature {shape}"), || temperature.calibrate(&scores));
        time(&format!("temperature 1×{classes} of {rows}"), || temperature.calibrate(&first(1)?));
        time(&format!("kde fit and {QUERIES_FOR_KDE} rows {shape}"), || {
            Confidence::Kde.fit(&scores, &labels)?.calibrate(&first(QUERIES_FOR_KDE)?)
        });
        let kde = Confidence::Kde.fit(&scores, &labels)?;
        time(&format!("kde {shape}"), || kde.calibrate(&scores));
        time(&format!("AURC and ECE {shape}"), || {
            Ranking::of(&scores, &labels).map(|ranking| (ranking.aurc(), ranking.ece()))
        });
        let certify = |rule: Rule| rule.certify(&scores, &labels, &scores, &labels);
        time(&format!("max error {shape}"), || certify(Rule::max_error(0.2)));
        time(&format!("prediction sets {shape}"), || {
            let policy = certify(Rule::Sets { level: 0.9, per_class: false });
            policy.map(|policy| scores.iter().map(|row| policy.set(row).count()).sum::<usize>())
        });
    }
    Ok(())
}
