//! The one place where probabilities become decisions.

use decifuse_core::{Part, PartError, PartReader, PartWriter, Stored, serde_as_parts};
use decifuse_numeric::argmax;
use ndarray::Array2;
use serde::Serialize;

use crate::{Costs, HeldOut, Scores};

/// The kind of acceptance, numbered in the order of [`Acceptance`], and its thresholds or cuts.
const PART: Part<(u32, Vec<f32>)> = Part::new("policy", 1);
/// It follows where the policy rejects unfamiliar rows. Any costs come after it.
const REJECTS_UNFAMILIAR: Part<()> = Part::new("rejects-unfamiliar", 1);

/// The certainty of a row that no threshold accepts.
pub(crate) const BARRED: f32 = f32::NEG_INFINITY;

/// A fitted [`Rule`](crate::Rule), which makes each [`Decision`]. The default accepts them all.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Policy {
    /// Which decisions it stands by.
    pub acceptance: Acceptance,
    /// With costs it decides on the answer of least expected cost, and not the most probable.
    pub costs: Option<Costs>,
    /// Whether it rejects unfamiliar rows, however sure it is of them.
    pub rejects_unfamiliar: bool,
}

/// Which decisions a [`Policy`] stands by.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Acceptance {
    /// A [certainty](Decision::certainty) of at least this.
    Threshold(f32),
    /// A certainty of at least the decided class's threshold.
    ClassThresholds(Vec<f32>),
    /// A row's set holds each class whose probability is at least its cut, and the row is accepted
    /// when the set is the decided class alone.
    Sets(Vec<f32>),
    /// Every decision, and that is `class` wherever its probability is at least `cut`.
    Recall {
        /// The class to be found.
        class: usize,
        /// The least probability at which it is the answer.
        cut: f32,
    },
}

/// What is known of one row. Its probabilities alone convert into this.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RowFacts<'a> {
    /// Calibrated, for each class.
    pub probabilities: &'a [f32],
    /// Whether the input had nothing in this row, so that there is nothing to stand by.
    pub is_blank: bool,
    /// Whether the row is unlike the training data.
    pub is_unfamiliar: bool,
}

/// The best answer, and whether to stand by it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision {
    /// The most probable class, unless costs or a minimum recall move it. A tie goes to the first.
    pub class: usize,
    /// That class's probability.
    pub confidence: f32,
    /// What rules order rows by: the confidence or, with costs, minus the expected cost. It is minus
    /// infinity for a row that is rejected as blank or unfamiliar.
    pub certainty: f32,
    /// Whether the policy accepts the decision.
    pub accepted: bool,
}

/// What a policy made of some rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Predictions {
    /// `[rows, classes]`.
    pub probabilities: Array2<f32>,
    /// Each row's best answer, and whether it was accepted.
    pub decisions: Vec<Decision>,
    /// `[rows, classes]`, if the policy makes prediction sets: whether each class is in the row's.
    pub sets: Option<Array2<bool>>,
    /// The rows that the input had nothing in. They are rejected, and their probabilities say nothing.
    pub blank: Vec<usize>,
    /// Whether each row is unlike the training data, if the model can tell.
    pub unfamiliar: Option<Vec<bool>>,
}

impl Policy {
    /// A policy that accepts every decision, and is where a rule [starts](crate::Rule::tune).
    pub fn new(costs: Option<Costs>) -> Self {
        let policy = Self { costs, ..Self::default() };
        Self { acceptance: Acceptance::Threshold(policy.least_certainty()), ..policy }
    }

    /// Makes it reject unfamiliar rows, or not.
    #[must_use]
    pub fn rejecting_unfamiliar(self, rejects_unfamiliar: bool) -> Self {
        Self { rejects_unfamiliar, ..self }
    }

