use decifuse_numeric::Seed;
use decifuse_reject::{Confidence, Costs, Error, HeldOut, Policy, Ranking, Rule, Scores};
use rand::RngExt;

use crate::{confident, held_out};

fn random_scores(rows: usize, classes: usize) -> Scores<'static> {
    let mut rng = Seed::new(0).rng();
    Scores::from_vec((0..rows * classes).map(|_| rng.random::<f32>().powi(3)).collect(), classes)
        .unwrap()
}

fn expected(matrix: &[Vec<f64>], row: &[f32], answer: usize) -> f64 {
    matrix.iter().zip(row).map(|(costs, &p)| costs[answer] * f64::from(p)).sum()
}

#[test]
fn the_answer_has_the_least_expected_cost() {
    let each = [1.0, 10.0, 0.5, 3.0];
    let of_each =
        (0..4).map(|row| (0..4).map(|it| if it == row { 0.0 } else { each[row] }).collect());
    let mut rng = Seed::new(1).rng();
    let any: Vec<Vec<f64>> =
        (0..4).map(|_| (0..4).map(|_| rng.random_range(-2.0..9.0)).collect()).collect();
    for (costs, matrix) in
        [(Costs::by_class(each.into()), of_each.collect()), (Costs::matrix(any.clone()), any)]
    {
        let policy = Policy::new(Some(costs.unwrap()));
        for row in random_scores(500, 4).iter() {
            let decision = policy.decide(row);
            let least =
                (0..4).map(|answer| expected(&matrix, row, answer)).fold(f64::MAX, f64::min);
            assert!(decision.accepted && expected(&matrix, row, decision.class) == least);
            assert_eq!(
                (decision.confidence, decision.certainty),
                (row[decision.class], -least as f32)
            );
        }
    }
}

#[test]
fn every_rule_accepts_the_rows_of_least_expected_cost() {
    let (rows, start) =
        (held_out(2000, 0.0, Seed::new(0)), Policy::new(Costs::by_class(vec![2.0, 20.0]).ok()));
    let cost = |row: &[f32]| f64::from((2.0 * row[0]).min(20.0 * row[1]));
    for (rule, most) in [
        (Rule::Threshold(0.75), Some(0.5)),
        (Rule::Cost(1.5), Some(1.5)),
        (Rule::Coverage(0.6), None),
        (Rule::max_error(0.25), None),
    ] {
        let policy = rule.tune(start.clone(), 2, Some(&rows), Some(&rows)).unwrap().policy;
        let (accepted, rejected): (Vec<_>, Vec<_>) =
            rows.scores().iter().partition(|row| policy.decide(*row).accepted);
        let dearest = accepted.into_iter().map(cost).fold(0.0, f64::max);
        let cheapest = rejected.into_iter().map(cost).fold(9.0, f64::min);
        assert!(0.0 < dearest && dearest <= cheapest && cheapest < 9.0, "{rule}");
        assert!(most.is_none_or(|most| (dearest..=cheapest).contains(&most)), "{rule}");
    }
}

#[test]
fn costs_that_decide_nothing_are_refused() {
    assert_eq!(Costs::matrix(vec![vec![5.0, 0.0], vec![0.0, 5.0]]), Err(Error::FreeMistakes));
    for cost in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(Costs::by_class(vec![1.0, cost]), Err(Error::Cost { .. })));
    }
    assert!(matches!(Costs::matrix(vec![vec![0.0, 1.0], vec![1.0]]), Err(Error::Count(_))));
    assert_eq!(Costs::balanced(&[90.0, 10.0, 0.0]), Costs::by_class(vec![1.0, 9.0, 1.0]));
}

#[test]
fn a_whole_weight_counts_as_so_many_rows() {
    let rows = held_out(3000, 0.0, Seed::new(0));
    let weights: Vec<f32> = rows
        .labels()
        .iter()
        .enumerate()
        .map(|(row, label)| (1 + row % 2 + 3 * label) as f32)
        .collect();
    let repeats = (0..3000).flat_map(|row| vec![row; weights[row] as usize]);
    let repeated = rows.select(&Vec::from_iter(repeats)).unwrap();
    let weighted = rows.clone().with_weights(Some(&weights)).unwrap();
    let figures = |rows: &HeldOut| {
        let (ranking, probe) = (Ranking::under(&Policy::default(), rows), confident(&[0.7]));
        let calibrated = |kind: Confidence| {
            f64::from(kind.fit_weighted(rows).calibrate(&probe).unwrap().as_slice()[0])
        };
        let exact = [
            rows.auc().unwrap().value,
            rows.log_loss(),
            rows.brier_score(),
            ranking.at_coverage(0.7).threshold.into(),
        ];
        (exact, [ranking.aurc(), calibrated(Confidence::Temperature), calibrated(Confidence::Kde)])
    };
    let (ours, theirs) = (figures(&weighted), figures(&repeated));
    assert!(ours.0.iter().zip(theirs.0).all(|(a, b)| (a - b).abs() < 1e-6), "{ours:?} {theirs:?}");
    // These also depend a little on the number of rows, through a prior or a bandwidth.
    assert!(ours.1.iter().zip(theirs.1).all(|(a, b)| (a - b).abs() < 0.02), "{ours:?} {theirs:?}");
    assert!((figures(&rows).1[2] - ours.1[2]).abs() > 0.2);
    assert_eq!(
        Rule::max_error(0.2).tune(Policy::default(), 2, Some(&rows), Some(&weighted)),
        Err(Error::WeightedCalibration)
    );
}
