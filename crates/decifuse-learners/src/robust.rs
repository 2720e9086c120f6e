//! Dense features from raw columns, which no outlier, missing cell or rare category can spoil.

use decifuse_core::{Part, PartError, PartReader, PartWriter, Stored};
use decifuse_numeric::simd::{level, ln, map_in_place};
use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use crate::counts::commonest;
use crate::{Field, TrainingSet};

/// The most categories of one column that get a feature.
const MOST_LEVELS: usize = 24;
/// Numbers are about linear within this many median deviations of their median, and logarithmic beyond.
const LINEAR_SPREADS: f32 = 4.0;
/// Standard scores are capped here.
const LARGEST: f32 = 12.0;
/// The most that a flag can set two rows apart, however rare it is.
const LARGEST_FLAG: f32 = 2.0;
/// The rows that decide a column's median and spread.
const SAMPLE: usize = 4096;

/// How each dense feature comes from a raw row.
#[derive(Clone, Debug)]
pub(crate) struct RobustScaler {
    features: Vec<Feature>,
}

#[derive(Clone, Copy, Debug)]
struct Feature {
    column: u32,
    reading: Reading,
    mean: f32,
    factor: f32,
}

#[derive(Clone, Copy, Debug)]
enum Reading {
    /// Its distance from the median, or 0 if it is missing.
    Number(Spread),
    IsMissing,
    Is(f32),
}

/// Where most of a column's numbers lie.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spread {
    median: f32,
    factor: f32,
}

impl Spread {
    /// Cells that equal the median are left out of the spread, so a column of mostly zeros has one.
    pub fn of(cells: &[f32]) -> Self {
        let median = |values| decifuse_numeric::median(values, f32::total_cmp);
        let sample = |keep: &dyn Fn(&f32) -> bool| {
            let step = cells.iter().copied().filter(keep).count().div_ceil(SAMPLE).max(1);
            cells.iter().copied().filter(keep).step_by(step).collect::<Vec<_>>()
        };
        let middle = median(sample(&|cell| !cell.is_nan())).unwrap_or(0.0);
        let others = sample(&|cell| !cell.is_nan() && *cell != middle);
        let spread = median(others.iter().map(|cell| (cell - middle).abs()).collect());
        Self {
            median: middle,
            factor: spread.map_or(0.0, |it| (it.recip() / LINEAR_SPREADS).min(f32::MAX)),
        }
    }

    #[inline(always)]
    fn distance(self, cell: f32) -> f32 {
        let distance = (cell - self.median) * self.factor;
        if distance.is_nan() { 0.0 } else { distance.clamp(-1e18, 1e18) }
    }

    /// About 0.4 for each standard deviation of a normal column, and ever less beyond.
    pub fn score(self, cell: f32) -> f32 {
        self.distance(cell).asinh()
    }
}

impl Field<'_> {
    /// The most features that robust scaling makes of it, beside a flag for missing cells.
    pub fn robust_width(self) -> usize {
        self.levels().map_or(1, |levels| if levels <= 2 { 1 } else { levels.min(MOST_LEVELS) })
    }
}

impl RobustScaler {
    /// Fits on these columns, of which there is at least one.
    pub fn fit(training: &TrainingSet, columns: &[usize]) -> Self {
        let mut features = Vec::new();
        for &column in columns {
            let (cells, field) = (training.column(column), Field::of(training.fields(), column));
            let mut readings = match field.levels() {
                None => vec![Reading::Number(Spread::of(cells))],
                Some(levels) => commonest(cells, levels)
                    .iter()
                    .take(field.robust_width())
                    .map(|it| Reading::Is(it.0 as f32))
                    .collect(),
            };
            if readings.is_empty() || cells.iter().any(|cell| cell.is_nan()) {
                readings.push(Reading::IsMissing);
            }
            features
                .extend(readings.into_iter().map(|reading| Feature::fit(column, reading, cells)));
        }
        Self { features }
    }

    pub fn width(&self) -> usize {
        self.features.len()
    }

    pub fn reads_within(&self, columns: usize) -> bool {
        self.features.iter().all(|feature| (feature.column as usize) < columns)
    }

    /// The features of raw rows of this many columns. They are finite.
    pub fn apply(&self, rows: &[f32], columns: usize) -> Vec<f32> {
        let mut out = Vec::with_capacity(rows.len() / columns * self.width());
        for row in rows.chunks_exact(columns) {
            out.extend(self.features.iter().map(|it| it.reading.of(row[it.column as usize])));
        }
        compress(&mut out);
        for row in out.chunks_exact_mut(self.width()) {
            for (value, feature) in row.iter_mut().zip(&self.features) {
                *value = ((*value - feature.mean) * feature.factor).clamp(-LARGEST, LARGEST);
            }
        }
        out
    }
}

/// Takes the inverse hyperbolic sine of each value.
fn compress(values: &mut [f32]) {
    dispatch!(level(), simd => map_in_place(simd, values, #[inline(always)] |value| {
        ln(value.abs() + value.mul_add(value, 1.0).sqrt()).copysign(value)
    }));
}

impl Reading {
    #[inline(always)]
    fn of(self, cell: f32) -> f32 {
        match self {
            Self::Number(spread) => spread.distance(cell),
            Self::IsMissing => f32::from(cell.is_nan()),
            Self::Is(code) => f32::from(cell == code),
        }
    }
}

impl Feature {
    fn fit(column: usize, reading: Reading, cells: &[f32]) -> Self {
        let mut values = Vec::from_iter(cells.iter().map(|&cell| reading.of(cell)));
        compress(&mut values);
        let add = |(sum, squares): (f64, f64), value: f64| (sum + value, squares + value * value);
        let (sum, squares) = values.iter().copied().map(f64::from).fold((0.0, 0.0), add);
        let mean = sum / values.len() as f64;
        let variance = squares / values.len() as f64 - mean * mean;
        let most = if matches!(reading, Reading::Number(_)) {
            f32::MAX
        } else {
            LARGEST_FLAG / 1.0_f32.asinh()
        };
        let factor =
            if variance > 1e-12 { (variance.sqrt().recip() as f32).min(most) } else { 0.0 };
        Self { column: column as u32, reading, mean: mean as f32, factor }
    }
}

/// For each feature: its column; its median and factor if it is a number, or else its category's
/// code unless it flags missing cells; and its mean and factor.
type FeatureBody = (u32, Option<[f32; 2]>, Option<f32>, [f32; 2]);
const PART: Part<Vec<FeatureBody>> = Part::new("robust-scaling", 1);

impl Stored for RobustScaler {
    fn write(&self, parts: &mut PartWriter) {
        let body = |&Feature { column, reading, mean, factor }: &Feature| match reading {
            Reading::Number(spread) => {
                (column, Some([spread.median, spread.factor]), None, [mean, factor])
            }
            Reading::IsMissing => (column, None, None, [mean, factor]),
            Reading::Is(code) => (column, None, Some(code), [mean, factor]),
        };
        parts.write(PART, self.features.iter().map(body).collect());
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let feature = |(column, spread, code, [mean, factor]): FeatureBody| {
            let number = spread.map(|[median, factor]| Reading::Number(Spread { median, factor }));
            Feature {
                column,
                reading: number.or(code.map(Reading::Is)).unwrap_or(Reading::IsMissing),
                mean,
                factor,
            }
        };
        let features = Vec::from_iter(parts.read(PART)?.into_iter().map(feature));
        let are_finite = features.iter().all(|it| it.mean.is_finite() && it.factor.is_finite());
        PartError::unless(are_finite, "a feature's scale is not finite").map(|()| Self { features })
    }
}
