//! From supports to probabilities that mean what they say.

mod kde;
mod temperature;

use std::str::FromStr;

use decifuse_core::{
    Part, PartError, PartReader, PartWriter, Stored, UnknownName, check_count, serde_as_parts,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::kde::Kde;
use self::temperature::Temperature;
use crate::error::{Error, Result};
use crate::{HeldOut, Scores};

/// About this many values are calibrated at a time, so that every pass over them hits the cache.
const BLOCK_VALUES: usize = 4096;

/// The number of classes. The part of a temperature or of densities may follow.
const PART: Part<usize> = Part::new("confidence", 1);

/// A way to estimate how far a decision can be trusted.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Confidence {
    /// One scale on the log supports. It never changes a decision.
    #[default]
    Temperature,
    /// Bayes' rule on two Parzen densities for each class.
    Kde,
    /// The normalised supports themselves.
    Support,
}

impl Confidence {
    const NAMES: &[&str] = <Self as strum::VariantNames>::VARIANTS;

    /// Whether the most probable class is always the one with the most support.
    pub fn keeps_order(self) -> bool {
        match self {
            Self::Temperature | Self::Support => true,
            Self::Kde => false,
        }
    }

    /// Learns from the scores that a model gave to rows it was not fitted on.
    pub fn fit(self, held_out: &Scores<'_>, labels: &[usize]) -> Result<Calibrator> {
        Ok(self.fit_weighted(&HeldOut::new(held_out.view(), labels)?))
    }

    /// [`fit`](Self::fit), on rows that may have weights.
    pub fn fit_weighted(self, rows: &HeldOut<'_>) -> Calibrator {
        let map = match self {
            Self::Temperature => Map::Temperature(Temperature::fit(rows)),
            Self::Kde => Map::Kde(Kde::fit(rows)),
            Self::Support => Map::Support,
        };
        Calibrator { classes: rows.scores().classes(), map }
    }
}

impl FromStr for Confidence {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut all = <Self as strum::VariantArray>::VARIANTS.iter().copied();
        all.find(|kind| kind.to_string() == name)
            .ok_or_else(|| UnknownName::new("confidence", name, Self::NAMES).into())
    }
}

/// A fitted [`Confidence`].
#[derive(Clone, Debug, PartialEq)]
pub struct Calibrator {
    classes: usize,
    map: Map,
}

#[derive(Clone, Debug, PartialEq)]
enum Map {
    Temperature(Temperature),
    Kde(Kde),
    Support,
}

impl Calibrator {
    /// The confidence of each class for each row. Rows are non-negative and sum to one.
    pub fn calibrate(&self, scores: &Scores<'_>) -> Result<Scores<'static>> {
        let mut values = vec![0.0; scores.as_slice().len()];
        self.calibrate_into(scores, &mut values)?;
        Ok(Scores::trusted(values, self.classes))
    }

    /// [`calibrate`](Self::calibrate) into the caller's buffer, allocating nothing.
    pub fn calibrate_into(&self, scores: &Scores<'_>, out: &mut [f32]) -> Result<()> {
        check_count("classes", self.classes, scores.classes())?;
        check_count("output values", scores.as_slice().len(), out.len())?;
        let calibrate = |(supports, out): (&[f32], &mut [f32])| match &self.map {
            Map::Temperature(temperature) => temperature.apply(supports, self.classes, out),
            Map::Kde(kde) => kde.apply(supports, self.classes, out),
            Map::Support => out.copy_from_slice(supports),
        };
        let (supports, block) = (scores.as_slice(), BLOCK_VALUES.next_multiple_of(self.classes));
        if out.len() <= 16 * block {
            supports.chunks(block).zip(out.chunks_mut(block)).for_each(calibrate);
        } else {
            supports.par_chunks(block).zip(out.par_chunks_mut(block)).for_each(calibrate);
        }
        Ok(())
    }

    /// The kind of confidence that this gives.
    pub fn confidence(&self) -> Confidence {
        match self.map {
            Map::Temperature(_) => Confidence::Temperature,
            Map::Kde(_) => Confidence::Kde,
            Map::Support => Confidence::Support,
        }
    }
}

impl Stored for Calibrator {
    fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, self.classes);
        match &self.map {
            Map::Temperature(temperature) => temperature.write(parts),
            Map::Kde(kde) => kde.write(parts),
            Map::Support => {}
        }
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let classes = parts.read(PART)?;
        let map = match parts.next_name() {
            Some("temperature") => Map::Temperature(Temperature::read(parts)?),
            Some("kde") => Map::Kde(Kde::read(parts)?),
            _ => Map::Support,
        };
        Ok(Self { classes, map })
    }
}

serde_as_parts!(Calibrator);
