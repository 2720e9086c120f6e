//! The ways to fit an ensemble, each a short walk through [`stages`](crate::stages).

use decifuse_data::Encoder;
use decifuse_reject::Limit;
use ndarray::ArrayView2;

use crate::error::check_count;
use crate::stages::{CrossFitted, Evidence, Rows, Trainer};
use crate::{
    Classes, Dataset, Ensemble, EnsembleParams, Error, LabelledProfiles, Result, Summary, Table,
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
        self.check(classes, rows)?;
        let (training, calibration) = self.set_aside(rows)?;
        let (trainer, changes) = Trainer::new(
            table,
            classes.count(),
            &training,
            &self.pool,
            self.seed,
            &*self.progress,
        )?;
        if let Some((count, _)) = self.selection
            && let members = trainer.members().len()
            && !(1..=members).contains(&count)
        {
            return Err(decifuse_fusion::Error::SelectionSize { count, members }.into());
        }
        self.progress.expect(trainer.steps() * (training.folds(self.seed)?.len() + 1));

        let (mut evidence, fold_notes) = trainer.out_of_fold(&training)?;
        if self.combiner.needs_features() {
            let features = Encoder::fit(table, training.indices())?
                .encode(table, evidence.rows().indices())?;
            evidence = evidence.with_features(features)?;
        }
        let rehearsal = self.rehearse(&evidence)?;
        let (names, fuser) = (trainer.members(), &rehearsal.decider.fuser);
        let members = trainer.narrowed(fuser.used_members())?.fit(&training)?;
        let calibration = calibration.map(|rows| members.evidence(table, &rows)).transpose()?;

        let mut ensemble =
            self.finish(names, classes, &evidence, rehearsal.narrowed(), calibration.as_ref())?;
        ensemble.summary.training_rows = training.count();
        ensemble
            .summary
            .note([changes, training.notes(classes.names()), fold_notes, members.notes()].concat());
        Ok(Ensemble { members: Some(members), ..ensemble })
    }

    /// Fits on the saved predictions of members that are already trained.
    pub fn fit_profiles(&self, data: &LabelledProfiles<'_>) -> Result<Ensemble> {
        let LabelledProfiles { members, classes, profiles, rows, .. } = data;
        check_count("labels", profiles.rows(), rows.count())?;
        let (training, calibration) = self.set_aside(rows)?;
        let calibration = calibration.map(|rows| Evidence::gather(rows, profiles)).transpose()?;
        self.fit_evidence(
            members,
            classes,
            &Evidence::gather(training, profiles)?,
            calibration.as_ref(),
        )
    }

    /// Like [`fit_profiles`](Self::fit_profiles), where the calibration rows are already set aside.
    pub fn fit_evidence(
        &self,
        members: &[String],
        classes: &Classes,
        evidence: &Evidence<'_>,
        calibration: Option<&Evidence<'_>>,
    ) -> Result<Ensemble> {
        check_count("member names", evidence.profiles().members(), members.len())?;
        check_count("classes", classes.count(), evidence.profiles().classes())?;
        self.check(classes, evidence.rows())?;
        let mut ensemble = self.finish(
            members.to_vec(),
            classes,
            evidence,
            self.rehearse(evidence)?,
            calibration,
        )?;
        ensemble.summary.note(evidence.rows().notes(classes.names()));
        Ok(ensemble)
    }

    fn check(&self, classes: &Classes, rows: &Rows) -> Result<()> {
        if let [first, rest @ ..] = rows.labels()
            && rest.iter().all(|label| label == first)
        {
            return Err(Error::OneClass(classes.names().get(*first).cloned().unwrap_or_default()));
        }
        Ok(self.rule.check(classes.count())?)
    }

    fn finish(
        &self,
        names: Vec<String>,
        classes: &Classes,
        evidence: &Evidence<'_>,
        rehearsal: CrossFitted,
        calibration: Option<&Evidence<'_>>,
    ) -> Result<Ensemble> {
        let gate = rehearsal.gate(&self.rule, calibration).map_err(|error| self.advise(error))?;
        let mut summary = Summary::new(names, evidence, &rehearsal, (&self.rule, &gate))?;
        summary.calibration_rows = calibration.map_or(0, |evidence| evidence.rows().count());
        Ok(Ensemble {
            classes: classes.clone(),
            members: None,
            decider: rehearsal.decider,
            gate,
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
                Some((rows as f64 / self.calibration_share) as usize)
            }
            Limit::Model { .. } => None,
        };
        Error::Uncertified { shortfall, rows_needed }
    }
}
