//! Results go to standard output; progress and notes go to standard error.

use std::io::{self, Write};

use anyhow::Result;
use decifuse::Note;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

#[derive(clap::Args)]
#[command(next_help_heading = "Everywhere")]
pub struct Console {
    /// Print the result as JSON (for predictions, a line for each row)
    #[arg(long, global = true)]
    pub json: bool,
    /// Print no progress and no notes
    #[arg(long, short, global = true)]
    quiet: bool,
}

impl Console {
    /// Prints a result in the form that was asked for.
    pub fn result(&self, json: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        let result = if self.json { serde_json::to_string_pretty(json)? } else { text() };
        Ok(writeln!(io::stdout(), "{}", result.trim_end())?)
    }

    pub fn notes<'a>(&self, notes: impl IntoIterator<Item = &'a Note>) {
        Note::merged(notes).iter().for_each(|note| self.remark(&note.spelt(flag)));
    }

    pub fn remark(&self, text: &str) {
        if !self.quiet {
            let _ = writeln!(io::stderr(), "note: {text}");
        }
    }

    /// A bar for a job that will say how long it is. It shows only on a terminal.
    pub fn bar(&self) -> Result<ProgressBar> {
        self.progress("{wide_bar} {percent}% {elapsed}")
    }

    /// A count of rows, for a stream of unknown length.
    pub fn row_counter(&self) -> Result<ProgressBar> {
        self.progress("{human_pos} rows {elapsed}")
    }

    fn progress(&self, template: &str) -> Result<ProgressBar> {
        let bar = if self.quiet { ProgressBar::hidden() } else { ProgressBar::new(0) };
        Ok(bar
            .with_style(ProgressStyle::with_template(template)?)
            .with_finish(ProgressFinish::AndClear))
    }
}

/// An option as the command line spells it.
pub fn flag(option: &str) -> String {
    format!("--{option}")
}
