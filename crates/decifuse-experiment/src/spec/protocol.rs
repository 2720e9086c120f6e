//! How a data set's rows are split for testing.

use std::collections::HashSet;

use decifuse::Seed;
use decifuse_numeric::folds::{self, Split};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const MOST_SPLITS: usize = 10_000;

/// How rows are split into training and test parts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Protocol {
    /// By default time-ordered where the data has times, grouped where it has groups, else stratified.
    pub kind: Option<ProtocolKind>,
    /// The number of folds: 10.
    pub folds: usize,
    /// How many times the rows are shuffled and split: once.
    pub repeats: usize,
    /// The share of the rows that a hold-out tests: a quarter.
    pub test_share: f64,
}

/// A way to split rows. None parts a group, or trains on rows later than those it tests.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum ProtocolKind {
    /// k-fold, with each class shared out evenly.
    Stratified,
    /// k-fold, with each group in one fold.
    Grouped,
    /// Each of k spans is tested on a fit of the rows before it. With no times, rows are in order.
    TimeOrdered,
    /// One test part: stratified, whole groups, or the latest rows.
    HoldOut,
}

/// What a protocol needs to know of a data set.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    pub labels: &'a [usize],
    pub groups: Option<&'a [usize]>,
    /// What a row shares with its copies. They are kept together as groups are.
    pub copies: Option<&'a [usize]>,
    pub time_order: Option<&'a [usize]>,
}

impl Default for Protocol {
    fn default() -> Self {
        Self { kind: None, folds: 10, repeats: 1, test_share: 0.25 }
    }
}

impl Protocol {
    /// The splits of each repeat, and the protocol in words.
    pub(crate) fn splits(&self, data: Layout<'_>, seed: Seed) -> Result<(Vec<Vec<Split>>, String)> {
        let kind = self.kind_for(data)?;
        // Copies are only ever within a group.
        let data = Layout { groups: data.groups.or(data.copies), ..data };
        let repeat = |repeat| {
            let seed = seed.derive(repeat);
            let splits = match (data.time_order, kind) {
                (Some(order), _) => self.in_time(kind, order, data.groups),
                (None, ProtocolKind::HoldOut) => vec![self.hold_out(data, seed)],
                (None, _) => folds::k_fold(data.labels, data.groups, self.folds, seed),
            };
            if splits.is_empty()
                || splits.iter().any(|split| split.train.is_empty() || split.test.is_empty())
            {
                return Err(Error::Settings(format!(
                    "there are too few rows or groups for the {kind} protocol"
                )));
            }
            Ok(splits)
        };
        let repeats: Vec<_> = (0..self.repeats).map(repeat).collect::<Result<_>>()?;
        let words = match kind {
            ProtocolKind::HoldOut => {
                format!("a hold-out of {:.0}% of the rows", 100.0 * self.test_share)
            }
            ProtocolKind::TimeOrdered => format!("{} time-ordered splits", repeats[0].len()),
            _ => format!("{kind} {}-fold cross-validation", repeats[0].len()),
        };
        let times = if self.repeats > 1 {
            format!(", repeated {} times", self.repeats)
        } else {
            String::new()
        };
        Ok((repeats, words + &times))
    }

    fn kind_for(&self, data: Layout<'_>) -> Result<ProtocolKind> {
        use ProtocolKind::{Grouped, HoldOut, Stratified, TimeOrdered};
        let natural = match (data.time_order, data.groups) {
            (Some(_), _) => TimeOrdered,
            (None, Some(_)) => Grouped,
            (None, None) => Stratified,
        };
        let fault = match self.kind.unwrap_or(natural) {
            _ if self.folds < 2
                || !(1..=MOST_SPLITS).contains(&self.folds.saturating_mul(self.repeats)) =>
            {
                format!(
                    "give at least 2 folds and 1 repeat, and at most {MOST_SPLITS} splits in all"
                )
            }
            _ if !(0.0 < self.test_share && self.test_share < 1.0) => {
                "the test share must be above 0 and below 1".into()
            }
            _ if natural == TimeOrdered && self.repeats > 1 => {
                "rows in time order split only one way, so give 1 repeat".into()
            }
            kind if kind == natural || kind == HoldOut => return Ok(kind),
            Grouped if natural == Stratified => {
                "the grouped protocol needs a group column; name it with --group".into()
            }
            kind => format!(
                "the {kind} protocol would leak between these rows; use {natural} or hold-out"
            ),
        };
        Err(Error::Settings(fault))
    }

    fn in_time(&self, kind: ProtocolKind, order: &[usize], groups: Option<&[usize]>) -> Vec<Split> {
        let spans = match kind {
            ProtocolKind::HoldOut => {
                vec![Split::by(order.len(), |rank| order.len() - rank <= self.tested(order.len()))]
            }
            _ => folds::time_ordered(order.len(), self.folds),
        };
        let rows = |span: Split| {
            let [mut train, test] = [span.train, span.test]
                .map(|ranks| -> Vec<usize> { ranks.into_iter().map(|rank| order[rank]).collect() });
            if let Some(groups) = groups {
                let tested: HashSet<usize> = test.iter().map(|&row| groups[row]).collect();
                train.retain(|&row| !tested.contains(&groups[row]));
            }
            Split { train, test }
        };
        spans.into_iter().map(rows).collect()
    }

    fn hold_out(&self, Layout { labels, groups, .. }: Layout<'_>, seed: Seed) -> Split {
        let (rows, wanted) = (labels.len(), self.tested(labels.len()));
        let mut order = folds::shuffled(rows, seed);
        let Some(groups) = groups else {
            order.sort_by_key(|&row| labels[row]);
            let tested: HashSet<usize> =
                (0..wanted).map(|step| order[(2 * step + 1) * rows / (2 * wanted)]).collect();
            return Split::by(rows, |row| tested.contains(&row));
        };
        // Groups are numbered below the row count, so the shuffle gives each one a lot.
        let mut lots: Vec<usize> = groups.iter().map(|&group| order[group]).collect();
        let last = *lots.select_nth_unstable(wanted - 1).1;
        let greatest = lots.iter().copied().max().unwrap_or_default();
        Split::by(rows, |row| order[groups[row]] <= last && order[groups[row]] < greatest)
    }

    fn tested(&self, rows: usize) -> usize {
        (self.test_share * rows as f64).round().max(1.0) as usize
    }
}
