//! Numbers, as programs and as people write them.

use unicode_normalization::UnicodeNormalization;

use crate::Decimal;

/// The finite number at the start of `bytes`, as programs write it, and its length.
#[inline(always)]
pub(crate) fn prefix(bytes: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial::<f64, _>(bytes).ok().filter(|(value, _)| value.is_finite())
}

/// The finite number that all of `bytes` spell, as programs write it.
pub(crate) fn plain(bytes: &[u8]) -> Option<f64> {
    prefix(bytes).filter(|&(_, length)| length == bytes.len()).map(|(value, _)| value)
}

/// Like [`plain`], except for longer numbers: those are identifiers, whose end an f64 would lose.
pub(crate) fn exact(word: &str) -> Option<f64> {
    plain(word.as_bytes()).filter(|value| value.abs() < 1e15)
}

/// Whether `text` is digits with a zero in front, as a code may be.
#[inline(always)]
pub(crate) fn is_padded(text: &[u8]) -> bool {
    matches!(text, [b'0', _, ..]) && text.iter().all(u8::is_ascii_digit)
}

/// Whether the point of a plain number could be a thousands mark.
#[inline(always)]
pub(crate) fn may_be_grouped(text: &[u8]) -> bool {
    matches!(text, [.., b'.', _, _, _])
}

/// Like [`plain`], with a comma for the point.
pub(crate) fn plain_with_comma(bytes: &[u8]) -> Option<f64> {
    let mut buffer = [0; 32];
    let swapped = buffer.get_mut(..bytes.len())?;
    for (to, &from) in swapped.iter_mut().zip(bytes) {
        *to = match from {
            b',' => b'.',
            b'.' => b',',
            other => other,
        };
    }
    plain(swapped)
}

/// The shortest text that reads back as `value`.
pub(crate) fn canonical(value: f64) -> String {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value + 0.0);
    text.strip_suffix(".0").unwrap_or(text).to_owned()
}

/// What a word is worth with each decimal mark, allowing for thousands marks, currency and
/// percent signs, and accountants' negatives.
#[derive(Clone, Copy, Default)]
pub(crate) struct Readings {
    pub point: Option<f64>,
    pub comma: Option<f64>,
}

impl Readings {
    pub fn of(word: &str) -> Self {
        // Only a point with three digits after it can be a thousands mark.
        let places = word.split_once('.').map(|(_, fraction)| fraction.len());
        if let Some(value) = plain(word.as_bytes()).filter(|_| places != Some(3)) {
            return Self { point: Some(value), comma: places.is_none().then_some(value) };
        }
        if let Some(value) =
            plain_with_comma(word.as_bytes()).filter(|_| word.bytes().nth_back(3) != Some(b','))
        {
            return Self { point: None, comma: Some(value) };
        }
        if word.len() > 64 || word.bytes().any(|b| b.is_ascii_alphabetic() && b | 32 != b'e') {
            return Self::default();
        }
        let text: String = word.nfkc().map(|c| if c == '−' { '-' } else { c }).collect();
        let strip = |text| str::trim_matches(text, [' ', '$', '€', '£', '¥', '%']);
        let text = strip(&text);
        let negated = (text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')))
            .or_else(|| text.strip_prefix('-'))
            .or_else(|| text.strip_suffix('-'));
        let (sign, digits) = negated.map_or((1.0, text), |digits| (-1.0, strip(digits)));
        let read = |mark, other| Some(sign * unsigned(digits, mark, other)?);
        Self { point: read('.', ','), comma: read(',', '.') }
    }

    pub fn is_number(self) -> bool {
        self.point.or(self.comma).is_some()
    }

    /// The value, where `decimal` settles a word such as `1,234`.
    pub fn value(self, decimal: Decimal) -> Option<f64> {
        match decimal {
            Decimal::Comma => self.comma.or(self.point),
            Decimal::Point => self.point.or(self.comma),
        }
    }
}

fn unsigned(text: &str, mark: char, thousands: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let groups: Vec<&str> = whole.split([thousands, ' ', '\'', '’']).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
    {
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
        if !leads || rest.iter().any(|group| group.len() != 3) {
            return None;
        }
    }
    let point = if text.contains(mark) { "." } else { "" };
    let digits = format!("{}{point}{fraction}", groups.concat());
    plain(digits.as_bytes()).filter(|_| !digits.starts_with('-'))
}

/// The decimal mark that more of these words require, if any does.
pub(crate) fn decimal_mark<'a>(words: impl Iterator<Item = &'a str>) -> Option<Decimal> {
    let lead = |word: Readings| i64::from(word.point.is_some()) - i64::from(word.comma.is_some());
    match words.filter(|word| word.contains(['.', ','])).map(Readings::of).map(lead).sum() {
        0 => None,
        1.. => Some(Decimal::Point),
        _ => Some(Decimal::Comma),
    }
}
