//! Accuracy and rejection rate across thresholds, averaged over the data sets.

use decifuse_experiment::report::{LineChart, Panel, Rejection, Results, Series, Table};

use super::Finding;

/// A percentage of one outcome, where it is defined.
type Measure = fn(&Rejection) -> Option<f64>;

const MEASURES: [(&str, Measure); 2] = [
    ("Accuracy on accepted rows", |outcome| Some(100.0 * (1.0 - outcome.selective_error?))),
    ("Rejection rate", |outcome| Some(100.0 * (1.0 - outcome.coverage))),
];

pub fn findings(results: &Results) -> Vec<Finding> {
    let finding = |(heading, measure)| {
        let thresholds = thresholds(results).into_iter().map(|threshold| format!("TH {threshold}"));
        let mut table = Table::new(std::iter::once("method".into()).chain(thresholds));
        for series in series(results, measure) {
            let cells = series.points.iter().map(|(_, value)| format!("{value:.1}"));
            table.push(std::iter::once(series.name.clone()).chain(cells));
        }
        let text = vec!["In percent: the mean over the data sets on which it is defined.".into()];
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
            let values: Vec<f64> = outcomes.filter_map(measure).collect();
            (threshold, values.iter().sum::<f64>() / values.len() as f64)
        };
        Series { name, points: thresholds(results).into_iter().enumerate().map(point).collect() }
    };
    results.methods.iter().map(|method| method.name.clone()).enumerate().map(line).collect()
}

fn thresholds(results: &Results) -> Vec<f64> {
    let rules = results.datasets[0].outcomes[0].rejections.iter();
    rules.filter_map(|outcome| outcome.rule.strip_prefix("threshold ")?.parse().ok()).collect()
}
