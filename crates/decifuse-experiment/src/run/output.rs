//! The files that a run leaves in its folder.

use std::fs;
use std::path::Path;

use decifuse::data::CsvWriter;
use decifuse_report::{Report, Results};
use serde_json::json;

use super::folder::{Folder, MANIFEST, TIMINGS};
use super::score::Timing;
use super::{Run, VERSION};
use crate::{Error, Result};

impl Run {
    /// Writes a file into the run's folder, whole or not at all, and only over one that a run wrote.
    pub fn write_file(&self, name: impl AsRef<Path>, contents: &[u8]) -> Result<()> {
        let mut folder = self.open_folder(true)?;
        self.check_extra(&folder, name.as_ref())?;
        folder.write(name.as_ref(), contents)
    }

    pub(super) fn open_folder(&self, for_writing: bool) -> Result<Folder<'_>> {
        Folder::open(&self.folder, self.experiment.inputs().collect(), for_writing)
    }

    /// Checks a file that is no part of the report, and so in no manifest.
    pub(super) fn check_extra(&self, folder: &Folder, name: &Path) -> Result<()> {
        match folder.check(name) {
            Err(Error::Foreign(_)) if self.had_no_ledger => Ok(()),
            checked => checked,
        }
    }

    /// Fails if the folder holds a file of the user's that the report could replace.
    pub(super) fn checked(mut self) -> Result<Self> {
        self.had_no_ledger = self.open_folder(false)?.is_adopted;
        self.check_folder().map(|()| self)
    }

    fn check_folder(&self) -> Result<()> {
        let folder = self.open_folder(false)?;
        let datasets: Vec<String> = self.sets.iter().map(|set| set.name.clone()).collect();
        let metrics: Vec<String> =
            self.experiment.metrics.iter().map(ToString::to_string).collect();
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if [MANIFEST, TIMINGS].contains(&&*name)
                || Report::could_write(&name, &datasets, &metrics)
            {
                folder.check(name.as_ref())?;
            }
        }
        if self.exports_profiles { self.check_exports(&folder) } else { Ok(()) }
    }

    pub(super) fn write(&self, results: &Results, timings: &[Timing]) -> Result<()> {
        let (names, texts): (Vec<String>, Vec<String>) =
            Report::new(results)?.render().into_iter().unzip();
        let timings = csv(|csv| {
            let header = ["dataset", "method", "fit_seconds", "predict_seconds"];
            header.iter().fold(&mut *csv, |csv, name| csv.text(name)).end_row()?;
            timings.iter().try_for_each(|Timing { dataset, method, seconds: [fit, predict] }| {
                csv.text(dataset).text(method).number(*fit as f32).number(*predict as f32).end_row()
            })
        })?;
        let mut files = vec![(MANIFEST, self.manifest(&names).into_bytes()), (TIMINGS, timings)];
        files.extend(
            names.iter().map(String::as_str).zip(texts.into_iter().map(String::into_bytes)),
        );

        let mut folder = self.open_folder(true)?;
        files.iter().try_for_each(|(name, _)| folder.check(name.as_ref()))?;
        files.iter().try_for_each(|(name, contents)| folder.write(name.as_ref(), contents))?;
        if self.exports_profiles {
            self.export(&mut folder)?;
        }
        folder.remove_stale()
    }

    fn manifest(&self, files: &[String]) -> String {
        let data = self.sets.iter().map(|set| {
            json!({ "name": set.name, "rows": set.rows.count(), "xxh3-128": format!("{:032x}", set.hash) })
        });
        let manifest = json!({
            "versions": { "decifuse": VERSION, "architecture": std::env::consts::ARCH },
            "report_files": files,
            "seed": self.experiment.settings.seed.unwrap_or_default(),
            "data": data.collect::<Vec<_>>(),
            // A path that is not Unicode cannot be JSON, which is no reason to lose the run.
            "settings": serde_json::to_value(&self.experiment).unwrap_or_default(),
        });
        format!("{manifest:#}\n")
    }
}

pub(super) fn csv(
    rows: impl FnOnce(&mut CsvWriter<Vec<u8>>) -> std::io::Result<()>,
) -> Result<Vec<u8>> {
    let mut csv = CsvWriter::new(Vec::new());
    rows(&mut csv).and_then(|()| csv.finish()).map_err(Error::io(Path::new("a table")))
}
