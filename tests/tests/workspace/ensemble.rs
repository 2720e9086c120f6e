use std::sync::Arc;

use decifuse::fusion::Fit as _;
use decifuse::learners::{self, Fitted, Learner, Model, TrainingSet};
use decifuse::ndarray::{Array1, Array2, ShapeBuilder, array, s};
use decifuse::stages::{Fitting, Rows, TrainingData};
use decifuse::{
    Confidence, Ensemble, EnsembleParams, Error, LabelledProfiles, Method, Pool, Profiles,
};
use decifuse::{Progress, Rule, Seed, Selection, Table};
use linfa::traits::{Fit, Predict};

use crate::{dataset, noise, quick_pool};

fn quick() -> EnsembleParams {
    Ensemble::params().pool(quick_pool())
}

/// Each of the four values ten times.
fn column(values: [f64; 4]) -> Array2<f64> {
    Array2::from_shape_fn((40, 1), |(row, _)| values[row % 4])
}

fn answers(model: &Ensemble, rows: &Array2<f64>) -> Vec<String> {
    let decisions = model.predict_array(rows.view()).unwrap().decisions;
    decisions.iter().map(|&decision| model.label(decision).unwrap().to_owned()).collect()
}

/// Gives a row's first feature, squashed, so that each profile shows which row it is of.
struct Echo;

impl Learner for Echo {
    fn members(&self) -> Vec<String> {
        vec!["echo".into()]
    }

    fn fit(&self, _: &TrainingSet, _: Seed) -> Result<Fitted, learners::Error> {
        Ok(Fitted::new(Echo))
    }
}

impl Model for Echo {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        for (feature, out) in rows.iter().zip(out.chunks_mut(2)) {
            out[1] = 1.0 / (1.0 + (-feature).exp());
            out[0] = 1.0 - out[1];
        }
    }
}

#[test]
fn decisions_are_in_the_users_labels_at_any_scale() {
    let scales =
        [[0.0, 1.0, 8.0, 9.0], [1e-7, 2e-7, 8e-7, 9e-7], [0.0, 1.0, 8.0, 9.0].map(|x| x + 1e9)];
    for (values, [low, high]) in
        scales.into_iter().zip([["7", "40"], ["-1", "1"], ["rejected", "kept"]])
    {
        let (rows, labels) = (column(values), [low, low, high, high].repeat(10));
        for pool in [Pool::standard(), Pool::paper()] {
            let model = Ensemble::params().pool(pool).fit_array(rows.view(), &labels).unwrap();
            assert_eq!(answers(&model, &rows), labels);
            assert!(model.summary().members.iter().all(|member| member.error == 0.0), "{values:?}");
        }
    }
}

#[test]
fn a_class_with_one_row_runs_with_a_note() {
    let mut labels = ["a", "a", "b", "b"].repeat(10);
    labels[0] = "lonely";
    for method in Method::all() {
        let model = quick()
            .combiner(method)
            .fit_array(column([0.0, 1.0, 8.0, 9.0]).view(), &labels)
            .unwrap();
        assert!(model.summary().notes.iter().any(|note| note.to_string().contains("lonely")));
    }
}

#[test]
fn members_keep_their_names_where_the_pool_drops_some() {
    let rows = Array2::from_shape_fn((303, 1), |(row, _)| (row / 3) as f64);
    let model = Ensemble::params()
        .combiner(Method::Sum)
        .fit_array(rows.view(), (0..303).map(|row| row / 3))
        .unwrap();
    assert!(model.members().len() < Pool::standard().members().len());
    assert!(model.summary().members.iter().map(|member| &member.name).eq(&model.members()));
}

#[test]
fn profiles_too_large_to_hold_are_refused_before_any_fit() {
    let rows = Array2::from_shape_fn((40_000, 1), |(row, _)| row as f64);
    let refusal = quick().fit_array(rows.view(), (0..40_000).map(|row| format!("c{}", row / 5)));
    assert!(matches!(refusal, Err(Error::TooManySupports { classes: 8000, .. })));
}

