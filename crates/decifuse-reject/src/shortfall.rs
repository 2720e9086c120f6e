use std::fmt;

/// Why a max error could not be certified, and what could be.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shortfall {
    /// The error that was asked for.
    pub target: f64,
    /// The class that it was asked for, where each class has its own guarantee.
    pub class: Option<usize>,
    /// The calibration rows there were, or those of them that were given that class.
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
        let rows = if self.class.is_some() {
            "calibration rows given that answer"
        } else {
            "calibration rows"
        };
        write!(
            f,
            "a max error of {target} cannot be certified on {calibration_rows} {rows} \
             ({least_accepted_rows} accepted rows with no mistake is the least that can show it). "
        )?;
        match self.lowest_certifiable {
            Some(lowest) => write!(f, "The lowest max error that they certify is {lowest}. ")?,
            None => write!(f, "They certify no max error at all. ")?,
        }
        match self.limit {
            Limit::Data { calibration_rows_needed: needed } => {
                write!(f, "The data is the limit: it would take about {needed} {rows}")
            }
            Limit::Model { .. } if *calibration_rows == 0 => {
                write!(f, "The model is the limit: it hardly ever gives that answer")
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

/// Why a minimum recall could not be certified, and what could be.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RecallShortfall {
    /// The recall that was asked for.
    pub target: f64,
    /// The class that it was asked for.
    pub class: usize,
    /// The calibration rows of that class.
    pub calibration_rows: usize,
    /// Those of them that are rejected as unfamiliar, and so are always missed.
    pub unfamiliar_rows: usize,
    /// The fewest rows of the class that can show the target, if none of them is missed.
    pub least_rows: usize,
    /// The highest recall that these rows do certify.
    pub highest_certifiable: Option<f64>,
}

impl fmt::Display for RecallShortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { target, calibration_rows, unfamiliar_rows, least_rows, .. } = self;
        write!(
            f,
            "a recall of {target} cannot be certified on {calibration_rows} calibration rows of the class"
        )?;
        match calibration_rows < least_rows {
            true => write!(f, ": it takes at least {least_rows}. ")?,
            false => write!(f, ", of which {unfamiliar_rows} are rejected as unfamiliar. ")?,
        }
        match self.highest_certifiable {
            Some(highest) => write!(f, "The highest recall that they certify is {highest}"),
            None => write!(f, "They certify no recall at all"),
        }
    }
}
