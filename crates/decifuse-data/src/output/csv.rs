//! CSV that is safe to open in a spreadsheet.

use std::io::{self, Write};

use crate::spelling;

/// Writes CSV cell by cell, with a buffer of its own.
///
/// Text that a spreadsheet would run as a formula gets a leading apostrophe, which this crate's
/// readers take off again. Numbers such as `-1` and `+1` stay as they are.
///
/// ```
/// let mut csv = decifuse_data::CsvWriter::new(Vec::new());
/// csv.text("=1+1").text("-1").number(0.25).end_row()?;
/// assert_eq!(csv.finish()?, b"'=1+1,-1,0.25\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct CsvWriter<W> {
    out: W,
    /// Each cell is followed by a comma, until its row ends.
    buffer: Vec<u8>,
    row_start: usize,
}

impl<W: Write> CsvWriter<W> {
    /// Starts a table, which must end with [`finish`](Self::finish).
    pub fn new(out: W) -> Self {
        Self { out, buffer: Vec::new(), row_start: 0 }
    }

    /// Adds a cell of text.
    pub fn text(&mut self, text: &str) -> &mut Self {
        // Spreadsheets in some languages split at semicolons and tabs too.
        let is_quoted = text
            .bytes()
            .any(|byte| matches!(byte, b',' | b';' | b'\t' | b'|' | b'"' | b'\n' | b'\r'));
        let quote: &[u8] = if is_quoted { b"\"" } else { b"" };
        self.buffer.extend(quote);
        self.buffer.extend(spelling::needs_guard(text).then_some(b'\''));
        match is_quoted {
            true => self.buffer.extend(text.replace('"', "\"\"").as_bytes()),
            false => self.buffer.extend(text.as_bytes()),
        }
        self.buffer.extend(quote);
        self.buffer.push(b',');
        self
    }

    /// Adds a number, in the fewest digits that read back as the same `f32`.
    pub fn number(&mut self, value: f32) -> &mut Self {
        self.buffer.extend(zmij::Buffer::new().format(value).as_bytes());
        self.buffer.push(b',');
        self
    }

    /// Ends a row.
    pub fn end_row(&mut self) -> io::Result<()> {
        if self.buffer.len() <= self.row_start + 1 {
            // An empty line would be no row at all.
            self.buffer.truncate(self.row_start);
            self.buffer.extend(b"\"\",");
        }
        self.buffer.pop();
        self.buffer.push(b'\n');
        if self.buffer.len() >= 1 << 16 {
            self.out.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        self.row_start = self.buffer.len();
        Ok(())
    }

    /// Writes the rows that have ended, and gives back what it wrote to.
    pub fn finish(mut self) -> io::Result<W> {
        self.out.write_all(&self.buffer[..self.row_start])?;
        self.out.flush()?;
        Ok(self.out)
    }
}
