//! Parquet files with flat columns, read a run of rows at a time.

use std::io::{BufReader, Read};

use bytes::Bytes;
use decifuse_core::Note;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use rayon::prelude::*;

use super::cells::{Cells, Chunk};
use super::format::{Body, Declared, Field, Mode, Opened, Schema, contain_panics};
use super::text;
use crate::error::Result;
use crate::input::Window;
use crate::spelling::date::SECONDS_A_DAY;
use crate::{Decimal, ErrorKind, limits};

const FORMAT: &str = "Parquet";

fn malformed(reason: impl ToString) -> ErrorKind {
    ErrorKind::malformed(FORMAT, reason)
}

pub(super) fn open(window: Window) -> Result<Opened> {
    let length = window.length();
    let file =
        contain_panics(FORMAT, || Ok(SerializedFileReader::new(window).map_err(malformed)?))?;
    let chunks = file.metadata().row_groups().iter().flat_map(|group| group.columns());
    let unpacked =
        chunks.fold(0, |sum: u64, chunk| sum.saturating_add(chunk.uncompressed_size() as u64));
    limits::check_expansion(length, unpacked)?;
    let columns = file.metadata().file_metadata().schema_descr().columns();
    if columns.is_empty() {
        return Err(ErrorKind::NoRows.into());
    }
    let meanings: Vec<Meaning> = columns.iter().map(|column| Meaning::of(column)).collect();
    let field = |(column, meaning): (&std::sync::Arc<ColumnDescriptor>, &Meaning)| {
        let declared = if matches!(meaning, Meaning::Time { .. }) {
            Declared::Days
        } else {
            Declared::Nothing
        };
        let is_list = column.max_rep_level() > 0;
        let name = if is_list { column.path().parts()[0].clone() } else { column.path().string() };
        Field { name, declared, is_input: is_list.then_some(false) }
    };
    let fields = columns.iter().zip(&meanings).map(field).collect();
    let schema = Schema { format: FORMAT.into(), fields, named: true, ..Schema::default() };
    Ok((
        schema,
        Box::new(Parquet { file, meanings, next_group: 0, readers: Vec::new(), rows_left: 0 }),
    ))
}

/// What a column's stored values stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    Unsigned,
    Half,
    /// Opaque bytes, such as a UUID.
    Bytes,
    Decimal {
        scale: i32,
    },
    Time {
        per_day: f64,
    },
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Self {
        let time = |per_second: f64| Self::Time { per_day: per_second * SECONDS_A_DAY };
        match (column.converted_type(), column.logical_type_ref()) {
            (_, Some(LogicalType::Timestamp(stamp))) => match stamp.unit {
                TimeUnit::MILLIS => time(1e3),
                TimeUnit::MICROS => time(1e6),
                TimeUnit::NANOS => time(1e9),
            },
            (_, Some(LogicalType::Float16)) => Self::Half,
            (ConvertedType::DATE, _) => Self::Time { per_day: 1.0 },
            (ConvertedType::TIMESTAMP_MILLIS, _) => time(1e3),
            (ConvertedType::TIMESTAMP_MICROS, _) => time(1e6),
            (ConvertedType::DECIMAL, _) => Self::Decimal { scale: column.type_scale() },
            (ConvertedType::UINT_32 | ConvertedType::UINT_64, _) => Self::Unsigned,
            _ if column.physical_type() == Type::INT96 => time(1e3),
            _ if column.physical_type() == Type::FIXED_LEN_BYTE_ARRAY => Self::Bytes,
            _ => Self::Plain,
        }
    }

    fn push_integer(self, cells: &mut Cells, signed: i64, unsigned: u64, mode: Mode) {
        match self {
            // As a label or a group, a long number must keep its last digits.
            Self::Plain if mode == Mode::Words && signed.unsigned_abs() >> 53 > 0 => {
                cells.push_word(&signed.to_string())
            }
            Self::Unsigned => cells.push_number(unsigned as f64),
            _ => cells.push_number(self.scaled(signed as f64)),
        }
    }

    fn push_bytes(self, cells: &mut Cells, bytes: &[u8], mode: Mode) {
        match (self, bytes) {
            (Self::Decimal { .. }, [first, rest @ ..]) => {
                let digits = rest
                    .iter()
                    .fold(i128::from(*first as i8), |digits, &byte| digits << 8 | i128::from(byte));
                cells.push_number(self.scaled(digits as f64));
            }
            (Self::Half, &[low, high]) => {
                cells.push_number(half::f16::from_le_bytes([low, high]).into())
            }
            (Self::Bytes, _) => cells.push_word(&format!("{bytes:02x?}")),
            _ => text::push(cells, bytes, mode, Decimal::Point),
        }
    }

    fn scaled(self, value: f64) -> f64 {
        match self {
            Self::Decimal { scale } => value / 10f64.powi(scale),
            Self::Time { per_day } => value / per_day,
            _ => value,
        }
    }
}

struct Parquet {
    file: SerializedFileReader<Window>,
    meanings: Vec<Meaning>,
    next_group: usize,
    /// The columns of the row group in hand, which has `rows_left` more rows.
    readers: Vec<ColumnReader>,
    rows_left: usize,
}

