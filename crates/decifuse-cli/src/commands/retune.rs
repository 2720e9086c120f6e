use std::path::PathBuf;

use anyhow::Result;
use decifuse::{CostOptions, Ensemble, RejectOptions, Settings};

use crate::console::Console;
use crate::new_rows::{Labelled, Portion};
use crate::{output, summary};

/// Give a model another reject rule or other costs, without fitting its members again
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  decifuse retune model.dfm --coverage 0.8 -o stricter.dfm
  decifuse retune model.dfm --cost fraud=20 -o wary.dfm
  decifuse retune model.dfm next-month.csv --max-error 0.02 -o certified.dfm

What is not given stays as it is. A guarantee needs labelled rows that the model has not seen.")]
pub struct Args {
    /// A model from `decifuse fit`
    model: PathBuf,
    /// The model file to write, which may be the same one
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Let the reject rule answer rows that are unlike the training data
    #[arg(long)]
    answer_unfamiliar: bool,
    /// Take repeated rows as independent, even where chance does not explain them
    #[arg(long)]
    independent_rows: bool,
    #[command(flatten)]
    rows: Labelled,
    #[command(flatten)]
    reject: RejectOptions,
    #[command(flatten)]
    costs: CostOptions,
}

pub fn run(args: &Args, seed: Option<u64>, console: &Console) -> Result<()> {
    let &Args { answer_unfamiliar, independent_rows, .. } = args;
    let inputs = args.rows.files().map(PathBuf::as_path).chain(args.costs.file());
    let output = output::create_model(&args.output, inputs)?;
    let model = Ensemble::load(&args.model)?;
    let (reject, costs) = (args.reject.clone(), args.costs.clone());
    let changes = Settings {
        reject,
        costs,
        answer_unfamiliar,
        independent_rows,
        seed,
        ..Settings::default()
    };

    let mut retuned = None;
    if args.rows.files().next().is_some() {
        // Notes on reading may say why the rows would not do, so they come before any error.
        let notes = args.rows.read(&model, Portion::Whole, |rows| {
            retuned = Some(model.retune(&changes, Some(rows)));
            Ok(())
        })?;
        console.notes(&notes);
    }
    let model = retuned.unwrap_or_else(|| model.retune(&changes, None))?;
    model.write(output)?;
    summary::print(&model, console)
}
