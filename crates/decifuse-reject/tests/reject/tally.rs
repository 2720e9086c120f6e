use decifuse_numeric::Seed;
use decifuse_reject::{Costs, Estimate, Policy, Rule, Tally};

use crate::{confident, held_out};

/// Rows that are answered with the first class, of which the first `mistakes` are of the second.
fn answered(rows: usize, mistakes: usize) -> Tally {
    let (mut tally, labels) =
        (Tally::new(2, None), (0..rows).map(|row| Some(usize::from(row < mistakes))));
    tally
        .add(
            &Policy::default().predict(confident(&vec![0.9; rows]), &[], None),
            &Vec::from_iter(labels),
            None,
        )
        .unwrap();
    tally
}

#[test]
fn figures_match_a_naive_loop_in_any_batches() {
    let (rows, costs) = (held_out(900, 0.1, Seed::new(0)), Costs::by_class(vec![1.0, 3.0]).ok());
    let weights: Vec<f32> = (0..900).map(|row| (1 + row % 4) as f32).collect();
    let rows = rows.with_weights(Some(&weights)).unwrap();
    let policy = Rule::Cost(0.5)
        .tune(Policy::new(costs.clone()).rejecting_unfamiliar(true), 2, None, None)
        .unwrap()
        .policy;
    let mut tally = Tally::new(2, costs);
    for batch in Vec::from_iter(0..900).chunks(128) {
        tally
            .add_held_out(&policy.predict_held_out(&rows.select(batch).unwrap()), &rows, batch)
            .unwrap();
    }

    let (decisions, labels) = (policy.predict_held_out(&rows).decisions, rows.labels());
    let assert_mean = |figure: Option<Estimate>,
                       among: &dyn Fn(usize) -> bool,
                       of: &dyn Fn(usize) -> f64| {
        let sum = |of: &dyn Fn(usize) -> f64| {
            (0..900).filter(|&it| among(it)).map(|it| f64::from(weights[it]) * of(it)).sum::<f64>()
        };
        let (Estimate { value, low, high }, mean) = (figure.unwrap(), sum(of) / sum(&|_| 1.0));
        assert!((value - mean).abs() < 1e-6 && low < value && value < high, "{figure:?}: {mean}");
    };
    let (figures, is_wrong) =
        (tally.figures(), |row: usize| f64::from(decisions[row].class != labels[row]));
    assert_mean(figures.coverage, &|_| true, &|row| decisions[row].accepted.into());
    assert_mean(figures.unfamiliar, &|_| true, &|row| rows.unfamiliar().unwrap()[row].into());
    assert_mean(figures.selective_error, &|row| decisions[row].accepted, &is_wrong);
    assert_mean(figures.cost, &|_| true, &|row| is_wrong(row) * [1.0, 3.0][labels[row]]);
    assert_mean(figures.classes[1].recall, &|row| labels[row] == 1, &|row| {
        (decisions[row].answer() == Some(1)).into()
    });
    assert_mean(figures.classes[1].precision, &|row| decisions[row].answer() == Some(1), &|row| {
        1.0 - is_wrong(row)
    });
    assert!((figures.auc.unwrap().value - rows.auc().unwrap().value).abs() < 1e-6);
    assert_eq!(
        tally.confusion().values().sum::<u64>(),
        decisions.iter().filter(|it| it.accepted).count() as u64
    );
}

/// The expected values are SciPy's `binomtest`, with the Wilson interval.
#[test]
fn intervals_and_tests_match_scipy() {
    let Estimate { low, high, .. } = answered(200, 19).figures().error.unwrap();
    assert!(
        (low - 0.061_663_10).abs() < 1e-7 && (high - 0.143_601_61).abs() < 1e-7,
        "{low} {high}"
    );
    for (rows, mistakes, p_value) in
        [(200, 18, 0.012_089_44), (200, 19, 0.005_823_56), (1_000_000, 50_520, 0.008_646_39)]
    {
        let promise = answered(rows, mistakes).promise(&Rule::max_error(0.05), &[]).unwrap();
        assert!((promise.p_value / p_value - 1.0).abs() < 1e-4, "{promise:?}");
        assert_eq!(promise.holds, p_value >= 0.01);
    }
    assert_eq!(answered(200, 100).promise(&Rule::Coverage(0.9), &[]), None);
}

#[test]
fn repeated_rows_count_once_in_a_test() {
    let (mut tally, rule) = (answered(2000, 140), Rule::max_error(0.05));
    assert!(!tally.promise(&rule, &[]).unwrap().holds);
    tally.set_repeats(10.0);
    let (ours, once) =
        (tally.promise(&rule, &[]).unwrap(), answered(200, 14).promise(&rule, &[]).unwrap());
    assert!(ours.holds && (ours.p_value - once.p_value).abs() < 1e-9);
}
