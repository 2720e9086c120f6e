//! Gives a column of cells its type.

use std::collections::{HashMap, HashSet};

use decifuse_core::{Note, NoteKind};

use crate::categories::{self, Categories};
use crate::read::cells::{Cells, Rows};
use crate::read::{Declared, Mode, Schema};
use crate::spelling::number::{self, Readings};
use crate::spelling::{self, date};
use crate::table::Quantity;
use crate::{DateOrder, Decimal, ReadOptions};

/// More distinct numbers than this are measurements, whatever words stand among them.
const FEW_VALUES: usize = 20;

/// Reads one column.
pub(crate) struct ColumnParser<'a> {
    pub name: &'a str,
    pub declared: Declared,
    pub options: &'a ReadOptions,
    pub rows: &'a Rows,
    /// In delimited text, the decimal mark that its plain numbers were read with.
    pub scanned: Option<Decimal>,
    /// What may be assumed where neither its cells nor the options say.
    pub decimal: Option<Decimal>,
    pub date_orders: [Option<DateOrder>; 2],
    /// Whether `1.234` may not be taken for a fraction without a reason.
    pub is_wary: bool,
    pub is_between_semicolons: bool,
    /// Whether `true` and `false` may stand for 1 and 0.
    pub takes_truths: bool,
    /// Words that were read as missing in training.
    pub known_strays: &'a [String],
}

impl Quantity {
    pub fn plural(self) -> &'static str {
        match self {
            Self::Number => "numbers",
            Self::Boolean => "true or false",
            Self::Date => "dates",
        }
    }
}

impl<'a> ColumnParser<'a> {
    pub fn new(
        schema: &Schema,
        index: usize,
        name: &'a str,
        options: &'a ReadOptions,
        rows: &'a Rows,
    ) -> Self {
        let field = &schema.fields[index];
        let scanned = match schema.values(index) {
            Mode::Values(mark) => schema.delimiter.and(mark.or(Some(Decimal::Point))),
            _ => None,
        };
        Self {
            name,
            declared: field.declared,
            options,
            rows,
            scanned,
            decimal: field.decimal.or(schema.decimal),
            date_orders: [None; 2],
            is_wary: false,
            is_between_semicolons: schema.delimiter == Some(b';'),
            takes_truths: false,
            known_strays: &[],
        }
    }

    /// The cells must have kept their spelling.
    pub fn as_categories(&self, cells: &Cells) -> (Categories, Option<Note>) {
        let is_code =
            |word: &String| word.len() == 2 && word.bytes().all(|byte| byte.is_ascii_uppercase());
        let mut present = cells.words.iter().filter(|word| !self.is_missing(word));
        let na_is_a_code = present.clone().count() > 1 && present.all(is_code);
        let na_is_missing = self.declared != Declared::Nominal && !na_is_a_code;
        let is_missing = |word: &str| self.is_missing(word) || (na_is_missing && word == "NA");
        let categories = match self.declared {
            Declared::Nominal => categories::by_spelling(cells, is_missing),
            _ => categories::as_codes(cells, is_missing),
        };
        let note = self.doubt(&categories.names);
        (categories, note)
    }

    /// A note on names that may not be meant as categories of their own.
    pub fn doubt(&self, names: &[String]) -> Option<Note> {
        if self.declared == Declared::Nominal {
            return None;
        }
        let column = self.name;
        let doubtful = |text| Note::new(NoteKind::DoubtfulName, text).about(column);
        if let Some(word) =
            names.iter().find(|name| spelling::is_one_of(name, &["NA", "N/A", "NULL"]))
        {
            let note = doubtful(format!("{word:?} in column {column:?} is read as a name"));
            return Some(note.advise("missing", "if it marks a missing value, name it with {}"));
        }
        let mut seen = HashMap::new();
        let twins = names.iter().take(1000).filter(|name| name.chars().count() > 1);
        let mut twins =
            twins.filter_map(|name| Some((seen.insert(spelling::loosely(name), name)?, name)));
        twins.next().map(|(one, other)| {
            doubtful(format!(
                "column {column:?} has both {one:?} and {other:?}, which are kept \
                 apart; spell them alike if they are one"
            ))
        })
    }

    pub fn is_missing(&self, word: &str) -> bool {
        self.is_users_missing(word)
            || (self.declared != Declared::Nominal && spelling::is_missing(word))
    }

    fn is_users_missing(&self, word: &str) -> bool {
        self.options.missing.iter().any(|missing| missing == word)
    }

    pub fn is_missing_value(&self, word: &str) -> bool {
        self.is_users_missing(word)
            || spelling::is_missing_value(word)
            || self.known_strays.iter().any(|stray| stray == word)
    }

