//! The classes that a training set holds.

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use decifuse_numeric::packed::{LANES, Lanes};

use crate::TrainingSet;
use crate::error::{Error, sound};

const PART: Part<(usize, Vec<usize>)> = Part::new("seen-classes", 1);

/// Lets a learner work with only the classes that have rows, and give the others exactly zero.
#[derive(Clone, Debug)]
pub(crate) struct SeenClasses {
    classes: usize,
    /// In ascending order.
    labels: Vec<usize>,
}

impl SeenClasses {
    /// The classes that have rows, and the position of each row's class among them.
    pub fn of(training: &TrainingSet) -> (Self, Vec<usize>) {
        let mut has_rows = vec![false; training.classes()];
        training.labels().iter().for_each(|&label| has_rows[label] = true);
        let labels: Vec<usize> = (0..has_rows.len()).filter(|&label| has_rows[label]).collect();
        let position = |label: &usize| labels.partition_point(|other| other < label);
        let positions = training.labels().iter().map(position).collect();
        (Self { classes: training.classes(), labels }, positions)
    }

    /// The number of classes, with rows or without.
    pub fn all(&self) -> usize {
        self.classes
    }

    /// The number of first classes that need no score, since only differences between scores matter.
    pub fn unscored(&self) -> usize {
        usize::from(self.count() <= 2)
    }

    /// The number of the others.
    pub fn scored(&self) -> usize {
        self.count() - self.unscored()
    }

    pub fn count(&self) -> usize {
        self.labels.len()
    }

    /// Overwrites up to a panel of rows of `out`, from `first_row` on, given each present class's
    /// probabilities for them.
    pub fn write<'a>(
        &self,
        probabilities: impl Iterator<Item = &'a Lanes>,
        first_row: usize,
        out: &mut [f32],
    ) {
        let end = out.len().min((first_row + LANES) * self.classes);
        let out = &mut out[first_row * self.classes..end];
        if self.count() < self.classes {
            out.fill(0.0);
        }
        for (&label, lanes) in self.labels.iter().zip(probabilities) {
            out[label..]
                .iter_mut()
                .step_by(self.classes)
                .zip(lanes.0)
                .for_each(|(slot, value)| *slot = value);
        }
    }

    /// Overwrites rows of `out`, given each row's probabilities for the classes that have rows.
    pub fn write_rows(&self, probabilities: &[f32], out: &mut [f32]) {
        for (shares, out) in
            probabilities.chunks_exact(self.count()).zip(out.chunks_exact_mut(self.classes))
        {
            out.fill(0.0);
            self.labels.iter().zip(shares).for_each(|(&label, &share)| out[label] = share);
        }
    }

    pub fn write_part(&self, parts: &mut PartWriter) {
        parts.write(PART, (self.classes, self.labels.clone()));
    }

    pub fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        parts.read(PART).map(|(classes, labels)| Self { classes, labels })
    }

    pub fn check(&self, classes: usize) -> Result<(), Error> {
        let in_range = self.labels.last().is_some_and(|&last| last < classes);
        let is_sound =
            self.classes == classes && in_range && self.labels.is_sorted_by(|a, b| a < b);
        sound(is_sound, "a member has the wrong classes")
    }
}
