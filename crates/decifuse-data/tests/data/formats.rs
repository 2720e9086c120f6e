//! The files are written by `fixtures/make.py`.

use crate::*;

#[cfg(any(feature = "parquet", feature = "xlsx"))]
const ROWS: [&str; 3] = ["1.5 3 red 1 1 a", "? -4 ? 0 31.5 b", "2.25 5 blue 1 ? a"];

#[test]
fn parquet_is_read_with_its_types() {
    let read = |name| Dataset::read(fixture(name), &options(""));
    #[cfg(feature = "parquet")]
    for name in ["toys-snappy.parquet", "toys-zstd.parquet"] {
        assert_eq!(rows(&read(name).unwrap()), ROWS);
    }
    #[cfg(not(feature = "parquet"))]
    assert_fails(read("toys-zstd.parquet"), &["feature `parquet`"]);
}

#[test]
fn a_workbook_is_read_from_the_sheet_that_has_a_table() {
    let read = |toml| Dataset::read(fixture("toys.xlsx"), &options(toml));
    #[cfg(feature = "xlsx")]
    {
        assert_eq!(rows(&read("").unwrap()), ROWS);
        assert_eq!(rows(&read("sheet = 'OTHER'").unwrap()), ["1 p", "2 q"]);
        assert_fails(read("sheet = 'none'"), &["--sheet", "\"Toys\""]);
    }
    #[cfg(not(feature = "xlsx"))]
    assert_fails(read(""), &["feature `xlsx`"]);
}
