//! One learner in a pool, with the rows and columns that it sees.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use decifuse_core::{check_count, nearest};
use decifuse_numeric::{Seed, pick};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::require;
use crate::fitted::RawInput;
use crate::robust::RobustScaler;
use crate::{Bagging, Error, Fitted, Learner, Size, Spec, TrainingSet, View};

/// A learner in a pool: one `[[member]]` table of a pool file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Entry {
    name: Option<String>,
    columns: Option<Vec<ColumnRef>>,
    max_rows: Option<usize>,
    bagging: Option<Bagging>,
    scaling: Option<Scaling>,
    /// Which bag this is, once separate bags have become entries of their own.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    bag: Option<usize>,
    /// The members that are left after narrowing.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    kept: Option<Vec<usize>>,
    #[serde(flatten)]
    source: Source,
}

/// A column that a member reads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a column's name, or a feature's index")]
pub enum ColumnRef {
    /// Every feature that came from the column of this name.
    Name(String),
    /// The feature at this index, counted from 0 after encoding.
    Index(usize),
}

/// How a table's columns become the features of a learner that needs dense ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scaling {
    /// Outliers are drawn in, missing cells are flagged, and only common categories get a feature.
    /// This is the default for built-in learners.
    Robust,
    /// The [dense view](View::Dense), as in the paper.
    Standard,
}

#[derive(Clone)]
enum Source {
    BuiltIn(Spec),
    Own(Arc<dyn Learner>),
}

impl From<Spec> for Entry {
    fn from(spec: Spec) -> Self {
        Self::of(Source::BuiltIn(spec))
    }
}

impl Entry {
    /// An entry for a learner of your own.
    pub fn own(learner: impl Learner + 'static) -> Self {
        Self::of(Source::Own(Arc::new(learner)))
    }

    fn of(source: Source) -> Self {
        Self {
            name: None,
            columns: None,
            max_rows: None,
            bagging: None,
            scaling: None,
            bag: None,
            kept: None,
            source,
        }
    }

    /// Names its member; where it has several, this goes before each one's own name.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Lets it see only these columns.
    #[must_use]
    pub fn on_columns(self, columns: impl IntoIterator<Item = ColumnRef>) -> Self {
        Self { columns: Some(columns.into_iter().collect()), ..self }
    }

    /// Fits it on a stratified sample of this many rows, where there are more.
    #[must_use]
    pub fn max_rows(self, rows: usize) -> Self {
        Self { max_rows: Some(rows), ..self }
    }

    /// Fits it many times, on random rows and columns.
    #[must_use]
    pub fn bagged(self, bagging: Bagging) -> Self {
        Self { bagging: Some(bagging), ..self }
    }

    /// Chooses how its dense features are made.
    #[must_use]
    pub fn scaled(self, scaling: Scaling) -> Self {
        Self { scaling: Some(scaling), ..self }
    }

    pub(super) fn members(&self) -> Vec<String> {
        let all = self.all_members();
        self.kept.as_ref().map_or_else(|| all.clone(), |kept| pick(&all, kept))
    }

    fn all_members(&self) -> Vec<String> {
        let members = self.source.learner().members();
        let suffix = self.bag.map_or_else(String::new, |bag| format!("-{}", bag + 1));
        let rename = |member: &String| match &self.name {
            Some(name) if members.len() == 1 => format!("{name}{suffix}"),
            Some(name) => format!("{name}-{member}{suffix}"),
            None if self.bagging.is_some() => format!("bagged-{member}{suffix}"),
            None => member.clone(),
        };
        members.iter().map(rename).collect()
    }

    /// Its first member's name, which narrowing does not change.
    fn title(&self) -> String {
        self.all_members().into_iter().next().unwrap_or_default()
    }

    /// An entry for each separate bag, or else this entry alone.
    pub(super) fn separated(&self) -> Vec<Self> {
        match &self.bagging {
            Some(bagging) if bagging.separate && bagging.check().is_ok() => {
                let one = Bagging { bags: 1, separate: false, ..*bagging };
                let entry = |bag| Self { bag: Some(bag), ..self.clone().bagged(one.clone()) };
                (0..bagging.bags).map(entry).collect()
            }
            _ => vec![self.clone()],
        }
    }

    pub(super) fn narrowed(self, members: &[usize]) -> Option<Self> {
        let kept = self.kept.as_ref().map_or_else(|| members.to_vec(), |kept| pick(kept, members));
        (!kept.is_empty()).then_some(Self { kept: Some(kept), ..self })
    }

    pub(super) fn check(&self, size: Size) -> Result<(), Error> {
        let mut rows = self.max_rows.unwrap_or(usize::MAX);
        require(rows > 0, "member", "max-rows", rows, "at least 1")?;
        let has_columns = self.columns.as_ref().is_none_or(|columns| !columns.is_empty());
        require(has_columns, "member", "columns", [(); 0], "at least one column")?;
        rows = rows.min(size.rows);
        if let Some(bagging) = &self.bagging {
            bagging.check()?;
            rows = (rows as f64 * bagging.row_share).ceil() as usize;
        }
        self.source.learner().check(Size { rows, ..size })?;
        if self.members().is_empty() { Err(Error::NoMembers) } else { Ok(()) }
    }

