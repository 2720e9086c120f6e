use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an experiment could not be read or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("{0}")]
    Settings(String),
    #[error(transparent)]
    Ensemble(#[from] decifuse::Error),
    #[error(transparent)]
    Report(#[from] decifuse_report::Error),
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error(
        "{}: decifuse did not write this file, or it was changed since, and a report would replace it; \
         move it, or give another folder with --out",
        .0.display()
    )]
    Foreign(PathBuf),
    #[error("{place}: {cause}")]
    In { place: String, cause: Box<Error> },
    #[error(
        "a worker's task does not match this run; give it the same data and version of decifuse"
    )]
    Mismatch,
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }

    pub(crate) fn within(self, place: &str) -> Self {
        Self::In { place: place.into(), cause: Box::new(self) }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        self.within(&path.to_string_lossy())
    }
}

impl From<decifuse::data::Error> for Error {
    fn from(error: decifuse::data::Error) -> Self {
        Self::Ensemble(error.into())
    }
}

impl From<decifuse::fusion::Error> for Error {
    fn from(error: decifuse::fusion::Error) -> Self {
        Self::Ensemble(error.into())
    }
}

impl From<decifuse::reject::Error> for Error {
    fn from(error: decifuse::reject::Error) -> Self {
        Self::Ensemble(error.into())
    }
}
