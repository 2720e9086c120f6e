//! The standardisation of one feature.

/// Standard scores are capped here, so that learners can square and sum them in f32.
const LARGEST: f32 = 1e6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Scale {
    pub mean: f64,
    /// One over the standard deviation, or 0 for a constant.
    pub factor: f64,
}

impl Scale {
    pub const CONSTANT: Self = Self { mean: 0.0, factor: 0.0 };

    /// Fits on `rows` of `numbers`, as if the mean stood in for each that is not finite.
    pub fn fit(numbers: &[f64], rows: &[usize]) -> Self {
        let mut values: Vec<f64> = rows.iter().map(|&row| numbers[row]).collect();
        if !sum(&values, |value| value * 0.0).is_finite() {
            values.retain(|value| value.is_finite());
        }
        if values.iter().all(|&value| value == values[0]) {
            return Self::CONSTANT;
        }
        // In units of about the largest value, no sum or square can overflow or vanish.
        let largest =
            fold(&values, |most, value| if value.abs() > most { value.abs() } else { most });
        let unit = largest.into_iter().fold(f64::MIN_POSITIVE, f64::max).min(1e300);
        let unit = f64::from_bits(unit.to_bits() & f64::INFINITY.to_bits());
        let (per_unit, first) = (unit.recip(), values[0] / unit);
        let mean = first + sum(&values, |value| value * per_unit - first) / values.len() as f64;
        let variance = sum(&values, |value| (value * per_unit - mean).powi(2)) / rows.len() as f64;
        Self { mean: mean * unit, factor: (per_unit / variance.sqrt()).min(f64::MAX) }
    }

    /// For a category that `count` of the `filled` cells among `rows` hold.
    pub fn indicator(count: usize, filled: usize, rows: usize) -> Self {
        let mean = count as f64 / filled as f64;
        let variance = count as f64 * (1.0 - mean) / rows as f64;
        if count == filled {
            Self::CONSTANT
        } else {
            Self { mean, factor: variance.sqrt().recip() }
        }
    }

    /// A size that the values fitted on seldom pass.
    pub fn reach(self) -> f64 {
        self.mean.abs() + if self.factor > 0.0 { 4.0 / self.factor } else { 0.0 }
    }

    /// Whether the values fitted on could all have been 0 or 1.
    pub fn could_be_binary(self) -> bool {
        (0.0..=1.0).contains(&self.mean) && (self.factor == 0.0 || self.factor > 1.999)
    }

    #[inline]
    pub fn apply(self, value: f64) -> f32 {
        let score = ((value - self.mean) * self.factor) as f32;
        if score.is_nan() { 0.0 } else { score.clamp(-LARGEST, LARGEST) + 0.0 }
    }
}

fn sum(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    fold(values, |sum, value| sum + term(value)).iter().sum()
}

/// Folds in eight independent lanes, which the compiler turns into vectors.
fn fold(values: &[f64], step: impl Fn(f64, f64) -> f64) -> [f64; 8] {
    let mut lanes = [0.0; 8];
    let (blocks, rest) = values.as_chunks::<8>();
    for block in blocks {
        lanes = std::array::from_fn(|lane| step(lanes[lane], block[lane]));
    }
    lanes.iter_mut().zip(rest).for_each(|(lane, &value)| *lane = step(*lane, value));
    lanes
}
