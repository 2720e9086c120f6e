//! Permutation importance: how much worse the model does when one input is shuffled among the rows.
//!
//! Breiman, "Random Forests", 2001.

use decifuse_data::{Column, RowSample};
use decifuse_numeric::{Reservoir, folds};
use decifuse_reject::{Estimate, Mean, log_loss};

use serde::Serialize;

use crate::{Ensemble, NewRows, Predictions, Profiles, Result, Seed, Table};

/// The rows sampled are this many over the number of inputs, within these bounds.
const PREDICTIONS: usize = 200_000;
const FEWEST_ROWS: usize = 200;
const MOST_ROWS: usize = 5000;

/// How much one column, or one supplied member, matters.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Importance {
    /// Its name.
    pub name: String,
    /// With labels, the rise in log loss when it is shuffled. Without, the probability that moves to
    /// other classes.
    #[serde(flatten)]
    pub change: Estimate,
}

/// A random sample of the rows, as the model reads them.
pub(super) struct Sample<'m> {
    model: &'m Ensemble,
    seed: Seed,
    reservoir: Reservoir,
    features: RowSample,
    profiles: Vec<Vec<f32>>,
    labels_and_weights: Vec<(Option<usize>, f32)>,
}

impl<'m> Sample<'m> {
    pub fn new(model: &'m Ensemble, seed: Seed) -> Self {
        let size = (PREDICTIONS / inputs(model).len().max(1)).clamp(FEWEST_ROWS, MOST_ROWS);
        let (reservoir, profiles) =
            (Reservoir::new(size, seed), vec![Vec::new(); model.supplied_members().len()]);
        Self {
            model,
            seed,
            reservoir,
            features: RowSample::default(),
            profiles,
            labels_and_weights: Vec::new(),
        }
    }

    /// The model has predicted these `count` rows, so they have what it needs.
    pub fn add(&mut self, rows: &NewRows<'_>, columns: &[&Column], count: usize) {
        for row in 0..count {
            let (label, weight) =
                (rows.labels.get(row).copied(), rows.weights.map_or(1.0, |all| all[row]));
            let Some(place) = self.reservoir.place() else { continue };
            Reservoir::put(&mut self.labels_and_weights, place, &[(label.flatten(), weight)]);
            self.features.put(place, columns, row);
            for (member, kept) in self.profiles.iter_mut().enumerate() {
                let supports = rows
                    .profiles
                    .as_ref()
                    .map(|it| &it.member(member)[row * it.classes()..][..it.classes()]);
                Reservoir::put(kept, place, supports.unwrap_or_default());
            }
        }
    }

    /// The most important first.
    pub fn importances(&self) -> Result<Vec<Importance>> {
        let (rows, classes) = (self.labels_and_weights.len(), self.model.classes().count());
        let table = self.features.table(self.model.encoder().map_or(&[], |it| it.columns()))?;
        let predict = |table: Option<&Table>, profiles: &[Vec<f32>]| {
            let profiles =
                (!profiles.is_empty()).then(|| Profiles::new(profiles, classes)).transpose()?;
            self.model.predict_with(table, profiles)
        };
        let (before, order) = (
            predict(table.as_ref(), &self.profiles)?,
            folds::shuffled(rows, self.seed.derive("order")),
        );
        let mut importances = Vec::new();
        for (input, name) in inputs(self.model).iter().enumerate() {
            let (mut shuffled, mut profiles) = (None, self.profiles.clone());
            match profiles.get_mut(input) {
                Some(member) => {
                    *member = order
                        .iter()
                        .flat_map(|row| &member[row * classes..][..classes])
                        .copied()
                        .collect()
                }
                None => {
                    shuffled = table
                        .as_ref()
                        .map(|it| it.with_column_reordered(input, &order))
                        .transpose()?
                }
            }
            let change = change(
                &before,
                &predict(shuffled.as_ref().or(table.as_ref()), &profiles)?,
                &self.labels_and_weights,
            );
            importances.extend(change.map(|change| Importance { name: name.clone(), change }));
        }
        importances.sort_by(|a, b| b.change.value.total_cmp(&a.change.value));
        Ok(importances)
    }
}

/// Supplied members cannot be asked again, so it is they that are shuffled, and not their columns.
fn inputs(model: &Ensemble) -> &[String] {
    match (model.supplied_members(), model.encoder()) {
        ([], Some(encoder)) => encoder.columns(),
        (members, _) => members,
    }
}

fn change(
    before: &Predictions,
    after: &Predictions,
    rows: &[(Option<usize>, f32)],
) -> Option<Estimate> {
    let (is_labelled, mut mean) = (rows.iter().any(|(label, _)| label.is_some()), Mean::default());
    let pairs = before.probabilities.rows().into_iter().zip(after.probabilities.rows());
    for ((before, after), &(label, weight)) in pairs.zip(rows) {
        let [before, after] = [before, after].map(|row| row.to_slice().unwrap_or_default());
        match label {
            Some(label) => {
                mean.add(log_loss(after, label) - log_loss(before, label), weight.into())
            }
            None if is_labelled => {}
            None => mean.add(
                before.iter().zip(after).map(|(a, b)| (a - b).abs() / 2.0).sum::<f32>(),
                weight.into(),
            ),
        }
    }
    mean.estimate(1.0)
}
