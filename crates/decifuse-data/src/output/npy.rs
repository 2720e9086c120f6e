//! A `.npy` matrix whose number of rows is known only at the end.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use super::OutputFile;
use crate::ErrorKind;
use crate::error::Result;
use crate::read::npy::MAGIC;

/// Room for any shape, and a multiple of 64, as the format asks.
const HEADER_BYTES: usize = 128;

/// Writes a matrix of `f32`, some rows at a time, as an [`OutputFile`] is written.
#[derive(Debug)]
pub struct NpyWriter {
    output: OutputFile,
    /// The output's own file, or a temporary one if the output cannot go back to its header.
    file: File,
    columns: usize,
    rows: usize,
}

impl NpyWriter {
    /// Starts a matrix with this many columns.
    pub fn create(path: impl AsRef<Path>, columns: usize) -> Result<Self> {
        let output = OutputFile::create(path)?;
        let mut file = output.seekable().map_or_else(tempfile::tempfile, File::try_clone)?;
        file.seek(SeekFrom::Start(HEADER_BYTES as u64))?;
        Ok(Self { output, file, columns, rows: 0 })
    }

    /// Adds whole rows. It is not buffered, so give it many at once.
    pub fn write(&mut self, values: &[f32]) -> Result<()> {
        if !values.len().is_multiple_of(self.columns) {
            return Err(ErrorKind::Shape(format!(
                "{} values are not whole rows of {}",
                values.len(),
                self.columns
            ))
            .into());
        }
        self.rows += values.len() / self.columns.max(1);
        Ok(self
            .file
            .write_all(bytemuck::cast_slice(values))
            .map_err(|error| self.output.named(error))?)
    }

    /// Completes the file and puts it in place.
    pub fn commit(mut self) -> Result<()> {
        let header = self.header();
        let written = self.file.rewind().and_then(|()| self.file.write_all(&header));
        written.map_err(|error| self.output.named(error))?;
        if self.output.seekable().is_none() {
            self.file.rewind()?;
            io::copy(&mut self.file, &mut self.output)?;
        }
        self.output.commit()
    }

    fn header(&self) -> Vec<u8> {
        let order = if cfg!(target_endian = "big") { '>' } else { '<' };
        let (rows, columns) = (self.rows, self.columns);
        let entries = format!(
            "{{'descr': '{order}f4', 'fortran_order': False, 'shape': ({rows}, {columns}), }}"
        );
        let length = HEADER_BYTES - MAGIC.len() - 4;
        [MAGIC, &[1, 0, length as u8, 0], format!("{entries:0$}\n", length - 1).as_bytes()].concat()
    }
}
