//! A run's folder. A ledger there lists the files that runs wrote, and no other is ever replaced.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use decifuse::data::check_not_input;
use xxhash_rust::xxh3::xxh3_64;

use super::files::write_file;
use crate::{Error, Result};

/// Each line has a checksum and a name. It is also the lock that keeps two runs apart.
const LEDGER: &str = ".decifuse-files";
pub(super) const MANIFEST: &str = "manifest.json";
pub(super) const TIMINGS: &str = "timings.csv";
pub(super) const PROFILES: &str = "profiles";

type Entry = (PathBuf, u64);

/// The folder, locked for as long as this lives.
pub(super) struct Folder<'a> {
    path: &'a Path,
    inputs: Vec<&'a PathBuf>,
    ledger: Option<File>,
    earlier: BTreeSet<Entry>,
    /// Whether it was made by a release that kept no ledger, and so is known by its manifest.
    pub is_adopted: bool,
    written: BTreeSet<Entry>,
}

impl<'a> Folder<'a> {
    /// Waits until no other run is writing there. Unless it is `for_writing`, nothing is created.
    pub fn open(path: &'a Path, inputs: Vec<&'a PathBuf>, for_writing: bool) -> Result<Self> {
        let (file, mut text) = (path.join(LEDGER), String::new());
        let mut lock = || -> io::Result<File> {
            for_writing.then(|| fs::create_dir_all(path)).transpose()?;
            let mut ledger =
                File::options().read(true).append(for_writing).create(for_writing).open(&file)?;
            // Some network file systems have no locks.
            let _ = if for_writing { ledger.lock() } else { ledger.lock_shared() };
            ledger.read_to_string(&mut text).map(|_| ledger)
        };
        let ledger = match lock() {
            Err(cause) if for_writing => return Err(Error::io(path)(cause)),
            opened => opened.ok(),
        };
        let entry = |line: &str| {
            let (sum, name) = line.split_once(' ')?;
            Some((PathBuf::from(name), u64::from_str_radix(sum, 16).ok()?))
        };
        let mut earlier: BTreeSet<Entry> = text.lines().filter_map(entry).collect();
        let listed = text.is_empty().then(|| listed_in_manifest(path)).flatten();
        let is_adopted = listed.is_some();
        earlier.retain(|(name, _)| is_within(name));
        let mut folder =
            Self { path, inputs, ledger, earlier, is_adopted, written: BTreeSet::new() };
        for entry in listed
            .into_iter()
            .flatten()
            .filter(|name| is_within(name))
            .filter_map(|name| found(path, &name))
        {
            for_writing.then(|| folder.record(&entry)).transpose()?;
            folder.earlier.insert(entry);
        }
        Ok(folder)
    }

    /// Fails if a file of this name is an input, or is not as a run left it.
    pub fn check(&self, name: &Path) -> Result<()> {
        check_not_input(self.path.join(name), &self.inputs)?;
        match found(self.path, name) {
            Some(entry) if !self.earlier.contains(&entry) && !self.written.contains(&entry) => {
                Err(Error::Foreign(self.path.join(name)))
            }
            _ => Ok(()),
        }
    }

    /// Writes a file that has passed a check, whole or not at all.
    pub fn write(&mut self, name: &Path, contents: &[u8]) -> Result<()> {
        // Recorded first, so that a run that is killed leaves no file that is not listed.
        let entry = (name.to_owned(), checksum(name, contents));
        self.record(&entry)?;
        self.written.insert(entry);
        write_file(&self.path.join(name), contents)
    }

    /// Removes what earlier runs wrote and this one did not, unless it was changed or is in use.
    pub fn remove_stale(mut self) -> Result<()> {
        let profiles = self.path.join(PROFILES).canonicalize();
        let is_exported = |input: &&PathBuf| matches!((input.canonicalize(), &profiles), (Ok(input), Ok(profiles)) if input.starts_with(profiles));
        let reads_profiles = self.inputs.iter().any(is_exported);
        let mut kept = std::mem::take(&mut self.written);
        for entry @ (name, _) in &self.earlier {
            if kept.contains(entry) || found(self.path, name).as_ref() != Some(entry) {
                continue;
            }
            let path = self.path.join(name);
            let is_in_use = (reads_profiles && name.starts_with(PROFILES))
                || check_not_input(&path, &self.inputs).is_err();
            if is_in_use || fs::remove_file(&path).is_err() {
                kept.insert(entry.clone());
            }
            let parents = name.ancestors().skip(1).filter(|parent| *parent != Path::new(""));
            parents.for_each(|parent| _ = fs::remove_dir(self.path.join(parent)));
        }
        self.ledger
            .iter()
            .try_for_each(|ledger| ledger.set_len(0))
            .map_err(Error::io(self.path))?;
        kept.iter().try_for_each(|entry| self.record(entry))
    }

    fn record(&self, (name, sum): &Entry) -> Result<()> {
        let line = format!("{sum:016x} {}\n", name.display());
        let recorded = self.ledger.iter().try_for_each(|mut file| file.write_all(line.as_bytes()));
        recorded.map_err(Error::io(&self.path.join(LEDGER)))
    }
}

/// The file of this name as it is now, if there is one.
fn found(folder: &Path, name: &Path) -> Option<Entry> {
    let path = Some(folder.join(name)).filter(|path| path.is_file())?;
    Some((name.into(), checksum(name, &fs::read(path).unwrap_or_default())))
}

/// Timings differ in every run, so only their header counts. The ledger is then reproducible too.
fn checksum(name: &Path, contents: &[u8]) -> u64 {
    let header = || contents.split(|&byte| byte == b'\n').next().unwrap_or_default();
    xxh3_64(if name == Path::new(TIMINGS) { header() } else { contents })
}

fn is_within(name: &Path) -> bool {
    name.components().all(|part| matches!(part, Component::Normal(_)))
}

fn listed_in_manifest(folder: &Path) -> Option<Vec<PathBuf>> {
    let manifest: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.join(MANIFEST)).ok()?).ok()?;
    manifest["versions"]["decifuse"].as_str()?;
    let listed = manifest["report_files"].as_array()?.iter().filter_map(|name| name.as_str());
    Some(listed.chain([MANIFEST, TIMINGS]).map(PathBuf::from).collect())
}
