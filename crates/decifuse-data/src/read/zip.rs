//! Zip archives: NumPy's `.npz`, the container of a workbook, and a zip of one table.

use std::io::{self, BufReader, Read};

use zip::{CompressionMethod, ZipArchive};

use crate::error::Result;
use crate::input::{Content, Window};
use crate::spelling::{listed, names};
use crate::{ErrorKind, limits};

pub(crate) const MAGIC: &[u8] = b"PK\x03\x04";

pub(crate) struct Archive {
    window: Window,
    zip: ZipArchive<Window>,
    names: Vec<String>,
}

fn malformed(reason: impl ToString) -> ErrorKind {
    ErrorKind::malformed("zip data (.npz or .xlsx)", reason)
}

/// The content of the one file in `content`, if it is a zip of one file, and else `content` itself.
pub(crate) fn unpacked(content: Content) -> Result<Content> {
    let (magic, content) = content.peek()?;
    if !magic.starts_with(MAGIC) {
        return Ok(content);
    }
    let mut archive = Archive::open(content.into_window()?)?;
    Ok(Content::Window(match archive.lone_file() {
        Some(index) => archive.entry(index)?,
        None => archive.window.slice(0, u64::MAX),
    }))
}

impl Archive {
    pub fn open(window: Window) -> Result<Self> {
        let zip = ZipArchive::new(window.clone()).map_err(malformed)?;
        let unpacked = zip.decompressed_size().unwrap_or(0).try_into().unwrap_or(u64::MAX);
        limits::check_expansion(window.length(), unpacked)?;
        let names = zip.file_names().map(|name| Ok(name.map_err(malformed)?.into_owned()));
        Ok(Self { names: names.collect::<Result<_>>()?, window, zip })
    }

    pub fn is_workbook(&self) -> bool {
        self.names.iter().any(|name| name == "[Content_Types].xml")
    }

    /// The only file, folders and hidden files aside, unless it is an array.
    fn lone_file(&self) -> Option<usize> {
        let is_shown = |name: &str| {
            name.split('/')
                .all(|part| !part.is_empty() && !part.starts_with('.') && part != "__MACOSX")
        };
        let mut files = (0..self.names.len()).filter(|&index| is_shown(&self.names[index]));
        files.next().filter(|&only| files.next().is_none() && !self.names[only].ends_with(".npy"))
    }

    /// Compares every entry with its checksum, which a reader that stops early would not reach.
    #[cfg(feature = "xlsx")]
    pub fn verify(&mut self) -> Result<()> {
        (0..self.names.len()).try_for_each(|index| {
            let entry = self.zip.by_index(index).map_err(malformed)?;
            let size = entry.size();
            limits::check_expansion(self.window.length(), size)?;
            read_through(entry, size)
        })
    }

    /// The index and the name of each array.
    pub fn arrays(&self) -> Result<Vec<(usize, String)>> {
        let named = self.names.iter().enumerate();
        let arrays: Vec<_> = named
            .filter_map(|(index, name)| Some((index, name.strip_suffix(".npy")?.to_owned())))
            .collect();
        if arrays.is_empty() {
            let what =
                "a zip archive that is neither .npz nor .xlsx, nor holds one file alone,".into();
            return Err(
                ErrorKind::Unsupported { what, remedy: "unpack it, or save it as CSV" }.into()
            );
        }
        Ok(arrays)
    }

    /// The only array, or else the one that is named as labels are.
    pub fn labels(&mut self) -> Result<Window> {
        let arrays = self.arrays()?;
        match arrays.iter().find(|(_, name)| arrays.len() == 1 || names::is_truth(name)) {
            Some(&(index, _)) => self.entry(index),
            None => {
                let names: Vec<&String> = arrays.iter().map(|(_, name)| name).collect();
                let what = format!("as one table, the arrays {}", listed(&names));
                Err(ErrorKind::Unsupported {
                    what,
                    remedy: "save the one that is wanted by itself",
                }
                .into())
            }
        }
    }

    pub fn entry(&mut self, index: usize) -> Result<Window> {
        let entry = self.zip.by_index(index).map_err(malformed)?;
        let size = entry.size();
        match (entry.compression(), entry.data_start()) {
            (CompressionMethod::Stored, Some(start)) => {
                read_through(entry, size).map(|()| self.window.slice(start, size))
            }
            _ => {
                limits::check_expansion(self.window.length(), size)?;
                // One byte more, so that the checksum at the end is reached and compared.
                Ok(Window::spool(entry.take(size.saturating_add(1)))?)
            }
        }
    }
}

fn read_through(entry: impl Read, size: u64) -> Result<()> {
    let mut entry = BufReader::with_capacity(1 << 17, entry.take(size.saturating_add(1)));
    Ok(io::copy(&mut entry, &mut io::sink()).map(drop).map_err(malformed)?)
}
