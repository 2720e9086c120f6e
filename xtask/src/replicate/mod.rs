//! `cargo xtask replicate`: an ordinary experiment file, then what the paper says of it.

mod claims;
mod finding;
mod readings;
mod rejection;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use decifuse_experiment::report::{Report, Results, TextTable};
use decifuse_experiment::{Experiment, Run, Shard, read_pool};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use self::finding::{Finding, print};

#[derive(clap::Args)]
pub struct Args {
    /// Which paper's experiment to run.
    #[arg(value_enum, default_value = "mcv")]
    paper: Paper,
    /// The pool: paper, linfa, standard or a pool file.
    #[arg(long)]
    pool: Option<PathBuf>,
    /// Only these data sets; `small` stands for the nine under 1,000 rows.
    #[arg(long, value_delimiter = ',', value_name = "NAME,..")]
    sets: Vec<String>,
    /// The seed of every random choice.
    #[arg(long)]
    seed: Option<u64>,
    /// The number of threads [default: every core].
    #[arg(long)]
    threads: Option<NonZeroUsize>,
    /// The folder for the report and the cache [default: results/replication or results/rejection].
    #[arg(long)]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Paper {
    /// Modification of confidence values.
    Mcv,
    /// Density-based confidence with a reject option.
    Rejection,
}

const LARGE_SETS: [&str; 4] = ["phoneme", "ring", "spambase", "twonorm"];

pub fn run(args: &Args) -> Result<()> {
    let start = Instant::now();
    rayon::ThreadPoolBuilder::new()
        .num_threads(args.threads.map_or(0, usize::from))
        .build_global()?;
    let name = match args.paper {
        Paper::Mcv => "replication",
        Paper::Rejection => "rejection",
    };
    let out = args.out.clone().unwrap_or_else(|| PathBuf::from("results").join(name));
    // In a checkout the code changes while its version does not, so the cache is tied to this binary.
    let build = xxhash_rust::xxh3::xxh3_64(&std::fs::read(std::env::current_exe()?)?);
    let run = Run::new(experiment(name, args)?, &out)?.for_build(&format!("+{build:x}"));

    let style = ProgressStyle::with_template("{wide_bar} {percent}% {elapsed}")?;
    let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
    let fits = run.fill(Shard::WHOLE, &bar)?;
    let results = run.report(&bar)?;
    drop(bar);

    let findings = match args.paper {
        Paper::Mcv => replication(&run, &results)?,
        Paper::Rejection => {
            run.write_file("thresholds.svg", rejection::chart(&results).svg().as_bytes())?;
            rejection::findings(&results)
        }
    };
    run.write_file(
        format!("{name}.md"),
        markdown(&results.title, &findings, args.paper).as_bytes(),
    )?;
    results.notes.iter().for_each(|note| eprintln!("note: {note}"));
    // A closed pipe loses nothing: the same text is in the folder.
    let _ = print(&findings);
    let origin = if fits == 0 {
        "every fit from the cache".into()
    } else {
        format!("{fits} fits of the pool")
    };
    eprintln!(
        "{:.1} s, {origin}. The report is in {}",
        start.elapsed().as_secs_f64(),
        out.display()
    );
    Ok(())
}

fn experiment(name: &str, args: &Args) -> Result<Experiment> {
    let mut experiment =
        Experiment::read(crate::checkout::root().join(format!("experiments/{name}.toml")))?;
    experiment.settings.seed = args.seed.or(experiment.settings.seed);
    if let Some(pool) = &args.pool {
        experiment.pools = vec![read_pool(pool)?];
    }
    let is_meant = |wanted: &String, set: &str| {
        wanted == set || (wanted == "small" && !LARGE_SETS.contains(&set))
    };
    let known: Vec<_> = experiment.datasets.iter().map(|set| set.name.as_str()).collect();
    for wanted in &args.sets {
        let found = known.iter().find(|set| is_meant(wanted, set));
        found.with_context(|| {
            format!("no set is named {wanted:?}; there are {}", known.join(", "))
        })?;
    }
    experiment.datasets.retain(|set| {
        args.sets.is_empty() || args.sets.iter().any(|wanted| is_meant(wanted, &set.name))
    });
    Ok(experiment)
}

fn replication(run: &Run, results: &Results) -> Result<Vec<Finding>> {
    let report = Report::new(results)?;
    let table = |heading, table| Finding { heading, text: Vec::new(), table: Some(table) };
    let mut findings = vec![
        table("Data sets", report.dataset_table()),
        table("Error, with mean ranks", report.score_table()),
    ];
    let too_few = || vec!["Ranks can be tested only over two or more data sets.".into()];
    findings.push(Finding {
        heading: "Tests",
        text: report.comparison().map_or_else(too_few, claims::tests),
        table: None,
    });
    findings.push(table("The four readings of mcv", readings::table(run, results)?));
    if let Some(comparison) = report.comparison() {
        findings.push(table(
            "The paper's claims, by this run's numbers",
            claims::table(comparison, results)?,
        ));
    }
    Ok(findings)
}

fn markdown(title: &str, findings: &[Finding], paper: Paper) -> String {
    let section = |Finding { heading, text, table }: &Finding| {
        let parts = text.iter().cloned().chain(table.as_ref().map(TextTable::markdown));
        format!("## {heading}\n\n{}\n\n", parts.collect::<Vec<_>>().join("\n\n").trim_end())
    };
    let figure = match paper {
        Paper::Mcv => "![Critical-difference diagram](critical-difference.svg)",
        Paper::Rejection => "![Accuracy and rejection rate](thresholds.svg)",
    };
    format!("# {title}\n\n{}{figure}\n", findings.iter().map(section).collect::<String>())
}
