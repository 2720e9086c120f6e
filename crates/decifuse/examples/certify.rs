//! How often a max error is certified, over 100 random splits: 60% to train, 20% to calibrate and
//! 20% to test.
//!
//!     cargo run --release --example certify -- datasets/paper/spambase.csv 0.02

use decifuse::stages::Rows;
use decifuse::{Dataset, Ensemble, Error, ReadOptions, Rule, Seed};
use decifuse_numeric::folds::shuffled;

const SPLITS: u64 = 100;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, target] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give a data file and a max error".into());
    };
    let (data, target) = (Dataset::read(path, &ReadOptions::default())?, target.parse()?);
    let rows = Rows::of(&data)?;
    let (mut certified, mut answered, mut mistakes) = (0, 0, 0);
    for split in 0..SPLITS {
        let order = shuffled(rows.count(), Seed::new(split).derive("test"));
        let (test, rest) = order.split_at(rows.count() / 5);
        let params = Ensemble::params().rule(Rule::max_error(target)).seed(split);
        let model = match params.fit_rows(&data.features, &data.classes, &rows.select(rest)) {
            Err(Error::Uncertified { .. }) => continue,
            model => model?,
        };
        let decisions = model.predict_table(&data.features)?.decisions;
        let accepted: Vec<_> = test.iter().filter(|&&row| decisions[row].accepted).collect();
        certified += 1;
        answered += accepted.len();
        mistakes +=
            accepted.iter().filter(|&&&row| decisions[row].class != data.labels[row]).count();
    }
    let coverage = 100.0 * answered as f64 / (certified * (rows.count() / 5)) as f64;
    let error = 100.0 * mistakes as f64 / answered as f64;
    println!(
        "certified in {certified} of {SPLITS} splits, with test coverage {coverage:.1}% and error {error:.2}%"
    );
    Ok(())
}
