//! A column of names.

use crate::memory;
use crate::read::cells::{Cells, NO_CODE, Words, intern, recode};
use crate::spelling::number;

#[derive(Clone, Debug)]
pub(crate) struct Categories {
    /// Indices into `names`; `NO_CODE` where missing.
    pub codes: Vec<u32>,
    pub names: Vec<String>,
}

impl Categories {
    pub fn counts(&self, rows: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut counts = vec![0; self.names.len()];
        for row in rows {
            if let Some(count) = counts.get_mut(self.codes[row] as usize) {
                *count += 1;
            }
        }
        counts
    }

    /// Whether these rows hold free text: mostly cells that come once, and have several words.
    pub fn are_text(&self, rows: impl IntoIterator<Item = usize>) -> bool {
        const FEWEST_TEXTS: usize = 10;
        const SAMPLE: usize = 200;

        let counts = self.counts(rows);
        let lone =
            Vec::from_iter(self.names.iter().zip(&counts).filter(|it| *it.1 == 1).map(|it| it.0));
        let sample = lone.iter().step_by(lone.len() / SAMPLE + 1);
        lone.len() >= FEWEST_TEXTS
            && 2 * lone.len() > counts.iter().sum()
            && 3 * sample.clone().filter(|name| is_phrase(name)).count() > sample.count()
    }
}

/// Whether it has two words, or several characters of a script that is written without spaces.
fn is_phrase(text: &str) -> bool {
    let is_word = |word: &&str| {
        word.chars().filter(|it| it.is_alphabetic()).count() >= 2
            && !word.contains(|it: char| it.is_ascii_digit())
    };
    let is_unspaced = |it: &char| matches!(it, '\u{e00}'..='\u{109f}' | '\u{3040}'..='\u{9fff}');
    text.split_whitespace().filter(is_word).nth(1).is_some()
        || text.chars().filter(is_unspaced).nth(3).is_some()
}

/// Every cell as a code, which is text: `007` is not `7`, nor `250.10` `250.1`. But among whole
/// numbers `1.0` is `1`, since a missing cell makes pandas write it so.
pub(crate) fn as_codes(cells: &Cells, is_missing: impl Fn(&str) -> bool) -> Categories {
    let whole = |word: &str| {
        let (digits, zeros) = word.split_once(['.', ',']).unwrap_or((word, ""));
        let is_whole =
            digits.parse::<i64>().is_ok() && zeros.len() < 3 && zeros.bytes().all(|b| b == b'0');
        is_whole.then(|| digits.to_owned())
    };
    let are_whole = cells.words.iter().all(|word| is_missing(word) || whole(word).is_some());
    tabulate(cells, is_missing, |word| whole(word).filter(|_| are_whole))
}

/// Every cell as a category that keeps its spelling.
pub(crate) fn by_spelling(cells: &Cells, is_missing: impl Fn(&str) -> bool) -> Categories {
    tabulate(cells, is_missing, |_| None)
}

fn tabulate(
    cells: &Cells,
    is_missing: impl Fn(&str) -> bool,
    respell: impl Fn(&str) -> Option<String>,
) -> Categories {
    let mut names = Words::default();
    let mut code = |word: &str| match is_missing(word) {
        true => NO_CODE,
        false => intern(&mut names, respell(word).as_deref().unwrap_or(word)),
    };
    let of_words: Vec<u32> = cells.words.iter().map(|word| code(word)).collect();
    let mut codes = memory::collect(cells.codes.iter().map(|&word| recode(&of_words, word)));
    codes.resize(cells.len(), NO_CODE);
    let mut of_numbers = foldhash::HashMap::default();
    for (out, &value) in codes.iter_mut().zip(&cells.numbers).filter(|(_, value)| !value.is_nan()) {
        *out =
            *of_numbers.entry(value.to_bits()).or_insert_with(|| code(&number::canonical(value)));
    }
    Categories { codes, names: names.into_iter().collect() }
}
