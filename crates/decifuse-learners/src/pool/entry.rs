//! One learner in a pool, with the rows and columns that it sees.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use decifuse_core::{check_count, nearest};
use decifuse_numeric::{Seed, pick};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::require;
use crate::{Bagging, Error, Fitted, Learner, Size, Spec, TrainingSet, View};

/// A learner in a pool: one `[[member]]` table of a pool file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Entry {
    name: Option<String>,
    columns: Option<Vec<ColumnRef>>,
    max_rows: Option<usize>,
    bagging: Option<Bagging>,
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

    pub(super) fn view(&self) -> View {
        self.source.learner().view()
    }

    pub(super) fn check_columns(&self, training: &TrainingSet) -> Result<(), Error> {
        self.features(training.raw(self.view()).as_ref().unwrap_or(training)).map(drop)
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

    pub(super) fn fit(&self, training: &TrainingSet, seed: Seed) -> Result<Fitted, Error> {
        let seed = seed.derive(self.title());
        let narrowed = self.kept.as_ref().and_then(|kept| self.source.learner().narrowed(kept));
        let learner = narrowed.as_deref().unwrap_or(self.source.learner());

        let raw = training.raw(self.view());
        let training = raw.as_ref().unwrap_or(training);
        let features = self.features(training)?;
        let sample = self.max_rows.filter(|&rows| rows < training.rows());
        let sample = sample.map(|rows| training.sample(rows, seed.derive("sample")));
        let training = sample.as_ref().unwrap_or(training);
        let projected = features.as_ref().map(|features| training.select_columns(features));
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
        fitted.model.raw_columns = raw.as_ref().map(TrainingSet::columns);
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
