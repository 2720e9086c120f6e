//! Results, checked and ranked.

use decifuse_stats::wording::list;
use decifuse_stats::{Comparison, Options, ScoreTable};

use crate::check::check;
use crate::{DatasetResults, Error, MethodRole, Results};

/// The ranking of an experiment's methods, from which its sentences, tables and files are made.
#[derive(Clone, Debug)]
pub struct Report<'a> {
    pub(crate) results: &'a Results,
    /// The ranked methods, the best first.
    pub(crate) standings: Vec<Standing>,
    /// The data sets they are ranked on: those where each of them has a score.
    pub(crate) ranked_on: Vec<&'a DatasetResults>,
    pub(crate) comparison: Option<Comparison>,
    /// What the ranking had to leave out.
    pub(crate) omissions: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Standing {
    pub method: usize,
    pub mean_rank: f64,
    pub mean_score: f64,
}

impl<'a> Report<'a> {
    /// Checks the results and ranks the methods on the first metric.
    pub fn new(results: &'a Results) -> Result<Self, Error> {
        check(results)?;
        let metric = &results.metrics[0];
        let name = |&method: &usize| results.methods[method].name.as_str();
        let (methods, unscored): (Vec<_>, Vec<_>) = (results
            .methods_where(|role| role != MethodRole::Oracle))
        .into_iter()
        .partition(|&method| results.datasets.iter().any(|set| set.score(method, 0).is_some()));
        let (ranked_on, incomplete): (Vec<_>, Vec<_>) = (results.datasets.iter())
            .partition(|set| methods.iter().all(|&method| set.score(method, 0).is_some()));

        let left_out: Vec<_> = unscored
            .iter()
            .map(name)
            .chain(incomplete.iter().map(|set| set.name.as_str()))
            .collect();
        let omissions = Vec::from_iter((!left_out.is_empty()).then(|| {
            let (names, label) = (list(&left_out, 12), &metric.label);
            format!("The ranking leaves out {names}, where the {label} is undefined or infinite.")
        }));
        let mut report =
            Self { results, standings: Vec::new(), ranked_on, comparison: None, omissions };

        let rows = report.ranked_on.iter();
        let values = rows.flat_map(|set| methods.iter().filter_map(|&method| set.score(method, 0)));
        let datasets = report.ranked_on.iter().map(|set| &set.name);
        // After the checks above, this fails only where nothing is left to rank.
        let Ok(scores) =
            ScoreTable::new(methods.iter().map(name), datasets, values.collect(), metric.direction)
        else {
            return Ok(report);
        };
        let standing = |(&method, mean_rank)| {
            let total: f64 = report.ranked_scores(method).iter().sum();
            Standing { method, mean_rank, mean_score: total / report.ranked_on.len() as f64 }
        };
        report.standings = methods.iter().zip(scores.mean_ranks()).map(standing).collect();
        report.standings.sort_by(|a, b| {
            let merit = |standing: &Standing| metric.direction.merit(standing.mean_score);
            a.mean_rank.total_cmp(&b.mean_rank).then(merit(b).total_cmp(&merit(a)))
        });
        match Comparison::new(&scores, &Options::default()) {
            Ok(comparison) => report.comparison = Some(comparison),
            Err(error @ decifuse_stats::Error::TooManyMethods { .. }) => {
                report.omissions.push(format!("The ranks are not tested: {error}."));
            }
            // One method, or one data set, has no ranks to test.
            Err(_) => {}
        }
        Ok(report)
    }

    /// The tests of the ranks, where there are two or more methods and data sets.
    pub fn comparison(&self) -> Option<&Comparison> {
        self.comparison.as_ref()
    }

    /// Each file's name and contents. Names are plain ASCII with no folder in them, and the same
    /// results always give the same bytes.
    pub fn render(&self) -> Vec<(String, String)> {
        let mut files = self.document().files();
        files.extend(self.exports());
        files
    }

    /// Every method: the ranked ones from the best down, then the rest.
    pub(crate) fn methods_in_order(&self) -> Vec<usize> {
        let mut methods: Vec<_> = (0..self.results.methods.len()).collect();
        methods.sort_by_cached_key(|&method| {
            self.standings.iter().position(|at| at.method == method).unwrap_or(usize::MAX)
        });
        methods
    }

    /// A ranked method's score on each data set of the ranking.
    pub(crate) fn ranked_scores(&self, method: usize) -> Vec<f64> {
        self.ranked_on.iter().filter_map(|dataset| dataset.score(method, 0)).collect()
    }

    /// The ranked methods that have this role, the best first.
    pub(crate) fn ranked(&self, role: MethodRole) -> impl Iterator<Item = usize> {
        let methods = self.standings.iter().map(|standing| standing.method);
        methods.filter(move |&method| self.results.methods[method].role == role)
    }

    pub(crate) fn name(&self, method: usize) -> &'a str {
        &self.results.methods[method].name
    }
}
