//! The model file: a 28-byte header, then [named parts](decifuse_core::Part).
//!
//! The header is the magic number, the format version (u32), the body's length (u64) and its XXH3
//! checksum (u64), all little-endian.

mod format_1;

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use decifuse_core::{Part, PartError, PartReader, PartWriter, Stored};
use decifuse_data::OutputFile;
use xxhash_rust::xxh3::xxh3_64;

use crate::stages::Decider;
use crate::{Ensemble, Error, FileError, Result, Settings};

const MAGIC: &[u8; 8] = b"DECIFUSE";
const VERSION: u32 = 2;
const HEADER_BYTES: usize = 28;
const LARGEST_BODY: usize = u32::MAX as usize;

/// The release that wrote the file. It is always first, so that any release can name it.
const RELEASE: Part<String> = Part::new("release", 1);
/// The names of the members whose profiles the caller gives.
const SUPPLIED: Part<Vec<String>> = Part::new("supplied", 1);
/// These two are JSON. No prediction reads them, so they may gain fields without a new version.
const SETTINGS: Part<String> = Part::new("settings", 1);
const SUMMARY: Part<String> = Part::new("summary", 1);

impl Ensemble {
    /// Writes the model. Whatever was at `path` is replaced only once the new file is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write(OutputFile::create(path.as_ref())?)
    }

    /// Writes the model to a file that is already open.
    pub fn write(&self, mut file: OutputFile) -> Result<()> {
        file.write_all(&self.to_bytes()?).and_then(|()| file.sync()).map_err(FileError::Io)?;
        Ok(file.commit()?)
    }

    /// Reads a model.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let loaded = File::open(path).map_err(FileError::Io).and_then(|file| read(file, "null"));
        loaded.map_err(|cause| Error::Load { path: path.into(), cause })
    }

    /// The bytes of a model file. A learner or combiner of your own cannot be saved.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.pool.iter().try_for_each(|pool| pool.check_savable())?;
        self.fuser().check_savable()?;
        let mut parts = PartWriter::default();
        parts.write(RELEASE, env!("CARGO_PKG_VERSION").into());
        self.classes.write(&mut parts);
        parts.write(SUPPLIED, self.supplied.clone());
        self.encoder.iter().for_each(|encoder| encoder.write(&mut parts));
        self.pool.iter().for_each(|pool| pool.write(&mut parts));
        self.fuser().write(&mut parts);
        self.decider.calibrator.write(&mut parts);
        self.policy.write(&mut parts);
        self.familiarity.iter().for_each(|check| check.write(&mut parts));
        self.held_out.iter().for_each(|rows| rows.write(&mut parts));
        self.seen.iter().for_each(|seen| seen.write(&mut parts));
        // JSON cannot hold a path that is not Unicode.
        let pool = self.settings.pool.as_ref().map(|path| path.display().to_string().into());
        parts.write(
            SETTINGS,
            serde_json::json!(Settings { pool, ..self.settings.clone() }).to_string(),
        );
        parts.write(SUMMARY, serde_json::to_string(&self.summary).map_err(damaged)?);

        let body = parts.finish().map_err(damaged)?;
        if body.len() > LARGEST_BODY {
            return Err(FileError::TooLarge.into());
        }
        let [length, checksum] = [body.len() as u64, xxh3_64(&body)].map(u64::to_le_bytes);
        Ok([&MAGIC[..], &VERSION.to_le_bytes(), &length, &checksum, &body].concat())
    }

    /// Reads the bytes of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_pickle(bytes, "null")
    }

    /// Python's pickles of format 1 hold a selector's encoder beside the model, in JSON.
    #[doc(hidden)]
    pub fn from_pickle(bytes: &[u8], encoder: &str) -> Result<Self> {
        Ok(read(bytes, encoder)?)
    }

    /// Each part checks itself as it is read, and this checks that they fit together.
    fn from_parts(parts: &mut PartReader) -> Result<Self, PartError> {
        let ensemble = Self {
            classes: Stored::read(parts)?,
            supplied: parts.read(SUPPLIED)?,
            encoder: parts.optional("encoder")?,
            pool: parts.optional("pool")?,
            decider: Decider { fuser: Stored::read(parts)?, calibrator: Stored::read(parts)? },
            policy: Stored::read(parts)?,
            familiarity: parts.optional("familiarity")?,
            held_out: parts.optional("held-out")?,
            seen: parts.optional("seen")?,
            settings: serde_json::from_str(&parts.read(SETTINGS)?).map_err(PartError::damaged)?,
            summary: serde_json::from_str(&parts.read(SUMMARY)?).map_err(PartError::damaged)?,
        };
        parts.finish()?;
        let (fuser, width) = (ensemble.fuser(), ensemble.encoder().map(|it| it.width()));
        let fits = ensemble.pool.iter().all(|it| {
            width.is_some_and(|width| [0, width].contains(&it.columns()))
                && it.classes() == fuser.classes()
        }) && (ensemble.members().len(), ensemble.classes.count())
            == (fuser.members(), fuser.classes())
            && ensemble.policy.suits(fuser.classes())
            && ensemble.held_out.iter().all(|rows| rows.scores().classes() == fuser.classes())
            && ensemble
                .familiarity
                .iter()
                .all(|it| Some(it.columns()) == ensemble.encoder().map(|it| it.columns().len()));
        PartError::unless(fits, "its parts do not match").map(|()| ensemble)
    }
}

fn read(mut file: impl Read, pickled_encoder: &str) -> Result<Ensemble, FileError> {
    let mut header = Vec::new();
    file.by_ref().take(HEADER_BYTES as u64).read_to_end(&mut header)?;
    let mut fields = header.strip_prefix(MAGIC).ok_or(FileError::NotAModel)?;
    let version = match u32::from_le_bytes(field(&mut fields)?) {
        0 => return Err(damaged("it has no version")),
        known @ ..=VERSION => known,
        newer => return Err(FileError::Newer(newer)),
    };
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
    if version == 1 {
        body = format_1::convert(&body, pickled_encoder).map_err(damaged)?;
    }
    let parts = &mut PartReader::new(&body);
    let release = parts.read(RELEASE).map_err(damaged)?.escape_debug().to_string();
    Ensemble::from_parts(parts).map_err(|error| match error {
        PartError::Unknown { .. } if version > 1 => {
            FileError::UnknownPart { release, part: error.to_string() }
        }
        _ => damaged(error),
    })
}

fn field<const BYTES: usize>(header: &mut &[u8]) -> Result<[u8; BYTES], FileError> {
    let (field, rest) = header.split_first_chunk().ok_or(FileError::Truncated)?;
    *header = rest;
    Ok(*field)
}

fn damaged(reason: impl ToString) -> FileError {
    FileError::Damaged(reason.to_string())
}
