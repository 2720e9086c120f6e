//! The tables that people read, with rounded numbers.

use std::collections::HashSet;

use crate::table::UNDEFINED;
use crate::{DatasetResults, MethodRole, MetricInfo, Report, TextTable};

/// A score for each method, under a heading.
struct Column<'a> {
    heading: String,
    metric: &'a MetricInfo,
    scores: Vec<Option<f64>>,
}

impl Report<'_> {
    /// A row for each method, the best first. Over several data sets it has the first metric on
    /// each, with its mean and the mean rank; on one data set it has every metric.
    pub fn score_table(&self) -> TextTable {
        let [dataset] = &self.results.datasets[..] else { return self.metric_table(0) };
        let column = |(index, metric): (usize, _)| Column {
            heading: MetricInfo::heading(metric),
            metric,
            scores: (0..dataset.outcomes.len())
                .map(|method| dataset.score(method, index))
                .collect(),
        };
        self.by_method(self.results.metrics.iter().enumerate().map(column).collect(), Some("Rank"))
    }

    /// The size of each data set.
    pub fn dataset_table(&self) -> TextTable {
        let mut table = TextTable::new(["Data set", "Rows", "Features", "Classes", "Splits"]);
        for dataset in &self.results.datasets {
            table.push([
                dataset.name.clone(),
                dataset.rows.to_string(),
                dataset.features.map_or(UNDEFINED.into(), |features| features.to_string()),
                dataset.classes.len().to_string(),
                dataset.splits.len().to_string(),
            ]);
        }
        table
    }

    /// Each reject rule's coverage and error with each method, averaged over the data sets.
    /// `None` if no rule was tried.
    pub fn rejection_table(&self) -> Option<TextTable> {
        let every = || {
            self.results.datasets.iter().flat_map(|set| &set.outcomes).flat_map(|it| &it.rejections)
        };
        let (has_costs, has_guarantee) = (
            every().any(|it| it.selective_cost.is_some()),
            every().any(|it| it.guaranteed.is_some()),
        );
        let line = |cells: [&str; 6]| {
            let shown = cells.into_iter().zip([true, true, true, true, has_costs, has_guarantee]);
            Vec::from_iter(shown.filter(|(_, is_shown)| *is_shown).map(|(cell, _)| cell.to_owned()))
        };
        let mut table = TextTable::new(line([
            "Method",
            "Rule",
            "Coverage (%)",
            "Error when accepted (%)",
            "Cost when accepted",
            "Guaranteed figure (%)",
        ]));
        let percent = |share: Option<f64>| {
            share.map_or(UNDEFINED.into(), |share| format!("{:.2}", 100.0 * share))
        };
        for method in self.methods_in_order() {
            let all =
                || self.results.datasets.iter().flat_map(|set| &set.outcomes[method].rejections);
            let mut seen = HashSet::new();
            for rule in all().map(|rejection| &rejection.rule).filter(|&rule| seen.insert(rule)) {
                let of_rule = || all().filter(|rejection| &rejection.rule == rule);
                let coverage = percent(mean(of_rule().map(|rejection| rejection.coverage)));
                let error =
                    percent(mean(of_rule().filter_map(|rejection| rejection.selective_error)));
                let cost = mean(of_rule().filter_map(|rejection| rejection.selective_cost));
                let cost = cost.map_or(UNDEFINED.into(), |cost| format!("{cost:.4}"));
                let guaranteed =
                    percent(mean(of_rule().filter_map(|rejection| rejection.guaranteed)));
                table.push(line([self.name(method), rule, &coverage, &error, &cost, &guaranteed]));
            }
        }
        (!table.rows.is_empty()).then_some(table)
    }

    /// One metric on each data set.
    pub(crate) fn metric_table(&self, index: usize) -> TextTable {
        let column = |dataset: &DatasetResults| Column {
            heading: dataset.name.clone(),
            metric: &self.results.metrics[index],
            scores: (0..dataset.outcomes.len())
                .map(|method| dataset.score(method, index))
                .collect(),
        };
        let mut columns: Vec<_> = self.results.datasets.iter().map(column).collect();
        columns.push(self.mean_column(index, "Mean".into()));
        self.by_method(columns, (index == 0).then_some("Mean rank"))
    }

    /// Each metric's mean over the data sets.
    pub(crate) fn summary_table(&self) -> TextTable {
        let metrics = self.results.metrics.iter().enumerate();
        let columns = metrics.map(|(index, metric)| self.mean_column(index, metric.heading()));
        self.by_method(columns.collect(), Some("Mean rank"))
    }

    /// Means over the data sets where every method that is scored at all has a score, so that no
    /// method gains by skipping a hard one.
    fn mean_column(&self, index: usize, heading: String) -> Column<'_> {
        let datasets = &self.results.datasets;
        let mut scored = self.results.methods_where(|role| role != MethodRole::Oracle);
        scored.retain(|&method| datasets.iter().any(|set| set.score(method, index).is_some()));
        let complete: Vec<_> = (datasets.iter())
            .filter(|set| scored.iter().all(|&method| set.score(method, index).is_some()))
            .collect();
        let mean_of = |method| {
            mean(complete.iter().map(|set| set.score(method, index)).collect::<Option<Vec<_>>>()?)
        };
        let scores = (0..self.results.methods.len()).map(mean_of).collect();
        Column { heading, metric: &self.results.metrics[index], scores }
    }

    /// The columns beside the methods' names, with the best of each column in bold.
    fn by_method(&self, columns: Vec<Column>, rank_heading: Option<&str>) -> TextTable {
        let headings = columns.iter().map(|column| column.heading.as_str());
        let mut table = TextTable::new(["Method"].into_iter().chain(headings).chain(rank_heading));
        let contenders = self.results.methods_where(|role| role != MethodRole::Oracle);
        let best = |Column { metric, scores, .. }: &Column| {
            let scores = contenders.iter().filter_map(|&method| scores[method]);
            let merit = |score: &f64| metric.direction.merit(*score);
            scores.max_by(|a, b| merit(a).total_cmp(&merit(b))).map(|score| metric.number(score))
        };
        let best: Vec<_> = columns.iter().map(best).collect();

        for (place, method) in self.methods_in_order().into_iter().enumerate() {
            let scores = columns.iter().map(|column| {
                column.scores[method].map_or(UNDEFINED.into(), |score| column.metric.number(score))
            });
            let rank = rank_heading.and(self.standings.get(place)).map(|standing| {
                let decimals = if self.ranked_on.len() == 1 { 1 } else { 2 };
                format!("{:.decimals$}", standing.mean_rank)
            });
            table.push([self.name(method).to_owned()].into_iter().chain(scores).chain(rank));
            if contenders.len() > 1 && contenders.contains(&method) {
                for (cell, best) in table.rows[place][1..].iter_mut().zip(&best) {
                    cell.bold = best.as_ref() == Some(&cell.text);
                }
            }
        }
        table
    }
}

fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (count, sum) =
        values.into_iter().fold((0.0, 0.0), |(count, sum), x| (count + 1.0, sum + x));
    (count > 0.0).then_some(sum / count)
}
