//! Wrong counts and misspelt names, which every crate reports alike.

/// Two things that must be equally many are not.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected} {what}, but found {found}")]
#[allow(missing_docs, reason = "the message documents the fields")]
pub struct Miscount {
    pub what: &'static str,
    pub expected: usize,
    pub found: usize,
}

/// Fails unless as many of `what` were found as expected.
#[inline]
pub fn check_count(what: &'static str, expected: usize, found: usize) -> Result<(), Miscount> {
    if expected == found { Ok(()) } else { Err(Miscount { what, expected, found }) }
}

/// A name that is not among the choices. The message suggests the nearest.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UnknownName(String);

impl UnknownName {
    /// `what` is the kind of name, such as `combiner`.
    pub fn new(what: &str, name: &str, choices: &[impl AsRef<str>]) -> Self {
        let hint = nearest(name, choices).map(|nearest| format!(" did you mean `{nearest}`?"));
        let choices: Vec<&str> = choices.iter().map(AsRef::as_ref).collect();
        let (hint, choices) = (hint.unwrap_or_default(), choices.join(", "));
        Self(format!("unknown {what} `{name}`;{hint} (known: {choices})"))
    }
}

/// The choice that `name` is most likely a misspelling of, if any is close.
pub fn nearest<'a>(name: &str, choices: &'a [impl AsRef<str>]) -> Option<&'a str> {
    // The measure is quadratic, and a column's name can be very long.
    let start = |name: &str| name.chars().take(60).collect::<String>().to_lowercase();
    let name = start(name);
    let scored = choices.iter().map(|it| (strsim::jaro_winkler(&name, &start(it.as_ref())), it));
    let (likeness, best) = scored.rev().max_by(|a, b| a.0.total_cmp(&b.0))?;
    (likeness > 0.85).then(|| best.as_ref())
}

/// A row's weight is not a positive number.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("row {row} has the weight {weight}; give a positive number, or leave the row out")]
pub struct BadWeight {
    /// The row, from zero.
    pub row: usize,
    /// Its weight.
    pub weight: f32,
}

/// Fails unless every weight is positive and finite.
pub fn check_weights(weights: &[f32]) -> Result<(), BadWeight> {
    let bad = weights
        .iter()
        .copied()
        .enumerate()
        .find(|&(_, weight)| !(weight > 0.0 && weight.is_finite()));
    bad.map_or(Ok(()), |(row, weight)| Err(BadWeight { row, weight }))
}
