use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use decifuse::ReadOptions;
use decifuse_experiment::{Experiment, RemoteFits, Run, Shard, Source};

use crate::{path, quick_pool, score};

fn experiment(settings: &str) -> Experiment {
    let mut experiment =
        Experiment::from_toml(&format!("protocol = {{ folds = 3 }}\n{settings}")).unwrap();
    let source =
        |name| Source::table(path(&format!("datasets/{name}.csv")), ReadOptions::default());
    experiment.datasets = vec![source("paper/wisconsin"), source("extended/iris")];
    experiment.pools = vec![("quick".into(), quick_pool())];
    experiment
}

fn fits(experiment: Experiment, out: &Path) -> usize {
    Run::new(experiment, out).unwrap().fill(Shard::WHOLE, &()).unwrap()
}

/// Every file of a report that is meant to be reproducible.
fn files(out: &Path) -> BTreeMap<String, Vec<u8>> {
    let paths = fs::read_dir(out).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.is_file() && !path.ends_with("timings.csv"));
    paths
        .map(|path| (path.file_name().unwrap().display().to_string(), fs::read(path).unwrap()))
        .collect()
}

#[test]
fn threads_shards_and_shipments_give_the_same_bytes() {
    let report = |threads, fill: &(dyn Fn(&Run) + Sync)| {
        let out = tempfile::tempdir().unwrap();
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let run = Run::new(experiment("rules = [{ set-level = 0.9 }]"), out.path()).unwrap();
            fill(&run);
            run.finish(&()).unwrap();
        });
        files(out.path())
    };
    let sharded = |run: &Run| {
        let counts = ["2/2", "1/2"].map(|shard| run.fill(shard.parse().unwrap(), &()).unwrap());
        assert_eq!((counts, run.fill(Shard::WHOLE, &()).unwrap()), ([6, 6], 0));
    };
    let shipped = |run: &Run| {
        for RemoteFits { settings, data, keys } in run.remote_fits().unwrap() {
            for key in keys {
                let entry = RemoteFits::fit(&settings, data.clone(), key, &()).unwrap();
                assert!(run.store(key + 1, &entry).is_err());
                run.store(key, &entry).unwrap();
            }
        }
        assert_eq!(run.fill(Shard::WHOLE, &()).unwrap(), 0);
    };
    let alone = report(1, &|_| ());
    assert!(alone.contains_key("report.html") && alone.contains_key("manifest.json"));
    assert!(alone == report(2, &sharded) && alone == report(5, &shipped));
}

#[test]
fn the_cache_serves_only_what_is_unchanged() {
    let folder = tempfile::tempdir().unwrap();
    let out = &folder.path().join("out");
    assert_eq!(fits(experiment(""), out), 6);
    assert_eq!(fits(experiment("combiners = ['knora-u', 'bks']\nconfidence = 'kde'"), out), 0);
    assert_eq!(fits(experiment("seed = 1"), out), 6);
    assert_eq!(fits(experiment("profiles = 'in-sample'"), out), 6);
    assert_eq!(
        fits(
            Experiment { pools: vec![("quick".into(), decifuse::Pool::paper())], ..experiment("") },
            out
        ),
        6
    );

    let iris = fs::read_to_string(path("datasets/extended/iris.csv")).unwrap();
    let edits = [
        ("\n", "\r\n", 0),
        ("5.1,3.5,1.4,0.2", "5.1,3.5,1.4,0.3", 3),
        ("5.1,3.5,1.4,0.2,Iris-setosa", "5.1,3.5,1.4,0.2,Iris-virginica", 3),
    ];
    for (old, new, expected) in edits {
        let mut edited = experiment("");
        edited.datasets[1].path = folder.path().join("iris.csv");
        fs::write(&edited.datasets[1].path, iris.replace(old, new)).unwrap();
        assert_eq!(fits(edited, out), expected, "{new}");
    }
}

#[test]
fn a_damaged_entry_is_made_again() {
    let out = tempfile::tempdir().unwrap();
    fits(experiment(""), out.path());
    let entry = fs::read_dir(out.path().join("cache")).unwrap().next().unwrap().unwrap().path();
    fs::write(&entry, &fs::read(&entry).unwrap()[..100]).unwrap();
    assert_eq!(fits(experiment(""), out.path()), 1);
}

#[test]
fn exported_profiles_read_back_with_the_same_errors() {
    let out = tempfile::tempdir().unwrap();
    let run = Run::new(experiment(""), out.path()).unwrap();
    let fitted = run.finish(&()).unwrap();
    run.export_profiles().unwrap();

    let (folder, members) = (out.path().join("profiles/wisconsin"), quick_pool().members());
    let predictions =
        members.iter().map(|member| folder.join(format!("quick/{member}.csv"))).collect();
    let datasets =
        vec![Source::saved(predictions, folder.join("labels.csv"), ReadOptions::default())];
    let saved = Run::new(Experiment { datasets, ..experiment("") }, out.path().join("again"))
        .unwrap()
        .finish(&())
        .unwrap();
    for method in members.iter().map(String::as_str).chain(["sum", "vote", "oracle"]) {
        assert_eq!(score(&saved, method), score(&fitted, method), "{method}");
    }
}

#[test]
fn reject_rules_are_tried_on_each_combiner() {
    let out = tempfile::tempdir().unwrap();
    let settings = "combiners = ['sum']\nanswer-unfamiliar = true\nrules = [{ threshold = [0.0, 0.95] }, { max-error = [0.001, 0.3] }]";
    let results = Run::new(experiment(settings), out.path()).unwrap().finish(&()).unwrap();
    let sum = results.methods.iter().position(|method| method.name == "sum").unwrap();
    let [all, strict, uncertified, easy] = &results.datasets[0].outcomes[sum].rejections[..] else {
        panic!()
    };
    assert_eq!((all.coverage, all.selective_error), (1.0, Some(score(&results, "sum"))));
    assert!(strict.coverage < 1.0 && strict.selective_error < all.selective_error);
    assert_eq!(
        (uncertified.coverage, uncertified.selective_error, easy.coverage),
        (0.0, None, 1.0)
    );
}

#[test]
fn an_input_in_the_output_folder_is_spared() {
    let out = tempfile::tempdir().unwrap();
    let mut experiment = experiment("");
    let input = out.path().join("errors.csv");
    fs::copy(&experiment.datasets[1].path, &input).unwrap();
    experiment.datasets[1].path = input.clone();
    assert!(Run::new(experiment, out.path()).and_then(|run| run.finish(&())).is_err());
    assert_eq!(fs::read(input).unwrap(), fs::read(path("datasets/extended/iris.csv")).unwrap());
}
