//! Boosted trees on dense features, as release 0.1.0 saved them. Nothing fits them now.

use decifuse_core::{Part, PartError, PartReader, PartWriter};

use super::tree::{Tree, Widths, read_trees, write_trees};
use crate::error::sound;
use crate::model::SavedModel;
use crate::softmax::softmax;
use crate::{Error, Model};

#[derive(Clone, Debug)]
pub(crate) struct DenseBoostingModel {
    columns: usize,
    /// Each class's score before any tree.
    start: Vec<f32>,
    trees: Vec<Tree>,
}

impl DenseBoostingModel {
    fn widths(&self) -> Widths {
        Widths { columns: self.columns, classes: self.start.len() }
    }
}

impl Model for DenseBoostingModel {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        out.chunks_exact_mut(self.start.len()).for_each(|row| row.copy_from_slice(&self.start));
        self.trees.iter().for_each(|tree| tree.add_to(rows, out, self.widths()));
        softmax(out, self.start.len());
    }
}

/// The number of features, and each class's first score. The trees follow.
const PART: Part<(usize, Vec<f32>)> = Part::new("boosting", 1);

impl DenseBoostingModel {
    pub(crate) fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let (columns, start) = parts.read(PART)?;
        Ok(Self { columns, start, trees: read_trees(parts)? })
    }
}

impl SavedModel for DenseBoostingModel {
    fn check(&self, columns: usize, classes: usize) -> Result<(), Error> {
        self.widths().check(columns, classes)?;
        sound(self.start.iter().all(|score| score.is_finite()), "a class's score is not finite")?;
        self.trees.iter().try_for_each(|tree| tree.check(self.widths()))
    }

    fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, (self.columns, self.start.clone()));
        write_trees(&self.trees, parts);
    }
}
