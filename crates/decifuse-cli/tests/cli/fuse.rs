use crate::{Folder, column};

fn members(rows: &[&str]) -> Folder {
    let folder = Folder::new();
    rows.iter().zip(["a.csv", "b.csv", "c.csv"]).for_each(|(text, name)| folder.write(name, text));
    folder
}

fn decision(folder: &Folder, line: &str) -> (String, f64) {
    let (csv, _) = folder.run(line);
    let confidence: f64 = column(&csv, "confidence")[0].parse().unwrap();
    (column(&csv, "prediction")[0].into(), (confidence * 1e4).round() / 1e4)
}

#[test]
fn vote_and_sum_can_disagree() {
    let folder = members(&["x,y\n0.55,0.45\n", "x,y\n55,45\n", "y,x\n0.95,0.05\n"]);
    assert_eq!(decision(&folder, "fuse a.csv b.csv c.csv --combiner vote"), ("x".into(), 0.6667));
    assert_eq!(decision(&folder, "fuse a.csv b.csv c.csv"), ("y".into(), 0.6167));
    assert_eq!(
        decision(&folder, "fuse a.csv c.csv --combiner {name='weighted-sum',weights=[1,0]}"),
        ("x".into(), 0.55)
    );
}

#[test]
fn a_support_exactly_at_the_threshold_is_accepted() {
    let folder = members(&["x,y\n0.7,0.3\n0.69,0.31\n"]);
    assert_eq!(column(&folder.run("fuse a.csv --threshold 0.7").0, "rejected"), ["false", "true"]);
}

#[test]
fn its_own_output_is_a_member() {
    let folder = members(&["0,1\n0.75,0.25\n", "0,1\n0.25,0.75\n"]);
    folder.run("fuse a.csv -o a.npy");
    folder.run("fuse b.csv -o fused.csv");
    assert_eq!(folder.run("fuse a.npy fused.csv").0, folder.run("fuse a.csv b.csv").0);
}

#[test]
fn bad_members_are_named_and_spare_the_previous_output() {
    let folder =
        members(&["x,y\n0.5,0.5\n0.5,0.5\n", "x,y\n0.5,0.5\n2.5,-1.0\n", "x,y\n0.5,0.5\n"]);
    folder.write("out.csv", "previous");
    folder.refuses("fuse a.csv b.csv -o out.csv", &["b.csv", "row 2"]);
    folder.refuses("fuse a.csv c.csv -o out.csv", &["c.csv"]);
    folder.refuses("fuse a.csv --combiner mcv", &["decifuse fit"]);
    assert_eq!(folder.read("out.csv"), "previous");
}
