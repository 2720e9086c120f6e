//! The crate as its users see it.

mod arff;
mod arrays;
mod columns;
mod delimited;
mod encoder;
mod formats;
mod limits;
mod output;
mod predictions;
mod properties;
mod scores;

use decifuse_data::{Column, Dataset, Error, Input, Note, ReadOptions};

fn input(content: impl AsRef<[u8]>) -> Input {
    Input::bytes("file.csv", content.as_ref())
}

/// Options, as an experiment file writes them.
fn options(toml: &str) -> ReadOptions {
    toml::from_str(toml).unwrap()
}

fn try_read(content: impl AsRef<[u8]>, toml: &str) -> Result<Dataset, Error> {
    Dataset::read(input(content), &options(toml))
}

#[track_caller]
fn read(content: impl AsRef<[u8]>) -> Dataset {
    try_read(content, "").unwrap()
}

/// The cells of a column as text, with `?` for a missing one.
fn cells(column: &Column) -> Vec<String> {
    match (column.numbers(), column.categories()) {
        (Some(numbers), _) => {
            numbers.iter().map(|number| number.to_string().replace("NaN", "?")).collect()
        }
        (_, words) => words.unwrap().map(|word| word.unwrap_or("?").to_owned()).collect(),
    }
}

/// Each row as its features and its label, with spaces between them.
fn rows(data: &Dataset) -> Vec<String> {
    let columns: Vec<Vec<String>> = data.features.columns().iter().map(cells).collect();
    let row = |(row, &label): (usize, &usize)| {
        let features: Vec<&str> = columns.iter().map(|cells| cells[row].as_str()).collect();
        format!("{} {}", features.join(" "), data.classes.names()[label])
    };
    data.labels.iter().enumerate().map(row).collect()
}

fn names(data: &Dataset) -> Vec<&str> {
    data.features.columns().iter().map(Column::name).collect()
}

/// A header, and `count` rows made from their numbers.
fn table(header: &str, count: usize, row: impl Fn(usize) -> String) -> String {
    std::iter::once(header.to_owned()).chain((0..count).map(row)).map(|line| line + "\n").collect()
}

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    let mut encoder = flate2::read::GzEncoder::new(content, flate2::Compression::default());
    std::io::copy(&mut encoder, &mut packed).unwrap();
    packed
}

fn npy(descr: &str, order: char, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let is_fortran = if order == 'F' { "True" } else { "False" };
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {is_fortran}, 'shape': ({shape}), }}\n");
    let start = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()];
    start.concat().into_iter().chain(data).collect()
}

fn fixture(name: &str) -> Input {
    format!("{}/tests/data/fixtures/{name}", env!("CARGO_MANIFEST_DIR")).into()
}

#[track_caller]
fn assert_fails<T>(result: Result<T, Error>, parts: &[&str]) {
    let message = result.err().expect("it should fail").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

#[track_caller]
fn assert_noted(notes: &[Note], parts: &[&str]) {
    let has_all = |note: &Note| {
        let note = note.spelt(|option| format!("--{option}"));
        parts.iter().all(|part| note.contains(part))
    };
    assert!(notes.iter().any(has_all), "none of {notes:?} has {parts:?}");
}
