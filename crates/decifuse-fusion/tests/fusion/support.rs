//! Made-up data, and short ways to call things.

use decifuse_fusion::ndarray::{Array2, Array3, Axis};
use decifuse_fusion::{Batch, Fit, Fuser, Method, Profiles, Reference, Seed};
use rand::RngExt;

pub struct Data {
    pub profiles: Profiles<'static>,
    pub features: Array2<f32>,
    pub labels: Vec<usize>,
}

impl Data {
    /// Members that lean towards the true class. Every third one has coarse supports, with ties and
    /// zeros, as a k-NN has.
    pub fn new(members: usize, rows: usize, classes: usize, seed: u64) -> Self {
        Self::from_fn(members, rows, classes, seed, |member, is_true, noise| {
            let support = noise + 0.4 * f32::from(is_true);
            if member % 3 == 1 { (2.0 * support).floor() + f32::from(is_true) } else { support }
        })
    }

    /// `support` is given the member, whether the class is the true one, and noise from 0 to 1.
    pub fn from_fn(
        members: usize,
        rows: usize,
        classes: usize,
        seed: u64,
        support: impl Fn(usize, bool, f32) -> f32,
    ) -> Self {
        let mut rng = Seed::new(seed).rng();
        let labels: Vec<usize> = (0..rows).map(|_| rng.random_range(0..classes)).collect();
        let mut array = Array3::from_shape_fn((members, rows, classes), |(member, row, class)| {
            support(member, labels[row] == class, rng.random_range(0.001..1.0))
        });
        for mut row in array.rows_mut() {
            row /= row.sum();
        }
        let features = Array2::from_shape_simple_fn((rows, 3), || rng.random());
        Self { profiles: Profiles::from_array(array).unwrap(), features, labels }
    }

    pub fn reference(&self) -> Reference<'_> {
        let reference = Reference::new(&self.profiles, &self.labels).unwrap();
        reference.with_features(self.features.view()).unwrap()
    }

    pub fn batch(&self) -> Batch<'_> {
        self.profiles.with_features(self.features.view())
    }

    pub fn fit(&self, name: &str) -> Fuser {
        method(name).fit(&self.reference()).unwrap()
    }

    pub fn rows(&self, rows: &[usize]) -> Self {
        Self {
            profiles: self.profiles.select_rows(rows).unwrap(),
            features: self.features.select(Axis(0), rows),
            labels: rows.iter().map(|&row| self.labels[row]).collect(),
        }
    }

    pub fn error(&self, fuser: &Fuser) -> f64 {
        let decisions = labels(fuser, self.batch());
        let wrong = decisions.iter().zip(&self.labels).filter(|(a, b)| a != b).count();
        wrong as f64 / self.labels.len() as f64
    }
}

pub fn method(name: &str) -> Method {
    name.parse().unwrap()
}

pub fn fuse<'a>(fuser: &Fuser, batch: impl Into<Batch<'a>>) -> Vec<f32> {
    let batch = batch.into();
    let mut probabilities = vec![f32::NAN; batch.rows() * batch.classes()];
    fuser.fuse(batch, &mut probabilities).unwrap();
    probabilities
}

pub fn labels<'a>(fuser: &Fuser, batch: impl Into<Batch<'a>>) -> Vec<usize> {
    let batch = batch.into();
    let mut labels = vec![usize::MAX; batch.rows()];
    fuser.labels(batch, &mut labels).unwrap();
    labels
}

pub fn normalised(supports: &[f64], classes: usize) -> Vec<f64> {
    let shares = |row: &[f64]| match row.iter().sum() {
        0.0 => vec![1.0 / classes as f64; classes],
        total => row.iter().map(|support| support / total).collect(),
    };
    supports.chunks(classes).flat_map(shares).collect()
}

#[track_caller]
pub fn assert_close(what: &str, found: &[f32], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len(), "{what}");
    for (at, (&found, expected)) in found.iter().zip(expected).enumerate() {
        let gap = (f64::from(found) - expected).abs();
        assert!(gap <= tolerance, "{what}: {found} is not {expected} at {at}");
    }
}
