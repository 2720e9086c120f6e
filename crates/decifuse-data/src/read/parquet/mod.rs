//! Parquet files, read a run of rows at a time.

mod column;
mod hints;

use std::io::{BufReader, Read};

use bytes::Bytes;
use parquet::basic::Type;
use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use rayon::prelude::*;

use self::column::{FORMAT, malformed};
use self::hints::Hints;
use super::cells::{Cells, Chunk};
use super::format::{Body, Expect, Field, Mode, Opened, Schema};
use super::panics;
use crate::error::Result;
use crate::input::Window;
use crate::{ErrorKind, limits};

pub(super) fn open(window: Window, expect: Expect) -> Result<Opened> {
    panics::contain(FORMAT, || {
        let length = window.length();
        let file = SerializedFileReader::new(window).map_err(malformed)?;
        let chunks = file.metadata().row_groups().iter().flat_map(|group| group.columns());
        let unpacked =
            chunks.fold(0, |sum: u64, chunk| sum.saturating_add(chunk.uncompressed_size() as u64));
        limits::check_expansion(length, unpacked)?;
        let (fields, widths) = fields(&file, expect)?;
        let schema = Schema { format: FORMAT.into(), fields, named: true, ..Schema::default() };
        let body = Parquet { file, widths, next_group: 0, readers: Vec::new(), rows_left: 0 };
        Ok((schema, Box::new(body) as _))
    })
}

/// The fields, and how many each column gives. Among predictions, a list of fractions gives one for
/// each place, named by number. Any other list is one field that is no input.
fn fields(file: &SerializedFileReader<Window>, expect: Expect) -> Result<(Vec<Field>, Vec<usize>)> {
    let metadata = file.metadata().file_metadata();
    let (hints, mut fields, mut widths) = (Hints::of(metadata), Vec::new(), Vec::new());
    for (index, column) in metadata.schema_descr().columns().iter().enumerate() {
        let is_list = column.max_rep_level() > 0;
        let name = if is_list { column.path().parts()[0].clone() } else { column.path().string() };
        let declared = hints.declared(&name).unwrap_or_else(|| column::declared(column));
        let field = Field { is_index: hints.is_index(&name), name, declared, ..Field::default() };
        let holds_fractions = matches!(column.physical_type(), Type::FLOAT | Type::DOUBLE);
        let before = fields.len();
        if is_list
            && holds_fractions
            && matches!(expect, Expect::Predictions)
            && file.num_row_groups() > 0
        {
            let group = file.get_row_group(0).map_err(malformed)?;
            let rows = group.metadata().num_rows().clamp(0, 256) as usize;
            let mut reader = group.get_column_reader(index).map_err(malformed)?;
            let places = 0..column::read(&mut reader, column, Mode::Words, rows)?.len();
            fields.extend(places.map(|place| Field { name: place.to_string(), ..field.clone() }));
        } else {
            fields.push(Field { is_input: is_list.then_some(false), ..field });
        }
        widths.push(fields.len() - before);
        limits::COLUMNS.check(fields.len())?;
    }
    if fields.is_empty() { Err(ErrorKind::NoRows.into()) } else { Ok((fields, widths)) }
}

struct Parquet {
    file: SerializedFileReader<Window>,
    widths: Vec<usize>,
    next_group: usize,
    /// The columns of the row group in hand, which has `rows_left` more rows.
    readers: Vec<ColumnReader>,
    rows_left: usize,
}

impl Body for Parquet {
    fn expected_rows(&self) -> u64 {
        self.file.metadata().file_metadata().num_rows() as u64
    }

    fn read(&mut self, modes: &[Mode], blocks: usize, _: &mut Schema) -> Result<Vec<Chunk>> {
        panics::contain(FORMAT, || self.read_rows(modes, ((blocks << 14) / modes.len()).max(256)))
    }
}

impl Parquet {
    fn read_rows(&mut self, mut modes: &[Mode], rows: usize) -> Result<Vec<Chunk>> {
        while self.rows_left == 0 {
            if self.next_group == self.file.num_row_groups() {
                return Ok(Vec::new());
            }
            let group = self.file.get_row_group(self.next_group).map_err(malformed)?;
            self.rows_left = group.metadata().num_rows().try_into().map_err(malformed)?;
            limits::CELLS.check(self.rows_left.saturating_mul(modes.len()))?;
            self.readers = (0..self.widths.len())
                .map(|column| group.get_column_reader(column))
                .collect::<Result<_, _>>()
                .map_err(malformed)?;
            self.next_group += 1;
        }
        let rows = rows.min(self.rows_left);
        self.rows_left -= rows;
        let descriptors = self.file.metadata().file_metadata().schema_descr().columns();
        let modes: Vec<&[Mode]> =
            self.widths.iter().filter_map(|&width| modes.split_off(..width)).collect();
        let read = |(index, reader): (usize, &mut ColumnReader)| {
            let (column, width) = (&descriptors[index], modes[index].len());
            let Some(&mode) = modes[index].iter().find(|&&mode| mode != Mode::Skip) else {
                return Ok(vec![Cells::default(); width]);
            };
            match panics::contain(FORMAT, || column::read(reader, column, mode, rows))? {
                places if places.len() == width => Ok(places),
                // Every list in these rows is null.
                places if places.len() == 1 && places[0].texts().all(|text| text.is_empty()) => {
                    Ok(vec![places[0].clone(); width])
                }
                _ => Err(column::ragged(column)),
            }
        };
        let mut chunk = Chunk::default();
        for places in self.readers.par_iter_mut().enumerate().map(read).collect::<Vec<_>>() {
            chunk.columns.extend(places?);
        }
        chunk.rows.count = rows;
        Ok(vec![chunk])
    }
}

impl Length for Window {
    fn len(&self) -> u64 {
        self.length()
    }
}

impl ChunkReader for Window {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(self.slice(start, u64::MAX)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let mut slice = self.slice(start, length as u64);
        if slice.length() < length as u64 {
            return Err(ParquetError::EOF("it is cut short".into()));
        }
        let mut bytes = vec![0; length];
        slice.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
