//! Names from users' files stay text in every format.

use std::collections::HashSet;

use decifuse_report::{Report, Results, TextTable};
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::fixture::results;
use crate::{render, svg_texts};

const AWKWARD: [&str; 10] = [
    "<script>alert(1)</script>",
    "\"><img src=x> &amp;",
    "![a](b) [c](d) <e@f.g>",
    "a|b *c* _d_ `e` ~~f~~ $g$ \\",
    "\\input{x} % & # ^^5c",
    "=1+1",
    "- item",
    "1. item",
    "# heading",
    "../../up/C:\\con",
];

/// Results in which everything that has a name has this one, or one that starts with it.
fn named(name: &str) -> Results {
    let mut results = results(2, 2, 2);
    results.title = name.into();
    results.notes = vec![name.into()];
    (results.metrics[0].name, results.metrics[0].label) = (name.into(), name.into());
    for (method, suffix) in [(0, ""), (3, " o"), (4, " m")] {
        results.methods[method].name = format!("{name}{suffix}");
    }
    for (dataset, suffix) in results.datasets.iter_mut().zip(["", "!"]) {
        dataset.name = format!("{name}{suffix}");
        dataset.classes[0] = name.into();
        dataset.outcomes[0].rejections[0].rule = name.into();
    }
    results
}

#[test]
fn in_html_and_svg() {
    let tags = |page: &str| -> HashSet<String> {
        let name = |tag: &str| tag.chars().take_while(char::is_ascii_alphanumeric).collect();
        page.split('<').map(name).collect()
    };
    let plain = tags(&render(&named("plain"))["report.html"]);
    for name in AWKWARD {
        let files = render(&named(name));
        assert_eq!(tags(&files["report.html"]), plain);
        for (file, svg) in files.iter().filter(|(file, _)| file.ends_with(".svg")) {
            assert!(svg_texts(svg).concat().contains(name), "{name} in {file}");
        }
    }
}

#[test]
fn in_markdown() {
    let structure = |markdown: &str| -> Vec<_> {
        let kind = |event: Event| match event {
            Event::Text(_) => None,
            Event::Start(Tag::Image { .. }) => Some("image".into()),
            other => Some(format!("{other:?}")),
        };
        Parser::new_ext(markdown, Options::all()).filter_map(kind).collect()
    };
    let plain = structure(&render(&named("plain"))["report.md"]);
    for name in AWKWARD {
        let markdown = &render(&named(name))["report.md"];
        assert_eq!(structure(markdown), plain, "{name}");
        let text =
            |event| if let Event::Text(text) = event { Some(String::from(text)) } else { None };
        assert!(Parser::new(markdown).filter_map(text).collect::<String>().ends_with(name));
    }
    assert!(TextTable::new(["http://a.b www.c.d"]).markdown().contains(r"http\://a.b www\.c.d"));
}

#[test]
fn in_latex() {
    let mut table = TextTable::new(["name"]);
    table.push([r"[a] \input{x} % & # $ _ ^ ~ <|> --"]);
    let expected = concat!(
        r"{[}a{]} \textbackslash{}input\{x\} \% \& \# \$ \_ \textasciicircum{} ",
        r"\textasciitilde{} \textless{}\textbar{}\textgreater{} -{}- \\",
    );
    assert_eq!(table.latex().lines().nth(4), Some(expected));
}

#[test]
fn in_spreadsheets() {
    for (file, csv) in render(&named("=1+1")).iter().filter(|(file, _)| file.ends_with(".csv")) {
        assert!(csv.contains("=1+1"));
        assert!(
            !csv.split([',', '\n']).any(|cell| cell.trim_matches('"').starts_with('=')),
            "{file}"
        );
    }
}

#[test]
fn in_a_terminal() {
    let results = named("red\u{1b}[31m\r\n\u{202e}");
    let report = Report::new(&results).unwrap();
    let shown = report.answer().concat() + &report.score_table().to_string();
    assert!(!shown.contains(['\u{1b}', '\r', '\u{202e}']));
}

#[test]
fn in_file_names() {
    let expected = render(&named("plain")).len();
    for name in AWKWARD.into_iter().chain(["", "漢字", "AUC", &"long".repeat(100)]) {
        let files = render(&named(name));
        assert_eq!(files.len(), expected, "{name}");
        for file in files.keys() {
            let plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
            assert!(
                file.len() < 120 && file.rsplit_once('.').unwrap().0.bytes().all(plain),
                "{file}"
            );
        }
    }
}
