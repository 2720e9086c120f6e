//! Tests of the public interface.

mod answer;
mod files;
mod fixture;
mod layout;
mod names;

use std::collections::BTreeMap;

use decifuse_report::{Report, Results};

fn render(results: &Results) -> BTreeMap<String, String> {
    Report::new(results).unwrap().render().into_iter().collect()
}

/// The text that an SVG shows. It must be well formed.
fn svg_texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.filter_map(|node| node.text().map(Into::into)).collect()
}
