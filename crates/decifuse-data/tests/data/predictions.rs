use decifuse_data::{Classes, LabelledPredictions, PredictionReader};

use crate::*;

pub fn files(contents: &[impl AsRef<[u8]>]) -> Vec<Input> {
    contents
        .iter()
        .zip(1..)
        .map(|(content, n)| Input::bytes(format!("runs/m{n}.csv"), content.as_ref()))
        .collect()
}

#[derive(Debug)]
pub struct Read {
    pub members: Vec<String>,
    pub classes: Vec<String>,
    /// In hundredths.
    pub values: Vec<i32>,
    pub notes: Vec<decifuse_data::Note>,
}

fn hundredths<'a>(values: impl IntoIterator<Item = &'a f32>) -> Vec<i32> {
    values.into_iter().map(|value| (value * 100.0).round() as i32).collect()
}

pub fn open(inputs: &[Input], classes: &[&str]) -> Result<Read, Error> {
    let known = Classes::encode(classes)?.0;
    let mut predictions =
        PredictionReader::open(inputs, (!classes.is_empty()).then_some(&known), &options(""))?;
    let values = hundredths(&predictions.read_all()?);
    let (members, classes) =
        (predictions.members().to_vec(), predictions.classes().names().to_vec());
    Ok(Read { members, classes, values, notes: predictions.notes() })
}

fn labelled(predictions: &str, labels: &str, toml: &str) -> Result<LabelledPredictions, Error> {
    LabelledPredictions::read(
        &files(&[predictions]),
        Input::bytes("labels.csv", labels),
        &options(toml),
    )
}

#[test]
fn a_member_reads_the_same_however_it_is_saved() {
    for text in [
        "a,b\n0.8,0.2\n0.3,0.7\n",
        "b,a\n0.2,0.8\n0.7,0.3\n",
        "A;B\n0,8;0,2\n0,3;0,7\n",
        "a,b\n80,20\n30,70\n",
        "a,b\n80%,20%\n30%,70%\n",
        "80,20\n30,70\n",
        "8.0e-01 2.0e-01\n3.0e-01 7.0e-01\n",
        "0,1\n0.8,0.2\n0.3,0.7\n",
        ",0,1\n0,0.8,0.2\n1,0.3,0.7\n",
        "\"\",\"a\",\"b\"\n\"1\",0.8,0.2\n\"2\",0.3,0.7\n",
        "\"a\" \"b\"\n\"1\" 0.8 0.2\n\"2\" 0.3 0.7\n",
        "id,prob_b,prob_a\n17,0.2,0.8\n4,0.7,0.3\n",
        "image,a,b,label\nx.png,0.8,0.2,a\ny.png,0.3,0.7,a\n",
        "17,0.8,0.2\n4,0.3,0.7\n",
        "prediction,confidence,rejected,p_a,p_b\na,0.8,false,0.8,0.2\n,0.7,true,0.3,0.7\n",
        "a,b,remark\n0.8,0.2,fine\n0.3,0.7,fine\n",
        "```csv\nRun report\n\na\n0.8\n0.3\n```\n",
        "a\n0.8\n0.3\n",
        "a\n0,8\n0,3\n",
        "a\n80.2\n30\n",
        "id,p_a\n1,0.8\n2,0.3\n",
        "0.2\n0.7\n",
        "score\n0.2\n0.7\n",
    ] {
        for (inputs, classes) in
            [(files(&["a,b\n1,0\n0,1\n", text]), &[][..]), (files(&[text]), &["a", "b"])]
        {
            let read = open(&inputs, classes).unwrap_or_else(|error| panic!("{error} in\n{text}"));
            assert_eq!(
                (read.values.last_chunk().unwrap(), read.classes.join(" ").as_str()),
                (&[80, 20, 30, 70], "a b"),
                "in\n{text}"
            );
        }
    }
}

#[test]
fn members_whose_files_share_a_name_are_named_after_their_folders() {
    let names = ["forest/test.csv", "runs/network/test.csv", "runs/svm.csv"];
    let inputs = names.map(|name| Input::bytes(name, "a,b\n0.5,0.5\n"));
    let opened = PredictionReader::open(&inputs, None, &Default::default()).unwrap();
    assert_eq!(opened.members(), ["forest", "network", "svm"]);
}

