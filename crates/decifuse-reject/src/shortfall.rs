use std::fmt;

/// Why a max error could not be certified, and what could be.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shortfall {
    /// The error that was asked for.
    pub target: f64,
    /// The calibration rows there were.
    pub calibration_rows: usize,
    /// The fewest accepted rows that can show the target, if none of them is wrong.
    pub least_accepted_rows: usize,
    /// The lowest target that these rows do certify.
    pub lowest_certifiable: Option<f64>,
    /// What stands in the way.
    pub limit: Limit,
}

/// What keeps a max error from being certified.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// The model seems good enough, but there are too few rows to show it.
    Data {
        /// About how many calibration rows would show it.
        calibration_rows_needed: usize,
    },
    /// The model errs too often, even on its most confident tenth of the rows.
    Model {
        /// The lowest error seen at any useful coverage.
        least_error: f64,
    },
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { target, calibration_rows, least_accepted_rows, .. } = self;
        write!(
            f,
            "a max error of {target} cannot be certified on {calibration_rows} calibration rows \
             ({least_accepted_rows} accepted rows with no mistake is the least that can show it). "
        )?;
        match self.lowest_certifiable {
            Some(lowest) => write!(f, "The lowest max error that they certify is {lowest}. ")?,
            None => write!(f, "They certify no max error at all. ")?,
        }
        match self.limit {
            Limit::Data { calibration_rows_needed: rows } => {
                write!(f, "The data is the limit: it would take about {rows} calibration rows")
            }
            Limit::Model { least_error } => write!(
                f,
                "The model is the limit: it errs on {:.1}% of even its most confident rows, so no \
                 number of calibration rows would do",
                100.0 * least_error
            ),
        }
    }
}
