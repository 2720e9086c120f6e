//! The names of a report's files, as far as they are known before its results.

use crate::Report;
use crate::escape::file_stems;

const FIXED: [&str; 15] = [
    "report.html",
    "report.md",
    "results.json",
    "errors.csv",
    "scores.csv",
    "scores.md",
    "scores.tex",
    "datasets.md",
    "datasets.tex",
    "rejection.csv",
    "rejection.md",
    "rejection.tex",
    "critical-difference.svg",
    "reliability.svg",
    "risk-coverage.svg",
];

impl Report<'_> {
    /// Whether [`render`](Self::render) could give a file of this name, for these data sets and metrics.
    pub fn could_write(file: &str, datasets: &[String], metrics: &[String]) -> bool {
        let (stem, ending) = file.rsplit_once('.').unwrap_or_default();
        let is_figure = |set: &String| {
            stem == format!("diversity-{set}") || stem.starts_with(&format!("confusion-{set}-"))
        };
        let is_table = |metric: &String| stem == format!("scores-{metric}");
        match ending {
            _ if FIXED.contains(&file) => true,
            "svg" => file_stems(datasets).iter().any(is_figure),
            "csv" | "md" | "tex" => file_stems(metrics).iter().any(is_table),
            _ => false,
        }
    }
}
