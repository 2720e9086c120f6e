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
