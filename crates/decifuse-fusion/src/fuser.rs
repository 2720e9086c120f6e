//! A method that is ready to fuse.

use std::sync::Arc;

use decifuse_core::{Note, check_count};
use decifuse_numeric::pick;
use ndarray::{ArrayView1, Axis};

use crate::batch::Visit;
use crate::custom::Custom;
use crate::kernel::{Block, Scratch, decide};
use crate::scorer::{Built, Scorer};
use crate::{Batch, Combiner, Error, Firings, Profiles, Result, Selector};

/// The most members, and the most classes.
const LARGEST_COUNT: usize = 1 << 20;

/// A fitted method, or a fixed rule, for a set number of members and classes.
///
/// Large batches are shared among rayon's threads. A row's result is the same in any batch and with
/// any number of threads, and its label is always the first of its largest probabilities.
#[derive(Clone, Debug)]
pub struct Fuser {
    name: String,
    members: usize,
    classes: usize,
    /// The members that the scorer sees, in increasing order.
    used: Vec<usize>,
    pub(crate) scorer: Arc<dyn Scorer>,
    /// Whether the scorer is the user's own code.
    is_custom: bool,
}

impl Fuser {
    /// Writes each sample's probabilities, row after row.
    pub fn fuse<'a>(&self, batch: impl Into<Batch<'a>>, probabilities: &mut [f32]) -> Result<()> {
        self.run(&batch.into(), self.classes, probabilities, &|block, out, _| {
            self.scorer.score(block, out)?;
            decide::normalise(self.scorer.link(), out, block.classes);
            Ok(())
        })
    }

    /// Writes each sample's class.
    pub fn labels<'a>(&self, batch: impl Into<Batch<'a>>, labels: &mut [usize]) -> Result<()> {
        self.run(&batch.into(), 1, labels, &|block, out, scores| {
            let scores = scores.take(block.rows * block.classes);
            self.scorer.score(block, scores)?;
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
        check_count("places in the output", self.classes, probabilities.len())?;
        self.score_one(profile, features, probabilities)?;
        Ok(decide::one(self.scorer.link(), probabilities))
    }

    /// The class of one sample, which takes less time than its probabilities.
    #[inline]
    pub fn label_one(&self, profile: &Profiles, features: Option<&[f32]>) -> Result<usize> {
        if self.classes == 2 {
            let mut scores = [0.0; 2];
            self.score_one(profile, features, &mut scores)?;
            return Ok(usize::from(scores[1] > scores[0]));
        }
        let (mut scores, mut label) = (Scratch::new(), [0]);
        scores.resize(self.classes, 0.0);
        self.score_one(profile, features, &mut scores)?;
        decide::labels(&scores, self.classes, &mut label);
        Ok(label[0])
    }

    /// Writes each sample's supports, which sum to one. They are its probabilities, except that
    /// `templates` gives its similarities, without the softmax that spreads them out.
    pub fn supports<'a>(&self, batch: impl Into<Batch<'a>>, supports: &mut [f32]) -> Result<()> {
        self.run(&batch.into(), self.classes, supports, &|block, out, _| {
            let mut link = decide::Link::Share;
            if !self.scorer.plain_supports(block, out) {
                self.scorer.score(block, out)?;
                link = self.scorer.link();
            }
            decide::normalise(link, out, block.classes);
            Ok(())
        })
    }

    /// The name of the method.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// For `auto`, the methods that it chose, each with its share of the result. Otherwise empty.
    pub fn choice(&self) -> Vec<(&'static str, f32)> {
        self.scorer.choice()
    }

    /// What the user should be told about the fit.
    pub fn notes(&self) -> Vec<Note> {
        self.scorer.note().into_iter().collect()
    }

    /// The number of members in the profiles that it takes.
    pub fn members(&self) -> usize {
        self.members
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// Whether batches must come with features.
    pub fn needs_features(&self) -> bool {
        self.scorer.needs_features()
    }

    /// How much each member counts. The weights sum to one, and unused members have none.
    pub fn weights(&self) -> Vec<f32> {
        let mut weights = vec![0.0; self.members];
        self.spread(&self.scorer.weights(self.used.len()), &mut weights);
        weights
    }

    /// Writes how much each member counted for each sample, row after row. A row sums to one.
    pub fn row_weights<'a>(&self, batch: impl Into<Batch<'a>>, weights: &mut [f32]) -> Result<()> {
        self.run(&batch.into(), self.members, weights, &|block, out, used| {
            let used = used.take(block.rows * block.members());
            self.scorer.row_weights(block, used)?;
            let rows = used.chunks_exact(block.members()).zip(out.chunks_exact_mut(self.members));
            rows.for_each(|(used, out)| self.spread(used, out));
            Ok(())
        })
    }

    /// The members that it reads, in increasing order. The others need never be evaluated.
    pub fn used_members(&self) -> &[usize] {
        &self.used
    }

    /// The same fuser, for profiles that hold only the [used members](Self::used_members).
    #[must_use]
    pub fn narrowed(self) -> Self {
        let members = self.used.len();
        Self { members, used: (0..members).collect(), ..self }
    }

    /// The same fuser, for profiles of `members` members among which its own are those at
    /// `selected`, in increasing order. This is how a [`Selection`](crate::Selection) is applied.
    pub fn widened(self, selected: &[usize], members: usize) -> Result<Self> {
        check_count("selected members", self.members, selected.len())?;
        Error::unless_below("member", selected, members)?;
        if !selected.is_sorted_by(|a, b| a < b) {
            return Err(Error::parameter("selected", "in increasing order", selected));
        }
        Self::check_counts(members, self.classes)?;
        Ok(Self { members, used: pick(selected, &self.used), ..self })
    }

    /// For `mcv`, how often each multiplier applies to these profiles. Otherwise `None`.
    pub fn firings(&self, profiles: &Profiles) -> Result<Option<Firings>> {
        self.check_shape(profiles.members(), profiles.classes())?;
        Ok(self.scorer.firings(&Block::new(profiles, &self.used, 0..profiles.rows(), None)))
    }

    /// Fails if it holds a user's own code, which cannot be serialised.
    pub fn check_savable(&self) -> Result<()> {
        if self.is_custom { Err(Error::NotSavable { method: self.name.clone() }) } else { Ok(()) }
    }

    /// Wraps your own combiner.
    pub fn from_combiner(
        name: &str,
        members: usize,
        classes: usize,
        combiner: impl Combiner + 'static,
    ) -> Result<Self> {
        let built = Built::all(Custom::combiner(name, Arc::new(combiner)));
        Ok(Self { is_custom: true, ..Self::new(name, members, classes, built)? })
    }

    /// Wraps your own selector.
    pub fn from_selector(
        name: &str,
        members: usize,
        classes: usize,
        selector: impl Selector + 'static,
    ) -> Result<Self> {
        let built = Built::all(Custom::selector(name, Arc::new(selector)));
        Ok(Self { is_custom: true, ..Self::new(name, members, classes, built)? })
    }

    pub(crate) fn new(name: &str, members: usize, classes: usize, built: Built) -> Result<Self> {
        Self::check_counts(members, classes)?;
        let used = built.used.unwrap_or_else(|| (0..members).collect());
        Ok(Self {
            name: name.into(),
            members,
            classes,
            used,
            scorer: built.scorer,
            is_custom: false,
        })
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
        check_count("places in the output", batch.rows() * width, out.len())?;
        batch.for_each_block(&self.used, self.scorer.cost(self.classes), out, visit)
    }

    #[inline]
    fn score_one(
        &self,
        profile: &Profiles,
        features: Option<&[f32]>,
        scores: &mut [f32],
    ) -> Result<()> {
        self.check_shape(profile.members(), profile.classes())?;
        check_count("row", 1, profile.rows())?;
        let features = features.map(|row| ArrayView1::from(row).insert_axis(Axis(0)));
        self.scorer.score(&Block::new(profile, &self.used, 0..1, features), scores)
    }

    #[inline]
    fn check_shape(&self, members: usize, classes: usize) -> Result<()> {
        check_count("members", self.members, members)?;
        Ok(check_count("classes", self.classes, classes)?)
    }

    /// Writes the used members' shares of their weights among zeros for the others.
    fn spread(&self, weights: &[f32], out: &mut [f32]) {
        let total: f32 = weights.iter().sum();
        out.fill(0.0);
        for (&member, weight) in self.used.iter().zip(weights) {
            out[member] = if total > 0.0 { weight / total } else { 1.0 / weights.len() as f32 };
        }
    }
}
