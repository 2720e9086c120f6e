//! Made-up results of any size.

use decifuse_report::{
    Confusion, DatasetResults, Direction, MethodInfo, MethodResults, MethodRole, MetricInfo,
    Rejection, Results, SplitSize,
};

/// `mcv`, `sum`, `single-best` and `oracle`, then the members. Errors tend to rise in that order,
/// but for the oracle's.
pub fn results(datasets: usize, members: usize, classes: usize) -> Results {
    let metric = |name: &str, label: &str, direction, percentage| MetricInfo {
        name: name.into(),
        label: label.into(),
        direction,
        percentage,
    };
    let named = [
        ("mcv", MethodRole::Combiner),
        ("sum", MethodRole::Combiner),
        ("single-best", MethodRole::Baseline),
        ("oracle", MethodRole::Oracle),
    ];
    let mut methods: Vec<_> =
        named.map(|(name, role)| MethodInfo { name: name.into(), role }).into();
    methods.extend(
        (0..members)
            .map(|at| MethodInfo { name: format!("member-{at}"), role: MethodRole::Member }),
    );

    let dataset = |set: usize| {
        let error = |method: usize| match method {
            3 => 0.01,
            _ => {
                0.1 + 0.1 * scatter(set, 999)
                    + 0.02 * (method as f64).sqrt()
                    + 0.03 * scatter(set, method)
            }
        };
        let apart = |a: usize, b: usize| {
            if a == b { 0.0 } else { 0.05 + 0.2 * scatter(a + b, a * b + set) }
        };
        DatasetResults {
            name: format!("set-{set}"),
            rows: 1000,
            features: Some(8),
            classes: (0..classes).map(|class| format!("c{class}")).collect(),
            splits: vec![SplitSize { train: 800, test: 200 }; 5],
            outcomes: (0..methods.len())
                .map(|method| outcome(error(method), method, classes))
                .collect(),
            disagreement: (0..members)
                .map(|a| (0..members).map(|b| apart(a, b)).collect())
                .collect(),
        }
    };
    Results {
        title: "An experiment".into(),
        metrics: vec![
            metric("error", "error", Direction::LowerIsBetter, true),
            metric("auc", "AUC", Direction::HigherIsBetter, false),
        ],
        datasets: (0..datasets).map(dataset).collect(),
        notes: vec!["Stratified 5-fold cross-validation.".into()],
        methods,
    }
}

fn outcome(error: f64, method: usize, classes: usize) -> MethodResults {
    let scores = |error: f64| vec![Some(error), Some(1.0 - error / 2.0)];
    let cells = |actual: usize| {
        let wrong = (400.0 * error * scatter(actual, method)) as usize + 1;
        [(actual, 500 - wrong), ((actual + 1) % classes, wrong)]
            .map(|(predicted, rows)| Confusion { actual, predicted, rows })
    };
    let shares = |first: u32, parts: u32| {
        (first..=parts).map(move |part| f64::from(part) / f64::from(parts))
    };
    MethodResults {
        scores: scores(error),
        split_scores: (0..5)
            .map(|split| scores(error + 0.01 * (scatter(split, method) - 0.5)))
            .collect(),
        confusion: (0..classes).flat_map(cells).collect(),
        risk_coverage: shares(1, 50).map(|coverage| (coverage, error * coverage.powi(2))).collect(),
        reliability: shares(5, 10)
            .map(|confidence| (confidence, confidence - error * confidence / 2.0))
            .collect(),
        correct: Vec::new(),
        rejections: Vec::from_iter((method < 3).then(|| Rejection {
            selective_cost: None,
            guaranteed: None,
            rule: "coverage 0.8".into(),
            coverage: 0.8,
            selective_error: Some(0.64 * error),
        })),
    }
}

/// A number from 0 to 1 that looks unrelated to its arguments.
fn scatter(a: usize, b: usize) -> f64 {
    ((12.9898 * a as f64 + 78.233 * b as f64 + 1.0).sin() * 43758.5453).rem_euclid(1.0)
}
