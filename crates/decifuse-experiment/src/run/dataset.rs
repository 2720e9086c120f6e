//! One data set, read and split.

use decifuse::data::Input;
use decifuse::stages::{Fitting, Rows, Supplied, TrainingData};
use decifuse::{
    Classes, Costs, Dataset, Ensemble, EnsembleParams, LabelledProfiles, Note, RejectOptions, Rule,
    Seed, Table,
};
use decifuse_numeric::folds::Split;

use super::cache::hash;
use crate::spec::Layout;
use crate::{Error, Experiment, ProtocolKind, Result, Source};

pub(super) struct SplitDataset {
    pub name: String,
    pub body: Body,
    /// The names of each pool's members.
    pub members: Vec<Vec<String>>,
    pub classes: Classes,
    pub rows: Rows,
    /// The splits of every repeat, one repeat after another.
    pub splits: Vec<Split>,
    pub protocol: String,
    pub rules: Vec<Rule>,
    /// The costs, by which every method decides and is scored.
    pub costs: Option<Costs>,
    pub notes: Vec<Note>,
    /// Of the data as it was read, so that any change counts and a mere resaving does not.
    pub hash: u128,
    pub seed: Seed,
}

pub(super) enum Body {
    Table(Table),
    Saved(Supplied<'static>),
}

impl SplitDataset {
    pub fn read(source: &Source, experiment: &Experiment) -> Result<Self> {
        if source.predictions.is_empty() {
            return Self::read_table((&source.path).into(), source, experiment);
        }
        let LabelledProfiles { members, classes, profiles, rows, notes } =
            LabelledProfiles::read(&source.predictions, &source.path, &source.options)?;
        let content =
            (0..profiles.members()).map(|member| hash(&profiles.member(member))).collect();
        Self::new(
            source,
            experiment,
            Body::Saved(Supplied::new(members, profiles)?),
            content,
            (classes, rows, notes),
        )
    }

    pub fn read_table(input: Input, source: &Source, experiment: &Experiment) -> Result<Self> {
        let data = Dataset::read(input, &source.options)?;
        let rows = Rows::of(&data)?;
        let columns = data.features.columns().iter();
        let content = columns
            .map(|it| {
                hash(&(it.name(), it.kind(), it.numbers(), it.categories().map(Vec::from_iter)))
            })
            .collect();
        Self::new(
            source,
            experiment,
            Body::Table(data.features),
            content,
            (data.classes, rows, data.notes),
        )
    }

    fn new(
        source: &Source,
        experiment: &Experiment,
        body: Body,
        content: Vec<u128>,
        (classes, mut rows, mut notes): (Classes, Rows, Vec<Note>),
    ) -> Result<Self> {
        let (name, protocol) = (source.name.clone(), &experiment.protocol);
        if protocol.kind == Some(ProtocolKind::TimeOrdered) && rows.time_order().is_none() {
            let in_order = rows.indices().to_vec();
            rows = rows.with_time_order(Some(&in_order))?;
        }
        let (table, supplied) = match &body {
            Body::Table(table) => (Some(table), None),
            Body::Saved(supplied) => (None, Some(supplied)),
        };
        if !experiment.settings.independent_rows {
            rows = EnsembleParams::default().find_copies(&rows, table, supplied)?;
        }
        notes.extend(rows.copies_note().map(|note| note.within(&name)));
        let (time_order, copies) = (rows.time_order(), rows.copies());
        let layout = Layout {
            labels: rows.labels(),
            groups: rows.groups(),
            copies: copies.as_deref(),
            time_order: time_order.as_deref(),
        };
        // The name is left out of the seed, so that renaming a file changes no result.
        let seed = Seed::new(experiment.settings.seed.unwrap_or_default());
        let (repeats, words) =
            protocol.splits(layout, seed.derive("splits")).map_err(|error| error.within(&name))?;
        let rare = rows.rare_classes(classes.names(), repeats[0].len());
        notes.extend(rare.into_iter().map(|note| note.within(&name)));

        let costs = experiment.settings.costs.costs(&classes, &rows.class_sizes(classes.count()));
        let costs = costs.map_err(|error| Error::from(error).within(&name))?;
        let rules = experiment.rules.iter().map(|options| options.rule(&classes, costs.is_some()));
        let rules: Vec<Rule> =
            rules.collect::<Result<_, _>>().map_err(|error| Error::from(error).within(&name))?;
        let training = rows.select(&repeats[0][0].train);
        let members = experiment.pools.iter().map(|(_, pool)| match &body {
            Body::Table(table) => {
                let data = TrainingData {
                    classes: &classes,
                    rows: &training,
                    table: Some(table),
                    supplied: None,
                };
                Ok(Fitting::new(&Ensemble::params().pool(pool.clone()), data, false, &())?
                    .members())
            }
            Body::Saved(supplied) => Ok(supplied.names().to_vec()),
        });
        let members = members.collect::<Result<_>>().map_err(|error| error.within(&name))?;
        let hash = hash(&(
            content,
            &classes,
            layout.labels,
            layout.groups,
            layout.time_order,
            layout.copies,
            rows.indices(),
            rows.weights(),
        ));
        Ok(Self {
            name,
            body,
            members,
            classes,
            splits: repeats.concat(),
            rows,
            protocol: words,
            rules,
            costs,
            notes,
            hash,
            seed,
        })
    }

    pub fn table(&self) -> Option<&Table> {
        match &self.body {
            Body::Table(table) => Some(table),
            Body::Saved(_) => None,
        }
    }

    /// A rule that needs members which never saw its calibration rows, if there is one.
    pub fn guarantee(&self) -> Option<RejectOptions> {
        self.rules.iter().find(|rule| rule.is_guarantee()).cloned().map(Into::into)
    }
}
