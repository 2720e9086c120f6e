use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use decifuse::ReadOptions;
use decifuse::stats::{Comparison, Direction, Options, PostHoc, ScoreTable};
use decifuse_data::{OutputFile, check_not_input};
use decifuse_experiment::report::TextTable;

use crate::console::Console;
use crate::options::Format;

/// Test whether methods differ, from their scores on several data sets
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  decifuse compare results/errors.csv --lower-is-better --diagram ranks.svg
  decifuse compare accuracy.csv --higher-is-better --control ours --rope 0.01")]
#[command(group = clap::ArgGroup::new("direction").required(true))]
pub struct Args {
    /// A row for each data set and a column for each method; or columns for data set, method and score
    scores: PathBuf,
    /// The scores are errors or losses
    #[arg(long, group = "direction")]
    lower_is_better: bool,
    /// The scores are accuracies or the like
    #[arg(long, group = "direction")]
    higher_is_better: bool,
    /// The accepted chance of any false finding
    #[arg(long, value_name = "A", default_value_t = Options::default().alpha)]
    alpha: f64,
    /// Write the critical-difference diagram
    #[arg(long, value_name = "FILE.svg")]
    diagram: Option<PathBuf>,
    /// Compare the others with this method alone; choose it before seeing the scores
    #[arg(long, value_name = "METHOD")]
    control: Option<String>,
    /// nemenyi or wilcoxon; with --control, holm or bonferroni-dunn [default: the first of each]
    #[arg(long, value_name = "TEST")]
    post_hoc: Option<PostHoc>,
    /// Add the Bayesian signed-rank test, counting differences up to this as none
    #[arg(long, value_name = "MARGIN")]
    rope: Option<f64>,
    /// In a long table, the column of scores
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// Columns to leave out
    #[arg(long, value_delimiter = ',', value_name = "COLUMN,..")]
    ignore: Vec<String>,
    /// Columns that are methods, although they look like summaries or sizes
    #[arg(long, value_delimiter = ',', value_name = "COLUMN,..")]
    keep: Vec<String>,
    #[command(flatten)]
    format: Format,
}

pub fn run(args: &Args, seed: u64, console: &Console) -> Result<()> {
    let options = ReadOptions {
        target: args.target.clone(),
        ignore: args.ignore.clone(),
        keep: args.keep.clone(),
        ..args.format.options()
    };
    let table = decifuse_data::SavedScores::read(&args.scores, &options)?;
    console.notes(&table.notes);
    let direction =
        if args.lower_is_better { Direction::LowerIsBetter } else { Direction::HigherIsBetter };
    let options = Options {
        alpha: args.alpha,
        control: args.control.clone(),
        post_hoc: args.post_hoc,
        rope: args.rope,
        seed,
    };
    let comparison = ScoreTable::new(
        table.methods,
        table.datasets,
        table.values.into_iter().collect(),
        direction,
    )
    .and_then(|scores| Comparison::new(&scores, &options))
    .with_context(|| args.scores.display().to_string())?;

    if let Some(path) = &args.diagram {
        check_not_input(path, [&args.scores])?;
        let mut file = OutputFile::create(path)?;
        file.write_all(comparison.diagram().as_bytes())?;
        file.commit()?;
    }
    console.result(&comparison, || {
        let mut ranks = TextTable::new(["method", "mean rank"]);
        for (method, rank) in comparison.mean_ranks() {
            ranks.push([method.clone(), format!("{rank:.2}")]);
        }
        format!("{ranks}\n{}", comparison.conclusions().join("\n"))
    })
}
