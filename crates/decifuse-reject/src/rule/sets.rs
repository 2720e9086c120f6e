//! Split-conformal prediction sets.
//!
//! Sadinle, Lei and Wasserman, "Least Ambiguous Set-Valued Classifiers with Bounded Error Levels",
//! JASA 2019. The score `1 − p` would round small probabilities together, so `p` is compared itself.

use crate::Scores;

/// For each class, the least probability that puts it in a set.
pub(super) fn cuts(
    calibration: &Scores<'_>,
    labels: &[usize],
    level: f64,
    per_class: bool,
) -> Vec<f32> {
    let mut of_true_class = vec![Vec::new(); calibration.classes()];
    for (row, &label) in calibration.iter().zip(labels) {
        of_true_class[label].push(row[label]);
    }
    if per_class {
        of_true_class.into_iter().map(|probabilities| cut(probabilities, level)).collect()
    } else {
        vec![cut(of_true_class.concat(), level); calibration.classes()]
    }
}

/// The `⌈(n + 1) · level⌉`-th largest probability, or zero where there are too few to have one.
fn cut(mut probabilities: Vec<f32>, level: f64) -> f32 {
    // 0.55 · 100 is a little above 55 in binary, and must not round up to 56.
    let rank = ((probabilities.len() + 1) as f64 * level * (1.0 - 1e-14)).ceil() as usize;
    match probabilities.len().checked_sub(rank) {
        Some(index) => *probabilities.select_nth_unstable_by(index, f32::total_cmp).1,
        None => 0.0,
    }
}
