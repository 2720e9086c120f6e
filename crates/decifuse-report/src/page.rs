//! One self-contained page of tables and figures.

use std::collections::BTreeMap;

use crate::document::{Block, Document, Figure, Section};
use crate::heat_map::HeatMap;
use crate::{Confusion, LineChart, TextTable};

/// A page in the style of an experiment's report. Every text that it is given stays text.
pub struct Page(Document);

impl Page {
    /// A page that starts with these sentences, the first of which stands out.
    pub fn new(title: String, answer: Vec<String>) -> Self {
        Self(Document { title, answer, sections: Vec::new() })
    }

    /// Starts a section, with a paragraph that says how to read it.
    pub fn section(&mut self, heading: &'static str, text: impl Into<String>) -> &mut Self {
        self.0.sections.push(Section { heading, blocks: vec![Block::Paragraph(text.into())] });
        self
    }

    /// Adds a table to the last section.
    pub fn table(&mut self, caption: &str, table: TextTable) -> &mut Self {
        self.push(Block::Table {
            stem: String::new(),
            caption: caption.into(),
            table,
            folded: false,
        })
    }

    /// Adds a chart.
    pub fn chart(&mut self, chart: &LineChart) -> &mut Self {
        self.figure(chart.svg())
    }

    /// Adds a confusion matrix, from the rows of each (true class, answer). Cells of other classes
    /// are left out.
    pub fn confusion(
        &mut self,
        title: &str,
        classes: &[String],
        cells: &BTreeMap<(usize, usize), u64>,
    ) -> &mut Self {
        let known =
            cells.iter().filter(|&(&(actual, predicted), _)| actual.max(predicted) < classes.len());
        let cells = known.map(|(&(actual, predicted), &rows)| Confusion {
            actual,
            predicted,
            rows: rows as usize,
        });
        self.figure(HeatMap::of_confusion(title.into(), classes, &Vec::from_iter(cells)).svg())
    }

    /// The page as HTML.
    pub fn html(&self) -> String {
        self.0.html()
    }

    fn figure(&mut self, svg: String) -> &mut Self {
        self.push(Block::Figures(vec![Figure { stem: String::new(), title: String::new(), svg }]))
    }

    fn push(&mut self, block: Block) -> &mut Self {
        self.0
            .sections
            .last_mut()
            .into_iter()
            .zip([block])
            .for_each(|(last, block)| last.blocks.push(block));
        self
    }
}
