//! Which method is best, and whether its lead can be trusted.

use decifuse_stats::wording::{count, level, list, p_value, printable};
use decifuse_stats::{Comparison, Margin, Options, corrected_t_test, mcnemar, paired_t_test};
use serde::Serialize;

use crate::{DatasetResults, MethodRole, Report};

/// The plainest combiner, which any other has to beat to be worth its cost.
const PLAIN_COMBINER: &str = "sum";

/// By how much one method is better than another; a negative margin means worse.
#[derive(Serialize)]
pub(crate) struct Lead<'a> {
    method: &'a str,
    over: &'a str,
    /// The mean margin in the ranking metric.
    mean: f64,
    test: Option<MarginTest>,
    /// The test's own estimate and interval. McNemar's is in accuracy, whatever the metric.
    margin: Option<Margin>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum MarginTest {
    PairedT,
    CorrectedResampledT,
    Mcnemar,
}

impl Report<'_> {
    /// The best method, its margin over the baselines and `sum`, and how far to trust that:
    /// a sentence or two in each item.
    pub fn answer(&self) -> Vec<String> {
        let leads = self.leads();
        let mut sentences = vec![self.verdict()];
        sentences.extend(leads.iter().map(|lead| self.describe(lead)));
        sentences.extend(self.caveats(&leads));
        sentences.extend(self.omissions.iter().cloned());
        sentences.iter().map(|sentence| printable(sentence)).collect()
    }

    /// The pairs of methods that the answer speaks of: the best against the baselines and `sum`,
    /// and the best combiner against the baselines, which tells whether fusion is worth it.
    pub(crate) fn contests(&self) -> Vec<[usize; 2]> {
        let [best, runner_up, ..] = self.standings[..] else { return Vec::new() };
        let plain = self.ranked(MethodRole::Combiner).filter(|&at| self.name(at) == PLAIN_COMBINER);
        let rivals = self.ranked(MethodRole::Baseline).chain(plain);
        let mut pairs: Vec<_> = rivals.map(|rival| [best.method, rival]).collect();
        pairs.retain(|[method, rival]| method != rival);
        if let Some(combiner) = self.ranked(MethodRole::Combiner).next() {
            for baseline in self.ranked(MethodRole::Baseline) {
                if !pairs.contains(&[combiner, baseline]) && !pairs.contains(&[baseline, combiner])
                {
                    pairs.push([combiner, baseline]);
                }
            }
        }
        if pairs.is_empty() {
            pairs.push([best.method, runner_up.method]);
        }
        pairs
    }

    pub(crate) fn leads(&self) -> Vec<Lead<'_>> {
        let lead = |pair: [usize; 2]| {
            let [first, second] = pair.map(|method| self.merits(self.ranked_scores(method)));
            let mean =
                first.iter().zip(&second).map(|(a, b)| a - b).sum::<f64>() / first.len() as f64;
            let (test, margin) = match self.ranked_on[..] {
                [dataset] => self.test_within(dataset, pair),
                _ => paired_t_test(&first, &second, alpha()).ok().map(|m| (MarginTest::PairedT, m)),
            }
            // A few equal margins have no spread, which is chance and not certainty.
            .filter(|(_, margin)| margin.high - margin.low > 1e-12 || margin.mean.abs() < 1e-12)
            .unzip();
            Lead { method: self.name(pair[0]), over: self.name(pair[1]), mean, test, margin }
        };
        self.contests().into_iter().map(lead).collect()
    }

    fn test_within(
        &self,
        dataset: &DatasetResults,
        pair: [usize; 2],
    ) -> Option<(MarginTest, Margin)> {
        let [first, second] = pair.map(|method| &dataset.outcomes[method]);
        if dataset.splits.len() < 2 {
            return Some((
                MarginTest::Mcnemar,
                mcnemar(&first.correct, &second.correct, alpha()).ok()?,
            ));
        }
        let splits = first.split_scores.iter().zip(&second.split_scores);
        let (first, second) = splits.filter_map(|(a, b)| a[0].zip(b[0])).unzip();
        let test: f64 = dataset.splits.iter().map(|split| split.test as f64).sum();
        let train: f64 = dataset.splits.iter().map(|split| split.train as f64).sum();
        let margin =
            corrected_t_test(&self.merits(first), &self.merits(second), test / train, alpha());
        Some((MarginTest::CorrectedResampledT, margin.ok()?))
    }

    fn merits(&self, scores: Vec<f64>) -> Vec<f64> {
        scores.into_iter().map(|score| self.results.metrics[0].direction.merit(score)).collect()
    }

    fn verdict(&self) -> String {
        let metric = &self.results.metrics[0];
        let Some(best) = self.standings.first() else {
            return format!("No method can be ranked on {}.", metric.label);
        };
        let unit = if metric.percentage { "%" } else { "" };
        let score = format!("{} {}{unit}", metric.label, metric.number(best.mean_score));
        let (place, figures) = match self.ranked_on[..] {
            [dataset] => (dataset.name.clone(), score),
            _ if self.standings.len() == 1 => {
                (count(self.ranked_on.len(), "data set"), format!("mean {score}"))
            }
            _ => (
                count(self.ranked_on.len(), "data set"),
                format!("mean rank {:.2}, mean {score}", best.mean_rank),
            ),
        };
        let (name, methods) = (self.name(best.method), self.standings.len());
        let level = self.standings[1..].iter().filter(|other| other.mean_rank == best.mean_rank);
        let level: Vec<_> = level.map(|other| self.name(other.method)).collect();
        match (methods, &level[..]) {
            (1, _) => format!("{name} is the only method ranked on {place}: {figures}."),
            (_, []) => format!("{name} is the best of {methods} methods on {place}: {figures}."),
            _ => format!(
                "{name} shares first place of {methods} methods on {place} with {}: {figures}.",
                list(&level, 6),
            ),
        }
    }

    fn describe(&self, lead: &Lead) -> String {
        let metric = &self.results.metrics[0];
        let (label, percentage) = match lead.test {
            Some(MarginTest::Mcnemar) => ("accuracy", true),
            _ => (metric.label.as_str(), metric.percentage),
        };
        let mean = lead.margin.map_or(lead.mean, |margin| margin.mean);
        // Wins and losses that cancel leave rounding noise.
        let mean = if mean.abs() < 1e-12 { 0.0 } else { mean };
        // A method that trails is said to be worse by a positive amount, and its interval follows.
        let (sign, side) = if mean < 0.0 { (-1.0, "worse") } else { (1.0, "better") };
        let number = |value: f64| match sign * value + 0.0 {
            value if percentage => format!("{:.2}", 100.0 * value),
            value => format!("{value:.4}"),
        };
        let Lead { method, over, .. } = lead;
        let is_top = |name: &str| name == self.name(self.standings[0].method);
        let subject = if is_top(method) {
            method.to_string()
        } else {
            format!("The best combiner, {method},")
        };
        let amount =
            format!("{} {} {label}", number(mean), if percentage { "points of" } else { "in" });
        let claim = match mean {
            0.0 => format!("{subject} is level with {over} in {label}"),
            _ => format!("{subject} is {side} than {over} by {amount}"),
        };
        let Some(margin) = lead.margin else {
            return format!("{claim}; these results are too few or too alike for an interval.");
        };
        let [low, high] =
            if mean < 0.0 { [margin.high, margin.low] } else { [margin.low, margin.high] };
        let ending = match mean {
            0.0 => "",
            _ if margin.p <= alpha() => "",
            _ => ", which could be chance",
        };
        let (level, p) = (level(alpha()), p_value(margin.p));
        format!("{claim} ({level} interval {} to {}, {p}){ending}.", number(low), number(high))
    }

    fn caveats(&self, leads: &[Lead]) -> Vec<String> {
        let Some(test) = leads.iter().find_map(|lead| lead.test) else { return Vec::new() };
        let dataset = self.ranked_on[0];
        let mut caveat = match test {
            MarginTest::PairedT => {
                "Margins are means over the data sets, with paired t-tests.".into()
            }
            MarginTest::CorrectedResampledT => format!(
                "Margins are means over {} splits, with the corrected resampled t-test, and hold \
                 for this data set only.",
                dataset.splits.len(),
            ),
            MarginTest::Mcnemar => "Margins come from one test set, with McNemar's test, and hold \
                 for this data set and this training split only."
                .into(),
        };
        if self.standings.len() > 2 {
            caveat +=
                " The best method was picked on these same scores, so its margins are optimistic.";
        }
        let by_ranks = self.comparison().map(|comparison| second_opinion(comparison, leads));
        [caveat].into_iter().chain(by_ranks).collect()
    }
}

/// What becomes of the margins under a test that allows for picking the best of many methods.
fn second_opinion(comparison: &Comparison, leads: &[Lead]) -> String {
    let methods = comparison.mean_ranks().len();
    if comparison.datasets() < comparison.datasets_needed() {
        return format!(
            "There are too few data sets for a test of ranks to tell {methods} methods apart."
        );
    }
    let told = leads.iter().filter(|lead| comparison.differ(lead.method, lead.over) == Ok(true));
    let told: Vec<_> = told.map(|lead| format!("{} from {}", lead.method, lead.over)).collect();
    let finding = match (&told[..], leads) {
        ([], [_]) => "cannot tell these two apart".into(),
        ([], _) => "tells none of these pairs apart".into(),
        _ => format!("tells {}", list(&told, 6)),
    };
    format!("Nemenyi's test of ranks, which allows for comparing {methods} methods, {finding}.")
}

fn alpha() -> f64 {
    Options::default().alpha
}
