//! Times the statistical tests on the inputs of `peers/stats.py`.

use decifuse_benches::{folder, time};
use decifuse_stats::{
    Comparison, Direction, Options, PostHoc, ScoreTable, bayesian_signed_rank, corrected_t_test,
    friedman, mcnemar, paired_t_test, wilcoxon,
};
use ndarray::Array2;
use ndarray_npy::{ReadableElement, read_npy};

fn main() -> anyhow::Result<()> {
    for (methods, datasets) in [(3, 10), (19, 13), (37, 50), (100, 1000)] {
        let (values, _) = input(&format!("{methods}x{datasets}"))?.into_raw_vec_and_offset();
        let names: Vec<_> = (0..methods.max(datasets)).map(|index| index.to_string()).collect();
        // The table ranks its rows as it is made, so making it is part of every timing.
        let scores = || {
            ScoreTable::new(
                &names[..methods],
                &names[..datasets],
                values.clone(),
                Direction::LowerIsBetter,
            )
        };
        let shape = format!("{methods}×{datasets}");
        time(&format!("friedman {shape}"), || friedman(&scores()?));
        for name in ["nemenyi", "holm", "wilcoxon"] {
            let test: PostHoc = name.parse()?;
            let control = (test == PostHoc::Holm).then(|| names[0].clone());
            let options = Options { post_hoc: Some(test), control, ..Options::default() };
            let compare = || Comparison::new(&scores()?, &options);
            compare()?;
            time(&format!("compare {name} {shape}"), compare);
        }
    }
    for size in [10, 50, 100_000] {
        let table = input(&format!("2x{size}"))?;
        let [first, second] = [0, 1].map(|column| table.column(column).to_vec());
        time(&format!("wilcoxon {size}"), || wilcoxon(&first, &second));
        time(&format!("paired t {size}"), || paired_t_test(&first, &second, 0.05));
        time(&format!("corrected t {size}"), || corrected_t_test(&first, &second, 1.0 / 9.0, 0.05));
        if size <= 50 {
            time(&format!("bayesian {size}"), || bayesian_signed_rank(&first, &second, 0.01, 0));
        }
    }
    for rows in [100, 10_000_000] {
        let correct = input(&format!("correct-{rows}"))?;
        let [first, second] = [0, 1].map(|method| correct.row(method).to_vec());
        time(&format!("mcnemar {rows}"), || mcnemar(&first, &second, 0.05));
    }
    Ok(())
}

fn input<T: ReadableElement>(name: &str) -> anyhow::Result<Array2<T>> {
    Ok(read_npy(folder()?.join(format!("stats-{name}.npy")))?)
}
