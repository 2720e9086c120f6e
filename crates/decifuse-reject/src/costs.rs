//! What each mistake costs.
//!
//! Elkan, "The Foundations of Cost-Sensitive Learning", IJCAI 2001.

use decifuse_core::{Part, PartError, PartReader, PartWriter, Stored};
use serde::Serialize;

use crate::{Error, Result};

/// Sums of larger costs could overflow.
const LARGEST: f64 = 1e30;
/// The number of classes, and a cost for each class or for each pair.
const PART: Part<(usize, Vec<f64>)> = Part::new("costs", 1);

/// The cost of giving each answer to a row of each class.
///
/// ```
/// let costs = decifuse_reject::Costs::by_class(vec![1.0, 10.0])?;
/// assert_eq!(costs.cheapest(&[0.75, 0.25]), (1, 0.75));
/// # Ok::<(), decifuse_reject::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Costs(Form);

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Form {
    ByClass(Vec<f64>),
    Matrix(Vec<Vec<f64>>),
}

impl Costs {
    /// For each class, the cost of answering a row of it wrongly. A right answer is free.
    pub fn by_class(costs: Vec<f64>) -> Result<Self> {
        match costs.iter().find(|cost| !(0.0..=LARGEST).contains(*cost)) {
            Some(&cost) => Err(Error::Cost { cost, least: "0" }),
            None => Self(Form::ByClass(costs)).checked(),
        }
    }

    /// Costs under which every class counts as much in all, given how much of the rows each has.
    pub fn balanced(sizes: &[f64]) -> Result<Self> {
        let largest = sizes.iter().copied().fold(0.0, f64::max);
        Self::by_class(
            sizes.iter().map(|&size| if size > 0.0 { largest / size } else { 1.0 }).collect(),
        )
    }

    /// A row for each true class, with a column for each answer. A gain is a negative cost.
    pub fn matrix(rows: Vec<Vec<f64>>) -> Result<Self> {
        for row in &rows {
            decifuse_core::check_count("costs in a row", rows.len(), row.len())?;
        }
        if let Some(&cost) = rows.iter().flatten().find(|it| !(-LARGEST..=LARGEST).contains(*it)) {
            return Err(Error::Cost { cost, least: "-1e30" });
        }
        Self(Form::Matrix(rows)).checked()
    }

    fn checked(self) -> Result<Self> {
        if self.cheapest_mistake().is_finite() { Ok(self) } else { Err(Error::FreeMistakes) }
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        match &self.0 {
            Form::ByClass(costs) => costs.len(),
            Form::Matrix(rows) => rows.len(),
        }
    }

    /// The cost of each class, unless they are a matrix.
    pub fn of_classes(&self) -> Option<&[f64]> {
        if let Form::ByClass(costs) = &self.0 { Some(costs) } else { None }
    }

    /// The cost of `answer` for a row of class `label`. For a class that is not among these, it is
    /// the most that the answer can cost.
    #[inline]
    pub fn of(&self, label: usize, answer: usize) -> f64 {
        match &self.0 {
            _ if label >= self.classes() => {
                (0..self.classes()).map(|label| self.of(label, answer)).fold(f64::MIN, f64::max)
            }
            Form::ByClass(costs) => f64::from(label != answer) * costs[label],
            Form::Matrix(rows) => rows[label].get(answer).copied().unwrap_or(f64::NAN),
        }
    }

    /// The answer of least expected cost, and that cost. A tie goes to the first.
    #[inline]
    pub fn cheapest(&self, probabilities: &[f32]) -> (usize, f32) {
        let mut best = (0, f64::INFINITY);
        let mut consider = |answer, cost| best = if cost < best.1 { (answer, cost) } else { best };
        match &self.0 {
            // The answer that saves most is found in one pass, however many classes there are.
            Form::ByClass(costs) => (costs.iter().zip(probabilities).enumerate())
                .for_each(|(answer, (cost, &p))| consider(answer, -cost * f64::from(p))),
            Form::Matrix(rows) => (0..rows.len())
                .for_each(|answer| consider(answer, self.exactly(probabilities, answer))),
        }
        (best.0, self.expected(probabilities, best.0))
    }

    /// The expected cost of an answer.
    #[inline]
    pub fn expected(&self, probabilities: &[f32], answer: usize) -> f32 {
        self.exactly(probabilities, answer) as f32
    }

    #[inline]
    fn exactly(&self, probabilities: &[f32], answer: usize) -> f64 {
        probabilities
            .iter()
            .enumerate()
            .map(|(label, &p)| f64::from(p) * self.of(label, answer))
            .sum()
    }

    /// The expected cost that a confidence stands for: that of the cheapest mistake, made with the
    /// rest of the probability, on top of the cheapest right answer.
    pub(crate) fn at_confidence(&self, confidence: f64) -> f64 {
        let right = (0..self.classes()).map(|class| self.of(class, class));
        right.fold(f64::MAX, f64::min) + (1.0 - confidence) * self.cheapest_mistake()
    }

    /// The least that any mistake adds to the cost of the right answer, of those that add something.
    fn cheapest_mistake(&self) -> f64 {
        let extra: Vec<f64> = match &self.0 {
            Form::ByClass(costs) => costs.clone(),
            Form::Matrix(rows) => (rows.iter().enumerate())
                .flat_map(|(label, row)| row.iter().map(move |cost| cost - row[label]))
                .collect(),
        };
        extra.into_iter().filter(|&cost| cost > 0.0).fold(f64::INFINITY, f64::min)
    }
}

impl Stored for Costs {
    fn write(&self, parts: &mut PartWriter) {
        let costs = match &self.0 {
            Form::ByClass(costs) => costs.clone(),
            Form::Matrix(rows) => rows.concat(),
        };
        parts.write(PART, (self.classes(), costs));
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let costs = match parts.read(PART)? {
            (classes, costs) if costs.len() == classes => Self::by_class(costs),
            (classes, costs) => Self::matrix(costs.chunks(classes.max(1)).map(Vec::from).collect()),
        };
        costs.map_err(PartError::damaged)
    }
}
