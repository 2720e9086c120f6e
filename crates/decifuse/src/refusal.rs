//! A guarantee that cannot be certified, in the user's terms: class names, and rows in all.

use decifuse_reject::{self as reject, Limit, Shortfall, Tuned};

use crate::{Classes, Error, Note, NoteKind};

/// A refusal for every class tells of this many.
const MOST_CLASSES_TOLD: usize = 4;

/// The user gave `rows_each` labelled rows for each one that a guarantee is certified on.
pub(crate) fn explain(error: Error, classes: &Classes, rows_each: f64) -> Error {
    match error {
        Error::Reject(reject::Error::Uncertified(shortfall)) => {
            let rows_needed = match shortfall.limit {
                Limit::Data { calibration_rows_needed: rows } => {
                    Some(round(rows as f64 * rows_each))
                }
                Limit::Model { .. } => None,
            };
            Error::Uncertified { shortfall, rows_needed }
        }
        Error::Reject(reject::Error::UncertifiedClasses(shortfalls)) => {
            let told = shortfalls
                .iter()
                .take(MOST_CLASSES_TOLD)
                .map(|it| format!("For {:?}, {it}", name(it, classes)));
            Error::UncertifiedClasses(Vec::from_iter(told).join(".\n"))
        }
        Error::Reject(reject::Error::UncertifiedRecall(shortfall)) => {
            Error::UncertifiedRecall { class: classes.names()[shortfall.class].clone(), shortfall }
        }
        other => other,
    }
}

/// A note for each class that has no guarantee of its own.
pub(crate) fn notes(tuned: &Tuned, classes: &Classes) -> Vec<Note> {
    let note = |shortfall: &Shortfall| {
        let class = name(shortfall, classes);
        Note::new(
            NoteKind::Uncertified,
            format!("{class:?} is never the answer, since {shortfall}"),
        )
        .about(class)
    };
    tuned.shortfalls.iter().map(note).collect()
}

fn name<'a>(shortfall: &Shortfall, classes: &'a Classes) -> &'a str {
    &classes.names()[shortfall.class.unwrap_or_default()]
}

/// To the nearest ten, as befits an estimate.
fn round(rows: f64) -> usize {
    (rows / 10.0).round() as usize * 10
}
