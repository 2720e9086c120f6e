//! Users' own combiners and selectors.

use std::fmt;
use std::sync::Arc;

use decifuse_core::{PartError, PartWriter};
use ndarray::ArrayView2;

use crate::dynamic::weigh_rows;
use crate::kernel::Block;
use crate::scorer::Scorer;
use crate::{Error, Profiles, Result};

/// Turns profiles into a support for each class.
///
/// [`Fuser::from_combiner`](crate::Fuser::from_combiner) wraps one, and [`Fit`](crate::Fit) has an
/// example. It is called on blocks of rows, from several threads.
pub trait Combiner: Send + Sync {
    /// Writes each row's supports over zeros, on any scale. None may be negative.
    fn combine(&self, profiles: &Profiles, supports: &mut [f32]);
}

/// Says how far to trust each member for each sample. The result is the weighted sum.
///
/// [`Fuser::from_selector`](crate::Fuser::from_selector) wraps one. It is called on blocks of rows,
/// from several threads.
pub trait Selector: Send + Sync {
    /// Writes each row's member weights over zeros, on any scale. None may be negative, and a row
    /// left at zero trusts all members equally.
    fn select(&self, profiles: &Profiles, features: Option<ArrayView2<f32>>, weights: &mut [f32]);

    /// Whether to refuse a batch that comes without features.
    fn needs_features(&self) -> bool {
        false
    }
}

#[derive(Clone)]
pub struct Custom {
    name: String,
    code: Code,
}

#[derive(Clone)]
enum Code {
    Combiner(Arc<dyn Combiner>),
    Selector(Arc<dyn Selector>),
}

impl Custom {
    pub fn combiner(name: &str, combiner: Arc<dyn Combiner>) -> Self {
        Self { name: name.into(), code: Code::Combiner(combiner) }
    }

    pub fn selector(name: &str, selector: Arc<dyn Selector>) -> Self {
        Self { name: name.into(), code: Code::Selector(selector) }
    }

    /// Checks the user's output, and scales down any row whose sum could overflow.
    fn accept(&self, block: &Block, out: &mut [f32]) -> Result<()> {
        for (row, values) in (block.first_row..).zip(out.chunks_exact_mut(out.len() / block.rows)) {
            if let Some(&value) = values.iter().find(|value| !(0.0..=f32::MAX).contains(*value)) {
                return Err(Error::CustomOutput { method: self.name.clone(), row, value });
            }
            if values.iter().any(|&value| value > 1e30) {
                values.iter_mut().for_each(|value| *value /= 2.0_f32.powi(32));
            }
        }
        Ok(())
    }
}

impl Scorer for Custom {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        if let Code::Combiner(combiner) = &self.code {
            scores.fill(0.0);
            combiner.combine(&block.to_profiles(), scores);
            return self.accept(block, scores);
        }
        let mut weights = vec![0.0; block.rows * block.members()];
        self.row_weights(block, &mut weights)?;
        weigh_rows(block, &weights, scores);
        Ok(())
    }

    fn needs_features(&self) -> bool {
        matches!(&self.code, Code::Selector(selector) if selector.needs_features())
    }

    fn write(&self, parts: &mut PartWriter) {
        parts.fail(PartError::NotSavable);
    }

    fn cost(&self, _: usize) -> usize {
        16
    }

    fn row_weights(&self, block: &Block, out: &mut [f32]) -> Result<()> {
        out.fill(0.0);
        if self.needs_features() && block.features.is_none() {
            return Err(Error::NeedsFeatures { method: self.name.clone() });
        }
        if let Code::Selector(selector) = &self.code {
            selector.select(&block.to_profiles(), block.features, out);
        }
        self.accept(block, out)?;
        let rows = out.chunks_exact_mut(block.members());
        rows.filter(|row| row.iter().all(|&weight| weight == 0.0)).for_each(|row| row.fill(1.0));
        Ok(())
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}
