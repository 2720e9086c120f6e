use decifuse_core::Note;
use decifuse_data::Encoder;
use decifuse_learners::{FittedPool, View};
use decifuse_numeric::pick;
use decifuse_reject::Familiarity;

use super::encoded::Encoded;
use super::rows::FOLDS;
use super::trainer::Trainer;
use super::{Evidence, Plan, Rows, Supplied, unfamiliar};
use crate::{Classes, EnsembleParams, Profiles, Progress, Result, Table};

/// Labelled rows, with what the members need: features, profiles, or both.
///
/// Without supplied members, our pool is fitted. With them, it is fitted too only if one was asked for.
#[derive(Clone, Copy, Debug)]
pub struct TrainingData<'a> {
    /// The classes.
    pub classes: &'a Classes,
    /// The rows to learn from.
    pub rows: &'a Rows,
    /// The features of the whole data set.
    pub table: Option<&'a Table>,
    /// Members that are fitted elsewhere. They come first among the members.
    pub supplied: Option<&'a Supplied<'a>>,
}

/// The members' side of a fit: it gives their [`Evidence`] on any rows.
pub struct Fitting<'a> {
    /// Which rows fit what.
    pub plan: Plan,
    /// What the user should know so far.
    pub notes: Vec<Note>,
    data: TrainingData<'a>,
    needs_features: bool,
    trainer: Option<Trainer<'a>>,
    pub(crate) encoder: Option<Encoder>,
    pub(crate) pool: Option<FittedPool>,
    /// The check, and whether each row of the table is unfamiliar.
    pub(crate) familiarity: Option<(Familiarity, Vec<bool>)>,
}

impl<'a> Fitting<'a> {
    /// Plans the fit, and fits no member yet. If it `needs_features`, evidence comes with them.
    pub fn new(
        params: &EnsembleParams,
        data: TrainingData<'a>,
        needs_features: bool,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let plan = params.plan(data.classes, data.rows)?;
        let pool = params.chosen_pool()?.or_else(|| data.supplied.is_none().then(Default::default));
        let (classes, seed) = (data.classes.count(), params.root_seed());
        let encoded = data.table.filter(|_| needs_features || pool.is_some());
        let encoder =
            encoded.map(|table| Encoder::fit(table, plan.training.indices())).transpose()?;
        let trainer = |(pool, features)| {
            Trainer::new(pool, features, (&plan.training, classes), seed, progress)
        };
        let mut trainer =
            pool.as_ref().zip(data.table.zip(encoder.as_ref())).map(trainer).transpose()?;
        let mut notes = trainer.as_mut().map_or_else(Vec::new, Trainer::take_notes);
        if trainer.as_ref().is_some_and(|it| it.pool.reads(View::Dense)) {
            notes.extend(encoder.iter().flat_map(Encoder::notes));
        }
        Ok(Self {
            plan,
            notes,
            data,
            needs_features,
            trainer,
            encoder,
            pool: None,
            familiarity: None,
        })
    }

    /// Fits the check for unfamiliar rows, if there is a table. Evidence then says which rows are.
    pub fn check_familiarity(&mut self, params: &EnsembleParams) -> Result<()> {
        let Some(table) = self.data.table else { return Ok(()) };
        let fitted = self
            .encoder
            .take()
            .map_or_else(|| Encoder::fit(table, self.plan.training.indices()), Ok)?;
        let (encoder, seed) =
            (self.encoder.insert(fitted), params.root_seed().derive("familiarity"));
        self.familiarity = Some(unfamiliar::fit(encoder, table, &self.plan, seed)?);
        Ok(())
    }

    /// The members' names, in the order of their profiles.
    pub fn members(&self) -> Vec<String> {
        let supplied = self.data.supplied.into_iter().flat_map(|it| it.names.clone());
        supplied.chain(self.trainer.iter().flat_map(|it| it.pool.members())).collect()
    }

    /// The number of progress steps in one fit of the pool.
    pub fn steps(&self) -> usize {
        self.trainer.as_ref().map_or(0, |trainer| trainer.pool.learners())
    }

