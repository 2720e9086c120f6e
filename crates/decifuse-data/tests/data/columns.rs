use decifuse_data::{Classes, Description, Kind, Role};

use crate::*;

fn column(values: &[&str], toml: &str) -> (Kind, Vec<String>) {
    let text = table("x\ty", values.len(), |row| format!("{}\t{}", values[row], row % 2));
    let data = try_read(text, toml).unwrap();
    let column = &data.features.columns()[0];
    (column.kind(), cells(column))
}

#[test]
fn each_column_gets_its_type() {
    let check = |values: &[&str], toml, kind, expected: &str| {
        let (found, cells) = column(values, toml);
        assert_eq!((found, cells.join(" ").as_str()), (kind, expected));
    };
    check(
        &["1", "", "?", "NA", "NaN", "<null>", "#DIV/0!", "2e3"],
        "",
        Kind::Numeric,
        "1 ? ? ? ? ? ? 2000",
    );
    check(&["1", "-999", "gone"], "missing = ['-999', 'gone']", Kind::Numeric, "1 ? ?");
    check(&["TRUE", "false", "NA", "True"], "", Kind::Boolean, "1 0 ? 1");
    check(&["red", "NA", "None", "?"], "", Kind::Categorical, "red ? None ?");
    check(&["EU", "NA", "SA"], "", Kind::Categorical, "EU NA SA");
    check(&["2", "4", "5more", "5more"], "", Kind::Categorical, "2 4 5more 5more");
    check(&["1", "2.0", "2"], "categorical = ['X']", Kind::Categorical, "1 2 2");
    check(
        &["1970-01-02", "1970-01-02T12:00:00Z", "1970-01-02 17:30+05:30"],
        "",
        Kind::Date,
        "1 1.5 1.5",
    );
    check(&["31/01/1970", "01/02/1970"], "", Kind::Date, "30 31");
    check(&["1/31/1970", "2/1/1970"], "", Kind::Date, "30 31");
    check(&["3 Jan 1970", "04.01.1970", "Jan 5, 1970"], "", Kind::Date, "2 3 4");
}

#[test]
fn a_stray_word_leaves_a_column_numeric() {
    let text = table("x,y", 3000, |row| {
        format!("{},{}", if row == 2500 { "oops".into() } else { format!("{row}.5") }, row % 2)
    });
    let data = read(text);
    assert_eq!(data.features.columns()[0].kind(), Kind::Numeric);
    assert_eq!(rows(&data)[2500], "? 0");
    assert_noted(&data.notes, &["\"x\"", "\"oops\"", "line 2502"]);
}

#[test]
fn identifiers_are_left_out_unless_asked_for() {
    let row =
        |row| format!("{},{},Case {row},,{},{}", row + 1, 907 * row % 1009, row * row, row % 2);
    let text = table("n,PatientId,remark,unused,x,y", 40, row);
    let data = read(&text);
    assert_eq!(names(&data), ["x"]);
    for name in ["\"n\"", "\"PatientId\"", "\"remark\"", "\"unused\""] {
        assert_noted(&data.notes, &["left out", name]);
    }
    let data = try_read(&text, "keep = ['n']\ncategorical = ['remark']\nignore = ['5']").unwrap();
    assert_eq!(names(&data), ["n", "remark"]);
}

#[test]
fn free_text_is_kept_and_has_no_dense_feature() {
    let row = |row| {
        format!("said {row} things,私は猫が{row}匹好き,AB {row} CD{row},{},{}", row % 7, row % 2)
    };
    let data = read(table("remark,japanese,serial,x,y", 40, row));
    assert_eq!(names(&data), ["remark", "japanese", "x"]);
    let kinds = Vec::from_iter(data.features.columns().iter().map(|column| column.kind()));
    assert_eq!(kinds, [Kind::Text, Kind::Text, Kind::Numeric]);
    let encoder = decifuse_data::Encoder::fit(&data.features, &Vec::from_iter(0..40)).unwrap();
    assert_eq!(encoder.sources(), ["x"]);
}

