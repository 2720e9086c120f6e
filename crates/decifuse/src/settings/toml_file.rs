//! Settings in TOML files.

use std::io::Read;
use std::path::Path;

use decifuse_core::UnknownName;
use serde::de::DeserializeOwned;

use crate::{Error, Pool, Result};

/// No settings file needs to be this long.
const MOST_BYTES: u64 = 1 << 20;

/// The pool with this name, or else in this file.
pub fn read_pool(pool: impl AsRef<Path>) -> Result<Pool> {
    let path = pool.as_ref();
    match path.to_string_lossy().parse() {
        Err(_) if path.extension().is_some() || path.exists() => read_toml(path),
        named => Ok(named?),
    }
}

/// Reads a file of settings.
pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let mut text = String::new();
    let read = std::fs::File::open(path).and_then(|file| {
        encoding_rs_io::DecodeReaderBytes::new(file).take(MOST_BYTES + 1).read_to_string(&mut text)
    });
    let parsed = match read.map_err(|cause| Error::Io { path: path.into(), cause })? as u64 {
        ..=MOST_BYTES => parse_toml(&text),
        _ => Err(Error::Settings("it is longer than 1 MiB, which is the limit".into())),
    };
    parsed.map_err(|error| Error::Settings(format!("{}: {error}", path.display())))
}

/// Reads the text of a file of settings.
pub fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().map(|span| text[..span.start].matches('\n').count() + 1);
        let place = line.map_or_else(String::new, |line| format!("line {line}: "));
        Error::Settings(place + &explain(error.message(), &[]))
    })
}

/// A message of serde's, with the nearest known word where a key or a name is unknown.
///
/// serde lists the words that it expected only in its message, each between backticks, after the
/// word that it found. `also` are words that would have been allowed too.
pub fn explain(message: &str, also: &[&str]) -> String {
    let kinds = [("unknown field", "key"), ("unknown variant", "name")];
    let Some((_, kind)) = kinds.iter().find(|(start, _)| message.starts_with(start)) else {
        return message.trim_end().into();
    };
    let mut words = message.split('`').skip(1).step_by(2);
    let found = words.next().unwrap_or_default();
    UnknownName::new(kind, found, &Vec::from_iter(words.chain(also.iter().copied()))).to_string()
}
