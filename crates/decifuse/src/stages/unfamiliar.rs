//! The check for unfamiliar rows, on the columns of a table.

use std::borrow::Cow;

use decifuse_data::{Encoder, Kind};
use decifuse_numeric::folds::Split;
use decifuse_numeric::pick;
use decifuse_reject::{ColumnKind, Familiarity};
use ndarray::{ArrayView1, aview1};
use rayon::prelude::*;

use super::{Plan, Rows};
use crate::{Result, Seed, Table};

/// The check, fitted on the plan's training rows, and whether each row of the table is unfamiliar.
/// A held-out row is judged by a check that was fitted without its fold.
pub(super) fn fit(
    encoder: &Encoder,
    table: &Table,
    plan: &Plan,
    seed: Seed,
) -> Result<(Familiarity, Vec<bool>)> {
    let coarse = encoder.coarse_columns(table)?;
    let kind = |(kind, levels)| match kind {
        Kind::Categorical | Kind::Text => ColumnKind::Category(levels),
        Kind::Date => ColumnKind::Time,
        _ => ColumnKind::Number,
    };
    let (columns, kinds) = (
        views(&coarse),
        Vec::from_iter(encoder.kinds().into_iter().zip(encoder.coarse_levels()).map(kind)),
    );
    let fit = |rows: &Rows| Familiarity::fit(&columns, &kinds, rows.indices(), rows.labels(), seed);
    let check = fit(&plan.training)?;
    let mut marks = check.unfamiliar(&columns)?;

    let test = |fold: &Split| {
        let tested = pick(plan.training.indices(), &fold.test);
        let own = Vec::from_iter(coarse.iter().map(|column| pick(column, &tested).into()));
        Ok((fit(&plan.training.select(&fold.train))?.unfamiliar(&views(&own))?, tested))
    };
    for (own, tested) in plan.folds()?.par_iter().map(test).collect::<Result<Vec<_>>>()? {
        tested.into_iter().zip(own).for_each(|(row, mark)| marks[row] = mark);
    }
    Ok((check, marks))
}

pub(crate) fn views<'a>(coarse: &'a [Cow<'_, [f64]>]) -> Vec<ArrayView1<'a, f64>> {
    coarse.iter().map(|column| aview1(column)).collect()
}
