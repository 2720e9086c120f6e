//! What the files' lengths say about their first rows and their empty lines.

use super::source::Source;
use super::{PredictionReader, unequal};
use crate::error::Result;
use crate::read::{Expect, Gaps, HeaderDoubt, Mode, Reader};
use crate::{ErrorKind, Input, ReadOptions};

/// Takes a doubtful first row for a header where only then do the lengths agree. Says whether that
/// holds for the `labels`.
pub(super) fn settle_headers(
    sources: &mut [Source],
    labels: Option<&Input>,
    options: &ReadOptions,
) -> Result<bool> {
    let open = |input| Reader::open(input, options, Expect::Predictions);
    let labels =
        labels.map(|input| open(input).map(|it| (input, it.schema.header_doubt))).transpose()?;
    let tables: Vec<_> = sources.iter().map(Source::table).chain([labels]).collect();
    let count = |input: &Input| -> Result<u64> {
        let mut reader = Reader::open(input, options, Expect::Predictions)?;
        reader.modes.fill(Mode::Skip);
        while reader.read(8)?.rows.count > 0 {}
        Ok(reader.rows())
    };
    let all = || {
        tables
            .iter()
            .enumerate()
            .filter_map(|(at, table)| table.map(|(input, doubt)| (at, input, doubt)))
    };
    let mut doubtful = Vec::new();
    let has_fellows = sources.len() + usize::from(labels.is_some()) > 1;
    for (at, input, doubt) in all().filter(|(.., doubt)| *doubt != HeaderDoubt::None) {
        doubtful.push((at, input.clone(), doubt, if has_fellows { count(input)? } else { 0 }));
    }
    let Some(shortest) = doubtful.iter().map(|&(.., rows)| rows).min() else { return Ok(false) };
    let sure = match (
        sources.iter().find_map(Source::rows),
        all().find(|(.., it)| *it == HeaderDoubt::None),
    ) {
        (None, Some((_, input, _))) => Some(count(input)?),
        (rows, _) => rows,
    };

    let mut labels_have_header = false;
    for (at, input, doubt, rows) in doubtful {
        if rows == sure.unwrap_or(shortest) + 1 {
            match sources.get_mut(at) {
                Some(source) => *source = source.with_header(&input, options)?,
                None => labels_have_header = true,
            }
        } else if sure.is_none() && doubt == HeaderDoubt::Likely {
            return Err(ErrorKind::AmbiguousHeader("0.0,1.0".into()).in_file(input.name()));
        }
    }
    Ok(labels_have_header)
}

/// Fails unless the `members`, read to their end, pair up with the `rows` of a `file` of labels.
pub(super) fn require_pairs(
    members: &PredictionReader,
    file: &str,
    rows: usize,
    gaps: Gaps,
) -> Result<()> {
    if rows as u64 != members.rows {
        return Err(unequal(file, rows as u64, &members.sources[0].file, members.rows));
    }
    let theirs = members.sources.iter().map(|source| (source.file.as_str(), source.gaps()));
    require_same_gaps(theirs.chain([(file, gaps)]))
}

/// Refuses files of equal length whose lengths would agree too if their empty lines were rows, and
/// whose rows would then be paired otherwise.
pub(super) fn require_same_gaps<'a>(files: impl Iterator<Item = (&'a str, Gaps)>) -> Result<()> {
    let mut first = std::collections::HashMap::new();
    for (file, gaps) in files {
        let (other, places) = *first.entry(gaps.count).or_insert((file, gaps.places));
        if places != gaps.places {
            let message = format!(
                "it has empty lines in other places than {other}, and they may stand for rows; \
                 remove them, or write NaN in each row that is empty"
            );
            return Err(ErrorKind::Shape(message).in_file(file));
        }
    }
    Ok(())
}
