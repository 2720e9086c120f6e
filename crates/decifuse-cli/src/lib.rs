//! The `decifuse` command, as a function that the binary and Python's console script both call.
//!
//! ```
//! assert_eq!(decifuse_cli::run(["decifuse", "--version"]), 0);
//! ```

mod commands;
mod console;
mod new_rows;
mod options;
mod output;
mod rows;
mod summary;

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZeroU16;

use clap::{Parser, Subcommand};

use crate::commands::{compare, evaluate, fit, fuse, inspect, predict, retune, score};
use crate::console::Console;

/// Fuse classifiers into one decision, say how far to trust it, and test whether it is better.
#[derive(Parser)]
#[command(name = "decifuse", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The seed of every random choice [default: 0]
    #[arg(long, global = true, value_name = "N", help_heading = "Everywhere")]
    seed: Option<u64>,
    /// The number of threads, which changes no result [default: every core]
    #[arg(long, global = true, value_name = "N", help_heading = "Everywhere")]
    threads: Option<NonZeroU16>,
    #[command(flatten)]
    console: Console,
}

const EXAMPLES: &str = "\
Examples:
  decifuse fit train.csv -o model.dfm --coverage 0.9
  decifuse predict model.dfm new.csv
  decifuse score model.dfm next-month.csv
  decifuse fuse forest.csv network.npy
  decifuse evaluate train.csv";

#[derive(Subcommand)]
enum Command {
    Fit(Box<fit::Args>),
    Predict(predict::Args),
    Score(score::Args),
    Retune(Box<retune::Args>),
    Fuse(Box<fuse::Args>),
    Evaluate(Box<evaluate::Args>),
    Compare(compare::Args),
    Inspect(inspect::Args),
}

/// Runs the command line `args`, which starts with the program's name, and gives its exit code.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    let result = match cli.threads {
        None => cli.run(),
        Some(threads) => {
            (rayon::ThreadPoolBuilder::new().num_threads(threads.get().into()).build())
                .map_err(anyhow::Error::from)
                .and_then(|pool| pool.install(|| cli.run()))
        }
    };
    match result {
        Err(error) if !is_closed_pipe(&error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            1
        }
        Err(_) => 0,
        Ok(code) => code,
    }
}

impl Cli {
    /// Gives the exit code.
    fn run(&self) -> anyhow::Result<u8> {
        let (console, seed) = (&self.console, self.seed);
        match &self.command {
            Command::Fit(args) => fit::run(args, seed, console)?,
            Command::Predict(args) => predict::run(args, console)?,
            Command::Score(args) => return score::run(args, seed.unwrap_or_default(), console),
            Command::Retune(args) => retune::run(args, seed, console)?,
            Command::Fuse(args) => fuse::run(args, console)?,
            Command::Evaluate(args) => evaluate::run(args, seed, console)?,
            Command::Compare(args) => compare::run(args, seed.unwrap_or_default(), console)?,
            Command::Inspect(args) => inspect::run(args, console)?,
        }
        Ok(0)
    }
}

/// A reader such as `head` has had all that it wants, which is no failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref().map(decifuse_data::Error::kind) {
        Some(decifuse_data::ErrorKind::Io(cause)) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
