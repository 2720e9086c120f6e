//! Decision templates.
//!
//! Kuncheva, Bezdek and Duin, "Decision templates for multiple classifier fusion: an experimental
//! comparison", Pattern Recognition 34(2), 2001.

use std::sync::Arc;

use decifuse_core::{Part, PartReader, PartWriter};

use super::affine::{Affine, Leads};
use super::check_class_tables;
use crate::kernel::decide::{self, Link};
use crate::kernel::{Block, rowwise};
use crate::scorer::Scorer;
use crate::scorer::{Built, Definition, Loaded};
use crate::{Reference, Result};

/// The scale. The templates follow in a part of their own.
const PART: Part<f32> = Part::new("templates", 1);

pub struct Templates;

/// The scale is one number, which this many scores settle.
const MOST_SCORES: usize = 1 << 16;

#[derive(Clone, Debug)]
struct Distances {
    nearness: Leads,
    scale: f32,
}

/// Scores a row `p` by `p · t − |t|² / 2` for each class's mean row `t`, which is half of `|p|²`
/// less the squared distance. A class with no rows has the ideal template: all its support.
pub fn nearness(reference: &Reference) -> Affine {
    let (members, classes) = (reference.profiles().members(), reference.profiles().classes());
    let sizes = reference.class_sizes();
    let mut weights = Vec::with_capacity(members * classes * classes);
    for member in 0..members {
        let mut sums = vec![0.0; classes * classes];
        for ((row, label), weight) in reference.rows_of(member).zip(reference.each_weight()) {
            sums[label * classes..]
                .iter_mut()
                .zip(row)
                .for_each(|(sum, &p)| *sum += weight * f64::from(p));
        }
        for (class, (sums, &size)) in sums.chunks_exact_mut(classes).zip(&sizes).enumerate() {
            sums[class] += f64::from(size == 0.0);
            weights
                .extend(sums.iter().map(|sum| (sum / if size > 0.0 { size } else { 1.0 }) as f32));
        }
    }
    let offsets = weights.chunks_exact(classes).map(|template| -square(template) / 2.0).collect();
    Affine { weights, offsets }
}

fn square(row: &[f32]) -> f32 {
    row.iter().map(|value| value * value).sum()
}

/// Bisects on the slope of the log loss, which is convex in the scale. The targets are smoothed as
/// Platt's are, so that rows that are all right do not make the scale infinite.
fn likeliest_scale(scores: &[f32], labels: &[usize]) -> f32 {
    let classes = scores.len() / labels.len();
    let doubt = 1.0 / (labels.len() as f64 + 1.0);
    let target = |(row, &label): (&[f32], &usize)| {
        let mean = row.iter().map(|&score| f64::from(score)).sum::<f64>() / classes as f64;
        (1.0 - doubt) * f64::from(row[label]) + doubt * mean
    };
    // Measuring from each row's best keeps rounding in the probabilities out of the slope.
    let mut scores = scores.to_vec();
    for row in scores.chunks_exact_mut(classes) {
        let top = row.iter().copied().fold(f32::MIN, f32::max);
        row.iter_mut().for_each(|score| *score -= top);
    }
    let observed: f64 = scores.chunks_exact(classes).zip(labels).map(target).sum();
    let (mut low, mut high, mut probabilities) = (1e-3_f32, 1e6_f32, scores.clone());
    for _ in 0..12 {
        let scale = (low * high).sqrt();
        probabilities.copy_from_slice(&scores);
        decide::normalise(Link::Softmax(scale), &mut probabilities, classes);
        let expected: f64 = probabilities.iter().zip(&scores).map(|(p, s)| f64::from(p * s)).sum();
        *if expected < observed { &mut low } else { &mut high } = scale;
    }
    (low * high).sqrt()
}

impl Definition for Templates {
    fn fit(&self, reference: &Reference) -> Result<Built> {
        check_class_tables("templates", reference)?;
        let profiles = reference.profiles();
        let nearness = Leads::new(nearness(reference), profiles.classes());
        let sample = reference.sample(MOST_SCORES / profiles.classes());
        let sample = decifuse_numeric::pick(&reference.resampled(), &sample);
        let labels: Vec<_> = sample.iter().map(|&row| reference.labels()[row]).collect();
        let (sample, used) =
            (profiles.select_rows(&sample)?, Vec::from_iter(0..profiles.members()));
        let mut scores = vec![0.0; labels.len() * profiles.classes()];
        rowwise::score(&nearness, &Block::new(&sample, &used, 0..labels.len(), None), &mut scores);
        Ok(Built::all(Distances { nearness, scale: likeliest_scale(&scores, &labels) }))
    }

    fn read(&self, parts: &mut PartReader) -> Loaded {
        Ok(Arc::new(Distances { scale: parts.read(PART)?, nearness: Leads(Affine::read(parts)?) }))
    }
}

impl Scorer for Distances {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        rowwise::score(&self.nearness, block, scores);
        Ok(())
    }

    /// Writes one less the mean squared difference from each template.
    fn plain_supports(&self, block: &Block, out: &mut [f32]) -> bool {
        rowwise::score(&self.nearness, block, out);
        let (members, classes) = (block.members(), block.classes);
        for (row, scores) in out.chunks_exact_mut(classes).enumerate() {
            let distance = |member: usize| {
                let first_template = &self.nearness.0.weights[member * classes * classes..];
                let supports = block.member(member)[row * classes..][..classes].iter();
                supports.zip(first_template).map(|(p, t)| (p - t) * (p - t)).sum::<f32>()
            };
            let from_first: f32 = (0..members).map(distance).sum();
            for score in scores {
                *score = (1.0 - (from_first - 2.0 * *score) / (members * classes) as f32).max(0.0);
            }
        }
        true
    }

    fn link(&self) -> Link {
        Link::Softmax(self.scale)
    }

    fn cost(&self, classes: usize) -> usize {
        classes
    }

    fn is_valid(&self, members: usize, classes: usize) -> bool {
        self.nearness.0.is_valid(members, classes) && (1e-9..=1e9).contains(&self.scale)
    }

    fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, self.scale);
        self.nearness.0.write(parts);
    }
}
