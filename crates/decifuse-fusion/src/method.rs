//! The catalogue of methods, and how each becomes a [`Fuser`].

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, IntoEnumIterator, IntoStaticStr, VariantNames};

use crate::combiners::auto::Auto;
use crate::combiners::bks::Bks;
use crate::combiners::borda::Borda;
use crate::combiners::dempster_shafer::DempsterShafer;
use crate::combiners::greedy::Errors;
use crate::combiners::median::Median;
use crate::combiners::naive_bayes::NaiveBayes;
use crate::combiners::product::Product;
use crate::combiners::simple::{Max, Min, Sum, WeightedSum};
use crate::combiners::stacking::Stacking;
use crate::combiners::templates::Templates;
use crate::combiners::vote::{self, Vote};
use crate::combiners::{keep_weighted, table_size};
use crate::dynamic::{Competence, Local};
use crate::scorer::AnyRule;
use crate::settings::{NameOrTable, Settings};
use crate::{Dynamic, Error, Fuser, Mcv, Reference, Result, Selection};

/// A way to fuse, with its parameters.
///
/// It parses from its name, which gives the default parameters. With serde it is either that name
/// or a table such as `{ name = "mcv", reading = "per-class" }`.
#[derive(
    Clone,
    Debug,
    Default,
    PartialEq,
    Display,
    EnumIter,
    IntoStaticStr,
    VariantNames,
    Serialize,
    Deserialize,
)]
#[serde(try_from = "NameOrTable", into = "Settings")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// The mean of the supports.
    Sum,
    /// The product of the supports, which never underflows.
    Product,
    /// The least of the supports.
    Min,
    /// The greatest of the supports.
    Max,
    /// The median of the supports.
    Median,
    /// One vote for each member, shared among the classes that it ties.
    Vote,
    /// A point for each class that a member ranks lower.
    Borda,
    /// A weighted mean of the supports.
    WeightedSum {
        /// One for each member. If `None`, each member's accuracy.
        weights: Option<Vec<f32>>,
    },
    /// A weighted vote.
    WeightedVote {
        /// One for each member. If `None`, the log-odds of its accuracy against chance.
        weights: Option<Vec<f32>>,
    },
    /// Modification of confidence values: damps unsure supports and raises sure ones, then sums.
    Mcv(Mcv),
    /// Nearness to each class's mean profile.
    Templates,
    /// Rogova's combination of the evidence from the same mean profiles.
    DempsterShafer,
    /// Bayes' rule on the members' confusion matrices.
    NaiveBayes,
    /// Behaviour-knowledge space: the classes seen with this combination of labels.
    Bks,
    /// A weighted mean, from forward selection with replacement on the Brier score.
    Greedy {
        /// The most picks, 100 if `None`.
        rounds: Option<usize>,
    },
    /// Multinomial logistic regression on the profile.
    Stacking {
        /// The weight of half the squared coefficients beside the summed log loss, 1 if `None`.
        penalty: Option<f32>,
    },
    /// Chooses among, or blends, a sum, greedy selection and stacking, by cross-validation.
    #[default]
    Auto,
    /// The most accurate member alone.
    SingleBest,
    /// The member most accurate on the sample's neighbours.
    Ola(Dynamic),
    /// The member most accurate on the neighbours of the class that it predicts.
    Lca(Dynamic),
    /// The members that are right on the longest run of nearest neighbours.
    KnoraE(Dynamic),
    /// Every member, weighted by the neighbours that it gets right.
    KnoraU(Dynamic),
    /// The members that beat chance on the neighbours.
    DesP(Dynamic),
    /// The members that a second classifier expects to be right.
    MetaDes(Dynamic),
    /// As `knora-u`, with neighbours found among profiles, so that it needs no features.
    Knop(Dynamic),
}

/// Whatever gives a [`Fuser`] from labelled profiles: a [`Method`], or your own.
///
/// ```
/// use decifuse_fusion::{Combiner, Error, Fit, Fuser, Profiles, Reference};
///
/// struct SumOfSquares;
///
/// impl Combiner for SumOfSquares {
///     fn combine(&self, profiles: &Profiles, supports: &mut [f32]) {
///         for member in 0..profiles.members() {
///             supports.iter_mut().zip(profiles.member(member)).for_each(|(sum, p)| *sum += p * p);
///         }
///     }
/// }
///
/// impl Fit for SumOfSquares {
///     fn name(&self) -> &str {
///         "sum-of-squares"
///     }
///
///     fn fit(&self, reference: &Reference) -> Result<Fuser, Error> {
///         let profiles = reference.profiles();
///         Fuser::from_combiner(self.name(), profiles.members(), profiles.classes(), Self)
///     }
/// }
/// ```
pub trait Fit: Send + Sync {
    /// What reports and errors call it.
    fn name(&self) -> &str;

    /// Learns from the reference rows.
    fn fit(&self, reference: &Reference) -> Result<Fuser>;

    /// Whether its result depends on the reference rows.
    fn needs_training(&self) -> bool {
        true
    }

    /// Whether it needs the samples' features, both to fit and to fuse.
    fn needs_features(&self) -> bool {
        false
    }
}

impl Method {
    /// The name of every method.
    pub const NAMES: &[&str] = Self::VARIANTS;

