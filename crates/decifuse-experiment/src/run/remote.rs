//! Fits as plain bytes, for workers that share no file system with the run.

use std::path::PathBuf;

use decifuse::Progress;
use decifuse::data::Input;

use super::dataset::SplitDataset;
use super::{Run, Shard};
use crate::{Error, Experiment, Result};

/// All that another machine needs for the missing fits on one data set.
#[derive(Clone, Debug)]
pub struct RemoteFits {
    /// The experiment, cut down to that data set.
    pub settings: String,
    /// The data set's file.
    pub data: Vec<u8>,
    /// The key of each fit, the longest first.
    pub keys: Vec<u128>,
}

impl Run {
    /// The fits that the cache lacks. [`RemoteFits::fit`] does one, and [`store`](Self::store) keeps it.
    pub fn remote_fits(&self) -> Result<Vec<RemoteFits>> {
        let missing = self.missing(Shard::WHOLE)?;
        let mut remote_fits = Vec::new();
        for source in &self.experiment.datasets {
            let keys: Vec<_> = missing
                .iter()
                .filter(|task| task.set.name == source.name)
                .map(|task| task.key)
                .collect();
            if !keys.is_empty() {
                let experiment =
                    Experiment { datasets: vec![source.clone()], ..self.experiment.clone() };
                let settings = serde_json::to_string(&experiment)
                    .map_err(|error| Error::Settings(error.to_string()))?;
                let data = std::fs::read(&source.path).map_err(Error::io(&source.path))?;
                remote_fits.push(RemoteFits { settings, data, keys });
            }
        }
        Ok(remote_fits)
    }

    /// Puts a worker's result in the cache, if it is the whole result for that key.
    pub fn store(&self, key: u128, entry: &[u8]) -> Result<()> {
        self.cache().put(key, entry)
    }
}

impl RemoteFits {
    /// Does one fit of a shipment, touching no file.
    pub fn fit(
        settings: &str,
        data: Vec<u8>,
        key: u128,
        progress: &dyn Progress,
    ) -> Result<Vec<u8>> {
        let experiment: Experiment = serde_json::from_str(settings).map_err(|_| Error::Mismatch)?;
        let source = experiment.datasets.first().ok_or(Error::Mismatch)?;
        let sets = vec![SplitDataset::read_table(
            Input::bytes(source.path.to_string_lossy(), data),
            source,
            &experiment,
        )?];
        let run = Run {
            exports_profiles: false,
            had_no_ledger: false,
            experiment,
            sets,
            folder: PathBuf::new(),
            build: super::VERSION.into(),
        };
        run.tasks()?.into_iter().find(|task| task.key == key).ok_or(Error::Mismatch)?.fit(progress)
    }
}
