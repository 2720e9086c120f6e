//! Reports of classifier experiments: an HTML page, tables and figures, all as strings.
//!
//! ```
//! use decifuse_report::{DatasetResults, Direction, MethodInfo, MetricInfo, MethodResults, Report, Results, MethodRole};
//!
//! let method = |name: &str, role| MethodInfo { name: name.into(), role };
//! let dataset = |name: &str, errors: [f64; 2]| DatasetResults {
//!     name: name.into(),
//!     outcomes: errors.map(|e| MethodResults { scores: vec![Some(e)], ..MethodResults::default() }).into(),
//!     ..DatasetResults::default()
//! };
//! let results = Results {
//!     title: "Is fusion worth it?".into(),
//!     metrics: vec![MetricInfo {
//!         name: "error".into(),
//!         label: "error".into(),
//!         direction: Direction::LowerIsBetter,
//!         percentage: true,
//!     }],
//!     methods: vec![method("sum", MethodRole::Combiner), method("single-best", MethodRole::Baseline)],
//!     datasets: vec![dataset("iris", [0.04, 0.05]), dataset("wine", [0.01, 0.03])],
//!     notes: Vec::new(),
//! };
//!
//! let report = Report::new(&results)?;
//! println!("{}\n\n{}", report.answer().join("\n"), report.score_table());
//! assert!(report.render().iter().any(|(name, _)| name == "report.html"));
//! # Ok::<(), decifuse_report::Error>(())
//! ```

mod answer;
mod check;
mod document;
mod escape;
mod exports;
mod figures;
mod heat_map;
mod line_chart;
mod names;
mod page;
mod report;
mod results;
mod sections;
mod table;
mod tables;

pub use check::Error;
pub use decifuse_stats::{Comparison, Direction};
pub use line_chart::{LineChart, Panel, Series};
pub use page::Page;
pub use report::Report;
pub use results::{
    Confusion, DatasetResults, MethodInfo, MethodResults, MethodRole, MetricInfo, Rejection,
    Results, SplitSize,
};
pub use table::TextTable;
