//! Figures that do not flatter, costs, weights, unfamiliar rows and ids.

use crate::{Folder, checkout, column, value};

fn share(cells: &[&str], wanted: &str) -> f64 {
    cells.iter().filter(|&&cell| cell == wanted).count() as f64 / cells.len() as f64
}

#[test]
fn copied_coin_flips_are_seen_for_what_they_are() {
    let folder = Folder::with("tests/data/faults");
    folder.write("quick.toml", "[[member]]\nkind = 'knn'\nk = [1]\n");
    folder.refuses(
        "fit noise_x4.csv --pool quick.toml -o m --max-error 0.05",
        &["cannot be certified"],
    );
    assert!(folder.fit("noise_x4.csv").contains("600 of the 800 rows are copies"));
    assert!(folder.json("inspect m")["error"].as_f64().unwrap() > 0.4);
    assert!(
        folder.run("inspect m").0.contains("no better than always answering the commonest class")
    );
    let evaluated = |options: &str| {
        let results = folder
            .json(&format!("evaluate noise_x4.csv --pool quick.toml --metrics error{options}"));
        results["results"]["datasets"][0]["outcomes"][0]["scores"][0].as_f64().unwrap()
    };
    assert!(evaluated("") > 0.4 && evaluated(" --protocol hold-out") > 0.3);
    assert!(evaluated(" --independent-rows") < 0.05);
}

#[test]
fn the_summary_shows_a_class_that_is_never_the_answer() {
    let folder = Folder::with("tests/data/faults");
    let summary = folder.run("fit rare.csv --pool quick.toml -o m --max-error 0.04 -q").0;
    for words in [
        "\"fraud\" is never the answer",
        "--cost",
        "always answering the commonest class errs on",
        "AUC",
        "log loss",
    ] {
        assert!(summary.contains(words), "{summary}");
    }
    let notes = folder.fit("rare.csv --max-error 0.1 --per-class");
    assert!(notes.contains("\"fraud\" is never the answer, since a max error of 0.1"), "{notes}");
    folder.refuses(
        "fit rare.csv --pool quick.toml -o m --min-recall fraud=0.95",
        &["\"fraud\"", "at least 45", "highest recall"],
    );
}

#[test]
fn held_out_coverage_is_not_fitted_on_its_own_rows() {
    let folder = Folder::new();
    let coverage = |seed| {
        folder.json(&format!("fit iris.csv --pool quick.toml -o m --coverage 0.7 --seed {seed}"))["coverage"].as_f64().unwrap()
    };
    let all = Vec::from_iter((0..6).map(coverage));
    assert!(
        all.iter().all(|it| (it - 0.7).abs() < 0.08) && all.iter().any(|it| *it != all[0]),
        "{all:?}"
    );
    let sets = folder.run("fit iris.csv --pool quick.toml -o m --set-level 0.9").0;
    assert!(sets.contains("hit rate") && sets.contains("mean size"), "{sets}");
}

#[test]
fn unfamiliar_rows_are_marked_and_any_rule_rejects_them() {
    let folder = Folder::new();
    let text = std::fs::read_to_string(checkout("datasets/extended/wdbc.csv")).unwrap();
    folder.write("wdbc.csv", &text);
    let (header, rows) = text.split_once('\n').unwrap();
    let changes: [fn(f64) -> String; 3] =
        [|_| "0".into(), |it| (it / 10.0).to_string(), |_| String::new()];
    for change in changes {
        let row = |row: &str| {
            Vec::from_iter(row.split(',').map(|it| it.parse().map_or(it.into(), change))).join(",")
                + "\n"
        };
        folder
            .write("new.csv", &format!("{header}\n{}", rows.lines().map(row).collect::<String>()));
        for (rule, rejected) in [
            ("", 0.0),
            (" --threshold 0", 1.0),
            (" --set-level 0.8", 1.0),
            (" --threshold 0 --answer-unfamiliar", 0.0),
        ] {
            folder.fit(&format!("wdbc.csv{rule}"));
            let output = folder.run("predict m new.csv").0;
            assert!(output.lines().next().unwrap().ends_with(",unfamiliar"));
            assert_eq!(
                ["unfamiliar", "rejected"].map(|it| share(&column(&output, it), "true")),
                [1.0, rejected],
                "{rule}"
            );
        }
    }
}

