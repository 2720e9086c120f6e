//! How people write values: words, numbers, dates, column names and the lack of a value.

pub(crate) mod date;
pub(crate) mod names;
pub(crate) mod number;

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// The text of `bytes`, with its accents composed. Binary strings are escaped, which keeps them apart.
pub(crate) fn composed(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) if text.is_ascii() || is_nfc(text) => text.into(),
        Ok(text) => text.nfc().collect(),
        Err(_) => bytes.escape_ascii().to_string().into(),
    }
}

/// A cell's text without its padding, or the apostrophe that kept it from being a formula.
pub(crate) fn bare(text: &str) -> &str {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\0' || c == '\u{feff}');
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text)
}

/// Whether a spreadsheet would run `text`, or [`bare`] would take an apostrophe from it.
pub(crate) fn needs_guard(text: &str) -> bool {
    let core = text.trim_start_matches(|c: char| c == '\'' || c.is_whitespace());
    core.len() > 1
        && core.starts_with(['=', '+', '-', '@'])
        && number::plain(core.as_bytes()).is_none()
}

/// Whether `word` means a missing value wherever it stands. `NA` may be a name, so it does not.
pub(crate) fn is_missing(word: &str) -> bool {
    const ERRORS: [&str; 7] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];
    ["", "?", "NaN", "nan", "<null>", "<NA>", "NaT"].contains(&word) || ERRORS.contains(&word)
}

/// Whether `word` means a missing value where a number, a date or a truth value is expected.
pub(crate) fn is_missing_value(word: &str) -> bool {
    const WORDS: [&str; 9] = ["na", "n/a", "nan", "-nan", "null", "none", "-", ".", "\\n"];
    is_missing(word) || is_one_of(word, &WORDS)
}

pub(crate) fn boolean(word: &str) -> Option<bool> {
    let truth = is_one_of(word, &["true", "yes"]);
    (truth || is_one_of(word, &["false", "no"])).then_some(truth)
}

/// 1 or 0 for a truth value, and a number as it is.
pub(crate) fn truth(word: &str) -> Option<f64> {
    boolean(word).map(f64::from).or_else(|| number::plain(word.as_bytes()))
}

/// What is left of a name without its case, its letters' width and a full stop at its end.
pub(crate) fn loosely(name: &str) -> String {
    name.trim().trim_end_matches('.').nfkc().collect::<String>().to_lowercase()
}

pub(crate) fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|other| word.eq_ignore_ascii_case(other))
}

/// `text`, cut to a length that suits a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The first few of `names`, for a message.
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 12;
    let quoted = names.iter().take(SHOWN).map(|name| format!("{:?}", excerpt(name.as_ref())));
    let list = quoted.collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{list} and {} more", names.len() - SHOWN) } else { list }
}

/// `1 row` or `2 rows`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
