//! The check that the parts of [`Results`] fit together, after which indexing them is safe.

use std::collections::HashSet;

use crate::{DatasetResults, MethodRole, Results};

/// Why no report can be made from some results.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each message says what its variant and fields mean.
pub enum Error {
    #[error("a report needs at least one {0}")]
    Missing(&'static str),
    #[error("two {kind}s are named {name:?}: rename one")]
    Duplicate { kind: &'static str, name: String },
    #[error("the results of {dataset:?} have {found} {what} where {expected} are needed")]
    Shape { dataset: String, what: &'static str, found: usize, expected: usize },
    #[error("a confusion matrix of {dataset:?} uses class index {index} of {classes} classes")]
    Class { dataset: String, index: usize, classes: usize },
}

pub(crate) fn check(results: &Results) -> Result<(), Error> {
    check_names("metric", results.metrics.iter().map(|metric| &metric.name))?;
    check_names("method", results.methods.iter().map(|method| &method.name))?;
    check_names("data set", results.datasets.iter().map(|dataset| &dataset.name))?;
    results.datasets.iter().try_for_each(|dataset| check_dataset(results, dataset))
}

fn check_names<'a>(
    kind: &'static str,
    mut names: impl Iterator<Item = &'a String>,
) -> Result<(), Error> {
    let mut seen = HashSet::new();
    match names.find(|&name| !seen.insert(name)) {
        Some(name) => Err(Error::Duplicate { kind, name: name.clone() }),
        None if seen.is_empty() => Err(Error::Missing(kind)),
        None => Ok(()),
    }
}

fn check_dataset(results: &Results, dataset: &DatasetResults) -> Result<(), Error> {
    let expect = |what, found, expected| {
        if found == expected {
            return Ok(());
        }
        Err(Error::Shape { dataset: dataset.name.clone(), what, found, expected })
    };
    expect("outcomes", dataset.outcomes.len(), results.methods.len())?;
    let members = results.methods_where(|role| role == MethodRole::Member).len();
    for row in &dataset.disagreement {
        expect("rows of disagreement", dataset.disagreement.len(), members)?;
        expect("columns of disagreement", row.len(), members)?;
    }
    for outcome in &dataset.outcomes {
        expect("scores of a method", outcome.scores.len(), results.metrics.len())?;
        for scores in &outcome.split_scores {
            expect("scored splits", outcome.split_scores.len(), dataset.splits.len())?;
            expect("scores of a split", scores.len(), results.metrics.len())?;
        }
        let classes = dataset.classes.len();
        let indices = outcome.confusion.iter().map(|cell| cell.actual.max(cell.predicted));
        if let Some(index) = indices.max().filter(|&index| index >= classes) {
            return Err(Error::Class { dataset: dataset.name.clone(), index, classes });
        }
    }
    Ok(())
}
