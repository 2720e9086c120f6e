//! The one place where probabilities become decisions.

use decifuse_core::{Part, PartError, PartReader, PartWriter, Stored, serde_as_parts};
use decifuse_numeric::argmax;
use ndarray::Array2;
use serde::Serialize;

use crate::Scores;

/// The kind of acceptance, numbered in the order of [`Acceptance`], and its thresholds or cuts.
const PART: Part<(u32, Vec<f32>)> = Part::new("policy", 1);

/// A fitted [`Rule`](crate::Rule), which makes each [`Decision`]. The default accepts them all.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Policy {
    /// Which decisions it stands by.
    pub acceptance: Acceptance,
}

/// Which decisions a [`Policy`] stands by.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Acceptance {
    /// A confidence of at least this.
    Threshold(f32),
    /// A confidence of at least the decided class's threshold.
    ClassThresholds(Vec<f32>),
    /// A row's set holds each class whose probability is at least its cut, and the row is accepted
    /// when the set is the decided class alone.
    Sets(Vec<f32>),
}

/// What is known of one row. Its probabilities alone convert into this.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RowFacts<'a> {
    /// Calibrated, for each class.
    pub probabilities: &'a [f32],
    /// Whether the input had nothing in this row, so that there is nothing to stand by.
    pub is_blank: bool,
}

/// The most probable class, and whether to stand by it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision {
    /// The class with the largest probability; a tie goes to the first.
    pub class: usize,
    /// That class's probability.
    pub confidence: f32,
    /// Whether the policy accepts the decision.
    pub accepted: bool,
}

/// What a policy made of some rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Predictions {
    /// `[rows, classes]`.
    pub probabilities: Array2<f32>,
    /// Each row's most probable class, and whether it was accepted.
    pub decisions: Vec<Decision>,
    /// `[rows, classes]`, if the policy makes prediction sets: whether each class is in the row's.
    pub sets: Option<Array2<bool>>,
    /// The rows that the input had nothing in. They are rejected, and their probabilities say nothing.
    pub blank: Vec<usize>,
}

impl Policy {
    /// Decides on one row.
    #[inline]
    pub fn decide<'a>(&self, row: impl Into<RowFacts<'a>>) -> Decision {
        let RowFacts { probabilities, is_blank } = row.into();
        let class = argmax(probabilities);
        let confidence = probabilities.get(class).copied().unwrap_or(f32::NAN);
        let passes = match &self.acceptance {
            Acceptance::Threshold(threshold) => confidence >= *threshold,
            Acceptance::ClassThresholds(thresholds) => {
                thresholds.get(class).is_some_and(|&least| confidence >= least)
            }
            Acceptance::Sets(_) => self.set(probabilities).eq([class]),
        };
        Decision { class, confidence, accepted: passes && !is_blank }
    }

    /// Decides on each row of calibrated probabilities.
    pub fn decisions(&self, probabilities: &Scores<'_>) -> Vec<Decision> {
        probabilities.iter().map(|row| self.decide(row)).collect()
    }

    /// Decides on each row, given those that were `blank`, in increasing order.
    pub fn predict(&self, probabilities: Scores<'_>, blank: &[usize]) -> Predictions {
        let decide = |(row, probabilities)| {
            self.decide(RowFacts { probabilities, is_blank: blank.binary_search(&row).is_ok() })
        };
        let decisions = probabilities.iter().enumerate().map(decide).collect();
        let sets = self.has_sets().then(|| {
            let mut sets = Array2::default((probabilities.rows(), probabilities.classes()));
            for (row, mut set) in probabilities.iter().zip(sets.outer_iter_mut()) {
                self.set(row).for_each(|class| set[class] = true);
            }
            sets
        });
        Predictions {
            probabilities: probabilities.into_array(),
            decisions,
            sets,
            blank: blank.to_vec(),
        }
    }

    /// Whether it makes prediction sets.
    pub fn has_sets(&self) -> bool {
        matches!(self.acceptance, Acceptance::Sets(_))
    }

    /// The classes in a row's prediction set, in class order. Other policies give none.
    #[inline]
    pub fn set<'a>(&'a self, probabilities: &'a [f32]) -> impl Iterator<Item = usize> + 'a {
        let cuts = if let Acceptance::Sets(cuts) = &self.acceptance { &cuts[..] } else { &[] };
        let pairs = probabilities.iter().zip(cuts).enumerate();
        pairs.filter_map(|(class, (probability, cut))| (probability >= cut).then_some(class))
    }
}

impl From<Acceptance> for Policy {
    fn from(acceptance: Acceptance) -> Self {
        Self { acceptance }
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
        };
        parts.write(PART, body);
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        match parts.read(PART)? {
            (0, one) if one.len() == 1 => Ok(Acceptance::Threshold(one[0]).into()),
            (1, thresholds) => Ok(Acceptance::ClassThresholds(thresholds).into()),
            (2, cuts) => Ok(Acceptance::Sets(cuts).into()),
            _ => Err(PartError::damaged("the reject rule is of no known kind")),
        }
    }
}

serde_as_parts!(Policy);

impl<'a, Row: AsRef<[f32]> + ?Sized> From<&'a Row> for RowFacts<'a> {
    fn from(probabilities: &'a Row) -> Self {
        Self { probabilities: probabilities.as_ref(), is_blank: false }
    }
}

impl Decision {
    /// The class, or `None` where it was rejected.
    pub fn answer(self) -> Option<usize> {
        self.accepted.then_some(self.class)
    }
}
