//! Cross-validate pools and combiners from an experiment file, with a cache and a report.
//!
//! A [`Run`] fits each pool on each split of each data set, and keeps the profiles in its folder.
//! Everything after that is quick, so an interrupted run resumes, another combiner refits no
//! member, and the fits can be shared among machines.
//!
//! ```
//! use decifuse_experiment::{Experiment, Run, Source, report::Report};
//!
//! let folder = std::env::temp_dir().join(format!("steps-{}", std::process::id()));
//! std::fs::create_dir(&folder)?;
//! let data = folder.join("steps.csv");
//! let rows: String = (0..60).map(|x| format!("{x},{}\n", x / 30)).collect();
//! std::fs::write(&data, format!("x,class\n{rows}"))?;
//!
//! let mut experiment = Experiment::from_toml("combiners = ['mcv']\nprotocol = { folds = 3 }")?;
//! experiment.datasets.push(Source::table(data, Default::default()));
//! let results = Run::new(experiment, &folder)?.finish(&())?;
//! println!("{}", Report::new(&results)?.answer().join("\n"));
//! std::fs::remove_dir_all(folder)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod metric;
mod run;
mod spec;

pub use decifuse_report as report;
pub use error::{Error, Result};
pub use metric::Metric;
pub use run::{RemoteFits, Run, Shard, SplitEvidence};
pub use spec::{
    Experiment, Protocol, ProtocolKind, Source, TrainingProfiles, Variant, parse_combiners,
    read_pool,
};
