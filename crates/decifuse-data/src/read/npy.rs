//! NumPy's `.npy` arrays, read a range of rows at a time.

use std::io::Read;
use std::ops::Range;

use super::cells::{Cells, Chunk};
use super::{Body, Field, Mode, Opened, Schema, text};
use crate::error::Result;
use crate::input::Window;
use crate::{Decimal, ErrorKind, limits};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";

/// An array of up to three dimensions, seen as `[members, rows, columns]`.
pub(crate) struct Array {
    pub members: usize,
    pub rows: usize,
    pub columns: usize,
    pub is_stacked: bool,
    element: Element,
    is_fortran: bool,
    data: Window,
    scratch: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
struct Element {
    /// NumPy's letter for the type.
    kind: u8,
    size: usize,
    is_big_endian: bool,
}

fn malformed(reason: impl ToString) -> ErrorKind {
    ErrorKind::malformed("NumPy data", reason)
}

impl Array {
    pub fn open(mut window: Window) -> Result<Self> {
        let mut read = |length: usize| {
            let mut bytes = vec![0; length];
            window
                .read_exact(&mut bytes)
                .map(|()| bytes)
                .map_err(|_| malformed("the header is cut short"))
        };
        let start = read(8)?;
        if !start.starts_with(MAGIC) {
            return Err(malformed("it has no header").into());
        }
        let field = read(if start[6] == 1 { 2 } else { 4 })?;
        let length = field.iter().rfold(0, |length, &byte| length << 8 | usize::from(byte));
        limits::HEADER.check(length)?;
        let header = String::from_utf8_lossy(&read(length)?).replace('"', "'");
        let entry = |key: &str| {
            let value =
                header.split_once(&format!("'{key}'")).and_then(|(_, rest)| rest.split_once(':'));
            value
                .map(|(_, value)| value.trim_start())
                .ok_or_else(|| malformed(format!("the header has no {key}")))
        };
        let element = Element::parse(entry("descr")?)?;
        let is_fortran = entry("fortran_order")?.starts_with("True");
        let shape = parse_shape(entry("shape")?)
            .ok_or_else(|| malformed("the shape is not a tuple of sizes"))?;
        let (members, rows, columns) = match shape[..] {
            [rows] => (1, rows, 1),
            [rows, columns] => (1, rows, columns),
            [members, rows, columns] => (members, rows, columns),
            _ => {
                let what = format!("an array of {} dimensions", shape.len());
                return Err(ErrorKind::Unsupported { what, remedy: "save one of 1, 2 or 3" }.into());
            }
        };
        let data = window.slice((8 + field.len() + length) as u64, u64::MAX);
        let claimed = shape
            .iter()
            .try_fold(element.size as u64, |size, &length| size.checked_mul(length as u64));
        if claimed != Some(data.length()) {
            let held = data.length();
            return Err(malformed(format!(
                "the header claims the shape {shape:?}, which does not fit the \
                 {held} bytes that follow"
            ))
            .into());
        }
        if data.length() == 0 {
            return Err(ErrorKind::NoRows.into());
        }
        limits::MEMBERS.check(members)?;
        limits::COLUMNS.check(columns)?;
        Ok(Self {
            members,
            rows,
            columns,
            is_stacked: shape.len() == 3,
            element,
            is_fortran,
            data,
            scratch: Vec::new(),
        })
    }

    pub fn holds_text(&self) -> bool {
        matches!(self.element.kind, b'U' | b'S')
    }

    /// Reads `rows` of every member into `out`, in row-major order.
    pub fn read<T: Float>(&mut self, rows: Range<usize>, out: &mut [T]) -> Result<()> {
        let (members, columns, count) = (self.members, self.columns, rows.len());
        if !self.is_fortran {
            for (member, out) in out.chunks_exact_mut(count * columns).enumerate() {
                self.read_run((member * self.rows + rows.start) * columns, out)?;
            }
            return Ok(());
        }
        let mut run = vec![T::zeroed(); members * count];
        for column in 0..columns {
            self.read_run((column * self.rows + rows.start) * members, &mut run)?;
            for (member, out) in out.chunks_exact_mut(count * columns).enumerate() {
                for (row, values) in out.chunks_exact_mut(columns).zip(run.chunks_exact(members)) {
                    row[column] = values[member];
                }
            }
        }
        Ok(())
    }

