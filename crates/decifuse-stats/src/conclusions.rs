//! What a comparison shows, in plain sentences.

use crate::comparison::needs_friedman;
use crate::wording::{self, count, level, p_value, printable};
use crate::{Comparison, Pair, PostHoc, Posterior};

/// Below this many data sets the tests are both weak and only roughly calibrated.
const FEW_DATASETS: usize = 10;

impl Comparison {
    /// What can and cannot be concluded, a sentence or two in each item.
    pub fn conclusions(&self) -> Vec<String> {
        let (methods, datasets, alpha) = (self.mean_ranks().len(), self.datasets(), self.alpha());
        let friedman = self.friedman();
        let result =
            format!("χ² = {:.2}, {}, α = {alpha}", friedman.statistic, p_value(friedman.p));
        let mut sentences = vec![self.leaders()];
        if self.too_few_datasets() {
            sentences.push(format!(
                "There are too few data sets to tell {methods} methods apart: even if one won \
                 every time, {test} would need {} at α = {alpha}.",
                self.datasets_needed(),
                test = self.post_hoc(),
            ));
        } else if self.stopped_by_friedman() {
            sentences.push(format!(
                "Friedman's test is not significant ({result}), so no method is shown to be \
                 better than another. That does not show that they are equal."
            ));
        } else {
            if needs_friedman(self.post_hoc(), methods) {
                sentences
                    .push(format!("Friedman's test shows that the methods differ ({result})."));
            }
            sentences.extend(self.pair_findings());
        }
        if !self.too_few_datasets() && datasets < FEW_DATASETS {
            sentences.push(format!(
                "With only {datasets} data sets the tests are approximate, and there are too few \
                 to tell apart any but large and consistent differences."
            ));
        }
        sentences.extend(self.bayesian_findings());
        sentences
    }

    fn leaders(&self) -> String {
        let (ranks, datasets) = (self.mean_ranks(), self.datasets());
        let (best, methods) = (ranks[0].1, ranks.len());
        let leaders: Vec<_> = ranks.iter().filter(|at| at.1 == best).map(|at| &at.0).collect();
        if leaders.len() == methods {
            return format!(
                "All {methods} methods have the same mean rank on {datasets} data sets."
            );
        }
        let verb = if leaders.len() == 1 { "has" } else { "share" };
        format!(
            "{} {verb} the best mean rank ({best:.2}) of {methods} methods on {datasets} data sets.",
            list(&leaders),
        )
    }

    fn pair_findings(&self) -> Vec<String> {
        let (test, pairs) = (self.post_hoc(), self.pairs());
        let found = pairs.iter().filter(|pair| pair.significant).count();
        let detail = match (test, pairs) {
            (_, [only]) => format!(" ({})", p_value(only.p)),
            (PostHoc::Nemenyi | PostHoc::BonferroniDunn, _) => {
                format!(" (mean ranks must differ by {:.2})", self.critical_difference())
            }
            _ => String::new(),
        };
        let total = count(pairs.len(), "pair");
        let mut sentences = vec![match (found, pairs.len()) {
            (0, _) => format!("By {test}{detail}, no pair can be told apart on these data sets."),
            (_, 1) => format!("By {test}{detail}, the two methods differ."),
            (1, _) => format!("By {test}{detail}, 1 of {total} differs."),
            _ => format!("By {test}{detail}, {found} of {total} differ."),
        }];
        if found == 0 {
            return sentences;
        }

        let subject = self.control().unwrap_or(&self.mean_ranks()[0].0);
        let (mut beaten, mut beating, mut open) = (Vec::new(), Vec::new(), Vec::new());
        for Pair { ahead, behind, significant, .. } in pairs {
            match (ahead == subject, behind == subject, significant) {
                (true, _, true) => beaten.push(behind),
                (true, _, false) => open.push(behind),
                (_, true, true) => beating.push(ahead),
                (_, true, false) => open.push(ahead),
                _ => {}
            }
        }
        let relations = [
            ("is significantly better than", beaten),
            ("is significantly worse than", beating),
            ("cannot be told apart from", open),
        ];
        sentences.extend(statements(subject, relations).map(|statement| statement + "."));
        sentences
    }

    fn bayesian_findings(&self) -> Option<String> {
        let (rope, subject) = (self.rope()?, &self.bayesian().first()?.first);
        let mut relations = [
            ("is better than", Vec::new()),
            ("is practically equivalent to", Vec::new()),
            ("is worse than", Vec::new()),
            ("is undecided against", Vec::new()),
        ];
        for pair in self.bayesian() {
            let Posterior { first, equivalent, second } = pair.posterior;
            let sure = [first, equivalent, second].iter().position(|&p| p >= 1.0 - self.alpha());
            relations[sure.unwrap_or(3)].1.push(&pair.second);
        }
        Some(format!(
            "By the Bayesian signed-rank test, ignoring differences up to {rope} and asking for {} \
             probability: {}.",
            level(self.alpha()),
            statements(subject, relations).collect::<Vec<_>>().join("; "),
        ))
    }
}

/// "a is better than b and c", for each relation that holds of any method.
fn statements<'a>(
    subject: &str,
    relations: impl IntoIterator<Item = (&'a str, Vec<&'a String>)>,
) -> impl Iterator<Item = String> {
    let held = relations.into_iter().filter(|(_, others)| !others.is_empty());
    held.map(|(relation, others)| format!("{} {relation} {}", printable(subject), list(&others)))
}

fn list(names: &[&String]) -> String {
    wording::list(names, 12)
}
