//! The classes that a member's header names.

use crate::Classes;

/// What tools put before a class's name, in the header of its probability.
const PREFIXES: [&str; 9] =
    ["p_", "prob_", "proba_", "probability_", "pred_", ".pred_", "prob.", "p(", "probability("];

/// The classes that a header names, without what all its names begin or end with.
pub(super) fn class_names(header: &[String], known: Option<&Classes>) -> Vec<String> {
    let fits = |names: &[String]| {
        known.is_some_and(|known| names.iter().all(|name| known.index(name).is_some()))
    };
    if fits(header) {
        return header.to_vec();
    }
    if let Some(names) = header.iter().map(|name| unprefixed(name)).collect() {
        return names;
    }
    let first = &header[0];
    let cut = |(at, _): (usize, char)| {
        let (start, end) = first.split_at(at);
        let heads: Option<Vec<String>> =
            header.iter().map(|name| Some(name.strip_prefix(start)?.to_owned())).collect();
        let tails: Option<Vec<String>> =
            header.iter().map(|name| Some(name.strip_suffix(end)?.to_owned())).collect();
        [heads, tails].into_iter().flatten()
    };
    // R's V1, V2 and so on are positions, whatever the classes are called.
    let is_by_r = header.iter().zip(1..).all(|(name, place)| *name == format!("V{place}"));
    let is_numbered = |names: &[String]| names.len() > 1 && counts_up(names) && known.is_some();
    match first
        .char_indices()
        .take(64)
        .flat_map(cut)
        .find(|names| fits(names) || is_numbered(names))
    {
        _ if is_by_r => Classes::numbered(header.len()).into(),
        Some(names) => names,
        None => header.to_vec(),
    }
}

pub(super) fn unprefixed(name: &str) -> Option<String> {
    let strip = |prefix: &&str| {
        let (start, rest) = name.split_at_checked(prefix.len())?;
        let rest = if prefix.ends_with('(') { rest.strip_suffix(')')? } else { rest };
        (start.eq_ignore_ascii_case(prefix) && !rest.is_empty()).then(|| rest.to_owned())
    };
    PREFIXES.iter().find_map(strip)
}

/// Whether these are the names that pandas gives to columns that have none.
pub(super) fn counts_up(names: &[String]) -> bool {
    names.iter().enumerate().all(|(place, name)| *name == place.to_string())
}
