//! The files of rows that a fitted model is given, streamed a batch at a time.

use std::path::PathBuf;

use anyhow::{Context, Result};
use decifuse::{Ensemble, Error, NewRows, Note, NoteKind, Profiles, ReadOptions};
use decifuse_data::{Batches, Beside, Input, NewLabels, PredictionReader, Table};

use crate::options::Format;

/// Rows that may have labels, for `score` and `retune`.
#[derive(clap::Args)]
pub struct Labelled {
    /// A table with the columns that the model was fitted on, and its labels; - for standard input
    pub data: Option<PathBuf>,
    /// For a model fitted on saved predictions: the same members' new ones, in the same order
    #[arg(long, num_args = 1.., value_name = "FILE", conflicts_with = "data")]
    pub predictions: Vec<PathBuf>,
    /// The true labels of those predictions
    #[arg(long, value_name = "FILE", requires = "predictions", conflicts_with = "data")]
    labels: Option<PathBuf>,
    /// The column of labels [default: the one that is called as in training]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// The column that says how much each row counts [default: as in training]
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    #[command(flatten)]
    format: Format,
}

/// Whether to take the rows as they come, or all at once.
#[derive(Clone, Copy, PartialEq)]
pub enum Portion {
    Batches,
    Whole,
}

impl Labelled {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.predictions.iter().chain(&self.data).chain(&self.labels)
    }

    /// Shows `take` the rows, and gives the notes on reading them.
    pub fn read(
        &self,
        model: &Ensemble,
        portion: Portion,
        mut take: impl FnMut(&NewRows) -> Result<()>,
    ) -> Result<Vec<Note>> {
        let options = ReadOptions {
            target: self.target.clone(),
            weight: self.weight.clone(),
            ..self.format.options()
        };
        let Some(data) = &self.data else {
            return self.read_predictions(model, &options, portion, take);
        };
        let (mut batches, summary) = (open_table(data, model, &options)?, model.summary());
        let has_labels = batches
            .label(model.classes(), [&summary.target, &summary.weight].map(Option::as_deref))?;
        let mut show = |table: Table, Beside { labels, weights, .. }: &Beside| {
            let (labels, weights) = (labels.clone(), weights.as_deref());
            take(&NewRows { labels, weights, ..NewRows::from(&table) })
        };
        match portion {
            Portion::Whole => show(batches.read_all()?.0, batches.beside())?,
            Portion::Batches => {
                while let Some(table) = batches.next() {
                    show(table?, batches.beside())?;
                }
            }
        }
        let mut notes = batches.notes();
        let name = summary.target.as_ref().map(|name| format!(", as no column is called {name:?}"));
        let unlabelled = Note::new(
            NoteKind::Matching,
            format!("the rows have no labels{}", name.unwrap_or_default()),
        );
        notes.extend((!has_labels).then(|| unlabelled.advise("target", "{} names theirs")));
        Ok(notes)
    }

    fn read_predictions(
        &self,
        model: &Ensemble,
        options: &ReadOptions,
        portion: Portion,
        mut take: impl FnMut(&NewRows) -> Result<()>,
    ) -> Result<Vec<Note>> {
        anyhow::ensure!(
            self.labels.is_some() || self.weight.is_none(),
            "--weight names a column of --labels"
        );
        let inputs = Vec::from_iter(self.predictions.iter().map(Input::from));
        let mut saved = Members::open(&inputs, self.labels.as_ref(), model, options)?;
        let (mut all, mut labels, mut weights) =
            (vec![Vec::<f32>::new(); model.members().len()], Vec::new(), None::<Vec<f32>>);
        while let Some((members, beside)) = saved.next()? {
            if portion == Portion::Batches {
                let profiles = Some(Profiles::new(members, model.classes().count())?);
                take(&NewRows {
                    table: None,
                    profiles,
                    labels: beside.labels,
                    weights: beside.weights.as_deref(),
                })?;
                continue;
            }
            all.iter_mut().zip(members).for_each(|(all, more)| all.extend(more));
            labels.extend(beside.labels);
            beside
                .weights
                .into_iter()
                .for_each(|more| weights.get_or_insert_default().extend(more));
        }
        let notes = saved.finish()?;
        if portion == Portion::Whole {
            let profiles = Some(Profiles::new(&all, model.classes().count())?);
            take(&NewRows { table: None, profiles, labels, weights: weights.as_deref() })?;
        }
        Ok(notes)
    }
}

pub fn open_table<'m>(
    data: &PathBuf,
    model: &'m Ensemble,
    options: &ReadOptions,
) -> Result<Batches<'m>> {
    let encoder = model
        .encoder()
        .with_context(|| format!("{}; give them with --predictions", Error::NeedsPredictions))?;
    model.check_inputs(true, false)?;
    Ok(Batches::open(data, options, encoder)?)
}

/// The saved predictions of a model's members, with any labels.
pub struct Members {
    reader: PredictionReader,
    labels: Option<NewLabels>,
    /// The place of each of the model's members among the files.
    places: Vec<usize>,
    pairing: Option<Note>,
}

/// Each member's probabilities for some rows, in the model's order, and what came with them.
type Block<'a> = (Vec<&'a [f32]>, Beside);

impl Members {
    pub fn open(
        inputs: &[Input],
        labels: Option<&PathBuf>,
        model: &Ensemble,
        options: &ReadOptions,
    ) -> Result<Self> {
        model.check_inputs(false, true)?;
        let (reader, labels) = match labels {
            Some(labels) => NewLabels::open(inputs, labels, model.classes(), options)
                .map(|(reader, it)| (reader, Some(it)))?,
            None => (PredictionReader::open(inputs, Some(model.classes()), options)?, None),
        };
        let (own, places) = (model.members(), model.match_members(reader.members())?);
        let renamed =
            own.iter().zip(reader.members()).filter(|(own, _)| !reader.members().contains(own));
        let renamed: Vec<_> = renamed.map(|(own, given)| format!("{given} as {own}")).collect();
        let text = format!("members were taken in order: {}", renamed.join(", "));
        let pairing = (!renamed.is_empty()).then(|| Note::new(NoteKind::Matching, text));
        Ok(Self { reader, labels, places, pairing })
    }

    /// The next rows.
    pub fn next(&mut self) -> Result<Option<Block<'_>>> {
        if self.reader.next_block()?.is_none() {
            return Ok(None);
        }
        let beside =
            self.labels.as_mut().map(|labels| labels.of_block(&mut self.reader)).transpose()?;
        let members = self.places.iter().map(|&place| self.reader.last_block(place));
        Ok(Some((members.collect(), beside.unwrap_or_default())))
    }

    /// Gives the notes, once every row is read.
    pub fn finish(self) -> Result<Vec<Note>> {
        let on_labels = self.labels.map(|labels| labels.finish(&self.reader)).transpose()?;
        Ok(self
            .reader
            .notes()
            .into_iter()
            .chain(on_labels.into_iter().flatten())
            .chain(self.pairing)
            .collect())
    }
}
