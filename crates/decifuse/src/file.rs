//! The model file: a 28-byte header, then the model in bincode.
//!
//! The header is the magic number, the format version (u32), the body's length (u64) and its XXH3
//! checksum (u64), all little-endian. Every type that the body holds is part of the format: a change
//! to one needs a new version, and a migration from each older one.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use bincode::config::{self, Config};
use decifuse_data::OutputFile;
use decifuse_reject::Gate;
use xxhash_rust::xxh3::xxh3_64;

use crate::stages::{Decider, Members};
use crate::{Classes, Ensemble, Error, Result, Summary};

const MAGIC: &[u8; 8] = b"DECIFUSE";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 28;
const LARGEST_BODY: usize = u32::MAX as usize;
/// bincode allocates whatever length a string claims, up to a limit fixed at compile time. A body
/// well under this one gets it, so that a small crafted file cannot claim gigabytes.
const SMALL_LIMIT: usize = 1 << 26;

type Body = (Classes, Option<Members>, Decider, Gate, Summary);

/// Why bytes are not a model that can be loaded, or a model cannot be written as bytes.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum FileError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("this is not a decifuse model; `decifuse fit` makes one")]
    NotAModel,
    #[error(
        "the model has format version {0}, and this build reads up to {VERSION}; upgrade decifuse"
    )]
    Newer(u32),
    #[error("the model is cut short; copy it again, or fit it again")]
    Truncated,
    #[error("the model is damaged ({0}); copy it again, or fit it again")]
    Damaged(String),
    #[error("the model is larger than the limit of 4 GiB; use a smaller pool")]
    TooLarge,
}

impl Ensemble {
    /// Writes the model. Whatever was at `path` is replaced only once the new file is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write(OutputFile::create(path.as_ref())?)
    }

    /// Writes the model to a file that is already open.
    pub fn write(&self, mut file: OutputFile) -> Result<()> {
        file.write_all(&self.to_bytes()?).map_err(FileError::Io)?;
        Ok(file.commit()?)
    }

    /// Reads a model.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let loaded = File::open(path).map_err(FileError::Io).and_then(read);
        loaded.map_err(|cause| Error::Load { path: path.into(), cause })
    }

    /// The bytes of a model file. A learner or combiner of your own cannot be saved.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.members.iter().try_for_each(|members| members.pool.check_savable())?;
        self.decider.fuser.check_savable()?;
        let body = (&self.classes, &self.members, &self.decider, &self.gate, &self.summary);
        let body =
            bincode::serde::encode_to_vec(body, encoding::<LARGEST_BODY>()).map_err(damaged)?;
        if body.len() > LARGEST_BODY {
            return Err(FileError::TooLarge.into());
        }
        let (length, checksum) = (body.len() as u64, xxh3_64(&body));
        Ok([
            &MAGIC[..],
            &VERSION.to_le_bytes(),
            &length.to_le_bytes(),
            &checksum.to_le_bytes(),
            &body,
        ]
        .concat())
    }

    /// Reads the bytes of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(read(bytes)?)
    }

    /// Each part has checked itself as it was decoded; this checks that they fit together.
    fn is_consistent(&self) -> bool {
        let fuser = self.fuser();
        let members_fit = self.members.as_ref().is_none_or(|Members { encoder, pool }| {
            (pool.columns(), pool.classes()) == (encoder.width(), fuser.classes())
        });
        members_fit
            && (self.members().len(), self.classes.count()) == (fuser.members(), fuser.classes())
    }
}

fn read(mut file: impl Read) -> Result<Ensemble, FileError> {
    let mut header = Vec::new();
    file.by_ref().take(HEADER_BYTES as u64).read_to_end(&mut header)?;
    let mut fields = header.strip_prefix(MAGIC).ok_or(FileError::NotAModel)?;
    match u32::from_le_bytes(field(&mut fields)?) {
        VERSION => {}
        0 => return Err(damaged("it has no version")),
        newer => return Err(FileError::Newer(newer)),
    }
    let [length, checksum] = [field(&mut fields)?, field(&mut fields)?].map(u64::from_le_bytes);
    if length > LARGEST_BODY as u64 {
        return Err(damaged("its length is past the limit"));
    }

    let mut body = Vec::new();
    file.take(length + 1).read_to_end(&mut body)?;
    if (body.len() as u64) < length {
        return Err(FileError::Truncated);
    }
    if xxh3_64(&body) != checksum {
        return Err(damaged("its checksum is wrong"));
    }
    let decoded = match body.len() <= SMALL_LIMIT / 2 {
        true => bincode::serde::decode_from_slice::<Body, _>(&body, encoding::<SMALL_LIMIT>()),
        false => bincode::serde::decode_from_slice::<Body, _>(&body, encoding::<LARGEST_BODY>()),
    };
    let ((classes, members, decider, gate, summary), _) = decoded.map_err(damaged)?;
    let ensemble = Ensemble { classes, members, decider, gate, summary };
    if ensemble.is_consistent() { Ok(ensemble) } else { Err(damaged("its parts do not match")) }
}

fn field<const BYTES: usize>(header: &mut &[u8]) -> Result<[u8; BYTES], FileError> {
    let (field, rest) = header.split_first_chunk().ok_or(FileError::Truncated)?;
    *header = rest;
    Ok(*field)
}

fn encoding<const LIMIT: usize>() -> impl Config {
    config::standard().with_fixed_int_encoding().with_limit::<LIMIT>()
}

fn damaged(reason: impl ToString) -> FileError {
    FileError::Damaged(reason.to_string())
}
