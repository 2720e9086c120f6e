//! The body of a model file: named parts, one after another.
//!
//! Each part is its name, its version and the length of its body, and then the body, all in bincode
//! with fixed-width integers. A body is made of plain types, never of the types that do the work, so
//! those can change freely. A change to a body takes a new version of that part alone.

use std::marker::PhantomData;

use bincode::config::{self, Config};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// bincode allocates whatever length a string claims, up to a limit fixed at compile time. Short
/// bodies get the low limit, so that a small crafted file cannot claim gigabytes.
const LOW_LIMIT: usize = 1 << 26;
const HIGH_LIMIT: usize = u32::MAX as usize;

/// A kind of part: its name, its version, and the type of its body.
pub struct Part<Body> {
    /// What the file calls it.
    pub name: &'static str,
    version: u32,
    body: PhantomData<Body>,
}

impl<Body> Part<Body> {
    /// The part with this name and version.
    pub const fn new(name: &'static str, version: u32) -> Self {
        Self { name, version, body: PhantomData }
    }
}

/// Something that is saved as one or more parts.
pub trait Stored: Sized {
    /// Appends its parts.
    fn write(&self, parts: &mut PartWriter);

    /// Takes its parts, and checks that they are safe to use.
    fn read(parts: &mut PartReader) -> Result<Self, PartError>;
}

/// Why parts could not be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum PartError {
    #[error("version {version} of the part {name:?}, which this build cannot read")]
    Unknown { name: String, version: u32 },
    #[error("{0}")]
    Damaged(String),
    #[error("it holds code of your own, which cannot be saved")]
    NotSavable,
}

impl PartError {
    /// [`Damaged`](Self::Damaged), for this reason.
    pub fn damaged(reason: impl ToString) -> Self {
        Self::Damaged(reason.to_string())
    }

    /// Fails with this fault unless what was read `is_sound`.
    pub fn unless(is_sound: bool, fault: &str) -> Result<(), Self> {
        if is_sound { Ok(()) } else { Err(Self::damaged(fault)) }
    }
}

/// Appends parts.
#[derive(Default)]
pub struct PartWriter {
    bytes: Vec<u8>,
    failure: Option<PartError>,
}

impl PartWriter {
    /// Appends one part.
    pub fn write<Body: Serialize>(&mut self, part: Part<Body>, body: Body) {
        self.encode(&(part.name, part.version, 0_u64));
        let start = self.bytes.len();
        self.encode(&body);
        let length = (self.bytes.len() - start) as u64;
        self.bytes[start - size_of::<u64>()..start].copy_from_slice(&length.to_le_bytes());
    }

    /// Makes [`finish`](Self::finish) fail.
    pub fn fail(&mut self, error: PartError) {
        self.failure = Some(error);
    }

    /// All the parts.
    pub fn finish(self) -> Result<Vec<u8>, PartError> {
        self.failure.map_or(Ok(self.bytes), Err)
    }

    fn encode(&mut self, value: &impl Serialize) {
        let encoding = encoding::<HIGH_LIMIT>();
        if let Err(error) = bincode::serde::encode_into_std_write(value, &mut self.bytes, encoding)
        {
            self.fail(PartError::damaged(error));
        }
    }
}

/// Takes parts in the order that they were written.
pub struct PartReader<'a>(&'a [u8]);

impl<'a> PartReader<'a> {
    /// Starts at the first part of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// Takes the next part, which must be this one.
    pub fn read<Body: DeserializeOwned>(&mut self, part: Part<Body>) -> Result<Body, PartError> {
        let ((name, version, body), length) = self.next()?;
        if (name, version) != (part.name, part.version) {
            return Err(self.unknown());
        }
        self.0 = &self.0[length..];
        Self::decode(body)
    }

    /// Reads something that may be absent, and whose first part has this name.
    pub fn optional<T: Stored>(&mut self, name: &str) -> Result<Option<T>, PartError> {
        (self.next_name() == Some(name)).then(|| T::read(self)).transpose()
    }

    /// The name of the next part, if there is one.
    pub fn next_name(&self) -> Option<&'a str> {
        self.next().ok().map(|((name, ..), _)| name)
    }

    /// The error for a next part that the caller does not know.
    pub fn unknown(&self) -> PartError {
        self.next().map_or_else(
            |error| error,
            |((name, version, _), _)| PartError::Unknown { name: name.into(), version },
        )
    }

    /// Fails if any part is left.
    pub fn finish(&self) -> Result<(), PartError> {
        if self.0.is_empty() { Ok(()) } else { Err(self.unknown()) }
    }

    /// Decodes all of `bytes` as one body.
    pub fn decode<Body: DeserializeOwned>(bytes: &[u8]) -> Result<Body, PartError> {
        let decoded = match bytes.len() <= LOW_LIMIT / 2 {
            true => bincode::serde::decode_from_slice(bytes, encoding::<LOW_LIMIT>()),
            false => bincode::serde::decode_from_slice(bytes, encoding::<HIGH_LIMIT>()),
        };
        let (body, length) = decoded.map_err(PartError::damaged)?;
        PartError::unless(length == bytes.len(), "a part is too long").map(|()| body)
    }

    fn next(&self) -> Result<(Framed<'a>, usize), PartError> {
        bincode::borrow_decode_from_slice(self.0, encoding::<HIGH_LIMIT>())
            .map_err(|_| PartError::damaged("a part is missing or cut short"))
    }
}

/// A part's name, version and body.
type Framed<'a> = (&'a str, u32, &'a [u8]);

fn encoding<const LIMIT: usize>() -> impl Config {
    config::standard().with_fixed_int_encoding().with_limit::<LIMIT>()
}

/// Lets serde hold a [`Stored`] type, as the bytes of its parts.
#[macro_export]
macro_rules! serde_as_parts {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let mut parts = $crate::PartWriter::default();
                $crate::Stored::write(self, &mut parts);
                parts.finish().map_err(serde::ser::Error::custom)?.serialize(serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let bytes = Vec::<u8>::deserialize(from)?;
                let parts = &mut $crate::PartReader::new(&bytes);
                $crate::Stored::read(parts).map_err(serde::de::Error::custom)
            }
        }
    };
}
