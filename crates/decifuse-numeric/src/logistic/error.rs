/// Input that logistic regression cannot use.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[error("logistic regression needs {0}")]
pub struct Error(&'static str);

pub(super) fn need(holds: bool, what: &'static str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error(what)) }
}
