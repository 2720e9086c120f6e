//! Mistakes in saved predictions that only their labels can show.

use std::collections::BTreeMap;

use decifuse_core::check_count;
use rayon::prelude::*;

use crate::{Classes, Error, Note, NoteKind, Profiles, Result};

/// No real member is right on this many rows without one mistake, unless the task is very easy.
const TELLING_ROWS: usize = 200;

/// Refuses a member whose columns fit the labels far better in another order, where its
/// `order_is_assumed`. Gives a note on each member that is never wrong.
pub fn audit(
    members: &[String],
    profiles: &Profiles<'_>,
    (classes, labels): (&Classes, &[usize]),
    order_is_assumed: &[bool],
) -> Result<Vec<Note>> {
    check_count("labels", profiles.rows(), labels.len())?;
    check_count("member names", profiles.members(), members.len())?;
    check_count(
        "probabilities in each row (one for each of the classes)",
        classes.count(),
        profiles.classes(),
    )?;
    if labels.iter().any(|&label| label >= classes.count()) {
        return Err(Error::Settings("a label is not the index of a class".into()));
    }
    let check = |(member, name): (usize, &String)| {
        let decisions = profiles.decisions(member);
        if order_is_assumed.get(member) == Some(&true)
            && let Some(order) = better_order(profiles, member, &decisions, labels)
        {
            let order = order.iter().map(|&class| classes.names()[class].clone()).collect();
            return Err(Error::ColumnOrder { member: name.clone(), order });
        }
        Ok((labels.len() >= TELLING_ROWS && decisions == labels).then(|| {
            let text = format!(
                "the member {name:?} is never wrong in {} rows; check that it is no copy of the labels, \
                 and was not trained on these rows",
                labels.len()
            );
            Note::new(NoteKind::Flawless, text).about(name)
        }))
    };
    let checked: Vec<_> = members.par_iter().enumerate().map(check).collect();
    checked.into_iter().filter_map(Result::transpose).collect()
}

/// The class of each column, if that is right on far more rows than the present order and than chance.
fn better_order(
    profiles: &Profiles<'_>,
    member: usize,
    decisions: &[usize],
    labels: &[usize],
) -> Option<Vec<usize>> {
    let order = best_order(decisions, labels, profiles.classes());
    let moved = (0..order.len()).filter(|&column| order[column] != column).count();
    let (mut changed, mut won, mut lost) = (0.0, 0.0, 0.0);
    for (&column, &label) in decisions.iter().zip(labels).filter(|(it, _)| order[**it] != **it) {
        changed += 1.0;
        won += f64::from(order[column] == label);
        lost += f64::from(column == label);
    }
    // Each column that is free to move wins about one row by chance, and so does one member in many.
    let gain = won - lost - moved as f64;
    let luck = (profiles.members() as f64).ln();
    let is_far_better = gain > 0.2 * changed && gain * gain > (12.0 + 2.0 * luck) * (won + lost);
    let follows =
        || agreement(profiles.member(member), &order, labels) > (10.0 + 4.0 * luck).sqrt();
    (is_far_better && follows()).then_some(order)
}

/// Pairs columns with classes greedily, by the rows in which they meet.
fn best_order(decisions: &[usize], labels: &[usize], classes: usize) -> Vec<usize> {
    let mut counts = BTreeMap::<(usize, usize), usize>::new();
    let mut hits = vec![0; classes];
    for (&column, &label) in decisions.iter().zip(labels) {
        match column == label {
            true => hits[column] += 1,
            false => *counts.entry((column, label)).or_default() += 1,
        }
    }
    let unmoved = hits.into_iter().enumerate().map(|(column, count)| ((column, column), count));
    let mut pairs: Vec<_> = unmoved.chain(counts).collect();
    pairs.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let (mut order, mut is_taken) = (vec![None; classes], vec![false; classes]);
    for ((column, class), _) in pairs {
        if order[column].is_none() && !is_taken[class] {
            (order[column], is_taken[class]) = (Some(class), true);
        }
    }
    let mut free = (0..classes).filter(|&class| !is_taken[class]);
    order.into_iter().filter_map(|class| class.or_else(|| free.next())).collect()
}

/// By how many standard errors the true class's support is above what shuffled labels would give.
/// A member that only favours a rare class is poor, and in no wrong order.
fn agreement(supports: &[f32], order: &[usize], labels: &[usize]) -> f64 {
    let (rows, share) = (supports.chunks_exact(order.len()), (labels.len() as f64).recip());
    let (mut priors, mut means) = (vec![0.0; order.len()], vec![0.0; order.len()]);
    for (row, &label) in rows.clone().zip(labels) {
        priors[label] += share;
        means.iter_mut().zip(row).for_each(|(mean, &support)| *mean += share * f64::from(support));
    }
    let (mut excess, mut variance) = (0.0, 0.0);
    for (row, &label) in rows.zip(labels) {
        let (mut expected, mut square) = (0.0, 0.0);
        for ((&support, mean), &class) in row.iter().zip(&means).zip(order) {
            let centred = f64::from(support) - mean;
            excess += if class == label { centred } else { 0.0 };
            expected += priors[class] * centred;
            square += priors[class] * centred * centred;
        }
        excess -= expected;
        variance += square - expected * expected;
    }
    excess / variance.max(1e-12).sqrt()
}
