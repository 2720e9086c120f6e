//! Input that could be misread: each gives the right answer, or an error that names its cause.

use std::fs;

use serde_json::{Value, json};

use crate::{Folder, column};

fn faults() -> Folder {
    Folder::with("tests/data/faults")
}

impl Folder {
    fn answers(&self, arguments: &str) -> Vec<String> {
        let output = self.run(&format!("predict m {arguments}")).0;
        column(&output, "prediction").into_iter().map(String::from).collect()
    }

    fn answers_to(&self, text: &str) -> String {
        self.write("new.csv", text);
        self.answers("new.csv").join(" ")
    }

    /// The type and the values of one column, as `inspect` shows them.
    fn column(&self, arguments: &str, at: usize) -> [Value; 2] {
        let column = &self.json(&format!("inspect {arguments}"))["columns"][at];
        [column["kind"].clone(), column["values"].clone()]
    }
}

fn table(header: &str, count: usize, row: impl Fn(usize) -> String) -> String {
    std::iter::once(header.to_owned()).chain((0..count).map(row)).map(|line| line + "\n").collect()
}

#[test]
fn a_member_with_an_empty_row_has_no_say_in_it() {
    let folder = faults();
    for combiner in ["sum", "min", "max", "median", "product"] {
        let (output, notes) =
            folder.run(&format!("fuse gap-2.csv gap-3.csv --combiner {combiner}"));
        let fused: Vec<f32> = column(&output, "p_a").iter().map(|it| it.parse().unwrap()).collect();
        assert!(
            fused.len() == 4 && (fused[1] - 0.5).abs() + (fused[2] - 0.2).abs() < 1e-6,
            "{output}"
        );
        assert!(notes.contains("gap-2.csv") && notes.contains("line 3"), "{notes}");
    }
    let weighted =
        folder.run("fuse gap-2.csv gap-3.csv --combiner {name='weighted-sum',weights=[0,1]}").0;
    assert_eq!(column(&weighted, "p_a"), ["0.3", "0.5", "", "0.9"]);
    assert_eq!(
        column(&folder.run("fuse gap-2.csv gap-2.csv").0, "prediction"),
        ["b", "", "b", "a"]
    );

    folder.write("y.csv", "label\nb\na\nb\na\n");
    folder
        .refuses("fit --predictions gap-2.csv --labels y.csv -o m", &["gap-2.csv, row 2", "empty"]);
}

#[test]
fn only_an_empty_row_may_lack_its_id() {
    let folder = faults();
    folder.write("full.csv", "id,a,b\n7,.1,.9\n8,.9,.1\n9,.2,.8\n");
    folder.write("gap.csv", "id,a,b\n7,.1,.9\n,,\n9,.2,.8\n");
    folder.write("no_id.csv", "id,a,b\n7,.1,.9\n,.1,.9\n9,.2,.8\n");
    assert_eq!(column(&folder.run("fuse full.csv gap.csv").0, "prediction"), ["b", "a", "b"]);
    folder.refuses("fuse full.csv no_id.csv", &["no_id.csv", "row 2", "--ignore-ids"]);

    let id = |row: usize| if row == 5 { String::new() } else { (row + 100).to_string() };
    let member = |row| format!("{},{}", row + 100, [".8,.2", ".3,.7"][row % 2]);
    folder.write("member.csv", &table("id,a,b", 40, member));
    let labels = |fifth: &str| {
        let label = |row| if row == 5 { fifth } else { ["a", "b"][row % 2] };
        folder.write("y.csv", &table("id,label", 40, |row| format!("{},{}", id(row), label(row))));
        "fit --predictions member.csv --labels y.csv -o m"
    };
    folder.run(labels(""));
    folder.refuses(labels("b"), &["y.csv", "row 6", "--ignore-ids"]);
}

