//! A table in a folder of Parquet parts, as Spark, Dask and pyarrow write it.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use walkdir::WalkDir;

use super::cells::{Cells, Chunk};
use super::format::{Body, Declared, Expect, Field, Mode, Opened, Schema};
use super::{parquet, text};
use crate::error::{Result, in_file};
use crate::{ErrorKind, Input};

/// What a folder's name has for a value that is missing.
const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

/// The parts come in the order of their names, with `part-2` before `part-10`. A folder called
/// `key=value` adds the column `key`.
pub(super) fn open_folder(folder: &Path, expect: Expect) -> Result<Opened> {
    let is_shown = |name: &str| name.contains('=') || !name.starts_with(['.', '_']);
    let entries = WalkDir::new(folder).min_depth(1).follow_links(true).into_iter();
    let mut paths = Vec::new();
    for entry in entries.filter_entry(|entry| is_shown(&entry.file_name().to_string_lossy())) {
        let entry = entry.map_err(std::io::Error::from)?;
        let path = entry.file_type().is_file().then(|| entry.into_path());
        paths.extend(path.filter(|path| path.extension().is_none_or(|ending| ending != "crc")));
    }
    alphanumeric_sort::sort_path_slice_rev(&mut paths);
    let first = paths.pop().ok_or(ErrorKind::NoRows)?;
    let expect = if let Expect::Predictions = expect { Expect::Predictions } else { Expect::Table };
    let (mut schema, part) = Part::open(folder, &first, expect)?;
    schema.format = "a folder of Parquet parts".into();
    Ok((schema, Box::new(Parts { folder: folder.into(), part, rest: paths, expect })))
}

struct Parts {
    folder: PathBuf,
    part: Part,
    /// The parts to come, the last first.
    rest: Vec<PathBuf>,
    expect: Expect<'static>,
}

struct Part {
    name: String,
    body: Box<dyn Body>,
    /// The values that its folders' names give.
    values: Vec<String>,
}

impl Part {
    fn open(folder: &Path, path: &Path, expect: Expect) -> Result<(Schema, Self)> {
        let input = Input::from(path);
        let (mut schema, body) = in_file(input.name(), || match input.open()?.peek()? {
            (magic, content) if magic.starts_with(b"PAR1") => {
                parquet::open(content.into_window()?, expect)
            }
            _ => Err(ErrorKind::Shape(
                "a folder is read as Parquet parts, and this is not one; name a file instead"
                    .into(),
            )
            .into()),
        })?;
        let mut values = Vec::new();
        let within = path.parent().and_then(|parent| parent.strip_prefix(folder).ok());
        for name in within.into_iter().flatten().map(|name| name.to_string_lossy()) {
            let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
            if let Some((key, value)) = name.split_once('=')
                && schema.fields.iter().all(|field| field.name != decode(key))
            {
                schema.fields.push(Field { name: decode(key), ..Field::default() });
                values.push(if value == NO_VALUE { String::new() } else { decode(value) });
            }
        }
        Ok((schema, Self { name: input.name().into(), body, values }))
    }
}

impl Body for Parts {
    fn read(&mut self, modes: &[Mode], blocks: usize, schema: &mut Schema) -> Result<Vec<Chunk>> {
        loop {
            let Part { name, body, values } = &mut self.part;
            let (own, added) = modes.split_at(modes.len() - values.len());
            let mut chunks = in_file(name, || body.read(own, blocks, schema))?;
            for chunk in &mut chunks {
                for (value, &mode) in values.iter().zip(added) {
                    let mut cells = Cells::default();
                    (0..chunk.rows.count)
                        .for_each(|_| text::push(&mut cells, value.as_bytes(), mode));
                    chunk.columns.push(cells);
                }
            }
            let Some(path) = self.rest.pop_if(|_| chunks.is_empty()) else { return Ok(chunks) };
            let (next, part) = Part::open(&self.folder, &path, self.expect)?;
            let is_alike = |(one, other): (&Field, &Field)| {
                let is_span =
                    |field: &Field| matches!(field.declared, Declared::Ticks(_) | Declared::Days);
                one.name == other.name
                    && (one.declared == other.declared || !(is_span(one) || is_span(other)))
            };
            if next.fields.len() != schema.fields.len()
                || !next.fields.iter().zip(&schema.fields).all(is_alike)
            {
                let message = "its columns are not those of the parts before it".into();
                return Err(ErrorKind::Shape(message).in_file(&part.name));
            }
            self.part = part;
        }
    }

    fn expected_rows(&self) -> u64 {
        0
    }
}
