//! Files that released versions saved.

use crate::{Folder, checkout};

fn assert_prints_as_before(folder: &Folder, name: &str, input: &str) {
    let printed = folder.run(&format!("predict {name}.dfm {input}")).0;
    let expected = folder.read(&format!("{name}.expected.csv"));
    let [ours, theirs] = [&printed, &expected].map(|it| Vec::from_iter(it.split([',', '\n'])));
    assert_eq!(ours.len(), theirs.len(), "{name}");
    for (ours, theirs) in ours.into_iter().zip(theirs) {
        match (ours.parse::<f32>(), theirs.parse::<f32>()) {
            (Ok(ours), Ok(theirs)) => assert!((ours - theirs).abs() < 1e-5, "{name}"),
            _ => assert_eq!(ours, theirs, "{name}"),
        }
    }
}

#[test]
fn models_of_format_2_print_what_they_printed() {
    let folder = Folder::with("tests/data/released/format-2");
    std::fs::copy(checkout("tests/data/released/0.1.0/new.csv"), folder.path("new.csv")).unwrap();
    for (name, input) in [("coverage", "new.csv"), ("sets", "new.csv"), ("raw", "raw.csv")] {
        assert_prints_as_before(&folder, name, input);
        assert!(folder.run(&format!("inspect {name}.dfm")).0.contains("held-out error"));
    }
}

#[test]
fn models_of_release_0_1_0_print_what_they_printed() {
    let folder = Folder::with("tests/data/released/0.1.0");
    let own = ["default", "kde-coverage", "max-error", "sets", "thresholds"]
        .map(|name| (name, "new.csv"));
    // Later models read these files in another way.
    let misread = [
        ("codes", "codes.csv"),
        ("pct", "pct.xlsx"),
        ("mixed", "mixed.xlsx"),
        ("dates", "dates.arff"),
    ];
    for (_, file) in misread {
        std::fs::copy(checkout("tests/data/faults").join(file), folder.path(file)).unwrap();
    }
    let saved = ("predictions", "--predictions members-new.npy");
    for (name, input) in own.into_iter().chain(misread).chain([saved]) {
        assert_prints_as_before(&folder, name, input);
        assert!(folder.json(&format!("inspect {name}.dfm"))["error"].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn settings_files_of_release_0_1_0_run() {
    let folder = Folder::with("tests/data/released/0.1.0");
    let table = folder.run("evaluate --experiment experiment.toml").0;
    assert!(table.contains("best two") && table.contains("mcv(reading=per-class)"), "{table}");
}