#[test]
fn one_class_and_a_continuous_target_are_named() {
    let rows = column([0.0, 1.0, 8.0, 9.0]);
    let message =
        |labels: Vec<f64>| quick().fit_array(rows.view(), labels).unwrap_err().to_string();
    assert!(message(vec![1.0; 40]).contains("one class"));
    assert!(message((0..40).map(|row| f64::from(row) / 7.0).collect()).contains("continuous"));
}

#[test]
fn degenerate_tables_give_finite_probabilities() {
    let wide = Array2::from_shape_fn((6, 50), |(row, column)| ((row * column) % 7) as f64);
    for rows in [Array2::ones((6, 2)), wide, Array2::from_shape_fn((2, 1), |(row, _)| row as f64)] {
        let model = Ensemble::params()
            .fit_array(rows.view(), (0..rows.nrows()).map(|row| row % 2))
            .unwrap();
        let far = rows.mapv(|value| value * 1e300);
        assert!(
            model
                .predict_array(far.view())
                .unwrap()
                .probabilities
                .iter()
                .all(|p| (0.0..=1.0).contains(p))
        );
    }
}

#[test]
fn layout_and_batch_change_nothing() {
    let (rows, labels) = noise(80, 0);
    let mut padded = Array2::zeros((80, 5).f());
    padded.slice_mut(s![.., 1..4]).assign(&rows);
    let [plain, sliced] = [rows.view(), padded.slice(s![.., 1..4])].map(|rows| {
        let model = Ensemble::params().combiner(Method::Sum).fit_array(rows, &labels).unwrap();
        let batch = model.predict_array(rows).unwrap().probabilities;
        assert_eq!(
            model.predict_array(rows.slice(s![7..8, ..])).unwrap().probabilities.row(0),
            batch.row(7)
        );
        batch
    });
    assert_eq!(plain, sliced);
}

#[test]
fn out_of_fold_profiles_are_in_input_order() {
    let table =
        Table::from_array(Array2::from_shape_fn((23, 1), |(row, _)| (row % 3) as f64).view(), None)
            .unwrap();
    let rows = Rows::new((0..23).map(|row| row % 2).collect());
    let pool = Pool::new([learners::Entry::own(Echo)]);
    let (params, classes) = (Ensemble::params().pool(pool), decifuse::Classes::numbered(2));
    let data = TrainingData { classes: &classes, rows: &rows, table: Some(&table), supplied: None };
    let evidence = Fitting::new(&params, data, false, &()).unwrap().held_out().unwrap();
    let level = |profile: &[f32]| usize::from(profile[1] > 0.37) + usize::from(profile[1] > 0.63);
    assert!(evidence.profiles().member(0).chunks(2).map(level).eq((0..23).map(|row| row % 3)));
}

#[test]
fn an_own_learner_predicts_but_is_not_saved() {
    let (rows, labels) = (column([0.0, 1.0, 8.0, 9.0]), ["a", "a", "b", "b"].repeat(10));
    let params = Ensemble::params().pool(quick_pool().with_learner(Echo)).combiner(Method::Sum);
    let model = params.fit_array(rows.view(), &labels).unwrap();
    assert_eq!(answers(&model, &rows), labels);
    assert!(matches!(model.to_bytes(), Err(Error::Learners(learners::Error::NotSavable(_)))));
}

#[test]
fn selection_keeps_the_most_accurate_members() {
    let model = quick()
        .combiner(Method::Sum)
        .select(2, Selection::Accuracy)
        .fit_table(&dataset("paper/pima"))
        .unwrap();
    let (kept, dropped): (Vec<_>, Vec<_>) =
        model.summary().members.iter().partition(|member| member.weight > 0.0);
    assert_eq!(model.members(), kept.iter().map(|member| member.name.clone()).collect::<Vec<_>>());
    assert_eq!(kept.len(), 2);
    assert!(kept.iter().all(|kept| dropped.iter().all(|dropped| kept.error <= dropped.error)));
}

