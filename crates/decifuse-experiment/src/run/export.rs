//! Out-of-fold profiles, as the files that `--predictions` and `--labels` read.

use std::path::{Path, PathBuf};

use super::Run;
use super::dataset::SplitDataset;
use crate::Result;

impl Run {
    /// Writes `profiles/DATASET/labels.csv` and `profiles/DATASET/POOL/MEMBER.csv`, after
    /// [`fill`](Self::fill). They hold each row that the first repeat tests, in input order.
    pub fn export_profiles(&self) -> Result<()> {
        let folders = file_names(self.sets.iter().map(|set| &set.name));
        for (index, (set, folder)) in
            self.sets.iter().zip(folders).enumerate().filter(|(_, (set, _))| set.table().is_some())
        {
            self.export_set(index, set, &Path::new("profiles").join(folder))?;
        }
        Ok(())
    }

    fn export_set(&self, index: usize, set: &SplitDataset, folder: &Path) -> Result<()> {
        let first_repeat = &set.splits[..set.splits.len() / self.experiment.protocol.repeats];
        let mut tested: Vec<(usize, usize, usize)> = (first_repeat.iter().enumerate())
            .flat_map(|(split, rows)| {
                rows.test.iter().enumerate().map(move |(place, &row)| (row, split, place))
            })
            .collect();
        tested.sort_unstable();
        let classes = set.classes.names();

        self.write_csv(folder.join("labels.csv"), |csv| {
            let groups = set.rows.groups();
            groups.inspect(|_| _ = csv.text("group"));
            csv.text("label").end_row()?;
            tested.iter().try_for_each(|&(row, ..)| {
                groups.inspect(|groups| _ = csv.text(&format!("g{}", groups[row])));
                csv.text(&classes[set.rows.labels()[row]]).end_row()
            })
        })?;
        for (pool, pool_folder) in
            file_names(self.experiment.pools.iter().map(|(name, _)| name)).enumerate()
        {
            let splits = self.evidence(index, pool)?;
            for (member, name) in file_names(set.members[pool].iter()).enumerate() {
                self.write_csv(
                    folder.join(&pool_folder).join(name).with_extension("csv"),
                    |csv| {
                        classes.iter().fold(&mut *csv, |csv, class| csv.text(class)).end_row()?;
                        tested.iter().try_for_each(|&(_, split, place)| {
                            let row = &splits[split].test.profiles().member(member)
                                [place * classes.len()..][..classes.len()];
                            row.iter()
                                .fold(&mut *csv, |csv, &probability| csv.number(probability))
                                .end_row()
                        })
                    },
                )?;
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
