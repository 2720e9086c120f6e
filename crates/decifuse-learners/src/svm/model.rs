//! Fitted machines, as they are saved and as they are laid out to predict.

use std::ops::Range;

use decifuse_numeric::panels::{LANES, Lanes, Panels};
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
use crate::present::Present;
use crate::training::pick;
use crate::{Error, Model};

/// A margin is a weighted sum of terms: the row's features under the linear kernel, and otherwise
/// its kernel with each support vector of the pair's two classes.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Parts")]
pub(crate) struct SvmModel {
    parts: Parts,
    /// The support vectors, with each class starting a new panel.
    support: Panels,
    /// The number of lanes that all the terms fill.
    terms: usize,
    /// For each pair, the lanes of its terms.
    spans: Vec<[Range<usize>; 2]>,
    /// For each member, the weights of those lanes, pair after pair.
    weights: Vec<Vec<Lanes>>,
}

/// What is saved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Parts {
    pub columns: usize,
    pub present: Present,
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
    /// The weights of each pair's terms, pair after pair.
    pub coefficients: Vec<f32>,
    /// For each pair, the log odds of its first class given that weighted sum.
    pub sigmoids: Vec<Sigmoid>,
}

impl Model for SvmModel {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        let Parts { columns, present, machines, .. } = &self.parts;
        let mut terms = vec![Lanes::default(); LANES.min(rows.len() / columns) * self.terms];
        let mut log_odds = vec![Lanes::default(); self.spans.len()];
        let mut coupler = Coupler::new(present.count());
        let each = out.len() / machines.len();
        for (first_row, rows) in (0..).step_by(LANES).zip(rows.chunks(LANES * columns)) {
            self.write_terms(rows, &mut terms);
            for (member, out) in out.chunks_exact_mut(each).enumerate() {
                let count = rows.len() / columns;
                dispatch!(level(), simd => self.weigh(simd, member, &terms, count, &mut log_odds));
                present.write(coupler.couple(&log_odds).iter(), first_row, out);
            }
        }
    }

    fn members(&self) -> usize {
        self.parts.machines.len()
    }
}

impl SvmModel {
    fn write_terms(&self, rows: &[f32], terms: &mut [Lanes]) {
        let Parts { columns, kernel, .. } = self.parts;
        if kernel == KernelFunction::Linear {
            for (row, terms) in rows.chunks_exact(columns).zip(terms.chunks_exact_mut(self.terms)) {
                Lanes::flat_mut(terms)[..columns].copy_from_slice(row);
            }
        } else {
            kernel.evaluate(&self.support, rows, 0..self.terms, terms);
        }
    }

    /// Writes each pair's log odds for `count` rows, a row in each lane.
    #[simd]
    fn weigh<S: Simd>(
        &self,
        simd: S,
        member: usize,
        terms: &[Lanes],
        count: usize,
        log_odds: &mut [Lanes],
    ) {
        let sigmoids = &self.parts.machines[member].sigmoids;
        let mut rest = &self.weights[member][..];
        for ((spans, sigmoid), log_odds) in self.spans.iter().zip(sigmoids).zip(log_odds) {
            let (first, second);
            (first, rest) = rest.split_at(spans[0].len());
            (second, rest) = rest.split_at(spans[1].len());
            // Four rows share each load of the weights; past the last row, it is repeated.
            for (row, margins) in (0..count).step_by(4).zip(log_odds.0.chunks_exact_mut(4)) {
                let mut sums = [f32x16::splat(simd, 0.0); 4];
                for (span, weights) in spans.iter().zip([first, second]) {
                    let of = |row: usize| {
                        &terms[row.min(count - 1) * self.terms + span.start..][..weights.len()]
                    };
                    let rows = [of(row), of(row + 1), of(row + 2), of(row + 3)];
                    for (at, weight) in weights.iter().enumerate() {
                        for (sum, terms) in sums.iter_mut().zip(rows) {
                            *sum = terms[at].load(simd).mul_add(weight.load(simd), *sum);
                        }
                    }
                }
                for (margin, sum) in margins.iter_mut().zip(sums) {
                    *margin = sum.reduce_sum();
                }
            }
            log_odds.store(log_odds.load(simd).mul_add(sigmoid.slope, sigmoid.intercept));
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
        self.weights = pick(&self.weights, members);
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
        let (mut padded, mut class_spans) = (Vec::new(), Vec::new());
        for &count in support_counts {
            let start = padded.len() / LANES;
            padded.extend(rows.by_ref().take(count));
            padded.resize(padded.len().next_multiple_of(LANES), &[][..]);
            class_spans.push(start..padded.len() / LANES);
        }
        let support = Panels::new(*columns, padded.into_iter());

        let is_linear = parts.kernel == KernelFunction::Linear;
        let terms = if is_linear { columns.div_ceil(LANES) } else { support.count() };
        let (spans, lengths): (Vec<_>, Vec<_>) = pairs(parts.present.count())
            .map(|(a, b)| match is_linear {
                true => ([0..terms, 0..0], [*columns, 0]),
                false => (
                    [a, b].map(|class| class_spans[class].clone()),
                    [support_counts[a], support_counts[b]],
                ),
            })
            .unzip();
        let lay_out = |machine: &Machine| {
            let mut coefficients = machine.coefficients.iter().copied();
            lengths
                .iter()
                .flatten()
                .flat_map(|&length| Lanes::pack(coefficients.by_ref().take(length)))
                .collect()
        };
        let weights = parts.machines.iter().map(lay_out).collect();
        Ok(Self { parts, support, terms, spans, weights })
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
