use std::path::PathBuf;

use anyhow::Result;
use decifuse::{Ensemble, Explanation, Profiles};
use decifuse_data::{CarriedIds, Input};

use crate::console::Console;
use crate::new_rows::{Members, open_table};
use crate::options::Format;
use crate::rows::{Layout, RowWriter};

/// Predict new rows with a model, as CSV: prediction, confidence, rejected and each class's probability
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  decifuse predict model.dfm new.csv --id customer -o answers.csv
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
    /// Columns to copy into the output, where they come first
    #[arg(long, value_delimiter = ',', value_name = "COLUMN,..")]
    id: Vec<String>,
    /// Add what each member said, and how much it counted
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    format: Format,
}

pub fn run(args: &Args, console: &Console) -> Result<()> {
    let (model, options) = (Ensemble::load(&args.model)?, args.format.options());
    let create = |ids| {
        let layout = Layout {
            ids,
            classes: model.classes().names(),
            has_sets: model.policy().has_sets(),
            explained: if args.explain { model.members() } else { Vec::new() },
            marks_unfamiliar: model.marks_unfamiliar(),
        };
        let inputs = args.predictions.iter().chain(&args.data).chain([&args.model]);
        RowWriter::create(args.output.as_deref(), inputs, layout, console)
    };
    let (out, notes) = match &args.data {
        Some(data) => {
            let mut batches = open_table(data, &model, &options)?;
            let mut out = create(batches.carry(&args.id)?)?;
            while let Some(table) = batches.next().transpose()? {
                let ids = &batches.beside().ids;
                match args.explain {
                    true => write_explained(&mut out, &model.explain_table(&table)?, ids)?,
                    false => out.write(&model.predict_table(&table)?, None, ids)?,
                }
            }
            (out, batches.notes())
        }
        None => {
            let mut inputs = Vec::from_iter(args.predictions.iter().map(Input::from));
            let carried =
                (!args.id.is_empty()).then(|| CarriedIds::open(&mut inputs, &args.id, &options));
            let (mut carried, names) = carried.transpose()?.unzip();
            let mut saved = Members::open(&inputs, None, &model, &options)?;
            let mut out = create(names.unwrap_or_default())?;
            while let Some((members, _)) = saved.next()? {
                let profiles = Profiles::new(members, model.classes().count())?;
                let ids = carried
                    .as_mut()
                    .map(|it| it.take(profiles.rows()))
                    .transpose()?
                    .unwrap_or_default();
                match args.explain {
                    true => write_explained(&mut out, &model.explain_profiles(profiles)?, &ids)?,
                    false => out.write(&model.predict_profiles(&profiles)?, None, &ids)?,
                }
            }
            (out, saved.finish()?)
        }
    };
    out.finish()?;
    console.notes(&notes);
    Ok(())
}

fn write_explained(
    out: &mut RowWriter<'_>,
    explanation: &Explanation<'_>,
    ids: &[Vec<String>],
) -> Result<()> {
    out.write(&explanation.predictions, Some(explanation), ids)
}
