//! A cut on one class's probability with a certified recall.
//!
//! Tong, Feng and Li, "Neyman-Pearson classification algorithms and NP receiver operating
//! characteristics", Science Advances 2018.

use super::binomial::{allowed_failures, fewest_trials};
use crate::policy::BARRED;
use crate::{Error, HeldOut, Policy, RecallShortfall, Result, RowFacts};

/// The highest of the class's calibration scores that misses few enough of them.
pub(super) fn cut(
    start: &Policy,
    calibration: &HeldOut<'_>,
    class: usize,
    recall: f64,
    delta: f64,
) -> Result<f32> {
    // A row that is rejected as unfamiliar is missed at any cut.
    let score = |row: RowFacts| if start.bars(row) { BARRED } else { row.probabilities[class] };
    let of_class = calibration.facts().filter(|&(_, label)| label == class);
    let mut scores: Vec<f32> = of_class.map(|(row, _)| score(row)).collect();
    scores.sort_unstable_by(f32::total_cmp);
    let cut = |recall: f64| {
        let misses = allowed_failures(scores.len(), 1.0 - recall, delta)?;
        Some(scores[misses]).filter(|&cut| cut > BARRED)
    };
    cut(recall).ok_or_else(|| {
        let lower = (1..1000).rev().map(|step| f64::from(step) / 1000.0).filter(|&it| it < recall);
        let lower = Vec::from_iter(lower);
        Error::UncertifiedRecall(Box::new(RecallShortfall {
            target: recall,
            class,
            calibration_rows: scores.len(),
            unfamiliar_rows: scores.partition_point(|&score| score == BARRED),
            least_rows: fewest_trials(1.0 - recall, delta),
            highest_certifiable: lower.get(lower.partition_point(|&it| cut(it).is_none())).copied(),
        }))
    })
}
