use crate::*;

const CLEAN: &str = "size,colour,kind\n1.5,café,a\n-2,blue,b\n1234.25,blue,a\n4,café,b\n";
const ROWS: [&str; 4] = ["1.5 café a", "-2 blue b", "1234.25 blue a", "4 café b"];

#[test]
fn a_table_reads_the_same_however_it_is_saved() {
    let each_line = |change: &dyn Fn(&str) -> String| {
        CLEAN.lines().map(|line| change(line) + "\n").collect::<String>()
    };
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let texts = [
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', " "),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n  \n"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace("-2", "\u{2212}2"),
        CLEAN.replace("-2", "(2)"),
        CLEAN.replace("1234.25", "\"$1,234.25\""),
        CLEAN.replacen("é", "e\u{301}", 1),
        CLEAN.trim_end().to_owned(),
        european.replace("1234", "1.234"),
        european.replace("1234", "1\u{a0}234"),
        european.replace(';', "   "),
        european,
        each_line(&|line| line.split(',').map(|cell| format!("{cell:>12}")).collect()),
        each_line(&|line| format!("\"{}\"", line.replace(',', "\", \""))),
        each_line(&|line| format!(",{line}")),
        format!("\u{feff}{CLEAN}"),
        format!("sep=,\n{CLEAN}"),
        format!("Toy report\n{CLEAN}"),
        format!("Toy report,,\n,,\n{CLEAN},,\n,,\n"),
        format!("Made on,2024\nBy,Ann\n\n{CLEAN}"),
        format!("Details,,Values\n{CLEAN}"),
        format!("# Exported: Monday, 1 May, 2024\n# 6\" ruler\n{CLEAN}"),
        format!("# {CLEAN}"),
        "# a line of licence\n".repeat(40) + CLEAN,
        format!("{CLEAN}Total,,\n"),
    ];
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(bytes).collect()
    };
    let encoded = [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), gzip(CLEAN.as_bytes())];
    for content in texts.map(String::into_bytes).into_iter().chain(encoded) {
        let shown = String::from_utf8_lossy(&content);
        let data = try_read(&content, "").unwrap_or_else(|error| panic!("{error} in\n{shown}"));
        assert_eq!(rows(&data), ROWS, "in\n{shown}");
        assert_eq!(
            (names(&data), data.target.as_str()),
            (vec!["size", "colour"], "kind"),
            "in\n{shown}"
        );
    }
}

#[test]
fn a_file_with_no_header_loses_no_row() {
    for text in [
        "5.1,3.5,setosa\n4.9,3.0,setosa\n6.3,3.3,virginica\n",
        "5.1,3.5,alone\n4.9,3.0,setosa\n6.3,3.3,setosa\n",
        "#f00,1,a\n#0f0,2,b\n#f00,3,b\n",
        "0,1,0\n3,4,1\n5,2,1\n",
        "?,2,a\n3,4,b\n5,2,b\n",
        ",,1,a\n3,4,2,b\n5,2,3,b\n",
        "x,o,win\no,o,lose\nx,x,win\n",
        "1,5;2,5;a\n3,5;4,5;b\n5,5;6,5;a\n",
        "Ann,31,a\nBob,42,b\nAnn,23,b\n",
    ] {
        let data = read(text);
        assert_eq!((data.labels.len(), names(&data)[0]), (3, "column 1"), "in\n{text}");
    }
}

#[test]
fn a_header_is_found_even_if_it_has_numbers_or_tops_only_words() {
    for (text, first) in [
        ("0,1,2\n0.5,1.5,0\n2.5,3.5,1\n", "0"),
        ("400,402,class\n0.5,1.5,a\n2.5,3.5,b\n", "400"),
        ("2019,2020,sold\n5,7,0\n6,2,1\n", "2019"),
        ("left,right,result\nx,o,win\no,o,lose\n", "left"),
        ("\"x\" \"y\"\n\"1\" 0.5 a\n\"2\" 0.7 b\n", "x"),
        (",x,y\n0,0.5,a\n1,0.7,b\n", "x"),
    ] {
        let data = read(text);
        assert_eq!((data.labels.len(), names(&data)[0]), (2, first), "in\n{text}");
    }
}

