//! The labelled rows that a method learns from.

use decifuse_core::{check_count, check_weights};
use decifuse_numeric::pick;
use ndarray::ArrayView2;

use crate::{Error, Profiles, Result, Seed};

/// Profiles with their true labels.
///
/// The profiles should be of rows that the members were not fitted on, such as out-of-fold ones:
/// on its own training rows, the member that overfits most looks best.
#[derive(Clone, Copy, Debug)]
pub struct Reference<'a> {
    profiles: &'a Profiles<'a>,
    labels: &'a [usize],
    features: Option<ArrayView2<'a, f32>>,
    groups: Option<&'a [usize]>,
    weights: Option<&'a [f32]>,
    seed: Seed,
}

impl<'a> Reference<'a> {
    /// Pairs each row of `profiles` with the index of its true class.
    pub fn new(profiles: &'a Profiles<'a>, labels: &'a [usize]) -> Result<Self> {
        check_count("labels (one for each row)", profiles.rows(), labels.len())?;
        Error::unless_below("class", labels, profiles.classes())?;
        if labels.is_empty() {
            return Err(Error::NoRows);
        }
        Ok(Self {
            profiles,
            labels,
            features: None,
            groups: None,
            weights: None,
            seed: Seed::default(),
        })
    }

    /// Adds the rows' features, or `None`. They should be standardised, as distances are Euclidean.
    pub fn with_features<'f: 'a>(
        self,
        features: impl Into<Option<ArrayView2<'f, f32>>>,
    ) -> Result<Self> {
        let features = features.into().map(ArrayView2::reborrow);
        if let Some(features) = features {
            check_count("rows of features", self.labels.len(), features.nrows())?;
        }
        Ok(Self { features, ..self })
    }

    /// Adds each row's group, or `None`. No inner fold parts a group.
    pub fn with_groups(self, groups: impl Into<Option<&'a [usize]>>) -> Result<Self> {
        let groups = groups.into();
        if let Some(groups) = groups {
            check_count("groups (one for each row)", self.labels.len(), groups.len())?;
        }
        Ok(Self { groups, ..self })
    }

    /// Adds each row's weight, or `None`. A row of weight 2 counts as two, so their mean should be 1.
    pub fn with_weights(self, weights: impl Into<Option<&'a [f32]>>) -> Result<Self> {
        let weights = weights.into();
        if let Some(weights) = weights {
            check_count("weights (one for each row)", self.labels.len(), weights.len())?;
            check_weights(weights)?;
        }
        Ok(Self { weights, ..self })
    }

    /// Sets the seed of whatever a method draws at random.
    #[must_use]
    pub fn with_seed(self, seed: Seed) -> Self {
        Self { seed, ..self }
    }

    /// The profiles.
    pub fn profiles(&self) -> &'a Profiles<'a> {
        self.profiles
    }

    /// The true class of each row.
    pub fn labels(&self) -> &'a [usize] {
        self.labels
    }

    /// The features, if there are any.
    pub fn features(&self) -> Option<ArrayView2<'a, f32>> {
        self.features
    }

    /// The group of each row, if there are groups.
    pub fn groups(&self) -> Option<&'a [usize]> {
        self.groups
    }

    /// The weight of each row, if they have weights.
    pub fn weights(&self) -> Option<&'a [f32]> {
        self.weights
    }

    /// The weight of each row, which is 1 where they have none.
    pub(crate) fn each_weight(&self) -> impl Iterator<Item = f64> + use<'a> {
        let weights = self.weights;
        (0..self.labels.len()).map(move |row| weights.map_or(1.0, |weights| weights[row].into()))
    }

    /// The weights of some rows, if they have weights.
    pub(crate) fn weights_of(&self, rows: &[usize]) -> Option<Vec<f32>> {
        self.weights.map(|weights| pick(weights, rows))
    }

    /// Each row about as many times as its weight says, in order, for methods that cannot weigh rows.
    pub(crate) fn resampled(&self) -> Vec<usize> {
        let (mut rows, mut due) = (Vec::new(), 0.5);
        let scale = self.labels.len() as f64 / self.each_weight().sum::<f64>();
        for (row, weight) in self.each_weight().enumerate() {
            due += weight * scale;
            rows.resize(due as usize, row);
        }
        rows
    }

    /// The seed.
    pub fn seed(&self) -> Seed {
        self.seed
    }

    /// The share of the rows that each member gets right.
    pub fn accuracies(&self) -> Vec<f64> {
        let total: f64 = self.each_weight().sum();
        let right = |member| {
            self.hits(member).zip(self.each_weight()).map(|(hit, weight)| f64::from(hit) * weight)
        };
        (0..self.profiles.members()).map(|member| right(member).sum::<f64>() / total).collect()
    }

    /// Whether the member is right, for each row.
    pub(crate) fn hits(&self, member: usize) -> impl Iterator<Item = bool> {
        let decisions = self.profiles.decisions(member);
        decisions.into_iter().zip(self.labels).map(|(decision, &label)| decision == label)
    }

    /// Each of the member's rows, with its true class.
    pub(crate) fn rows_of(&self, member: usize) -> impl Iterator<Item = (&'a [f32], usize)> {
        let rows = self.profiles.member(member).chunks_exact(self.profiles.classes());
        rows.zip(self.labels.iter().copied())
    }

    /// All the rows, or `most` of them drawn at random, in order.
    pub(crate) fn sample(&self, most: usize) -> Vec<usize> {
        let (rows, mut rng) = (self.labels.len(), self.seed.derive("sample").rng());
        let mut sample = rand::seq::index::sample(&mut rng, rows, most.clamp(1, rows)).into_vec();
        sample.sort_unstable();
        sample
    }

    /// The weight of each class's rows.
    pub(crate) fn class_sizes(&self) -> Vec<f64> {
        let mut sizes = vec![0.0; self.profiles.classes()];
        self.labels
            .iter()
            .zip(self.each_weight())
            .for_each(|(&label, weight)| sizes[label] += weight);
        sizes
    }
}
