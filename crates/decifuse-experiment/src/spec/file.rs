//! Experiment and pool files, in TOML.

use std::path::{Path, PathBuf};

use decifuse::{Confidence, Pool, ReadOptions};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::suggest::explain;
use super::{Experiment, Protocol, Source, TrainingProfiles, Variant, grid, stem};
use crate::{Error, Metric, Result};

/// No settings file needs to be this long.
const MOST_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct File {
    title: Option<String>,
    #[serde(default)]
    datasets: Vec<Value>,
    #[serde(default)]
    read: Table,
    pools: Option<Vec<String>>,
    combiners: Option<Vec<Value>>,
    #[serde(default)]
    confidence: Confidence,
    #[serde(default)]
    rules: Vec<Table>,
    #[serde(default)]
    protocol: Protocol,
    #[serde(default)]
    profiles: TrainingProfiles,
    metrics: Option<Vec<Metric>>,
    members: Option<bool>,
    baselines: Option<bool>,
    #[serde(default)]
    seed: u64,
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
        parse::<File>(text)?.resolve(Path::new(""))
    }

    /// Like [`from_toml`](Self::from_toml), with the same keys in JSON.
    pub fn from_json(text: &str) -> Result<Self> {
        let table =
            serde_json::from_str(text).map_err(|error| Error::Settings(error.to_string()))?;
        convert::<File>(Value::Table(table), &[])?.resolve(Path::new(""))
    }
}

impl File {
    fn resolve(self, folder: &Path) -> Result<Experiment> {
        let default = Experiment::default();
        let datasets = self.datasets.into_iter().map(|entry| source(entry, &self.read, folder));
        let pool_file =
            |pool: &String| (!Pool::NAMES.contains(&&**pool)).then(|| folder.join(pool));
        let pool = |pool: &String| read_pool(pool_file(pool).unwrap_or_else(|| pool.into()));
        let rules = self.rules.into_iter().map(grid::expand).collect::<Result<Vec<_>>>()?;
        Ok(Experiment {
            title: self.title.unwrap_or(default.title),
            datasets: datasets.collect::<Result<_>>()?,
            files: self.pools.iter().flatten().filter_map(pool_file).collect(),
            pools: self
                .pools
                .map_or(Ok(default.pools), |pools| pools.iter().map(pool).collect())?,
            combiners: self.combiners.map_or(Ok(default.combiners), variants)?,
            confidence: self.confidence,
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
            seed: self.seed,
        })
    }
}

/// The pool with this name, or else in this file, and what to call it.
pub fn read_pool(pool: impl AsRef<Path>) -> Result<(String, Pool)> {
    let (path, name) = (pool.as_ref(), stem(pool.as_ref()));
    match path.to_string_lossy().parse() {
        Ok(pool) => Ok((name, pool)),
        Err(unknown) if path.extension().is_none() && !path.exists() => {
            Err(decifuse::Error::from(name.parse::<Pool>().err().unwrap_or(unknown)).into())
        }
        Err(_) => Ok((name, read_toml(path)?)),
    }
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
        table if table.starts_with('{') => {
            table.parse().map_err(|error| Error::Settings(explain(&error, &[])))
        }
        name => Ok(Value::from(name)),
    };
    variants(entries.map(value).collect::<Result<_>>()?)
}

fn variants(entries: Vec<Value>) -> Result<Vec<Variant>> {
    let mut variants = Vec::new();
    for entry in entries {
        for mut settings in grid::expand(table_or("name", entry))? {
            let name = take(&mut settings, "label")?.unwrap_or_else(|| grid::describe(&settings));
            let confidence = take(&mut settings, "confidence")?;
            let select = match (take(&mut settings, "select")?, take(&mut settings, "selection")?) {
                (None, Some(_)) => {
                    return Err(Error::Settings(
                        "`selection` needs `select`, the number to keep".into(),
                    ));
                }
                (count, selection) => count.map(|count| (count, selection.unwrap_or_default())),
            };
            let method = convert(settings.into(), &["label", "confidence", "select", "selection"])?;
            variants.push(Variant { name, method, select, confidence });
        }
    }
    Ok(variants)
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
        value.try_into().map_err(|error| format!("`{key}`: {}", explain(&error, &[])))
    };
    table.remove(key).map(convert).transpose().map_err(Error::Settings)
}

/// `taken` are the keys that would have been allowed too.
fn convert<T: DeserializeOwned>(value: Value, taken: &[&str]) -> Result<T> {
    value.try_into().map_err(|error| Error::Settings(explain(&error, taken)))
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().map(|span| text[..span.start].matches('\n').count() + 1);
        let place = line.map_or_else(String::new, |line| format!("line {line}: "));
        Error::Settings(place + &explain(&error, &[]))
    })
}

fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    use std::io::Read;
    let mut text = String::new();
    let read = std::fs::File::open(path).and_then(|file| {
        encoding_rs_io::DecodeReaderBytes::new(file).take(MOST_BYTES + 1).read_to_string(&mut text)
    });
    if read.map_err(Error::io(path))? as u64 > MOST_BYTES {
        return Err(
            Error::Settings("it is longer than 1 MiB, which is the limit".into()).in_file(path)
        );
    }
    parse(&text).map_err(|error| error.in_file(path))
}
