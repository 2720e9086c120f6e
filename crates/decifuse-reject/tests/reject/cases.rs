use decifuse_reject::ndarray::{array, s};
use decifuse_reject::{Acceptance, Error, Limit, Outcome, Policy, Rule, Scores, Shortfall};

use crate::confident;

fn certify(rule: Rule, rows: &Scores<'_>, labels: &[usize]) -> Result<Policy, Error> {
    rule.certify(rows, labels, rows, labels)
}

fn shortfall(rule: Rule, rows: &Scores<'_>, labels: &[usize]) -> Shortfall {
    match certify(rule, rows, labels) {
        Err(Error::Uncertified(shortfall)) => *shortfall,
        other => panic!("expected a refusal, not {other:?}"),
    }
}

fn sets(level: f64) -> Rule {
    Rule::Sets { level, per_class: false }
}

#[test]
fn a_confidence_exactly_at_the_threshold_is_accepted() {
    for percent in 51..100 {
        let threshold = f64::from(percent) / 100.0;
        let rows = confident(&[threshold as f32, (threshold as f32).next_down()]);
        for rule in [
            Rule::Threshold(threshold),
            Rule::ClassThresholds(vec![threshold, 1.0]),
            Rule::Cost(f64::from(100 - percent) / 100.0),
            Rule::Coverage(0.5),
        ] {
            let policy = rule.fit(&rows, &[0, 0]).unwrap();
            let answers: Vec<_> = rows.iter().map(|row| policy.decide(row).answer()).collect();
            assert_eq!(answers, [Some(0), None], "{rule}");
        }
    }
}

#[test]
fn rejected_rows_count_against_coverage_and_not_accuracy() {
    let rows = confident(&[0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9, 0.6, 0.6, 0.6]);
    let labels = [0, 0, 0, 0, 0, 0, 1, 0, 1, 1];
    let some =
        Outcome::new(&Policy::from(Acceptance::Threshold(0.8)).decisions(&rows), &labels).unwrap();
    assert_eq!((some.coverage(), some.selective_error()), (0.7, Some(1.0 / 7.0)));
    let none =
        Outcome::new(&Policy::from(Acceptance::Threshold(0.95)).decisions(&rows), &labels).unwrap();
    assert_eq!((none.coverage(), none.selective_error()), (0.0, None));
}

#[test]
fn too_few_calibration_rows_give_every_class() {
    let policy = certify(sets(0.9), &confident(&[0.9; 5]), &[0; 5]).unwrap();
    assert!(policy.set(&[1.0, 0.0]).eq([0, 1]));
    assert!(!policy.decide(&[1.0, 0.0]).accepted);
}

#[test]
fn nine_calibration_rows_cut_at_the_largest_score() {
    let rows = confident(&[0.9, 0.8, 0.7, 0.95, 0.6, 0.85, 0.75, 0.99, 0.65]);
    let policy = certify(sets(0.9), &rows, &[0; 9]).unwrap();
    assert_eq!(policy.acceptance, Acceptance::Sets(vec![0.6, 0.6]));
    assert_eq!(policy.set(&[0.55, 0.45]).count(), 0);
}

#[test]
fn one_hot_calibration_rows_give_one_class() {
    let rows = Scores::from_vec([1.0, 0.0, 0.0].repeat(20), 3).unwrap();
    let policy = certify(sets(0.9), &rows, &[0; 20]).unwrap();
    assert!(policy.set(&[0.0, 0.0, 1.0]).eq([2]));
    assert_eq!(policy.decide(&[0.0, 0.0, 1.0]).answer(), Some(2));
}

#[test]
fn two_percent_takes_114_accepted_rows() {
    let refusal = shortfall(Rule::max_error(0.02), &confident(&[0.9; 100]), &[0; 100]);
    assert_eq!(refusal.least_accepted_rows, 114);
    assert_eq!(refusal.lowest_certifiable, Some(0.023));
    assert!(matches!(refusal.limit, Limit::Data { calibration_rows_needed: 114.. }));
    assert!(certify(Rule::max_error(0.02), &confident(&[0.9; 113]), &[0; 113]).is_err());
    assert!(certify(Rule::max_error(0.02), &confident(&[0.9; 114]), &[0; 114]).is_ok());
}

#[test]
fn a_weak_model_is_named_as_the_limit() {
    let (rows, labels) = (confident(&[0.9; 1000]), [0, 0, 0, 1].repeat(250));
    let refusal = shortfall(Rule::max_error(0.02), &rows, &labels);
    assert_eq!(refusal.limit, Limit::Model { least_error: 0.25 });
    assert!(certify(Rule::max_error(refusal.lowest_certifiable.unwrap()), &rows, &labels).is_ok());
}

#[test]
fn bad_input_is_an_error() {
    let rows = confident(&[0.9, 0.8]);
    assert!(matches!(
        Scores::from_slice(&[0.5, 0.5, -1.0, 2.0], 2),
        Err(Error::NotASupport { row: 1, .. })
    ));
    assert!(matches!(
        Scores::from_slice(&[f32::NAN, 1.0], 2),
        Err(Error::NotASupport { row: 0, .. })
    ));
    assert!(matches!(Scores::from_slice(&[1.0], 0), Err(Error::Shape { .. })));
    assert!(matches!(Rule::Coverage(0.5).fit(&rows, &[0, 2]), Err(Error::Label { label: 2, .. })));
    assert!(matches!(Rule::Coverage(0.5).fit(&rows, &[0]), Err(Error::Count { .. })));
    assert!(matches!(Rule::Threshold(80.0).fit(&rows, &[0, 0]), Err(Error::Parameter { .. })));
    assert_eq!(Rule::max_error(0.1).fit(&rows, &[0, 0]), Err(Error::NeedsCalibration));
}

#[test]
fn any_layout_or_scale_gives_the_same_scores() {
    let expected = Scores::from_slice(&[0.25, 0.75, 0.5, 0.5], 2).unwrap();
    let by_column = array![[25.0, 0.0, 9.0], [75.0, 0.0, 9.0]];
    assert_eq!(Scores::new(by_column.slice(s![.., ..2]).reversed_axes()).unwrap(), expected);
    let from_logits = Scores::from_logits(array![[500.0, 500.0], [0.0, 3f32.ln()]].view()).unwrap();
    assert!(
        from_logits
            .as_slice()
            .iter()
            .zip([0.5, 0.5, 0.25, 0.75])
            .all(|(a, b)| (a - b).abs() < 1e-6)
    );
}
