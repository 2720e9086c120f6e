//! Reports of classifier experiments: an HTML page, tables and figures.

mod results;

pub use decifuse_stats::Direction;
pub use results::{
    Confusion, DatasetResults, Method, Metric, Outcome, Rejection, Results, Role, Split,
};
