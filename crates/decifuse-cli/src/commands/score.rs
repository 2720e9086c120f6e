use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use decifuse::Ensemble;

use crate::console::{Console, flag};
use crate::new_rows::{Labelled, Portion};
use crate::output;

/// The exit code where the rows show the model's guarantee to be broken.
const BROKEN: u8 = 3;

/// Check a model on new rows: its figures and its promise if they have labels, and what has moved
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("rows").args(["data", "predictions"]).required(true), override_usage = "decifuse score [OPTIONS] <MODEL> <DATA | --predictions <FILE>...>", after_help = "\
Examples:
  decifuse score model.dfm next-month.csv
  decifuse score model.dfm next-month.csv --importance --report check.html
  decifuse score model.dfm --predictions forest.csv network.npy --labels truth.csv

It exits with 3 if a test at the 1% level shows the model's guarantee to be broken.")]
pub struct Args {
    /// A model from `decifuse fit`
    model: PathBuf,
    /// Rank the columns, or the members, by how much shuffling each one hurts
    #[arg(long)]
    importance: bool,
    /// Write a page with the figures, the curves and the confusion matrix
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    rows: Labelled,
}

pub fn run(args: &Args, seed: u64, console: &Console) -> Result<u8> {
    let model = Ensemble::load(&args.model)?;
    let create = |path: &PathBuf| {
        let if_taken = "the figures go to standard output, so give the report a file";
        output::create(path, args.rows.files().chain([&args.model]), if_taken)
    };
    let report = args.report.as_ref().map(create).transpose()?;

    let mut assessor = model.assessor();
    if args.importance {
        assessor = assessor.with_importance(seed);
    }
    let notes = args.rows.read(&model, Portion::Batches, |rows| Ok(assessor.add(rows)?))?;
    let mut assessment = assessor.finish()?;
    assessment.notes.splice(..0, notes);
    console.notes(&assessment.notes);
    if let Some(mut file) = report {
        let name = |path: &PathBuf| path.file_name().unwrap_or_default().display().to_string();
        let title = format!(
            "{} on {}",
            name(&args.model),
            args.rows.files().next().map(name).unwrap_or_default()
        );
        file.write_all(assessment.page(&title, flag).as_bytes())?;
        file.commit()?;
    }
    let printed = console.result(&assessment.overview(flag), || assessment.text(flag));
    // A reader that has stopped reading must not hide a broken promise.
    if assessment.is_broken() { Ok(BROKEN) } else { printed.map(|()| 0) }
}
