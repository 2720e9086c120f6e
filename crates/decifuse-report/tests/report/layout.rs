//! Tables and line charts on their own.

use decifuse_report::{LineChart, Panel, Series, TextTable};

use crate::svg_texts;

#[test]
fn a_table_in_each_form() {
    let mut table = TextTable::new(["name", "error"]);
    table.push(["漢字_a", "-1.5%"]);
    table.push(["b"]);
    table.push(["c", "2", "x"]);
    assert_eq!(
        table.to_string(),
        "name    error\n------  -----  -\n漢字_a  -1.5%\nb\nc           2  x\n"
    );
    assert!(table.markdown().contains("| ------- | -----: | -- |\n| 漢字\\_a | \\-1.5% | "));
    assert!(table.latex().starts_with("\\begin{tabular}{lrl}\n\\toprule\nname "));
    assert!(table.latex().contains("\\midrule\n漢字\\_a & -1.5\\% &   \\\\\n"));
}

fn chart(points: &[(f64, f64)]) -> String {
    let series = vec![Series { name: "line".into(), points: points.into() }];
    LineChart { panels: vec![Panel { title: "panel".into(), series }], ..LineChart::default() }
        .svg()
}

#[test]
fn axes_end_on_round_numbers() {
    let texts = svg_texts(&chart(&[(0.5, 81.0), (1.0, 93.5)]));
    assert_eq!(texts.join(" "), "line 0.5 0.6 0.7 0.8 0.9 1.0 80 82 84 86 88 90 92 94 panel");
}

#[test]
fn odd_points_give_a_sound_figure() {
    let gap = [(0.0, 1.0), (1.0, f64::NAN), (2.0, 3.0)];
    for points in [&[][..], &[(1.0, 5.0)], &[(0.0, -2.0), (1.0, -2.0)], &gap] {
        let svg = chart(points);
        assert!(svg_texts(&svg).len() > 4 && !svg.contains("NaN") && !svg.contains("inf"));
    }
    assert_eq!(chart(&gap).matches("<circle").count(), 2);
    assert!(svg_texts(&LineChart::default().svg()).is_empty());
}
