//! Choosing what each figure shows, so that it stays readable at any size of experiment.

use crate::document::Figure;
use crate::escape::file_stems;
use crate::heat_map::HeatMap;
use crate::{DatasetResults, LineChart, MethodResults, MethodRole, Panel, Report, Series};

const MOST_CURVES: usize = 5;
const MOST_MEMBERS: usize = 50;

impl Report<'_> {
    pub(crate) fn risk_figure(&self) -> Option<Figure> {
        let chart = LineChart {
            title: "Risk and coverage".into(),
            x_label: "Coverage (%)".into(),
            y_label: "Error when accepted (%)".into(),
            ..LineChart::default()
        };
        self.curves("risk-coverage", chart, |outcome| &outcome.risk_coverage)
    }

    pub(crate) fn reliability_figure(&self) -> Option<Figure> {
        let chart = LineChart {
            title: "Reliability".into(),
            x_label: "Confidence (%)".into(),
            y_label: "Accuracy (%)".into(),
            diagonal: true,
            ..LineChart::default()
        };
        self.curves("reliability", chart, |outcome| &outcome.reliability)
    }

    /// The best method's matrix on each data set; on a single data set, its rivals' too.
    pub(crate) fn confusion_figures(&self) -> Vec<Figure> {
        let mut methods = self.featured(|outcome| !outcome.confusion.is_empty());
        methods.truncate(if self.results.datasets.len() == 1 { 3 } else { 1 });
        let method_stems =
            file_stems(methods.iter().map(|&method| &self.results.methods[method].name));
        let mut figures = Vec::new();
        for (dataset, stem) in self.datasets_with_stems() {
            for (&method, method_stem) in methods.iter().zip(&method_stems) {
                let stem = format!("confusion-{stem}-{method_stem}");
                figures.extend(self.confusion(dataset, method).map(|map| heat_figure(stem, map)));
            }
        }
        figures
    }

    pub(crate) fn diversity_figures(&self) -> Vec<Figure> {
        let members = self.results.methods_where(|role| role == MethodRole::Member);
        let by_rank = self.methods_in_order().into_iter();
        let mut shown: Vec<_> =
            by_rank.filter_map(|method| members.binary_search(&method).ok()).collect();
        shown.truncate(MOST_MEMBERS);
        shown.sort_unstable();

        let figure = |(dataset, stem): (&DatasetResults, String)| {
            let percent = |row: usize| {
                shown.iter().map(move |&column| 100.0 * dataset.disagreement[row][column])
            };
            let values: Vec<f64> = shown.iter().flat_map(|&row| percent(row)).collect();
            let mut title = format!("Disagreement on {}", dataset.name);
            if shown.len() < members.len() {
                title += &format!(": the {} best-ranked of {} members", shown.len(), members.len());
            }
            let map = HeatMap {
                title,
                labels: shown.iter().map(|&member| self.name(members[member])).collect(),
                axes: None,
                texts: values.iter().map(|value| format!("{value:.0}")).collect(),
                darkest: values.iter().fold(1.0, |most, value| value.ceil().max(most)),
                percentages: values,
            };
            heat_figure(format!("diversity-{stem}"), map)
        };
        self.datasets_with_stems()
            .filter(|(set, _)| set.disagreement.len() > 1)
            .map(figure)
            .collect()
    }

    fn curves(
        &self,
        stem: &str,
        mut chart: LineChart,
        curve: impl Fn(&MethodResults) -> &[(f64, f64)],
    ) -> Option<Figure> {
        let methods = self.featured(|outcome| !curve(outcome).is_empty());
        let panel = |dataset: &DatasetResults| {
            let series = |&method: &usize| Series {
                name: self.name(method).into(),
                points: curve(&dataset.outcomes[method])
                    .iter()
                    .map(|(x, y)| (100.0 * x, 100.0 * y))
                    .collect(),
            };
            Panel { title: dataset.name.clone(), series: methods.iter().map(series).collect() }
        };
        chart.panels = self.results.datasets.iter().map(panel).collect();
        (!methods.is_empty()).then(|| Figure {
            stem: stem.into(),
            svg: chart.svg(),
            title: chart.title,
        })
    }

    fn confusion<'a>(&self, dataset: &'a DatasetResults, method: usize) -> Option<HeatMap<'a>> {
        let (cells, title) = (
            &dataset.outcomes[method].confusion,
            format!("{} on {}", self.name(method), dataset.name),
        );
        (!cells.is_empty()).then(|| HeatMap::of_confusion(title, &dataset.classes, cells))
    }

    /// The few methods worth drawing, of those that have something to draw: the ones the answer
    /// names, then the other combiners by rank, then the rest.
    fn featured(&self, drawable: impl Fn(&MethodResults) -> bool) -> Vec<usize> {
        let named = self.contests().concat();
        let mut methods = self.methods_in_order();
        methods.retain(|&method| {
            self.results.methods[method].role != MethodRole::Oracle
                && self.results.datasets.iter().any(|dataset| drawable(&dataset.outcomes[method]))
        });
        methods.sort_by_key(|&method| match self.results.methods[method].role {
            _ if named.contains(&method) => 0,
            MethodRole::Combiner => 1,
            _ => 2,
        });
        methods.truncate(MOST_CURVES);
        methods
    }

    fn datasets_with_stems(&self) -> impl Iterator<Item = (&DatasetResults, String)> {
        let datasets = &self.results.datasets;
        datasets.iter().zip(file_stems(datasets.iter().map(|dataset| &dataset.name)))
    }
}

fn heat_figure(stem: String, map: HeatMap) -> Figure {
    Figure { stem, svg: map.svg(), title: map.title }
}
