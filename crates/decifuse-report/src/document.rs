//! The report's contents, from which its HTML page and its Markdown are both written.

use askama::Template;
use decifuse_stats::wording::printable;

use crate::TextTable;
use crate::escape::markdown;

#[derive(Template)]
#[template(path = "report.html", whitespace = "minimize")]
pub(crate) struct Document {
    pub title: String,
    pub answer: Vec<String>,
    pub sections: Vec<Section>,
}

pub(crate) struct Section {
    pub heading: &'static str,
    pub blocks: Vec<Block>,
}

pub(crate) enum Block {
    Paragraph(String),
    /// A table, which is also saved under `stem`. The page shows a folded one on request.
    Table {
        stem: String,
        caption: String,
        table: TextTable,
        folded: bool,
    },
    /// Figures that sit side by side as far as there is room.
    Figures(Vec<Figure>),
}

pub(crate) struct Figure {
    pub stem: String,
    pub title: String,
    pub svg: String,
}

impl Document {
    /// The page, the Markdown, and each table and figure on its own.
    pub fn files(self) -> Vec<(String, String)> {
        let mut files =
            vec![("report.html".into(), self.html()), ("report.md".into(), self.markdown())];
        for block in self.sections.into_iter().flat_map(|section| section.blocks) {
            match block {
                Block::Paragraph(_) => {}
                Block::Table { stem, table, .. } => {
                    files.push((format!("{stem}.md"), table.markdown()));
                    files.push((format!("{stem}.tex"), table.latex()));
                }
                Block::Figures(figures) => {
                    files.extend(
                        figures.into_iter().map(|figure| (figure.stem + ".svg", figure.svg)),
                    );
                }
            }
        }
        files
    }

    pub fn html(&self) -> String {
        self.render().expect("a string takes any text")
    }

    fn markdown(&self) -> String {
        let mut parts = vec![format!("# {}", markdown(&self.title))];
        parts.extend(self.answer.iter().map(|sentence| markdown(sentence)));
        for section in &self.sections {
            parts.push(format!("## {}", section.heading));
            for block in &section.blocks {
                match block {
                    Block::Paragraph(text) => parts.push(markdown(text)),
                    Block::Table { caption, table, .. } => {
                        parts.extend([markdown(caption), table.markdown().trim_end().into()]);
                    }
                    Block::Figures(figures) => parts.extend(figures.iter().map(|figure| {
                        format!("![{}]({}.svg)", markdown(&figure.title), figure.stem)
                    })),
                }
            }
        }
        parts.join("\n\n") + "\n"
    }
}
