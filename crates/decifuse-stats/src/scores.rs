//! The checked table of scores.

use std::collections::HashSet;

use crate::ranks::{Direction, Ranks};
use crate::{Error, wording};

/// A finite score for each method on each data set.
#[derive(Clone, Debug)]
pub struct ScoreTable {
    methods: Vec<String>,
    datasets: Vec<String>,
    values: Vec<f64>,
    direction: Direction,
    ranks: Ranks,
}

impl ScoreTable {
    /// Checks a table whose `values` run row by row, a row for each data set.
    /// Pass a blank cell as NaN to get an error that names it.
    pub fn new(
        methods: impl IntoIterator<Item = impl Into<String>>,
        datasets: impl IntoIterator<Item = impl Into<String>>,
        values: Vec<f64>,
        direction: Direction,
    ) -> Result<Self, Error> {
        let methods: Vec<String> = methods.into_iter().map(Into::into).collect();
        let datasets: Vec<String> = datasets.into_iter().map(Into::into).collect();
        let width = methods.len();
        if values.len() != width * datasets.len() {
            let (values, datasets) = (values.len(), datasets.len());
            return Err(Error::Shape { values, datasets, methods: width });
        }
        if values.is_empty() {
            return Err(Error::Empty);
        }
        if let Some(name) = repeated(&methods) {
            return Err(Error::DuplicateMethod(name));
        }
        if let Some(name) = repeated(&datasets) {
            return Err(Error::DuplicateDataset(name));
        }
        if let Some(at) = values.iter().position(|value| !value.is_finite()) {
            let (dataset, method) = (datasets[at / width].clone(), methods[at % width].clone());
            return Err(Error::Cell { dataset, method, value: values[at] });
        }
        let ranks = Ranks::of(&values, width, direction);
        Ok(Self { methods, datasets, values, direction, ranks })
    }

    /// The names of the columns.
    pub fn methods(&self) -> &[String] {
        &self.methods
    }

    /// The names of the rows.
    pub fn datasets(&self) -> &[String] {
        &self.datasets
    }

    /// Whether lower or higher scores are better.
    pub fn direction(&self) -> Direction {
        self.direction
    }

    /// Each data set's scores, in the order of [`ScoreTable::methods`].
    pub fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.values.chunks(self.methods.len())
    }

    /// One method's scores, in the order of [`ScoreTable::datasets`].
    pub fn column(&self, method: &str) -> Result<Vec<f64>, Error> {
        let column = position(&self.methods, method)?;
        Ok(self.rows().map(|row| row[column]).collect())
    }

    /// Each method's mean rank, 1 being the best. Scores that differ only by rounding noise share
    /// the mean of their ranks.
    pub fn mean_ranks(&self) -> Vec<f64> {
        self.ranks.sums.iter().map(|sum| sum / self.datasets.len() as f64).collect()
    }

    pub(crate) fn ranks(&self) -> &Ranks {
        &self.ranks
    }

    /// One method's scores, signed so that larger is better.
    pub(crate) fn merits(&self, column: usize) -> Vec<f64> {
        self.rows().map(|row| self.direction.merit(row[column])).collect()
    }
}

pub(crate) fn position(methods: &[String], name: &str) -> Result<usize, Error> {
    let unknown = || Error::UnknownMethod { name: name.into(), known: wording::list(methods, 30) };
    methods.iter().position(|method| method == name).ok_or_else(unknown)
}

pub(crate) fn check_size(methods: usize, datasets: usize) -> Result<(), Error> {
    match (methods, datasets) {
        (..2, _) => Err(Error::TooFewMethods(methods)),
        (_, ..2) => Err(Error::TooFewDatasets(datasets)),
        _ => Ok(()),
    }
}

fn repeated(names: &[String]) -> Option<String> {
    let mut seen = HashSet::with_capacity(names.len());
    names.iter().find(|&name| !seen.insert(name)).cloned()
}
