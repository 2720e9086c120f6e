//! Keeping users' names as text in Markdown, LaTeX and file names.

use decifuse_stats::wording::printable;

/// Text that is safe in a table cell, a heading, or at the start of a paragraph.
pub(crate) fn markdown(text: &str) -> String {
    let text = printable(text);
    let text = text.trim();
    let is_number = text.parse::<f64>().is_ok() && !text.ends_with('.');
    let mut escaped = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let ends_list_number = || at > 0 && before.bytes().all(|byte| byte.is_ascii_digit());
        let special = match character {
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' | '@' | '{' | '}' => true,
            '-' | '+' | '=' => at == 0 && !is_number,
            // Bare addresses would turn into links.
            ':' => after.starts_with('/'),
            '.' if before.ends_with("www") => true,
            '.' | ')' => ends_list_number() && (after.is_empty() || after.starts_with(' ')),
            _ => false,
        };
        match character {
            // Not every reader takes a backslash before these.
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            _ if special => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Text that is safe in a `tabular` cell.
pub(crate) fn latex(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in printable(text).chars() {
        match character {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', character]),
            // At the start of a row, the preceding `\\` would take these as its options.
            '[' | ']' | '*' => escaped.extend(['{', character, '}']),
            '-' if escaped.ends_with('-') => escaped.push_str("{}-"),
            '\\' => escaped.push_str("\\textbackslash{}"),
            '~' => escaped.push_str("\\textasciitilde{}"),
            '^' => escaped.push_str("\\textasciicircum{}"),
            '`' => escaped.push_str("\\textasciigrave{}"),
            '<' => escaped.push_str("\\textless{}"),
            '>' => escaped.push_str("\\textgreater{}"),
            '|' => escaped.push_str("\\textbar{}"),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// A part of a file name for each name: short, in lower-case ASCII, and unlike all the others.
pub(crate) fn file_stems<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let stem = |name: &String| {
        let words = name.split(|character: char| !character.is_ascii_alphanumeric());
        let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        stem.truncate(40);
        stem.to_ascii_lowercase()
    };
    let stems: Vec<_> = names.into_iter().map(stem).collect();
    // No stem has an underscore of its own, so a numbered one cannot clash.
    let distinct =
        |(index, stem): (usize, &String)| match stems[..index].contains(stem) || stem.is_empty() {
            true => format!("{stem}_{}", index + 1),
            false => stem.clone(),
        };
    stems.iter().enumerate().map(distinct).collect()
}
