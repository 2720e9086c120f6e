//! Every fold's network as one model, whose scores are the mean of theirs.

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use decifuse_numeric::packed::{LANES, Lanes};
use decifuse_numeric::simd::level;
use fearless_simd::dispatch;
use serde::{Deserialize, Serialize};

use super::MOST_UNITS;
use super::inputs::{Embedding, Inputs};
use super::layers::{Activations, Sizes, TILE};
use crate::curve::Knots;
use crate::error::sound;
use crate::model::SavedModel;
use crate::seen_classes::SeenClasses;
use crate::softmax::softmax;
use crate::sparse::Sparse;
use crate::{Error, Model};

const BATCH: usize = 256;
/// A bound on a weight that keeps every score finite.
const MAX_WEIGHT: f32 = 1e6;

#[derive(Clone, Debug)]
pub(crate) struct NetworkModel {
    pub(super) inputs: Inputs,
    pub(super) sizes: Sizes,
    /// Each one's weights.
    pub(super) folds: Vec<Vec<Lanes>>,
    pub(super) seen: SeenClasses,
}

impl Model for NetworkModel {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        let (columns, classes) = (self.inputs.0.len(), self.sizes.classes);
        let (mut batch, mut activations) = (Sparse::default(), Activations::default());
        for (rows, out) in rows.chunks(BATCH * columns).zip(out.chunks_mut(BATCH * self.seen.all()))
        {
            batch.clear();
            self.inputs
                .places(rows)
                .chunks_exact(columns)
                .for_each(|row| self.inputs.push(row, &mut batch));
            let mut means = vec![0.0; batch.rows() * classes];
            for weights in &self.folds {
                dispatch!(level(), simd => activations.forward(simd, self.sizes, weights, &batch, None));
                for (means, scores) in
                    means.chunks_exact_mut(classes).zip(activations.scores(self.sizes))
                {
                    means
                        .iter_mut()
                        .zip(scores)
                        .for_each(|(mean, score)| *mean += score / self.folds.len() as f32);
                }
            }
            softmax(&mut means, classes);
            self.seen.write_rows(&means, out);
        }
    }
}

/// The seen classes follow.
const PART: Part<Body> = Part::new("network", 1);

#[derive(Serialize, Deserialize)]
struct Body {
    embeddings: Vec<EmbeddingBody>,
    units: usize,
    folds: Vec<Vec<f32>>,
}

#[derive(Serialize, Deserialize)]
enum EmbeddingBody {
    Knots(Vec<f32>),
    Codes(Vec<u32>),
}

impl NetworkModel {
    pub(crate) fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let (Body { embeddings, units, folds }, seen) =
            (parts.read(PART)?, SeenClasses::read(parts)?);
        let embedding = |body| match body {
            EmbeddingBody::Knots(knots) => Embedding::Number(Knots(knots)),
            EmbeddingBody::Codes(codes) => Embedding::Category(codes),
        };
        let inputs = Inputs(embeddings.into_iter().map(embedding).collect());
        let sizes = Sizes { slots: inputs.slots(), hidden: units / LANES, classes: seen.count() };
        Ok(Self {
            inputs,
            sizes,
            folds: folds.into_iter().map(|it| Lanes::pack(it.into_iter())).collect(),
            seen,
        })
    }
}

impl SavedModel for NetworkModel {
    fn check(&self, columns: usize, classes: usize) -> Result<(), Error> {
        self.seen.check(classes)?;
        let is_sound = |embedding: &Embedding| !matches!(embedding, Embedding::Number(knots) if !knots.is_sound());
        let is_whole = |weights: &Vec<Lanes>| {
            weights.len() == self.sizes.vectors()
                && Lanes::flat(weights).iter().all(|it| it.abs() <= MAX_WEIGHT)
        };
        let is_sound = self.inputs.0.len() == columns
            && self.inputs.0.iter().all(is_sound)
            && (1..=MOST_UNITS / LANES).contains(&self.sizes.hidden)
            && self.sizes.hidden.is_multiple_of(TILE)
            && !self.folds.is_empty()
            && self.folds.iter().all(is_whole);
        sound(is_sound, "a network has the wrong weights")
    }

    fn write(&self, parts: &mut PartWriter) {
        let embedding = |embedding| match embedding {
            Embedding::Number(knots) => EmbeddingBody::Knots(knots.0),
            Embedding::Category(codes) => EmbeddingBody::Codes(codes),
        };
        let body = Body {
            embeddings: self.inputs.0.iter().cloned().map(embedding).collect(),
            units: self.sizes.hidden * LANES,
            folds: self.folds.iter().map(|weights| Lanes::flat(weights).to_vec()).collect(),
        };
        parts.write(PART, body);
        self.seen.write_part(parts);
    }
}
