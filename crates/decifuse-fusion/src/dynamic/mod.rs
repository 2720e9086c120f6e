//! Dynamic selection: trusting the members that do well on a sample's nearest reference rows.
//!
//! Cruz, Sabourin and Cavalcanti, "Dynamic classifier selection: recent advances and perspectives",
//! Information Fusion 41, 2018, survey these methods. The details are as in their DESlib.

mod competence;
mod meta;
mod space;

use serde::{Deserialize, Serialize};

pub use competence::Competence;
use meta::Meta;
use space::Space;

use crate::kernel::{Block, Scratch};
use crate::scorer::Scorer;
use crate::{Error, Reference, Result};

/// The parameters of a dynamic selector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

impl Dynamic {
    pub(crate) fn check(&self) -> Result<()> {
        if self.k == 0 { Err(Error::parameter("k", "at least 1", self.k)) } else { Ok(()) }
    }
}

/// A fitted dynamic selector: the reference rows, and how each member did on them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Local {
    competence: Competence,
    voting: Voting,
    space: Space,
    labels: Vec<usize>,
    /// `[rows, members]`: one where the member is right, else zero.
    hits: Vec<u8>,
    meta: Option<Meta>,
}

/// What is known of one sample when its members are judged.
struct Region<'a> {
    local: &'a Local,
    /// Reference rows, nearest first.
    neighbours: &'a [usize],
    members: usize,
    classes: usize,
}

impl Local {
    pub fn fit(competence: Competence, dynamic: Dynamic, reference: &Reference) -> Result<Self> {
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
        let (voting, labels) = (dynamic.voting, reference.labels().to_vec());
        let mut local = Self { competence, voting, space, labels, hits, meta: None };
        if is_meta {
            local.meta = Some(Meta::fit(&local, reference, &block)?);
        }
        Ok(local)
    }

    pub fn needs_features(&self) -> bool {
        self.competence.needs_features()
    }

    /// Writes each row's member weights. Where all members agree there is nothing to select.
    fn select(&self, block: &Block, decisions: &[usize], weights: &mut [f32]) -> Result<()> {
        let (members, classes) = (block.members(), block.classes);
        let mut is_disputed = vec![false; block.rows];
        for others in decisions.chunks_exact(block.rows) {
            for ((disputed, first), other) in is_disputed.iter_mut().zip(decisions).zip(others) {
                *disputed |= first != other;
            }
        }
        let disputed: Vec<_> = (0..block.rows).filter(|&row| is_disputed[row]).collect();
        let neighbours = self.space.nearest(self.competence, block, &disputed, false)?;
        let alike =
            self.meta.as_ref().map(|meta| meta.alike(block, &disputed, false)).transpose()?;
        weights.fill(1.0);
        for (position, &row) in disputed.iter().enumerate() {
            let region =
                Region { local: self, neighbours: neighbours.of(position), members, classes };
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

impl Region<'_> {
    /// Which members are right on a reference row.
    fn hits(&self, row: usize) -> &[u8] {
        &self.local.hits[row * self.members..][..self.members]
    }

    /// Writes the number of neighbours that each member gets right.
    fn count_hits(&self, counts: &mut [f32]) {
        counts.fill(0.0);
        for &row in self.neighbours {
            counts
                .iter_mut()
                .zip(self.hits(row))
                .for_each(|(count, &hit)| *count += f32::from(hit));
        }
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
        self.labels.len()
    }

    fn row_weights(&self, block: &Block, out: &mut [f32]) -> Result<()> {
        let mut decisions = Scratch::new();
        block.decisions(&mut decisions);
        self.select(block, &decisions, out)
    }

    fn is_valid(&self, members: usize, classes: usize) -> bool {
        let rows = self.labels.len();
        self.space.is_valid(rows)
            && self.hits.len() == rows * members
            && self.hits.iter().all(|&hit| hit <= 1)
            && self.labels.iter().all(|&label| label < classes)
            && self.meta.is_some() == (self.competence == Competence::MetaDes)
            && self.meta.as_ref().is_none_or(|meta| meta.is_valid(self))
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
