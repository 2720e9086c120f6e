//! Columns of a file of predictions that are copied into the output.

use crate::beside::BesideColumns;
use crate::error::{Result, in_file};
use crate::read::{Expect, Mode, Reader};
use crate::spelling::names;
use crate::{ErrorKind, Input, ReadOptions};

/// Streams some columns, as they are written, of the first file that has them all.
pub struct CarriedIds {
    reader: Reader,
    columns: BesideColumns,
    options: ReadOptions,
    /// The cells of each column that are read and not yet taken.
    ahead: Vec<Vec<String>>,
}

impl CarriedIds {
    /// Also gives the columns' names. Pipes among the `files` are replaced by what can be read again.
    pub fn open(
        files: &mut [Input],
        columns: &[String],
        options: &ReadOptions,
    ) -> Result<(Self, Vec<String>)> {
        for file in files.iter_mut() {
            *file = in_file(file.name(), || file.kept())?;
        }
        let open = |input: &Input| {
            let reader = Reader::open(input, options, Expect::Predictions)?;
            let found =
                in_file(input.name(), || Ok(names::resolve(&reader.names(), "--id", columns)?))?;
            Ok((reader, found))
        };
        let opened = files
            .iter()
            .map(open)
            .reduce(|first: Result<_>, next| first.or_else(|error| next.or(Err(error))));
        let (mut reader, ids) = opened.ok_or(ErrorKind::NoRows)??;
        let (names, mut columns) =
            (decifuse_numeric::pick(&reader.names(), &ids), BesideColumns::default());
        columns.ids = ids;
        reader.modes.fill(Mode::Skip);
        columns.select(&mut reader);
        Ok((
            Self {
                reader,
                columns,
                options: options.clone(),
                ahead: vec![Vec::new(); names.len()],
            },
            names,
        ))
    }

    /// The next `rows` cells of each column.
    pub fn take(&mut self, rows: usize) -> Result<Vec<Vec<String>>> {
        while self.ahead.iter().any(|cells| cells.len() < rows) {
            let chunk = self.reader.read(8)?;
            if chunk.rows.count == 0 {
                return Err(ErrorKind::Shape("it has fewer ids than predictions".into())
                    .in_file(&self.reader.file));
            }
            let more = self.columns.read(&chunk, &self.reader.schema, &self.options)?.ids;
            self.ahead.iter_mut().zip(more).for_each(|(cells, more)| cells.extend(more));
        }
        Ok(self.ahead.iter_mut().map(|cells| cells.drain(..rows).collect()).collect())
    }
}
