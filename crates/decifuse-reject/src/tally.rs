//! What a policy did on a stream of rows, in bounded memory.

use std::collections::BTreeMap;

use decifuse_core::{check_count, check_weights};
use decifuse_numeric::{Reservoir, Seed, pick};
use serde::{Deserialize, Serialize};

use crate::{Costs, Decision, Estimate, HeldOut, Mean, Predictions, Result, Scores, log_loss};

/// The AUC and the curves come from at most this many rows, drawn at random.
const MOST_SAMPLED_ROWS: usize = 200_000;
const MOST_SAMPLED_VALUES: usize = 1 << 20;

/// Counts what became of rows as they pass.
///
/// ```
/// use decifuse_reject::{Policy, Scores, Tally};
///
/// let scores = Scores::from_slice(&[0.9, 0.1, 0.6, 0.4], 2)?;
/// let mut tally = Tally::new(2, None);
/// tally.add(&Policy::default().predict(scores, &[], None), &[Some(0), Some(1)], None)?;
/// assert_eq!(tally.figures().error.map(|error| error.value), Some(0.5));
/// # Ok::<(), decifuse_reject::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tally {
    costs: Option<Costs>,
    pub(crate) repeats: f64,
    coverage: Mean,
    unfamiliar: Mean,
    set_size: Mean,
    error: Mean,
    pub(crate) selective_error: Mean,
    log_loss: Mean,
    cost: Mean,
    selective_cost: Mean,
    pub(crate) set_hits: Mean,
    pub(crate) classes: Vec<ClassTally>,
    confusion: BTreeMap<(usize, usize), u64>,
    sample: Sample,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ClassTally {
    answers: u64,
    rejected: u64,
    pub recall: Mean,
    pub precision: Mean,
    pub set_hits: Mean,
}

#[derive(Clone, Debug)]
struct Sample {
    reservoir: Reservoir,
    probabilities: Vec<f32>,
    /// Each row's label, its weight and whether it is unfamiliar.
    facts: Vec<(usize, f32, bool)>,
}

/// How a policy did. A figure is `None` where no row defines it, as most are without labels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Figures {
    /// The number of rows.
    pub rows: u64,
    /// The number that have a label.
    pub labelled_rows: u64,
    /// The share of rows that were answered.
    pub coverage: Option<Estimate>,
    /// The share that are unlike the training data.
    pub unfamiliar: Option<Estimate>,
    /// The error among the rows that were answered.
    pub selective_error: Option<Estimate>,
    /// The error if no row were rejected.
    pub error: Option<Estimate>,
    /// The error of always answering the commonest class.
    pub baseline_error: Option<f64>,
    /// With costs: the mean cost of the rows that were answered.
    pub selective_cost: Option<Estimate>,
    /// The mean cost if no row were rejected.
    pub cost: Option<Estimate>,
    /// The mean cost of always giving the cheapest single answer.
    pub baseline_cost: Option<f64>,
    /// The area under the ROC curve, averaged over each class against the rest.
    pub auc: Option<Estimate>,
    /// The mean of `−ln p` for the true class.
    pub log_loss: Option<Estimate>,
    /// The share of prediction sets that hold the true class.
    pub set_hit_rate: Option<Estimate>,
    /// The mean number of classes in a set.
    pub set_size: Option<Estimate>,
    /// The figures of each class, in class order.
    pub classes: Vec<ClassFigures>,
}

/// How a policy did on one class. Its counts are of rows, whatever their weights.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ClassFigures {
    /// The rows of the class.
    pub rows: u64,
    /// Those of them that were rejected.
    pub rejected: u64,
    /// The rows, of any class, that were given it as their answer.
    pub answered: u64,
    /// The share of its rows that were answered rightly. A rejected row is a miss.
    pub recall: Option<Estimate>,
    /// The share of those answers that were right.
    pub precision: Option<Estimate>,
    /// The share of its rows' prediction sets that hold it.
    pub set_hit_rate: Option<Estimate>,
}

impl Tally {
    /// No rows yet.
    pub fn new(classes: usize, costs: Option<Costs>) -> Self {
        let size = MOST_SAMPLED_ROWS.min(MOST_SAMPLED_VALUES / classes.max(1));
        let (reservoir, none) = (Reservoir::new(size, Seed::default()), Mean::default());
        Self {
            costs,
            repeats: 1.0,
            coverage: none,
            unfamiliar: none,
            set_size: none,
            error: none,
            selective_error: none,
            log_loss: none,
            cost: none,
            selective_cost: none,
            set_hits: none,
            classes: vec![ClassTally::default(); classes],
            confusion: BTreeMap::new(),
            sample: Sample { reservoir, probabilities: Vec::new(), facts: Vec::new() },
        }
    }

    /// Says that the average row is there this many times, so that intervals and tests count it once.
    pub fn set_repeats(&mut self, repeats: f64) {
        self.repeats = repeats.max(1.0);
    }