impl Body for Parquet {
    fn expected_rows(&self) -> u64 {
        self.file.metadata().file_metadata().num_rows() as u64
    }
    fn read(&mut self, modes: &[Mode], blocks: usize, _: &mut Vec<Note>) -> Result<Vec<Chunk>> {
        contain_panics(FORMAT, || self.read_rows(modes, ((blocks << 14) / modes.len()).max(256)))
    }
}

impl Parquet {
    fn read_rows(&mut self, modes: &[Mode], rows: usize) -> Result<Vec<Chunk>> {
        while self.rows_left == 0 {
            if self.next_group == self.file.num_row_groups() {
                return Ok(Vec::new());
            }
            let group = self.file.get_row_group(self.next_group).map_err(malformed)?;
            self.rows_left = group.metadata().num_rows().try_into().map_err(malformed)?;
            limits::CELLS.check(self.rows_left.saturating_mul(modes.len()))?;
            self.readers = (0..modes.len())
                .map(|column| group.get_column_reader(column))
                .collect::<Result<_, _>>()
                .map_err(malformed)?;
            self.next_group += 1;
        }
        let rows = rows.min(self.rows_left);
        self.rows_left -= rows;
        let descriptors = self.file.metadata().file_metadata().schema_descr().columns();
        let read = |(index, reader): (usize, &mut ColumnReader)| match modes[index] {
            Mode::Skip => Ok(Cells::default()),
            mode => read_column(reader, &descriptors[index], self.meanings[index], mode, rows),
        };
        let columns: Vec<Result<Cells>> =
            self.readers.par_iter_mut().enumerate().map(read).collect();
        let mut chunk =
            Chunk { columns: columns.into_iter().collect::<Result<_>>()?, ..Chunk::default() };
        chunk.rows.count = rows;
        Ok(vec![chunk])
    }
}

fn read_column(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    meaning: Meaning,
    mode: Mode,
    rows: usize,
) -> Result<Cells> {
    if column.max_rep_level() > 0 {
        let what = format!("the list in column {:?}", column.path().parts()[0]);
        return Err(ErrorKind::Unsupported { what, remedy: "spread it over columns" }.into());
    }
    let run = Run { rows, present: column.max_def_level() };
    match reader {
        ColumnReader::BoolColumnReader(reader) => {
            run.read(reader, |cells, &truth| cells.push_word(if truth { "True" } else { "False" }))
        }
        ColumnReader::Int32ColumnReader(reader) => run.read(reader, |cells, &value| {
            meaning.push_integer(cells, value.into(), value.cast_unsigned().into(), mode)
        }),
        ColumnReader::Int64ColumnReader(reader) => run.read(reader, |cells, &value| {
            meaning.push_integer(cells, value, value.cast_unsigned(), mode)
        }),
        ColumnReader::Int96ColumnReader(reader) => run.read(reader, |cells, value| {
            cells.push_number(meaning.scaled(value.to_millis() as f64))
        }),
        ColumnReader::FloatColumnReader(reader) => {
            run.read(reader, |cells, &value| cells.push_number(value.into()))
        }
        ColumnReader::DoubleColumnReader(reader) => match run.decode(reader)? {
            (_, numbers) if numbers.len() == rows => Ok(Cells::of_numbers(numbers)),
            decoded => run.spread(decoded, |cells, &value| cells.push_number(value)),
        },
        ColumnReader::ByteArrayColumnReader(reader) => {
            run.read(reader, |cells, value| meaning.push_bytes(cells, value.data(), mode))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            run.read(reader, |cells, value| meaning.push_bytes(cells, value.data(), mode))
        }
    }
}

/// Some rows of a column, in which a value that is not null has the definition level `present`.
struct Run {
    rows: usize,
    present: i16,
}

impl Run {
    fn read<T: DataType>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
        push: impl Fn(&mut Cells, &T::T),
    ) -> Result<Cells> {
        self.spread(self.decode(reader)?, push)
    }

    /// The level of each row, and the values that are not null.
    fn decode<T: DataType>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
    ) -> Result<(Vec<i16>, Vec<T::T>)> {
        let (mut levels, mut values) =
            (Vec::with_capacity(self.rows), Vec::with_capacity(self.rows));
        reader.read_records(self.rows, Some(&mut levels), None, &mut values).map_err(malformed)?;
        Ok((levels, values))
    }

    fn spread<T>(
        &self,
        (levels, values): (Vec<i16>, Vec<T>),
        push: impl Fn(&mut Cells, &T),
    ) -> Result<Cells> {
        let mut cells = Cells::default();
        if values.len() == self.rows {
            values.iter().for_each(|value| push(&mut cells, value));
        } else {
            let mut values = values.iter();
            for level in levels {
                match (level == self.present).then(|| values.next()).flatten() {
                    Some(value) => push(&mut cells, value),
                    None => cells.push_number(f64::NAN),
                }
            }
        }
        if cells.len() == self.rows {
            Ok(cells)
        } else {
            Err(malformed("a column is shorter than its header claims").into())
        }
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
