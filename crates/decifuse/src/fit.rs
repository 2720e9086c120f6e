//! The one fit, and the forms of data that lead to it.

use std::ops::RangeInclusive;
use std::path::Path;

use decifuse_core::check_count;
use decifuse_numeric::folds;
use decifuse_reject::HeldOut;
use ndarray::ArrayView2;

use crate::refusal;
use crate::seen::Seen;
use crate::stages::{Fitting, Rows, Supplied, TrainingData};
use crate::{
    Classes, Dataset, Ensemble, EnsembleParams, LabelledProfiles, MemberSummary, Note, NoteKind,
    Repeats, Result, Settings, Summary, Table,
};

/// A model keeps about this many held-out probabilities, in a number of rows in this range.
const KEPT_VALUES: usize = 1 << 17;
const KEPT_ROWS: RangeInclusive<usize> = 500..=10_000;

impl EnsembleParams {
    /// Fits the pool and everything after it on a labelled table.
    pub fn fit_table(&self, data: &Dataset) -> Result<Ensemble> {
        let mut ensemble = self.fit_rows(&data.features, &data.classes, &Rows::of(data)?)?;
        ensemble.summary.target = Some(data.target.clone());
        ensemble.summary.weight = data.weights.as_ref().map(|(name, _)| name.clone());
        Ok(ensemble)
    }

    /// Fits on `[rows, columns]` numbers, with NaN for missing ones, and a label for each row.
    pub fn fit_array(
        &self,
        features: ArrayView2<'_, impl Into<f64> + Copy>,
        labels: impl IntoIterator<Item = impl ToString>,
    ) -> Result<Ensemble> {
        let table = Table::from_array(features.mapv(Into::into).view(), None)?;
        self.fit_table(&Dataset::new(table, labels.into_iter().map(|label| label.to_string()))?)
    }

    /// Fits on some rows of a table.
    pub fn fit_rows(&self, table: &Table, classes: &Classes, rows: &Rows) -> Result<Ensemble> {
        self.fit_data(TrainingData { classes, rows, table: Some(table), supplied: None })
    }

    /// Fits on the saved predictions of members that are already trained.
    pub fn fit_profiles(&self, data: &LabelledProfiles<'_>) -> Result<Ensemble> {
        let LabelledProfiles { members, classes, profiles, rows, .. } = data;
        // Rows of no weight are not among `rows`.
        if rows.weights().is_none() {
            check_count("labels", profiles.rows(), rows.count())?;
        }
        let supplied = Supplied::new(members.clone(), profiles.slice_rows(0..profiles.rows())?)?;
        self.fit_data(TrainingData { classes, rows, table: None, supplied: Some(&supplied) })
    }

    /// Fits on our pool's members, on supplied ones, or on both.
    pub fn fit_data(&self, data: TrainingData<'_>) -> Result<Ensemble> {
        self.check(data.classes, data.rows)?;
        let rows = &self.find_copies(data.rows, data.table, data.supplied)?;
        let (data, classes) = (TrainingData { rows, ..data }, data.classes);
        let settings = Settings {
            costs: self.settings.costs.inlined(Path::new(""))?,
            ..self.settings.clone()
        };
        let mut fitting =
            Fitting::new(self, data, self.combiner.needs_features(), &*self.progress)?;
        let costs =
            settings.costs.costs(classes, &fitting.plan.training.class_sizes(classes.count()))?;
        let members = fitting.members().len();
        if let Some(count) = self.settings.select.filter(|it| !(1..=members).contains(it)) {
            return Err(decifuse_fusion::Error::SelectionSize { count, members }.into());
        }
        self.progress.expect(fitting.steps() * (fitting.plan.folds()?.len() + 1));

        fitting.check_familiarity(self)?;
        // Other combiners, and a selection, are meant to see every member.
        let screens = self.settings.select.is_none() && self.is_auto;
        let held_out = if screens { fitting.screened_held_out()? } else { fitting.held_out()? };
        let names = fitting.members();
        let mut cross_fitted = self.cross_fit(&held_out)?;
        let (fuser, weights) =
            (cross_fitted.decider.fuser.clone(), cross_fitted.decider.fuser.weights());
        let kept = fitting.refit(fuser.used_members())?;
        let place = |member: &usize| kept.partition_point(|other| other < member);
        let places: Vec<usize> = fuser.used_members().iter().map(place).collect();
        cross_fitted.decider.fuser = fuser.narrowed().widened(&places, kept.len())?;

        let plan = &fitting.plan;
        let calibration =
            plan.calibration.as_ref().map(|rows| fitting.evidence(rows)).transpose()?;
        let tuned =
            cross_fitted.tune(&plan.rule, settings.start(&plan.rule, costs), calibration.as_ref());
        let certified = plan.calibration.as_ref().map_or(0, Rows::count);
        let tuned = tuned
            .map_err(|it| refusal::explain(it, classes, rows.count() as f64 / certified as f64))?;
        let (figures, measured) = cross_fitted.measure(&plan.rule, &tuned.policy)?;
        let notes = [
            rows.copies_note().into_iter().collect(),
            cross_fitted.decider.fuser.notes(),
            fitting.rare_classes(),
            fitting.notes.clone(),
            refusal::notes(&tuned, classes),
        ];
        let (sizing, notes): (Vec<_>, Vec<_>) =
            notes.iter().flatten().partition(|note| note.kind == NoteKind::Sizing);
        let summary = Summary {
            training_rows: rows.count() - plan.set_aside,
            members: MemberSummary::measure(
                names.into_iter().zip(weights),
                held_out.profiles(),
                &measured,
            ),
            is_weighted: rows.fit_weights().is_some(),
            rule: plan.rule.clone(),
            repeats: Repeats::measure(rows, held_out.rows(), &measured, &tuned.policy),
            notes: Note::merged(notes),
            sizing: Note::merged(sizing),
            ..Summary::default()
        };
        let calibration_labels = plan.calibration.as_ref().map_or(&[][..], Rows::labels);
        Ok(Ensemble {
            classes: classes.clone(),
            settings,
            supplied: data.supplied.map_or_else(Vec::new, |it| it.names().to_vec()),
            summary: summary.certified_on(calibration_labels, classes.count()).with_figures(
                figures,
                &tuned.policy,
                &measured,
            ),
            encoder: fitting.encoder,
            pool: fitting.pool,
            decider: cross_fitted.decider,
            policy: tuned.policy,
            familiarity: fitting.familiarity.map(|(check, _)| check),
            held_out: Some(self.kept_for_retuning(measured)?),
            seen: Seen::new(rows),
        })
    }

    fn kept_for_retuning(&self, rows: HeldOut<'static>) -> Result<HeldOut<'static>> {
        let most =
            (KEPT_VALUES / rows.scores().classes()).clamp(*KEPT_ROWS.start(), *KEPT_ROWS.end());
        if rows.rows() <= most {
            return Ok(rows);
        }
        Ok(rows.select(&folds::shuffled(rows.rows(), self.root_seed().derive("kept"))[..most])?)
    }
}
