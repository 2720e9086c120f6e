//! Row weights, from the members to the figures.

use decifuse::fusion::Fit;
use decifuse::ndarray::{Array2, Axis};
use decifuse::stages::{Rows, Supplied, TrainingData};
use decifuse::{
    Classes, Confidence, Ensemble, EnsembleParams, Error, Method, Profiles, Rule, Seed, Table,
};
use rand::RngExt;

use crate::{noise, quick_pool};

/// Two members: the first is right on the even rows, and the second on the odd ones. Those weigh
/// `odd_weight`.
fn rivals(params: &EnsembleParams, odd_weight: f32) -> decifuse::Result<(Ensemble, f64)> {
    let ((features, labels), mut rng) = (noise(1200, 0), Seed::new(1).rng());
    let mut member = |parity: usize| {
        let row = |(row, &label): (usize, &usize)| {
            let (is_right, support) =
                (row % 2 == parity || rng.random_bool(0.2), rng.random_range(0.6..0.95));
            if is_right == (label == 0) {
                [support, 1.0 - support]
            } else {
                [1.0 - support, support]
            }
        };
        labels.iter().enumerate().flat_map(row).collect::<Vec<f32>>()
    };
    let members = [member(0), member(1)];
    let (profiles, table) =
        (Profiles::new(&members, 2)?, Table::from_array(features.view(), None)?);
    let rows = Rows::new(labels.clone()).with_weights(Some(&[1.0, odd_weight].repeat(600)))?;
    let supplied = Supplied::new(vec!["even".into(), "odd".into()], profiles.clone())?;
    let data = TrainingData {
        classes: &Classes::numbered(2),
        rows: &rows,
        table: Some(&table),
        supplied: Some(&supplied),
    };
    let model = params.fit_data(data)?;
    let decisions = model.predict_with(Some(&table), Some(profiles))?.decisions;
    let odd_error = (1..1200).step_by(2).filter(|&row| decisions[row].class != labels[row]).count();
    Ok((model, odd_error as f64 / 600.0))
}

#[test]
fn every_trained_combiner_follows_the_heavy_rows() {
    // `mcv` only damps unsure supports, so it cannot prefer a member.
    for method in Method::all().filter(|it| it.needs_training() && it.to_string() != "mcv") {
        let params = Ensemble::params().combiner(method.clone());
        let [light, heavy] = [0.02, 50.0].map(|weight| rivals(&params, weight).unwrap().1);
        assert!(heavy + 0.3 < light, "{method}: {heavy} and {light}");
    }
}

#[test]
fn figures_and_thresholds_are_of_the_weighted_rows() {
    let params = Ensemble::params().combiner(Method::SingleBest).confidence(Confidence::Support);
    let summary = rivals(&params, 9.0).unwrap().0.summary().clone();
    // Each member errs on four fifths of the other's rows.
    assert!((summary.error - 0.08).abs() < 0.01 && (summary.members[0].error - 0.72).abs() < 0.04);
    let certify = |weight| rivals(&params.clone().rule(Rule::max_error(0.2)), weight);
    assert!(matches!(certify(1.0), Err(Error::Uncertified { .. })));
    // A light row is a calibration row one time in nine.
    assert!((140..195).contains(&certify(9.0).unwrap().0.summary().calibration_rows));
}

#[test]
fn a_weight_is_a_copy_and_its_unit_does_not_matter() {
    let (features, labels) = noise(300, 0);
    let fit = |features: &Array2<f64>, labels: Vec<usize>, weights: Option<&[f32]>| {
        let (table, rows) = (
            Table::from_array(features.view(), None).unwrap(),
            Rows::new(labels).with_weights(weights).unwrap(),
        );
        let model = Ensemble::params()
            .pool(quick_pool())
            .fit_rows(&table, &Classes::numbered(2), &rows)
            .unwrap();
        model.predict_array(noise(50, 1).0.view()).unwrap().probabilities
    };
    let weighted = |weight: &dyn Fn(usize) -> f32| {
        fit(&features, labels.clone(), Some(&Vec::from_iter((0..300).map(weight))))
    };
    let copies = Vec::from_iter((0..300).rev().flat_map(|row| vec![row; row % 4]));
    let copied = fit(
        &features.select(Axis(0), &copies),
        copies.iter().map(|&row| labels[row]).collect(),
        None,
    );
    assert_eq!(weighted(&|row| (row % 4) as f32), copied);
    assert_eq!(weighted(&|row| (row % 4) as f32 * 1024.0), copied);
    assert_eq!(weighted(&|_| 7.0), fit(&features, labels.clone(), None));
    assert!(weighted(&|row| 1.0 + 19.0 * labels[row] as f32).column(1).mean().unwrap() > 0.9);
}
