//! Naive Bayes combination of the members' labels.
//!
//! Xu, Krzyżak and Suen, "Methods of combining multiple classifiers and their applications to
//! handwriting recognition", IEEE Transactions on Systems, Man, and Cybernetics 22(3), 1992.

use std::sync::Arc;

use decifuse_core::{Part, PartReader, PartWriter};

use super::check_class_tables;
use crate::kernel::decide::Link;
use crate::kernel::{Block, Scratch};
use crate::scorer::{Built, Definition, Loaded};
use crate::scorer::{Scorer, has_shape};
use crate::{Reference, Result};

/// The priors and the likelihoods.
const PART: Part<(Vec<f32>, Vec<f32>)> = Part::new("naive-bayes", 1);

pub struct NaiveBayes;

/// Logarithms, which cannot underflow.
#[derive(Clone, Debug)]
struct LogTables {
    priors: Vec<f32>,
    /// `[members, decisions, classes]`: how likely the member is to decide so for that class.
    likelihoods: Vec<f32>,
}

impl LogTables {
    #[inline(always)]
    fn add_likelihoods(&self, classes: usize, decisions: &[usize], scores: &mut [f32]) {
        let rows = scores.len() / classes;
        let tables = self.likelihoods.chunks_exact(classes * classes);
        for (table, decisions) in tables.zip(decisions.chunks_exact(rows)) {
            for (scores, decision) in scores.chunks_exact_mut(classes).zip(decisions) {
                let likelihoods = &table[decision * classes..][..classes];
                scores.iter_mut().zip(likelihoods).for_each(|(score, add)| *score += add);
            }
        }
    }
}

impl Definition for NaiveBayes {
    fn fit(&self, reference: &Reference) -> Result<Built> {
        check_class_tables("naive-bayes", reference)?;
        let (profiles, sizes) = (reference.profiles(), reference.class_sizes());
        let classes = profiles.classes();
        // One imagined row, spread over the classes, keeps a single zero from being a veto.
        let log_share =
            |count: f64, of: f64| ((count + 1.0 / classes as f64) / (of + 1.0)).ln() as f32;
        let never: Vec<_> = sizes.iter().map(|&size| log_share(0.0, size)).collect();
        let mut likelihoods = Vec::with_capacity(profiles.members() * classes * classes);
        for member in 0..profiles.members() {
            let mut confusion = vec![0.0; classes * classes];
            let labels = reference.labels().iter().zip(reference.each_weight());
            for (decision, (label, weight)) in profiles.decisions(member).iter().zip(labels) {
                confusion[decision * classes + label] += weight;
            }
            for counts in confusion.chunks_exact(classes) {
                likelihoods.extend(counts.iter().enumerate().map(|(class, &count)| match count {
                    0.0 => never[class],
                    _ => log_share(count, sizes[class]),
                }));
            }
        }
        let total = sizes.iter().sum();
        let priors = sizes.iter().map(|&size| log_share(size, total)).collect();
        Ok(Built::all(LogTables { priors, likelihoods }))
    }

    fn read(&self, parts: &mut PartReader) -> Loaded {
        let (priors, likelihoods) = parts.read(PART)?;
        Ok(Arc::new(LogTables { priors, likelihoods }))
    }
}

impl Scorer for LogTables {
    fn score(&self, block: &Block, scores: &mut [f32]) -> Result<()> {
        let mut decisions = Scratch::new();
        block.decisions(&mut decisions);
        scores.chunks_exact_mut(block.classes).for_each(|row| row.copy_from_slice(&self.priors));
        match block.classes {
            2 => self.add_likelihoods(2, &decisions, scores),
            classes => self.add_likelihoods(classes, &decisions, scores),
        }
        Ok(())
    }

    fn link(&self) -> Link {
        Link::Softmax(1.0)
    }

    fn cost(&self, _: usize) -> usize {
        8
    }

    fn is_valid(&self, members: usize, classes: usize) -> bool {
        has_shape(&self.priors, &[classes])
            && has_shape(&self.likelihoods, &[members, classes, classes])
    }

    fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, (self.priors.clone(), self.likelihoods.clone()));
    }
}
