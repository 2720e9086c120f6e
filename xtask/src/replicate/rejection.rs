//! Accuracy and rejection rate across thresholds, over all the data sets.

use decifuse_experiment::report::{LineChart, Panel, Rejection, Results, Series, TextTable};

use super::finding::Finding;

/// A percentage, from one outcome on each data set. Each set counts as if it had as many rows.
type Measure = fn(&[&Rejection]) -> f64;

const MEASURES: [(&str, Measure); 2] = [
    ("Accepted accuracy", |outcomes| {
        let wrong = outcomes.iter().filter_map(|each| Some(each.coverage * each.selective_error?));
        100.0 * (1.0 - wrong.sum::<f64>() / accepted(outcomes))
    }),
    ("Rejection rate", |outcomes| 100.0 * (1.0 - accepted(outcomes) / outcomes.len() as f64)),
];

fn accepted(outcomes: &[&Rejection]) -> f64 {
    outcomes.iter().map(|outcome| outcome.coverage).sum()
}

pub fn findings(results: &Results) -> Vec<Finding> {
    let finding = |(heading, measure)| {
        let thresholds = thresholds(results).into_iter().map(|threshold| format!("TH {threshold}"));
        let mut table = TextTable::new(std::iter::once("method".into()).chain(thresholds));
        for series in series(results, measure) {
            let cells =
                series.points.iter().map(|(_, value)| format!("{value:.1}").replace("NaN", "n/a"));
            table.push(std::iter::once(series.name.clone()).chain(cells));
        }
        let text = vec!["In percent, with the data sets pooled at equal weight.".into()];
        Finding { heading, text, table: Some(table) }
    };
    MEASURES.map(finding).into()
}

/// A panel for each measure and number of members, with a line for each rule.
pub fn chart(results: &Results) -> LineChart {
    let mut panels: Vec<Panel> = Vec::new();
    for (heading, measure) in MEASURES {
        for Series { name, points } in series(results, measure) {
            let (rule, members) =
                name.trim_end_matches(')').split_once("(select=").unwrap_or((&name, "all"));
            let (title, line) =
                (format!("{heading}, T = {members}"), Series { name: rule.into(), points });
            match panels.iter_mut().find(|panel| panel.title == title) {
                Some(panel) => panel.series.push(line),
                None => panels.push(Panel { title, series: vec![line] }),
            }
        }
    }
    let (title, x_label, y_label) = (results.title.clone(), "threshold TH".into(), "%".into());
    LineChart { title, x_label, y_label, panels, ..LineChart::default() }
}

fn series(results: &Results, measure: Measure) -> Vec<Series> {
    let line = |(method, name): (usize, String)| {
        let point = |(rule, threshold)| {
            let outcomes =
                results.datasets.iter().map(|dataset| &dataset.outcomes[method].rejections[rule]);
            (threshold, measure(&outcomes.collect::<Vec<_>>()))
        };
        Series { name, points: thresholds(results).into_iter().enumerate().map(point).collect() }
    };
    results.methods.iter().map(|method| method.name.clone()).enumerate().map(line).collect()
}

fn thresholds(results: &Results) -> Vec<f64> {
    let rules = results.datasets[0].outcomes[0].rejections.iter();
    rules.filter_map(|outcome| outcome.rule.strip_prefix("threshold ")?.parse().ok()).collect()
}
