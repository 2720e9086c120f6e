//! How lists, counts and p-values are written in sentences.

/// "a, b and c", naming at most `most` and counting the rest.
pub fn list(names: &[impl AsRef<str>], most: usize) -> String {
    let shown = if names.len() > most { most - 1 } else { names.len() };
    let mut items: Vec<_> = names[..shown].iter().map(|name| printable(name.as_ref())).collect();
    if shown < names.len() {
        items.push(count(names.len() - shown, "other"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// "1 method", "2 methods".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "p = 0.062", "p = 4.5e-5".
pub fn p_value(p: f64) -> String {
    match p {
        0.9995.. => "p = 1".into(),
        // Two digits could round a value across the usual levels.
        0.009..0.011 | 0.049..0.051 | 0.099..0.101 => format!("p = {p:.4}"),
        0.01.. => format!("p = {p:.3}"),
        0.001.. => format!("p = {p:.4}"),
        1e-300.. => format!("p = {p:.1e}"),
        _ => "p < 1e-300".into(),
    }
}

/// "95%" for α = 0.05.
pub fn level(alpha: f64) -> String {
    format!("{}%", (100.0 * (1.0 - alpha)) as f32)
}

/// The text on one line, without the characters that steer a terminal, reverse the text that
/// follows them, or are not allowed in XML.
pub fn printable(text: &str) -> String {
    let replace = |character: char| match character {
        '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if character.is_control() => '\u{fffd}',
        _ => character,
    };
    text.chars().map(replace).collect()
}
