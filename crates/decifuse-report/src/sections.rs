//! What the report says, and in what order.

use decifuse_stats::Direction;

use crate::document::{Block, Document, Figure, Section};
use crate::escape::file_stems;
use crate::{MethodRole, MetricInfo, Report, TextTable};

impl Report<'_> {
    pub(crate) fn document(&self) -> Document {
        let sections = [
            ("Scores", self.score_blocks()),
            ("Ranks", self.rank_blocks()),
            ("Risk and coverage", self.risk_blocks()),
            ("Reliability", explained(RELIABILITY, self.reliability_figure())),
            ("Confusion", explained(CONFUSION, self.confusion_figures())),
            ("Diversity", explained(DIVERSITY, self.diversity_figures())),
            ("Data sets", vec![table("datasets", "The data sets.".into(), self.dataset_table())]),
            ("Notes", self.results.notes.iter().cloned().map(Block::Paragraph).collect()),
        ];
        let sections = sections.into_iter().filter(|(_, blocks)| !blocks.is_empty());
        Document {
            title: self.results.title.clone(),
            answer: self.answer(),
            sections: sections.map(|(heading, blocks)| Section { heading, blocks }).collect(),
        }
    }

    fn score_blocks(&self) -> Vec<Block> {
        let metrics = &self.results.metrics;
        let mut legend = "The best of each column is in bold.".to_owned();
        for oracle in self.results.methods_where(|role| role == MethodRole::Oracle) {
            legend += &format!(
                " {} sees the true labels, so it is a bound and is not ranked.",
                self.name(oracle)
            );
        }
        if let [dataset] = &self.results.datasets[..] {
            let caption =
                format!("Scores on {}, ranked on {}. {legend}", dataset.name, metrics[0].label);
            return vec![table("scores", caption, self.score_table())];
        }

        let stems = file_stems(metrics.iter().map(|metric| &metric.name));
        let of_metric = |(index, metric): (usize, &MetricInfo)| {
            let side =
                if metric.direction == Direction::LowerIsBetter { "lower" } else { "higher" };
            let caption = format!("{} on each data set; {side} is better.", metric.heading());
            Block::Table {
                stem: format!("scores-{}", stems[index]),
                caption: if index == 0 { format!("{caption} {legend}") } else { caption },
                table: self.metric_table(index),
                folded: index > 0,
            }
        };
        let mut blocks: Vec<_> = metrics.iter().enumerate().map(of_metric).collect();
        if metrics.len() > 1 {
            let caption = format!(
                "Each metric's mean over the data sets on which it is defined, and the mean rank on {}.",
                metrics[0].label,
            );
            blocks.insert(1, table("scores", caption, self.summary_table()));
        }
        blocks
    }

    fn rank_blocks(&self) -> Vec<Block> {
        let Some(comparison) = self.comparison() else { return Vec::new() };
        let (stem, title) = ("critical-difference".into(), "Critical-difference diagram".into());
        let mut blocks =
            vec![Block::Figures(vec![Figure { stem, title, svg: comparison.diagram() }])];
        blocks.extend(comparison.conclusions().into_iter().map(Block::Paragraph));
        blocks
    }

    fn risk_blocks(&self) -> Vec<Block> {
        let mut blocks = explained(RISK, self.risk_figure());
        let caption = match self.results.datasets.len() {
            1 => "What the reject rules did.",
            _ => "What the reject rules did, averaged over the data sets.",
        };
        blocks
            .extend(self.rejection_table().map(|rules| table("rejection", caption.into(), rules)));
        blocks
    }
}

const RISK: &str = "The error among the rows that a method accepts, as it accepts more of them, \
    starting from those it is surest of. Lower is better.";
const RELIABILITY: &str = "How often a method is right, against the confidence it claims. On the \
    diagonal its confidence can be taken at face value; below, it is overconfident.";
const CONFUSION: &str = "Test rows by true class and by decision. A cell's shade is its share of \
    the true class.";
const DIVERSITY: &str = "The percentage of rows on which two members decide differently. Fusion \
    gains most from members that are accurate and still disagree.";

fn table(stem: &str, caption: String, table: TextTable) -> Block {
    Block::Table { stem: stem.into(), caption, table, folded: false }
}

/// The figures after a paragraph on how to read them; nothing if there are none.
fn explained(text: &str, figures: impl IntoIterator<Item = Figure>) -> Vec<Block> {
    let figures = Vec::from_iter(figures);
    if figures.is_empty() {
        return Vec::new();
    }
    vec![Block::Paragraph(text.into()), Block::Figures(figures)]
}
