use std::path::PathBuf;

use anyhow::{Context, Result};
use decifuse::{Ensemble, Error, Explanation, Note, NoteKind, Profiles};
use decifuse_data::{Batches, Input};

use crate::console::Console;
use crate::options::Format;
use crate::rows::{Layout, RowWriter};

/// Predict new rows with a model, as CSV: prediction, confidence, rejected and each class's probability
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  decifuse predict model.dfm new.csv -o answers.csv
  decifuse predict model.dfm new.csv --explain
  decifuse predict model.dfm --predictions new-forest.csv new-network.npy")]
pub struct Args {
    /// A model from `decifuse fit`
    model: PathBuf,
    /// A table with the columns that the model was fitted on, in any order; - for standard input
    #[arg(required_unless_present = "predictions")]
    data: Option<PathBuf>,
    /// For a model fitted on saved predictions: the same members' new ones, in the same order
    #[arg(long, num_args = 1.., value_name = "FILE", conflicts_with = "data")]
    predictions: Vec<PathBuf>,
    /// The file to write; FILE.npy gets the probabilities alone [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Add what each member said, and how much it counted
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    format: Format,
}

pub fn run(args: &Args, console: &Console) -> Result<()> {
    let model = Ensemble::load(&args.model)?;
    let explained = if args.explain { model.members() } else { Vec::new() };
    let layout =
        Layout { classes: model.classes().names(), has_sets: model.policy().has_sets(), explained };
    let inputs = args.predictions.iter().chain(&args.data).chain([&args.model]);
    let mut out = RowWriter::create(args.output.as_deref(), inputs, layout, console)?;

    let notes = match &args.data {
        Some(data) => from_table(args, data, &model, &mut out)?,
        None => from_predictions(args, &model, &mut out)?,
    };
    out.finish()?;
    console.notes(&notes);
    Ok(())
}

fn from_table(
    args: &Args,
    data: &PathBuf,
    model: &Ensemble,
    out: &mut RowWriter<'_>,
) -> Result<Vec<Note>> {
    let encoder = model
        .encoder()
        .with_context(|| format!("{}; give them with --predictions", Error::NeedsPredictions))?;
    model.check_inputs(true, false)?;
    let mut batches = Batches::open(data, &args.format.options(), encoder)?;
    for table in &mut batches {
        match args.explain {
            true => write_explained(out, &model.explain_table(&table?)?)?,
            false => out.write(&model.predict_table(&table?)?, None)?,
        }
    }
    Ok(batches.notes())
}

fn from_predictions(args: &Args, model: &Ensemble, out: &mut RowWriter<'_>) -> Result<Vec<Note>> {
    model.check_inputs(false, true)?;
    let inputs: Vec<Input> = args.predictions.iter().map(Input::from).collect();
    let mut saved = decifuse_data::PredictionReader::open(
        &inputs,
        Some(model.classes()),
        &args.format.options(),
    )?;
    let (own, places) = (model.members(), model.match_members(saved.members())?);
    let renamed = own.iter().zip(saved.members()).filter(|(own, _)| !saved.members().contains(own));
    let renamed: Vec<_> = renamed.map(|(own, given)| format!("{given} as {own}")).collect();

    while let Some(block) = saved.next_block()? {
        let members: Vec<&[f32]> =
            block.outer_iter().filter_map(|member| member.to_slice()).collect();
        let profiles =
            Profiles::new(places.iter().map(|&place| members[place]), model.classes().count())?;
        match args.explain {
            true => write_explained(out, &model.explain_profiles(profiles)?)?,
            false => out.write(&model.predict_profiles(&profiles)?, None)?,
        }
    }
    let pairing = (!renamed.is_empty()).then(|| {
        Note::new(
            NoteKind::Matching,
            format!("members were taken in order: {}", renamed.join(", ")),
        )
    });
    Ok(saved.notes().into_iter().chain(pairing).collect())
}

fn write_explained(out: &mut RowWriter<'_>, explanation: &Explanation<'_>) -> Result<()> {
    out.write(&explanation.predictions, Some(explanation))
}