#[test]
fn numbers_in_a_header_are_class_names() {
    for (header, classes, values) in
        [("0,1,2", "0 1 2", [50, 30, 20]), ("40,7,-1", "-1 7 40", [20, 30, 50])]
    {
        let read = open(&files(&[format!("{header}\n0.5,0.3,0.2\n")]), &[]).unwrap();
        assert_eq!((read.classes.join(" ").as_str(), &read.values[..]), (classes, &values[..]));
    }
    assert_eq!(open(&files(&["1,0\n0.75,0.25\n"]), &[]).unwrap().values, [25, 75]);
    assert_eq!(open(&files(&["1,0\n0,1\n1,0\n"]), &[]).unwrap().values, [100, 0, 0, 100, 100, 0]);
    assert_fails(open(&files(&["0,1\n0.5,0.5\n0,1\n"]), &[]), &["--no-header"]);
}

#[test]
fn one_column_of_fractions_is_one_class_and_the_notes_say_which() {
    for (text, class, values) in [
        ("0.25\n", "\"1\"", [75, 25]),
        ("0\n0.25\n", "\"0\"", [25, 75]),
        ("spam\n0.25\n", "\"spam\"", [75, 25]),
    ] {
        let read = open(&files(&[text]), &[]).unwrap();
        assert_eq!(read.values, values);
        assert_noted(&read.notes, &["m1.csv", class]);
    }
    let late = table("p", 90_000, |row| if row < 89_999 { "1".into() } else { "0.25".into() });
    assert_eq!(open(&files(&[late]), &[]).unwrap().values[179_996..], [0, 100, 75, 25]);
    assert_fails(open(&files(&["p\n0.5\n"]), &["a", "b", "c"]), &["two classes"]);
    assert_fails(
        open(&files(&["forest\n0.5\n", "net\n0.5\n"]), &[]),
        &["two classes or two models"],
    );
}

#[test]
fn one_column_of_whole_numbers_or_text_is_hard_labels() {
    for (texts, classes) in [
        (["cat\ndog\ndog\n", "prediction\ncat\ndog\ndog\n"], "cat dog"),
        (["-1\n+1\n+1\n", ",pred\n0,-1\n1,+1\n2,+1\n"], "-1 +1"),
        (["0\n1\n1\n", "0.0\n1.0\n1.0\n"], "0 1"),
        (
            ["not so\nvery so\nvery so\n", "id,label\n7,not so\n8,very so\n9,very so\n"],
            "not so very so",
        ),
    ] {
        let read = open(&files(&texts), &[]).unwrap();
        assert_eq!(
            (read.classes.join(" "), read.values),
            (classes.into(), [100, 0, 0, 100, 0, 100].repeat(2))
        );
        assert_eq!(read.members, ["m1", "m2"]);
    }
    assert_fails(open(&files(&["a\nz\na\n"]), &["a", "b"]), &["m1.csv", "\"z\""]);
}

#[test]
fn a_class_that_a_member_lacks_gets_nothing_and_an_unknown_one_is_refused() {
    let read = open(&files(&["a,c\n0.2,0.8\n", "a,b,c\n0.2,0.3,0.5\n"]), &[]).unwrap();
    assert_eq!(read.values[..3], [20, 0, 80]);
    assert_noted(&read.notes, &["m1.csv", "\"b\""]);
    assert_fails(open(&files(&["a,b\n0.2,0.8\n", "a,z\n0.2,0.8\n"]), &[]), &["m2.csv", "\"z\""]);
    assert_fails(open(&files(&["a,a,b\n0.2,0.3,0.5\n"]), &[]), &["m1.csv", "twice"]);
    assert_fails(open(&files(&["0.2,0.8\n"]), &["a", "b", "c"]), &["m1.csv", "2 unnamed classes"]);
}