    /// The view that it takes its columns from.
    pub(super) fn view(&self) -> View {
        // A number in `columns` counts dense features.
        let is_numbered = self.columns.iter().flatten().any(|it| matches!(it, ColumnRef::Index(_)));
        match (self.scaling, &self.source) {
            (Some(Scaling::Robust), _) => View::Raw,
            (Some(Scaling::Standard), _) => View::Dense,
            (None, Source::BuiltIn(_)) if is_numbered => View::Dense,
            (None, Source::BuiltIn(_)) => View::Raw,
            (None, Source::Own(learner)) => learner.view(),
        }
    }

    /// Whether one fit on all the rows gives its held-out profiles too.
    pub(super) fn averages_folds(&self) -> bool {
        let is_whole =
            self.max_rows.is_none() && self.bagging.is_none() && self.view() == View::Raw;
        is_whole && matches!(&self.source, Source::BuiltIn(spec) if spec.averages_folds())
    }

    pub(super) fn needs_dense_features(&self) -> bool {
        self.source.learner().view() == View::Dense
    }

    pub(super) fn check_columns(&self, training: &TrainingSet) -> Result<(), Error> {
        self.features(&training.in_view(self.view())?).map(drop)
    }

    /// The features that it reads, unless it reads them all.
    fn features(&self, training: &TrainingSet) -> Result<Option<Vec<usize>>, Error> {
        let Some(columns) = &self.columns else { return Ok(None) };
        let names = training.column_names().unwrap_or_default();
        let mut features = BTreeSet::new();
        for column in columns {
            let is_meant = |feature: &usize| match column {
                ColumnRef::Name(name) => names.get(*feature) == Some(name),
                ColumnRef::Index(index) => feature == index,
            };
            let mut found = (0..training.columns()).filter(is_meant).peekable();
            if found.peek().is_none() {
                let (column, suggestion) = match column {
                    ColumnRef::Name(name) => (name.clone(), nearest(name, names).map(String::from)),
                    ColumnRef::Index(index) => (index.to_string(), None),
                };
                return Err(Error::UnknownColumn { member: self.title(), column, suggestion });
            }
            features.extend(found);
        }
        Ok(Some(features.into_iter().collect()))
    }

    /// `training` is in its [view](Self::view).
    pub(super) fn fit(&self, training: &TrainingSet, seed: Seed) -> Result<Fitted, Error> {
        let seed = seed.derive(self.title());
        let narrowed = self.kept.as_ref().and_then(|kept| self.source.learner().narrowed(kept));
        let learner = narrowed.as_deref().unwrap_or(self.source.learner());

        let (mut features, columns, is_raw) =
            (self.features(training)?, training.columns(), training.is_raw());
        let sample = self.max_rows.filter(|&rows| rows < training.rows());
        let sample = sample.map(|rows| training.sample(rows, seed.derive("sample")));
        let training = sample.as_ref().unwrap_or(training);
        let scaler = (is_raw && learner.view() == View::Dense).then(|| {
            RobustScaler::fit(training, &features.take().unwrap_or_else(|| (0..columns).collect()))
        });
        let projected = match &scaler {
            Some(scaler) => Some(
                training.with_features(scaler.apply(training.values(), columns), scaler.width()),
            ),
            None => features.as_ref().map(|features| training.select_columns(features)),
        };
        let training = projected.as_ref().unwrap_or(training);

        let mut fitted = match &self.bagging {
            Some(bagging) => bagging.fit(learner, training, seed)?,
            None => learner.fit(training, seed)?,
        };
        let members = learner.members().len();
        check_count("members in a fitted model", members, fitted.model.members())?;
        fitted.model.check(training.columns(), training.classes())?;
        if let (Some(kept), None) = (&self.kept, &narrowed) {
            fitted.narrow(kept);
        }
        fitted.model.raw = is_raw.then_some(RawInput { columns, scaler });
        Ok(match &features {
            Some(features) => fitted.reading(features),
            None => fitted,
        })
    }
}

impl Source {
    fn learner(&self) -> &dyn Learner {
        match self {
            Self::BuiltIn(spec) => spec.learner(),
            Self::Own(learner) => learner.as_ref(),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::BuiltIn(spec) => spec.fmt(formatter),
            Self::Own(learner) => learner.members().fmt(formatter),
        }
    }
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::BuiltIn(spec) => spec.serialize(serializer),
            Self::Own(learner) => {
                Err(serde::ser::Error::custom(Error::NotSavable(learner.members().join(", "))))
            }
        }
    }
}

impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Spec::deserialize(deserializer).map(Self::BuiltIn)
    }
}
