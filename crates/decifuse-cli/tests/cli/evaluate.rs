use std::fs;
use std::process::Stdio;

use crate::{Folder, checkout};

fn with_two_sets() -> Folder {
    let folder = Folder::new();
    fs::copy(checkout("datasets/paper/pima.csv"), folder.path("pima.csv")).unwrap();
    folder
}

#[test]
fn compare_reads_what_evaluate_writes() {
    let folder = with_two_sets();
    let evaluated =
        folder.json("evaluate iris.csv pima.csv --pool quick.toml --combiner mcv,greedy");
    let compared = folder.json("compare results/errors.csv --lower-is-better --diagram ranks.svg");
    assert_eq!(compared["mean_ranks"].as_object().unwrap().len(), 7);
    for key in ["mean_ranks", "friedman", "critical_difference"] {
        assert_eq!(compared[key], evaluated["comparison"][key]);
    }
    assert!(folder.read("ranks.svg").contains("greedy"));
    folder.refuses("compare results/errors.csv", &["--lower-is-better"]);
}

#[test]
fn compare_finds_the_papers_critical_difference() {
    let folder = Folder::new();
    fs::copy(checkout("tests/data/replication-errors.csv"), folder.path("errors.csv")).unwrap();
    let comparison = folder.json("compare errors.csv --lower-is-better");
    assert!((comparison["critical_difference"].as_f64().unwrap() - 7.762_934).abs() < 1e-5);
    assert!((comparison["friedman"]["statistic"].as_f64().unwrap() - 94.765_173).abs() < 1e-5);
}

#[test]
fn a_run_that_is_killed_again_and_again_gives_the_same_bytes() {
    let folder = with_two_sets();
    let line = |out| {
        format!("evaluate iris.csv pima.csv --pool paper --combiner mcv --folds 5 --out {out}")
    };
    folder.run(&line("alone"));
    let files_in = |name| fs::read_dir(folder.path(name)).map_or(0, Iterator::count);
    // Killed while it fits, and then while it writes the report.
    for (watched, files) in [("killed/cache", 1), ("killed/cache", 6), ("killed", 3)] {
        let mut child = folder
            .command(&line("killed"))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while files_in(watched) < files && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        child.wait().unwrap();
    }
    folder.run(&line("killed"));
    for path in fs::read_dir(folder.path("alone")).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        if !["cache", "timings.csv"].contains(&name) {
            assert!(
                folder.read(&format!("killed/{name}")) == fs::read_to_string(&path).unwrap(),
                "{name}"
            );
        }
    }
}
