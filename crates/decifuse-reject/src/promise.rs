//! Whether new rows show a guarantee to be broken.

use serde::Serialize;
use statrs::distribution::{DiscreteCDF, Hypergeometric};

use crate::rule::{at_least, conformal_rank};
use crate::{Mean, Rule, Tally};

/// A one-sided test of a guarantee on labelled rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Promise {
    /// False only where the p-value is below [`LEVEL`](Self::LEVEL).
    pub holds: bool,
    /// The chance of rows that look this bad if the guarantee only just holds. Where each class has
    /// a guarantee, it is the least of them times their number.
    pub p_value: f64,
    /// The class that it is about, or that looks worst.
    pub class: Option<usize>,
    /// What the rows show: their error, recall or hit rate.
    pub observed: f64,
    /// What was promised.
    pub promised: f64,
}

impl Promise {
    /// The level of the test.
    pub const LEVEL: f64 = 0.01;
}

impl Tally {
    /// Tests a rule's guarantee, if it has one and any row bears on it. `calibration_rows` are the
    /// rows that it was certified on, in all or for each class.
    pub fn promise(&self, rule: &Rule, calibration_rows: &[usize]) -> Option<Promise> {
        let classes = self.classes.iter().enumerate();
        // Each claim is about the share of zeros or of ones among some rows.
        let (promised, claims): (f64, Vec<(Option<usize>, Mean)>) = match *rule {
            Rule::MaxError { error, .. } => (error, vec![(None, self.selective_error)]),
            Rule::ClassMaxError { error, .. } => {
                (error, classes.map(|(class, it)| (Some(class), it.precision)).collect())
            }
            Rule::MinRecall { class, recall, .. } => {
                (recall, vec![(Some(class), self.classes.get(class)?.recall)])
            }
            Rule::Sets { level, per_class: false } => (level, vec![(None, self.set_hits)]),
            Rule::Sets { level, per_class: true } => {
                (level, classes.map(|(class, it)| (Some(class), it.set_hits)).collect())
            }
            _ => return None,
        };
        let test = |&(class, mean): &(Option<usize>, Mean)| {
            let (share, rows) = (mean.value()?, mean.effective_rows(self.repeats));
            let (observed, p_value) = match rule {
                Rule::MaxError { .. } => (share, at_least(share * rows, rows, promised)),
                Rule::ClassMaxError { .. } => {
                    (1.0 - share, at_least((1.0 - share) * rows, rows, promised))
                }
                Rule::MinRecall { .. } => {
                    (share, at_least((1.0 - share) * rows, rows, 1.0 - promised))
                }
                _ => {
                    let all = calibration_rows.iter().sum::<usize>();
                    // A model that knows only their total is taken to have had the batch's classes.
                    let guess = (all as f64 * mean.weight / self.set_hits.weight) as usize;
                    let own = class.filter(|_| calibration_rows.len() == self.classes.len());
                    let calibration = own.map_or(guess, |class| calibration_rows[class]);
                    (share, sets_miss((1.0 - share) * rows, rows, calibration, promised))
                }
            };
            Some(Promise { holds: true, p_value, class, observed, promised })
        };
        let tests: Vec<Promise> = claims.iter().filter_map(test).collect();
        let worst = *tests.iter().min_by(|a, b| a.p_value.total_cmp(&b.p_value))?;
        let p_value = (worst.p_value * tests.len() as f64).min(1.0);
        Some(Promise { holds: p_value >= Promise::LEVEL, p_value, ..worst })
    }
}

/// The chance that sets miss this many of `rows`, if those are exchangeable with the calibration rows.
///
/// The level holds on average over calibration rows, so a binomial test would fail about half of all
/// sound models on a large enough batch. The misses are the new rows that sort below the cut.
fn sets_miss(misses: f64, rows: f64, calibration: usize, level: f64) -> f64 {
    let (misses, rows) = (misses.round() as u64, rows.round() as u64);
    let below_cut = calibration.saturating_sub(conformal_rank(calibration, level)) as u64;
    let pooled =
        Hypergeometric::new(calibration as u64 + rows, calibration as u64, below_cut + misses);
    pooled.map_or(1.0, |lowest| lowest.cdf(below_cut))
}
