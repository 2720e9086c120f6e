//! A file that appears only once it is complete.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::{NamedTempFile, TempPath};

use crate::ErrorKind;
use crate::error::{Result, in_file};

/// An output that takes the place of any previous file only when it is committed.
///
/// If it is dropped, or the disk fills, the previous file is as it was. On Linux it has no name
/// until then, so even a process that is killed leaves nothing behind. A link is followed, and
/// the permissions of a previous file are kept. A pipe or a device, such as `/dev/stdout`, is
/// written directly. Writes are not buffered.
#[derive(Debug)]
pub struct OutputFile {
    name: String,
    file: File,
    /// Where it goes when committed, unless it is written directly.
    destination: Option<PathBuf>,
    /// What it is called meanwhile, if it has to be called something.
    draft: Option<TempPath>,
}

impl OutputFile {
    /// Starts writing what will be the file at `path`. The path `-` is not special.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
        in_file(&name.clone(), || {
            let previous = fs::metadata(path).ok();
            let Some(destination) =
                follow(path)?.filter(|_| previous.as_ref().is_none_or(fs::Metadata::is_file))
            else {
                return Ok(Self {
                    name,
                    file: File::options().append(true).open(path)?,
                    destination: None,
                    draft: None,
                });
            };
            if previous.is_some() {
                // Renaming would replace a file that may not be written.
                File::options().write(true).open(path)?;
            }
            let (file, draft) = match unnamed::create(folder(&destination)) {
                Ok(file) => (file, None),
                Err(_) => {
                    let (file, draft) =
                        name_draft(&destination, |path| File::create_new(path))?.into_parts();
                    (file, Some(draft))
                }
            };
            if let Some(previous) = previous {
                file.set_permissions(previous.permissions())?;
            }
            Ok(Self { name, file, destination: Some(destination), draft })
        })
    }

    /// Waits until what was written is on the disk, so that a power cut after
    /// [`commit`](Self::commit) cannot lose both this file and the one that it replaces.
    pub fn sync(&self) -> io::Result<()> {
        self.seekable().map_or(Ok(()), File::sync_data).map_err(|error| self.named(error))
    }

    /// Puts the file in place.
    pub fn commit(self) -> Result<()> {
        let Some(destination) = self.destination else { return Ok(()) };
        in_file(&self.name, || {
            let draft = match self.draft {
                Some(draft) => draft,
                None => name_draft(&destination, |path| unnamed::link(&self.file, path))?
                    .into_temp_path(),
            };
            Ok(draft.persist(&destination).map_err(io::Error::from)?)
        })
    }

    /// The file, if it is ours alone and so can be written in any order.
    pub(super) fn seekable(&self) -> Option<&File> {
        self.destination.is_some().then_some(&self.file)
    }

    /// Adds the file's name to an error, and keeps its kind.
    pub(super) fn named(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("{}: {error}", self.name))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Refuses an output that is one of the inputs, under any name or link. The path `-` is standard
/// input among the inputs, and standard output as the output.
pub fn check_not_input(
    output: impl AsRef<Path>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    // Only regular files are opened, since opening a pipe can block, or end it for its writer.
    let handle = |path: &Path, standard: fn() -> io::Result<Handle>| match path == Path::new("-") {
        true => standard()
            .ok()
            .filter(|handle| handle.as_file().metadata().is_ok_and(|data| data.is_file())),
        false => path.is_file().then(|| Handle::from_path(path).ok()).flatten(),
    };
    let Some(written) = handle(output.as_ref(), Handle::stdout) else { return Ok(()) };
    match inputs
        .into_iter()
        .find(|input| handle(input.as_ref(), Handle::stdin).as_ref() == Some(&written))
    {
        Some(input) => {
            let name = if output.as_ref() == Path::new("-") {
                "standard output".into()
            } else {
                output.as_ref().display().to_string()
            };
            Err(ErrorKind::OutputIsInput(crate::Input::from(input).name().into()).in_file(&name))
        }
        None => Ok(()),
    }
}

/// Where `path` leads, whether or not a file is there yet; `None` if it is to a file descriptor.
fn follow(path: &Path) -> io::Result<Option<PathBuf>> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let folder = folder(&path).canonicalize()?;
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return Ok(None);
        }
        match fs::read_link(&path) {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(Some(path)),
        }
    }
    Err(io::Error::other("its links lead in a circle"))
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn name_draft<T>(
    destination: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".decifuse-").make_in(folder(destination), make)
}

/// Files that have no name until they are given one. Not every file system has them.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, fs, io};

    pub fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666))?.into();
        fs::metadata(descriptor(&file)).map(|_| file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, descriptor(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn descriptor(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
