//! Which pairs of methods differ, allowing for the number of pairs tested.

use std::collections::BTreeMap;
use std::f64::consts::SQRT_2;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::check_alpha;
use crate::normal::{self, Range};
use crate::scores::check_size;
use crate::wilcoxon::signed_rank;
use crate::{Error, ScoreTable};

/// A test of pairs of methods. Each keeps the chance of any false finding within α.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PostHoc {
    /// Every pair, by mean ranks (Nemenyi 1963).
    Nemenyi,
    /// Every pair, or the control against the rest, by signed ranks with Holm's correction. A
    /// pair's own p-value does not depend on the other methods (Benavoli, Corani and Mangili 2016).
    Wilcoxon,
    /// The control against the rest, by mean ranks with the step-down correction of Holm (1979).
    Holm,
    /// The control against the rest, by mean ranks with one critical difference (Dunn 1961).
    BonferroniDunn,
}

/// The outcome of a post-hoc test for two methods.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Pair {
    /// The method that the test favours, however slightly.
    pub ahead: String,
    /// The other method.
    pub behind: String,
    /// The p-value, adjusted for the number of pairs.
    pub p: f64,
    /// Whether the comparison as a whole shows that these two differ.
    pub significant: bool,
}

impl PostHoc {
    /// The adjusted p-value of each pair of columns, with the favoured column put first.
    /// Pairs come with the better mean rank first.
    pub(crate) fn test(
        self,
        scores: &ScoreTable,
        pairs: &mut [[usize; 2]],
    ) -> Result<Vec<f64>, Error> {
        let (methods, datasets) = (scores.methods().len(), scores.datasets().len());
        let sums = &scores.ranks().sums;
        let gaps = pairs.iter().map(|&[a, b]| (sums[b] - sums[a]) / datasets as f64);
        let z_test = |gap| normal::two_sided(gap / rank_error(methods, datasets));
        match self {
            Self::Nemenyi => {
                // Rank sums move in halves, so many pairs share a gap and its integral.
                let (nemenyi, mut known) = (Nemenyi::new(methods, datasets)?, BTreeMap::new());
                Ok(gaps
                    .map(|gap| *known.entry(gap.to_bits()).or_insert_with(|| nemenyi.p(gap)))
                    .collect())
            }
            Self::Holm => holm(&gaps.map(z_test).collect::<Vec<_>>()),
            Self::BonferroniDunn => {
                Ok(gaps.map(|gap| (z_test(gap) * pairs.len() as f64).min(1.0)).collect())
            }
            Self::Wilcoxon => {
                let merits: Vec<_> = (0..methods).map(|column| scores.merits(column)).collect();
                let test = |pair: &mut [usize; 2]| {
                    let (test, first_leads) = signed_rank(&merits[pair[0]], &merits[pair[1]]);
                    if !first_leads {
                        pair.reverse();
                    }
                    test.p
                };
                holm(&pairs.iter_mut().map(test).collect::<Vec<_>>())
            }
        }
    }

    /// The adjusted p-value of a method that is first on every data set against one that is last.
    pub(crate) fn least_p(self, methods: usize, datasets: usize, pairs: usize) -> f64 {
        let z = (methods - 1) as f64 / rank_error(methods, datasets);
        match self {
            Self::Nemenyi => Range::new(methods).tail(z * SQRT_2),
            Self::Wilcoxon => pairs as f64 * (1.0 - datasets as f64).exp2(),
            Self::Holm | Self::BonferroniDunn => pairs as f64 * normal::two_sided(z),
        }
    }
}

impl Display for PostHoc {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Nemenyi => "Nemenyi's test",
            Self::Wilcoxon => "Wilcoxon's test with Holm's correction",
            Self::Holm => "Holm's test",
            Self::BonferroniDunn => "the Bonferroni-Dunn test",
        })
    }
}

impl FromStr for PostHoc {
    type Err = Error;

    /// Reads `nemenyi`, `wilcoxon`, `holm` or `bonferroni-dunn`.
    fn from_str(name: &str) -> Result<Self, Error> {
        Self::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(name))
            .map_err(|_| Error::UnknownPostHoc(name.into()))
    }
}

/// Nemenyi's test, for a table of a given size.
#[derive(Clone, Debug)]
pub struct Nemenyi {
    range: Range,
    /// The gap in mean rank that one unit of the studentized range stands for.
    unit: f64,
}

impl Nemenyi {
    /// The test for this many methods and data sets.
    pub fn new(methods: usize, datasets: usize) -> Result<Self, Error> {
        check_size(methods, datasets)?;
        Ok(Self { range: Range::new(methods), unit: rank_error(methods, datasets) / SQRT_2 })
    }

    /// The p-value of two methods whose mean ranks are `gap` apart.
    pub fn p(&self, gap: f64) -> f64 {
        self.range.tail(gap.abs() / self.unit)
    }

    /// The least gap in mean rank that is significant.
    pub fn critical_difference(&self, alpha: f64) -> Result<f64, Error> {
        check_alpha(alpha)?;
        Ok(self.range.critical(alpha) * self.unit)
    }
}

/// Holm's (1979) step-down adjustment of p-values, in the order given.
pub fn holm(p_values: &[f64]) -> Result<Vec<f64>, Error> {
    if let Some(&p) = p_values.iter().find(|p| !(0.0..=1.0).contains(*p)) {
        return Err(Error::PValue(p));
    }
    let mut sorted: Vec<_> = p_values.iter().copied().enumerate().collect();
    sorted.sort_unstable_by_key(|(_, p)| p.abs().to_bits());
    let (mut adjusted, mut largest) = (vec![0.0; sorted.len()], 0.0_f64);
    for (step, &(index, p)) in sorted.iter().enumerate() {
        largest = largest.max(p * (sorted.len() - step) as f64);
        adjusted[index] = largest.min(1.0);
    }
    Ok(adjusted)
}

/// The standard error of a gap between two mean ranks.
pub(crate) fn rank_error(methods: usize, datasets: usize) -> f64 {
    (methods as f64 * (methods as f64 + 1.0) / (6.0 * datasets as f64)).sqrt()
}
