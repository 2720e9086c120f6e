use decifuse_numeric::argmax;
use serde::{Deserialize, Serialize};

/// A fitted [`Rule`](crate::Rule). The default accepts every decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gate {
    /// Accepts a confidence of at least this.
    Threshold(f32),
    /// Accepts a confidence of at least the decided class's threshold.
    ClassThresholds(Vec<f32>),
    /// A row's set holds each class whose probability is at least its cut, and the row is accepted
    /// when the set is the decided class alone.
    Sets(Vec<f32>),
}

/// The most probable class, and whether to stand by it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision {
    /// The class with the largest probability; a tie goes to the first.
    pub class: usize,
    /// That class's probability.
    pub confidence: f32,
    /// Whether the rule accepts the decision.
    pub accepted: bool,
}

impl Gate {
    /// Decides on one row of calibrated probabilities.
    #[inline]
    pub fn decide(&self, probabilities: &[f32]) -> Decision {
        let class = argmax(probabilities);
        let confidence = probabilities.get(class).copied().unwrap_or(f32::NAN);
        let accepted = match self {
            Self::Threshold(threshold) => confidence >= *threshold,
            Self::ClassThresholds(thresholds) => {
                thresholds.get(class).is_some_and(|&least| confidence >= least)
            }
            Self::Sets(_) => self.set(probabilities).eq([class]),
        };
        Decision { class, confidence, accepted }
    }

    /// Whether this gate makes prediction sets.
    pub fn has_sets(&self) -> bool {
        matches!(self, Self::Sets(_))
    }

    /// The classes in a row's prediction set, in class order. Other gates give none.
    #[inline]
    pub fn set<'a>(&'a self, probabilities: &'a [f32]) -> impl Iterator<Item = usize> + 'a {
        let cuts = if let Self::Sets(cuts) = self { &cuts[..] } else { &[] };
        let pairs = probabilities.iter().zip(cuts).enumerate();
        pairs.filter_map(|(class, (probability, cut))| (probability >= cut).then_some(class))
    }
}

impl Default for Gate {
    fn default() -> Self {
        Self::Threshold(0.0)
    }
}

impl Decision {
    /// The class, or `None` where it was rejected.
    pub fn answer(self) -> Option<usize> {
        self.accepted.then_some(self.class)
    }
}