#[test]
fn what_is_ambiguous_is_refused_with_the_option_that_settles_it() {
    for (text, option, toml, first) in [
        ("x;y\n1,234;a\n5,678;b\n", "--decimal", "decimal = 'comma'", "1.234 a"),
        ("x;y\n1,234;a\n5,678;b\n", "--decimal", "decimal = 'point'", "1234 a"),
        ("x,y\n01/02/1970,a\n03/04/1970,b\n", "--date-order", "date-order = 'day-first'", "31 a"),
        ("x,y\n01/02/1970,a\n03/04/1970,b\n", "--date-order", "date-order = 'month-first'", "1 a"),
        ("oops,7,3,0\n1,2,3,1\n4,5,6,0\n", "--no-header", "header = false", "? 7 3 0"),
        ("x:y\n1:a\n2:b\n", "--delimiter", "delimiter = ':'", "1 a"),
        ("x\0,\0y\0\n\x001\0,\0a\0\n\x002\0,\0b\0", "--encoding", "encoding = 'utf-16le'", "1 a"),
    ] {
        assert_fails(try_read(text, ""), &["file.csv", option]);
        assert_eq!(rows(&try_read(text, toml).unwrap())[0], first);
    }
    assert_eq!(rows(&try_read("a,b\nx,y\n1,p\n2,q\n", "skip-lines = 1").unwrap()), ["1 p", "2 q"]);
}

#[test]
fn quoted_cells_hold_delimiters_quotes_and_lines() {
    let data = read("x,y\n1,\"a, \"\"b\"\"\r\nc\"\n2,6\" nail\n");
    assert_eq!(data.classes.names(), ["6\" nail", "a, \"b\"\nc"]);
}

#[test]
fn a_bad_row_is_refused_with_its_line_however_far_down() {
    for (bad, problem) in
        [("7,a", "row has 2"), ("7,8,9,a", "row has 4"), ("7,\"8,a", "quotation mark")]
    {
        for (at, end) in [(2, "\n"), (50_000, "\r\n"), (50_000, "\r")] {
            let row =
                |row| if row == at { bad.into() } else { format!("{row}.5,2,\"c{}\"", row % 2) };
            let text = table("x,z,y", 50_010, row).replace('\n', end);
            assert_fails(try_read(text, ""), &[&format!("file.csv, line {}:", at + 2), problem]);
        }
    }
}

#[test]
fn blocks_are_cut_between_rows_and_threads_change_nothing() {
    let text = table("x,note,y", 60_000, |row| {
        format!("{row}.5,\"one\n\"\"{}\"\",\ntwo\",{}\" bolt", row % 7, row % 3)
    });
    let expected: Vec<String> = (0..60_000)
        .map(|row| format!("{row}.5 one\n\"{}\",\ntwo {}\" bolt", row % 7, row % 3))
        .collect();
    for threads in [1, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| rows(&read(&text))) == expected);
    }
}

#[test]
fn a_file_with_no_rows_says_so() {
    for text in ["", "\n\n", "x,y\n", "x,y"] {
        assert_fails(try_read(text, ""), &["file.csv", "no rows"]);
    }
    assert_fails(Dataset::read("no/such.csv", &options("")), &["no/such.csv"]);
}

#[test]
fn text_is_utf8_unless_a_mark_or_the_option_says_otherwise() {
    let text = table("x,y", 30_000, |row| {
        format!("{},{}", row % 7, if row < 29_000 { "no" } else { "да" })
    });
    let russian = encoding_rs::WINDOWS_1251.encode(&text).0;
    assert_fails(try_read(&russian, ""), &["line 29002", "not UTF-8", "--encoding"]);
    assert_fails(try_read(&russian, "encoding = 'utf-8'"), &["line 29002", "--encoding"]);
    assert_fails(try_read(b"caf\xe9,y\n1,a\n2,b\n", ""), &["line 1", "--encoding"]);
    assert_fails(
        try_read(b"x,y\n1,a\n2,\x81\n", "encoding = 'shift_jis'"),
        &["line 3", "not Shift_JIS"],
    );
    let marked = format!("\u{feff}{text}");
    for content in [&russian[..], marked.as_bytes()] {
        assert_eq!(
            try_read(content, "encoding = 'windows-1251'").unwrap().classes.names(),
            ["no", "да"]
        );
    }
}
