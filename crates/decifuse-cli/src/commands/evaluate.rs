use std::path::PathBuf;

use anyhow::{Result, ensure};
use decifuse::settings::one_of;
use decifuse::{ReadOptions, Settings};
use decifuse_experiment::report::Report;
use decifuse_experiment::{
    Experiment, Metric, ProtocolKind, Run, Shard, Source, parse_combiners, read_pool,
};
use serde_json::json;

use crate::console::Console;
use crate::options::{Columns, Saved, combiner_help};

/// Cross-validate members and combiners, say which is best, and write a report
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  decifuse evaluate data.csv
  decifuse evaluate sets/*.csv --combiner mcv,greedy,knora-u --out results
  decifuse evaluate --predictions forest.csv network.npy --labels truth.csv
  decifuse evaluate --experiment experiments/replication.toml mine.csv

Options and data files override those of an experiment file. A run that was interrupted resumes.")]
pub struct Args {
    /// Labelled tables
    #[arg(required_unless_present_any = ["predictions", "experiment"])]
    data: Vec<PathBuf>,
    #[command(flatten)]
    saved: Saved,
    /// An experiment file (TOML)
    #[arg(long, value_name = "FILE")]
    experiment: Option<PathBuf>,
    /// The folder for the report and the cache
    #[arg(long, short, value_name = "DIR", default_value = "results")]
    out: PathBuf,
    /// The members to fit: quick, standard, thorough, paper, linfa or pool files [default: standard]
    #[arg(long, value_delimiter = ',', value_name = "NAME|FILE,..")]
    pool: Vec<PathBuf>,
    #[arg(long, value_name = "NAME,..", help = combiner_help("The combiners to try beside single-best and sum"))]
    combiner: Vec<String>,
    /// What to measure; methods are ranked on the first [default: all, and cost first if there are costs]
    #[arg(long, value_delimiter = ',', value_name = "NAME,..", value_parser = one_of::<Metric>())]
    metrics: Vec<Metric>,
    /// How to split the rows [default: time-ordered with --time, grouped with --group, else stratified]
    #[arg(long, value_name = "NAME", value_parser = one_of::<ProtocolKind>())]
    protocol: Option<ProtocolKind>,
    /// The number of folds [default: 10]
    #[arg(long, value_name = "N")]
    folds: Option<usize>,
    /// How many times to shuffle and split [default: 1]
    #[arg(long, value_name = "N")]
    repeats: Option<usize>,
    /// The share of rows that a hold-out tests [default: 0.25]
    #[arg(long, value_name = "F")]
    test_share: Option<f64>,
    /// Only fill part I of N of the cache; a last plain run writes the report
    #[arg(long, value_name = "I/N", conflicts_with = "export_profiles")]
    shard: Option<Shard>,
    /// Also write the members' out-of-fold profiles, in the form that --predictions reads
    #[arg(long)]
    export_profiles: bool,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    columns: Columns,
}

pub fn run(args: &Args, seed: Option<u64>, console: &Console) -> Result<()> {
    let run = Run::new(experiment(args, seed)?, &args.out)?;
    let run = if args.export_profiles { run.with_profiles()? } else { run };
    let bar = console.bar()?;
    let fits = run.fill(args.shard.unwrap_or(Shard::WHOLE), &bar)?;
    if args.shard.is_some() {
        drop(bar);
        return console
            .result(&json!({ "fits": fits }), || format!("{fits} fits were added to the cache"));
    }
    let results = run.report(&bar)?;
    drop(bar);

    let report = Report::new(&results)?;
    results.notes.iter().for_each(|note| console.remark(note));
    let page = args.out.join("report.html");
    console.remark(&format!("{fits} new fits of the pool; the report is {}", page.display()));
    console.result(&json!({ "answer": report.answer(), "comparison": report.comparison(), "results": results }), || {
        let tables = [Some(report.score_table()), report.rejection_table()].into_iter().flatten();
        tables.map(|table| format!("{table}\n")).collect::<String>() + &report.answer().join("\n")
    })
}

fn experiment(args: &Args, seed: Option<u64>) -> Result<Experiment> {
    let mut experiment =
        args.experiment.as_ref().map(Experiment::read).transpose()?.unwrap_or_default();
    let options = args.columns.options();
    let sources = sources(args, &options);
    ensure!(
        !sources.is_empty() || options == ReadOptions::default(),
        "options for reading apply to the files named here; for an experiment's own, put them in its `read` table"
    );
    replace(&mut experiment.datasets, sources);
    replace(&mut experiment.pools, args.pool.iter().map(read_pool).collect::<Result<_, _>>()?);
    experiment.files.extend(args.pool.iter().cloned());
    if !args.combiner.is_empty() {
        experiment.combiners = parse_combiners(&args.combiner.join(","))?;
    }
    replace(&mut experiment.metrics, args.metrics.clone());
    if args.settings.reject.is_given() {
        experiment.rules.clear();
    }
    experiment.settings = Settings { seed, ..args.settings.clone() }.or(experiment.settings);

    let protocol = &mut experiment.protocol;
    protocol.kind =
        args.protocol.or(args.test_share.map(|_| ProtocolKind::HoldOut)).or(protocol.kind);
    protocol.folds = args.folds.unwrap_or(protocol.folds);
    protocol.repeats = args.repeats.unwrap_or(protocol.repeats);
    protocol.test_share = args.test_share.unwrap_or(protocol.test_share);
    Ok(experiment)
}

fn sources(args: &Args, options: &ReadOptions) -> Vec<Source> {
    if let Some(labels) = &args.saved.labels {
        return vec![Source::saved(args.saved.predictions.clone(), labels, options.clone())];
    }
    let sources: Vec<_> =
        args.data.iter().map(|path| Source::table(path, options.clone())).collect();
    let distinct =
        |source: &Source| match sources.iter().filter(|other| other.name == source.name).count() {
            1 => source.clone(),
            _ => Source { name: source.path.display().to_string(), ..source.clone() },
        };
    sources.iter().map(distinct).collect()
}

fn replace<T>(from_file: &mut Vec<T>, given: Vec<T>) {
    if !given.is_empty() {
        *from_file = given;
    }
}
