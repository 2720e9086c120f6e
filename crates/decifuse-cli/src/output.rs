//! The file that a command writes beside the result it prints.

use std::path::Path;

use anyhow::{Result, ensure};
use decifuse_data::{OutputFile, check_not_input};

/// Opens `path`, unless it is one of the `inputs`. Standard output is taken, and `if_taken` says by what.
pub fn create(
    path: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    if_taken: &str,
) -> Result<OutputFile> {
    ensure!(path.as_os_str() != "-", "{if_taken}");
    check_not_input(path, inputs)?;
    Ok(OutputFile::create(path)?)
}

/// [`create`], for a model.
pub fn create_model(
    path: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<OutputFile> {
    create(path, inputs, "the summary goes to standard output, so give the model a file")
}
