//! Experiment and pool files, in TOML.

use std::path::{Path, PathBuf};

use decifuse::data::Input;
use decifuse::settings::{self, explain, parse_toml, read_toml};
use decifuse::{Method, Pool, ReadOptions, Settings};
use decifuse_core::UnknownName;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::{Experiment, Protocol, Source, TrainingProfiles, Variant, grid};
use crate::{Error, Metric, Result};

/// The keys of a file beside those of [`Settings`], and the settings that a combiner may have to itself.
const FILE_KEYS: [&str; 11] = [
    "title",
    "datasets",
    "read",
    "pools",
    "combiners",
    "rules",
    "protocol",
    "profiles",
    "metrics",
    "members",
    "baselines",
];
const OWN_KEYS: [&str; 3] = ["select", "selection", "confidence"];

#[derive(Deserialize)]
struct File {
    title: Option<String>,
    #[serde(default)]
    datasets: Vec<Value>,
    #[serde(default)]
    read: Table,
    pools: Option<Vec<String>>,
    combiners: Option<Vec<Value>>,
    #[serde(default)]
    rules: Vec<Table>,
    #[serde(default)]
    protocol: Protocol,
    #[serde(default)]
    profiles: TrainingProfiles,
    metrics: Option<Vec<Metric>>,
    members: Option<bool>,
    baselines: Option<bool>,
    #[serde(flatten)]
    settings: Table,
}

impl Experiment {
    /// Reads an experiment file. Paths in it are relative to its folder.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut experiment =
            read_toml::<File>(path)?.resolve(folder).map_err(|error| error.in_file(path))?;
        experiment.files.push(path.into());
        Ok(experiment)
    }

    /// Reads the text of an experiment file, with paths relative to the working folder.
    pub fn from_toml(text: &str) -> Result<Self> {
        parse_toml::<File>(text)?.resolve(Path::new(""))
    }

    /// Like [`from_toml`](Self::from_toml), with the same keys in JSON.
    pub fn from_json(text: &str) -> Result<Self> {
        let table =
            serde_json::from_str(text).map_err(|error| Error::Settings(error.to_string()))?;
        convert::<File>(Value::Table(table), &[])?.resolve(Path::new(""))
    }
}

impl File {
    fn resolve(mut self, folder: &Path) -> Result<Experiment> {
        self.pools = list(self.pools, take(&mut self.settings, "pool")?);
        self.combiners = list(self.combiners, self.settings.remove("combiner"));
        let mut settings = Settings::from_table(self.settings, &FILE_KEYS)?;
        let cost_file = settings.costs.file().map(|file| folder.join(file));
        settings.costs = settings.costs.inlined(folder)?;
        let default = Experiment::default();
        let datasets = self.datasets.into_iter().map(|entry| source(entry, &self.read, folder));
        let pool_file =
            |pool: &String| (!Pool::NAMES.contains(&&**pool)).then(|| folder.join(pool));
        let pool = |pool: &String| read_pool(pool_file(pool).unwrap_or_else(|| pool.into()));
        let rules = self.rules.into_iter().map(grid::expand).collect::<Result<Vec<_>>>()?;
        Ok(Experiment {
            title: self.title.unwrap_or(default.title),
            datasets: datasets.collect::<Result<_>>()?,
            files: self.pools.iter().flatten().filter_map(pool_file).chain(cost_file).collect(),
            pools: self
                .pools
                .map_or(Ok(default.pools), |pools| pools.iter().map(pool).collect())?,
            combiners: self.combiners.map_or(Ok(default.combiners), variants)?,
            settings,
            rules: rules
                .into_iter()
                .flatten()
                .map(|rule| convert(rule.into(), &[]))
                .collect::<Result<_>>()?,
            protocol: self.protocol,
            profiles: self.profiles,
            metrics: self.metrics.unwrap_or(default.metrics),
            members: self.members.unwrap_or(default.members),
            baselines: self.baselines.unwrap_or(default.baselines),
        })
    }
}

/// The pool with this name, or else in this file, and what to call it.
pub fn read_pool(pool: impl AsRef<Path>) -> Result<(String, Pool)> {
    Ok((Input::from(&pool).stem(), settings::read_pool(pool)?))
}

