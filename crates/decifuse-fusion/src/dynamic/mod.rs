//! Dynamic selection: trusting the members that do well on a sample's nearest reference rows.
//!
//! Cruz, Sabourin and Cavalcanti, "Dynamic classifier selection: recent advances and perspectives",
//! Information Fusion 41, 2018, survey these methods. The details are as in their DESlib.

mod competence;
mod meta;
mod region;
mod space;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use competence::Competence;
use decifuse_core::{Part, PartReader, PartWriter};
use meta::Meta;
use space::{Records, Space, SpaceBody};

use crate::kernel::{Block, Scratch};
use crate::scorer::Scorer;
use crate::scorer::{Built, Definition, Loaded};
use crate::{Error, Reference, Result};

/// Whether voting is hard, the reference rows, their labels, and the members' hits on them.
type Body = (bool, SpaceBody, Vec<usize>, Vec<u8>);
const PART: Part<Body> = Part::new("selector", 1);

/// The parameters of a dynamic selector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dynamic {
    /// The number of neighbours, 7 by default. With fewer reference rows, all are neighbours.
    pub k: usize,
    /// How the selected members are fused.
    pub voting: Voting,
}

/// What a selected member contributes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Voting {
    /// Its probabilities.
    #[default]
    Soft,
    /// A vote for its label.
    Hard,
}

impl Default for Dynamic {
    fn default() -> Self {
        Self { k: 7, voting: Voting::Soft }
    }
}

/// A selector with its parameters.
pub struct Selecting(pub Competence, pub Dynamic);

/// A fitted dynamic selector.
#[derive(Debug)]
struct Local {
    competence: Competence,
    voting: Voting,
    records: Records,
    meta: Option<Meta>,
}

impl Local {
    /// Writes each row's member weights. Where all members agree there is nothing to select.
    fn select(&self, block: &Block, decisions: &[usize], weights: &mut [f32]) -> Result<()> {
        let members = block.members();
        let mut is_disputed = vec![false; block.rows];
        for others in decisions.chunks_exact(block.rows) {
            for ((disputed, first), other) in is_disputed.iter_mut().zip(decisions).zip(others) {
                *disputed |= first != other;
            }
        }
        let disputed: Vec<_> = (0..block.rows).filter(|&row| is_disputed[row]).collect();
        let neighbours = self.records.space.nearest(self.competence, block, &disputed, false)?;
        let alike =
            self.meta.as_ref().map(|meta| meta.alike(block, &disputed, false)).transpose()?;
        weights.fill(1.0);
        for (position, &row) in disputed.iter().enumerate() {
            let region = self.records.region(neighbours.of(position), block);
            let weights = &mut weights[row * members..][..members];
            match self.meta.as_ref().zip(alike.as_ref()) {
                Some((meta, alike)) => {
                    meta.select(&region, alike.of(position), block, row, weights)
                }
                None => {
                    self.competence.select(&region, |k| decisions[k * block.rows + row], weights)
                }
            }
            if weights.iter().all(|&weight| weight == 0.0) {
                weights.fill(1.0);
            }
        }
        Ok(())
    }
}

impl Definition for Selecting {
    fn check(&self) -> Result<()> {
        if self.1.k == 0 { Err(Error::parameter("k", "at least 1", 0)) } else { Ok(()) }
    }

    fn needs_features(&self) -> bool {
        self.0.needs_features()
    }

