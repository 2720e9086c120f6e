//! The behaviour-knowledge space.
//!
//! Huang and Suen, "A method of combining multiple experts for the recognition of unconstrained
//! handwritten numerals", IEEE TPAMI 17(1), 1995.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::simple::Sum;
use crate::kernel::{Block, Scratch, classwise};
use crate::scorer::Scorer;
use crate::{Reference, Result};

/// For each combination of the members' labels that was seen, the true classes and their counts.
///
/// The sum rule is added with the weight of half a row. So it decides unseen combinations and ties,
/// and never outvotes a count.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bks(IndexMap<Box<[u32]>, Vec<(usize, u32)>, foldhash::fast::RandomState>);

impl Bks {
    pub fn fit(reference: &Reference) -> Self {
        let profiles = reference.profiles();
        let decisions: Vec<_> = (0..profiles.members()).map(|k| profiles.decisions(k)).collect();
        let mut table = Self(IndexMap::default());
        for (row, &label) in reference.labels().iter().enumerate() {
            let combination = decisions.iter().map(|member| member[row] as u32).collect();
            let counts = table.0.entry(combination).or_default();
            match counts.iter_mut().find(|(class, _)| *class == label) {
                Some((_, count)) => *count += 1,
                None => counts.push((label, 1)),
            }
        }
        table
    }
}

impl Scorer for Bks {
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
}
