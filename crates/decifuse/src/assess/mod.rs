//! A fitted model on new rows.

mod assessment;
mod importance;
mod page;
mod text;

use std::collections::BTreeMap;

use decifuse_reject::{Drift, Tally};

pub use self::assessment::{Assessment, Shift};
pub use self::importance::Importance;
use self::importance::Sample;
use crate::seen::Overlap;
use crate::stages::views;
use crate::weaknesses::weaknesses;
use crate::{Ensemble, NewRows, Note, NoteKind, Result, Seed};

/// How often rows repeat is judged from this many distinct ones.
const SAMPLED_KEYS: usize = 2048;

/// Takes new rows a batch at a time, in bounded memory.
pub struct Assessor<'m> {
    model: &'m Ensemble,
    tally: Tally,
    drift: Option<Drift<'m>>,
    overlap: Overlap,
    /// How often each of the lowest hashes has come, which makes a random sample of distinct rows.
    repeats: BTreeMap<u64, u64>,
    sample: Option<Sample<'m>>,
    lacks_weights: bool,
}

impl Ensemble {
    /// How it does on new rows, with or without labels.
    pub fn assess(&self, rows: &NewRows<'_>) -> Result<Assessment> {
        let mut assessor = self.assessor();
        assessor.add(rows)?;
        assessor.finish()
    }

    /// The same, for rows that come in batches.
    pub fn assessor(&self) -> Assessor<'_> {
        Assessor {
            model: self,
            tally: Tally::new(self.classes.count(), self.policy.costs.clone()),
            drift: self.familiarity.as_ref().map(|check| check.drift()),
            overlap: Overlap::default(),
            repeats: BTreeMap::new(),
            sample: None,
            lacks_weights: false,
        }
    }
}

impl Assessor<'_> {
    /// Also ranks the columns, or the supplied members, by permutation on a sample of the rows.
    #[must_use]
    pub fn with_importance(self, seed: impl Into<Seed>) -> Self {
        Self { sample: Some(Sample::new(self.model, seed.into())), ..self }
    }

    /// Adds some rows.
    pub fn add(&mut self, rows: &NewRows<'_>) -> Result<()> {
        let model = self.model;
        self.lacks_weights |= model.summary.is_weighted && rows.weights.is_none();
        let predictions = model.predict_with(rows.table, rows.supplied()?)?;
        self.tally.add(&predictions, &rows.labels, rows.weights)?;
        let features = model.encoder().zip(rows.table);
        // Beside supplied members, the features may be left out.
        self.drift.take_if(|_| features.is_none());
        if let Some((drift, (encoder, table))) = self.drift.as_mut().zip(features) {
            drift.add(&views(&encoder.coarse_columns(table)?))?;
        }
        if let Some(sample) = &mut self.sample {
            let columns = features.map(|(encoder, table)| encoder.select(table)).transpose()?;
            sample.add(rows, &columns.unwrap_or_default(), predictions.decisions.len());
        }
        if let Some(seen) = &model.seen {
            let keys = model.cells(rows.table, rows.profiles.as_ref())?.keys();
            seen.count(&keys, &mut self.overlap);
            let filled = keys
                .into_iter()
                .enumerate()
                .filter(|(row, _)| predictions.blank.binary_search(row).is_err());
            filled.for_each(|(_, key)| self.count_repeat(key));
        }
        Ok(())
    }

    fn count_repeat(&mut self, key: u64) {
        if self.repeats.len() < SAMPLED_KEYS
            || self.repeats.last_key_value().is_some_and(|(&last, _)| key <= last)
        {
            *self.repeats.entry(key).or_default() += 1;
        }
        if self.repeats.len() > SAMPLED_KEYS {
            self.repeats.pop_last();
        }
    }

    /// The result for all the rows that were added, of which there must be some.
    pub fn finish(mut self) -> Result<Assessment> {
        let (model, summary, mut notes) = (self.model, &self.model.summary, Vec::new());
        if let Some(share) = model.seen.as_ref().and_then(|seen| seen.excess(self.overlap)) {
            let text = format!(
                "the model was fitted on {:.0}% of these rows, so the figures flatter it",
                100.0 * share
            );
            notes.push(Note::new(NoteKind::Copies, text));
        }
        if model.seen.as_ref().is_some_and(|seen| seen.expects_no_repeats())
            && !model.settings.independent_rows
        {
            let sum =
                |power| self.repeats.values().map(|&count| (count as f64).powi(power)).sum::<f64>();
            let repeats = sum(2) / sum(1);
            let text = format!(
                "the average row is here {repeats:.1} times; intervals and tests count it once"
            );
            notes.extend((repeats >= 1.2).then(|| Note::new(NoteKind::Copies, text)));
            self.tally.set_repeats(repeats);
        }
        if self.lacks_weights {
            let text = "the rows have no weights, but the model's had, so its figures and any promise are of another mix of rows";
            notes.push(Note::new(NoteKind::Matching, text).advise("weight", "{} gives them"));
        }
        let figures = self.tally.figures();
        if figures.rows == 0 {
            return Err(decifuse_data::Error::from(decifuse_data::ErrorKind::NoRows).into());
        }
        let calibration = Some(&summary.calibration_class_rows[..]).filter(|rows| !rows.is_empty());
        let names = model.encoder().map_or(&[][..], |encoder| encoder.columns()).iter().cloned();
        let shifts = names
            .zip(self.drift.iter().flat_map(Drift::shifts))
            .map(|(column, share)| Shift { column, share });
        let mut shifts = Vec::from_iter(shifts);
        shifts.sort_by(|a, b| b.share.total_cmp(&a.share));
        Ok(Assessment {
            classes: model.classes.clone(),
            rule: summary.rule.clone(),
            at_fit: summary.held_out.clone(),
            promise: self
                .tally
                .promise(&summary.rule, calibration.unwrap_or(&[summary.calibration_rows]))
                .filter(|_| !self.lacks_weights),
            shifts,
            importance: self
                .sample
                .map(|sample| sample.importances())
                .transpose()?
                .unwrap_or_default(),
            weaknesses: weaknesses(&figures, model.classes.names(), &summary.rule),
            figures,
            notes,
            policy: model.policy.clone(),
            confusion: self.tally.confusion().clone(),
            sample: self.tally.sample().map(|rows| rows.into_owned()),
        })
    }
}
