//! Runs the manual's examples.

use std::path::Path;
use std::process::Command;

use crate::{BINARY, Folder, checkout};

/// The contents of a page's code blocks in one language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(checkout(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.into()))
        .collect()
}

#[test]
fn the_commands_run() {
    for page in ["README.md", "docs/guide.md"] {
        let folder = Folder::new();
        for shared in ["datasets", "experiments"] {
            std::os::unix::fs::symlink(checkout(shared), folder.path(shared)).unwrap();
        }
        let script = blocks(page, "sh").concat();
        let lines: Vec<_> = script
            .lines()
            .filter(|line| !["cargo ", "pip "].iter().any(|tool| line.starts_with(tool)))
            .collect();
        assert!(lines.len() > 2, "{page}");
        let path = format!(
            "{}:{}",
            Path::new(BINARY).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let output = Command::new("sh")
            .args(["-exc", &lines.join("\n")])
            .env("PATH", path)
            .current_dir(&folder.0)
            .output()
            .unwrap();
        assert!(output.status.success(), "{page}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn the_settings_files_are_valid() {
    for (page, is_pool) in [("docs/experiments.md", false), ("docs/learners.md", true)] {
        let (folder, examples) = (Folder::new(), blocks(page, "toml"));
        assert!(!examples.is_empty(), "{page}");
        for example in examples {
            folder.write("example.toml", &example);
            match is_pool {
                true => drop(decifuse_experiment::read_pool(folder.path("example.toml")).unwrap()),
                false => drop(
                    decifuse_experiment::Experiment::read(folder.path("example.toml")).unwrap(),
                ),
            }
        }
    }
}
