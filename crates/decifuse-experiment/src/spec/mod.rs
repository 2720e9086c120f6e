//! What an experiment is.

mod file;
mod grid;
mod protocol;

use std::path::{Path, PathBuf};

use decifuse::data::Input;
use decifuse::{Method, Pool, ReadOptions, RejectOptions, Settings};
use serde::{Deserialize, Serialize};

pub use self::file::{parse_combiners, read_pool};
pub(crate) use self::protocol::Layout;
pub use self::protocol::{Protocol, ProtocolKind};
use crate::{Metric, Result};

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
    /// The options of every fit. A reject rule here joins `rules`; the lists above give the pool and
    /// the combiner.
    pub settings: Settings,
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
    /// Its selection and confidence, where they are not the experiment's.
    pub own: Settings,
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
            settings: Settings::default(),
            rules: Vec::new(),
            protocol: Protocol::default(),
            profiles: TrainingProfiles::default(),
            metrics: Metric::DEFAULT.to_vec(),
            members: true,
            baselines: true,
            files: Vec::new(),
        }
    }
}

impl Experiment {
    /// Adds what the settings imply, so that they list everything that is run.
    pub(crate) fn completed(mut self) -> Result<Self> {
        self.files.extend(self.settings.costs.file().map(PathBuf::from));
        self.settings.costs = self.settings.costs.inlined(Path::new(""))?;
        if self.settings.costs.is_given() && self.metrics == Metric::DEFAULT {
            self.metrics.insert(0, Metric::Cost);
        }
        let rule = std::mem::take(&mut self.settings.reject);
        self.rules.extend(Some(rule).filter(RejectOptions::is_given));
        for baseline in [Method::Sum, Method::SingleBest].map(Variant::from) {
            if self.baselines && self.combiners.iter().all(|variant| variant.name != baseline.name)
            {
                self.combiners.insert(0, baseline);
            }
        }
        if !self.metrics.contains(&Metric::Error) {
            self.metrics.push(Metric::Error);
        }
        Ok(self)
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
        Self { name: Input::from(&path).stem(), path, predictions, options }
    }
}

impl Variant {
    /// The settings of its fit, given the experiment's.
    pub fn settings(&self, shared: &Settings) -> Settings {
        Settings { combiner: Some(self.method.clone()), ..self.own.clone() }.or(shared.clone())
    }
}

impl From<Method> for Variant {
    fn from(method: Method) -> Self {
        Self { name: method.to_string(), method, own: Settings::default() }
    }
}
