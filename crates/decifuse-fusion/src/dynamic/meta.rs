//! META-DES: a classifier that predicts, from a member's local record, whether it will be right.
//!
//! Cruz, Sabourin, Cavalcanti and Ren, "META-DES: a dynamic ensemble selection framework using
//! meta-learning", Pattern Recognition 48(5), 2015. As in DESlib, that classifier is multinomial
//! naive Bayes on meta-features counted in whole tenths.

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use rayon::prelude::*;

use super::competence::Competence;
use super::region::Region;
use super::space::{Neighbours, Records, Space, SpaceBody};
use crate::kernel::Block;
use crate::scorer::has_shape;
use crate::{Reference, Result};

/// The profiles, the true supports, the weights and the bias.
type Body = (SpaceBody, Vec<u8>, Vec<f32>, f32);
const PART: Part<Body> = Part::new("meta-des", 1);

/// The number of neighbours among profiles.
const ALIKE: usize = 5;
/// The meta-classifier has a few dozen weights, which this many rows settle.
const MOST_ROWS: usize = 10_000;

#[derive(Clone, Debug)]
pub struct Meta {
    profiles: Space,
    /// `[rows, members]`: the support for the true class, in tenths.
    true_supports: Vec<u8>,
    /// The log-odds of being right are the bias plus the weighted meta-features.
    weights: Vec<f32>,
    bias: f32,
}

impl Meta {
    pub fn fit(records: &Records, reference: &Reference, block: &Block) -> Result<Self> {
        let members = block.members();
        let mut true_supports = vec![0; records.hits.len()];
        for member in 0..members {
            let column = true_supports[member..].iter_mut().step_by(members);
            column.zip(reference.rows_of(member)).for_each(|(to, (row, y))| *to = tenths(row[y]));
        }
        let profiles = Space::new(Competence::Knop, block, ALIKE.min(block.rows - 1))?;
        let mut meta = Self { profiles, true_supports, weights: Vec::new(), bias: 0.0 };

        let sample = reference.sample(MOST_ROWS);
        let parts = sample.par_chunks(512).map(|rows| meta.tally(records, block, rows));
        let parts: Vec<Vec<[u64; 2]>> = parts.collect::<Result<_>>()?;
        // Each count is of wrong members, then right ones, and starts at one, as Laplace's do.
        let total = |at: usize| [0, 1].map(|hit| parts.iter().map(|p| p[at][hit]).sum::<u64>() + 1);
        let mut counts: Vec<_> = (0..=meta.features(records)).map(total).collect();
        let log_odds = |[wrong, right]: [u64; 2]| (right as f64 / wrong as f64).ln();
        meta.bias = counts.pop().map_or(0.0, log_odds) as f32;
        let overall = log_odds([0, 1].map(|hit| counts.iter().map(|count| count[hit]).sum()));
        meta.weights = counts.into_iter().map(|count| (log_odds(count) - overall) as f32).collect();
        Ok(meta)
    }

    /// The reference rows whose profiles are most like those of these rows.
    pub fn alike(&self, block: &Block, rows: &[usize], is_reference: bool) -> Result<Neighbours> {
        self.profiles.nearest(Competence::Knop, block, rows, is_reference)
    }

    /// Keeps the members that are more likely right than wrong.
    pub(super) fn select(
        &self,
        region: &Region,
        alike: &[usize],
        block: &Block,
        row: usize,
        weights: &mut [f32],
    ) {
        weights.fill(self.bias);
        self.describe(region, alike, block, row, |feature, values, unit| {
            let weight = self.weights[feature] * f32::from(unit);
            weights.iter_mut().zip(values).for_each(|(odds, &x)| *odds += weight * f32::from(x));
        });
        weights.iter_mut().for_each(|odds| *odds = f32::from(*odds > 0.0));
    }

    pub fn write(&self, parts: &mut PartWriter) {
        let Self { profiles, true_supports, weights, bias } = self;
        parts.write(PART, (profiles.to_body(), true_supports.clone(), weights.clone(), *bias));
    }

    pub fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let (profiles, true_supports, weights, bias) = parts.read(PART)?;
        Ok(Self { profiles: Space::from_body(profiles)?, true_supports, weights, bias })
    }

    pub fn is_valid(&self, records: &Records) -> bool {
        self.profiles.is_valid(records.labels.len())
            && self.true_supports.len() == records.hits.len()
            && has_shape(&self.weights, &[self.features(records)])
    }

    fn features(&self, records: &Records) -> usize {
        2 * records.space.k + self.profiles.k + 2
    }

    /// Sums each meta-feature over these reference rows' wrong members and right ones, then counts them.
    fn tally(&self, records: &Records, block: &Block, rows: &[usize]) -> Result<Vec<[u64; 2]>> {
        let neighbours = records.space.nearest(Competence::MetaDes, block, rows, true)?;
        let alike = self.alike(block, rows, true)?;
        let features = self.features(records);
        let mut sums = vec![[0; 2]; features + 1];
        for (position, &row) in rows.iter().enumerate() {
            let region = records.region(neighbours.of(position), block);
            let hits = region.hits(row);
            hits.iter().for_each(|&hit| sums[features][usize::from(hit)] += 1);
            self.describe(&region, alike.of(position), block, row, |feature, values, unit| {
                let all: u32 = values.iter().map(|&value| u32::from(value)).sum();
                let right: u32 = values.iter().zip(hits).map(|(x, hit)| u32::from(x * hit)).sum();
                sums[feature][0] += u64::from((all - right) * u32::from(unit));
                sums[feature][1] += u64::from(right * u32::from(unit));
            });
        }
        Ok(sums)
    }

    /// Visits each meta-feature's index, its value for each member, and the tenths in its unit.
    #[inline(always)]
    fn describe(
        &self,
        region: &Region,
        alike: &[usize],
        block: &Block,
        row: usize,
        mut visit: impl FnMut(usize, &[u8], u8),
    ) {
        let (members, k) = (region.members, region.neighbours.len());
        for (rank, &row) in region.neighbours.iter().enumerate() {
            visit(rank, region.hits(row), 10);
            visit(k + rank, &self.true_supports[row * members..][..members], 1);
        }
        for (rank, &row) in alike.iter().enumerate() {
            visit(2 * k + 2 + rank, region.hits(row), 10);
        }
        let mut shares = vec![0.0; members];
        region.count_hits(&mut shares);
        let mut values: Vec<_> =
            shares.iter().map(|right| tenths(right / k.max(1) as f32)).collect();
        visit(2 * k, &values, 1);
        for (member, value) in values.iter_mut().enumerate() {
            let supports = &block.member(member)[row * block.classes..][..block.classes];
            *value = tenths(supports.iter().copied().fold(0.0, f32::max));
        }
        visit(2 * k + 1, &values, 1);
    }
}

fn tenths(share: f32) -> u8 {
    (share * 10.0) as u8
}
