//! NumPy's `.npy` arrays, read a range of rows at a time.

use std::io::Read;
use std::ops::Range;

use npyz::{DType, Endianness, NpyHeader, Order};

use super::cells::{Cells, Chunk};
use super::format::{Body, Field, Mode, Opened, Schema};
use super::text;
use crate::error::Result;
use crate::input::Window;
use crate::{ErrorKind, limits};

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
        let (header, length) = read_header(&mut window)?;
        let (element, is_fortran) =
            (Element::of(&header.dtype())?, header.order() == Order::Fortran);
        let shape: Vec<usize> = header.shape().iter().map(|&size| size as usize).collect();
        let (members, rows, columns) = match shape[..] {
            [rows] => (1, rows, 1),
            [rows, columns] => (1, rows, columns),
            [members, rows, columns] => (members, rows, columns),
            _ => {
                let what = format!("an array of {} dimensions", shape.len());
                return Err(ErrorKind::Unsupported { what, remedy: "save one of 1, 2 or 3" }.into());
            }
        };
        let data = window.slice(length, u64::MAX);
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
            (b'f', 2) => convert(bytes, out, |b| half::f16::from_ne_bytes(b).into()),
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
            text::push(&mut cells, word.as_bytes(), mode);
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
    fn read(&mut self, modes: &[Mode], blocks: usize, _: &mut Schema) -> Result<Vec<Chunk>> {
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
    fn of(dtype: &DType) -> Result<Self, ErrorKind> {
        let DType::Plain(code) = dtype else { return Err(unsupported("structured")) };
        let (kind, size) = (code.type_char().to_str().as_bytes()[0], code.num_bytes().unwrap_or(0));
        match (kind, size) {
            (b'f', 2 | 4 | 8)
            | (b'i' | b'u', 1 | 2 | 4 | 8)
            | (b'b', 1)
            | (b'S' | b'U', 1..=65_536) => {
                Ok(Self { kind, size, is_big_endian: code.endianness() == Endianness::Big })
            }
            _ => Err(unsupported(&code.to_string().replace("|O", "object"))),
        }
    }
}

fn unsupported(dtype: &str) -> ErrorKind {
    let remedy = "convert it with astype(float) or astype(str) before saving it";
    ErrorKind::Unsupported { what: format!("an array of type {dtype:?}"), remedy }
}

/// The header and its length. npyz trusts the lengths, sizes and nesting that a header claims, so
/// those are bounded first.
fn read_header(window: &mut Window) -> Result<(NpyHeader, u64)> {
    let mut bytes = Vec::new();
    window.by_ref().take(12).read_to_end(&mut bytes)?;
    let (start, length) = match bytes[..] {
        [.., 1, _, a, b, _, _] => (10, u32::from_le_bytes([a, b, 0, 0])),
        [.., a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d])),
        _ => (0, 0),
    };
    limits::NPY_HEADER.check(length)?;
    window.take(length.into()).read_to_end(&mut bytes)?;
    let text = bytes
        .get(start..start + length as usize)
        .ok_or_else(|| malformed("the header is cut short"))?;
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
        return Err(unsupported("structured").into());
    }
    if text.iter().filter(|byte| byte.is_ascii_digit()).count() > 19 {
        return Err(malformed("the header claims a shape that no file could hold").into());
    }
    Ok((NpyHeader::from_reader(&bytes[..]).map_err(malformed)?, (start + text.len()) as u64))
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
