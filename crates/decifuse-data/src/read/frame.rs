//! A data frame's rows, a run at a time.

use std::ops::Range;
use std::sync::Arc;

use decifuse_core::check_count;

use super::cells::{Cells, Chunk};
use super::format::{Body, Declared, Field, Mode, Opened, Schema};
use crate::error::Result;
use crate::{ErrorKind, Frame, Series, Value, spelling};

pub(super) fn open(frame: Arc<Frame>) -> Result<Opened> {
    let no_columns = || ErrorKind::Shape("there are no columns".into());
    let rows = frame.columns.first().ok_or_else(no_columns)?.1.len();
    let mut fields = Vec::new();
    for (name, series) in frame.index.iter().chain(&frame.columns) {
        check_count("rows in each column", rows, series.len())?;
        let declared = match series {
            Series::Numbers(_) => Declared::Number,
            Series::Days(_) => Declared::Days,
            Series::Coded(_, values) if values.iter().all(|it| matches!(it, Value::Text(_))) => {
                Declared::Text
            }
            Series::Coded(..) => Declared::Nothing,
            Series::Categories(..) => Declared::Nominal,
        };
        let (name, is_index) = (name.as_bytes(), fields.len() < frame.index.len());
        let name = spelling::bare(&spelling::composed(name)).to_owned();
        fields.push(Field { name, declared, is_index, ..Field::default() });
    }
    let schema = Schema {
        format: "a data frame".into(),
        fields,
        named: !frame.is_unnamed,
        is_frame: true,
        ..Schema::default()
    };
    Ok((schema, Box::new(Remaining { frame, rows: 0..rows })))
}

struct Remaining {
    frame: Arc<Frame>,
    rows: Range<usize>,
}

impl Body for Remaining {
    fn read(&mut self, modes: &[Mode], blocks: usize, _: &mut Schema) -> Result<Vec<Chunk>> {
        let count = ((blocks << 16) / modes.len()).max(256).min(self.rows.len());
        let rows = self.rows.start..self.rows.start + count;
        self.rows.start = rows.end;
        let columns = self.frame.index.iter().chain(&self.frame.columns).zip(modes);
        let columns = columns.map(|((_, series), &mode)| match mode {
            Mode::Skip => Cells::default(),
            _ => cells(series, rows.clone()),
        });
        let mut chunk = Chunk { columns: columns.collect(), ..Chunk::default() };
        chunk.rows.count = count;
        Ok(Vec::from_iter((count > 0).then_some(chunk)))
    }

    fn expected_rows(&self) -> u64 {
        self.rows.end as u64
    }
}

fn cells(series: &Series, rows: Range<usize>) -> Cells {
    match series {
        Series::Numbers(values) | Series::Days(values) => Cells::of_numbers(values[rows].to_vec()),
        Series::Coded(codes, values) | Series::Categories(codes, values) => {
            let (mut cells, mut known) = (Cells::default(), foldhash::HashMap::default());
            for &code in &codes[rows] {
                match usize::try_from(code).ok().and_then(|code| values.get(code)) {
                    Some(Value::Text(word)) => match known.get(&code) {
                        Some(&code) => cells.push_code(code),
                        None => _ = known.insert(code, cells.push_text(word.as_bytes())),
                    },
                    Some(Value::Number(number)) => cells.push_number(*number),
                    None => cells.push_word(""),
                }
            }
            cells
        }
    }
}
