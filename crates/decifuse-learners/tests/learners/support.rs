//! Data and checks that the tests share.

use decifuse_learners::ndarray::{Array2, Array3, ArrayView2, Axis};
use decifuse_learners::{FittedPool, Pool, Seed, TrainingSet};
use decifuse_numeric::argmax;
use rand::RngExt;

pub struct Data {
    pub features: Array2<f32>,
    pub labels: Vec<usize>,
    pub classes: usize,
}

impl Data {
    /// A cloud for each class, whose centres lie on a circle in the first two features.
    pub fn clouds(rows: usize, columns: usize, classes: usize, spread: f32, seed: u64) -> Self {
        let mut rng = Seed::new(seed).rng();
        let labels: Vec<usize> = (0..rows).map(|row| row % classes).collect();
        let features = Array2::from_shape_fn((rows, columns), |(row, column)| {
            let angle = std::f32::consts::TAU * labels[row] as f32 / classes as f32;
            let centre = [angle.cos(), angle.sin()].get(column).copied().unwrap_or(0.0);
            centre + spread * (rng.random::<f32>() - rng.random::<f32>())
        });
        Self { features, labels, classes }
    }

    /// One feature, with each value and its label repeated.
    pub fn line(points: &[(f32, usize)], repeats: usize, classes: usize) -> Self {
        let (values, labels): (Vec<_>, _) = points.repeat(repeats).into_iter().unzip();
        Self {
            features: Array2::from_shape_vec((values.len(), 1), values).unwrap(),
            labels,
            classes,
        }
    }

    pub fn training(&self) -> TrainingSet<'_> {
        TrainingSet::new(self.features.view(), &self.labels, self.classes).unwrap()
    }

    pub fn fit(&self, pool: &Pool) -> FittedPool {
        pool.fit(&self.training(), Seed::new(0)).unwrap()
    }

    pub fn profiles(&self, fitted: &FittedPool) -> Array3<f32> {
        fitted.predict(self.features.view()).unwrap()
    }

    /// Each member's share of wrong decisions on these rows.
    pub fn errors(&self, fitted: &FittedPool) -> Vec<f64> {
        let error = |member: ArrayView2<f32>| {
            let wrong = decisions(member).into_iter().zip(&self.labels).filter(|(a, b)| a != *b);
            wrong.count() as f64 / self.labels.len() as f64
        };
        self.profiles(fitted).outer_iter().map(error).collect()
    }
}

pub fn decisions(member: ArrayView2<f32>) -> Vec<usize> {
    member.outer_iter().map(|row| argmax(&row.to_vec())).collect()
}

/// A pool of the one entry with these lines.
pub fn pool_of(entry: &str) -> Pool {
    toml::from_str(&format!("[[member]]\n{entry}")).unwrap()
}

pub fn save(fitted: &FittedPool) -> Vec<u8> {
    bincode::serde::encode_to_vec(fitted, bincode::config::standard()).unwrap()
}

pub fn load(bytes: &[u8]) -> Result<FittedPool, bincode::error::DecodeError> {
    let config = bincode::config::standard().with_limit::<{ 1 << 26 }>();
    Ok(bincode::serde::decode_from_slice(bytes, config)?.0)
}

#[track_caller]
pub fn assert_probabilities(profiles: &Array3<f32>, members: &[String]) {
    for (member, name) in profiles.outer_iter().zip(members) {
        let in_range = member.iter().all(|value| (0.0..=1.0 + 1e-6).contains(value));
        let sum_to_one = member.sum_axis(Axis(1)).iter().all(|sum| (sum - 1.0).abs() < 1e-5);
        assert!(in_range && sum_to_one, "{name} gave {member}");
    }
}

#[track_caller]
pub fn assert_close<'a>(
    found: impl IntoIterator<Item = &'a f32>,
    expected: impl IntoIterator<Item = &'a f32>,
    tolerance: f32,
    what: &str,
) {
    let (found, expected) = (Vec::from_iter(found), Vec::from_iter(expected));
    assert_eq!(found.len(), expected.len(), "{what}");
    for (at, (found, expected)) in found.into_iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "{what}: {found} is not {expected} at {at}");
    }
}
