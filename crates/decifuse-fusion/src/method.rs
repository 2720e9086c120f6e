//! The list of methods, and how users write one.

use std::str::FromStr;

use decifuse_core::UnknownName;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Value, json};
use strum::{Display, EnumIter, IntoEnumIterator, IntoStaticStr, VariantNames};

use crate::combiners::{
    auto, bks, borda, dempster_shafer, median, naive_bayes, product, simple, single_best,
    templates, vote,
};
use crate::dynamic::{Competence, Selecting};
use crate::scorer::{Definition, Fixed};
use crate::{Dynamic, Error, Fit, Fuser, Greedy, Mcv, Reference, Result, Stacking, Weights};

/// Makes the enum, and the match that gives each variant's [`Definition`], from one list.
macro_rules! methods {
    ($($(#[$meta:meta])* $variant:ident $(($it:ident: $parameters:ty))? => $definition:expr,)*) => {
        /// A way to fuse, with its parameters.
        ///
        /// It parses from its name, which gives the default parameters. With serde it is either that
        /// name or a table such as `{ name = "mcv", reading = "per-class" }`.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[derive(Display, EnumIter, IntoStaticStr, VariantNames)]
        #[serde(remote = "Self", tag = "name", rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        #[non_exhaustive]
        pub enum Method {
            $($(#[$meta])* $variant $(($parameters))?,)*
        }

        impl Method {
            pub(crate) fn definition(&self) -> Box<dyn Definition + '_> {
                match self {
                    $(Self::$variant $(($it))? => Box::new($definition),)*
                }
            }
        }
    };
}

methods! {
    /// The mean of the supports.
    Sum => Fixed(simple::Sum),
    /// The product of the supports, which never underflows.
    Product => Fixed(product::Product),
    /// The least of the supports.
    Min => Fixed(simple::Min),
    /// The greatest of the supports.
    Max => Fixed(simple::Max),
    /// The median of the supports.
    Median => Fixed(median::Median),
    /// One vote for each member, shared among the classes that it ties.
    Vote => vote::Vote(None),
    /// A point for each class that a member ranks lower.
    Borda => Fixed(borda::Borda),
    /// A weighted mean of the supports. By default each weight is the member's accuracy.
    WeightedSum(it: Weights) => it.clone(),
    /// A weighted vote. By default each weight is the log-odds of its accuracy against chance.
    WeightedVote(it: Weights) => vote::Vote(Some(it)),
    /// Modification of confidence values: damps unsure supports and raises sure ones, then sums.
    Mcv(it: Mcv) => *it,
    /// Nearness to each class's mean profile.
    Templates => templates::Templates,
    /// Rogova's combination of the evidence from the same mean profiles.
    DempsterShafer => dempster_shafer::DempsterShafer,
    /// Bayes' rule on the members' confusion matrices.
    NaiveBayes => naive_bayes::NaiveBayes,
    /// Behaviour-knowledge space: the classes seen with this combination of labels.
    Bks => bks::Bks,
    /// A weighted mean, from forward selection with replacement on the Brier score.
    Greedy(it: Greedy) => *it,
    /// Multinomial logistic regression on the profile.
    Stacking(it: Stacking) => *it,
    /// Chooses among, or blends, a sum, greedy selection and a log pool, by cross-validation.
    #[default]
    Auto => auto::Auto,
    /// The most accurate member alone.
    SingleBest => single_best::SingleBest,
    /// The member most accurate on the sample's neighbours.
    Ola(it: Dynamic) => Selecting(Competence::Ola, *it),
    /// The member most accurate on the neighbours of the class that it predicts.
    Lca(it: Dynamic) => Selecting(Competence::Lca, *it),
    /// The members that are right on the longest run of nearest neighbours.
    KnoraE(it: Dynamic) => Selecting(Competence::KnoraE, *it),
    /// Every member, weighted by the neighbours that it gets right.
    KnoraU(it: Dynamic) => Selecting(Competence::KnoraU, *it),
    /// The members that beat chance on the neighbours.
    DesP(it: Dynamic) => Selecting(Competence::DesP, *it),
    /// The members that a second classifier expects to be right.
    MetaDes(it: Dynamic) => Selecting(Competence::MetaDes, *it),
    /// As `knora-u`, with neighbours found among profiles, so that it needs no features.
    Knop(it: Dynamic) => Selecting(Competence::Knop, *it),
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
        let definition = self.definition();
        definition.check()?;
        Fuser::check_counts(members, classes)?;
        let untrained = || Error::NeedsTraining { method: self.to_string() };
        let built = definition.fixed(members).ok_or_else(untrained)??;
        Fuser::new(self.name(), members, classes, built)
    }

    /// The keys that its table may have.
    pub fn keys(&self) -> Vec<String> {
        json!(self).as_object().into_iter().flat_map(|table| table.keys().cloned()).collect()
    }
}

impl Fit for Method {
    fn name(&self) -> &str {
        self.into()
    }

    fn fit(&self, reference: &Reference) -> Result<Fuser> {
        let (members, classes) = (reference.profiles().members(), reference.profiles().classes());
        let definition = self.definition();
        definition.check()?;
        let built = definition.fixed(members).unwrap_or_else(|| definition.fit(reference))?;
        Fuser::new(self.name(), members, classes, built)
    }

    fn needs_training(&self) -> bool {
        self.definition().fixed(1).is_none()
    }

    fn needs_features(&self) -> bool {
        self.definition().needs_features()
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = Self::iter().find(|method| method.name() == name);
        Ok(known.ok_or_else(|| UnknownName::new("combiner", name, Self::NAMES))?)
    }
}

impl Serialize for Method {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Method {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let table = match Value::deserialize(deserializer)? {
            Value::Object(table) => table,
            name => [("name".into(), name)].into_iter().collect(),
        };
        let nameless = || de::Error::custom("give a combiner's name, or a table with a `name`");
        let name = table.get("name").and_then(Value::as_str).ok_or_else(nameless)?;
        // serde would pass over a key that a method with no parameters does not have.
        let keys = name.parse::<Self>().map_err(de::Error::custom)?.keys();
        if let Some(key) = table.keys().find(|key| !keys.contains(key)) {
            return Err(de::Error::custom(UnknownName::new(
                &format!("`{name}` parameter"),
                key,
                &keys,
            )));
        }
        // JSON holds a NaN or an infinity as null, which only `weights` may be.
        if let Some((key, _)) =
            table.iter().find(|(key, value)| value.is_null() && *key != "weights")
        {
            return Err(de::Error::custom(format!("`{key}` must be finite")));
        }
        let method = Self::deserialize(Value::Object(table)).map_err(de::Error::custom)?;
        method.definition().check().map_err(de::Error::custom)?;
        Ok(method)
    }
}
