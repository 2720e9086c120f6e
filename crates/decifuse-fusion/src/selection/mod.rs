//! Static selection: keeping some of the members for every sample.

mod diversity;

use std::fmt;
use std::str::FromStr;

use decifuse_core::UnknownName;
use serde::{Deserialize, Serialize};

pub use diversity::Diversity;

use crate::combiners::greedy::Errors;
use crate::{Error, Reference, Result};

/// A way to keep some of the members. It parses from its name, and serde uses that name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub enum Selection {
    /// The most accurate.
    #[default]
    Accuracy,
    /// Each in turn the member that most lowers the Brier score of the mean.
    Greedy,
    /// The most accurate member, then each in turn the one most unlike those kept. They come from a
    /// shortlist that leaves out the less accurate half of the members to spare, since a member that
    /// is merely wrong is unlike any other.
    Diverse(Diversity),
}

impl Selection {
    /// The name of every selection.
    pub const NAMES: &[&str] =
        &["accuracy", "greedy", "q-statistic", "disagreement", "double-fault", "kappa"];

    /// Every selection, in the order of [`NAMES`](Self::NAMES).
    pub const ALL: &[Self] = &[
        Self::Accuracy,
        Self::Greedy,
        Self::Diverse(Diversity::QStatistic),
        Self::Diverse(Diversity::Disagreement),
        Self::Diverse(Diversity::DoubleFault),
        Self::Diverse(Diversity::Kappa),
    ];

    /// The `count` members to keep, in the order chosen. A tie goes to the earlier member.
    pub fn select(self, reference: &Reference, count: usize) -> Result<Vec<usize>> {
        let members = reference.profiles().members();
        if !(1..=members).contains(&count) {
            return Err(Error::SelectionSize { count, members });
        }
        Ok(match self {
            Self::Accuracy => most_accurate(reference, count),
            Self::Greedy => Errors::of(reference)?.forward(count),
            Self::Diverse(diversity) => {
                let shortlist = most_accurate(reference, count + (members - count).div_ceil(2));
                most_diverse(reference, diversity, shortlist, count)?
            }
        })
    }
}

/// For each row, whether any member gets it right.
///
/// Its mean is the accuracy of a selector that reads the true label, and so bounds any selector that
/// takes one member's label.
pub fn oracle(reference: &Reference) -> Vec<bool> {
    let mut reachable = vec![false; reference.labels().len()];
    for member in 0..reference.profiles().members() {
        reachable.iter_mut().zip(reference.hits(member)).for_each(|(any, hit)| *any |= hit);
    }
    reachable
}

fn most_accurate(reference: &Reference, count: usize) -> Vec<usize> {
    let accuracies = reference.accuracies();
    let mut members = Vec::from_iter(0..accuracies.len());
    members.sort_by(|&a, &b| accuracies[b].total_cmp(&accuracies[a]));
    members.truncate(count);
    members
}

fn most_diverse(
    reference: &Reference,
    diversity: Diversity,
    shortlist: Vec<usize>,
    count: usize,
) -> Result<Vec<usize>> {
    let profiles = reference.profiles().select_members(&shortlist)?;
    let matrix = diversity.matrix(&Reference::new(&profiles, reference.labels())?)?;
    let sign = if diversity == Diversity::Disagreement { -1.0 } else { 1.0 };
    let mut likeness = vec![0.0_f64; shortlist.len()];
    let pick = |_| {
        let least_like = likeness.iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1));
        let position = least_like.map_or(0, |(position, _)| position);
        likeness.iter_mut().zip(matrix.row(position)).for_each(|(sum, add)| *sum += sign * add);
        likeness[position] = f64::INFINITY;
        shortlist[position]
    };
    Ok((0..count).map(pick).collect())
}

impl fmt::Display for Selection {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let position = Self::ALL.iter().position(|known| known == self);
        formatter.pad(Self::NAMES[position.unwrap_or_default()])
    }
}

impl FromStr for Selection {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let position = Self::NAMES.iter().position(|&known| known == name);
        let selection = position.map(|position| Self::ALL[position]);
        selection.ok_or_else(|| UnknownName::new("selection", name, Self::NAMES).into())
    }
}

impl TryFrom<String> for Selection {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl From<Selection> for String {
    fn from(selection: Selection) -> Self {
        selection.to_string()
    }
}

impl strum::VariantNames for Selection {
    const VARIANTS: &'static [&'static str] = Self::NAMES;
}
