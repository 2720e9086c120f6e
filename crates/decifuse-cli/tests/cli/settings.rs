//! Every option of a fit, through every interface here. Python's tests check the same list.

use decifuse::Settings;
use serde_json::{Value, json};

use crate::Folder;

/// Options that can be given together. A new option fails the test until it is among them.
fn examples() -> [Value; 7] {
    let row = |class: usize| {
        let cost = |answer: usize| f64::from(u8::from(class != answer)) * 1.5;
        json!({"Iris-setosa": cost(0), "Iris-versicolor": cost(1), "Iris-virginica": cost(2)})
    };
    [
        json!({"pool": "quick.toml", "combiner": "vote", "select": 2, "selection": "greedy", "confidence": "kde", "seed": 3, "threshold": 0.6}),
        json!({"coverage": 0.9, "answer-unfamiliar": true, "independent-rows": true}),
        json!({"min-recall": {"Iris-setosa": 0.5}, "cost": "balanced"}),
        json!({"cost-matrix": {"Iris-setosa": row(0), "Iris-versicolor": row(1), "Iris-virginica": row(2)}}),
        json!({"reject-cost": 0.25}),
        json!({"max-error": 0.5, "delta": 0.25, "calibration-share": 0.5}),
        json!({"set-level": 0.75, "per-class": true}),
    ]
}

/// Whether `value` has this key with this value, or with a table of this name, at any depth.
fn holds(value: &Value, key: &str, wanted: &Value) -> bool {
    match value {
        Value::Object(table) => {
            table.get(key).is_some_and(|found| found == wanted || found["name"] == *wanted)
                || table.values().any(|inner| holds(inner, key, wanted))
        }
        Value::Array(list) => list.iter().any(|inner| holds(inner, key, wanted)),
        _ => false,
    }
}

#[test]
fn every_option_reaches_the_model_and_the_experiment() {
    let (folder, mut tried) = (Folder::new(), Vec::new());
    let classes = "Iris-setosa,Iris-versicolor,Iris-virginica";
    folder.write("costs.csv", &format!("{classes}\n0,1.5,1.5\n1.5,0,1.5\n1.5,1.5,0\n"));
    for example in examples() {
        let mut options = example.as_object().unwrap().clone();
        options.insert("pool".into(), "quick.toml".into());
        let flag = |(key, value): (&String, &Value)| match value {
            Value::Bool(true) => format!(" --{key}"),
            Value::Object(_) if key == "cost-matrix" => format!(" --{key} costs.csv"),
            Value::Object(_) => format!(" --{key} Iris-setosa={}", value["Iris-setosa"]),
            _ => format!(" --{key} {}", value.to_string().trim_matches('"')),
        };
        let flags: String = options.iter().map(flag).collect();
        let lines: String = options
            .iter()
            .map(|(key, value)| format!("{key} = {value}\n").replace(':', "="))
            .collect();
        folder.write("study.toml", &format!("datasets = ['iris.csv']\n{lines}"));

        folder.run(&format!("fit iris.csv -o model{flags}"));
        let stored = folder.json("inspect model")["settings"].clone();
        let manifests = [format!("iris.csv{flags}"), "--experiment study.toml".into()].map(|how| {
            folder.run(&format!("evaluate --folds 2 {how}"));
            serde_json::from_str::<Value>(&folder.read("results/manifest.json")).unwrap()
        });
        assert_eq!(manifests[0]["settings"]["pools"], manifests[1]["settings"]["pools"]);
        for (key, value) in &options {
            assert!(holds(&stored, key, value), "fit lacks {key}");
            let in_manifest = |manifest: &Value| match key.as_str() {
                "pool" => manifest["settings"]["pools"][0][0] == "quick",
                "combiner" => holds(manifest, "method", value),
                _ => holds(manifest, key, value),
            };
            assert!(manifests.iter().all(in_manifest), "evaluate lacks {key}");
        }
        tried.extend(options.keys().cloned());
    }
    assert!(Settings::keys().iter().all(|key| tried.contains(key)), "{:?}", Settings::keys());
}

#[test]
fn only_options_that_change_the_members_refit_them() {
    let folder = Folder::new();
    let fits = |options: &str| {
        let line =
            format!("evaluate iris.csv --pool quick.toml --folds 2 --set-level 0.8{options}");
        folder.run(&line).1.contains("note: 0 new fits")
    };
    let cached =
        ["", " --confidence kde --select 2", " --calibration-share 0.5", " --seed 1"].map(fits);
    assert_eq!(cached, [false, true, false, false]);
}
