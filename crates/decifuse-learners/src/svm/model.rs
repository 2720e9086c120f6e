//! Fitted machines, as they are saved and as they are laid out to predict.

use std::ops::Range;
use std::sync::Arc;

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use decifuse_numeric::packed::{LANES, Lanes, PackedRows};
use decifuse_numeric::pick;
use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};

use super::coupling::{Coupler, pairs};
use super::kernel::{KernelFunction, MAX_DEGREE};
use super::platt::Sigmoid;
use crate::error::sound;
use crate::model::SavedModel;
use crate::seen_classes::SeenClasses;
use crate::{Error, Model};

#[derive(Clone, Debug)]
pub(crate) struct SvmModel {
    plain: Machines,
    /// The support vectors, with each class starting a new panel. The linear kernel has none.
    support: PackedRows,
    /// Each class's panels.
    spans: Vec<Range<usize>>,
    /// For each member, its multipliers for the panels of both classes, pair after pair.
    multipliers: Vec<Vec<Lanes>>,
}

/// The machines before they are laid out.
#[derive(Clone, Debug)]
pub(super) struct Machines {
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
#[derive(Clone, Debug)]
pub(super) struct Machine {
    /// Pair after pair: a weight for each feature under the linear kernel, and otherwise a
    /// multiplier for each support vector of the two classes.
    pub coefficients: Vec<f32>,
    /// For each pair, the log odds of its first class given the sum that those weigh.
    pub sigmoids: Vec<Sigmoid>,
}

impl Model for SvmModel {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        let Machines { columns, present, kernel, machines, .. } = &self.plain;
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
        self.plain.machines.len()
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

const PART: Part<Body> = Part::new("svm", 1);

#[derive(Serialize, Deserialize)]
struct Body {
    columns: usize,
    /// Unless the kernel is linear: γ, and for a polynomial its offset and degree.
    kernel: Option<(f32, Option<(f32, u32)>)>,
    support_counts: Vec<usize>,
    support_rows: Vec<f32>,
    /// Each machine's coefficients, and each of its sigmoids' slope and intercept.
    machines: Vec<(Vec<f32>, Vec<[f32; 2]>)>,
}

impl SvmModel {
    pub(crate) fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let Body { columns, kernel, support_counts, support_rows, machines } = parts.read(PART)?;
        let kernel = match kernel {
            None => KernelFunction::Linear,
            Some((gamma, None)) => KernelFunction::Rbf { gamma },
            Some((gamma, Some((offset, degree)))) => {
                KernelFunction::Polynomial { gamma, offset, degree }
            }
        };
        let sigmoid = |[slope, intercept]: [f32; 2]| Sigmoid { slope, intercept };
        let machine = |(coefficients, lines): (_, Vec<_>)| Machine {
            coefficients,
            sigmoids: lines.into_iter().map(sigmoid).collect(),
        };
        let (machines, present) =
            (machines.into_iter().map(machine).collect(), SeenClasses::read(parts)?);
        let plain = Machines { columns, present, kernel, support_counts, support_rows, machines };
        plain.try_into().map_err(PartError::damaged)
    }
}

impl SavedModel for SvmModel {
    fn check(&self, columns: usize, classes: usize) -> Result<(), Error> {
        sound(self.plain.columns == columns, "an SVM has the wrong features")?;
        self.plain.present.check(classes)
    }

    /// The support vectors all stay, as dropping some would change the order of the sums.
    fn narrowed(&self, members: &[usize]) -> Option<Arc<dyn SavedModel>> {
        let mut narrowed = self.clone();
        narrowed.plain.machines = pick(&self.plain.machines, members);
        narrowed.multipliers = pick(&self.multipliers, members);
        Some(Arc::new(narrowed))
    }

    fn write(&self, parts: &mut PartWriter) {
        let Machines { columns, present, kernel, support_counts, support_rows, machines } =
            self.plain.clone();
        let kernel = match kernel {
            KernelFunction::Linear => None,
            KernelFunction::Rbf { gamma } => Some((gamma, None)),
            KernelFunction::Polynomial { gamma, offset, degree } => {
                Some((gamma, Some((offset, degree))))
            }
        };
        let line = |sigmoid: &Sigmoid| [sigmoid.slope, sigmoid.intercept];
        let body = |it: Machine| (it.coefficients, it.sigmoids.iter().map(line).collect());
        let machines = machines.into_iter().map(body).collect();
        parts.write(PART, Body { columns, kernel, support_counts, support_rows, machines });
        present.write_part(parts);
    }
}

impl TryFrom<Machines> for SvmModel {
    type Error = Error;

    fn try_from(plain: Machines) -> Result<Self, Error> {
        plain.check()?;
        let Machines { columns, support_counts, .. } = &plain;
        let mut rows = plain.support_rows.chunks_exact(*columns);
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
        let multipliers = plain.machines.iter().map(lay_out).collect();
        Ok(Self { plain, support, spans, multipliers })
    }
}

impl Machines {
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
