//! A table of text, for a terminal, Markdown or LaTeX.

use std::fmt::{self, Display};

use decifuse_stats::wording::printable;
use unicode_width::UnicodeWidthStr;

use crate::escape;

/// What a cell holds in place of an undefined number.
pub(crate) const UNDEFINED: &str = "n/a";

/// A header and rows of text. Columns of numbers align to the right, and the rest to the left.
/// `Display` lays it out for a terminal.
#[derive(Clone, Debug, PartialEq)]
pub struct TextTable {
    pub(crate) header: Vec<Cell>,
    pub(crate) rows: Vec<Vec<Cell>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Cell {
    pub text: String,
    pub bold: bool,
}

impl TextTable {
    /// A table with these column headings and no rows.
    pub fn new(header: impl IntoIterator<Item = impl Display>) -> Self {
        Self { header: cells(header), rows: Vec::new() }
    }

    /// Adds a row. A short one is padded with blanks, and a long one widens the table.
    pub fn push(&mut self, row: impl IntoIterator<Item = impl Display>) {
        let mut row = cells(row);
        if row.len() > self.header.len() {
            let earlier = self.rows.iter_mut().chain([&mut self.header]);
            earlier.for_each(|earlier| earlier.resize(row.len(), Cell::default()));
        }
        row.resize(self.header.len(), Cell::default());
        self.rows.push(row);
    }

    /// The table in GitHub's Markdown.
    pub fn markdown(&self) -> String {
        let (mut lines, columns) = self.aligned(|cell| match escape::markdown(&cell.text) {
            text if cell.bold => format!("**{text}**"),
            text => text,
        });
        let rule = |&(width, right): &(usize, bool)| {
            "-".repeat(width.max(2) - 1) + if right { ":" } else { "-" }
        };
        lines.insert(1, columns.iter().map(rule).collect());
        lines.iter().map(|line| format!("| {} |\n", line.join(" | "))).collect()
    }

    /// The table as a LaTeX `tabular`, which needs the `booktabs` package.
    pub fn latex(&self) -> String {
        let (lines, columns) = self.aligned(|cell| match escape::latex(&cell.text) {
            text if cell.bold => format!("\\textbf{{{text}}}"),
            text => text,
        });
        let sides: String =
            columns.iter().map(|&(_, right)| if right { 'r' } else { 'l' }).collect();
        let lines: Vec<_> = lines.iter().map(|line| line.join(" & ") + " \\\\\n").collect();
        format!(
            "\\begin{{tabular}}{{{sides}}}\n\\toprule\n{}\\midrule\n{}\\bottomrule\n\\end{{tabular}}\n",
            lines[0],
            lines[1..].concat(),
        )
    }

    /// Whether each column holds numbers. Blanks and dashes pass, but not a column of nothing else.
    pub(crate) fn numeric_columns(&self) -> Vec<bool> {
        let is_number = |text: &str| {
            let digits = text.trim_end_matches(['%', '×']).replace(',', "");
            text == UNDEFINED || digits.parse::<f64>().is_ok()
        };
        let numeric = |column: usize| {
            let texts = self.rows.iter().map(|row| row[column].text.as_str());
            let mut filled = texts.filter(|text| !["", "-", "–", "—"].contains(text)).peekable();
            filled.peek().is_some() && filled.all(is_number)
        };
        (0..self.header.len()).map(numeric).collect()
    }

    /// The header and rows as `write` puts them, padded; and each column's width and alignment.
    fn aligned(&self, write: impl Fn(&Cell) -> String) -> (Vec<Vec<String>>, Vec<(usize, bool)>) {
        let rows = [&self.header].into_iter().chain(&self.rows);
        let mut lines: Vec<Vec<_>> = rows.map(|row| row.iter().map(&write).collect()).collect();
        let mut columns = Vec::new();
        for (column, right) in self.numeric_columns().into_iter().enumerate() {
            let width = lines.iter().map(|line| line[column].width()).max().unwrap_or(0);
            for text in lines.iter_mut().map(|line| &mut line[column]) {
                let padding = " ".repeat(width - text.width());
                text.insert_str(if right { 0 } else { text.len() }, &padding);
            }
            columns.push((width, right));
        }
        (lines, columns)
    }
}

impl Display for TextTable {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (mut lines, columns) = self.aligned(|cell| printable(&cell.text));
        lines.insert(1, columns.iter().map(|&(width, _)| "-".repeat(width)).collect());
        lines.iter().try_for_each(|line| writeln!(formatter, "{}", line.join("  ").trim_end()))
    }
}

fn cells(texts: impl IntoIterator<Item = impl Display>) -> Vec<Cell> {
    texts.into_iter().map(|text| Cell { text: text.to_string(), bold: false }).collect()
}
