//! Column names: finding one however it is typed, and telling what it is for.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::{is_one_of, listed};
use crate::ErrorKind;

/// Finds names exactly, or else without regard to case, spaces and underscores.
pub(crate) struct Finder<'a> {
    exact: HashMap<&'a str, usize>,
    /// `None` where two names fold alike.
    folded: HashMap<String, Option<usize>>,
}

impl<'a> Finder<'a> {
    pub fn new(names: &'a [impl AsRef<str>]) -> Self {
        let mut finder = Self { exact: HashMap::new(), folded: HashMap::new() };
        for (index, name) in names.iter().map(AsRef::as_ref).enumerate() {
            finder.exact.entry(name).or_insert(index);
            finder
                .folded
                .entry(fold(name))
                .and_modify(|found| *found = None)
                .or_insert(Some(index));
        }
        finder
    }

    pub fn exactly(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied()
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.exactly(name).or_else(|| *self.folded.get(&fold(name))?)
    }
}

/// `name` in lower case, without spaces, underscores, or hyphens and dots between letters.
pub(crate) fn fold(name: &str) -> String {
    let mut folded = String::new();
    for c in name.nfkc().flat_map(char::to_lowercase) {
        let joins = matches!(c, '-' | '.') && folded.ends_with(char::is_alphabetic);
        if !(joins || c == '_' || c.is_whitespace()) {
            folded.push(c);
        }
    }
    folded
}

/// Whether `name`, however it is typed, is one of these folded `names`.
pub(crate) fn is_called(name: &str, names: &[&str]) -> bool {
    names.contains(&fold(name).as_str())
}

/// The columns that `option` gives, by name or by position.
pub(crate) fn resolve<'a>(
    names: &[String],
    option: &'static str,
    given: impl IntoIterator<Item = &'a String>,
) -> Result<Vec<usize>, ErrorKind> {
    let mut finder = None;
    let resolve = |name: &String| {
        let position = || name.parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < names.len());
        let found = finder.get_or_insert_with(|| Finder::new(names)).find(name).or_else(position);
        found.ok_or_else(|| ErrorKind::UnknownColumn {
            option,
            name: name.clone(),
            hint: hint(names, name),
        })
    };
    given.into_iter().map(resolve).collect()
}

/// The nearest of `names` to one that was not found, or else a list of them.
pub(crate) fn hint(names: &[String], wanted: &str) -> String {
    match decifuse_core::nearest(wanted, names) {
        Some(name) => format!("the nearest name is {name:?}"),
        None => format!("the columns are {}", listed(names)),
    }
}

/// What a column with no name is called.
pub(crate) fn by_position(index: usize) -> String {
    format!("column {}", index + 1)
}

/// Names the blank ones by position, and numbers the repeats as pandas does.
pub(crate) fn distinct(names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let (mut taken, mut repeats) = (HashSet::new(), HashMap::new());
    let rename = |(index, name): (usize, &str)| {
        let base = if name.is_empty() { by_position(index) } else { name.to_owned() };
        let mut name = base.clone();
        while !taken.insert(name.clone()) {
            let count = repeats.entry(base.clone()).or_insert(0);
            *count += 1;
            name = format!("{base}.{count}");
        }
        name
    };
    let names: Vec<_> = names.into_iter().collect();
    names.iter().map(AsRef::as_ref).enumerate().map(rename).collect()
}

/// Whether this is what pandas or R call the row index that they write.
pub(crate) fn is_index(name: &str) -> bool {
    ["", "__index_level_0__", "...1"].contains(&name) || name.starts_with("Unnamed: 0")
}

/// Whether this is a usual name for a column of identifiers.
pub(crate) fn is_identifier(name: &str) -> bool {
    let last = name.rsplit([' ', '_', '-', '.']).next().unwrap_or(name);
    let camel = name.strip_suffix("Id").or_else(|| name.strip_suffix("ID"));
    is_index(name)
        || is_one_of(last, &["id", "uuid"])
        || camel.is_some_and(|stem| stem.ends_with(char::is_lowercase))
        || is_one_of(&fold(name), &["index", "idx", "row", "rowid", "rownames", "rownumber", "#"])
}

/// Whether this is a usual name for the true labels.
pub(crate) fn is_truth(name: &str) -> bool {
    const NAMES: [&str; 12] = [
        "class",
        "label",
        "labels",
        "target",
        "y",
        "ytrue",
        "ytest",
        "yval",
        "truth",
        "actual",
        "truelabel",
        "outcome",
    ];
    NAMES.contains(&fold(name).as_str())
}

/// Whether this is a usual name for predicted labels.
pub(crate) fn is_prediction(name: &str) -> bool {
    const NAMES: [&str; 10] = [
        "prediction",
        "predictions",
        "predicted",
        "predict",
        "pred",
        "ypred",
        "yhat",
        "predictedlabel",
        "predictedclass",
        ".predclass",
    ];
    NAMES.contains(&fold(name).as_str())
}
