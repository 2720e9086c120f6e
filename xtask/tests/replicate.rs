//! `cargo xtask replicate`, on two small sets.

use std::process::Command;

/// What a run prints, and one of the files that it writes.
fn replicate(args: &str, file: &str) -> (String, String) {
    let out = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.arg("replicate").args(args.split(' ')).args(["--sets", "haberman,sonar", "--out"]);
    let output = command.arg(out.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (
        String::from_utf8(output.stdout).unwrap(),
        std::fs::read_to_string(out.path().join(file)).unwrap(),
    )
}

#[test]
fn threads_change_nothing_and_the_seed_does() {
    let [one, two, five] =
        [1, 2, 5].map(|threads| replicate(&format!("--threads {threads}"), "errors.csv"));
    assert!(one == two && one == five);
    assert!(one.1.lines().map(|line| line.split(',').count()).eq([20; 3]));
    assert_ne!(replicate("--seed 1", "errors.csv").1, one.1);
}

#[test]
fn claims_are_judged_by_the_run() {
    let (printed, report) = replicate("--pool linfa", "replication.md");
    // Two sets give a far larger critical difference than the paper's thirteen.
    let claim = printed.lines().find(|line| line.contains("is 7.76")).unwrap();
    assert!(claim.contains("does not hold") && claim.contains("CD 19.79"), "{claim}");
    assert!(report.contains("correct-only") && report.contains("critical-difference.svg"));
}

#[test]
fn the_rejection_experiment_has_each_rule_and_size() {
    let (printed, plot) = replicate("rejection", "thresholds.svg");
    assert_eq!(printed.matches("(select=").count(), 2 * 16);
    assert!(plot.contains("Rejection rate, T = 9"));
}
