use crate::*;

fn arff(attributes: &[&str], data: &str) -> String {
    let attributes: String = attributes.iter().map(|line| format!("@ATTRIBUTE {line}\n")).collect();
    format!("% made up\n@relation toys\n{attributes}\n@data\n{data}\n")
}

#[test]
fn keel_declares_its_inputs_and_its_output() {
    let data = read(
        "@relation toys\n@attribute kind {u, v}\n@attribute id integer [1, 9]\n\
         @attribute w real[5.0E-4,2]\n@inputs w\n@outputs kind\n@data\nv, 3, 1.5\nu, 4, <null>\n",
    );
    assert_eq!(rows(&data), ["1.5 v", "? u"]);
}

#[test]
fn quotes_protect_commas_and_question_marks() {
    let data = read(arff(&["'the x' { 'x, y' , z }", "y {a,b}"], "'x, y',a % one\nz , b"));
    assert_eq!((rows(&data), names(&data)), (vec!["x, y a".into(), "z b".into()], vec!["the x"]));

    let data = read(arff(&["x {'?',None}", "y {a,b}"], "'?',a\n?,b\nNone,a"));
    let found: Vec<_> = data.features.columns()[0].categories().unwrap().collect();
    assert_eq!(found, [Some("?"), None, Some("None")]);
}

#[test]
fn a_sparse_row_leaves_out_zeros_and_first_categories() {
    let attributes = ["a numeric", "b numeric", "y {lo,'very hi'}"];
    let data = read(arff(&attributes, "{1 4}\n{0 2, 1 ?, 2 'very hi'}\n{}"));
    assert_eq!(rows(&data), ["0 4 lo", "2 ? very hi", "0 0 lo"]);
    assert_fails(try_read(arff(&attributes, "{3 1}"), ""), &["line 8", "sparse"]);
}

#[test]
fn dates_follow_their_declared_order() {
    let data = read(arff(&["d date \"dd/MM/yyyy\"", "y {a,b}"], "01/02/1970,a\n\"02/01/1970\",b"));
    assert_eq!(rows(&data), ["31 a", "1 b"]);
}

#[test]
fn what_cannot_be_read_is_named() {
    assert_fails(try_read(arff(&["bag relational"], "1"), ""), &["line 3", "relational"]);
    assert_fails(try_read(arff(&["x real", "y {a}"], ""), ""), &["no rows"]);
    assert_fails(try_read(arff(&["x real", "y {a}"], "1"), ""), &["line 7", "too short"]);
    assert_fails(try_read(arff(&["x real", "y {a}"], "1,a,{2}"), ""), &["weight"]);
    assert_fails(try_read("@relation r\n@attribute x real\n", ""), &["@data"]);
}
