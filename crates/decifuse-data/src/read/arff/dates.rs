//! Dates in a pattern of Java's `SimpleDateFormat`, which is how ARFF declares them.

use jiff::SignedDuration;
use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;

use crate::ErrorKind;
use crate::spelling::date;

/// A pattern as `strptime` writes it, or none for ISO 8601.
pub(super) struct Pattern(Option<String>);

impl Pattern {
    pub fn new(java: &str) -> Result<Self, ErrorKind> {
        let mut format = String::new();
        for (index, part) in java.split('\'').enumerate() {
            let letters: Vec<char> = part.chars().collect();
            for run in letters.chunk_by(|one, next| one == next) {
                let literal = String::from_iter(run).replace('%', "%%");
                format += match (run[0], run.len()) {
                    (letter, _) if index % 2 == 1 || !letter.is_ascii_alphabetic() => &literal,
                    ('y', 2) => "%y",
                    ('y', _) => "%Y",
                    ('M', ..=2) => "%m",
                    ('M', 3) => "%b",
                    ('M', _) => "%B",
                    ('d', _) => "%d",
                    ('E', ..=3) => "%a",
                    ('E', _) => "%A",
                    ('H', _) => "%H",
                    ('h', _) => "%I",
                    ('a', _) => "%p",
                    ('m', _) => "%M",
                    ('s', _) => "%S",
                    ('S', _) => "%f",
                    ('Z' | 'X', ..=2) => "%z",
                    ('Z' | 'X', _) => "%:z",
                    _ => {
                        let what = format!("{literal:?} in the date pattern {java:?}");
                        return Err(ErrorKind::Unsupported {
                            what,
                            remedy: "write ISO 8601 dates",
                        });
                    }
                };
            }
        }
        Ok(Self((!java.is_empty()).then_some(format)))
    }

    /// The days since 1970. As in Java, what the pattern leaves out is that of 1970's first moment.
    pub fn days(&self, text: &str) -> Option<f64> {
        let Some(format) = &self.0 else {
            let [day_first, month_first] = date::readings(text);
            return day_first.filter(|_| day_first == month_first);
        };
        let utc =
            |zero| BrokenDownTime::parse(format, format!("{}{zero}", text.strip_suffix('Z')?)).ok();
        let parsed = BrokenDownTime::parse(format, text)
            .ok()
            .or_else(|| ["+00:00", "+0000"].into_iter().find_map(utc))?;
        let (year, month, day) = (parsed.year(), parsed.month(), parsed.day());
        let day = Date::new(year.unwrap_or(1970), month.unwrap_or(1), day.unwrap_or(1)).ok()?;
        let offset = SignedDuration::from_secs(parsed.offset().map_or(0, |it| it.seconds().into()));
        Some(date::days(day, parsed.to_time().ok()?.duration_since(Time::midnight()) - offset))
    }
}