#[test]
fn empty_lines_that_may_be_rows_never_shift_a_member() {
    let folder = faults();
    for (one, other) in [
        ("p\n0.1\n\n0.2\n0.3\n", "p\n0.1\n0.2\n\n0.3\n"),
        ("a,b\n,\n.1,.9\n.2,.8\n", "a,b\n.1,.9\n.2,.8\n,\n"),
    ] {
        folder.write("one.csv", one);
        folder.write("other.csv", other);
        folder.refuses("fuse one.csv other.csv", &["other.csv", "empty lines"]);
        folder.run("fuse one.csv one.csv");
    }
}

#[test]
fn each_row_of_data_gets_one_row_of_output() {
    let folder = faults();
    folder.fit("labels12.csv");
    let two = folder.answers_to("a,b\n-2,0.2\n2,0.4\n");
    let (first, last) = two.split_once(' ').unwrap();
    assert_ne!(first, last);
    assert_eq!(folder.answers_to("a,b\n-2,0.2\n,\n2,0.4\n"), format!("{first}  {last}"));
    assert_eq!(column(&folder.run("predict m new.csv").0, "rejected"), ["false", "true", "false"]);
    assert_eq!(folder.answers_to("a,b\n,\n-2,0.2\n\n2,0.4\n,\n,\n"), two);
    for (text, noted) in [
        ("a,b\n-2,0.2\n2,0.4\nTotal,0.6\n", "totals"),
        ("name,a,b\nx,-2,0.2\ny,2,0.4\n,,\nTotal,0,0.6", "totals"),
        ("a,b\ncm,cm\n-2,0.2\n2,0.4\n", "units"),
        ("a,b\n-2,0.2\na,b\n2,0.4\n", "header"),
    ] {
        assert_eq!(folder.answers_to(text), two, "in\n{text}");
        assert!(folder.run("predict m new.csv").1.contains(noted), "in\n{text}");
    }
    for first in ["oops,0.2", "unknown,unknown", "<5,"] {
        assert_eq!(folder.answers_to(&format!("a,b\n{first}\n2,0.4\n3,0\n")).split(' ').count(), 3);
    }

    // Long enough for a run of empty rows to span blocks.
    let is_blank = |row| (1000..200_000).contains(&row);
    folder.write(
        "long.csv",
        &table("a,b", 200_002, |row| if is_blank(row) { "," } else { "2,0" }.into()),
    );
    let answers = folder.answers("long.csv");
    assert!(answers.iter().map(String::is_empty).eq((0..200_002).map(is_blank)));
}

#[test]
fn a_column_has_one_decimal_mark() {
    let folder = faults();
    folder.fit("thousands.csv");
    assert_eq!(folder.answers("thousands-new.csv"), ["big", "big"]);
    for plainly_other in ["v,z\n1.234,1\n", "v;z\n1.234;0.5\n"] {
        assert_eq!(folder.answers_to(plainly_other), "small");
    }
    folder.write("tabs.csv", "v\tz\n1.234\t1\n");
    folder.refuses("predict m tabs.csv", &["1.234", "--decimal"]);

    assert_eq!(folder.column("german-late.csv --ignore z", 0)[1], "1234 to 1234.5");
    folder.write(
        "both.csv",
        &table("v;y", 3000, |row| {
            format!("{};{}", if row == 2900 { "2,5" } else { "1.5" }, row % 2)
        }),
    );
    folder.refuses("inspect both.csv", &["line 2902", "line 2)", "--decimal"]);
    assert_eq!(folder.column("both.csv --decimal point", 0)[1], "1.5 to 2.5");
}

