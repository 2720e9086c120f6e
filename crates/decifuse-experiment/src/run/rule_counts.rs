//! What a reject rule did on test rows, in sums that add up over splits.

use std::ops::AddAssign;

use decifuse::reject::HeldOut;
use decifuse::{Policy, Rule};
use decifuse_report::Rejection;

/// A weighted sum, and the weight of the rows that it is over.
#[derive(Clone, Copy, Default)]
struct Ratio(f64, f64);

#[derive(Clone, Default)]
pub(super) struct RuleCounts {
    answered: Ratio,
    mistakes: Ratio,
    cost: Ratio,
    /// What a guarantee is about, over all rows or for each class.
    promised: Vec<Ratio>,
}

impl RuleCounts {
    /// With no policy, no row is answered.
    pub fn new(rule: &Rule, policy: Option<&Policy>, rows: &HeldOut<'_>) -> Self {
        let mut counts =
            Self { promised: vec![Ratio::default(); rows.scores().classes()], ..Self::default() };
        let predictions = policy.map(|policy| policy.predict_held_out(rows));
        for (row, &label) in rows.labels().iter().enumerate() {
            let weight = f64::from(rows.weight(row));
            let one = |is: bool| Ratio(weight * f64::from(is), weight);
            let answer = predictions.as_ref().and_then(|it| it.decisions[row].answer());
            counts.answered += one(answer.is_some());
            if let Some(answer) = answer {
                counts.mistakes += one(answer != label);
                let costs = policy.and_then(|policy| policy.costs.as_ref());
                costs.inspect(|costs| {
                    counts.cost += Ratio(weight * costs.of(label, answer), weight)
                });
            }
            match (rule, answer, predictions.as_ref().and_then(|it| it.sets.as_ref())) {
                (Rule::MaxError { .. }, Some(answer), _) => {
                    counts.promised[0] += one(answer != label)
                }
                (Rule::ClassMaxError { .. }, Some(answer), _) => {
                    counts.promised[answer] += one(answer != label)
                }
                (&Rule::MinRecall { class, .. }, ..) if class == label => {
                    counts.promised[0] += one(answer == Some(label))
                }
                (&Rule::Sets { per_class, .. }, _, Some(sets)) => {
                    counts.promised[if per_class { label } else { 0 }] += one(sets[[row, label]])
                }
                _ => {}
            }
        }
        counts
    }

    pub fn rejection(&self, rule: &Rule, classes: &[String]) -> Rejection {
        let worse = if let Rule::ClassMaxError { .. } = rule { f64::max } else { f64::min };
        Rejection {
            rule: rule.describe(classes),
            coverage: self.answered.value().unwrap_or_default(),
            selective_error: self.mistakes.value(),
            selective_cost: self.cost.value(),
            guaranteed: self.promised.iter().filter_map(|it| it.value()).reduce(worse),
        }
    }
}

impl Ratio {
    fn value(self) -> Option<f64> {
        (self.1 > 0.0).then(|| self.0 / self.1)
    }
}

impl AddAssign for Ratio {
    fn add_assign(&mut self, other: Self) {
        *self = Self(self.0 + other.0, self.1 + other.1);
    }
}

impl AddAssign<&Self> for RuleCounts {
    fn add_assign(&mut self, other: &Self) {
        self.answered += other.answered;
        self.mistakes += other.mistakes;
        self.cost += other.cost;
        self.promised.resize(other.promised.len(), Ratio::default());
        self.promised.iter_mut().zip(&other.promised).for_each(|(sum, &other)| *sum += other);
    }
}
