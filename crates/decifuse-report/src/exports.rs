//! The files that programs read, with numbers in full.

use decifuse_data::CsvWriter;
use decifuse_stats::Comparison;
use serde::Serialize;

use crate::answer::Lead;
use crate::escape::file_stems;
use crate::{DatasetResults, MethodResults, MethodRole, Report, Results};

#[derive(Serialize)]
struct Json<'a> {
    answer: Vec<String>,
    margins: Vec<Lead<'a>>,
    comparison: Option<&'a Comparison>,
    #[serde(flatten)]
    results: &'a Results,
}

impl Report<'_> {
    pub(crate) fn exports(&self) -> Vec<(String, String)> {
        let (results, comparison) = (self.results, self.comparison());
        let json = Json { answer: self.answer(), margins: self.leads(), comparison, results };
        let json = serde_json::to_string(&json).expect("every key is a string") + "\n";
        let mut files = vec![
            ("results.json".into(), json),
            ("errors.csv".into(), self.wide_csv(|dataset, method| self.error(dataset, method))),
            ("scores.csv".into(), self.long_csv()),
        ];
        let stems = file_stems(results.metrics.iter().map(|metric| &metric.name));
        for (metric, stem) in stems.iter().enumerate() {
            let contents = self.wide_csv(|dataset, method| dataset.outcomes[method].scores[metric]);
            files.push((format!("scores-{stem}.csv"), contents));
        }
        files.extend(self.rejection_csv().map(|contents| ("rejection.csv".into(), contents)));
        files
    }

    /// The metric named `error`, or else what the confusion matrix gives.
    fn error(&self, dataset: &DatasetResults, method: usize) -> Option<f64> {
        if let Some(metric) = self.results.metrics.iter().position(|metric| metric.name == "error")
        {
            return dataset.score(method, metric);
        }
        let cells = dataset.outcomes[method].confusion.iter();
        let all: f64 = cells.clone().map(|cell| cell.rows as f64).sum();
        let wrong = cells
            .filter(|cell| cell.actual != cell.predicted)
            .fold(0.0, |sum, cell| sum + cell.rows as f64);
        (all > 0.0).then_some(wrong / all)
    }

    /// A row for each data set and a column for each method but the oracles.
    fn wide_csv(&self, score: impl Fn(&DatasetResults, usize) -> Option<f64>) -> String {
        let methods = self.results.methods_where(|role| role != MethodRole::Oracle);
        let header = ["dataset"].into_iter().chain(methods.iter().map(|&method| self.name(method)));
        let rows = self.results.datasets.iter().map(|dataset| {
            (
                vec![dataset.name.as_str()],
                methods.iter().map(|&method| score(dataset, method)).collect(),
            )
        });
        csv(header, rows)
    }

    /// A row for each data set and method, and a column for each metric.
    fn long_csv(&self) -> String {
        let metrics = self.results.metrics.iter().map(|metric| metric.name.as_str());
        let rows = self.outcomes().map(|(names, outcome)| (names.into(), outcome.scores.clone()));
        csv(["dataset", "method"].into_iter().chain(metrics), rows)
    }

    fn rejection_csv(&self) -> Option<String> {
        let rows = self.outcomes().flat_map(|([dataset, method], outcome)| {
            outcome.rejections.iter().map(move |rejection| {
                let numbers = vec![
                    Some(rejection.coverage),
                    rejection.selective_error,
                    rejection.selective_cost,
                    rejection.guaranteed,
                ];
                (vec![dataset, method, &rejection.rule], numbers)
            })
        });
        let mut rows = rows.peekable();
        rows.peek()?;
        Some(csv(
            [
                "dataset",
                "method",
                "rule",
                "coverage",
                "selective_error",
                "selective_cost",
                "guaranteed",
            ],
            rows,
        ))
    }

    /// Each outcome, with the names of its data set and method.
    fn outcomes(&self) -> impl Iterator<Item = ([&str; 2], &MethodResults)> {
        self.results.datasets.iter().flat_map(|dataset| {
            let outcomes = dataset.outcomes.iter().enumerate();
            outcomes.map(|(method, outcome)| ([dataset.name.as_str(), self.name(method)], outcome))
        })
    }
}

/// Each row is some names and then some numbers, of which the undefined are left blank.
fn csv<'a>(
    header: impl IntoIterator<Item = &'a str>,
    rows: impl Iterator<Item = (Vec<&'a str>, Vec<Option<f64>>)>,
) -> String {
    let mut writer = CsvWriter::new(Vec::new());
    for (names, numbers) in [(Vec::from_iter(header), Vec::new())].into_iter().chain(rows) {
        for name in names {
            writer.text(name);
        }
        // As text, since `number` would round them to `f32` and so make ties.
        for number in numbers.into_iter().map(|number| number.filter(|number| number.is_finite())) {
            writer.text(&number.map(|number| number.to_string()).unwrap_or_default());
        }
        writer.end_row().expect("memory takes any bytes");
    }
    String::from_utf8(writer.finish().expect("memory takes any bytes")).expect("only text went in")
}