/// Reads combiners as a command line gives them: names, or TOML tables, between commas.
///
/// ```
/// let variants = decifuse_experiment::parse_combiners("sum, {name = 'ola', k = [5, 9]}")?;
/// let names: Vec<_> = variants.iter().map(|variant| &variant.name).collect();
/// assert_eq!(names, ["sum", "ola(k=5)", "ola(k=9)"]);
/// # Ok::<(), decifuse_experiment::Error>(())
/// ```
pub fn parse_combiners(text: &str) -> Result<Vec<Variant>> {
    let mut depth = 0;
    let entries = text.split(|character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        character == ',' && depth == 0
    });
    let value = |entry: &str| match entry.trim() {
        table if table.starts_with('{') => table
            .parse()
            .map_err(|error: toml::de::Error| Error::Settings(explain(error.message(), &[]))),
        name => Ok(Value::from(name)),
    };
    variants(entries.map(value).collect::<Result<_>>()?)
}

fn variants(entries: Vec<Value>) -> Result<Vec<Variant>> {
    let mut variants = Vec::new();
    for entry in entries {
        for mut settings in grid::expand(table_or("name", entry))? {
            let name = take(&mut settings, "label")?.unwrap_or_else(|| grid::describe(&settings));
            let own = OWN_KEYS.iter().filter_map(|&key| Some((key.into(), settings.remove(key)?)));
            let own = Settings::from_table(own, &[])?;
            if own.selection.is_some() && own.select.is_none() {
                return Err(Error::Settings(
                    "`selection` needs `select`, the number to keep".into(),
                ));
            }
            let method = method(settings)?;
            variants.push(Variant { name, method, own });
        }
    }
    Ok(variants)
}

/// A list, with one more item if there is one.
fn list<T>(items: Option<Vec<T>>, one: Option<T>) -> Option<Vec<T>> {
    (items.is_some() || one.is_some()).then(|| items.into_iter().flatten().chain(one).collect())
}

fn method(table: Table) -> Result<Method> {
    let named = table.get("name").and_then(Value::as_str).and_then(|it| it.parse::<Method>().ok());
    if let Some(mut keys) = named.map(|method| method.keys())
        && let Some(key) = table.keys().find(|key| !keys.contains(key))
    {
        keys.extend(OWN_KEYS.iter().chain(&["label"]).map(|&key| key.into()));
        return Err(decifuse::Error::from(UnknownName::new("key", key, &keys)).into());
    }
    convert(table.into(), &[])
}

fn source(entry: Value, shared: &Table, folder: &Path) -> Result<Source> {
    let mut settings = shared.clone();
    settings.extend(table_or("path", entry));
    let name = take(&mut settings, "name")?;
    let path: Option<PathBuf> = take(&mut settings, "path")?;
    let labels: Option<PathBuf> = take(&mut settings, "labels")?;
    let predictions: Vec<PathBuf> = take(&mut settings, "predictions")?.unwrap_or_default();
    let options: ReadOptions =
        convert(settings.into(), &["name", "path", "labels", "predictions"])?;
    let source = match (path, labels, predictions.is_empty()) {
        (Some(path), None, true) => Source::table(folder.join(path), options),
        (None, Some(labels), false) => Source::saved(
            predictions.iter().map(|file| folder.join(file)).collect(),
            folder.join(labels),
            options,
        ),
        _ => {
            return Err(Error::Settings(
                "a data set needs `path`, or else `predictions` and `labels`".into(),
            ));
        }
    };
    Ok(Source { name: name.unwrap_or(source.name), ..source })
}

/// A table as it is; anything else as the value of a table's one key.
fn table_or(key: &str, entry: Value) -> Table {
    match entry {
        Value::Table(table) => table,
        value => Table::from_iter([(key.into(), value)]),
    }
}

fn take<T: DeserializeOwned>(table: &mut Table, key: &str) -> Result<Option<T>> {
    let convert = |value: Value| {
        value.try_into().map_err(|error| format!("`{key}`: {}", explain(error.message(), &[])))
    };
    table.remove(key).map(convert).transpose().map_err(Error::Settings)
}

/// `taken` are the keys that would have been allowed too.
fn convert<T: DeserializeOwned>(value: Value, taken: &[&str]) -> Result<T> {
    value.try_into().map_err(|error| Error::Settings(explain(error.message(), taken)))
}
