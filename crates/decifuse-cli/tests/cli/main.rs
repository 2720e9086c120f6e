//! The binary, run as a user would run it.

mod decisions;
mod evaluate;
mod faults;
mod fit_predict;
mod fuse;
#[cfg(unix)]
mod manual;
mod released;
mod retune;
#[cfg(unix)]
mod safety;
mod score;
mod settings;
mod tables;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use rand::RngExt;
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_decifuse");

fn checkout(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(relative)
}

/// A scratch folder that commands run in. It starts with `iris.csv` and the pool file `quick.toml`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::copy(checkout("datasets/extended/iris.csv"), folder.path("iris.csv")).unwrap();
        folder.write(
            "quick.toml",
            "[[member]]\nkind = 'knn'\nk = [3, 9]\n[[member]]\nkind = 'logistic'\n",
        );
        folder
    }

    /// Also with a copy of each file in this folder of the checkout.
    fn with(source: &str) -> Self {
        let folder = Self::new();
        for entry in fs::read_dir(checkout(source)).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
        }
        folder
    }

    /// With `train.csv` and `new.csv`: loans that go bad the more often the higher their `debt`, each
    /// with an `id`, a `noise` column and a `region`. `change` rewrites the cells of the new ones.
    fn loans(change: impl Fn(&mut [String; 5])) -> Self {
        let (folder, mut rng) = (Self::new(), decifuse::Seed::new(0).rng());
        for (name, first) in [("train.csv", 0), ("new.csv", 2000)] {
            let mut text = "id,debt,noise,region,outcome\n".to_owned();
            for id in first..first + 2000 {
                let [debt, noise] = [(); 2].map(|()| rng.random::<f64>());
                let (region, outcome) = (
                    ["north", "south"][id % 2],
                    ["good", "bad"][usize::from(rng.random_bool(0.5 * debt.powi(3)))],
                );
                let mut cells = [
                    format!("0{id:04}x"),
                    format!("{:.4}", 10.0 + debt),
                    format!("{noise:.4}"),
                    region.into(),
                    outcome.into(),
                ];
                if first > 0 {
                    change(&mut cells);
                }
                text += &(cells.join(",") + "\n");
            }
            folder.write(name, &text);
        }
        folder
            .write("quick.toml", "[[member]]\nkind = 'logistic'\n[[member]]\nkind = 'gaussian'\n");
        folder
    }

    /// Fits the model `m`, and gives the notes.
    fn fit(&self, arguments: &str) -> String {
        self.run(&format!("fit --pool quick.toml -o m {arguments}")).1
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(line.split(' ')).current_dir(&self.0);
        command
    }

    /// Standard output and standard error of a command that must succeed.
    fn run(&self, line: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let notes = String::from_utf8(stderr).unwrap();
        assert!(status.success(), "{line}: {notes}");
        (String::from_utf8(stdout).unwrap(), notes)
    }

    fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(&format!("{line} --json")).0).unwrap()
    }

    /// Checks that a command fails, without a panic, with a message that holds each of these.
    fn refuses(&self, line: &str, words: &[&str]) {
        let Output { status, stderr, .. } = self.command(line).output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert!(matches!(status.code(), Some(1 | 2)), "{line}: {status}: {message}");
        assert!(words.iter().all(|word| message.contains(word)), "{line}: {message}");
    }
}

/// A figure that `score` or a summary's `held_out` gives in JSON.
fn value(figure: &serde_json::Value) -> f64 {
    figure["value"].as_f64().unwrap_or_else(|| panic!("{figure} is no figure"))
}

/// One column of CSV output that has no quoted cells.
fn column<'a>(csv: &'a str, name: &str) -> Vec<&'a str> {
    let mut rows = csv.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let place = rows.next().unwrap().iter().position(|&each| each == name).expect(name);
    rows.map(|row| row[place]).collect()
}
