use decifuse_numeric::folds::{self, Split};

use super::Rows;
use crate::{Classes, EnsembleParams, Error, Result, Rule, Seed};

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
    seed: Seed,
}

impl Plan {
    /// The splits of the training rows, by position, that give out-of-fold profiles.
    pub fn folds(&self) -> Result<Vec<Split>> {
        self.training.folds(self.seed)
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

    /// Checks the reject rule, and parts the rows.
    pub fn plan(&self, classes: &Classes, rows: &Rows) -> Result<Plan> {
        let rule = self.settings.reject.rule(classes)?;
        let (training, calibration) = match rule.is_guarantee() {
            true => self.set_aside(rows).map(|(training, rest)| (training, Some(rest)))?,
            false => (rows.clone(), None),
        };
        Ok(Plan { rule, training, calibration, seed: self.root_seed() })
    }

    fn set_aside(&self, rows: &Rows) -> Result<(Rows, Rows)> {
        if rows.units().is_some() || rows.weights().is_some() {
            return Err(Error::DependentRows);
        }
        let share = self.share_set_aside();
        let count = (share * rows.count() as f64).round().max(1.0) as usize;
        if !(0.0 < share && share < 1.0) || count + 2 > rows.count() {
            return Err(Error::CalibrationShare(share));
        }
        // Not stratified: the guarantees need calibration rows that are exchangeable with new ones.
        let lots = folds::shuffled(rows.count(), self.root_seed().derive("calibration"));
        let split = Split::by(rows.count(), |row| lots[row] < count);
        Ok((rows.select(&split.train), rows.select(&split.test)))
    }
}