    /// Decides on one row.
    #[inline]
    pub fn decide<'a>(&self, row: impl Into<RowFacts<'a>>) -> Decision {
        let row @ RowFacts { probabilities, .. } = row.into();
        let probability = |class: usize| probabilities.get(class).copied().unwrap_or(f32::NAN);
        let class = match (&self.acceptance, &self.costs) {
            (&Acceptance::Recall { class, cut }, _) if probability(class) >= cut => class,
            (_, Some(costs)) => costs.cheapest(probabilities).0,
            _ => argmax(probabilities),
        };
        let certainty = match &self.costs {
            _ if self.bars(row) => BARRED,
            Some(costs) => -costs.expected(probabilities, class),
            None => probability(class),
        };
        let accepted = match &self.acceptance {
            Acceptance::Threshold(threshold) => certainty >= *threshold,
            Acceptance::ClassThresholds(thresholds) => {
                thresholds.get(class).is_some_and(|&least| certainty >= least)
            }
            Acceptance::Sets(_) => !self.bars(row) && self.set(row).eq([class]),
            Acceptance::Recall { .. } => !self.bars(row),
        };
        Decision { class, confidence: probability(class), certainty, accepted }
    }

    /// Decides on each row of calibrated probabilities.
    pub fn decisions(&self, probabilities: &Scores<'_>) -> Vec<Decision> {
        probabilities.iter().map(|row| self.decide(row)).collect()
    }

    /// Decides on each row, given those that were `blank`, in increasing order, and which are
    /// `unfamiliar`.
    pub fn predict(
        &self,
        probabilities: Scores<'_>,
        blank: &[usize],
        unfamiliar: Option<Vec<bool>>,
    ) -> Predictions {
        let rows = probabilities.iter().enumerate().map(|(row, probabilities)| RowFacts {
            probabilities,
            is_blank: blank.binary_search(&row).is_ok(),
            is_unfamiliar: unfamiliar.as_ref().is_some_and(|marks| marks.get(row) == Some(&true)),
        });
        let decisions = rows.clone().map(|row| self.decide(row)).collect();
        let sets = self.has_sets().then(|| {
            let mut sets = Array2::default((probabilities.rows(), probabilities.classes()));
            for (row, mut set) in rows.zip(sets.outer_iter_mut()) {
                self.set(row).for_each(|class| set[class] = true);
            }
            sets
        });
        let (probabilities, blank) = (probabilities.into_array(), blank.to_vec());
        Predictions { probabilities, decisions, sets, blank, unfamiliar }
    }

    /// [`predict`](Self::predict), on held-out rows.
    pub fn predict_held_out(&self, rows: &HeldOut<'_>) -> Predictions {
        self.predict(rows.scores().view(), &[], rows.unfamiliar().map(Vec::from))
    }

    /// Whether its decision is always the most probable class.
    pub fn takes_most_probable(&self) -> bool {
        self.costs.is_none() && !matches!(self.acceptance, Acceptance::Recall { .. })
    }

    /// Whether it can decide among this many classes.
    pub fn suits(&self, classes: usize) -> bool {
        self.costs.iter().all(|costs| costs.classes() == classes)
            && !matches!(self.acceptance, Acceptance::Recall { class, .. } if class >= classes)
    }

    /// Whether it makes prediction sets.
    pub fn has_sets(&self) -> bool {
        matches!(self.acceptance, Acceptance::Sets(_))
    }

    /// The classes in a row's prediction set, in class order. Other policies give none. Nothing can be
    /// ruled out for a row that is rejected as blank or unfamiliar.
    #[inline]
    pub fn set<'a>(&'a self, row: impl Into<RowFacts<'a>>) -> impl Iterator<Item = usize> + 'a {
        let cuts = if let Acceptance::Sets(cuts) = &self.acceptance { &cuts[..] } else { &[] };
        let row = row.into();
        let (pairs, is_barred) = (row.probabilities.iter().zip(cuts).enumerate(), self.bars(row));
        pairs.filter_map(move |(class, (probability, cut))| {
            (is_barred || probability >= cut).then_some(class)
        })
    }

    /// The threshold that every decision passes, unless its row is barred.
    pub(crate) fn least_certainty(&self) -> f32 {
        if self.costs.is_some() { f32::MIN } else { 0.0 }
    }

    /// Each held-out row's decision, label and weight.
    pub(crate) fn judge<'a>(
        &'a self,
        rows: &'a HeldOut<'_>,
    ) -> impl Iterator<Item = (Decision, usize, f32)> + 'a {
        let judge = |(at, (row, label))| (self.decide(row), label, rows.weight(at));
        rows.facts().enumerate().map(judge)
    }

    #[inline]
    pub(crate) fn bars(&self, row: RowFacts) -> bool {
        row.is_blank || (row.is_unfamiliar && self.rejects_unfamiliar)
    }
}

impl From<Acceptance> for Policy {
    fn from(acceptance: Acceptance) -> Self {
        Self { acceptance, costs: None, rejects_unfamiliar: false }
    }
}

impl Default for Policy {
    fn default() -> Self {
        Acceptance::Threshold(0.0).into()
    }
}

impl Stored for Policy {
    fn write(&self, parts: &mut PartWriter) {
        let body = match &self.acceptance {
            Acceptance::Threshold(threshold) => (0, vec![*threshold]),
            Acceptance::ClassThresholds(thresholds) => (1, thresholds.clone()),
            Acceptance::Sets(cuts) => (2, cuts.clone()),
            Acceptance::Recall { class, cut } => (3, vec![*class as f32, *cut]),
        };
        parts.write(PART, body);
        if self.rejects_unfamiliar {
            parts.write(REJECTS_UNFAMILIAR, ());
        }
        self.costs.iter().for_each(|costs| costs.write(parts));
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let acceptance = match parts.read(PART)? {
            (0, one) if one.len() == 1 => Acceptance::Threshold(one[0]),
            (1, thresholds) => Acceptance::ClassThresholds(thresholds),
            (2, cuts) => Acceptance::Sets(cuts),
            (3, two) if two.len() == 2 => {
                Acceptance::Recall { class: two[0] as usize, cut: two[1] }
            }
            _ => return Err(PartError::damaged("the reject rule is of no known kind")),
        };
        let rejects_unfamiliar = parts.next_name() == Some(REJECTS_UNFAMILIAR.name);
        if rejects_unfamiliar {
            parts.read(REJECTS_UNFAMILIAR)?;
        }
        Ok(Self { acceptance, rejects_unfamiliar, costs: parts.optional("costs")? })
    }
}

serde_as_parts!(Policy);

impl<'a, Row: AsRef<[f32]> + ?Sized> From<&'a Row> for RowFacts<'a> {
    fn from(probabilities: &'a Row) -> Self {
        Self { probabilities: probabilities.as_ref(), is_blank: false, is_unfamiliar: false }
    }
}

impl HeldOut<'_> {
    /// What is known of each row, and its label.
    pub(crate) fn facts(&self) -> impl Iterator<Item = (RowFacts<'_>, usize)> {
        self.scores().iter().zip(self.labels()).enumerate().map(|(row, (probabilities, &label))| {
            (
                RowFacts { probabilities, is_blank: false, is_unfamiliar: self.is_unfamiliar(row) },
                label,
            )
        })
    }
}

impl Decision {
    /// The class, or `None` where it was rejected.
    pub fn answer(self) -> Option<usize> {
        self.accepted.then_some(self.class)
    }
}
