//! Plain decimals of known length, parsed eight digits at a time and rounded exactly.
//!
//! Lemire (2021), "Number parsing at a gigabyte per second", Software: Practice and Experience 51.

use std::ops::Range;

const ONES: u64 = u64::from_le_bytes([1; 8]);
/// So many digits always fit in a `u64`.
const MOST_DIGITS: usize = 19;

const POWERS: [u64; MOST_DIGITS + 1] = {
    let (mut powers, mut at) = ([1; MOST_DIGITS + 1], 1);
    while at <= MOST_DIGITS {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

const DIVISORS: [f64; 9] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8];

/// The first 64 bits of one over each power of ten, rounded down.
const RECIPROCALS: [u64; MOST_DIGITS + 1] = {
    let (mut reciprocals, mut at) = ([0; MOST_DIGITS + 1], 0);
    while at <= MOST_DIGITS {
        reciprocals[at] =
            (u128::MAX / 2 / (POWERS[at] << POWERS[at].leading_zeros()) as u128) as u64;
        at += 1;
    }
    reciprocals
};

/// The number in `text[cell]`, if it is like `-12.5` with `mark` for its point, and the byte after
/// it is no digit. `None` leaves the cell to a general parser, so it may be given for any reason,
/// and is for `007`.
#[inline(always)]
pub(super) fn decimal(text: &[u8], cell: Range<usize>, mark: u8) -> Option<f64> {
    let is_negative = *text.get(cell.start)? == b'-';
    let start = cell.start + usize::from(is_negative);
    let length = cell.end.wrapping_sub(start);
    let head = digits_at(text, start)?;
    let whole_length = (others(head).trailing_zeros() / 8) as usize;
    if !(1..8).contains(&whole_length) {
        return None;
    }
    let whole = head << (64 - 8 * whole_length);
    let size = if length == whole_length {
        if head as u8 == 0 && length > 1 {
            return None;
        }
        value(whole) as i64 as f64
    } else {
        if (head >> (8 * whole_length)) as u8 != mark ^ b'0' {
            return None;
        }
        // Both numbers are exact, so their quotient is rounded once.
        let divide = |digits: u64, places: usize| digits as i64 as f64 / DIVISORS[places];
        match length.wrapping_sub(whole_length + 1) {
            places @ 1..8 if length <= 9 => {
                divide(value(whole >> (8 * places) | last_digits(text, cell.end, places)?), places)
            }
            places @ 1..=8 => divide(
                value(whole) * POWERS[places] + value(last_digits(text, cell.end, places)?),
                places,
            ),
            places @ 9..=MOST_DIGITS => long(text, cell.end, value(whole), places)?,
            _ => return None,
        }
    };
    Some(f64::from_bits(size.to_bits() | u64::from(is_negative) << 63))
}

#[inline(always)]
fn long(text: &[u8], end: usize, whole: u64, places: usize) -> Option<f64> {
    let fraction = value(last_digits(text, end, 8)?)
        + value(last_digits(text, end - 8, (places - 8).min(8))?) * POWERS[8]
        + value(last_digits(text, end.checked_sub(16)?, places.saturating_sub(16))?) * POWERS[16];
    let digits = whole.checked_mul(POWERS[places])?.checked_add(fraction)?;
    let shift = digits.checked_ilog2().map(|bits| 63 - bits)?;
    // The true product lies between `low` and two more. If both round alike, so does it.
    let low = ((u128::from(digits << shift) * u128::from(RECIPROCALS[places])) >> 66) as i64;
    let exponent = POWERS[places].leading_zeros() + 1023 - 61 - shift;
    (low as f64 == (low + 2) as f64).then(|| low as f64 * f64::from_bits(u64::from(exponent) << 52))
}

/// Eight bytes from `start`, in which a digit has become its value.
#[inline(always)]
fn digits_at(text: &[u8], start: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*text.get(start..)?.first_chunk()?) ^ (ONES * u64::from(b'0')))
}

/// The top bit of the first byte that is no digit's value, and perhaps of later ones.
#[inline(always)]
fn others(digits: u64) -> u64 {
    (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80)
}

/// The `count` digits before `end`, with zeros before them to make eight.
#[inline(always)]
fn last_digits(text: &[u8], end: usize, count: usize) -> Option<u64> {
    let digits = digits_at(text, end.wrapping_sub(8))? & !u64::MAX.unbounded_shr(8 * count as u32);
    (others(digits) == 0).then_some(digits)
}

/// Joins neighbouring digits into twos, then fours, then all eight.
#[inline(always)]
fn value(digits: u64) -> u64 {
    let twos = (digits.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(1 + (10_000 << 32)) >> 32
}
