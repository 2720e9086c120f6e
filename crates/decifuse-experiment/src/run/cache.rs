//! A folder of entries, each named by the hash of everything that it depends on.

use std::fs;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_128;

use super::files::write_file;
use crate::{Error, Result};

const SEAL_BYTES: usize = 16;

pub(super) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Whether the entry is there and whole. A damaged one is simply made again.
    pub fn holds(&self, key: u128) -> bool {
        fs::read(self.path(key)).is_ok_and(|entry| unseal(key, &entry).is_some())
    }

    pub fn get<T: DeserializeOwned>(&self, key: u128) -> Result<(T, Vec<f32>)> {
        let path = self.path(key);
        let entry = fs::read(&path).map_err(Error::io(&path))?;
        let decode = |body: &[u8]| {
            let (value, length) =
                bincode::serde::decode_from_slice(body, bincode::config::standard()).ok()?;
            Some((
                value,
                body[length..].as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
            ))
        };
        let damaged =
            || Error::Settings("it changed during the run; run it again".into()).in_file(&path);
        unseal(key, &entry).and_then(decode).ok_or_else(damaged)
    }

    /// Stores an entry that [`seal`] made for this key.
    pub fn put(&self, key: u128, entry: &[u8]) -> Result<()> {
        unseal(key, entry).ok_or(Error::Mismatch)?;
        write_file(&self.path(key), entry)
    }

    fn path(&self, key: u128) -> PathBuf {
        self.folder.join(format!("{key:032x}.profiles"))
    }
}

/// The value, the numbers as they lie, and a checksum that also binds them to their key.
pub(super) fn seal(key: u128, value: &impl Serialize, numbers: &[f32]) -> Vec<u8> {
    let mut entry = encode(value);
    entry.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
    entry.extend((xxh3_128(&entry) ^ key).to_le_bytes());
    entry
}

fn unseal(key: u128, entry: &[u8]) -> Option<&[u8]> {
    let (body, seal) = entry.split_last_chunk::<SEAL_BYTES>()?;
    (u128::from_le_bytes(*seal) == xxh3_128(body) ^ key).then_some(body)
}

/// The hash of plain data.
pub(super) fn hash(value: &impl Serialize) -> u128 {
    xxh3_128(&encode(value))
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard()).expect("it is plain data")
}
