//! What the user should know about work that succeeded.

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::{Deserialize, Serialize};

/// More notes of one kind than this are merged into one.
const MOST_ALIKE: usize = 3;
const MOST_SUBJECTS_SHOWN: usize = 8;

/// Something that the user should know. Each front end spells the option that it names in its own way.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Note {
    /// What sort of thing happened.
    pub kind: NoteKind,
    /// The file or data set that it happened in.
    pub source: Option<String>,
    /// The column, class or member that it is about.
    pub subject: Option<String>,
    text: String,
    /// An option, and a sentence with `{}` where its name goes.
    advice: Option<(String, String)>,
}

/// The sorts of [`Note`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NoteKind {
    /// How a file's table, header or sheet was found.
    Layout,
    /// Rows that are not used.
    RowsLeftOut,
    /// A column, an array or a file that is not used.
    LeftOut,
    /// Cells that do not suit their column's type, and are read as missing.
    StrayCells,
    /// A category or class that may be a misspelling or a missing value.
    DoubtfulName,
    /// A category that was not seen in training.
    UnseenCategory,
    /// Categories that are too rare for a feature of their own.
    RareCategories,
    /// A class with very few rows.
    RareClass,
    /// How rows, columns, classes or members were paired.
    Matching,
    /// A member that is never wrong, as a copy of the labels would be.
    Flawless,
    /// Rows that are there more than once, or that the model was fitted on.
    Copies,
    /// A class for which a guarantee could not be certified.
    Uncertified,
    /// Which rows a model was retuned on.
    Retuning,
    /// A class that is never the answer, or a model that does no better than a constant answer.
    Weakness,
    /// A solver that stopped at its cap, or another remark on one member's or combiner's fit.
    Fit,
    /// A setting that was changed to suit the size of the data.
    Sizing,
    /// Anything else, such as a kind that only a later release knows.
    #[serde(other)]
    Other,
}

impl Note {
    /// A note that says `text`.
    pub fn new(kind: NoteKind, text: impl Into<String>) -> Self {
        Self { kind, source: None, subject: None, text: text.into(), advice: None }
    }

    /// Sets the [`subject`](Self::subject), which the text should name too.
    #[must_use]
    pub fn about(self, subject: &str) -> Self {
        Self { subject: Some(subject.into()), ..self }
    }

    /// Sets the [`source`](Self::source), unless it has one.
    #[must_use]
    pub fn within(self, source: &str) -> Self {
        Self { source: self.source.or_else(|| Some(source.into())), ..self }
    }

    /// Adds a sentence of advice, with `{}` where the name of `option` goes.
    #[must_use]
    pub fn advise(self, option: &str, sentence: &str) -> Self {
        Self { advice: Some((option.into(), sentence.into())), ..self }
    }

    /// The note as one line, with its option as `spell` writes it.
    pub fn spelt(&self, spell: impl Fn(&str) -> String) -> String {
        let source = self.source.iter().map(|source| format!("{source}: "));
        let advice = self
            .advice
            .iter()
            .map(|(option, sentence)| format!("; {}", sentence.replacen("{}", &spell(option), 1)));
        source.chain([self.text.clone()]).chain(advice).collect()
    }

    /// Each note once, in order. Many of one kind and source become one that lists their subjects.
    pub fn merged<'a>(notes: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        let (mut seen, mut subjects) = (HashSet::new(), HashMap::<_, Vec<&str>>::new());
        let mut notes: Vec<&Self> = notes.into_iter().filter(|&note| seen.insert(note)).collect();
        let group = |note: &'a Self| note.subject.as_ref().map(|_| (note.kind, &note.source));
        for note in &notes {
            subjects.entry(group(note)).or_default().extend(note.subject.as_deref());
        }
        subjects.retain(|_, subjects| subjects.len() > MOST_ALIKE);
        let mut started = HashSet::new();
        notes.retain(|note| !subjects.contains_key(&group(note)) || started.insert(group(note)));
        let merge = |note: &'a Self| {
            let Some([_, others @ ..]) = subjects.get(&group(note)).map(Vec::as_slice) else {
                return note.clone();
            };
            let shown = others[..others.len().min(MOST_SUBJECTS_SHOWN)].join(", ");
            let end = if others.len() > MOST_SUBJECTS_SHOWN { ", …" } else { "" };
            let text = format!("{} (likewise {} more: {shown}{end})", note.text, others.len());
            Self { text, subject: None, ..note.clone() }
        };
        notes.into_iter().map(merge).collect()
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelt(|option| format!("the option `{option}`")))
    }
}
