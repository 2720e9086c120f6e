//! The most accurate member alone: the baseline that fusion has to beat.

use decifuse_core::PartReader;

use super::simple::Sum;
use crate::scorer::{Built, Definition, Fixed, Loaded};
use crate::{Reference, Result, Selection};

pub struct SingleBest;

impl Definition for SingleBest {
    fn fit(&self, reference: &Reference) -> Result<Built> {
        Ok(Built::some(Selection::Accuracy.select(reference, 1)?, Sum))
    }

    fn read(&self, parts: &mut PartReader) -> Loaded {
        Fixed(Sum).read(parts)
    }
}
