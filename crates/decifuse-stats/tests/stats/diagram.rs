//! What the critical-difference diagram shows.

use roxmltree::Document;

use crate::{compare, interleaved, named_table, table, unanimous};

fn texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.filter_map(|node| node.text().map(Into::into)).collect()
}

#[test]
fn it_shows_the_ranks_the_critical_difference_and_the_p_value() {
    let texts = texts(&compare(&unanimous(10)).diagram());
    for words in ["A", "B", "C", "1.00", "2.00", "3.00", "CD = 1.05"] {
        assert!(texts.iter().any(|text| text == words), "{words}");
    }
    assert!(texts.concat().contains("p = 4.5e-5"));
}

#[test]
fn it_says_when_friedman_is_not_significant() {
    let comparison = compare(&table(3, [0.1, 0.2, 0.3, 0.3, 0.1, 0.2].repeat(3)));
    assert!(texts(&comparison.diagram()).concat().contains("not significant"));
    assert_eq!(comparison.groups().len(), 1);
}

#[test]
fn no_solid_bar_crosses_a_method_outside_its_group() {
    let svg = interleaved().diagram();
    assert!(!svg.contains(r#"stroke-width="3.5""#));
    assert_eq!((svg.matches("stroke-dasharray").count(), svg.matches("<circle").count()), (2, 4));
    assert!(texts(&svg).concat().contains("skips methods"));
    assert_eq!(compare(&unanimous(10)).diagram().matches(r#"stroke-width="3.5""#).count(), 2);
}

#[test]
fn names_stay_text() {
    let names = ["<script>alert(1)</script>", "a & b ]]> \"c\"", "bell\u{7}\u{ffff}"];
    let scores = named_table(names.map(String::from).into(), [0.1, 0.2, 0.3].repeat(10));
    let texts = texts(&compare(&scores).diagram());
    for name in [names[0], names[1], "bell\u{fffd}\u{fffd}"] {
        assert!(texts.iter().any(|text| text == name), "{name}");
    }
}

#[test]
fn the_picture_grows_to_hold_a_long_name() {
    let scores = named_table(vec!["W".repeat(100), "b".into()], [0.1, 0.2].repeat(10));
    let svg = compare(&scores).diagram();
    let document = Document::parse(&svg).unwrap();
    let left = document.root_element().attribute("viewBox").unwrap().split(' ').next().unwrap();
    // A W is 0.944 em wide in Helvetica.
    assert!(left.parse::<f64>().unwrap() < -100.0 * 0.944 * 13.0);
}