#[test]
fn the_order_of_dates_never_changes_within_a_file() {
    let folder = faults();
    folder.fit("dmy.csv");
    let padding = "x".repeat(190);
    folder.write(
        "january.csv",
        &table("when,comment", 31_000, |row| format!("01/{:02}/2024,{padding}", 1 + row / 1000)),
    );
    folder
        .refuses("predict m january.csv -o out.csv", &["line 12002", "line 1002", "--date-order"]);
    assert!(!folder.path("out.csv").exists());
    assert!(folder.answers("january.csv --date-order month-first").iter().all(|it| it == "early"));
    assert_eq!(folder.answers_to("when\n01/12/2024\n"), "late");
    assert_eq!(folder.answers_to("when\n01/12/2024\n01/13/2024\n"), "early early");

    folder.write("both.csv", "when,y\n13/01/2024,a\n01/02/2024,b\n01/13/2024,a\n");
    folder.refuses("inspect both.csv", &["line 4", "line 2", "--date-order"]);
}

#[test]
fn percentages_mean_the_same_in_text_and_in_a_sheet() {
    let folder = faults();
    let truth = folder.read("pct.csv");
    for trained in ["pct.csv", "pct.xlsx"] {
        folder.fit(trained);
        let answers = folder.answers("pct.csv");
        assert_eq!(answers, folder.answers("pct.xlsx"));
        assert!(answers.iter().zip(column(&truth, "y")).filter(|(a, b)| a != b).count() < 10);
        assert_eq!(folder.answers_to("p\n90\n10\n"), "hi lo");
    }
    assert_eq!(folder.answers_to("p\n0.9\n0.1\n"), "hi lo");
    folder.fit("pct.csv");
    folder.refuses("predict m new.csv", &["\"p\"", "percentage or a fraction"]);
}

#[test]
fn a_model_remembers_its_encoding_and_its_stray_words() {
    let folder = faults();
    let row = |row: usize| [&b"\xe4\xe0,a\n"[..], b"\xed\xe5\xf2,b\n"][row % 2];
    fs::write(
        folder.path("ru.csv"),
        [&b"x,y\n"[..]].into_iter().chain((0..40).map(row)).collect::<Vec<_>>().concat(),
    )
    .unwrap();
    folder.refuses("inspect ru.csv", &["line 2", "--encoding"]);
    folder.fit("ru.csv --encoding windows-1251");
    assert_eq!(folder.answers("ru.csv"), ["a", "b"].repeat(20));
    assert_eq!(folder.answers_to("\u{feff}x\nнет\nда\n"), "b a");
    folder.write("plain.csv", "x\nнет\nда\n");
    folder.refuses("predict m plain.csv", &["--encoding utf-8"]);
    assert_eq!(folder.answers("plain.csv --encoding utf-8"), ["b", "a"]);

    let cell = |row| if row % 3 == 0 { format!("{row}.5") } else { "unknown".into() };
    folder.write("sparse.csv", &table("x,y", 90, |row| format!("{},{}", cell(row), row % 2)));
    folder.fit("sparse.csv");
    assert_eq!(folder.answers("sparse.csv").len(), 90);
}

#[test]
fn typed_cells_and_declared_types_are_believed() {
    let folder = faults();
    assert_eq!(folder.column("mixed.xlsx", 0), [json!("numeric"), json!("1.234 to 3.125")]);
    let described = folder.json("inspect index.parquet");
    let roles =
        described["columns"].as_array().unwrap().iter().map(|it| it["role"].as_str().unwrap());
    assert_eq!(Vec::from_iter(roles), ["feature", "target", "left out: it is the row index"]);
    folder.write("index.csv", &table(",x,y", 40, |row| format!("{},0.{row},{}", row % 7, row % 2)));
    assert_eq!(
        folder.json("inspect index.csv")["columns"][0]["role"],
        "left out: it is the row index"
    );
}

