use crate::predictions::{files, open};
use crate::*;

#[test]
fn input_past_a_limit_is_refused() {
    let wide = "1,".repeat(100_001) + "a\n";
    assert_fails(try_read(wide.repeat(2), ""), &["more than 100000 columns"]);
    assert_fails(try_read(vec![b'x'; 17 << 20], ""), &["line 1", "bytes in one line"]);
    let attributes: String =
        (0..10_000).map(|column| format!("@attribute a{column} real\n")).collect();
    let sparse = format!("@relation r\n{attributes}@data\n{}", "{}\n".repeat(1_000_000));
    assert_fails(try_read(sparse, ""), &["cells to hold in memory"]);
    let classes = table("x,y", 40_004, |row| format!("1,k{}", row / 4));
    assert_fails(try_read(classes, ""), &["more than 10000 classes"]);
    let categories = table("x,y", 100_001, |row| format!("k{row},{}", row % 2));
    assert_fails(try_read(categories, "categorical = ['x']"), &["\"x\"", "100000 categories"]);
    assert_fails(
        open(&files(&[npy("|u1", 'C', "10001, 1, 2", [1, 0].repeat(10_001))]), &[]),
        &["10000 members"],
    );
}

#[test]
fn gzip_that_explodes_or_is_cut_short_is_refused() {
    let bomb = gzip(&vec![b'\n'; 1 << 20]).repeat(4000);
    assert_fails(try_read(bomb, ""), &["for each compressed byte"]);
    let whole = gzip(table("x,y", 1000, |row| format!("{row}.5,{}", row % 2)).as_bytes());
    assert_fails(try_read(&whole[..whole.len() - 20], ""), &["file.csv", "gzip"]);
}
