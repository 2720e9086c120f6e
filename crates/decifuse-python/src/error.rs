//! Rust errors as Python exceptions, with the same message.

use std::io;

use decifuse::data::ErrorKind;
use decifuse::{FileError, ReadOptions, Settings};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub type Result<T> = std::result::Result<T, Error>;

/// An exception that any of the workspace's errors converts into, with `?`.
pub struct Error(PyErr);

impl<E: std::error::Error + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        let error: Box<dyn std::error::Error> = Box::new(error);
        Self(match error.downcast::<PyErr>() {
            Ok(raised) => *raised,
            Err(error) => match io_cause(&*error) {
                Some(cause) => io::Error::new(cause.kind(), error.to_string()).into(),
                None => PyValueError::new_err(with_keywords(error.to_string())),
            },
        })
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

/// Messages name the command line's options, so this adds how Python spells those that they name.
fn with_keywords(message: String) -> String {
    let is_name = |c: char| c.is_ascii_lowercase() || c == '-';
    let flags = message.split(" --").skip(1).filter_map(|rest| rest.split(|c| !is_name(c)).next());
    let readers = serde_json::json!(ReadOptions::default());
    let mut keywords = Vec::new();
    for flag in flags {
        let spelt = match flag {
            "classes" | "out" => format!("{flag}="),
            _ if flag == "no-header" || readers.get(flag).is_some() || is_setting(flag) => {
                keyword(flag)
            }
            _ => continue,
        };
        keywords.extend((!keywords.contains(&spelt)).then_some(spelt));
    }
    if keywords.is_empty() {
        message
    } else {
        format!("{message} (in Python: {})", keywords.join(", "))
    }
}

fn is_setting(option: &str) -> bool {
    Settings::keys().iter().any(|key| key == option)
}

/// An option as Python spells it.
pub fn keyword(option: &str) -> String {
    match option {
        "no-header" => r#"read={"header": False}"#.into(),
        "weight" => "sample_weight=".into(),
        option if is_setting(option) => format!("{}=", option.replace('-', "_")),
        option => format!("read={{{option:?}: ...}}"),
    }
}

pub fn invalid(message: impl Into<String>) -> Error {
    Error(PyValueError::new_err(message.into()))
}

/// The failure of the file system behind an error, which Python programs expect as an `OSError`.
fn io_cause<'a>(error: &'a (dyn std::error::Error + 'static)) -> Option<&'a io::Error> {
    use decifuse_experiment::Error as Experiment;
    match (
        error.downcast_ref(),
        error.downcast_ref(),
        error.downcast_ref().map(decifuse::data::Error::kind),
    ) {
        (Some(Experiment::Io { cause, .. }), ..)
        | (_, Some(decifuse::Error::Io { cause, .. }), _)
        | (.., Some(ErrorKind::Io(cause))) => Some(cause),
        (Some(Experiment::In { cause, .. }), ..) => io_cause(&**cause),
        (Some(Experiment::Ensemble(cause)), ..) => io_cause(cause),
        (_, Some(decifuse::Error::Data(cause)), _) => io_cause(cause),
        (_, Some(decifuse::Error::Load { cause, .. } | decifuse::Error::File(cause)), _) => {
            match cause {
                FileError::Io(cause) => Some(cause),
                _ => None,
            }
        }
        _ => None,
    }
}
