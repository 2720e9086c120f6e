//! From scores to probabilities.

/// Turns each row of scores into probabilities. Each row has a finite score, and none is NaN.
pub(crate) fn softmax(scores: &mut [f32], classes: usize) {
    for row in scores.chunks_exact_mut(classes) {
        let top = row.iter().copied().fold(f32::MIN, f32::max);
        row.iter_mut().for_each(|score| *score = (*score - top).exp());
        let sum: f32 = row.iter().sum();
        row.iter_mut().for_each(|odds| *odds /= sum);
    }
}
