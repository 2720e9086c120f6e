//! Options that several commands share.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use decifuse::{Method, ReadOptions, RejectOptions, Threshold};
use decifuse_data::{DateOrder, Decimal};
use decifuse_experiment::{Variant, parse_combiners};
use strum::VariantNames;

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

#[derive(clap::Args)]
#[command(next_help_heading = "When to abstain (give one; by default, never)")]
pub struct Reject {
    /// Accept a confidence of at least this; or CLASS=T,.. for each class
    #[arg(long, value_name = "T", value_parser = threshold, allow_hyphen_values = true)]
    threshold: Option<Threshold>,
    /// Answer this share of rows, the most confident
    #[arg(long, value_name = "F")]
    coverage: Option<f64>,
    /// The cost of a rejection, relative to that of an error
    #[arg(long, value_name = "R")]
    reject_cost: Option<f64>,
    /// Guarantee at most this error among the rows answered
    #[arg(long, value_name = "E")]
    max_error: Option<f64>,
    /// The chance that --max-error does not hold [default: 0.1]
    #[arg(long, value_name = "D")]
    delta: Option<f64>,
    /// Guarantee sets that hold the true class this often; answer where a set has one class
    #[arg(long, value_name = "L")]
    set_level: Option<f64>,
    /// Make --set-level hold within each class
    #[arg(long)]
    per_class: bool,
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
            ..self.format.options()
        }
    }
}

impl Reject {
    pub fn options(&self) -> RejectOptions {
        let Self { ref threshold, coverage, reject_cost, max_error, delta, set_level, per_class } =
            *self;
        RejectOptions {
            threshold: threshold.clone(),
            coverage,
            reject_cost,
            max_error,
            delta,
            set_level,
            per_class,
        }
    }
}

pub fn threshold(text: &str) -> Result<Threshold> {
    if !text.contains('=') {
        return Ok(Threshold::Shared(text.parse()?));
    }
    let pair = |pair: &str| {
        let (class, threshold) = pair.rsplit_once('=').context("give CLASS=T for each class")?;
        Ok((class.into(), threshold.parse()?))
    };
    Ok(Threshold::ByClass(text.split(',').map(pair).collect::<Result<_>>()?))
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

/// Parses one of an enum's names, which `--help` lists.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames
        + FromStr<Err: std::error::Error + Send + Sync + 'static>
        + Clone
        + Send
        + Sync
        + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}