    /// What the column's values stand for, or `None` if they are categories.
    pub fn quantity(&self, cells: &Cells) -> Option<Quantity> {
        match self.declared {
            Declared::Nominal => {
                // ARFF has no other way to declare truth values.
                let is_truth = |word: &String| spelling::is_one_of(word, &["true", "false"]);
                let truths: HashSet<_> =
                    cells.words.iter().filter_map(|it| spelling::boolean(it)).collect();
                let are_truths =
                    cells.words.len() == 2 && truths.len() == 2 && cells.words.iter().all(is_truth);
                return are_truths.then_some(Quantity::Boolean);
            }
            Declared::Number | Declared::Ticks(_) => return Some(Quantity::Number),
            Declared::Days => return Some(Quantity::Date),
            Declared::Nothing | Declared::Text | Declared::Percent => {}
        }
        let counted = cells.words.iter().map(String::as_str).zip(cells.counts());
        let words: Vec<_> = counted.filter(|(word, _)| !self.is_missing_value(word)).collect();
        if words.is_empty() {
            return Some(Quantity::Number);
        }
        let plain = cells.numbers.iter().filter(|number| !number.is_nan()).count();
        let tally = Tally { filled: plain + total(&words), words, cells };

        if total(&tally.those(|word| spelling::boolean(word).is_some())) == tally.filled {
            let has_third_answer = cells.words.iter().any(|word| word.eq_ignore_ascii_case("none"));
            return (!has_third_answer).then_some(Quantity::Boolean);
        }
        let numeric = tally.those(|word| Readings::of(word).is_number());
        let (count, other_words) = (plain + total(&numeric), tally.words.len() - numeric.len());
        let is_mostly = 2 * count > tally.filled || other_words <= 3;
        if tally.is_nearly_all(count) || (is_mostly && tally.has_more_values(&numeric, FEW_VALUES))
        {
            // pandas makes text of numbers that have a blank or a word among them.
            let is_all_text = self.declared == Declared::Text
                && numeric.len() == cells.words.len()
                && !cells.has_empty_text;
            return (!tally.are_codes(&numeric, is_all_text)).then_some(Quantity::Number);
        }
        tally.is_nearly_all(total(&tally.those(date::is_date))).then_some(Quantity::Date)
    }
}

/// A word, and the number of cells that hold it.
type Counted<'a> = (&'a str, usize);

fn total(words: &[Counted]) -> usize {
    words.iter().map(|(_, count)| count).sum()
}

/// The cells of a column that are not missing.
struct Tally<'a> {
    cells: &'a Cells,
    words: Vec<Counted<'a>>,
    filled: usize,
}

impl<'a> Tally<'a> {
    /// A type that suits none of the first words is not tried on the rest.
    fn those(&self, fits: impl Fn(&str) -> bool) -> Vec<Counted<'a>> {
        let is_worth_it = self.words.iter().take(1000).any(|(word, _)| fits(word));
        self.words.iter().copied().filter(|(word, _)| is_worth_it && fits(word)).collect()
    }

    fn is_nearly_all(&self, count: usize) -> bool {
        2 * count > self.filled && self.filled - count <= (self.filled / 20).max(1)
    }

    /// Whether there are more than `few` different numbers, with those that are `worded`.
    fn has_more_values(&self, worded: &[Counted], few: usize) -> bool {
        let mut distinct = HashSet::new();
        let mut plain = self.cells.numbers.iter().filter(|number| !number.is_nan());
        worded.len() > few
            || plain.any(|it| distinct.insert(it.to_bits()) && distinct.len() + worded.len() > few)
    }

    /// Whether numbers, of which some are `worded`, are names: diagnoses, postcodes and the like.
    fn are_codes(&self, worded: &[Counted], is_all_text: bool) -> bool {
        let lettered = self.those(|word| {
            let is_part =
                |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || ".-".contains(c);
            word.chars().all(is_part)
                && word.contains(|c: char| c.is_ascii_digit())
                && word.contains(|c: char| c.is_ascii_uppercase())
                && !Readings::of(word).is_number()
        });
        if lettered.len() >= 5 || (total(&lettered) >= 5 && 20 * total(&lettered) > self.filled) {
            return true;
        }
        let repeat = || !self.has_more_values(worded, self.filled / 2);
        let all = |is: &dyn Fn(&str) -> bool| worded.iter().all(|(word, _)| is(word));
        if is_all_text && all(&|word| number::plain(word.as_bytes()).is_some()) {
            let are_whole = all(&|word| word.bytes().all(|byte| byte.is_ascii_digit()));
            return are_whole || (worded.len() <= FEW_VALUES && repeat());
        }
        worded.iter().any(|(word, _)| number::is_padded(word.as_bytes())) && repeat()
    }
}
