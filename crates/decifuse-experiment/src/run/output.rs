//! The files that a run leaves in its folder.

use std::fs;
use std::path::Path;

use decifuse::data::{CsvWriter, check_not_input};
use decifuse_report::{Report, Results};
use serde_json::json;

use super::files::write_file;
use super::score::Timing;
use super::{Run, VERSION};
use crate::{Error, Result};

const MANIFEST: &str = "manifest.json";

impl Run {
    /// Writes a file into the run's folder, whole or not at all, and never over an input.
    pub fn write_file(&self, name: impl AsRef<Path>, contents: &[u8]) -> Result<()> {
        let path = self.folder.join(name);
        check_not_input(&path, self.experiment.inputs())?;
        write_file(&path, contents)
    }

    pub(super) fn write(&self, results: &Results, timings: &[Timing]) -> Result<()> {
        let mut files = Report::new(results)?.render();
        let names: Vec<String> = files.iter().map(|(name, _)| name.clone()).collect();
        self.remove_stale_figures(&names);
        files.insert(0, (MANIFEST.into(), self.manifest(&names)));
        for (name, contents) in files {
            self.write_file(name, contents.as_bytes())?;
        }
        self.write_csv("timings.csv", |csv| {
            csv.text("dataset")
                .text("method")
                .text("fit_seconds")
                .text("predict_seconds")
                .end_row()?;
            timings.iter().try_for_each(|Timing { dataset, method, seconds: [fit, predict] }| {
                csv.text(dataset).text(method).number(*fit as f32).number(*predict as f32).end_row()
            })
        })
    }

    pub(super) fn write_csv(
        &self,
        name: impl AsRef<Path>,
        rows: impl FnOnce(&mut CsvWriter<Vec<u8>>) -> std::io::Result<()>,
    ) -> Result<()> {
        let mut csv = CsvWriter::new(Vec::new());
        let contents =
            rows(&mut csv).and_then(|()| csv.finish()).map_err(Error::io(name.as_ref()))?;
        self.write_file(name, &contents)
    }

    /// Figures are named after data sets and winners, so an earlier report may have others.
    fn remove_stale_figures(&self, current: &[String]) {
        let manifest = fs::read(self.folder.join(MANIFEST)).unwrap_or_default();
        let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap_or_default();
        let listed = manifest["report_files"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|name| name.as_str());
        for name in
            listed.filter(|name| name.ends_with(".svg") && !current.iter().any(|each| each == name))
        {
            if Path::new(name).file_name().is_some_and(|plain| plain == name) {
                let _ = fs::remove_file(self.folder.join(name));
            }
        }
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