    /// Reads consecutive elements, from the one at `first`.
    fn read_run<T: Float>(&mut self, first: usize, out: &mut [T]) -> Result<()> {
        let Element { kind, size, is_big_endian } = self.element;
        let mut source = self.data.slice(first as u64 * size as u64, u64::MAX);
        let is_native = is_big_endian == cfg!(target_endian = "big");
        if kind == b'f' && size == size_of::<T>() && is_native {
            return Ok(source.read_exact(bytemuck::cast_slice_mut(out))?);
        }
        self.scratch.resize(out.len() * size, 0);
        source.read_exact(&mut self.scratch)?;
        if !is_native {
            self.scratch.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
        let bytes = &self.scratch;
        match (kind, size) {
            (b'f', 2) => convert(bytes, out, |b| half(u16::from_ne_bytes(b))),
            (b'f', 4) => convert(bytes, out, |b| f32::from_ne_bytes(b).into()),
            (b'f', _) => convert(bytes, out, f64::from_ne_bytes),
            (b'i', 1) => convert(bytes, out, |b| i8::from_ne_bytes(b).into()),
            (b'i', 2) => convert(bytes, out, |b| i16::from_ne_bytes(b).into()),
            (b'i', 4) => convert(bytes, out, |b| i32::from_ne_bytes(b).into()),
            (b'i', _) => convert(bytes, out, |b| i64::from_ne_bytes(b) as f64),
            (_, 1) => convert(bytes, out, |[byte]| byte.into()),
            (_, 2) => convert(bytes, out, |b| u16::from_ne_bytes(b).into()),
            (_, 4) => convert(bytes, out, |b| u32::from_ne_bytes(b).into()),
            _ => convert(bytes, out, |b| u64::from_ne_bytes(b) as f64),
        }
        Ok(())
    }

    fn read_words(&mut self, rows: Range<usize>, mode: Mode) -> Result<Cells> {
        let Element { kind, size, is_big_endian } = self.element;
        self.scratch.resize(rows.len() * size, 0);
        self.data.slice(rows.start as u64 * size as u64, u64::MAX).read_exact(&mut self.scratch)?;
        let mut cells = Cells::default();
        for bytes in self.scratch.chunks_exact(size) {
            if kind == b'S' {
                text::push(
                    &mut cells,
                    bytes.split(|&byte| byte == 0).next().unwrap_or(bytes),
                    mode,
                    Decimal::Point,
                );
                continue;
            }
            let point = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
            let points = bytes
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| point(bytes))
                .take_while(|&point| point != 0);
            let word: String =
                points.map(|point| char::from_u32(point).unwrap_or('\u{fffd}')).collect();
            text::push(&mut cells, word.as_bytes(), mode, Decimal::Point);
        }
        Ok(cells)
    }

    pub(super) fn into_table(self) -> Result<Opened> {
        if self.is_stacked || (self.holds_text() && self.columns > 1) {
            let remedy = "save a matrix of numbers, or one column of labels";
            return Err(
                ErrorKind::Unsupported { what: "as a table, this array".into(), remedy }.into()
            );
        }
        let fields = vec![Field::default(); self.columns];
        let schema = Schema { format: "a NumPy array".into(), fields, ..Schema::default() };
        Ok((schema, Box::new(Table { array: self, next: 0 })))
    }
}

struct Table {
    array: Array,
    next: usize,
}

impl Body for Table {
    fn expected_rows(&self) -> u64 {
        self.array.rows as u64
    }
    fn read(&mut self, modes: &[Mode], blocks: usize, _: &mut Vec<String>) -> Result<Vec<Chunk>> {
        let array = &mut self.array;
        let count = ((blocks << 17) / (array.columns * array.element.size.max(8))).max(1);
        let rows = self.next..array.rows.min(self.next + count);
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        self.next = rows.end;
        let mut chunk = Chunk::new(modes.len());
        chunk.rows.count = rows.len();
        if array.holds_text() {
            chunk.columns[0] = array.read_words(rows, modes[0])?;
            return Ok(vec![chunk]);
        }
        let mut values = vec![0.0; rows.len() * modes.len()];
        array.read(rows, &mut values)?;
        for (index, cells) in
            chunk.columns.iter_mut().enumerate().filter(|(index, _)| modes[*index] != Mode::Skip)
        {
            for &value in values[index..].iter().step_by(modes.len()) {
                match array.element.kind {
                    b'b' => cells.push_word(if value == 0.0 { "False" } else { "True" }),
                    _ => cells.push_number(value),
                }
            }
        }
        Ok(vec![chunk])
    }
}

impl Element {
    fn parse(descr: &str) -> Result<Self, ErrorKind> {
        let code = descr
            .strip_prefix('\'')
            .and_then(|rest| rest.split('\'').next())
            .unwrap_or("structured");
        let parse = || {
            let &[order @ (b'<' | b'>' | b'|' | b'='), kind, ..] = code.as_bytes() else {
                return None;
            };
            let size = match (kind, code.get(2..)?.parse::<usize>().ok()?) {
                (b'f', size @ (2 | 4 | 8))
                | (b'i' | b'u', size @ (1 | 2 | 4 | 8))
                | (b'b', size @ 1) => size,
                (b'S', length @ 1..=65_536) => length,
                (b'U', length @ 1..=65_536) => length * 4,
                _ => return None,
            };
            Some(Self { kind, size, is_big_endian: order == b'>' })
        };
        parse().ok_or_else(|| ErrorKind::Unsupported {
            what: format!(
                "an array of type {:?}",
                crate::spelling::excerpt(&code.replace("|O", "object"))
            ),
            remedy: "convert it with astype(float) or astype(str) before saving it",
        })
    }
}

fn parse_shape(text: &str) -> Option<Vec<usize>> {
    let sizes = text.strip_prefix('(')?.split_once(')')?.0.split(',').map(str::trim);
    sizes
        .filter(|size| !size.is_empty())
        .take(64)
        .map(|size| size.trim_end_matches('L').parse().ok())
        .collect()
}

/// The value of an IEEE half-precision number.
pub(super) fn half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let size = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 0 { size } else { -size }
}

fn convert<T: Float, const SIZE: usize>(
    bytes: &[u8],
    out: &mut [T],
    value: impl Fn([u8; SIZE]) -> f64,
) {
    for (out, &bytes) in out.iter_mut().zip(bytes.as_chunks().0) {
        *out = T::from_f64(value(bytes));
    }
}

pub(crate) trait Float: bytemuck::Pod {
    fn from_f64(value: f64) -> Self;
}

impl Float for f32 {
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Float for f64 {
    fn from_f64(value: f64) -> Self {
        value
    }
}
