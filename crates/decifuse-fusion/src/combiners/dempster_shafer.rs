//! Dempster-Shafer combination over decision templates.
//!
//! Rogova, "Combining the results of several neural network classifiers", Neural Networks 7(5), 1994.

use std::sync::Arc;

use decifuse_core::{PartReader, PartWriter};
use fearless_simd::Simd;

use super::affine::Affine;
use super::{check_class_tables, templates};
use crate::kernel::decide::Link;
use crate::kernel::rowwise::{self, Rowwise};
use crate::kernel::{Block, Lane};
use crate::scorer::Scorer;
use crate::scorer::{Built, Definition, Loaded};
use crate::{Reference, Result};

pub struct DempsterShafer;

/// Scores the logarithm of the product of the members' beliefs, which cannot underflow.
#[derive(Clone, Debug)]
struct Beliefs(Affine);

impl Rowwise for Beliefs {
    #[inline(always)]
    fn add<S: Simd, V: Lane<S>>(
        &self,
        simd: S,
        member: usize,
        row: &[V],
        totals: &mut [V],
        near: &mut [V],
    ) {
        let (zero, one) = (V::all(simd, 0.0), V::all(simd, 1.0));
        near.fill(zero);
        self.0.add(simd, member, 0, row, near);
        let (mut own, mut sum, mut none) = (zero, zero, one);
        for &support in row {
            own = own + support * support;
        }
        for near in near.iter_mut() {
            *near = one / ((own - *near * 2.0).larger(zero) + 1.0);
            sum = sum + *near;
        }
        let share = one / sum;
        for near in near.iter_mut() {
            *near = *near * share;
            none = none * (one - *near);
        }
        // The belief is n·o / (1 − n·(1 − o)) with o = none / (1 − n). Factors common to all classes
        // are free, and these keep it near one, where its logarithm is most precise.
        let classes = row.len() as f32;
        for near in near.iter_mut() {
            *near = *near * classes / ((one - *near) * (one - *near) + *near * none);
        }
        V::ln_each(simd, near);
        let first = near[0];
        for (total, &belief) in totals.iter_mut().zip(near.iter()) {
            *total = *total + (belief - first);
        }
    }
}

impl Definition for DempsterShafer {
    fn fit(&self, reference: &Reference) -> Result<Built> {
        check_class_tables("dempster-shafer", reference)?;
        Ok(Built::all(Beliefs(templates::nearness(reference))))
    }

    fn read(&self, parts: &mut PartReader) -> Loaded {
        Ok(Arc::new(Beliefs(Affine::read(parts)?)))
    }
}

impl Scorer for Beliefs {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        rowwise::score(self, block, scores);
        Ok(())
    }

    fn link(&self) -> Link {
        Link::Softmax(1.0)
    }

    fn cost(&self, classes: usize) -> usize {
        classes + 30
    }

    fn is_valid(&self, members: usize, classes: usize) -> bool {
        self.0.is_valid(members, classes)
    }

    fn write(&self, parts: &mut PartWriter) {
        self.0.write(parts);
    }
}