    /// Adds some rows. `labels` is empty or has one for each. A label past the last class stands for
    /// one that the model does not know. Rows of no weight are passed over.
    pub fn add(
        &mut self,
        predictions: &Predictions,
        labels: &[Option<usize>],
        weights: Option<&[f32]>,
    ) -> Result<()> {
        let Predictions { probabilities, decisions, sets, unfamiliar, .. } = predictions;
        check_count("classes", self.classes.len(), probabilities.ncols())?;
        if !labels.is_empty() {
            check_count("labels", decisions.len(), labels.len())?;
        }
        if let Some(weights) = weights {
            check_count("row weights", decisions.len(), weights.len())?;
            check_weights(&Vec::from_iter(
                weights.iter().map(|&it| if it == 0.0 { 1.0 } else { it }),
            ))?;
        }
        let probabilities = probabilities.as_standard_layout();
        let rows =
            probabilities.as_slice().unwrap_or_default().chunks_exact(self.classes.len().max(1));
        for (row, (probabilities, &decision)) in rows.zip(decisions).enumerate() {
            let weight = weights.map_or(1.0, |weights| f64::from(weights[row]));
            if weight == 0.0 {
                continue;
            }
            let is_unfamiliar = unfamiliar.as_ref().map(|marks| marks[row]);
            self.coverage.add(decision.accepted, weight);
            is_unfamiliar.inspect(|&is| self.unfamiliar.add(is, weight));
            decision.answer().inspect(|&class| self.classes[class].answers += 1);
            let set = sets.as_ref().map(|sets| sets.row(row));
            set.inspect(|set| {
                self.set_size.add(set.iter().filter(|&&it| it).count() as f64, weight)
            });

            let Some(&Some(label)) = labels.get(row) else { continue };
            let is_in_set = set.map(|set| set.get(label) == Some(&true));
            self.add_labelled(decision, label, weight, is_in_set);
            self.log_loss.add(log_loss(probabilities, label), weight);
            if label < self.classes.len()
                && let Some(place) = self.sample.reservoir.place()
            {
                Reservoir::put(&mut self.sample.probabilities, place, probabilities);
                let facts = (label, weight as f32, is_unfamiliar == Some(true));
                Reservoir::put(&mut self.sample.facts, place, &[facts]);
            }
        }
        Ok(())
    }

    /// [`add`](Self::add), for the predictions of some `positions` among held-out rows.
    ///
    /// # Panics
    ///
    /// If a position is out of range.
    pub fn add_held_out(
        &mut self,
        predictions: &Predictions,
        rows: &HeldOut<'_>,
        positions: &[usize],
    ) -> Result<()> {
        let labels = Vec::from_iter(positions.iter().map(|&row| Some(rows.labels()[row])));
        self.add(
            predictions,
            &labels,
            rows.weights().map(|weights| pick(weights, positions)).as_deref(),
        )
    }

    fn add_labelled(
        &mut self,
        decision: Decision,
        label: usize,
        weight: f64,
        is_in_set: Option<bool>,
    ) {
        let is_right = decision.class == label;
        let cost = self.costs.as_ref().map(|costs| costs.of(label, decision.class));
        self.error.add(!is_right, weight);
        cost.inspect(|&cost| self.cost.add(cost, weight));
        is_in_set.inspect(|&is| self.set_hits.add(is, weight));
        if decision.accepted {
            self.selective_error.add(!is_right, weight);
            cost.inspect(|&cost| self.selective_cost.add(cost, weight));
            self.classes[decision.class].precision.add(is_right, weight);
            *self.confusion.entry((label, decision.class)).or_default() += 1;
        }
        if let Some(class) = self.classes.get_mut(label) {
            class.rejected += u64::from(!decision.accepted);
            class.recall.add(is_right && decision.accepted, weight);
            is_in_set.inspect(|&is| class.set_hits.add(is, weight));
        }
    }

    /// The figures of the rows so far.
    pub fn figures(&self) -> Figures {
        let (share, mean) =
            (|it: Mean| it.share(self.repeats), |it: Mean| it.estimate(self.repeats));
        let sizes = || self.classes.iter().map(|class| class.recall.weight);
        let total = Some(self.error.weight).filter(|&total| total > 0.0);
        let always = |costs: &Costs, total: f64| {
            let shares: Vec<f32> = sizes().map(|size| (size / total) as f32).collect();
            f64::from(costs.cheapest(&shares).1)
        };
        let class = |class: &ClassTally| ClassFigures {
            rows: class.recall.count,
            rejected: class.rejected,
            answered: class.answers,
            recall: share(class.recall),
            precision: share(class.precision),
            set_hit_rate: share(class.set_hits),
        };
        let auc = self.sample().and_then(|sample| sample.auc());
        Figures {
            rows: self.coverage.count,
            labelled_rows: self.error.count,
            coverage: share(self.coverage),
            unfamiliar: share(self.unfamiliar),
            selective_error: share(self.selective_error),
            error: share(self.error),
            baseline_error: total.map(|total| 1.0 - sizes().fold(0.0, f64::max) / total),
            selective_cost: mean(self.selective_cost),
            cost: mean(self.cost),
            baseline_cost: self
                .costs
                .as_ref()
                .zip(total)
                .map(|(costs, total)| always(costs, total)),
            auc: auc.map(|auc| auc.widened(self.repeats).within(0.0, 1.0)),
            log_loss: mean(self.log_loss).map(|loss| loss.within(0.0, f64::MAX)),
            set_hit_rate: share(self.set_hits),
            set_size: mean(self.set_size),
            classes: self.classes.iter().map(class).collect(),
        }
    }

    /// The number of answered rows for each (true class, answer) that occurs.
    pub fn confusion(&self) -> &BTreeMap<(usize, usize), u64> {
        &self.confusion
    }

    /// The rows of known classes, or a random sample of them where they are very many.
    pub fn sample(&self) -> Option<HeldOut<'_>> {
        let Sample { probabilities, facts, .. } = &self.sample;
        let (labels, weights, unfamiliar): (Vec<_>, Vec<_>, _) = facts.iter().copied().collect();
        let rows =
            HeldOut::new(Scores::from_slice(probabilities, self.classes.len()).ok()?, labels);
        rows.ok()?.with_weights(Some(&weights)).ok()?.with_unfamiliar(Some(unfamiliar)).ok()
    }
}
