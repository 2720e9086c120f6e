use std::fs;
use std::io::Write;
use std::path::Path;

use decifuse::data::OutputFile;

use crate::{Error, Result};

pub(super) fn write_file(path: &Path, contents: &[u8]) -> Result<()> {
    path.parent()
        .into_iter()
        .try_for_each(|folder| fs::create_dir_all(folder).map_err(Error::io(folder)))?;
    let mut file = OutputFile::create(path)?;
    file.write_all(contents).map_err(Error::io(path))?;
    Ok(file.commit()?)
}
