use decifuse_numeric::folds::{self, Split};

use super::cells::Cells;
use super::{Rows, Supplied};
use crate::{Classes, EnsembleParams, Error, Result, Rule, Seed, Table};

/// Which rows fit what.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The checked reject rule.
    pub rule: Rule,
    /// The rows that fit the members, the combiner and the confidence.
    pub training: Rows,
    /// If the rule is a guarantee, the rows that fit it and nothing else.
    pub calibration: Option<Rows>,
    /// The rows that were set aside for that, before copies and weights thinned them.
    pub(crate) set_aside: usize,
    seed: Seed,
}

impl Plan {
    /// The splits of the training rows, by position, that give out-of-fold profiles.
    pub fn folds(&self) -> Result<Vec<Split>> {
        let mut folds = self.every_fold()?;
        folds.truncate(if self.training.one_fold_is_enough() { 1 } else { usize::MAX });
        Ok(folds)
    }

    /// The same, and the others where the first alone gives enough profiles.
    pub(super) fn every_fold(&self) -> Result<Vec<Split>> {
        self.training.every_fold(self.seed.derive("members"))
    }
}

impl EnsembleParams {
    /// Refuses labels of one class, and a pool that cannot be read.
    pub fn check(&self, classes: &Classes, rows: &Rows) -> Result<()> {
        if let [first, rest @ ..] = rows.labels()
            && rest.iter().all(|label| label == first)
        {
            return Err(Error::OneClass(classes.names().get(*first).cloned().unwrap_or_default()));
        }
        self.chosen_pool().map(drop)
    }

    /// The rows, knowing which repeat others and whether those are copies. They are told apart by the
    /// `table`, or else by what the `supplied` members said of them.
    pub fn find_copies(
        &self,
        rows: &Rows,
        table: Option<&Table>,
        supplied: Option<&Supplied>,
    ) -> Result<Rows> {
        let features = table.map(|table| Cells::Features(table.columns().iter().collect()));
        match features.or(supplied.and_then(Supplied::of_every_row).map(Cells::Profiles)) {
            Some(cells) => rows.clone().with_twins(&cells, !self.settings.independent_rows),
            None => Ok(rows.clone()),
        }
    }

    /// Checks the reject rule, merges any copies that were [found](Self::find_copies), and parts the rows.
    pub fn plan(&self, classes: &Classes, rows: &Rows) -> Result<Plan> {
        let (rule, merged, seed) = (self.settings.rule(classes)?, rows.merged(), self.root_seed());
        if !rule.is_guarantee() {
            return Ok(Plan { rule, training: merged, calibration: None, set_aside: 0, seed });
        }
        let (training, rest) = self.set_aside(&merged)?;
        let set_aside = rows.with_copies_of(&rest).count();
        Ok(Plan {
            rule,
            training,
            calibration: Some(rest.independent(seed.derive("draw"))),
            set_aside,
            seed,
        })
    }

    fn set_aside(&self, rows: &Rows) -> Result<(Rows, Rows)> {
        if rows.declared_units().is_some() {
            return Err(Error::DependentRows);
        }
        let share = self.share_set_aside();
        let count = (share * rows.count() as f64).round().max(1.0) as usize;
        if !(0.0 < share && share < 1.0) || count + 2 > rows.count() {
            return Err(Error::CalibrationShare(share));
        }
        // Not stratified: the guarantees need calibration rows that are exchangeable with new ones.
        let lots = folds::shuffled(rows.count(), self.root_seed().derive("calibration"));
        let (units, mut firsts) = (rows.units(), foldhash::HashMap::default());
        let first =
            |row| units.as_ref().map_or(row, |units| *firsts.entry(units[row]).or_insert(row));
        let firsts = Vec::from_iter((0..rows.count()).map(first));
        let split = Split::by(rows.count(), |row| lots[firsts[row]] < count);
        Ok((rows.select(&split.train), rows.select(&split.test)))
    }
}
