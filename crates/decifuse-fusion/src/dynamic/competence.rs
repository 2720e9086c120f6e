//! How each selector turns the members' record on the neighbours into weights.

use decifuse_numeric::argmax;
use strum::Display;

use super::region::Region;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Competence {
    /// Overall local accuracy: Woods, Kegelmeyer and Bowyer, IEEE TPAMI 19(4), 1997.
    Ola,
    /// Local class accuracy, from the same paper.
    Lca,
    /// KNORA-Eliminate: Ko, Sabourin and Britto, Pattern Recognition 41(5), 2008.
    KnoraE,
    /// KNORA-Union, from the same paper.
    KnoraU,
    /// Woloszynski, Kurzynski, Podsiadlo and Stachowiak, Information Fusion 13(3), 2012.
    DesP,
    /// Selects through its own fitted classifier, in `meta`.
    MetaDes,
    /// Cavalin, Sabourin and Suen, Neural Computing and Applications 22, 2013.
    Knop,
}

impl Competence {
    pub fn needs_features(self) -> bool {
        self != Self::Knop
    }

    /// Writes each member's weight, given the class that each decides on.
    pub(super) fn select(
        self,
        region: &Region,
        decision: impl Fn(usize) -> usize,
        weights: &mut [f32],
    ) {
        match self {
            Self::KnoraU | Self::Knop | Self::MetaDes => region.count_hits(weights),
            Self::Ola => {
                region.count_hits(weights);
                keep_best(weights);
            }
            Self::Lca => {
                for (member, weight) in weights.iter_mut().enumerate() {
                    *weight = class_accuracy(region, member, decision(member));
                }
                keep_best(weights);
            }
            Self::KnoraE => keep_longest_runs(region, weights),
            Self::DesP => {
                region.count_hits(weights);
                let chance = region.neighbours.len() as f32 / region.classes as f32;
                weights.iter_mut().for_each(|weight| *weight = f32::from(*weight > chance));
            }
        }
    }
}

fn keep_best(weights: &mut [f32]) {
    let best = argmax(weights);
    weights.fill(0.0);
    weights[best] = 1.0;
}

/// The member's accuracy on the neighbours of this class; zero if there are none.
fn class_accuracy(region: &Region, member: usize, class: usize) -> f32 {
    let (mut right, mut rows) = (0, 0);
    for &row in region.neighbours {
        let counts = u32::from(region.labels[row] == class);
        right += counts & u32::from(region.hits(row)[member]);
        rows += counts;
    }
    right as f32 / rows.max(1) as f32
}

/// Drops the members that get each next neighbour wrong, until that would leave none.
fn keep_longest_runs(region: &Region, weights: &mut [f32]) {
    weights.fill(1.0);
    for hits in region.neighbours.iter().map(|&row| region.hits(row)) {
        if !weights
            .iter()
            .zip(hits)
            .fold(false, |any, (&kept, &hit)| any | (kept > 0.0) & (hit > 0))
        {
            break;
        }
        weights.iter_mut().zip(hits).for_each(|(kept, &hit)| *kept *= f32::from(hit));
    }
}
