//! Another rule or other costs for a fitted model.

use std::path::Path;

use decifuse_core::check_count;
use decifuse_numeric::{folds, pick, relative_weights};
use decifuse_reject::{Figures, HeldOut, Outcome, Scores, Tally};

use crate::seen::Overlap;
use crate::settings::ClassCosts;
use crate::stages::{FOLDS, Rows};
use crate::{
    Ensemble, Error, NewRows, Note, NoteKind, Policy, Result, Rule, Seed, Settings, Summary,
    refusal,
};

/// A model that kept no held-out rows spends this share of the new ones on guiding a guarantee.
const GUIDE_SHARE: usize = 4;

/// Labelled rows that a model has not seen.
struct Unseen {
    /// Their places among `all`, with copies merged.
    rows: Rows,
    all: HeldOut<'static>,
    notes: Vec<Note>,
}

impl Ensemble {
    /// The model with the reject rule or the costs of `changes`, or both. It refits no member.
    ///
    /// A guarantee is certified on `rows`, which must have labels and be new to the model. Another rule
    /// is fitted on them if they are given, and else on held-out rows that the model has kept.
    pub fn retune(&self, changes: &Settings, rows: Option<&NewRows<'_>>) -> Result<Self> {
        let settings = self.changed_settings(changes)?;
        let (rule, classes) = (settings.rule(&self.classes)?, self.classes.count());
        let seed = Seed::from(changes.seed.or(settings.seed).unwrap_or_default()).derive("retune");
        let mut unseen = rows.map(|rows| self.unseen(rows, &settings)).transpose()?;
        let mut notes = unseen.as_mut().map(|it| std::mem::take(&mut it.notes)).unwrap_or_default();
        let (guide, calibration) = match unseen {
            None => (None, None),
            Some(unseen) if !rule.is_guarantee() => (Some(unseen.held_out(&unseen.rows)?), None),
            Some(unseen) => {
                let rows = unseen.rows.independent(seed.derive("draw"));
                let order = folds::shuffled(rows.count(), seed.derive("guide"));
                let guides =
                    if self.held_out.is_some() { 0 } else { order.len().div_ceil(GUIDE_SHARE) };
                let part = |positions: &[usize]| unseen.held_out(&rows.select(positions));
                (
                    (guides > 0).then(|| part(&order[..guides])).transpose()?,
                    Some(part(&order[guides..])?),
                )
            }
        };
        let held_out = guide.as_ref().or(self.held_out.as_ref());
        let is_balanced = changes.costs.cost == Some(ClassCosts::Balanced);
        if held_out.is_none() && (is_balanced || matches!(rule, Rule::Coverage(_)))
            || calibration.is_none() && rule.is_guarantee()
        {
            let needy = if rule.is_guarantee() {
                "a guarantee"
            } else {
                "this model kept no held-out rows, so that"
            };
            return Err(Error::NeedsLabelledRows(needy.into()));
        }
        let costs = match changes.costs.is_given() {
            true => settings
                .costs
                .costs(&self.classes, &held_out.map(HeldOut::class_sizes).unwrap_or_default())?,
            false => self.policy.costs.clone(),
        };
        let tuned =
            rule.tune(settings.start(&rule, costs), classes, held_out, calibration.as_ref());
        let rows_each = rows
            .zip(calibration.as_ref())
            .map_or(1.0, |(all, it)| all.labels.len() as f64 / it.rows() as f64);
        let tuned = tuned.map_err(|it| refusal::explain(it.into(), &self.classes, rows_each))?;
        notes.extend(refusal::notes(&tuned, &self.classes));

        let old = self
            .summary
            .clone()
            .certified_on(calibration.as_ref().map_or(&[], HeldOut::labels), classes);
        let kept = old
            .notes
            .iter()
            .filter(|note| ![NoteKind::Uncertified, NoteKind::Retuning].contains(&note.kind));
        let notes = Note::merged(kept.chain(&notes));
        // The error without twins is of the old decisions.
        let is_same = self.policy.takes_most_probable() && tuned.policy.takes_most_probable();
        let mut summary = Summary {
            rule: rule.clone(),
            notes,
            is_weighted: rows
                .map_or(old.is_weighted, |rows| rows.weights.and_then(relative_weights).is_some()),
            repeats: old.repeats.filter(|_| is_same),
            outcome: Outcome::default(),
            ..old
        };
        if let Some(rows) = held_out {
            let mut figures = measure(&rule, &tuned.policy, rows, seed)?;
            if figures.rows == 0 {
                return Err(Error::TooFew("sample"));
            }
            if let Some(fit) = self.summary.held_out.as_ref().filter(|_| guide.is_none()) {
                // No rule changes these two, and the kept rows have fitted the confidence.
                (figures.log_loss, figures.auc) = (fit.log_loss, fit.auc);
            }
            summary = summary.with_figures(figures, &tuned.policy, rows);
        } else {
            summary.held_out = None;
        }
        Ok(Self { settings, policy: tuned.policy, summary, ..self.clone() })
    }