    /// Every method, with its default parameters.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::iter()
    }

    /// The fuser of a method that needs no training.
    pub fn fixed(&self, members: usize, classes: usize) -> Result<Fuser> {
        self.check()?;
        Fuser::check_counts(members, classes)?;
        let rule = match self {
            Self::Sum => AnyRule::Sum(Sum),
            Self::Product => AnyRule::Product(Product),
            Self::Min => AnyRule::Min(Min),
            Self::Max => AnyRule::Max(Max),
            Self::Median => AnyRule::Median(Median),
            Self::Vote => AnyRule::Vote(Vote(vec![1.0; members])),
            Self::Borda => AnyRule::Borda(Borda),
            Self::WeightedSum { weights: Some(weights) }
            | Self::WeightedVote { weights: Some(weights) } => {
                Error::unless_equal("weights (one for each member)", members, weights.len())?;
                return self
                    .weighted(weights.iter().map(|&weight| weight.into()).collect(), classes);
            }
            _ => return Err(Error::NeedsTraining { method: self.to_string() }),
        };
        Fuser::new(self.name(), members, classes, None, rule)
    }

    /// Fails if a parameter is out of range.
    pub(crate) fn check(&self) -> Result<()> {
        let is_weight = |weight: &f32| (0.0..=f32::MAX).contains(weight);
        match self {
            Self::WeightedSum { weights: Some(weights) }
            | Self::WeightedVote { weights: Some(weights) }
                if !weights.iter().all(is_weight) || weights.iter().all(|&w| w == 0.0) =>
            {
                Err(Error::parameter("weights", "finite, not negative and not all zero", weights))
            }
            Self::Greedy { rounds: Some(rounds) } if !(1..=100_000).contains(rounds) => {
                Err(Error::parameter("rounds", "from 1 to 100,000", rounds))
            }
            Self::Stacking { penalty: Some(penalty) } if !(1e-6..=1e9).contains(penalty) => {
                Err(Error::parameter("penalty", "from 1e-6 to 1e9", penalty))
            }
            Self::Mcv(mcv) => mcv.check(),
            _ => self.dynamic().map_or(Ok(()), |(_, dynamic)| dynamic.check()),
        }
    }

    fn dynamic(&self) -> Option<(Competence, Dynamic)> {
        match *self {
            Self::Ola(dynamic) => Some((Competence::Ola, dynamic)),
            Self::Lca(dynamic) => Some((Competence::Lca, dynamic)),
            Self::KnoraE(dynamic) => Some((Competence::KnoraE, dynamic)),
            Self::KnoraU(dynamic) => Some((Competence::KnoraU, dynamic)),
            Self::DesP(dynamic) => Some((Competence::DesP, dynamic)),
            Self::MetaDes(dynamic) => Some((Competence::MetaDes, dynamic)),
            Self::Knop(dynamic) => Some((Competence::Knop, dynamic)),
            _ => None,
        }
    }

    /// A weighted vote if that is the method, else a weighted sum.
    fn weighted(&self, weights: Vec<f64>, classes: usize) -> Result<Fuser> {
        let (used, kept) = keep_weighted(&weights);
        let rule = match self {
            Self::WeightedVote { .. } => AnyRule::Vote(Vote(kept)),
            _ => AnyRule::WeightedSum(WeightedSum(kept)),
        };
        Fuser::new(self.name(), weights.len(), classes, Some(used), rule)
    }
}

impl Fit for Method {
    fn name(&self) -> &str {
        self.into()
    }

    fn fit(&self, reference: &Reference) -> Result<Fuser> {
        self.check()?;
        let (members, classes) = (reference.profiles().members(), reference.profiles().classes());
        if let Self::Templates | Self::DempsterShafer | Self::NaiveBayes | Self::Stacking { .. } =
            self
        {
            table_size(self.name(), &[members, classes, classes])?;
        }
        let (used, rule) = match self {
            Self::WeightedSum { weights: None } => {
                return self.weighted(reference.accuracies(), classes);
            }
            Self::WeightedVote { weights: None } => {
                return self.weighted(vote::log_odds(reference), classes);
            }
            Self::Greedy { rounds } => {
                return self
                    .weighted(Errors::of(reference)?.greedy(rounds.unwrap_or(100)), classes);
            }
            Self::Mcv(mcv) => (None, AnyRule::Mcv(mcv.fit(reference))),
            Self::Templates => (None, AnyRule::Templates(Templates::fit(reference)?)),
            Self::DempsterShafer => (None, AnyRule::DempsterShafer(DempsterShafer::fit(reference))),
            Self::NaiveBayes => (None, AnyRule::NaiveBayes(NaiveBayes::fit(reference))),
            Self::Bks => (None, AnyRule::Bks(Bks::fit(reference))),
            Self::Stacking { penalty } => {
                (None, AnyRule::Stacking(Stacking::fit(reference, penalty.unwrap_or(1.0))?))
            }
            Self::Auto => {
                let (used, auto) = Auto::fit(reference)?;
                (Some(used), AnyRule::Auto(auto))
            }
            Self::SingleBest => {
                (Some(Selection::Accuracy.select(reference, 1)?), AnyRule::Sum(Sum))
            }
            _ => match self.dynamic() {
                Some((competence, dynamic)) => {
                    (None, AnyRule::Dynamic(Local::fit(competence, dynamic, reference)?.into()))
                }
                None => return self.fixed(members, classes),
            },
        };
        Fuser::new(self.name(), members, classes, used, rule)
    }

    fn needs_training(&self) -> bool {
        match self {
            Self::Sum | Self::Product | Self::Min | Self::Max | Self::Median => false,
            Self::Vote | Self::Borda => false,
            Self::WeightedSum { weights } | Self::WeightedVote { weights } => weights.is_none(),
            _ => true,
        }
    }

    fn needs_features(&self) -> bool {
        self.dynamic().is_some_and(|(competence, _)| competence.needs_features())
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = Self::NAMES.iter().position(|&known| known == name);
        let method = known.and_then(|position| Self::iter().nth(position));
        method.ok_or_else(|| Error::unknown_name("combiner", name, Self::NAMES))
    }
}
