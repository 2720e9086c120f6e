use crate::{Folder, column, value};

#[test]
fn the_figures_are_those_of_predict() {
    let folder = Folder::loans(|_| {});
    folder.fit("train.csv --cost bad=5 --coverage 0.8");
    let (output, input) = (folder.run("predict m new.csv").0, folder.read("new.csv"));
    let pairs =
        Vec::from_iter(column(&output, "prediction").into_iter().zip(column(&input, "outcome")));
    let count = |answer, label| pairs.iter().filter(|&&it| it == (answer, label)).count() as f64;
    let answered = 2000.0 - count("", "bad") - count("", "good");
    let score = folder.json("score m new.csv --importance");
    let bad = count("bad", "bad") + count("good", "bad") + count("", "bad");
    for (figure, expected) in [
        (&score["coverage"], answered / 2000.0),
        (&score["selective_error"], (count("bad", "good") + count("good", "bad")) / answered),
        (&score["selective_cost"], (count("bad", "good") + 5.0 * count("good", "bad")) / answered),
        (&score["classes"][0]["recall"], count("bad", "bad") / bad),
    ] {
        assert!(
            (value(figure) - expected).abs() < 1e-9 && figure["low"].as_f64() < Some(expected),
            "{figure}"
        );
    }
    assert!(score["promise"].is_null() && score["notes"] == serde_json::json!([]));
    assert!(score["importance"][0]["name"] == "debt" && value(&score["importance"][1]) < 0.01);
    assert!(folder.run("score m train.csv").1.contains("fitted on 100% of these rows"));
}

#[test]
fn only_a_broken_promise_exits_with_3() {
    let flipped =
        |cells: &mut [String; 5]| cells[4] = if cells[4] == "bad" { "good" } else { "bad" }.into();
    let (sound, broken) = (Folder::loans(|_| {}), Folder::loans(flipped));
    for rule in [
        "--max-error 0.08",
        "--max-error 0.08 --per-class",
        "--min-recall bad=0.8",
        "--set-level 0.8",
        "--set-level 0.8 --per-class",
    ] {
        let run = |folder: &Folder, seed: u64| {
            folder.fit(&format!("train.csv {rule} --seed {seed}"));
            let output = folder.command("score m new.csv").output().unwrap();
            let is_broken = String::from_utf8(output.stdout).unwrap().contains("is broken");
            assert_eq!(output.status.code(), Some(if is_broken { 3 } else { 0 }), "{rule}");
            is_broken
        };
        assert!(run(&broken, 0), "{rule}");
        // One sound model in a hundred fails a test at the 1% level, so one of these may.
        assert!((0..5).filter(|&seed| run(&sound, seed)).count() <= 1, "{rule}");
    }
}

#[test]
fn without_labels_it_says_what_has_moved() {
    let folder =
        Folder::loans(|cells| (cells[2], cells[4]) = (format!("{}e3", cells[2]), String::new()));
    folder.fit("train.csv --max-error 0.1");
    folder.write("bare.csv", &folder.read("new.csv").replace(",\n", "\n").replace(",outcome", ""));
    for file in ["new.csv", "bare.csv"] {
        let score = folder.json(&format!("score m {file} --importance"));
        assert!(
            score["error"].is_null() && score["promise"].is_null() && score["labelled_rows"] == 0
        );
        assert!(value(&score["unfamiliar"]) > 0.99 && value(&score["coverage"]) < 0.01);
        assert!(
            score["shifts"][0]["column"] == "noise"
                && score["shifts"][0]["share"].as_f64() > Some(0.8)
        );
        assert!(
            score["shifts"][1]["share"].as_f64() < Some(0.03) && score["importance"][2].is_object()
        );
    }
    assert!(folder.run("score m bare.csv").1.contains("--target"));
}

#[test]
fn a_new_class_is_a_mistake_and_other_spellings_are_refused() {
    let folder = Folder::loans(|cells| {
        if cells[0].ends_with("0x") {
            cells[4] = "late".into();
        }
    });
    folder.fit("train.csv");
    assert!(folder.run("score m new.csv").1.contains("\"late\", is in 200 rows"));
    assert!(value(&folder.json("score m new.csv")["error"]) > 0.19);
    folder.write("new.csv", &folder.read("new.csv").replace("good", "0").replace("bad", "1"));
    folder.refuses("score m new.csv", &["not one of the classes"]);
}

#[test]
fn the_report_is_one_page_whose_names_stay_text() {
    let folder = Folder::loans(|_| {});
    for name in ["train.csv", "new.csv"] {
        folder.write(name, &folder.read(name).replace("bad", "<b>&").replace("noise", "<script>"));
    }
    folder.fit("train.csv --cost <b>&=9");
    folder.run("score m new.csv --importance --report page.html");
    let page = folder.read("page.html");
    assert!(
        page.matches("<svg").count() == 4 && !page.contains("<b>") && !page.contains("<script")
    );
    folder.refuses("score m new.csv --report new.csv", &["new.csv"]);
}

#[test]
fn saved_predictions_stream_beside_labels_in_any_order() {
    let folder = Folder::new();
    let is_yes = |row: usize| row.is_multiple_of(3);
    let support =
        |row: usize| 0.3 * f64::from(is_yes(row)) + (row as f64 * 0.618_034).fract() * 0.7;
    let write = |name: &str,
                 header: &str,
                 rows: &mut dyn Iterator<Item = usize>,
                 cells: &dyn Fn(usize) -> String| {
        folder.write(
            name,
            &format!(
                "id,{header}\n{}",
                rows.map(|row| format!("r{row},{}\n", cells(row))).collect::<String>()
            ),
        );
    };
    let member = |row| format!("{:.6},{:.6}", 1.0 - support(row), support(row));
    let label = |row| if is_yes(row) { "yes" } else { "no" }.to_owned();
    write("old.csv", "no,yes", &mut (0..500), &member);
    write("old-labels.csv", "label", &mut (0..500), &label);
    folder.run("fit --predictions old.csv --labels old-labels.csv -o m --combiner sum");

    // More rows than one block has.
    let rows = 1000..71_000;
    write("new.csv", "no,yes", &mut rows.clone(), &member);
    let error =
        rows.clone().filter(|&row| (support(row) > 0.5) != is_yes(row)).count() as f64 / 70_000.0;
    let line = "score m --predictions new.csv --labels labels.csv";
    for order in [
        &mut rows.clone() as &mut dyn Iterator<Item = usize>,
        &mut rows.clone().rev(),
        &mut (1000..70_000).chain((70_000..71_000).rev()),
    ] {
        write("labels.csv", "label", order, &label);
        assert!((value(&folder.json(line)["error"]) - error).abs() < 1e-4);
    }
    folder.run("retune m --predictions new.csv --labels labels.csv --max-error 0.05 -o m");
    assert_eq!(folder.json(line)["promise"]["holds"], true);
    assert_eq!(
        column(&folder.run("predict m --predictions new.csv --id id").0, "id").last(),
        Some(&"r70999")
    );
    for (mut rows, cause) in
        [(1000..70_999, "row 69999"), (1000..71_001, "row 70001"), (1001..71_001, "r1000")]
    {
        write("labels.csv", "label", &mut rows, &label);
        folder.refuses(line, &[cause]);
    }
}
