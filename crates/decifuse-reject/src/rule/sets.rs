//! Split-conformal prediction sets.
//!
//! Sadinle, Lei and Wasserman, "Least Ambiguous Set-Valued Classifiers with Bounded Error Levels",
//! JASA 2019. The score `1 − p` would round small probabilities together, so `p` is compared itself.

use crate::{HeldOut, Policy};

/// For each class, the least probability that puts it in a set.
pub(super) fn cuts(
    start: &Policy,
    calibration: &HeldOut<'_>,
    level: f64,
    per_class: bool,
) -> Vec<f32> {
    let classes = calibration.scores().classes();
    let mut of_true_class = vec![Vec::new(); classes];
    for (row, label) in calibration.facts() {
        // An unfamiliar row's set holds every class, at any cut.
        of_true_class[label].push(if start.bars(row) { 1.0 } else { row.probabilities[label] });
    }
    if per_class {
        of_true_class.into_iter().map(|probabilities| cut(probabilities, level)).collect()
    } else {
        vec![cut(of_true_class.concat(), level); classes]
    }
}

/// The `⌈(n + 1) · level⌉`-th largest probability, or zero where there are too few to have one.
fn cut(mut probabilities: Vec<f32>, level: f64) -> f32 {
    match probabilities.len().checked_sub(conformal_rank(probabilities.len(), level)) {
        Some(index) => *probabilities.select_nth_unstable_by(index, f32::total_cmp).1,
        None => 0.0,
    }
}

pub(crate) fn conformal_rank(rows: usize, level: f64) -> usize {
    // 0.55 · 100 is a little above 55 in binary, and must not round up to 56.
    ((rows + 1) as f64 * level * (1.0 - 1e-14)).ceil() as usize
}