#[test]
fn costs_move_the_decision_however_they_are_given() {
    let folder = Folder::loans(|_| {});
    let output = |costs: &str| {
        folder.fit(&format!("train.csv{costs}"));
        folder.run("predict m new.csv").0
    };
    let (plain, wary) = (output(""), output(" --cost bad=9"));
    assert_eq!(column(&plain, "p_bad"), column(&wary, "p_bad"));
    for (answer, p) in column(&wary, "prediction").into_iter().zip(column(&wary, "p_bad")) {
        assert_eq!(answer == "bad", p.parse::<f64>().unwrap() > 0.1);
    }
    for matrix in [
        ",good,bad\nbad,9,0\ngood,0,1\n",
        "bad;good\n0;4,5\n0,5;0\n",
        "truth,bad,good\nbad,-9,0\ngood,1,0\n",
    ] {
        folder.write("costs.csv", matrix);
        assert_eq!(output(" --cost-matrix costs.csv"), wary, "{matrix}");
    }
    for (matrix, cause) in [
        (",good,bad\nbad,9,0\ngood,0,\n", "costs"),
        (",good,bda\nbad,9,0\ngood,0,1\n", "bda"),
        (",good\ngood,1\n", "lacks \"bad\""),
    ] {
        folder.write("costs.csv", matrix);
        folder.refuses("fit train.csv -o m --cost-matrix costs.csv", &[cause]);
    }
    folder.refuses("fit train.csv -o costs.csv --cost-matrix costs.csv", &["costs.csv"]);
    folder.refuses("fit train.csv -o m --cost bda=2", &["bda", "bad"]);
    folder.refuses("fit train.csv -o m --cost bad=2,bad=3", &["once"]);
    assert!(share(&column(&output(" --cost balanced"), "prediction"), "bad") > 0.3);
}

#[test]
fn evaluate_ranks_on_cost_and_shows_what_a_guarantee_is_about() {
    let folder = Folder::loans(|_| {});
    let results = &folder.json("evaluate train.csv --pool quick.toml --combiner sum --folds 3 --cost bad=9 --min-recall bad=0.9")["results"];
    let sum =
        results["methods"].as_array().unwrap().iter().position(|it| it["name"] == "sum").unwrap();
    let sum = &results["datasets"][0]["outcomes"][sum];
    let cost =
        |cell: &serde_json::Value| match (cell["actual"] == cell["predicted"], cell["actual"] == 0)
        {
            (true, _) => 0.0,
            (false, is_bad) => cell["rows"].as_f64().unwrap() * if is_bad { 9.0 } else { 1.0 },
        };
    let mean = sum["confusion"].as_array().unwrap().iter().map(cost).sum::<f64>() / 2000.0;
    assert!(
        results["metrics"][0]["name"] == "cost"
            && (sum["scores"][0].as_f64().unwrap() - mean).abs() < 1e-9
    );
    assert_eq!(sum["rejections"][0]["rule"], "min recall 0.9 for bad at delta 0.1");
    assert!(sum["rejections"][0]["guaranteed"].as_f64().unwrap() > 0.88);
}

#[test]
fn a_column_of_weights_is_no_feature_and_weighs_every_figure() {
    let folder = Folder::loans(|_| {});
    let weighted = |name: &str, weight: &dyn Fn(&str) -> &'static str| {
        let rows: String = folder
            .read(name)
            .lines()
            .skip(1)
            .map(|row| format!("{row},{}\n", weight(row)))
            .collect();
        folder.write(&format!("w-{name}"), &format!("id,debt,noise,region,outcome,count\n{rows}"));
    };
    ["train.csv", "new.csv"]
        .iter()
        .for_each(|name| weighted(name, &|row| if row.ends_with("bad") { "7" } else { "1" }));
    folder.fit("w-train.csv --weight count");
    let model = folder.json("inspect m");
    assert_eq!(model["columns"], serde_json::json!(["debt", "noise", "region"]));
    let baselines = [
        model["held_out"].clone(),
        folder.json("score m w-new.csv"),
        folder.json("score m new.csv"),
    ];
    let [fitted, new, unweighted] = baselines.map(|it| it["baseline_error"].as_f64().unwrap());
    assert!(fitted > 0.45 && new > 0.45 && unweighted < 0.15);
    assert!(value(&model["held_out"]["classes"][0]["recall"]) > 0.7);
    assert!(folder.run("score m new.csv").1.contains("no weights"));
    let error = |how: &str| {
        folder.json(&format!("evaluate {how} --pool quick.toml --folds 2"))["results"]["datasets"]
            [0]["outcomes"][0]["scores"][0]
            .as_f64()
    };
    assert!(error("train.csv") < Some(0.15) && error("w-train.csv --weight count") > Some(0.2));
    for (weight, cause) in [("-1", "weights of 0 or more"), ("", "blank"), ("0", "zero")] {
        weighted("train.csv", &|_| weight);
        folder.refuses("fit w-train.csv --weight count -o m", &[cause]);
    }
}

#[test]
fn ids_come_first_and_as_they_were_written() {
    let folder = Folder::loans(|cells| {
        if cells[0] == "02001x" {
            cells[0] = "=1+1".into();
        }
    });
    folder.fit("train.csv");
    let (input, plain) = (folder.read("new.csv"), folder.run("predict m new.csv").0);
    let output = folder.run("predict m new.csv --id DEBT,id").0;
    assert_eq!(column(&output, "debt"), column(&input, "debt"));
    assert_eq!(column(&output, "id")[..3], ["02000x", "'=1+1", "02002x"]);
    assert!(output.lines().map(|line| line.splitn(3, ',').last().unwrap()).eq(plain.lines()));
    assert!(folder.run("predict m new.csv --id id --json").0.contains(r#""id":"02000x","#));
    folder.refuses("predict m new.csv --id di", &["--id", "di"]);
    folder.refuses("predict m new.csv --id id,id", &["two columns"]);
    folder.refuses("predict m new.csv --id id -o out.npy", &["--id"]);
}
