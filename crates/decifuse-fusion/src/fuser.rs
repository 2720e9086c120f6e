//! A method that is ready to fuse.

use std::sync::Arc;

use ndarray::{ArrayView1, Axis};
use serde::{Deserialize, Serialize};

use crate::batch::Visit;
use crate::custom::Custom;
use crate::kernel::{Block, Scratch, decide};
use crate::scorer::AnyRule;
use crate::{Batch, Combiner, Error, Firings, Profiles, Result, Selector};

/// The most members, and the most classes.
const LARGEST_COUNT: usize = 1 << 20;

/// A fitted method, or a fixed rule, for a set number of members and classes.
///
/// Large batches are shared among rayon's threads. A row's result is the same in any batch and with
/// any number of threads, and its label is always the first of its largest probabilities.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Parts", into = "Parts")]
pub struct Fuser(Parts);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Parts {
    name: String,
    members: usize,
    classes: usize,
    /// The members that the rule sees, in increasing order.
    used: Vec<usize>,
    rule: AnyRule,
}

impl Fuser {
    /// Writes each sample's probabilities, row after row.
    pub fn fuse<'a>(&self, batch: impl Into<Batch<'a>>, probabilities: &mut [f32]) -> Result<()> {
        let rule = self.0.rule.get();
        self.run(&batch.into(), self.0.classes, probabilities, &|block, out, _| {
            rule.score(block, out)?;
            decide::normalise(rule.link(), out, block.classes);
            Ok(())
        })
    }

    /// Writes each sample's class.
    pub fn labels<'a>(&self, batch: impl Into<Batch<'a>>, labels: &mut [usize]) -> Result<()> {
        self.run(&batch.into(), 1, labels, &|block, out, scores| {
            let scores = scores.take(block.rows * block.classes);
            self.0.rule.get().score(block, scores)?;
            decide::labels(scores, block.classes, out);
            Ok(())
        })
    }

    /// Writes the probabilities of one sample (see [`Profiles::one`]), and returns its class.
    ///
    /// No combiner allocates, for up to 1,024 members and classes. Dynamic selectors do.
    #[inline]
    pub fn fuse_one(
        &self,
        profile: &Profiles,
        features: Option<&[f32]>,
        probabilities: &mut [f32],
    ) -> Result<usize> {
        Error::unless_equal("places in the output", self.0.classes, probabilities.len())?;
        self.score_one(profile, features, probabilities)?;
        Ok(decide::one(self.0.rule.get().link(), probabilities))
    }

    /// The class of one sample, which takes less time than its probabilities.
    #[inline]
    pub fn label_one(&self, profile: &Profiles, features: Option<&[f32]>) -> Result<usize> {
        if self.0.classes == 2 {
            let mut scores = [0.0; 2];
            self.score_one(profile, features, &mut scores)?;
            return Ok(usize::from(scores[1] > scores[0]));
        }
        let (mut scores, mut label) = (Scratch::new(), [0]);
        scores.resize(self.0.classes, 0.0);
        self.score_one(profile, features, &mut scores)?;
        decide::labels(&scores, self.0.classes, &mut label);
        Ok(label[0])
    }

    /// Writes each sample's supports, which sum to one. They are its probabilities, except that
    /// `templates` gives its similarities, without the softmax that spreads them out.
    pub fn supports<'a>(&self, batch: impl Into<Batch<'a>>, supports: &mut [f32]) -> Result<()> {
        let AnyRule::Templates(templates) = &self.0.rule else { return self.fuse(batch, supports) };
        self.run(&batch.into(), self.0.classes, supports, &|block, out, _| {
            templates.similarities(block, out);
            decide::normalise(decide::Link::Share, out, block.classes);
            Ok(())
        })
    }

    /// The name of the method.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// For `auto`, the methods that it chose, each with its share of the result. Otherwise empty.
    pub fn choice(&self) -> Vec<(&'static str, f32)> {
        match &self.0.rule {
            AnyRule::Auto(auto) => auto.choice(),
            _ => Vec::new(),
        }
    }

    /// What the user should be told about the fit.
    pub fn notes(&self) -> Vec<String> {
        let stopped = matches!(&self.0.rule, AnyRule::Stacking(stacking) if !stacking.converged);
        let note = "`stacking` stopped at its iteration cap; a larger `penalty` converges sooner";
        stopped.then(|| note.into()).into_iter().collect()
    }

    /// The number of members in the profiles that it takes.
    pub fn members(&self) -> usize {
        self.0.members
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.0.classes
    }

    /// Whether batches must come with features.
    pub fn needs_features(&self) -> bool {
        match &self.0.rule {
            AnyRule::Dynamic(local) => local.needs_features(),
            AnyRule::Custom(custom) => custom.needs_features(),
            _ => false,
        }
    }

    /// How much each member counts. The weights sum to one, and unused members have none.
    pub fn weights(&self) -> Vec<f32> {
        let mut weights = vec![0.0; self.0.members];
        self.spread(&self.0.rule.get().weights(self.0.used.len()), &mut weights);
        weights
    }

    /// Writes how much each member counted for each sample, row after row. A row sums to one.
    pub fn row_weights<'a>(&self, batch: impl Into<Batch<'a>>, weights: &mut [f32]) -> Result<()> {
        self.run(&batch.into(), self.0.members, weights, &|block, out, used| {
            let used = used.take(block.rows * block.members());
            self.0.rule.get().row_weights(block, used)?;
            let rows = used.chunks_exact(block.members()).zip(out.chunks_exact_mut(self.0.members));
            rows.for_each(|(used, out)| self.spread(used, out));
            Ok(())
        })
    }

    /// The members that it reads, in increasing order. The others need never be evaluated.
    pub fn used_members(&self) -> &[usize] {
        &self.0.used
    }

    /// The same fuser, for profiles that hold only the [used members](Self::used_members).
    #[must_use]
    pub fn narrowed(self) -> Self {
        let members = self.0.used.len();
        Self(Parts { members, used: (0..members).collect(), ..self.0 })
    }

    /// The same fuser, for profiles of `members` members among which its own are those at
    /// `selected`, in increasing order. This is how a [`Selection`](crate::Selection) is applied.
    pub fn widened(self, selected: &[usize], members: usize) -> Result<Self> {
        Error::unless_equal("selected members", self.0.members, selected.len())?;
        Error::unless_below("member", selected, members)?;
        if !selected.is_sorted_by(|a, b| a < b) {
            return Err(Error::parameter("selected", "in increasing order", selected));
        }
        let Parts { name, classes, used, rule, .. } = self.0;
        let used = used.iter().map(|&member| selected[member]).collect();
        Self::new(&name, members, classes, Some(used), rule)
    }

    /// For `mcv`, how often each multiplier applies to these profiles. Otherwise `None`.
    pub fn firings(&self, profiles: &Profiles) -> Result<Option<Firings>> {
        self.check_shape(profiles.members(), profiles.classes())?;
        let AnyRule::Mcv(scheme) = &self.0.rule else { return Ok(None) };
        Ok(Some(scheme.firings(&Block::new(profiles, &self.0.used, 0..profiles.rows(), None))))
    }

    /// Fails if it holds a user's own code, which cannot be serialised.
    pub fn check_savable(&self) -> Result<()> {
        match self.0.rule {
            AnyRule::Custom(_) => Err(Error::NotSavable { method: self.0.name.clone() }),
            _ => Ok(()),
        }
    }

    /// Wraps your own combiner.
    pub fn from_combiner(
        name: &str,
        members: usize,
        classes: usize,
        combiner: impl Combiner + 'static,
    ) -> Result<Self> {
        let rule = Custom::combiner(name, Arc::new(combiner));
        Self::new(name, members, classes, None, AnyRule::Custom(rule))
    }

    /// Wraps your own selector.
    pub fn from_selector(
        name: &str,
        members: usize,
        classes: usize,
        selector: impl Selector + 'static,
    ) -> Result<Self> {
        let rule = Custom::selector(name, Arc::new(selector));
        Self::new(name, members, classes, None, AnyRule::Custom(rule))
    }

    /// The rule sees the `used` members, or all of them.
    pub(crate) fn new(
        name: &str,
        members: usize,
        classes: usize,
        used: Option<Vec<usize>>,
        rule: AnyRule,
    ) -> Result<Self> {
        Self::check_counts(members, classes)?;
        let used = used.unwrap_or_else(|| (0..members).collect());
        Ok(Self(Parts { name: name.into(), members, classes, used, rule }))
    }

    pub(crate) fn check_counts(members: usize, classes: usize) -> Result<()> {
        match (members, classes) {
            (0, _) => Err(Error::NoMembers),
            (_, 0 | 1) => Err(Error::TooFewClasses { classes }),
            (..=LARGEST_COUNT, ..=LARGEST_COUNT) => Ok(()),
            counts => Err(Error::parameter("(members, classes)", "at most 1,048,576 each", counts)),
        }
    }

    /// `width` is the number of places in `out` for each row.
    fn run<T: Send>(
        &self,
        batch: &Batch,
        width: usize,
        out: &mut [T],
        visit: &Visit<T>,
    ) -> Result<()> {
        self.check_shape(batch.members(), batch.classes())?;
        Error::unless_equal("places in the output", batch.rows() * width, out.len())?;
        batch.for_each_block(&self.0.used, self.0.rule.get().cost(self.0.classes), out, visit)
    }

    #[inline]
    fn score_one(
        &self,
        profile: &Profiles,
        features: Option<&[f32]>,
        scores: &mut [f32],
    ) -> Result<()> {
        self.check_shape(profile.members(), profile.classes())?;
        Error::unless_equal("row", 1, profile.rows())?;
        let features = features.map(|row| ArrayView1::from(row).insert_axis(Axis(0)));
        self.0.rule.get().score(&Block::new(profile, &self.0.used, 0..1, features), scores)
    }

    #[inline]
    fn check_shape(&self, members: usize, classes: usize) -> Result<()> {
        Error::unless_equal("members", self.0.members, members)?;
        Error::unless_equal("classes", self.0.classes, classes)
    }

    /// Writes the used members' shares of their weights among zeros for the others.
    fn spread(&self, weights: &[f32], out: &mut [f32]) {
        let total: f32 = weights.iter().sum();
        out.fill(0.0);
        for (&member, weight) in self.0.used.iter().zip(weights) {
            out[member] = if total > 0.0 { weight / total } else { 1.0 / weights.len() as f32 };
        }
    }
}

impl TryFrom<Parts> for Fuser {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self> {
        let Parts { members, classes, used, rule, .. } = &parts;
        let valid = Self::check_counts(*members, *classes).is_ok()
            && used.is_sorted_by(|a, b| a < b)
            && used.last().is_some_and(|last| last < members)
            && rule.get().is_valid(used.len(), *classes);
        if valid { Ok(Self(parts)) } else { Err(Error::Damaged) }
    }
}

impl From<Fuser> for Parts {
    fn from(fuser: Fuser) -> Self {
        fuser.0
    }
}
