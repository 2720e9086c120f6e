//! What can be wrong with a table or a request, and the checks that several tests share.

/// Why a table or a test was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each message says what its variant and fields mean.
pub enum Error {
    #[error("the table has no scores: give a row for each data set and a column for each method")]
    Empty,
    #[error("{values} scores do not fill a table of {datasets} data sets and {methods} methods")]
    Shape { values: usize, datasets: usize, methods: usize },
    #[error(
        "the score of {method:?} on {dataset:?} is missing or not finite ({value}): \
         fill it in, or leave out that method or data set"
    )]
    Cell { dataset: String, method: String, value: f64 },
    #[error("two methods are named {0:?}: rename one")]
    DuplicateMethod(String),
    #[error(
        "two rows are named {0:?}: the tests need one row for each data set, \
         so average its folds or runs, or rename one"
    )]
    DuplicateDataset(String),
    #[error("a comparison needs at least 2 methods, and there is {0}: add another")]
    TooFewMethods(usize),
    #[error("{methods} methods are more than the {limit} that can be compared: leave some out")]
    TooManyMethods { methods: usize, limit: usize },
    #[error(
        "ranks can be tested only over 2 or more data sets, and there is {0}: add data sets, \
         or use McNemar's test or the corrected resampled t-test, which are made for one"
    )]
    TooFewDatasets(usize),
    #[error("no method is named {name:?}; the methods are {known}")]
    UnknownMethod { name: String, known: String },
    #[error("{0:?} and {1:?} were not tested against each other: compare without a control")]
    NotTested(String, String),
    #[error("{0} compares each method with a control: name the control method")]
    NoControl(String),
    #[error("no post-hoc test is named {0:?}: choose nemenyi, wilcoxon, holm or bonferroni-dunn")]
    UnknownPostHoc(String),
    #[error("alpha is {0}: it must be at least 1e-9 and below 1, like the usual 0.05")]
    Alpha(f64),
    #[error("the region of practical equivalence is {0}: give a finite margin of 0 or more")]
    Rope(f64),
    #[error("the ratio of test rows to training rows is {0}: it must be finite and above 0")]
    TestRatio(f64),
    #[error("{0} is no p-value: it must lie from 0 to 1")]
    PValue(f64),
    #[error("a paired test needs samples of one length, and these have {0} and {1} values")]
    Unpaired(usize, usize),
    #[error("this test needs at least {needed} pairs of values, and was given {given}")]
    TooFewPairs { given: usize, needed: usize },
    #[error("the pair at index {index} ({first} and {second}) has no finite difference")]
    NotFinite { index: usize, first: f64, second: f64 },
    #[error("the scores are too large to average: divide them by a common factor")]
    Overflow,
}

/// The lower limit is as far into the tails as the critical values are tested.
pub(crate) fn check_alpha(alpha: f64) -> Result<(), Error> {
    if (1e-9..1.0).contains(&alpha) { Ok(()) } else { Err(Error::Alpha(alpha)) }
}

pub(crate) fn check_lengths<T>(first: &[T], second: &[T], needed: usize) -> Result<(), Error> {
    if first.len() != second.len() {
        return Err(Error::Unpaired(first.len(), second.len()));
    }
    if first.len() < needed {
        return Err(Error::TooFewPairs { given: first.len(), needed });
    }
    Ok(())
}

pub(crate) fn check_pairs(first: &[f64], second: &[f64], needed: usize) -> Result<(), Error> {
    check_lengths(first, second, needed)?;
    match first.iter().zip(second).position(|(a, b)| !(a - b).is_finite()) {
        Some(index) => Err(Error::NotFinite { index, first: first[index], second: second[index] }),
        None => Ok(()),
    }
}
