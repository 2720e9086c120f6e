//! What an experiment is.

mod file;
mod grid;
mod protocol;
mod suggest;

use std::path::{Path, PathBuf};

use decifuse::{
    Confidence, EnsembleParams, Method, Pool, ReadOptions, RejectOptions, Seed, Selection,
};
use serde::{Deserialize, Serialize};

pub use self::file::{parse_combiners, read_pool};
pub(crate) use self::protocol::Layout;
pub use self::protocol::{Protocol, ProtocolKind};
use crate::Metric;

/// Which methods to test, on what, and how.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Experiment {
    /// The report's heading.
    pub title: String,
    /// The data sets.
    pub datasets: Vec<Source>,
    /// The pools, each with its name. Saved predictions bring their own members.
    pub pools: Vec<(String, Pool)>,
    /// The ways to fuse each pool.
    pub combiners: Vec<Variant>,
    /// The confidence of the combiners that name none.
    pub confidence: Confidence,
    /// The reject rules to try on each combiner.
    pub rules: Vec<RejectOptions>,
    /// How rows are split.
    pub protocol: Protocol,
    /// What the combiners learn from.
    pub profiles: TrainingProfiles,
    /// What to measure. Methods are ranked on the first, and the error is always measured.
    pub metrics: Vec<Metric>,
    /// Whether each member is ranked as a method too.
    pub members: bool,
    /// Whether to add `single-best`, `sum` and `oracle`.
    pub baselines: bool,
    /// The seed of every random choice.
    pub seed: u64,
    /// The files that these settings came from, which a run must not overwrite.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
}

/// A data set's files, and how to read them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Source {
    /// Its name in the report.
    pub name: String,
    /// The table; or with `predictions`, the labels.
    pub path: PathBuf,
    /// The members' saved predictions, if there is no pool to fit.
    pub predictions: Vec<PathBuf>,
    /// How to read the files.
    pub options: ReadOptions,
}

/// A combiner with all its settings: one method of the report.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Variant {
    /// Its name in the report.
    pub name: String,
    /// The combiner.
    pub method: Method,
    /// How many members to keep first, and how to choose them.
    pub select: Option<(usize, Selection)>,
    /// Its confidence, if not the experiment's.
    pub confidence: Option<Confidence>,
}

/// The profiles of the training rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TrainingProfiles {
    /// From members that never saw the row.
    #[default]
    OutOfFold,
    /// From the members that were fitted on it, as in the first paper. It flatters those that overfit.
    InSample,
}

impl Default for Experiment {
    fn default() -> Self {
        let combiners = ["vote", "product", "templates", "mcv", "greedy", "stacking", "auto"];
        Self {
            title: "Comparison of combiners".into(),
            datasets: Vec::new(),
            pools: vec![("standard".into(), Pool::standard())],
            combiners: combiners
                .iter()
                .filter_map(|name| name.parse::<Method>().ok())
                .map(Variant::from)
                .collect(),
            confidence: Confidence::default(),
            rules: Vec::new(),
            protocol: Protocol::default(),
            profiles: TrainingProfiles::default(),
            metrics: Metric::ALL.to_vec(),
            members: true,
            baselines: true,
            seed: 0,
            files: Vec::new(),
        }
    }
}

impl Experiment {
    /// Adds what the settings imply, so that they list everything that is run.
    pub(crate) fn completed(mut self) -> Self {
        for baseline in [Method::Sum, Method::SingleBest].map(Variant::from) {
            if self.baselines && self.combiners.iter().all(|variant| variant.name != baseline.name)
            {
                self.combiners.insert(0, baseline);
            }
        }
        if !self.metrics.contains(&Metric::Error) {
            self.metrics.push(Metric::Error);
        }
        self
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        let data =
            self.datasets.iter().flat_map(|source| source.predictions.iter().chain([&source.path]));
        data.chain(&self.files)
    }
}

impl Source {
    /// A labelled table, named after its file.
    pub fn table(path: impl Into<PathBuf>, options: ReadOptions) -> Self {
        Self::saved(Vec::new(), path, options)
    }

    /// Saved predictions, named after their labels file.
    pub fn saved(
        predictions: Vec<PathBuf>,
        labels: impl Into<PathBuf>,
        options: ReadOptions,
    ) -> Self {
        let path = labels.into();
        Self { name: stem(&path), path, predictions, options }
    }
}

impl Variant {
    /// An ensemble's parameters, with `confidence` unless it has its own.
    pub fn params(&self, confidence: Confidence, seed: Seed) -> EnsembleParams {
        let confidence = self.confidence.unwrap_or(confidence);
        let params = EnsembleParams::default()
            .combiner(self.method.clone())
            .confidence(confidence)
            .seed(seed);
        match self.select {
            Some((count, selection)) => params.select(count, selection),
            None => params,
        }
    }
}

impl From<Method> for Variant {
    fn from(method: Method) -> Self {
        Self { name: method.to_string(), method, select: None, confidence: None }
    }
}

/// A file's name without its format's endings: `iris` for `data/iris.csv.gz`.
fn stem(path: &Path) -> String {
    let path = if path.extension().is_some_and(|ending| ending == "gz") {
        &path.with_extension("")
    } else {
        path
    };
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