    fn fit(&self, reference: &Reference) -> Result<Built> {
        let Self(competence, dynamic) = *self;
        if reference.weights().is_some() {
            let mut rows = reference.resampled();
            // META-DES would learn from each row's own copies.
            rows.dedup_by(|a, b| a == b && competence == Competence::MetaDes);
            let (profiles, labels) = (
                reference.profiles().select_rows(&rows)?,
                decifuse_numeric::pick(reference.labels(), &rows),
            );
            let features =
                reference.features().map(|features| features.select(ndarray::Axis(0), &rows));
            let resampled = Reference::new(&profiles, &labels)?.with_seed(reference.seed());
            return self.fit(&resampled.with_features(features.as_ref().map(|it| it.view()))?);
        }
        let (members, rows) = (reference.profiles().members(), reference.labels().len());
        let mut hits = vec![0; rows * members];
        for member in 0..members {
            let column = hits[member..].iter_mut().step_by(members);
            column.zip(reference.hits(member)).for_each(|(cell, hit)| *cell = hit.into());
        }
        let everyone = Vec::from_iter(0..members);
        let features = reference.features().map(|features| features.reborrow());
        let block = Block::new(reference.profiles(), &everyone, 0..rows, features);
        // META-DES learns from the reference rows themselves, none of which is its own neighbour.
        let is_meta = competence == Competence::MetaDes;
        let k = dynamic.k.min(rows - usize::from(is_meta));
        let space = Space::new(competence, &block, k)?;
        let records = Records { space, labels: reference.labels().to_vec(), hits };
        let meta = is_meta.then(|| Meta::fit(&records, reference, &block)).transpose()?;
        Ok(Built::all(Local { competence, voting: dynamic.voting, records, meta }))
    }

    fn read(&self, parts: &mut PartReader) -> Loaded {
        let (is_hard, space, labels, hits) = parts.read(PART)?;
        Ok(Arc::new(Local {
            competence: self.0,
            voting: if is_hard { Voting::Hard } else { Voting::Soft },
            records: Records { space: Space::from_body(space)?, labels, hits },
            meta: (self.0 == Competence::MetaDes).then(|| Meta::read(parts)).transpose()?,
        }))
    }
}

impl Scorer for Local {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        let (mut decisions, mut weights) =
            (Scratch::new(), vec![0.0; block.rows * block.members()]);
        block.decisions(&mut decisions);
        self.select(block, &decisions, &mut weights)?;
        if self.voting == Voting::Soft {
            weigh_rows(block, &weights, scores);
            return Ok(());
        }
        scores.fill(0.0);
        for (row, weights) in weights.chunks_exact(block.members()).enumerate() {
            for (member, weight) in weights.iter().enumerate() {
                scores[row * block.classes + decisions[member * block.rows + row]] += weight;
            }
        }
        Ok(())
    }

    fn cost(&self, _: usize) -> usize {
        self.records.labels.len()
    }

    fn row_weights(&self, block: &Block, out: &mut [f32]) -> Result<()> {
        let mut decisions = Scratch::new();
        block.decisions(&mut decisions);
        self.select(block, &decisions, out)
    }

    fn needs_features(&self) -> bool {
        self.competence.needs_features()
    }

    fn is_valid(&self, members: usize, classes: usize) -> bool {
        let rows = self.records.labels.len();
        self.records.space.is_valid(rows)
            && self.records.hits.len() == rows * members
            && self.records.hits.iter().all(|&hit| hit <= 1)
            && self.records.labels.iter().all(|&label| label < classes)
            && self.meta.as_ref().is_none_or(|meta| meta.is_valid(&self.records))
    }

    fn write(&self, parts: &mut PartWriter) {
        let Records { space, labels, hits } = &self.records;
        parts.write(
            PART,
            (self.voting == Voting::Hard, space.to_body(), labels.clone(), hits.clone()),
        );
        self.meta.iter().for_each(|meta| meta.write(parts));
    }
}

/// Writes the sum of the members' supports, with its own weights for each row.
pub fn weigh_rows(block: &Block, weights: &[f32], scores: &mut [f32]) {
    scores.fill(0.0);
    for member in 0..block.members() {
        let rows = block.member(member).chunks_exact(block.classes);
        let weights = weights[member..].iter().step_by(block.members());
        for ((scores, row), weight) in scores.chunks_exact_mut(block.classes).zip(rows).zip(weights)
        {
            scores.iter_mut().zip(row).for_each(|(score, support)| *score += support * weight);
        }
    }
}