#[test]
fn na_is_a_class_beside_words_and_missing_beside_numbers() {
    let text = "\u{feff}x,region\r\n1,NA\r\n2,SA\r\n3,EU\r\n";
    let data = read(text.replace("EU", "NA"));
    assert_eq!(data.classes.names(), ["NA", "SA"]);
    assert_noted(&data.notes, &["\"NA\"", "--missing"]);
    assert_eq!(try_read(text, "missing = ['NA']").unwrap().classes.names(), ["EU", "SA"]);

    let data = read("x,y\n1,0\n2,NA\n3,1\n4,\n");
    assert_eq!(
        (rows(&data), &data.input_rows[..]),
        (vec!["1 0".into(), "3 1".into()], &[0, 2][..])
    );
    assert_noted(&data.notes, &["2 rows with no label", "line 3"]);
}

#[test]
fn classes_keep_their_spelling_and_sort_by_number_or_else_by_text() {
    for (labels, sorted) in [
        (&["40", "7", "7.0"][..], &["7", "40"][..]),
        (&["+1", "-1"], &["-1", "+1"]),
        (&["rejected", "-1", "10", "9"], &["-1", "10", "9", "rejected"]),
        (&["02", "01"], &["01", "02"]),
    ] {
        assert_eq!(
            read(table("x,y", labels.len(), |row| format!("0.5,{}", labels[row]))).classes.names(),
            sorted
        );
    }
    let classes = Classes::encode(["1", "2"]).unwrap().0;
    assert_eq!((classes.index("2.0"), classes.index("3")), (Some(1), None));
    assert_fails(Classes::try_from(vec!["a".to_owned(); 2]), &["twice"]);
}

#[test]
fn a_target_that_is_no_class_label_is_refused() {
    assert_fails(try_read("x,y\n1,a\n2,a\n", ""), &["one class only"]);
    assert_fails(try_read("x,y\n1,\n2,\n", ""), &["no row has a label"]);
    let features = read(table("x,y", 40, |row| format!("0.5,{}", row % 2))).features;
    assert_fails(
        Dataset::new(features.clone(), (0..40).map(|row| (f64::from(row) / 7.0).to_string())),
        &["continuous"],
    );
    assert_eq!(Dataset::new(features, ["b", "a"].repeat(20)).unwrap().labels, [1, 0].repeat(20));
    let prices = table("x,y", 50, |row| format!("1,{row}.25"));
    assert_fails(try_read(&prices, ""), &["continuous", "--target"]);
    assert_eq!(try_read(&prices, "categorical = ['y']").unwrap().classes.count(), 50);
    assert_fails(
        try_read(table("x,y", 50, |row| format!("1,name{row}")), ""),
        &["50 different values"],
    );
}

#[test]
fn columns_are_given_roles_by_name_in_any_case_or_by_position() {
    let text = "Kind,Site Name,x,when\na,p,1,2024-03-01\nb,q,2,2023-01-01\na,p,3,2024-01-01\n";
    let data = try_read(text, "target = 'KIND'\ngroup = 'site_name'\ntime = '4'").unwrap();
    assert_eq!(rows(&data), ["1 a", "2 b", "3 a"]);
    assert_eq!((data.groups, data.time_order), (Some(vec![0, 1, 0]), Some(vec![1, 2, 0])));
    assert_fails(try_read(text, "target = 'kindd'"), &["--target", "nearest name is \"Kind\""]);
    assert_fails(try_read(text, "target = 'x'\nignore = ['x']"), &["two roles"]);
    assert_fails(
        try_read(text.replace('q', ""), "target = '1'\ngroup = '2'"),
        &["line 3", "blank"],
    );
}

#[test]
fn a_description_shows_every_column_even_if_the_target_is_unfit() {
    let text =
        table("id;x;y", 30, |row| format!("{row};{};{row},5", if row == 3 { "" } else { "2" }));
    let description = Description::read(input(text), &options("")).unwrap();
    let [id, x, y] = &description.columns[..] else { panic!() };
    assert!(matches!((id.role, y.role), (Role::LeftOut(_), Role::Target)));
    assert_eq!((x.kind, x.missing, x.values.as_str()), (Some(Kind::Numeric), 1, "2 to 2"));
    assert_eq!((description.rows, description.format.as_str()), (30, "semicolon-separated text"));
    assert_noted(&description.notes, &["continuous"]);
}
