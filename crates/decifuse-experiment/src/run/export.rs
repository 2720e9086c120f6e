//! Out-of-fold profiles, as the files that `--predictions` and `--labels` read.

use std::path::{Path, PathBuf};

use super::Run;
use super::folder::{Folder, PROFILES};
use super::output::csv;
use crate::Result;

/// Where one data set's files go.
struct Export {
    dataset: usize,
    labels: PathBuf,
    /// For each pool, a file for each member.
    members: Vec<Vec<PathBuf>>,
}

impl Run {
    /// Writes `profiles/DATASET/labels.csv` and `profiles/DATASET/POOL/MEMBER.csv`, after
    /// [`fill`](Self::fill). They hold each row that the first repeat tests, in input order.
    pub fn export_profiles(&self) -> Result<()> {
        self.export(&mut self.open_folder(true)?)
    }

    pub(super) fn export(&self, folder: &mut Folder) -> Result<()> {
        self.check_exports(folder)?;
        self.exports().try_for_each(|export| self.export_set(&export, folder))
    }

    pub(super) fn check_exports(&self, folder: &Folder) -> Result<()> {
        let mut files =
            self.exports().flat_map(|it| it.members.into_iter().flatten().chain([it.labels]));
        files.try_for_each(|name| self.check_extra(folder, &name))
    }

    fn exports(&self) -> impl Iterator<Item = Export> {
        let names = file_names(self.sets.iter().map(|set| &set.name));
        let tables = names.enumerate().filter(|(dataset, _)| self.sets[*dataset].table().is_some());
        tables.map(|(dataset, name)| {
            let (root, pools) = (Path::new(PROFILES).join(name), self.experiment.pools.iter());
            let of_pool = |(pool, members): (PathBuf, &Vec<String>)| {
                file_names(members.iter())
                    .map(|it| root.join(&pool).join(it).with_extension("csv"))
                    .collect()
            };
            let members = file_names(pools.map(|(name, _)| name)).zip(&self.sets[dataset].members);
            Export {
                dataset,
                members: members.map(of_pool).collect(),
                labels: root.join("labels.csv"),
            }
        })
    }

    fn export_set(&self, export: &Export, folder: &mut Folder) -> Result<()> {
        let set = &self.sets[export.dataset];
        let first_repeat = &set.splits[..set.splits.len() / self.experiment.protocol.repeats];
        let mut tested: Vec<(usize, usize, usize)> = (first_repeat.iter().enumerate())
            .flat_map(|(split, rows)| {
                rows.test.iter().enumerate().map(move |(place, &row)| (row, split, place))
            })
            .collect();
        tested.sort_unstable();
        let classes = set.classes.names();

        let labels = csv(|csv| {
            let groups = set.rows.groups();
            groups.inspect(|_| _ = csv.text("group"));
            csv.text("label").end_row()?;
            tested.iter().try_for_each(|&(row, ..)| {
                groups.inspect(|groups| _ = csv.text(&format!("g{}", groups[row])));
                csv.text(&classes[set.rows.labels()[row]]).end_row()
            })
        })?;
        folder.write(&export.labels, &labels)?;
        for (pool, members) in export.members.iter().enumerate() {
            let splits = self.evidence(export.dataset, pool)?;
            for (member, name) in members.iter().enumerate() {
                let profiles = csv(|csv| {
                    classes.iter().fold(&mut *csv, |csv, class| csv.text(class)).end_row()?;
                    tested.iter().try_for_each(|&(_, split, place)| {
                        let all = splits[split].test.profiles().member(member);
                        let row = &all[place * classes.len()..][..classes.len()];
                        row.iter().fold(&mut *csv, |csv, &support| csv.number(support)).end_row()
                    })
                })?;
                folder.write(name, &profiles)?;
            }
        }
        Ok(())
    }
}

/// A distinct, plain file name for each name, so that none can lead out of the folder.
fn file_names<'a>(names: impl Iterator<Item = &'a String>) -> impl Iterator<Item = PathBuf> {
    let mut taken = std::collections::HashSet::new();
    names.map(move |name| {
        let plain = |character: char| {
            if character.is_alphanumeric() || character == '-' { character } else { '_' }
        };
        let mut name: String = name.chars().take(50).map(plain).collect();
        while name.is_empty() || !taken.insert(name.to_lowercase()) {
            name += &format!("_{}", taken.len());
        }
        name.into()
    })
}
