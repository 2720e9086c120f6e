//! A function of a number that is straight between some knots, and flat outside them.

use crate::robust::Spread;
use crate::trees::Bins;

/// The rows that decide where the knots are.
const SAMPLE: usize = 1 << 14;
/// Makes a [`Spread::score`] about a standard score.
const SLOPE_UNIT: f32 = 2.5;

/// At least one, in ascending order.
#[derive(Clone, Debug)]
pub(crate) struct Knots(pub Vec<f32>);

impl Knots {
    /// About as many cells fall in each of the `pieces`.
    pub fn fit(cells: &[f32], pieces: usize) -> Self {
        let step = cells.len().div_ceil(SAMPLE) | 1;
        let sample = Vec::from_iter(cells.iter().copied().step_by(step).filter(|it| !it.is_nan()));
        if sample.is_empty() {
            return Self(vec![0.0]);
        }
        let bounds = Bins::<u8>::new(&sample, pieces).bounds;
        let mut knots =
            Vec::from_iter(bounds.iter().map(|bin| bin[0]).chain([bounds[bounds.len() - 1][1]]));
        knots.dedup();
        Self(knots)
    }

    pub fn is_sound(&self) -> bool {
        !self.0.is_empty()
            && self.0.iter().all(|it| it.is_finite())
            && self.0.is_sorted_by(|a, b| a < b)
    }

    /// The knot at or before a number, and how far the number lies toward the next.
    #[inline]
    pub fn place(&self, number: f32) -> (usize, f32) {
        let above = self.0.iter().filter(|&&knot| knot <= number).count();
        if above == 0 || above == self.0.len() {
            return (above.saturating_sub(1), 0.0);
        }
        let [low, high] = [self.0[above - 1], self.0[above]].map(f64::from);
        (above - 1, ((f64::from(number) - low) / (high - low)) as f32)
    }

    /// Each knot's value in terms of as many coefficients as there are knots: an overall slope, and
    /// then the rise of each piece. Small coefficients thus make a smooth curve.
    pub fn basis(&self, cells: &[f32]) -> impl Iterator<Item = impl Iterator<Item = f32>> {
        let (spread, count) = (Spread::of(cells), self.0.len());
        self.0.iter().enumerate().map(move |(knot, &value)| {
            // Centred, so that a rise does not move the intercept.
            let rise =
                move |next: usize| f32::from(knot >= next) - (count - next) as f32 / count as f32;
            std::iter::once(SLOPE_UNIT * spread.score(value).clamp(-3.0, 3.0))
                .chain((1..count).map(rise))
        })
    }
}
