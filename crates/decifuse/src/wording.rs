//! Figures as people read them.

use decifuse_reject::{ClassFigures, Estimate, Figures};
use decifuse_report::TextTable;

/// A table of more classes than this shows those with the lowest recall.
const MOST_CLASSES: usize = 40;

/// A share, to a tenth of a percent.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A line for each class, under the `heading`. `share` writes a recall or a precision.
pub fn class_table(
    heading: &str,
    figures: &Figures,
    classes: &[String],
    share: impl Fn(Estimate) -> String,
) -> TextTable {
    let mut shown: Vec<(&String, &ClassFigures)> = classes.iter().zip(&figures.classes).collect();
    let mut heading = heading.to_owned();
    if shown.len() > MOST_CLASSES {
        let recall = |class: &ClassFigures| class.recall.map_or(1.0, |it| it.value);
        shown.sort_by(|a, b| {
            recall(a.1).total_cmp(&recall(b.1)).then(b.1.answered.cmp(&a.1.answered))
        });
        shown.truncate(MOST_CLASSES);
        heading = format!("{heading} ({MOST_CLASSES} of {}, lowest recall first)", classes.len());
    }
    let is_labelled = figures.labelled_rows > 0;
    let rejects = figures.classes.iter().any(|class| class.rejected > 0);
    let is_shown = [true, is_labelled, rejects, true, is_labelled, is_labelled];
    let line = |cells: [String; 6]| {
        cells.into_iter().zip(is_shown).filter_map(|(cell, is)| is.then_some(cell))
    };
    let mut table = TextTable::new(line(
        [&heading, "rows", "rejected", "answered", "recall", "precision"].map(String::from),
    ));
    for (name, class) in shown {
        let [rows, rejected, answered] =
            [class.rows, class.rejected, class.answered].map(|it| it.to_string());
        let [recall, precision] =
            [class.recall, class.precision].map(|it| it.map_or("n/a".into(), &share));
        table.push(line([name.clone(), rows, rejected, answered, recall, precision]));
    }
    table
}
