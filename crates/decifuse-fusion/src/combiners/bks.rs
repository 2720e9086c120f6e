//! The behaviour-knowledge space.
//!
//! Huang and Suen, "A method of combining multiple experts for the recognition of unconstrained
//! handwritten numerals", IEEE TPAMI 17(1), 1995.

use std::sync::Arc;

use decifuse_core::{Part, PartReader, PartWriter};
use indexmap::IndexMap;

use super::simple::Sum;
use crate::kernel::{Block, Scratch, classwise};
use crate::scorer::Scorer;
use crate::scorer::{Built, Definition, Loaded};
use crate::{Reference, Result};

/// A combination of labels, with each true class and its count.
type Cell = (Box<[u32]>, Vec<(usize, u32)>);
const PART: Part<Vec<Cell>> = Part::new("bks", 1);

pub struct Bks;

/// For each combination of the members' labels that was seen, the true classes and their counts.
///
/// The sum rule is added with the weight of half a row. So it decides unseen combinations and ties,
/// and never outvotes a count.
#[derive(Clone, Debug)]
struct Counts(IndexMap<Box<[u32]>, Vec<(usize, u32)>, foldhash::fast::RandomState>);

impl Definition for Bks {
    fn fit(&self, reference: &Reference) -> Result<Built> {
        let profiles = reference.profiles();
        let decisions: Vec<_> = (0..profiles.members()).map(|k| profiles.decisions(k)).collect();
        let mut table = Counts(IndexMap::default());
        for row in reference.resampled() {
            let label = reference.labels()[row];
            let combination = decisions.iter().map(|member| member[row] as u32).collect();
            let counts = table.0.entry(combination).or_default();
            match counts.iter_mut().find(|(class, _)| *class == label) {
                Some((_, count)) => *count += 1,
                None => counts.push((label, 1)),
            }
        }
        Ok(Built::all(table))
    }

    fn read(&self, parts: &mut PartReader) -> Loaded {
        Ok(Arc::new(Counts(parts.read(PART)?.into_iter().collect())))
    }
}

impl Scorer for Counts {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        classwise::score(&Sum, block, scores);
        let (mut decisions, mut combination) = (Scratch::new(), Scratch::new());
        block.decisions(&mut decisions);
        combination.resize(block.members(), 0);
        let (combination, row_weight) = (&mut combination[..], 2.0 * block.members() as f32);
        for (row, scores) in scores.chunks_exact_mut(block.classes).enumerate() {
            for (member, label) in combination.iter_mut().enumerate() {
                *label = decisions[member * block.rows + row] as u32;
            }
            for &(class, count) in self.0.get(&*combination).into_iter().flatten() {
                scores[class] += count as f32 * row_weight;
            }
        }
        Ok(())
    }

    fn cost(&self, _: usize) -> usize {
        16
    }

    fn is_valid(&self, members: usize, classes: usize) -> bool {
        self.0.keys().all(|combination| combination.len() == members)
            && self.0.values().flatten().all(|&(class, _)| class < classes)
    }

    fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, self.0.clone().into_iter().collect());
    }
}
