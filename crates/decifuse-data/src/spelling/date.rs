//! Dates, read as days since 1970.

use jiff::SignedDuration;
use jiff::civil::{self, Time};
use jiff::fmt::strtime::BrokenDownTime;

pub(crate) const SECONDS_A_DAY: f64 = 86_400.0;

const UNAMBIGUOUS: [&str; 9] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%B %d, %Y",
];
const DAY_FIRST: [&str; 4] = ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y"];
const MONTH_FIRST: [&str; 4] = ["%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y", "%m/%d/%y"];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
const OFFSETS: [&str; 3] = ["%:z", "%z", "%:::z"];

/// The days from 1970 to the date in `word`, with any time of day as a fraction: if the day comes
/// first, and if the month does.
pub(crate) fn readings(word: &str) -> [Option<f64>; 2] {
    if !(6..=48).contains(&word.len()) || word.bytes().filter(u8::is_ascii_digit).count() < 3 {
        return [None; 2];
    }
    if word.len() == 7 && word.as_bytes()[4] == b'-' {
        return readings(&format!("{word}-01"));
    }
    let read = |formats: &[&str]| {
        formats.iter().find_map(|format| {
            let (parsed, length) = BrokenDownTime::parse_prefix(format, word).ok()?;
            let date = parsed.to_date().ok().filter(|date| date.year() >= 1000)?;
            Some(days(date, time(word.get(length..)?)?))
        })
    };
    let is_ordered = word.bytes().take(3).any(|byte| matches!(byte, b'/' | b'.' | b'-'));
    let ordered = is_ordered.then(|| [read(&DAY_FIRST), read(&MONTH_FIRST)]);
    ordered.filter(|days| *days != [None; 2]).unwrap_or_else(|| [read(&UNAMBIGUOUS); 2])
}

pub(crate) fn is_date(word: &str) -> bool {
    readings(word) != [None; 2]
}

/// Whether a date is written as `31.01.2024` is, which nearly always has the day first.
pub(crate) fn is_dotted(word: &str) -> bool {
    word.bytes().take(3).any(|byte| byte == b'.')
}

/// The days from 1970 to `time` after the start of `date`.
pub(crate) fn days(date: civil::Date, time: SignedDuration) -> f64 {
    (date.duration_since(civil::date(1970, 1, 1)) + time).as_secs_f64() / SECONDS_A_DAY
}

/// The time since midnight, in UTC if an offset is given.
fn time(text: &str) -> Option<SignedDuration> {
    if text.is_empty() {
        return Some(SignedDuration::ZERO);
    }
    let text = text.strip_prefix(['T', ' '])?;
    TIMES.iter().find_map(|format| {
        let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let offset = match text.get(length..)?.trim_start() {
            "" | "Z" | "UTC" => 0,
            rest => OFFSETS
                .iter()
                .find_map(|f| BrokenDownTime::parse(f, rest).ok())?
                .offset()?
                .seconds(),
        };
        let local = parsed.to_time().ok()?.duration_since(Time::midnight());
        Some(local - SignedDuration::from_secs(offset.into()))
    })
}

/// The date on which `days` since 1970 fall.
pub(crate) fn text(days: f64) -> String {
    let since = SignedDuration::from_secs((days.floor() * SECONDS_A_DAY) as i64);
    civil::date(1970, 1, 1)
        .checked_add(since)
        .map_or_else(|_| format!("day {days}"), |date| date.to_string())
}

/// The weekday from Monday and the month, both counted from 0.
pub(crate) fn weekday_and_month(days: f64) -> Option<[i8; 2]> {
    let since = SignedDuration::try_from_secs_f64(days.floor() * SECONDS_A_DAY).ok()?;
    let date = civil::date(1970, 1, 1).checked_add(since).ok()?;
    Some([date.weekday().to_monday_zero_offset(), date.month() - 1])
}

/// The day as text, with the time of day unless it is midnight.
pub(crate) fn moment(days: f64) -> String {
    let since = SignedDuration::from_millis((days * SECONDS_A_DAY * 1000.0).round() as i64);
    let moment = civil::date(1970, 1, 1).at(0, 0, 0, 0).checked_add(since).ok();
    moment
        .filter(|it| it.time() != Time::midnight())
        .map_or_else(|| text(days), |it| it.to_string())
}
