use std::path::PathBuf;

use anyhow::Result;
use decifuse::{Ensemble, Error, FileError};
use decifuse_data::Description;
use decifuse_experiment::report::TextTable;

use crate::console::{Console, flag};
use crate::options::Columns;
use crate::summary;

/// Show what a model holds, or how each column of a table is read
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  decifuse inspect model.dfm
  decifuse inspect train.csv --target diagnosis")]
pub struct Args {
    /// A model or a table
    #[arg(value_name = "MODEL|DATA")]
    file: PathBuf,
    #[command(flatten)]
    columns: Columns,
}

pub fn run(args: &Args, console: &Console) -> Result<()> {
    // A pipe can be read only once, so it is taken for a table.
    match args.file.is_file().then(|| Ensemble::load(&args.file)) {
        None | Some(Err(Error::Load { cause: FileError::NotAModel, .. })) => {}
        Some(model) => return summary::print_with_sizing(&model?, console),
    }
    let description = Description::read(&args.file, &args.columns.options())?;
    console.notes(&description.notes);
    let mut json = serde_json::json!(description);
    json["notes"] = description.notes.iter().map(|note| note.spelt(flag)).collect();
    console.result(&json, || describe(&description))
}

fn describe(
    Description { format, has_header, rows, labelled_rows, columns, classes, .. }: &Description,
) -> String {
    let mut table = TextTable::new(["column", "role", "type", "missing", "values"]);
    for column in columns {
        let kind = column.kind.map(|kind| kind.to_string()).unwrap_or_default();
        table.push([
            &column.name,
            &column.role.to_string(),
            &kind,
            &column.missing.to_string(),
            &column.values,
        ]);
    }
    let header = if *has_header { "with a header" } else { "with no header" };
    let mut text =
        format!("{format} {header}: {rows} rows, {labelled_rows} with a label\n\n{table}\n");
    if !classes.is_empty() {
        let mut table = TextTable::new(["class", "rows"]);
        classes.iter().for_each(|(name, rows)| table.push([name, &rows.to_string()]));
        text += &table.to_string();
    }
    text
}
