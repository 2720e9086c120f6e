//! Fits one pool on the rows of one table: fold by fold, and then on them all.

use decifuse_core::{Note, NoteKind};
use decifuse_data::Encoder;
use decifuse_learners::{Effort, FittedPool, Size, View};
use decifuse_numeric::folds::Split;
use decifuse_numeric::pick;
use ndarray::{Array3, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::encoded::{Encoded, field};
use super::{Plan, Rows, screening};
use crate::{Error, Pool, Profiles, Progress, Result, Seed, Table};

/// The out-of-fold profiles are held in memory, in a few copies of this many `f32`.
const MOST_SUPPORTS: u64 = 1_000_000_000;

pub(super) struct Trainer<'a> {
    table: &'a Table,
    classes: usize,
    seed: Seed,
    progress: &'a dyn Progress,
    /// With its settings fixed.
    pub pool: Pool,
    /// Which of our own pools it is, if its members were not asked for by name.
    sized: Option<Effort>,
    /// The members that average their folds, once those have been fitted.
    averaged: Option<FittedPool>,

    notes: Vec<Note>,
}

/// What some members said of one fold's held-out rows.
type Tested = (Profiles<'static>, Vec<Note>);

impl<'a> Trainer<'a> {
    /// Settles the pool's settings for a fit on `rows`.
    pub fn new(
        pool: &Pool,
        (table, encoder): (&'a Table, &Encoder),
        (rows, classes): (&Rows, usize),
        seed: Seed,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let columns = match pool.reads(View::Dense) {
            true => encoder.width(),
            false => encoder.raw_layout().iter().map(|column| field(column).robust_width()).sum(),
        };
        let sized = pool.sized();
        let (pool, notes) = pool.resolve(Size { rows: rows.count(), columns, classes })?;
        let (members, rows) = (pool.members().len(), rows.most_held_out());
        if (members as u64).saturating_mul(rows as u64).saturating_mul(classes as u64)
            > MOST_SUPPORTS
        {
            return Err(Error::TooManySupports { members, rows, classes });
        }
        Ok(Self { table, classes, seed, progress, pool, sized, averaged: None, notes })
    }

    /// What the user should know since this was last asked.
    pub fn take_notes(&mut self) -> Vec<Note> {
        let mut notes = std::mem::take(&mut self.notes);
        // A member of our own pools that stops at its cap is nothing for the user to act on.
        notes
            .iter_mut()
            .filter(|_| self.sized.is_some())
            .for_each(|note| note.kind = NoteKind::Sizing);
        notes
    }

    /// Each held-out row's profile from members that never saw it. If it `screens`, members that
    /// add nothing on the first fold leave the pool.
    pub fn out_of_fold(
        &mut self,
        encoder: &Encoder,
        plan: &Plan,
        screens: bool,
    ) -> Result<Profiles<'static>> {
        let (rows, folds, are_averaged) =
            (&plan.training, plan.folds()?, self.pool.averages_folds());
        let (averaged, mut others): (Vec<usize>, Vec<usize>) =
            (0..are_averaged.len()).partition(|&it| are_averaged[it]);
        let (of_averaged, mut tested) =
            if screens && self.sized.is_some() && screening::is_worthwhile(rows.count()) {
                let of_averaged = self.average(&averaged, encoder, plan)?;
                let first =
                    self.screen(&mut others, of_averaged.as_ref().map(|it| &it.1), rows, &folds)?;
                (of_averaged, first)
            } else {
                let both = rayon::join(
                    || self.average(&averaged, encoder, plan),
                    || self.test(&others, rows, &folds, 0..folds.len()),
                );
                (both.0?, both.1?)
            };
        tested.extend(self.test(&others, rows, &folds, tested.len()..folds.len())?);

        let (held_out, mut kept) = (Rows::held_out(&folds), [&averaged[..], &others].concat());
        kept.sort_unstable();
        let mut profiles = Array3::zeros((kept.len(), held_out.len(), self.classes));
        let mut put = |member: &usize, positions: &[usize], said: ArrayView2<f32>| {
            let member = kept.partition_point(|other| other < member);
            for (position, said) in positions.iter().zip(said.rows()) {
                profiles
                    .slice_mut(s![member, held_out.partition_point(|it| it < position), ..])
                    .assign(&said);
            }
        };
        for (member, said) in
            averaged.iter().zip(of_averaged.iter().flat_map(|it| it.1.outer_iter()))
        {
            put(member, &held_out, said.select(Axis(0), &held_out).view());
        }
        for (fold, (said, _)) in folds.iter().zip(&tested) {
            for (at, member) in others.iter().enumerate() {
                let shape = (fold.test.len(), self.classes);
                put(
                    member,
                    &fold.test,
                    ArrayView2::from_shape(shape, said.member(at)).expect("it has this shape"),
                );
            }
        }
        self.averaged = of_averaged.map(|it| it.0);
        self.notes.extend(tested.into_iter().flat_map(|it| it.1));
        self.keep(&kept, folds.len())?;
        Ok(Profiles::from_array(profiles)?)
    }

    /// The `used` members, fitted on all the `rows` that `encoder` was fitted on.
    pub fn finish(&mut self, used: &[usize], encoder: &Encoder, rows: &Rows) -> Result<FittedPool> {
        let pool = self.refit(used, encoder, rows)?;
        self.notes.extend_from_slice(pool.notes());
        Ok(pool)
    }

    fn refit(&mut self, used: &[usize], encoder: &Encoder, rows: &Rows) -> Result<FittedPool> {
        let (names, averaged) = (self.pool.members(), self.averaged.take());
        let place = |&member: &usize| {
            averaged.as_ref()?.members().iter().position(|it| *it == names[member])
        };
        let places = Vec::from_iter(used.iter().filter_map(place));
        let others = Vec::from_iter(used.iter().copied().filter(|it| place(it).is_none()));
        let refit = || self.fit(&self.pool.narrowed(&others)?, encoder, rows, self.seed);
        let Some(averaged) = averaged.filter(|_| !places.is_empty()) else { return refit() };
        let averaged = averaged.narrowed(&places)?;
        Ok(if others.is_empty() { averaged } else { averaged.joined(refit()?, &names)? })
    }

    /// Keeps those `others` that add to what the `averaged` members said of the first fold, and gives
    /// what they say of it.
    fn screen(
        &self,
        others: &mut Vec<usize>,
        averaged: Option<&Array3<f32>>,
        rows: &Rows,
        folds: &[Split],
    ) -> Result<Vec<Tested>> {
        let Some(averaged) = averaged else { return Ok(Vec::new()) };
        let averaged = Profiles::from_array(averaged.select(Axis(1), &folds[0].test))?;
        let blend = screening::Blend::new(&averaged, &rows.select(&folds[0].test));
        if self.sized != Some(Effort::Thorough)
            && blend.is_too_noisy_for_dense_members(rows.count())
        {
            let are_dense = self.pool.needs_dense_features();
            others.retain(|&member| !are_dense[member]);
        }
        let Some((said, notes)) = self.test(others, rows, folds, 0..1)?.pop() else {
            return Ok(Vec::new());
        };
        let useful =
            Vec::from_iter((0..others.len()).filter(|&member| blend.gains_from(&said, member)));
        *others = pick(others, &useful);
        Ok(if useful.is_empty() {
            Vec::new()
        } else {
            vec![(said.select_members(&useful)?.into_owned(), notes)]
        })
    }

    /// Narrows the pool, and counts as done the steps that its other learners will now never take.
    fn keep(&mut self, kept: &[usize], folds: usize) -> Result<()> {
        let (names, learners) = (self.pool.members(), self.pool.learners());
        let dropped =
            Vec::from_iter((0..names.len()).filter(|it| !kept.contains(it)).map(|it| &*names[it]));
        if !dropped.is_empty() {
            self.notes.retain(|note| note.subject.iter().all(|name| !dropped.contains(&&**name)));
            let text = format!(
                "the first fold showed no use for these members, so they were dropped: {}",
                dropped.join(", ")
            );
            self.notes.push(Note::new(NoteKind::Sizing, text));
            self.pool = self.pool.narrowed(kept)?;
        }
        Ok(self.progress.advance((learners - self.pool.learners()) * folds)?)
    }

    /// Fits `members` that average their folds, and gives what they said of each row while it was held out.
    fn average(
        &self,
        members: &[usize],
        encoder: &Encoder,
        plan: &Plan,
    ) -> Result<Option<(FittedPool, Array3<f32>)>> {
        if members.is_empty() {
            return Ok(None);
        }
        let (pool, rows, folds) =
            (self.pool.narrowed(members)?, &plan.training, plan.every_fold()?);
        let encoded = Encoded::new(encoder, self.table, rows.indices(), |view| pool.reads(view))?;
        let fitted = encoded.train(rows, self.classes, |it| {
            pool.fit_folds(it, &folds, self.seed.derive("final"), self.progress)
        })?;
        self.progress.advance(pool.learners() * plan.folds()?.len())?;
        Ok(Some(fitted))
    }

    /// Fits `members` on some folds. Each has its own encoder, so that no held-out row reaches even a mean.
    fn test(
        &self,
        members: &[usize],
        rows: &Rows,
        folds: &[Split],
        some: std::ops::Range<usize>,
    ) -> Result<Vec<Tested>> {
        if members.is_empty() {
            return Ok(Vec::new());
        }
        let pool = self.pool.narrowed(members)?;
        let fits = some.into_par_iter().map(|index| {
            let (training, tested) =
                (rows.select(&folds[index].train), rows.select(&folds[index].test));
            let encoder = Encoder::fit(self.table, training.indices())?;
            let fitted = self.fit(&pool, &encoder, &training, self.seed.derive(index))?;
            let encoded =
                Encoded::new(&encoder, self.table, tested.indices(), |view| fitted.reads(view))?;
            Ok((encoded.predict(&fitted)?, fitted.notes().to_vec()))
        });
        // Collected in order first, so that the error reported does not depend on timing.
        fits.collect::<Vec<_>>().into_iter().collect()
    }

    fn fit(&self, pool: &Pool, encoder: &Encoder, rows: &Rows, seed: Seed) -> Result<FittedPool> {
        let encoded = Encoded::new(encoder, self.table, rows.indices(), |view| pool.reads(view))?;
        encoded
            .train(rows, self.classes, |it| pool.fit_with(it, seed.derive("final"), self.progress))
    }
}
