//! Rows that people put in a table, and that are no data: units under the header, and totals.

use decifuse_core::{Note, NoteKind};

use crate::read::Schema;
use crate::read::cells::{Cell, Cells, Chunk};
use crate::spelling::number::Readings;
use crate::spelling::{self, date};

/// The rows below the first that show what each column holds.
const SAMPLE_ROWS: usize = 1000;

/// Finds such rows in a table that comes in one chunk or in several.
#[derive(Default)]
pub(crate) struct Furniture {
    /// Whether an earlier row was called `Total`, which is then a name like any other.
    has_seen_total: bool,
}

impl Furniture {
    /// Whether a column must be read even if nothing else uses it: the first says whether the last
    /// row holds totals. One that the file marks as no input, such as a list, may not be readable.
    pub fn needs(schema: &Schema, column: usize) -> bool {
        column == 0 && !schema.is_frame && schema.fields[0].is_input != Some(false)
    }

    /// The chunk without such rows. `is_known` tells a column's words that are known to be data.
    pub fn remove(
        &mut self,
        chunk: Chunk,
        is_last: bool,
        schema: &mut Schema,
        is_known: impl Fn(usize, &str) -> bool,
    ) -> Chunk {
        if schema.is_frame {
            return chunk;
        }
        let (names, count) = (&chunk.columns[0], chunk.rows.count);
        let is_total = |word: &str| {
            spelling::is_one_of(word.trim_end_matches(':'), &["total", "totals", "grand total"])
                && !is_known(0, word)
        };
        let totals = names.words.iter().zip(names.counts()).filter(|(word, _)| is_total(word));
        let totals: usize = totals.map(|(_, count)| count).sum();
        let has_totals = is_last
            && (totals, self.has_seen_total) == (1, false)
            && chunk.rows.first + count as u64 > 1
            && matches!(names.get(count - 1), Cell::Word(word) if is_total(word));
        self.has_seen_total |= totals > 0;
        let has_units =
            chunk.rows.first == 0 && schema.named && starts_with_units(&chunk, is_known);

        let mut rows = usize::from(has_units)..count - usize::from(has_totals);
        for (is_there, row, what) in [(has_units, 0, "units"), (has_totals, rows.end, "totals")] {
            let note = || format!("left out {}, which holds {what}", chunk.rows.place(row));
            schema.notes.extend(is_there.then(|| Note::new(NoteKind::RowsLeftOut, note())));
        }
        // Empty rows that set them apart are at the ends of the data.
        let is_blank = |row: usize| chunk.rows.blank.binary_search(&row).is_ok();
        while has_units && !rows.is_empty() && is_blank(rows.start) {
            rows.start += 1;
        }
        while has_totals && !rows.is_empty() && is_blank(rows.end - 1) {
            rows.end -= 1;
        }
        if rows.len() == count { chunk } else { chunk.select(&Vec::from_iter(rows)) }
    }
}

/// Whether the first row has no value and no word that comes again, and has a word above values.
fn starts_with_units(chunk: &Chunk, is_known: impl Fn(usize, &str) -> bool) -> bool {
    let is_value = |cell: Cell| match cell {
        Cell::Word(word) => {
            Readings::of(word).is_number()
                || date::is_date(word)
                || spelling::boolean(word).is_some()
        }
        cell => cell != Cell::Empty,
    };
    let rows = 1..chunk.rows.count.min(SAMPLE_ROWS);
    let is_data = |(column, cells): (usize, &Cells)| match cells.get(0) {
        Cell::Word(word) if spelling::is_missing_value(word) => false,
        top @ Cell::Word(word) => {
            is_value(top) || is_known(column, word) || rows.clone().any(|row| cells.get(row) == top)
        }
        top => is_value(top),
    };
    let has_unit = |cells: &&Cells| {
        matches!(cells.get(0), Cell::Word(word) if could_be_unit(word))
            && 2 * rows.clone().filter(|&row| is_value(cells.get(row))).count() > rows.len()
    };
    // One word above values is a unit only if it looks like one, or has only empty cells beside it.
    let is_alone = |cells: &Cells| {
        let read = || chunk.columns.iter().filter(|cells| cells.len() > 0);
        let unit = cells.get(0).text();
        (read().count() > 1 && read().filter(|cells| cells.get(0) != Cell::Empty).count() == 1)
            || unit.chars().count() <= 3
            || unit.contains(['(', '[', '/'])
    };
    !chunk.columns.iter().enumerate().any(is_data)
        && match chunk.columns.iter().filter(has_unit).collect::<Vec<_>>()[..] {
            [] => false,
            [only] => is_alone(only),
            _ => true,
        }
}

fn could_be_unit(word: &str) -> bool {
    const GAPS: [&str; 9] =
        ["unknown", "missing", "pending", "invalid", "error", "err", "tbd", "n.a.", "inf"];
    !(spelling::is_missing_value(word)
        || spelling::is_one_of(word.trim_start_matches('-'), &GAPS)
        || word.starts_with(['<', '>', '~', '≤', '≥']))
}
