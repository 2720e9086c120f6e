use crate::{Folder, column};

#[test]
fn two_commands_give_an_answer_for_each_row() {
    let folder = Folder::new();
    let (summary, _) = folder.run("fit iris.csv -o model");
    assert!(
        ["target      class", "weight", "held-out error"].iter().all(|word| summary.contains(word)),
        "{summary}"
    );
    assert_eq!(folder.run("inspect model").0, summary);

    let (csv, _) = folder.run("predict model iris.csv");
    assert!(csv.starts_with(
        "prediction,confidence,rejected,p_Iris-setosa,p_Iris-versicolor,p_Iris-virginica,unfamiliar\n"
    ));
    let (truth, predicted) = (folder.read("iris.csv"), column(&csv, "prediction"));
    assert_eq!(predicted.len(), 150);
    assert!(predicted.iter().zip(column(&truth, "class")).filter(|(a, b)| *a == b).count() >= 144);
}

#[test]
fn a_printed_confidence_is_accepted_as_a_threshold() {
    let folder = Folder::new();
    folder.run("fit iris.csv --pool quick.toml -o model");
    let (before, _) = folder.run("predict model iris.csv");
    let mut confidences = column(&before, "confidence");
    confidences.sort_unstable();
    let threshold = confidences[20];
    folder.run(&format!("fit iris.csv --pool quick.toml --threshold {threshold} -o model"));
    for row in folder.run("predict model iris.csv").0.lines().skip(1) {
        let cells: Vec<_> = row.split(',').collect();
        let is_below = cells[1].parse::<f64>().unwrap() < threshold.parse().unwrap();
        assert_eq!((cells[0].is_empty(), cells[2] == "true"), (is_below, is_below), "{row}");
    }
}

#[test]
fn sets_and_explanations_add_columns() {
    let folder = Folder::new();
    folder.run("fit iris.csv --pool quick.toml --combiner sum --set-level 0.99 -o model");
    let (csv, _) = folder.run("predict model iris.csv --explain");
    assert_eq!(column(&csv, "set")[0], "\"Iris-setosa|Iris-versicolor|Iris-virginica\"");
    assert_eq!(
        (column(&csv, "said_knn-3")[0], column(&csv, "weight_knn-3")[0]),
        ("Iris-setosa", "0.33333334")
    );
    let (lines, _) = folder.run("predict model iris.csv --explain --json");
    let first: serde_json::Value = serde_json::from_str(lines.lines().next().unwrap()).unwrap();
    assert!(first["prediction"].is_null() && first["members"]["knn-9"]["said"] == "Iris-setosa");
}

#[test]
fn a_max_error_that_cannot_be_certified_writes_no_model() {
    let folder = Folder::new();
    let words = ["data is the limit", "114", "lowest max error", "labelled rows in all"];
    folder.refuses("fit iris.csv --pool quick.toml --max-error 0.02 -o model", &words);
    assert!(!folder.path("model").exists());
}

#[test]
fn columns_are_matched_by_name() {
    let folder = Folder::new();
    folder.write(
        "train.csv",
        &format!("size,colour,class\n{}", "1,red,=a\n2,red,=a\n8,blue,-1\n9,blue,-1\n".repeat(10)),
    );
    folder.run("fit train.csv --pool quick.toml -o model");
    folder.write("plain.csv", "size,colour\n1,red\n9,blue\n");
    folder.write("mixed.csv", "class,Colour,extra,size\nx,red,0,1\nx,blue,0,9\n");
    let (plain, _) = folder.run("predict model plain.csv");
    assert_eq!(column(&plain, "prediction"), ["'=a", "-1"]);
    assert_eq!(folder.run("predict model mixed.csv").0, plain);

    folder.write("unseen.csv", "size,colour\n1,green\n");
    let (csv, notes) = folder.run("predict model unseen.csv");
    assert!(csv.lines().count() == 2 && notes.contains("green"), "{notes}");
    folder.write("absent.csv", "colour\nred\n");
    folder.refuses("predict model absent.csv", &["absent.csv", "size"]);
}

#[test]
fn saved_predictions_are_fitted_and_matched_by_name_or_order() {
    let folder = Folder::new();
    folder.write("good.csv", &format!("no,yes\n{}", "0.9,0.1\n0.2,0.8\n".repeat(30)));
    folder.write("bad.csv", &format!("no,yes\n{}", "0.1,0.9\n0.9,0.1\n".repeat(30)));
    folder.write("truth.csv", &format!("label\n{}", "no\nyes\n".repeat(30)));
    folder.run("fit --predictions good.csv bad.csv --labels truth.csv --combiner greedy -o model");
    let (csv, _) = folder.run("predict model --predictions good.csv bad.csv");
    assert_eq!(column(&csv, "prediction"), column(&folder.read("truth.csv"), "label"));
    assert_eq!(folder.run("predict model --predictions bad.csv good.csv").0, csv);

    folder.write("new.csv", &folder.read("good.csv"));
    let (again, notes) = folder.run("predict model --predictions new.csv bad.csv");
    assert!(again == csv && notes.contains("new as good"), "{notes}");
    folder.refuses("predict model --predictions bad.csv new.csv", &["in that order"]);
    folder.refuses("predict model iris.csv", &["--predictions"]);
    folder.refuses(
        "fit --predictions good.csv bad.csv --labels truth.csv --combiner ola -o model",
        &["features"],
    );
}
