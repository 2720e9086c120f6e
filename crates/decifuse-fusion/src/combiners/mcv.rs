//! Modification of confidence values.
//!
//! "Ensemble of Classifiers with Modification of Confidence Values", LNCS 9842,
//! doi:10.1007/978-3-319-45378-1_42.

use std::sync::Arc;

use decifuse_core::PartReader;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::scheme::{Scheme, Thresholds};
use crate::scorer::{Built, Definition, Loaded, are_weights, has_shape};
use crate::{Error, Reference, Result};

/// The parameters of `mcv`.
///
/// Its *decision scheme* is `DS(β) = mean + β · sd` of each member's supports on the reference rows,
/// taken as zero where the member is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mcv {
    /// Which supports enter the scheme.
    pub reading: Reading,
    /// The β of the low threshold and of the high one: 0 and 1.
    pub betas: [f32; 2],
    /// For a support at most the low threshold, between the two, and at least the high one:
    /// 0.75, 1 and 1.25.
    pub multipliers: [f32; 3],
}

/// The values from which a member's thresholds for a class are taken, which the paper leaves open.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Display, VariantArray, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Reading {
    /// Every row's support for its true class, so that all classes share their thresholds.
    #[default]
    Printed,
    /// The supports for the class, in the rows of that class.
    PerClass,
    /// The supports for the class, in every row.
    PerColumn,
    /// The supports for the class, in the rows of that class that the member gets right.
    CorrectOnly,
}

impl Reading {
    /// The four readings.
    pub const ALL: &[Self] = Self::VARIANTS;
}

impl Default for Mcv {
    fn default() -> Self {
        Self { reading: Reading::Printed, betas: [0.0, 1.0], multipliers: [0.75, 1.0, 1.25] }
    }
}

impl Definition for Mcv {
    fn check(&self) -> Result<()> {
        if !has_shape(&self.betas, &[2]) || self.betas[0] > self.betas[1] {
            Err(Error::parameter("betas", "two finite numbers, the lower first", self.betas))
        } else if !are_weights(&self.multipliers, 3) {
            Err(Error::parameter("multipliers", "from 0 to 1e9", self.multipliers))
        } else {
            Ok(())
        }
    }

    fn fit(&self, reference: &Reference) -> Result<Built> {
        let (members, classes) = (reference.profiles().members(), reference.profiles().classes());
        let moments: Vec<_> = (0..members).flat_map(|k| self.moments(reference, k)).collect();
        let [low, high] = self.betas.map(|beta| moments.iter().map(|m| m.bound(beta)).collect());
        Ok(Built::all(Scheme::new(Thresholds {
            classes,
            low,
            high,
            multipliers: self.multipliers,
        })))
    }

    fn read(&self, parts: &mut PartReader) -> Loaded {
        Ok(Arc::new(Scheme::read(parts)?))
    }
}

impl Mcv {
    fn moments(&self, reference: &Reference, member: usize) -> Vec<Moments> {
        let mut moments = vec![Moments::default(); reference.profiles().classes()];
        let rows = reference.rows_of(member).zip(reference.hits(member));
        for (((row, label), hit), weight) in rows.zip(reference.each_weight()) {
            let kept = f32::from(u8::from(hit));
            match self.reading {
                Reading::Printed => moments[0].add(kept * row[label], weight),
                Reading::PerClass => moments[label].add(kept * row[label], weight),
                Reading::PerColumn => {
                    moments.iter_mut().zip(row).for_each(|(m, p)| m.add(kept * p, weight))
                }
                Reading::CorrectOnly if hit => moments[label].add(row[label], weight),
                Reading::CorrectOnly => {}
            }
        }
        match self.reading {
            Reading::Printed => vec![moments[0]; moments.len()],
            _ => moments,
        }
    }
}

/// Sums about the first value, so that equal values have no spread at all.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    first: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f32, weight: f64) {
        if self.count == 0.0 {
            self.first = value.into();
        }
        let gap = f64::from(value) - self.first;
        self.count += weight;
        self.sum += weight * gap;
        self.squares += weight * gap * gap;
    }

    fn bound(&self, beta: f32) -> f32 {
        let gap = self.sum / self.count.max(f64::MIN_POSITIVE);
        let variance = (self.squares - self.sum * gap).max(0.0) / (self.count - 1.0).max(1.0);
        (self.first + gap + f64::from(beta) * variance.sqrt()) as f32
    }
}