#[test]
fn what_is_no_probability_is_refused_with_its_file_and_row() {
    let good = table("a,b", 70_000, |_| "0.5,0.5".into());
    for bad in ["NaN,0.5", ",1", "-0.1,1.1", "2.5,1.3", "0,0", "inf,0", "high,low"] {
        let text = table("a,b", 70_000, |row| if row == 69_000 { bad } else { "0.5,0.5" }.into());
        assert_fails(open(&files(&[&good, &text]), &[]), &["m2.csv, row 69001 (line 69002)"]);
    }
    assert_fails(open(&files(&["p\n0.5\n1.2\n"]), &[]), &["row 2", "1.2"]);
    assert_fails(open(&files(&["a,b\n2,-1\n3,5\n1,0\n"]), &[]), &["row 1", "-1"]);
    assert_fails(
        open(&files(&[&good, "a,b\n0.5,0.5\n"]), &[]),
        &["m2.csv", "row 1,", "m1.csv at row 70000"],
    );
}

#[test]
fn ids_that_disagree_are_refused_or_matched() {
    let (one, swapped) = ("id,a,b\nx,0.8,0.2\ny,0.3,0.7\n", "id,a,b\ny,0.3,0.7\nx,0.8,0.2\n");
    assert_fails(
        open(&files(&[one, swapped]), &[]),
        &["m2.csv, row 1", "\"y\"", "\"x\"", "--ignore-ids"],
    );
    assert!(open(&files(&[",a,b\n0,1,0\n1,0,1\n", ",a,b\n1,1,0\n2,0,1\n"]), &[]).is_ok());

    let data = labelled(one, "id,kind\ny,b\nx,a\n", "").unwrap();
    assert_eq!((data.labels, hundredths(&data.profiles)), (vec![1, 0], vec![30, 70, 80, 20]));
    assert_fails(labelled(one, "id,kind\nx,a\nz,b\n", ""), &["labels.csv, row 2", "\"z\""]);
    assert_eq!(labelled(one, "id,kind\nx,a\nz,b\n", "ignore-ids = true").unwrap().labels, [0, 1]);
    // A fresh index beside a shuffled one holds the same numbers, and must not be matched by them.
    assert_fails(labelled(",a,b\n0,1,0\n1,0,1\n", ",kind\n1,a\n0,b\n", ""), &["--ignore-ids"]);
}

#[test]
fn labels_name_unnamed_classes_and_members_add_rare_ones() {
    let three = "0.5,0.3,0.2\n0.1,0.8,0.1\n0.2,0.2,0.6\n";
    assert_eq!(labelled(three, "0\n2\n0\n1\n", "").unwrap().labels, [2, 0, 1]);
    assert_fails(
        labelled(three, "1\n2\n0\n1\n", ""),
        &["labels.csv", "row 4", "row 3", "--header"],
    );
    let data = labelled(&format!("0,1,2\n{three}"), "kind\n3\n1\n2\n", "").unwrap();
    assert_eq!((data.classes.names().join(" "), data.labels), ("1 2 3".into(), vec![2, 0, 1]));

    let data = labelled(&format!("a,b,c\n{three}"), "site,label\np,c\nq,\nq,a\n", "group = 'site'")
        .unwrap();
    assert_eq!(
        (data.labels, data.groups, data.input_rows),
        (vec![2, 0], Some(vec![0, 1]), vec![0, 2])
    );
    assert_eq!(hundredths(&data.profiles), [50, 30, 20, 20, 20, 60]);
    assert_fails(labelled(three, "1,0,0\n0,1,0\n1,0,0\n", ""), &["labels.csv", "--target"]);
    assert_eq!(labelled(three, "label\nz\nx\ny\n", "").unwrap().labels, [2, 0, 1]);
}

#[test]
fn a_missing_hard_label_is_a_skipped_row() {
    let inputs = files(&["a,b\n1,0\n0,1\n", "label\nb\n?\n", "label\n?\n?\n"]);
    assert_fails(open(&inputs, &[]), &["m2.csv, row 2", "empty"]);
    let mut reader = PredictionReader::open(&inputs, None, &options("")).unwrap().allow_skipping();
    reader.read_all().unwrap();
    assert_eq!(reader.skipped(), [(0, 2), (1, 1), (1, 2)]);
}
