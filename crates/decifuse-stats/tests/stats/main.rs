//! Tests of the public interface.

mod cases;
mod diagram;
mod peers;
mod properties;

use decifuse_stats::{Comparison, Direction, Options, PostHoc, ScoreTable};

/// A table of errors for methods named A, B, C and so on.
fn table(methods: usize, values: Vec<f64>) -> ScoreTable {
    let names = ('A'..).take(methods).map(String::from);
    named_table(names.collect(), values)
}

fn named_table(methods: Vec<String>, values: Vec<f64>) -> ScoreTable {
    let datasets = (0..values.len() / methods.len()).map(|index| format!("set {index}"));
    ScoreTable::new(methods, datasets, values, Direction::LowerIsBetter).unwrap()
}

/// A beats B beats C on every data set.
fn unanimous(datasets: usize) -> ScoreTable {
    table(3, [0.1, 0.2, 0.3].repeat(datasets))
}

/// The mean ranks run A, B, C, D, and Wilcoxon's test finds only A~C and B~D alike.
fn interleaved() -> Comparison {
    let kinds =
        [([6.0, 8.0, 9.0, 7.0], 80), ([6.0, 8.0, 0.0, 1.0], 40), ([6.0, 2.0, 5.0, 8.0], 80)];
    let values = kinds.iter().flat_map(|(row, count)| row.repeat(*count)).collect();
    Comparison::new(&table(4, values), &using(PostHoc::Wilcoxon, None)).unwrap()
}

fn compare(scores: &ScoreTable) -> Comparison {
    Comparison::new(scores, &Options::default()).unwrap()
}

fn using(test: PostHoc, control: Option<&str>) -> Options {
    Options { post_hoc: Some(test), control: control.map(Into::into), ..Options::default() }
}

#[track_caller]
fn assert_close(found: f64, expected: f64, relative: f64) {
    assert!((found - expected).abs() <= relative * expected.abs(), "{found} is not {expected}");
}
