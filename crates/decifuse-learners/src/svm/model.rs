//! Fitted machines, as they are saved and as they are laid out to predict.

use std::ops::Range;

use decifuse_numeric::packed::{LANES, Lanes, PackedRows};
use decifuse_numeric::pick;
use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize, Serializer};

use super::coupling::{Coupler, pairs};
use super::kernel::{KernelFunction, MAX_DEGREE};
use super::platt::Sigmoid;
use crate::built_in::SavedModel;
use crate::error::sound;
use crate::seen_classes::SeenClasses;
use crate::{Error, Model};

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Parts")]
pub(crate) struct SvmModel {
    parts: Parts,
    /// The support vectors, with each class starting a new panel. The linear kernel has none.
    support: PackedRows,
    /// Each class's panels.
    spans: Vec<Range<usize>>,
    /// For each member, its multipliers for the panels of both classes, pair after pair.
    multipliers: Vec<Vec<Lanes>>,
}

/// What is saved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Parts {
    pub columns: usize,
    pub present: SeenClasses,
    pub kernel: KernelFunction,
    /// How many support vectors each class has; empty under the linear kernel.
    pub support_counts: Vec<usize>,
    /// Their features, class after class.
    pub support_rows: Vec<f32>,
    pub machines: Vec<Machine>,
}

/// One member.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Machine {
    /// Pair after pair: a weight for each feature under the linear kernel, and otherwise a
    /// multiplier for each support vector of the two classes.
    pub coefficients: Vec<f32>,
    /// For each pair, the log odds of its first class given the sum that those weigh.
    pub sigmoids: Vec<Sigmoid>,
}

impl Model for SvmModel {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        let Parts { columns, present, kernel, machines, .. } = &self.parts;
        let mut kernels =
            vec![Lanes::default(); LANES.min(rows.len() / columns) * self.support.count()];
        let mut sums = vec![Lanes::default(); machines[0].sigmoids.len()];
        let mut coupler = Coupler::new(present.count());
        let each = out.len() / machines.len();
        for (first_row, rows) in (0..).step_by(LANES).zip(rows.chunks(LANES * columns)) {
            kernel.evaluate(&self.support, rows, 0..self.support.count(), &mut kernels);
            for (member, out) in out.chunks_exact_mut(each).enumerate() {
                if *kernel == KernelFunction::Linear {
                    let panel = PackedRows::new(*columns, rows.chunks_exact(*columns));
                    panel.dots(&machines[member].coefficients, 0..1, &mut sums);
                } else {
                    let count = rows.len() / columns;
                    dispatch!(level(), simd => self.weigh(simd, member, &kernels, count, &mut sums));
                }
                present.write(
                    coupler.couple(&machines[member].sigmoids, &sums).iter(),
                    first_row,
                    out,
                );
            }
        }
    }

    fn members(&self) -> usize {
        self.parts.machines.len()
    }
}

impl SvmModel {
    /// Writes each pair's weighted sum of the kernel values of `count` rows, a row in each lane.
    #[simd]
    fn weigh<S: Simd>(
        &self,
        simd: S,
        member: usize,
        kernels: &[Lanes],
        count: usize,
        out: &mut [Lanes],
    ) {
        let mut rest = &self.multipliers[member][..];
        for ((a, b), out) in pairs(self.spans.len()).zip(out) {
            let (first, second);
            (first, rest) = rest.split_at(self.spans[a].len());
            (second, rest) = rest.split_at(self.spans[b].len());
            // Four rows share each load of the multipliers; past the last row, it is repeated.
            for (row, out) in (0..count).step_by(4).zip(out.0.chunks_exact_mut(4)) {
                let mut sums = [f32x16::splat(simd, 0.0); 4];
                for (start, multipliers) in
                    [(self.spans[a].start, first), (self.spans[b].start, second)]
                {
                    let of = |row: usize| {
                        &kernels[row.min(count - 1) * self.support.count() + start..]
                            [..multipliers.len()]
                    };
                    let rows = [of(row), of(row + 1), of(row + 2), of(row + 3)];
                    for (at, multiplier) in multipliers.iter().enumerate() {
                        for (sum, kernels) in sums.iter_mut().zip(rows) {
                            *sum = kernels[at].load(simd).mul_add(multiplier.load(simd), *sum);
                        }
                    }
                }
                for (out, sum) in out.iter_mut().zip(sums) {
                    *out = sum.reduce_sum();
                }
            }
        }
    }
}

impl SavedModel for SvmModel {
    fn check(&self, columns: usize, classes: usize) -> Result<(), Error> {
        sound(self.parts.columns == columns, "an SVM has the wrong features")?;
        self.parts.present.check(classes)
    }

    /// The support vectors all stay, as dropping some would change the order of the sums.
    fn narrow(&mut self, members: &[usize]) {
        self.parts.machines = pick(&self.parts.machines, members);
        self.multipliers = pick(&self.multipliers, members);
    }
}

impl Serialize for SvmModel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.parts.serialize(serializer)
    }
}

impl TryFrom<Parts> for SvmModel {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self, Error> {
        parts.check()?;
        let Parts { columns, support_counts, .. } = &parts;
        let mut rows = parts.support_rows.chunks_exact(*columns);
        let (mut padded, mut spans) = (Vec::new(), Vec::new());
        for &count in support_counts {
            let start = padded.len() / LANES;
            padded.extend(rows.by_ref().take(count));
            padded.resize(padded.len().next_multiple_of(LANES), &[][..]);
            spans.push(start..padded.len() / LANES);
        }
        let support = PackedRows::new(*columns, padded.into_iter());
        let lay_out = |machine: &Machine| {
            let mut coefficients = machine.coefficients.iter().copied();
            let counts =
                pairs(spans.len()).flat_map(|(a, b)| [support_counts[a], support_counts[b]]);
            counts.flat_map(|count| Lanes::pack(coefficients.by_ref().take(count))).collect()
        };
        let multipliers = parts.machines.iter().map(lay_out).collect();
        Ok(Self { parts, support, spans, multipliers })
    }
}

impl Parts {
    fn check(&self) -> Result<(), Error> {
        let classes = self.present.count() as u128;
        let pairs = classes * classes.saturating_sub(1) / 2;
        let vectors: u128 = self.support_counts.iter().map(|&count| count as u128).sum();
        let (counts, coefficients) = match self.kernel {
            KernelFunction::Linear => (0, pairs.checked_mul(self.columns as u128)),
            _ => (classes, vectors.checked_mul(classes.saturating_sub(1))),
        };
        let has_support = self.columns > 0
            && self.support_counts.len() as u128 == counts
            && vectors.checked_mul(self.columns as u128) == Some(self.support_rows.len() as u128);
        sound(has_support, "an SVM has the wrong support vectors")?;
        let is_whole = |machine: &Machine| {
            machine.sigmoids.len() as u128 == pairs
                && Some(machine.coefficients.len() as u128) == coefficients
        };
        sound(
            !self.machines.is_empty() && self.machines.iter().all(is_whole),
            "an SVM has the wrong coefficients",
        )?;
        let is_steep =
            matches!(self.kernel, KernelFunction::Polynomial { degree, .. } if degree > MAX_DEGREE);
        sound(!is_steep, "an SVM's degree is too high")
    }
}
