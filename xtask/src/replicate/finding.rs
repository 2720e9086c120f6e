use std::io::Write;

use decifuse_experiment::report::TextTable;

/// A heading, with the text and the table under it.
pub struct Finding {
    pub heading: &'static str,
    pub text: Vec<String>,
    pub table: Option<TextTable>,
}

pub fn print(findings: &[Finding]) -> std::io::Result<()> {
    let mut out = std::io::stdout().lock();
    for Finding { heading, text, table } in findings {
        writeln!(out, "{heading}\n")?;
        text.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        writeln!(out, "{}", table.as_ref().map(TextTable::to_string).unwrap_or_default())?;
    }
    Ok(())
}
