//! Where bytes come from: a file, standard input or memory, gzipped or not.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;

use crate::error::Result;
use crate::{Frame, limits};

/// A file to read. Any path converts into one, and the path `-` is standard input.
///
/// The format is told from the content, never from the name. A folder is read as Parquet parts.
#[derive(Clone, Debug)]
pub struct Input {
    name: String,
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Origin {
    Path(PathBuf),
    Stdin,
    Window(Window),
    Frame(Arc<Frame>),
}

impl Input {
    /// The content of a file, with the name that messages should call it.
    pub fn bytes(name: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self::window(name.into(), Window::in_memory(content.into().into()))
    }

    /// A data frame, with the name that messages should call it.
    pub fn frame(name: impl Into<String>, frame: Frame) -> Self {
        Self { name: name.into(), origin: Origin::Frame(frame.into()) }
    }

    /// Its name without a folder or a format's endings: `iris` for `data/iris.csv.gz`.
    pub fn stem(&self) -> String {
        let path = Path::new(self.name.trim_end_matches(".gz").trim_end_matches(".zip"));
        let stem = path.file_stem().filter(|_| self.as_frame().is_none());
        stem.map_or_else(|| self.name.clone(), |stem| stem.to_string_lossy().into_owned())
    }

    /// What messages call this input.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn window(name: String, window: Window) -> Self {
        Self { name, origin: Origin::Window(window) }
    }

    pub(crate) fn as_frame(&self) -> Option<Arc<Frame>> {
        if let Origin::Frame(frame) = &self.origin { Some(frame.clone()) } else { None }
    }

    pub(crate) fn as_folder(&self) -> Option<&Path> {
        if let Origin::Path(path) = &self.origin { path.is_dir().then_some(path) } else { None }
    }

    /// Whether both are one file on the disk, under any name.
    pub(crate) fn is_same_file(&self, other: &Self) -> bool {
        // Opening a pipe can block, or end it for its writer.
        matches!((&self.origin, &other.origin), (Origin::Path(one), Origin::Path(other))
            if one.is_file() && other.is_file() && same_file::is_same_file(one, other).unwrap_or(false))
    }

    /// The same input in a form that can be opened again, as a pipe cannot.
    pub(crate) fn kept(&self) -> Result<Self> {
        match &self.origin {
            Origin::Frame(_) | Origin::Window(_) => Ok(self.clone()),
            Origin::Path(path) if path.is_file() || path.is_dir() => Ok(self.clone()),
            _ => Ok(Self::window(self.name.clone(), self.open()?.into_window()?)),
        }
    }

    /// The content, decompressed if it is gzipped.
    pub(crate) fn open(&self) -> Result<Content> {
        let content = match &self.origin {
            Origin::Window(window) => Content::Window(window.clone()),
            Origin::Frame(_) => Content::Window(Window::in_memory(Bytes::new())),
            Origin::Stdin => Content::Stream(Box::new(io::stdin())),
            Origin::Path(path) => {
                let file = File::open(path)?;
                match file.metadata()? {
                    data if data.is_file() => Content::Window(Window::on_file(file, data.len())),
                    _ => Content::Stream(Box::new(file)),
                }
            }
        };
        let (magic, content) = content.peek()?;
        if !magic.starts_with(b"\x1f\x8b") {
            return Ok(content);
        }
        let packed = BufReader::with_capacity(1 << 16, content.into_stream().take(u64::MAX));
        Ok(Content::Stream(Box::new(Gunzip { decoder: MultiGzDecoder::new(packed), unpacked: 0 })))
    }
}

impl<P: AsRef<Path>> From<P> for Input {
    fn from(path: P) -> Self {
        match path.as_ref() {
            path if path == Path::new("-") => {
                Self { name: "standard input".into(), origin: Origin::Stdin }
            }
            path => Self { name: path.display().to_string(), origin: Origin::Path(path.into()) },
        }
    }
}

pub(crate) type Stream = Box<dyn Read + Send>;

/// The bytes of an open input.
pub(crate) enum Content {
    Window(Window),
    Stream(Stream),
}

impl Content {
    /// The first few bytes, and the content with those still to be read.
    pub fn peek(self) -> io::Result<(Vec<u8>, Self)> {
        match self {
            Self::Window(window) => Ok((window.magic()?, Self::Window(window))),
            Self::Stream(mut stream) => {
                let magic = magic(&mut stream)?;
                Ok((magic.clone(), Self::Stream(Box::new(Cursor::new(magic).chain(stream)))))
            }
        }
    }

    pub fn into_stream(self) -> Stream {
        match self {
            Self::Window(window) => Box::new(window),
            Self::Stream(stream) => stream,
        }
    }

    pub fn into_window(self) -> io::Result<Window> {
        match self {
            Self::Window(window) => Ok(window),
            Self::Stream(stream) => Window::spool(stream),
        }
    }
}

fn magic(bytes: impl Read) -> io::Result<Vec<u8>> {
    let mut magic = Vec::new();
    bytes.take(8).read_to_end(&mut magic)?;
    Ok(magic)
}

struct Gunzip {
    decoder: MultiGzDecoder<BufReader<io::Take<Stream>>>,
    unpacked: u64,
}

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |error| io::Error::other(crate::ErrorKind::malformed("gzip", error));
        let count = self.decoder.read(buffer).map_err(damaged)?;
        self.unpacked += count as u64;
        let packed = u64::MAX - self.decoder.get_ref().get_ref().limit();
        limits::check_expansion(packed, self.unpacked).map_err(io::Error::other)?;
        Ok(count)
    }
}

/// A range of bytes that can be read in any order. Each clone has a position of its own.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    store: Store,
    start: u64,
    length: u64,
    position: u64,
}

#[derive(Clone, Debug)]
enum Store {
    File(Arc<Mutex<File>>),
    Memory(Bytes),
}

impl Window {
    fn on_file(file: File, length: u64) -> Self {
        Self { store: Store::File(Arc::new(Mutex::new(file))), start: 0, length, position: 0 }
    }

    fn in_memory(bytes: Bytes) -> Self {
        Self { length: bytes.len() as u64, store: Store::Memory(bytes), start: 0, position: 0 }
    }

    /// Keeps a stream: in memory if it is short, and else in a temporary file that has no name.
    pub fn spool(mut stream: impl Read) -> io::Result<Self> {
        const SHORT: usize = 1 << 20;
        let mut head = Vec::new();
        if stream.by_ref().take(SHORT as u64).read_to_end(&mut head)? < SHORT {
            return Ok(Self::in_memory(head.into()));
        }
        let mut file = tempfile::tempfile()?;
        let whole = head.chain(stream).take(limits::UNPACKED.most + 1);
        let length = io::copy(&mut BufReader::with_capacity(SHORT, whole), &mut file)?;
        limits::UNPACKED.check(length).map_err(io::Error::other)?;
        Ok(Self::on_file(file, length))
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn magic(&self) -> io::Result<Vec<u8>> {
        magic(self.clone())
    }

    /// Up to `length` bytes from `offset`.
    pub fn slice(&self, offset: u64, length: u64) -> Self {
        let offset = offset.min(self.length);
        let length = length.min(self.length - offset);
        Self { store: self.store.clone(), start: self.start + offset, length, position: 0 }
    }
}

impl Read for Window {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.length.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let (buffer, offset) = (&mut buffer[..wanted], self.start + self.position);
        let count = match &self.store {
            Store::Memory(bytes) => (&bytes[offset as usize..]).read(buffer)?,
            Store::File(file) => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(offset))?;
                file.read(buffer)?
            }
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Window {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(step) => self.length.checked_add_signed(step),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
