//! Options that several commands share.

use std::path::PathBuf;

use anyhow::{Result, bail};
use decifuse::settings::one_of;
use decifuse::{Method, ReadOptions};
use decifuse_data::{DateOrder, Decimal};
use decifuse_experiment::{Variant, parse_combiners};

/// How a file is written, where the file itself leaves that in doubt.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading files")]
pub struct Format {
    /// What separates cells: one character, or comma, semicolon, tab or space
    #[arg(long)]
    delimiter: Option<String>,
    /// The first row holds column names
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// The number of lines above the table
    #[arg(long, value_name = "N")]
    skip_lines: Option<usize>,
    /// The decimal mark
    #[arg(long, value_parser = one_of::<Decimal>())]
    decimal: Option<Decimal>,
    /// How to read a date such as 01/02/2024
    #[arg(long, value_parser = one_of::<DateOrder>())]
    date_order: Option<DateOrder>,
    /// More words or numbers that mean a missing value
    #[arg(long, value_delimiter = ',', value_name = "WORD,..", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// The sheet of a workbook
    #[arg(long)]
    sheet: Option<String>,
    /// The encoding of text with no byte-order mark, such as shift_jis
    #[arg(long)]
    encoding: Option<String>,
    /// The class of each column of saved predictions that do not name theirs
    #[arg(long, value_delimiter = ',', value_name = "CLASS,..", allow_hyphen_values = true)]
    classes: Vec<String>,
    /// Match saved predictions by position, whatever their ids say
    #[arg(long)]
    ignore_ids: bool,
}

/// What each column is for.
#[derive(clap::Args)]
#[command(next_help_heading = "Columns")]
pub struct Columns {
    /// The column of labels [default: the one that the file declares, else the last]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// Columns to leave out
    #[arg(long, value_delimiter = ',', value_name = "COLUMN,..")]
    ignore: Vec<String>,
    /// Columns to read as categories, whatever they look like
    #[arg(long, value_delimiter = ',', value_name = "COLUMN,..")]
    categorical: Vec<String>,
    /// Columns to use although they look like identifiers
    #[arg(long, value_delimiter = ',', value_name = "COLUMN,..")]
    keep: Vec<String>,
    /// The column that marks rows which belong together, such as one patient's; no fold parts them
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// The column that orders the rows in time
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// The column that says how much each row counts
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    #[command(flatten)]
    format: Format,
}

/// Members that are already trained.
#[derive(clap::Args)]
pub struct Saved {
    /// Each member's saved probabilities or labels: tables, .npy or .npz
    #[arg(long, num_args = 1.., value_name = "FILE", requires = "labels", conflicts_with_all = ["data", "pool"])]
    pub predictions: Vec<PathBuf>,
    /// The true labels of those rows, on which no member may have been trained
    #[arg(long, value_name = "FILE", requires = "predictions")]
    pub labels: Option<PathBuf>,
}

impl Format {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            delimiter: self.delimiter.clone(),
            header: (self.header || self.no_header).then_some(self.header),
            skip_lines: self.skip_lines,
            decimal: self.decimal,
            date_order: self.date_order,
            missing: self.missing.clone(),
            sheet: self.sheet.clone(),
            encoding: self.encoding.clone(),
            classes: self.classes.clone(),
            ignore_ids: self.ignore_ids,
            ..ReadOptions::default()
        }
    }
}

impl Columns {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            target: self.target.clone(),
            ignore: self.ignore.clone(),
            categorical: self.categorical.clone(),
            keep: self.keep.clone(),
            group: self.group.clone(),
            time: self.time.clone(),
            weight: self.weight.clone(),
            ..self.format.options()
        }
    }
}

pub fn one_combiner(text: &str) -> Result<Variant> {
    match <[Variant; 1]>::try_from(parse_combiners(text)?) {
        Ok([variant]) => Ok(variant),
        Err(_) => bail!("give one combiner; `decifuse evaluate` compares several"),
    }
}

pub fn combiner_help(start: &str) -> String {
    format!(
        "{start}: {}; or with parameters, as in \"{{name='mcv', reading='per-class'}}\"",
        Method::NAMES.join(", ")
    )
}