    /// What members that never saw them say about the training rows. Our pool is fitted on each fold.
    pub fn held_out(&mut self) -> Result<Evidence<'a>> {
        self.fit_folds(false)
    }

    /// The same, but members of `quick`, `standard` or `thorough` that add nothing on the first fold
    /// are fitted on no other, and are no longer among the [`members`](Self::members).
    pub fn screened_held_out(&mut self) -> Result<Evidence<'a>> {
        self.fit_folds(true)
    }

    fn fit_folds(&mut self, screens: bool) -> Result<Evidence<'a>> {
        let training = &self.plan.training;
        if self.trainer.is_none() && self.data.supplied.is_some_and(|it| !it.is_out_of_fold) {
            return self.evidence(training);
        }
        let folds = &self.plan.folds()?;
        let trainer = self.trainer.as_mut().zip(self.encoder.as_ref());
        let own = trainer
            .map(|(it, encoder)| it.out_of_fold(encoder, &self.plan, screens))
            .transpose()?;
        self.notes.extend(self.trainer.iter_mut().flat_map(Trainer::take_notes));
        let evidence = self.gather(&training.select(&Rows::held_out(folds)), own)?;
        Ok(evidence.tested_in(folds))
    }

    /// Fits on all the training rows those of our members that are `used`, and gives the members
    /// that evidence comes from afterwards. Supplied members all stay.
    pub fn refit(&mut self, used: &[usize]) -> Result<Vec<usize>> {
        let supplied = self.data.supplied.map_or(0, |it| it.names.len());
        let own: Vec<usize> = used.iter().filter_map(|it| it.checked_sub(supplied)).collect();
        let trainer = self.trainer.take().filter(|_| !own.is_empty());
        if let Some((mut trainer, encoder)) = trainer.zip(self.encoder.as_ref()) {
            self.pool = Some(trainer.finish(&own, encoder, &self.plan.training)?);
            self.notes.extend(trainer.take_notes());
        }
        self.encoder
            .take_if(|_| self.pool.is_none() && !self.needs_features && self.familiarity.is_none());
        Ok((0..supplied).chain(own.iter().map(|member| member + supplied)).collect())
    }

    /// What the members say about any rows, once our pool is refitted.
    pub fn evidence(&self, rows: &Rows) -> Result<Evidence<'a>> {
        let predict = |pool: &FittedPool| {
            self.encode(rows, |view| pool.reads(view))?.map(|it| it.predict(pool)).transpose()
        };
        self.gather(rows, self.pool.as_ref().map(predict).transpose()?.flatten())
    }

    pub(crate) fn rare_classes(&self) -> Vec<Note> {
        self.plan.training.rare_classes(self.data.classes.names(), FOLDS)
    }

    fn encode(&self, rows: &Rows, needs: impl Fn(View) -> bool) -> Result<Option<Encoded<'_>>> {
        let pair = self.encoder.as_ref().zip(self.data.table);
        pair.map(|(encoder, table)| Encoded::new(encoder, table, rows.indices(), needs)).transpose()
    }

    /// Puts the supplied members' profiles before our `own`, and adds the features if they are needed.
    fn gather(&self, rows: &Rows, own: Option<Profiles<'a>>) -> Result<Evidence<'a>> {
        let profiles = match (self.data.supplied.map(|it| it.profiles(rows)).transpose()?, own) {
            (Some(supplied), Some(own)) => supplied.joined(&own)?,
            (supplied, own) => supplied.or(own).ok_or(decifuse_fusion::Error::NoMembers)?,
        };
        decifuse_core::check_count("classes", self.data.classes.count(), profiles.classes())?;
        let encoded = self.needs_features.then(|| self.encode(rows, |view| view == View::Dense));
        let encoded = encoded.transpose()?.flatten();
        let unfamiliar = self.familiarity.as_ref().map(|(_, marks)| pick(marks, rows.indices()));
        Evidence::new(rows.clone(), profiles, encoded.map(|it| it.dense), unfamiliar)
    }
}
