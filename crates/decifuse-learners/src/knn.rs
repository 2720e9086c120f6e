//! Nearest neighbours (Cover and Hart, "Nearest neighbor pattern classification", 1967).

use std::sync::Arc;

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use decifuse_numeric::neighbours::{Index, IndexError, KdTree, Neighbour};
use decifuse_numeric::pick;
use serde::{Deserialize, Serialize};

use crate::error::{require, sound};
use crate::model::SavedModel;
use crate::{Error, Fitted, Learner, Model, Seed, Size, TrainingSet};

/// Vote shares among the nearest rows by Euclidean distance. Rows tied at the last distance share
/// its vote, so the order of the training rows makes no difference.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Knn {
    /// The number of votes in each member. One search serves them all.
    #[serde(deserialize_with = "crate::settings::one_or_many")]
    pub k: Vec<usize>,
}

impl Default for Knn {
    fn default() -> Self {
        Self { k: vec![5] }
    }
}

impl Learner for Knn {
    fn members(&self) -> Vec<String> {
        self.k.iter().map(|k| format!("knn-{k}")).collect()
    }

    fn check(&self, _: Size) -> Result<(), Error> {
        require(!self.k.is_empty() && !self.k.contains(&0), "knn", "k", &self.k, "at least 1")
    }

    fn fit(&self, training: &TrainingSet, _: Seed) -> Result<Fitted, Error> {
        self.fit_with(training, Index::new(training.values(), training.columns()).map(Search::Own))
    }
}

impl Knn {
    fn fit_with(
        &self,
        training: &TrainingSet,
        index: Result<Search, IndexError>,
    ) -> Result<Fitted, Error> {
        self.check(training.size())?;
        Ok(Fitted::saved(KnnModel {
            k: self.k.clone(),
            classes: training.classes(),
            index: index.map_err(|error| Error::Other(error.into()))?,
            labels: training.labels().to_vec(),
            weights: training.weights().map(<[f32]>::to_vec),
        }))
    }
}

/// A [`Knn`] that searches with linfa-nn's k-d tree, up to 16 features. It gives the same
/// probabilities, more slowly.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct LinfaKnn(pub Knn);

impl Learner for LinfaKnn {
    fn members(&self) -> Vec<String> {
        self.0.members()
    }

    fn check(&self, size: Size) -> Result<(), Error> {
        self.0.check(size)
    }

    fn fit(&self, training: &TrainingSet, seed: Seed) -> Result<Fitted, Error> {
        match KdTree::new(training.values(), training.columns()) {
            Err(IndexError::TooWide { .. }) => self.0.fit(training, seed),
            tree => self.0.fit_with(training, tree.map(Search::Linfa)),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct KnnModel {
    k: Vec<usize>,
    classes: usize,
    index: Search,
    labels: Vec<usize>,
    weights: Option<Vec<f32>>,
}

#[derive(Clone, Debug)]
enum Search {
    Own(Index),
    Linfa(KdTree),
}

impl Model for KnnModel {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        let (each, most) = (out.len() / self.k.len(), self.k.iter().copied().max().unwrap_or(1));
        out.fill(0.0);
        let visit = |row: usize, nearest: &[Neighbour]| {
            for (member, &k) in self.k.iter().enumerate() {
                self.vote(
                    nearest,
                    k,
                    &mut out[member * each + row * self.classes..][..self.classes],
                );
            }
        };
        match &self.index {
            Search::Own(index) => index.nearest_with_ties(rows, most, visit),
            Search::Linfa(tree) => tree.nearest_with_ties(rows, most, visit),
        }
    }

    fn members(&self) -> usize {
        self.k.len()
    }
}

impl KnnModel {
    /// Votes are taken until there are `k` of them, by weight or by count.
    fn vote(&self, nearest: &[Neighbour], k: usize, shares: &mut [f32]) {
        let weight = |voter: &Neighbour| self.weights.as_ref().map_or(1.0, |all| all[voter.row]);
        let (mut weight_left, mut rows_left) = (k as f32, k as f32);
        for tied in nearest.chunk_by(|a, b| a.squared_distance == b.squared_distance) {
            let (total, count) =
                (tied.iter().map(weight).sum::<f32>().min(f32::MAX), tied.len() as f32);
            let is_last = total >= weight_left || count >= rows_left;
            let part = if is_last { (weight_left / total).min(rows_left / count) } else { 1.0 };
            tied.iter().for_each(|voter| shares[self.labels[voter.row]] += part * weight(voter));
            if is_last {
                break;
            }
            (weight_left, rows_left) = (weight_left - total, rows_left - count);
        }
        let total: f32 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
    }
}

const PART: Part<Body> = Part::new("knn", 1);

#[derive(Serialize, Deserialize)]
struct Body {
    k: Vec<usize>,
    classes: usize,
    uses_linfa: bool,
    width: usize,
    values: Vec<f32>,
    labels: Vec<usize>,
    weights: Option<Vec<f32>>,
}

impl KnnModel {
    pub(crate) fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let Body { k, classes, uses_linfa, width, values, labels, weights } = parts.read(PART)?;
        let index = match uses_linfa {
            true => KdTree::new(&values, width).map(Search::Linfa),
            false => Index::new(&values, width).map(Search::Own),
        };
        Ok(Self { k, classes, index: index.map_err(PartError::damaged)?, labels, weights })
    }
}

impl SavedModel for KnnModel {
    fn check(&self, columns: usize, classes: usize) -> Result<(), Error> {
        let (rows, width) = match &self.index {
            Search::Own(index) => (index.rows(), index.width()),
            Search::Linfa(tree) => (tree.rows(), tree.width()),
        };
        let shaped = width == columns && self.classes == classes;
        sound(shaped && !self.k.contains(&0), "a k-NN member has the wrong shape")?;
        let labelled =
            self.labels.len() == rows && self.labels.iter().all(|&label| label < classes);
        sound(labelled, "a k-NN member has the wrong labels")?;
        let is_weight = |weight: &f32| *weight > 0.0 && weight.is_finite();
        let weighted =
            self.weights.iter().all(|all| all.len() == rows && all.iter().all(is_weight));
        sound(weighted, "a k-NN member has the wrong weights")
    }

    fn narrowed(&self, members: &[usize]) -> Option<Arc<dyn SavedModel>> {
        Some(Arc::new(Self { k: pick(&self.k, members), ..self.clone() }))
    }

    fn write(&self, parts: &mut PartWriter) {
        let (uses_linfa, width, values) = match &self.index {
            Search::Own(index) => (false, index.width(), index.values()),
            Search::Linfa(tree) => (true, tree.width(), tree.values()),
        };
        let (k, labels, weights) = (self.k.clone(), self.labels.clone(), self.weights.clone());
        parts.write(
            PART,
            Body { k, classes: self.classes, uses_linfa, width, values, labels, weights },
        );
    }
}