    fn changed_settings(&self, changes: &Settings) -> Result<Settings> {
        let Settings { reject, costs, answer_unfamiliar, independent_rows, seed, .. } =
            changes.clone();
        let given = Settings {
            reject,
            costs,
            answer_unfamiliar,
            independent_rows,
            seed,
            ..Settings::default()
        };
        if given != *changes {
            return Err(Error::Settings(
                "only the reject rule and the costs can change without a new fit".into(),
            ));
        }
        if !(given.reject.is_given() || given.costs.is_given() || answer_unfamiliar) {
            return Err(Error::Settings("give a reject rule or costs to change to".into()));
        }
        let mut old = self.settings.clone();
        old.answer_unfamiliar &= !given.reject.is_given();
        Ok(Settings { costs: given.costs.inlined(Path::new(""))?, seed: old.seed, ..given }.or(old))
    }

    fn unseen(&self, new: &NewRows<'_>, settings: &Settings) -> Result<Unseen> {
        let predictions = self.predict_with(new.table, new.supplied()?)?;
        if new.labels.iter().all(Option::is_none) {
            return Err(Error::NeedsLabelledRows("retuning on data".into()));
        }
        check_count("labels", predictions.decisions.len(), new.labels.len())?;
        if new.labels.iter().flatten().any(|&label| label >= self.classes.count()) {
            let message = "some labels are classes that the model does not know; leave their rows out, or fit again";
            return Err(Error::Settings(message.into()));
        }
        let cells = self.cells(new.table, new.profiles.as_ref())?;
        let labels = Vec::from_iter(new.labels.iter().map(|label| label.unwrap_or_default()));
        let rows = Rows::new(labels.clone()).with_weights(new.weights)?;
        let mut kept = Vec::from_iter(
            (0..rows.count()).filter(|&at| new.labels[rows.indices()[at]].is_some()),
        );
        let mut notes = Vec::new();
        if let Some(seen) = &self.seen {
            let (keys, mut overlap, labelled) =
                (pick(&cells.keys(), rows.indices()), Overlap::default(), kept.len());
            seen.count(&pick(&keys, &kept), &mut overlap);
            if let Some(share) =
                seen.excess(overlap).filter(|&share| share > 0.5 || !seen.tells_each())
            {
                return Err(Error::SeenRows(share));
            }
            if seen.tells_each() && seen.surplus(overlap) > 0.0 {
                kept.retain(|&at| seen.has(keys[at]) != Some(true));
            }
            let text = format!(
                "left out {} of the new rows, which the model was fitted on",
                labelled - kept.len()
            );
            notes.extend((kept.len() < labelled).then(|| Note::new(NoteKind::Retuning, text)));
        }
        let rows = rows.select(&kept).with_twins(&cells, !settings.independent_rows)?;
        let text = "the new rows hold copies, which count once";
        notes.extend(rows.copies().map(|_| Note::new(NoteKind::Retuning, text)));
        let (scores, _) = predictions.probabilities.into_raw_vec_and_offset();
        let all = HeldOut::new(Scores::from_vec(scores, self.classes.count())?, labels)?;
        Ok(Unseen { rows: rows.merged(), all: all.with_unfamiliar(predictions.unfamiliar)?, notes })
    }
}

impl Unseen {
    fn held_out(&self, rows: &Rows) -> Result<HeldOut<'static>> {
        Ok(self.all.select(rows.indices())?.with_weights(rows.shares().as_deref())?)
    }
}

/// The figures of `policy` on `rows`. A coverage's threshold comes from them, so it is cross-fitted.
fn measure(rule: &Rule, policy: &Policy, rows: &HeldOut<'_>, seed: Seed) -> Result<Figures> {
    let classes = rows.scores().classes();
    let mut tally = Tally::new(classes, policy.costs.clone());
    if !matches!(rule, Rule::Coverage(_)) {
        tally.add_held_out(
            &policy.predict_held_out(rows),
            rows,
            &Vec::from_iter(0..rows.rows()),
        )?;
        return Ok(tally.figures());
    }
    for fold in folds::stratified(rows.labels(), FOLDS, seed) {
        let policy =
            rule.tune(policy.clone(), classes, Some(&rows.select(&fold.train)?), None)?.policy;
        tally.add_held_out(
            &policy.predict_held_out(&rows.select(&fold.test)?),
            rows,
            &fold.test,
        )?;
    }
    Ok(tally.figures())
}