#[test]
fn codes_are_text() {
    let folder = faults();
    let codes = [json!("categorical"), json!(r#""007", "250.1", "250.10", "7""#)];
    assert_eq!(folder.column("codes.csv --categorical code", 0), codes);
    assert_eq!(folder.column("codes.csv", 0), codes);
    folder.fit("codes.csv --categorical code");
    assert_eq!(folder.answers_to("code\n250.10\n250.1\n7\n007\n"), "b a b a");
    assert_eq!(folder.column("codes.arff", 0)[1], r#""01", "1", "250.1", "250.10""#);
    assert_eq!(folder.json("inspect codes.arff")["classes"].as_array().unwrap().len(), 3);

    folder.write(
        "plain.csv",
        &table("code,y", 40, |row| format!("{},{}", row % 2, ["a", "b"][row % 2])),
    );
    folder.fit("plain.csv --categorical code");
    assert_eq!(folder.answers_to("code\n1.0\n0.0\n"), "b a");

    assert_eq!(folder.column("icd.csv", 0)[0], "categorical");
    folder.fit("icd.csv");
    assert_eq!(folder.answers_to("diag\nV57\n400\n"), "yes no");
}

#[test]
fn arff_is_read_as_weka_reads_it() {
    let folder = faults();
    folder.refuses("inspect undeclared.arff", &["line 5", "\"outcome\""]);
    for file in ["spaces.arff", "comment.arff"] {
        assert_eq!(
            folder.json(&format!("inspect {file}"))["classes"],
            json!([["no", 2], ["yes", 2]])
        );
    }
    let ranges = [
        "2020-01-31 to 2020-02-01",
        "2020-02-01 to 2020-02-02",
        "2020-01-31 to 2020-02-01",
        "2020-01-02 to 2020-03-04",
        "2020-02-01 to 2020-04-03",
        "2020-01-02 to 2020-01-03",
    ];
    for (at, range) in ranges.into_iter().enumerate() {
        assert_eq!(folder.column("dates.arff", at), [json!("date"), json!(range)]);
    }
    for classes in ["a, b", "a, b, unlabeled"] {
        let header = format!(
            "@relation r\n@attribute x real\n@attribute y {{{classes}}}\n@inputs x\n@outputs y"
        );
        folder.write("ssl.dat", &format!("{header}\n@data\n1, a\n2, unlabeled\n3, b\n"));
        assert_eq!(folder.json("inspect ssl.dat")["classes"], json!([["a", 1], ["b", 1]]));
    }
}

#[test]
fn a_damaged_file_gets_our_error_and_no_panic_text() {
    let folder = faults();
    let fixtures = Folder::with("crates/decifuse-data/tests/data/fixtures");
    let mut archive = fs::read(fixtures.path("members.npz")).unwrap();
    let header = archive.windows(6).position(|bytes| bytes == b"\x93NUMPY").unwrap();
    archive[header + 128] ^= 1;
    fs::write(folder.path("changed.npz"), archive).unwrap();
    folder.refuses("fuse changed.npz", &["changed.npz", "checksum"]);

    for (name, step) in [("toys-snappy.parquet", 7), ("toys.xlsx", 97)] {
        let (whole, mut refused) = (fs::read(fixtures.path(name)).unwrap(), 0);
        for at in (4..whole.len().min(2000)).step_by(step) {
            let mut damaged = whole.clone();
            damaged[at] ^= 0xff;
            fs::write(folder.path("damaged"), damaged).unwrap();
            let output = folder.command("inspect damaged").output().unwrap();
            let message = String::from_utf8_lossy(&output.stderr);
            assert!(
                matches!(output.status.code(), Some(0 | 1)) && !message.contains("panick"),
                "{message}"
            );
            refused += usize::from(message.starts_with("error: damaged"));
        }
        assert!(refused > 0);
    }
}

#[test]
fn classes_are_the_union_of_the_members_and_the_labels() {
    let folder = faults();
    assert_eq!(column(&folder.run("fuse abc.csv ab.csv").0, "p_c")[0], "0.05");
    assert_eq!(column(&folder.run("fuse ab.csv prob_ba.csv").0, "p_a")[0], "0.9");
    let model = folder.json("fit --predictions hard.csv --labels y_ab.csv -o m");
    assert_eq!(model["classes"], json!(["a", "b", "c"]));
}

#[test]
fn the_labels_are_never_a_member() {
    let folder = faults();
    let (model, notes) =
        folder.run("fit --predictions ab.csv ./y_ab.csv --labels y_ab.csv -o m --json");
    assert_eq!(
        serde_json::from_str::<Value>(&model).unwrap()["members"].as_array().unwrap().len(),
        1
    );
    assert!(notes.contains("y_ab.csv: it holds the labels"), "{notes}");

    for name in ["truth.csv", "copy.csv"] {
        folder.write(name, &table("label", 300, |row| ["a", "b"][row % 2].into()));
    }
    assert!(
        folder.run("fit --predictions copy.csv --labels truth.csv -o m").1.contains("never wrong")
    );
}

#[test]
fn unnamed_columns_in_the_wrong_order_are_refused_until_they_are_named() {
    let folder = faults();
    for (member, labels, order) in
        [("swapped.csv", "y_ab.csv", "b,a"), ("p10.csv", "y10.csv", "1,10,2")]
    {
        let files = format!("--predictions {member} --labels {labels}");
        folder.refuses(&format!("evaluate {files}"), &["--classes", order]);
        folder.refuses(&format!("fit {files} -o m"), &["--classes", order]);
        folder.run(&format!("fit {files} -o m --classes {order}"));
        let labels = folder.read(labels);
        assert_eq!(folder.answers(&format!("--predictions {member}")), column(&labels, "label"));
        let fused = folder.run(&format!("fuse {member} --classes {order}")).0;
        assert_eq!(column(&fused, "prediction"), column(&labels, "label"));
    }
    folder.refuses("fuse swapped.csv prob_ba.csv", &["swapped.csv", "--classes"]);
    folder.refuses("fuse swapped.csv --classes a,b,c", &["2 unnamed classes"]);
}

#[test]
fn a_threshold_that_can_never_act_is_refused() {
    let folder = faults();
    folder.refuses("fuse ab.csv --threshold a=0.09,b=0.5", &["0.09", "--cost"]);
    folder.refuses("fit labels12.csv -o m --threshold 1=0.09,2=0.5", &["0.09", "--cost"]);
    folder.run("fuse ab.csv --threshold a=0,b=0.5");
}

#[test]
fn only_methods_are_ranked() {
    let folder = faults();
    let ranks = |arguments: &str| {
        folder.json(&format!("compare {arguments} --higher-is-better"))["mean_ranks"].clone()
    };
    folder.refuses("compare kcv.csv --higher-is-better", &["\"DB\"", "--ignore"]);
    folder.refuses("compare size_mean.csv --higher-is-better", &["\"n\"", "--ignore"]);
    folder.write("named.csv", &folder.read("kcv.csv").replace("DB", "dataset"));
    for arguments in ["named.csv", "size_mean.csv --ignore n", "folds.csv", "paren.csv", "iter.csv"]
    {
        assert_eq!(ranks(arguments), json!({ "A": 1.0, "B": 2.0 }), "{arguments}");
    }
    assert_eq!(ranks("size_mean.csv --keep n,mean").as_object().unwrap().len(), 4);
}

#[test]
fn a_second_header_is_no_row_and_a_date_is_no_target() {
    let folder = faults();
    let joined = folder.json("inspect two_headers.csv");
    assert_eq!(
        (&joined["rows"], &joined["classes"]),
        (&json!(60), &json!([["no", 30], ["yes", 30]]))
    );
    folder.refuses("fit date_last.csv -o m", &["\"closed\"", "--target"]);
    folder.write(
        "months.csv",
        &table("x,y,closed", 400, |row| format!("0.{row},{},2024-01-{:02}", row % 2, 1 + row % 28)),
    );
    folder.refuses("fit months.csv -o m", &["\"closed\"", "--target"]);
}

#[test]
fn ordinary_input_is_read() {
    let folder = faults();
    assert_eq!(folder.json("inspect quote.tsv --no-header --target 1")["rows"], 11);
    folder
        .write("two.tsv", "y\ttext\nham\t\"one\nspam\ttwo\nham\tthree\"\nspam\t\"four\nlines\"\n");
    assert_eq!(folder.json("inspect two.tsv --target y")["rows"], 4);

    folder.write("zero.csv", &folder.read("y01.csv").replace("label", "0"));
    folder.write("head.csv", &folder.read("ab.csv").replace("a,b", "0,1"));
    for (member, labels) in [("float_head.csv", "y01.csv"), ("head.csv", "zero.csv")] {
        let model = folder.json(&format!("fit --predictions {member} --labels {labels} -o m"));
        assert_eq!((&model["training_rows"], &model["error"]), (&json!(20), &json!(0.0)));
    }
    assert_eq!(column(&folder.run("fuse float_head.csv head.csv").0, "prediction").len(), 20);
    folder.refuses("fuse float_head.csv float_head.csv", &["--header"]);
}

#[test]
fn a_report_replaces_only_what_a_run_wrote() {
    let folder = faults();
    let evaluate = |data: &str| format!("evaluate {data} --pool quick.toml --folds 2 --out out");
    fs::create_dir(folder.path("out")).unwrap();
    for name in ["out/report.md", "out/scores.csv", "out/manifest.json", "out/diversity-iris.svg"] {
        folder.write(name, "mine");
        folder.refuses(&evaluate("iris.csv"), &[name, "--out"]);
        assert_eq!(
            (folder.read(name).as_str(), fs::read_dir(folder.path("out")).unwrap().count()),
            ("mine", 1)
        );
        fs::remove_file(folder.path(name)).unwrap();
    }

    folder.write("out/notes.md", "mine");
    folder.run(&evaluate("iris.csv --coverage 0.9 --export-profiles"));
    let stale = ["out/rejection.csv", "out/diversity-iris.svg", "out/profiles"];
    assert!(stale.iter().all(|name| folder.path(name).exists()));
    folder.run(&evaluate("labels12.csv"));
    assert!(
        !stale.iter().any(|name| folder.path(name).exists())
            && folder.read("out/notes.md") == "mine"
    );

    // A folder from 0.1.0 has a manifest and no ledger.
    fs::remove_file(folder.path("out/.decifuse-files")).unwrap();
    let runs = ["iris.csv", "labels12.csv"]
        .map(|data| folder.command(&evaluate(data)).stdout(std::process::Stdio::null()).spawn());
    assert!(runs.into_iter().all(|run| run.unwrap().wait().unwrap().success()));
    let is_of_iris = ["out/scores.csv", "out/report.md", "out/manifest.json"]
        .map(|it| folder.read(it).contains("iris"));
    assert_eq!(is_of_iris, [folder.path("out/diversity-iris.svg").exists(); 3]);

    folder.write("out/report.md", "edited");
    folder.refuses(&evaluate("iris.csv"), &["out/report.md"]);
}

#[test]
fn labels_whose_empty_lines_could_shift_them_are_refused_as_at_fit() {
    let folder = faults();
    let write = |name: &str, header: &str, cells: [&str; 2], gap_after: usize| {
        let line =
            |row: usize| cells[row % 2].to_owned() + if row == gap_after { "\n" } else { "" };
        folder.write(name, &table(header, 40, line));
    };
    write("same.csv", "label", ["0", "1"], 5);
    write("other.csv", "label", ["0", "1"], 20);
    let (old, new) = ([".2", ".7"], [".3", ".8"]);
    for (command, member) in
        [("fit -o m", old), ("score m", new), ("retune m --coverage 0.9 -o n", new)]
    {
        write("member.csv", "p", member, 5);
        let line = |labels| format!("{command} --predictions member.csv --labels {labels}");
        folder.run(&line("same.csv"));
        folder.refuses(&line("other.csv"), &["other.csv", "empty lines in other places"]);
    }
}
