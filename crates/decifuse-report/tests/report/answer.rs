//! What the report concludes.

use decifuse_report::{Direction, Report, Results, SplitSize};

use crate::fixture::results;

fn answer(results: &Results) -> Vec<String> {
    Report::new(results).unwrap().answer()
}

/// A row for each data set: the errors of mcv, sum, single-best and one member.
fn with_errors(rows: &[[f64; 4]]) -> Results {
    let mut results = results(rows.len(), 1, 2);
    for (dataset, row) in results.datasets.iter_mut().zip(rows) {
        for (method, &error) in [0, 1, 2, 4].into_iter().zip(row) {
            dataset.outcomes[method].scores[0] = Some(error);
        }
    }
    results
}

#[test]
fn margins_over_data_sets() {
    let rows = [[0.10, 0.11, 0.14, 0.3], [0.20, 0.19, 0.25, 0.3], [0.10, 0.13, 0.16, 0.3]];
    // The margins are 4, 5, 6 and 1, −1, 3 points; t at 2 degrees of freedom is 4.303.
    assert_eq!(
        answer(&with_errors(&rows))[..4],
        [
            "mcv is the best of 4 methods on 3 data sets: mean rank 1.33, mean error 13.33%.",
            "mcv is better than single-best by 5.00 points of error (95% interval 2.52 to 7.48, p = 0.013).",
            "mcv is better than sum by 1.00 points of error (95% interval -3.97 to 5.97, p = 0.478), which could be chance.",
            "Margins are means over the data sets, with paired t-tests. The best method was picked on these same scores, so its margins are optimistic.",
        ]
    );
}

#[test]
fn higher_can_be_better() {
    let mut results = with_errors(&[[0.1, 0.2, 0.3, 0.4], [0.1, 0.2, 0.35, 0.4]]);
    results.metrics[0].direction = Direction::HigherIsBetter;
    let answer = answer(&results);
    assert!(answer[0].starts_with("member-0 is the best"));
    assert!(
        answer[3].starts_with("The best combiner, sum, is worse than single-best by 12.50"),
        "{answer:?}"
    );
    assert!(answer.concat().contains("too few"));
}

#[test]
fn one_data_set_gets_the_corrected_t_test() {
    let mut results = with_errors(&[[0.10, 0.12, 0.13, 0.2]]);
    for (split, margin) in [0.01, 0.02, 0.03, 0.04, 0.05].into_iter().enumerate() {
        results.datasets[0].outcomes[0].split_scores[split][0] = Some(0.1);
        results.datasets[0].outcomes[2].split_scores[split][0] = Some(0.1 + margin);
    }
    // 3 ± 2.776 × √(2.5 × (1/5 + 1/4)); without the correction it would start at 1.04.
    let answer = answer(&results);
    assert!(answer[1].contains("by 3.00 points of error (95% interval 0.06 to 5.94"), "{answer:?}");
    assert!(answer[3].contains("corrected resampled t-test"));
}

#[test]
fn one_split_gets_mcnemar_or_no_interval() {
    let mut results = with_errors(&[[0.10, 0.12, 0.16, 0.2]]);
    let dataset = &mut results.datasets[0];
    dataset.splits = vec![SplitSize { train: 300, test: 100 }];
    dataset.outcomes.iter_mut().for_each(|outcome| outcome.split_scores.clear());
    for (method, wrong) in [(0, 10), (2, 16)] {
        dataset.outcomes[method].correct = (0..100).map(|row| row >= wrong).collect();
    }
    let answer = answer(&results);
    assert!(answer[1].contains("6.00 points of accuracy") && answer[1].contains("p = 0.031"));
    assert!(answer[2].ends_with(
        "2.00 points of error; these results are too few or too alike for an interval."
    ));
}

#[test]
fn a_tie_is_no_win() {
    let answer = answer(&with_errors(&[[0.1, 0.1, 0.1, 0.2]; 8]));
    assert!(answer[0].contains("shares first place") && answer[1].contains("is level with"));
}

#[test]
fn undefined_scores_are_left_out_and_named() {
    let mut results = with_errors(&[[0.1, 0.2, 0.3, 0.4]; 4]);
    results.datasets[1].outcomes[1].scores[0] = Some(f64::NAN);
    results.datasets.iter_mut().for_each(|dataset| dataset.outcomes[4].scores[0] = None);
    let answer = answer(&results).concat();
    assert!(answer.contains("best of 3 methods on 3 data sets"));
    assert!(answer.contains("leaves out member-0 and set-1"));
}