#[test]
fn every_combiner_is_calibrated_rejected_on_and_explained() {
    let data = dataset("extended/wine");
    for (method, confidence) in
        Method::all().zip([Confidence::Kde, Confidence::Temperature].into_iter().cycle())
    {
        let name = method.name().to_owned();
        let params = quick().combiner(method).confidence(confidence).rule(Rule::Threshold(0.7));
        let model = params.fit_table(&data).unwrap();
        let explanation = model.explain_table(&data.features).unwrap();
        assert_eq!(explanation.predictions, model.predict_table(&data.features).unwrap(), "{name}");
        assert!(
            explanation.weights.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-5),
            "{name}"
        );
        let decisions = &explanation.predictions.decisions;
        assert!(
            decisions.iter().all(|decision| decision.accepted == (decision.confidence >= 0.7)),
            "{name}"
        );
        let right = decisions
            .iter()
            .zip(&data.labels)
            .filter(|(decision, label)| decision.answer() == Some(**label));
        assert!(right.count() > 150, "{name}");
    }
}

#[test]
fn coverage_is_reached_even_on_a_few_levels_of_confidence() {
    let data = dataset("paper/pima");
    let member = |column: usize, cut: f64| -> Vec<f32> {
        let values = data.features.columns()[column].numbers().unwrap();
        values.iter().flat_map(|&value| if value > cut { [0.0, 1.0] } else { [1.0, 0.0] }).collect()
    };
    let members = [member(1, 125.0), member(5, 33.0), member(7, 30.0)];
    let saved = LabelledProfiles::new(Profiles::new(&members, 2).unwrap(), data.labels.clone());
    for confidence in [Confidence::Temperature, Confidence::Kde] {
        let params = Ensemble::params()
            .combiner(Method::Vote)
            .confidence(confidence)
            .rule(Rule::Coverage(0.9));
        let decisions = params
            .fit_profiles(&saved)
            .unwrap()
            .predict_profiles(&saved.profiles)
            .unwrap()
            .decisions;
        assert!(
            decisions.iter().filter(|decision| decision.accepted).count() as f64 >= 0.9 * 768.0
        );
    }
}

#[test]
fn guarantees_set_rows_aside_and_refuse_dependent_ones() {
    let mut data = dataset("paper/wisconsin");
    let params = quick().rule(Rule::max_error(0.08));
    let model = params.fit_table(&data).unwrap();
    assert_eq!((model.summary().training_rows, model.summary().calibration_rows), (512, 171));
    let refusal = quick().rule(Rule::max_error(0.01)).fit_table(&data).unwrap_err();
    assert!(matches!(refusal, Error::Uncertified { rows_needed: Some(684..), .. }), "{refusal}");
    data.groups = Some((0..683).map(|row| row / 3).collect());
    assert!(matches!(params.fit_table(&data), Err(Error::DependentRows)));
}

#[test]
fn it_is_a_linfa_estimator() {
    let rows = column([0.0, 1.0, 8.0, 9.0]);
    let dataset = linfa::Dataset::new(rows, Array1::from([40usize, 40, 7, 7].repeat(10)));
    let model =
        quick().combiner(Method::Sum).rule(Rule::Threshold(0.999)).confidence(Confidence::Support);
    let model = model
        .answer_unfamiliar()
        .pool(Pool::new([learners::Entry::own(Echo)]))
        .fit(&dataset)
        .unwrap();
    assert_eq!(model.predict(&array![[-100.0], [4.5], [100.0]]), array![Some(7), None, Some(40)]);
}

#[test]
fn progress_can_stop_a_fit() {
    struct Stop;
    impl Progress for Stop {
        fn advance(&self, _: usize) -> Result<(), decifuse::Stopped> {
            Err(decifuse::Stopped)
        }
    }
    let stopped = quick().progress(Arc::new(Stop)).fit_table(&dataset("extended/iris"));
    assert!(matches!(stopped, Err(Error::Learners(learners::Error::Stopped(_)))));
}
