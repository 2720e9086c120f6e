use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use decifuse::{Dataset, EnsembleParams, LabelledProfiles, Settings};
use decifuse_experiment::Variant;

use crate::console::Console;
use crate::options::{Columns, Saved, combiner_help, one_combiner};
use crate::{output, summary};

/// Fit a model on a labelled table, or on the saved predictions of your own models
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  decifuse fit train.csv -o model.dfm
  decifuse fit train.xlsx --target diagnosis --max-error 0.02 -o model.dfm
  decifuse fit loans.csv --cost bad=10 -o model.dfm
  decifuse fit --predictions forest.csv network.npy --labels truth.csv -o model.dfm")]
pub struct Args {
    /// A labelled table: CSV, TSV, ARFF, KEEL, Parquet or .xlsx, perhaps gzipped; - for standard input
    #[arg(required_unless_present = "predictions")]
    data: Option<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    saved: Saved,
    /// The members to fit: quick, standard, thorough, paper, linfa or a pool file [default: standard]
    #[arg(long, value_name = "NAME|FILE")]
    pool: Option<PathBuf>,
    #[arg(long, value_name = "NAME", default_value = "auto", value_parser = one_combiner, help = combiner_help("How to fuse them"))]
    combiner: Variant,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    columns: Columns,
}

pub fn run(args: &Args, seed: Option<u64>, console: &Console) -> Result<()> {
    let Saved { predictions, labels } = &args.saved;
    let inputs = predictions.iter().chain(&args.data).chain(labels).chain(&args.pool);
    let inputs = inputs.map(PathBuf::as_path).chain(args.settings.costs.file());
    // Opened first, so that a wrong folder is found before a long fit.
    let output = output::create_model(&args.output, inputs)?;

    let bar = console.bar()?;
    let shared = Settings { pool: args.pool.clone(), seed, ..args.settings.clone() };
    let params =
        EnsembleParams::from(args.combiner.settings(&shared)).progress(Arc::new(bar.clone()));
    let options = args.columns.options();
    let path = args
        .data
        .as_ref()
        .or(labels.as_ref())
        .context("give a table, or --predictions and --labels")?;
    let model = if predictions.is_empty() {
        let data = Dataset::read(path, &options)?;
        console.notes(&data.notes);
        params.fit_table(&data)
    } else {
        let data = LabelledProfiles::read(predictions, path, &options)?;
        console.notes(&data.notes);
        params.fit_profiles(&data)
    };
    bar.finish_and_clear();

    let model = model.with_context(|| path.display().to_string())?;
    model.write(output)?;
    summary::print(&model, console)
}
