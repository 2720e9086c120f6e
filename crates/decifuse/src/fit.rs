//! The one fit, and the forms of data that lead to it.

use decifuse_core::check_count;
use decifuse_reject::Limit;
use ndarray::ArrayView2;

use crate::stages::{Fitting, Rows, Supplied, TrainingData};
use crate::{
    Classes, Dataset, Ensemble, EnsembleParams, Error, LabelledProfiles, Note, Result, Summary,
    Table,
};

impl EnsembleParams {
    /// Fits the pool and everything after it on a labelled table.
    pub fn fit_table(&self, data: &Dataset) -> Result<Ensemble> {
        let mut ensemble = self.fit_rows(&data.features, &data.classes, &Rows::of(data)?)?;
        ensemble.summary.target = Some(data.target.clone());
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
        check_count("labels", profiles.rows(), rows.count())?;
        let supplied = Supplied::new(members.clone(), profiles.slice_rows(0..profiles.rows())?)?;
        self.fit_data(TrainingData { classes, rows, table: None, supplied: Some(&supplied) })
    }

    /// Fits on our pool's members, on supplied ones, or on both.
    pub fn fit_data(&self, data: TrainingData<'_>) -> Result<Ensemble> {
        self.check(data.classes, data.rows)?;
        let mut fitting =
            Fitting::new(self, data, self.combiner.needs_features(), &*self.progress)?;
        let names = fitting.members();
        if let Some(count) = self.settings.select.filter(|it| !(1..=names.len()).contains(it)) {
            return Err(
                decifuse_fusion::Error::SelectionSize { count, members: names.len() }.into()
            );
        }
        self.progress.expect(fitting.steps() * (fitting.plan.folds()?.len() + 1));

        let held_out = fitting.held_out()?;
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
        let policy =
            cross_fitted.policy(&plan.rule, calibration.as_ref()).map_err(|it| self.advise(it))?;
        let notes =
            [cross_fitted.decider.fuser.notes(), fitting.rare_classes(), fitting.notes.clone()];
        let summary = Summary {
            training_rows: plan.training.count(),
            calibration_rows: plan.calibration.as_ref().map_or(0, Rows::count),
            rule: plan.rule.clone(),
            notes: Note::merged(notes.iter().flatten()),
            ..Summary::measure(names.into_iter().zip(weights), &held_out, &cross_fitted, &policy)?
        };
        Ok(Ensemble {
            classes: data.classes.clone(),
            settings: self.settings.clone(),
            supplied: data.supplied.map_or_else(Vec::new, |it| it.names().to_vec()),
            encoder: fitting.encoder,
            pool: fitting.pool,
            decider: cross_fitted.decider,
            policy,
            summary,
        })
    }

    /// Puts a refusal's advice in the user's terms, which are rows in all.
    fn advise(&self, error: Error) -> Error {
        let Error::Reject(decifuse_reject::Error::Uncertified(shortfall)) = error else {
            return error;
        };
        let rows_needed = match shortfall.limit {
            Limit::Data { calibration_rows_needed: rows } => {
                Some((rows as f64 / self.share_set_aside()) as usize)
            }
            Limit::Model { .. } => None,
        };
        Error::Uncertified { shortfall, rows_needed }
    }
}
