//! What each method implements: a [`Definition`] that makes a [`Scorer`].

use std::fmt::Debug;
use std::sync::Arc;

use decifuse_core::{Note, PartError, PartReader, PartWriter};
use serde::{Deserialize, Serialize};

use crate::kernel::Block;
use crate::kernel::decide::Link;
use crate::{Reference, Result};

/// A method with its parameters.
pub trait Definition {
    /// Fails if a parameter is out of range.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// The scorer for this many members, if it needs no training.
    fn fixed(&self, _members: usize) -> Option<Result<Built>> {
        None
    }

    /// Learns from labelled rows. It is not called where [`fixed`](Self::fixed) gives a scorer.
    fn fit(&self, reference: &Reference) -> Result<Built>;

    fn needs_features(&self) -> bool {
        false
    }

    /// Takes the parts that its scorer wrote.
    fn read(&self, parts: &mut PartReader) -> Loaded;
}

pub type Loaded = Result<Arc<dyn Scorer>, PartError>;

/// A scorer, and the members that it reads unless it reads them all.
pub struct Built {
    pub scorer: Arc<dyn Scorer>,
    pub used: Option<Vec<usize>>,
}

impl Built {
    pub fn all(scorer: impl Scorer + 'static) -> Self {
        Self { scorer: Arc::new(scorer), used: None }
    }

    pub fn some(used: Vec<usize>, scorer: impl Scorer + 'static) -> Self {
        Self { used: Some(used), ..Self::all(scorer) }
    }
}

/// The definition of a scorer that has no parameters, learns nothing and saves nothing.
pub struct Fixed<S>(pub S);

impl<S: Scorer + Clone + 'static> Definition for Fixed<S> {
    fn fixed(&self, _: usize) -> Option<Result<Built>> {
        Some(Ok(Built::all(self.0.clone())))
    }

    fn fit(&self, _: &Reference) -> Result<Built> {
        Ok(Built::all(self.0.clone()))
    }

    fn read(&self, _: &mut PartReader) -> Loaded {
        Ok(Arc::new(self.0.clone()))
    }
}

/// A fitted method, over just the members that it uses.
pub trait Scorer: Debug + Send + Sync {
    /// Writes a score for each class of each row. The highest wins.
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()>;

    fn link(&self) -> Link {
        Link::Share
    }

    /// Roughly the operations spent on each value of a profile.
    fn cost(&self, _classes: usize) -> usize {
        1
    }

    /// How much each member counts, on any scale.
    fn weights(&self, members: usize) -> Vec<f32> {
        vec![1.0; members]
    }

    /// Writes how much each member counts in each row, on any scale.
    fn row_weights(&self, block: &Block, out: &mut [f32]) -> Result<()> {
        let weights = self.weights(block.members());
        out.chunks_exact_mut(weights.len()).for_each(|row| row.copy_from_slice(&weights));
        Ok(())
    }

    /// Writes each row's supports on any scale, and says so, if they are not its probabilities.
    fn plain_supports(&self, _block: &Block, _out: &mut [f32]) -> bool {
        false
    }

    /// The methods that it chose among, each with its share of the result.
    fn choice(&self) -> Vec<(&'static str, f32)> {
        Vec::new()
    }

    fn firings(&self, _block: &Block) -> Option<Firings> {
        None
    }

    fn note(&self) -> Option<Note> {
        None
    }

    fn needs_features(&self) -> bool {
        false
    }

    /// Appends the parts that hold what it has learnt.
    fn write(&self, _parts: &mut PartWriter) {}

    /// Whether a loaded scorer is safe to run on profiles of this shape.
    fn is_valid(&self, _members: usize, _classes: usize) -> bool {
        true
    }
}

/// How many supports each of the multipliers of `mcv` applied to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Firings {
    /// At most the low threshold.
    pub low: u64,
    /// Between the thresholds.
    pub middle: u64,
    /// At least the high threshold.
    pub high: u64,
}

/// Whether there are as many values as `shape` holds, none so large that a score could overflow.
pub fn has_shape(values: &[f32], shape: &[usize]) -> bool {
    let size = shape.iter().try_fold(1_usize, |size, &length| size.checked_mul(length));
    size == Some(values.len()) && values.iter().all(|value| value.abs() <= 1e9)
}

/// Whether there is a weight for each member, none negative.
pub fn are_weights(weights: &[f32], members: usize) -> bool {
    has_shape(weights, &[members]) && weights.iter().all(|&weight| weight >= 0.0)
}
