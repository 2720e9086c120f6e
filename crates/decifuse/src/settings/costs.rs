use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

use decifuse_core::check_count;
use decifuse_data::CostTable;
use serde::{Deserialize, Serialize};

use super::by_class;
use crate::{Classes, Costs, Error, Result};

/// Costs as the command line, Python and experiment files spell them. At most one is set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(about = None, long_about = None))]
#[cfg_attr(
    feature = "clap",
    command(next_help_heading = "What mistakes cost (by default, all the same)")
)]
#[serde(default, rename_all = "kebab-case")]
pub struct CostOptions {
    /// The cost of answering a row of a class wrongly, where others cost 1; or balanced
    #[cfg_attr(feature = "clap", arg(long, value_name = "CLASS=C,..", allow_hyphen_values = true))]
    pub cost: Option<ClassCosts>,
    /// A table of costs: a row for each true class, a column for each answer
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub cost_matrix: Option<CostMatrix>,
}

/// The cost of answering a row of each class wrongly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", expecting = "`balanced`, or a number for some classes by name")]
pub enum ClassCosts {
    /// The commonest class costs 1, and each other as many times more as it is rarer.
    Balanced,
    /// Classes that are not named cost 1.
    #[serde(untagged)]
    ByName(BTreeMap<String, f64>),
}

/// The cost of each answer, for a row of each true class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a file, or for each true class a number for each answer")]
pub enum CostMatrix {
    /// A [table](CostTable) in this file.
    File(String),
    /// By the name of the true class, and then of the answer.
    ByName(BTreeMap<String, BTreeMap<String, f64>>),
    /// The same, in class order.
    InOrder(Vec<Vec<f64>>),
}

impl CostOptions {
    /// Whether either is set.
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    /// The file that the matrix is in, if it is in one.
    pub fn file(&self) -> Option<&Path> {
        if let Some(CostMatrix::File(path)) = &self.cost_matrix {
            Some(Path::new(path))
        } else {
            None
        }
    }

    /// With the matrix itself in place of its file, whose path is relative to `folder`.
    pub fn inlined(&self, folder: &Path) -> Result<Self> {
        let Some(path) = self.file() else { return Ok(self.clone()) };
        let CostTable { truths, answers, costs } = CostTable::read(folder.join(path))?;
        let rows = costs.into_iter().map(|row| answers.iter().cloned().zip(row).collect());
        let cost_matrix = Some(CostMatrix::ByName(truths.into_iter().zip(rows).collect()));
        Ok(Self { cost_matrix, ..self.clone() })
    }

    /// The checked costs, for data whose classes have these `sizes`.
    pub fn costs(&self, classes: &Classes, sizes: &[f64]) -> Result<Option<Costs>> {
        let costs = match (&self.cost, &self.cost_matrix) {
            (None, None) => return Ok(None),
            (Some(_), Some(_)) => {
                return Err(Error::Settings(
                    "give a cost for each class or a cost matrix, not both".into(),
                ));
            }
            (Some(ClassCosts::Balanced), _) => Costs::balanced(sizes)?,
            (Some(ClassCosts::ByName(named)), _) => {
                let costs = by_class::in_order(named, classes)?.into_iter();
                Costs::by_class(costs.map(|cost| cost.copied().unwrap_or(1.0)).collect())?
            }
            (_, Some(CostMatrix::File(_))) => {
                return self.inlined(Path::new(""))?.costs(classes, sizes);
            }
            (_, Some(CostMatrix::InOrder(rows))) => Costs::matrix(rows.clone())?,
            (_, Some(CostMatrix::ByName(rows))) => {
                let row = |row| Ok(every(row, classes)?.into_iter().copied().collect());
                Costs::matrix(every(rows, classes)?.into_iter().map(row).collect::<Result<_>>()?)?
            }
        };
        check_count("rows of costs", classes.count(), costs.classes())?;
        Ok(Some(costs))
    }
}

fn every<'a, T>(named: &'a BTreeMap<String, T>, classes: &Classes) -> Result<Vec<&'a T>> {
    let lacking = |class| {
        Error::Settings(format!(
            "a cost matrix has a row and a column for each class, but this lacks {class:?}"
        ))
    };
    let values = by_class::in_order(named, classes)?.into_iter().zip(classes.names());
    values.map(|(value, class)| value.ok_or_else(|| lacking(class))).collect()
}

impl FromStr for ClassCosts {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let costs = if text == "balanced" {
            Some(Self::Balanced)
        } else {
            by_class::parse(text).map(Self::ByName)
        };
        costs.ok_or_else(|| {
            Error::Settings(
                "give balanced, or CLASS=C once for each class that does not cost 1".into(),
            )
        })
    }
}

impl From<&str> for CostMatrix {
    fn from(file: &str) -> Self {
        Self::File(file.into())
    }
}
