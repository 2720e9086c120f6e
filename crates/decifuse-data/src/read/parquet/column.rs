//! The values of one Parquet column.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::schema::types::ColumnDescriptor;

use crate::error::Result;
use crate::read::cells::{Cell, Cells};
use crate::read::format::{Declared, Mode};
use crate::spelling::date::SECONDS_A_DAY;
use crate::{ErrorKind, limits};

pub(super) const FORMAT: &str = "Parquet";

pub(super) fn malformed(reason: impl ToString) -> ErrorKind {
    ErrorKind::malformed(FORMAT, reason)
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

    fn push_bytes(self, cells: &mut Cells, bytes: &[u8]) {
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
            _ => _ = cells.push_text(bytes),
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

/// The type that a column's own description gives it.
pub(super) fn declared(column: &ColumnDescriptor) -> Declared {
    match (Meaning::of(column), column.physical_type()) {
        (Meaning::Time { .. }, _) => Declared::Days,
        (Meaning::Plain, Type::BYTE_ARRAY) => Declared::Text,
        (Meaning::Bytes, _) | (_, Type::BOOLEAN) => Declared::Nothing,
        _ => Declared::Number,
    }
}

/// The next `rows`: one column of cells, or for lists, one for each place in them.
pub(super) fn read(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    mode: Mode,
    rows: usize,
) -> Result<Vec<Cells>> {
    let mut run = Run { rows, present: column.max_def_level(), repeats: Vec::new() };
    let cells = read_flat(reader, Meaning::of(column), mode, &mut run)?;
    if column.max_rep_level() == 0 {
        return if cells.len() == rows { Ok(vec![cells]) } else { Err(too_short()) };
    }
    let lengths: Vec<usize> = run.repeats.chunk_by(|_, &next| next > 0).map(<[i16]>::len).collect();
    if lengths.len() != rows || cells.len() != run.repeats.len() {
        return Err(too_short());
    }
    let width = lengths.iter().copied().max().unwrap_or(1);
    limits::CLASSES.check(width)?;
    let (mut places, mut start) = (Vec::from_iter((0..width).map(|_| Vec::new())), 0);
    for length in lengths {
        // A list that is null or empty is one empty cell.
        if length != width && (length, cells.get(start)) != (1, Cell::Empty) {
            return Err(ragged(column));
        }
        for (place, all) in places.iter_mut().enumerate() {
            all.push(cells.get(start + place.min(length - 1)));
        }
        start += length;
    }
    Ok(places.into_iter().map(Cells::from_iter).collect())
}

pub(super) fn ragged(column: &ColumnDescriptor) -> crate::Error {
    let what = format!("the lists in column {:?}", column.path().parts()[0]);
    ErrorKind::Unsupported {
        what,
        remedy: "spread them over columns, unless they are probabilities and all of one length",
    }
    .into()
}

fn too_short() -> crate::Error {
    malformed("a column is shorter than its header claims").into()
}

fn read_flat(
    reader: &mut ColumnReader,
    meaning: Meaning,
    mode: Mode,
    run: &mut Run,
) -> Result<Cells> {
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
            (levels, numbers) if numbers.len() >= levels.len() => Ok(Cells::of_numbers(numbers)),
            decoded => Ok(run.spread(decoded, |cells, &value| cells.push_number(value))),
        },
        ColumnReader::ByteArrayColumnReader(reader) => {
            run.read(reader, |cells, value| meaning.push_bytes(cells, value.data()))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            run.read(reader, |cells, value| meaning.push_bytes(cells, value.data()))
        }
    }
}

/// Some rows of a column, in which a value that is not null has the definition level `present`.
struct Run {
    rows: usize,
    present: i16,
    /// For lists, 0 for each value that starts a row.
    repeats: Vec<i16>,
}

impl Run {
    fn read<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        push: impl Fn(&mut Cells, &T::T),
    ) -> Result<Cells> {
        let decoded = self.decode(reader)?;
        Ok(self.spread(decoded, push))
    }

    /// The level of each row, and the values that are not null.
    fn decode<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
    ) -> Result<(Vec<i16>, Vec<T::T>)> {
        let (mut levels, mut values) =
            (Vec::with_capacity(self.rows), Vec::with_capacity(self.rows));
        reader
            .read_records(self.rows, Some(&mut levels), Some(&mut self.repeats), &mut values)
            .map_err(malformed)?;
        Ok((levels, values))
    }

    fn spread<T>(
        &self,
        (levels, values): (Vec<i16>, Vec<T>),
        push: impl Fn(&mut Cells, &T),
    ) -> Cells {
        let mut cells = Cells::default();
        if values.len() >= levels.len() {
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
        cells
    }
}
