//! A data set's test rows, on which every method is scored.

use std::collections::HashSet;

use decifuse::reject::{HeldOut, Scores};
use decifuse::stages::Rows;
use decifuse::wording::percent;
use decifuse::{Note, NoteKind, Policy, Repeats};
use decifuse_report::{self as report, DatasetResults, MethodInfo, MethodResults, MethodRole};

use super::dataset::SplitDataset;
use crate::metric::Tested;
use crate::{Metric, Result};

impl SplitDataset {
    pub fn describe(&self) -> DatasetResults {
        DatasetResults {
            name: self.name.clone(),
            rows: self.rows.count(),
            features: self.table().map(|table| table.columns().len()),
            classes: self.classes.names().to_vec(),
            splits: self
                .splits
                .iter()
                .map(|split| report::SplitSize { train: split.train.len(), test: split.test.len() })
                .collect(),
            ..DatasetResults::default()
        }
    }

    /// Every split's test rows, one split after another.
    pub fn tested(&self) -> Rows {
        self.rows.select(&Vec::from_iter(self.splits.iter().flat_map(|split| split.test.clone())))
    }

    /// Scores the probabilities of those rows.
    pub fn outcome(&self, mut probabilities: &[f32], metrics: &[Metric]) -> Result<MethodResults> {
        let (policy, classes) = (Policy::new(self.costs.clone()), self.classes.count());
        let test = |rows: Rows, probabilities| -> Result<_> {
            let held_out =
                HeldOut::new(Scores::from_slice(probabilities, classes)?, rows.labels().to_vec())?;
            Ok(Tested::new(&policy, held_out.with_weights(rows.shares().as_deref())?))
        };
        let mut outcome = test(self.tested(), probabilities)?.outcome(metrics);
        for split in &self.splits {
            let own;
            (own, probabilities) = probabilities.split_at(split.test.len() * classes);
            outcome.split_scores.push(test(self.rows.select(&split.test), own)?.scores(metrics));
        }
        Ok(outcome)
    }

    /// Where many rows repeat by chance, or seem to: the most accurate combiner's error without them.
    pub fn twins_note(&self, methods: &[MethodInfo], outcomes: &[MethodResults]) -> Option<Note> {
        let repeated = self.tested().repeated().filter(|_| self.rows.copies().is_none())?;
        let twins = repeated.iter().filter(|&&it| it).count();
        let share = Some(twins as f64 / repeated.len() as f64).filter(|&it| it >= Repeats::MANY)?;
        let combiners =
            methods.iter().zip(outcomes).filter(|(it, _)| it.role == MethodRole::Combiner);
        let (method, outcome) =
            combiners.max_by_key(|(_, it)| it.correct.iter().filter(|&&it| it).count())?;
        let missed =
            outcome.correct.iter().zip(&repeated).filter(|(right, twin)| !**right && !**twin);
        let others = match repeated.len() - twins {
            0 => "so no figure is of rows that were never seen".into(),
            rows => format!(
                "and {} errs on {} of the others",
                method.name,
                percent(missed.count() as f64 / rows as f64)
            ),
        };
        let text =
            format!("{} of the rows have a twin, as chance can explain, {others}", percent(share));
        Some(Note::new(NoteKind::Copies, text).within(&self.name))
    }

    /// Leaves McNemar's test only rows that are independent and of equal weight.
    pub fn keep_independent(&self, outcomes: &mut [MethodResults]) {
        let tested = self.tested();
        if tested.shares().is_some() || tested.copies().is_some() {
            let kept =
                HashSet::<usize>::from_iter(tested.independent(self.seed).indices().to_vec());
            for outcome in outcomes {
                let mut rows = tested.indices().iter();
                outcome.correct.retain(|_| rows.next().is_some_and(|row| kept.contains(row)));
            }
        }
    }
}
