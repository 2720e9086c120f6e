//! Whether any of the methods differ: Friedman (1937), and Iman and Davenport (1980).

use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

use crate::scores::check_size;
use crate::{Error, ScoreTable};

/// A test's statistic and p-value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Test {
    /// The statistic, as the function that made it describes.
    pub statistic: f64,
    /// The chance of a result at least this extreme if the methods were alike.
    pub p: f64,
}

/// Friedman's χ² test, corrected for ties. Where all scores are tied, p is 1.
pub fn friedman(scores: &ScoreTable) -> Result<Test, Error> {
    let (freedom, datasets, agreement) = concordance(scores)?;
    let statistic = datasets * freedom * agreement;
    Ok(Test { statistic, p: chi_squared_tail(statistic, freedom) })
}

/// Iman and Davenport's less conservative F form of Friedman's test. Where every data set ranks
/// the methods alike, the statistic is infinite and p is 0.
pub fn iman_davenport(scores: &ScoreTable) -> Result<Test, Error> {
    let (freedom, datasets, agreement) = concordance(scores)?;
    let statistic = (datasets - 1.0) * agreement / (1.0 - agreement);
    let null = FisherSnedecor::new(freedom, freedom * (datasets - 1.0)).expect("both are positive");
    Ok(Test { statistic, p: null.sf(statistic) })
}

pub(crate) fn chi_squared_tail(statistic: f64, freedom: f64) -> f64 {
    ChiSquared::new(freedom).expect("there are two methods or more").sf(statistic)
}

/// The degrees of freedom, the number of data sets, and Kendall's W: their agreement from 0 to 1.
fn concordance(scores: &ScoreTable) -> Result<(f64, f64, f64), Error> {
    check_size(scores.methods().len(), scores.datasets().len())?;
    let (methods, datasets) = (scores.methods().len() as f64, scores.datasets().len() as f64);
    let ranks = scores.ranks();
    let expected = datasets * (methods + 1.0) / 2.0;
    let between: f64 = ranks.sums.iter().map(|sum| (sum - expected).powi(2)).sum();
    let agreement = if between == 0.0 { 0.0 } else { between / (datasets * ranks.spread) };
    Ok((methods - 1.0, datasets, agreement.min(1.0)))
}
