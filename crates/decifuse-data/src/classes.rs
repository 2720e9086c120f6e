//! The one list that turns the user's labels into dense indices and back.

use std::collections::HashSet;

use decifuse_core::{Part, PartError, PartReader, PartWriter, Stored};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::read::cells::{Words, intern};
use crate::spelling::{self, number};
use crate::{Error, ErrorKind, limits};

/// The names, and the type that was declared for them.
const PART: Part<(Vec<String>, Option<String>)> = Part::new("classes", 1);

/// Class names, sorted by number where all are numbers and else by text.
///
/// ```
/// let (classes, labels) = decifuse_data::Classes::encode(["10", "9", "10"])?;
/// assert_eq!(classes.names(), ["9", "10"]);
/// assert_eq!(labels, [1, 0, 1]);
/// # Ok::<(), decifuse_data::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Classes {
    names: Vec<String>,
    declared: Option<LabelType>,
}

/// What a program that has types should make of class names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum LabelType {
    /// Whole numbers.
    Integer,
    /// Numbers, some of which are written with a point.
    Float,
    /// True and false, in any case.
    Boolean,
    /// Anything else.
    Text,
}

impl Classes {
    /// The classes among `labels`, and the index of each label. `1` and `1.0` are one class.
    pub fn encode(labels: impl IntoIterator<Item = impl AsRef<str>>) -> Result<(Self, Vec<usize>)> {
        let mut words = Words::default();
        let mut codes = Vec::new();
        for label in labels {
            codes.push(intern(&mut words, label.as_ref()) as usize);
            limits::CLASSES.check(words.len())?;
        }
        let value = |code: usize| number::plain(words[code].as_bytes());
        let are_numbers = (0..words.len()).all(|code| value(code).is_some());
        // Each word stands for itself, unless it is another with `.0` added.
        let merged = |code: usize| {
            let whole =
                words[code].split_once('.').filter(|(_, zeros)| zeros.bytes().all(|b| b == b'0'));
            whole
                .and_then(|(whole, _)| words.get_index_of(whole))
                .filter(|_| are_numbers)
                .unwrap_or(code)
        };
        let mut order: Vec<usize> = (0..words.len()).filter(|&code| merged(code) == code).collect();
        order.sort_by_key(|&code| &words[code]);
        if are_numbers {
            order.sort_by(|&a, &b| {
                value(a).partial_cmp(&value(b)).unwrap_or(std::cmp::Ordering::Equal)
            });
        }
        let mut ranks = vec![0; words.len()];
        order.iter().enumerate().for_each(|(rank, &code)| ranks[code] = rank);
        let ranks: Vec<usize> = (0..words.len()).map(|code| ranks[merged(code)]).collect();
        codes.iter_mut().for_each(|code| *code = ranks[*code]);
        let names = order.iter().map(|&code| words[code].clone()).collect();
        Ok((Self { names, declared: None }, codes))
    }

    /// The classes `0`, `1` and so on.
    pub fn numbered(count: usize) -> Self {
        Self { names: (0..count).map(|class| class.to_string()).collect(), declared: None }
    }

    /// The names, by index.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Says what type the labels had, so that the text `0` does not come back as a number.
    #[must_use]
    pub fn with_type(self, declared: LabelType) -> Self {
        Self { declared: Some(declared), ..self }
    }

    /// The type that was declared, else the one that every name spells.
    pub fn label_type(&self) -> LabelType {
        let all = |is: &dyn Fn(&str) -> bool| self.names.iter().all(|name| is(name));
        let is_integer = |name: &str| name.parse::<i64>().is_ok_and(|it| it.to_string() == name);
        let is_float = |name: &str| name.contains('.') && number::plain(name.as_bytes()).is_some();
        match self.declared {
            Some(declared) => declared,
            None if all(&is_integer) => LabelType::Integer,
            None if all(&|name| is_integer(name) || is_float(name)) => LabelType::Float,
            None if all(&|name| spelling::is_one_of(name, &["true", "false"])) => {
                LabelType::Boolean
            }
            None => LabelType::Text,
        }
    }

    /// The number of classes.
    pub fn count(&self) -> usize {
        self.names.len()
    }

    /// The class with this name, or else the only one that is the same number or differs only
    /// in case.
    pub fn index(&self, label: &str) -> Option<usize> {
        self.names.iter().position(|name| name == label).or_else(|| {
            let (value, lower) = (number::plain(label.as_bytes()), label.to_lowercase());
            let is_alike = |name: &str| match value {
                Some(_) => number::plain(name.as_bytes()) == value,
                None => name.trim().to_lowercase() == lower,
            };
            let mut alike = (0..self.count()).filter(|&class| is_alike(&self.names[class]));
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    pub(crate) fn unknown(&self, name: &str) -> ErrorKind {
        ErrorKind::UnknownClass {
            name: spelling::excerpt(name),
            classes: spelling::listed(&self.names),
        }
    }
}

/// Takes distinct names in the order given, for classes that something else has already sorted.
impl TryFrom<Vec<String>> for Classes {
    type Error = Error;

    fn try_from(names: Vec<String>) -> Result<Self> {
        limits::CLASSES.check(names.len())?;
        let mut seen = HashSet::new();
        match names.iter().find(|name| !seen.insert(*name)) {
            Some(name) => {
                Err(ErrorKind::Duplicate { what: "the class", name: name.clone() }.into())
            }
            None => Ok(Self { names, declared: None }),
        }
    }
}

impl From<Classes> for Vec<String> {
    fn from(classes: Classes) -> Self {
        classes.names
    }
}

impl Stored for Classes {
    fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, (self.names.clone(), self.declared.map(|it| it.to_string())));
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let (names, declared) = parts.read(PART)?;
        let declared = declared.map(|it| it.parse()).transpose().map_err(PartError::damaged)?;
        Ok(Self { declared, ..names.try_into().map_err(PartError::damaged)? })
    }
}
