//! The labelled rows that a method learns from.

use decifuse_core::check_count;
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
        Ok(Self { profiles, labels, features: None, groups: None, seed: Seed::default() })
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

    /// The seed.
    pub fn seed(&self) -> Seed {
        self.seed
    }

    /// The share of the rows that each member gets right.
    pub fn accuracies(&self) -> Vec<f64> {
        let right = |member| self.hits(member).filter(|&hit| hit).count();
        let members = 0..self.profiles.members();
        members.map(|member| right(member) as f64 / self.labels.len() as f64).collect()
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

    /// The number of rows of each class.
    pub(crate) fn class_sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.profiles.classes()];
        self.labels.iter().for_each(|&label| sizes[label] += 1);
        sizes
    }
}
