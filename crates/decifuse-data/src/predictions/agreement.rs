//! Settles one class list for all the members, and where each member's classes are in it.

use decifuse_core::{Note, NoteKind};

use super::class_names::{class_names, counts_up, unprefixed};
use super::form::{Form, class_count};
use super::source::Source;
use crate::error::{Result, in_file};
use crate::spelling::{is_one_of, listed, names};
use crate::{Classes, ErrorKind};

/// What is known of the classes before the predictions are opened.
#[derive(Clone, Copy)]
pub(super) enum Known<'a> {
    Nothing,
    /// Those among some true labels, which may lack a rare one.
    Some(&'a Classes),
    /// Those of a fitted model.
    All(&'a Classes),
}

/// `columns` are the classes of unnamed columns, if the user has said.
pub(super) fn settle(
    sources: &mut [Source],
    known: Known,
    columns: &[String],
    notes: &mut Vec<Note>,
) -> Result<Classes> {
    let named = (!columns.is_empty()).then(|| Classes::try_from(columns.to_vec())).transpose()?;
    if let Some(named) = &named {
        sources
            .iter_mut()
            .try_for_each(|it| in_file(&it.file, || name_columns(&mut it.form, named)))?;
    }
    // A model keeps the order that the user gave, and so reads later files in it.
    let known = match (known, &named) {
        (Known::Nothing | Known::Some(_), Some(named)) => Known::All(named),
        _ => known,
    };
    let given = match known {
        Known::Nothing => None,
        Known::Some(classes) | Known::All(classes) => Some(classes),
    };
    for source in sources.iter_mut() {
        if let Form::Named(header) = &mut source.form {
            *header = class_names(header, given);
        }
    }
    let classes = match known {
        Known::Nothing => with_others(infer(sources)?, sources, notes)?,
        Known::Some(classes) => with_others(widen(classes, sources)?, sources, notes)?,
        Known::All(classes) => classes.clone(),
    };
    if classes.count() < 2 {
        let only = format!(
            "the predictions have only the class {}, and at least two are needed",
            listed(classes.names())
        );
        return Err(ErrorKind::Shape(only).into());
    }
    let mut by_position = Vec::new();
    for source in sources.iter_mut() {
        let (places, note) = in_file(&source.file, || place(&source.form, &classes))?;
        source.is_by_position = matches!(note, Some(Remark::ByPosition | Remark::TakenAsLast(_)));
        match note {
            Some(Remark::Other(note) | Remark::TakenAsLast(note)) => {
                notes.push(Note::new(NoteKind::Matching, note).within(&source.file))
            }
            Some(Remark::ByPosition) => by_position.push(source.file.clone()),
            None => {}
        }
        source.classes = places;
    }
    let is_unsorted = |it: &&Source| matches!(it.form, Form::Named(_)) && !it.classes.is_sorted();
    if let (Known::Nothing, Some(unnamed), Some(other)) =
        (known, by_position.first(), sources.iter().find(is_unsorted))
    {
        return Err(ErrorKind::Shape(format!(
            "its columns have no names, and could be in sorted order or in that of {}; name them with --classes",
            other.file
        ))
        .in_file(unnamed));
    }
    if !by_position.is_empty() && classes != Classes::numbered(classes.count()) {
        notes.push(Note::new(
            NoteKind::Matching,
            format!(
                "the columns of {} are taken to be the classes {}, in that order",
                listed(&by_position),
                listed(classes.names())
            ),
        ));
    }
    Ok(classes)
}

/// Gives the user's names to columns that have none, or only pandas' numbers.
fn name_columns(form: &mut Form, named: &Classes) -> Result<()> {
    match form {
        Form::Named(header) if counts_up(header) && header.len() == named.count() => {
            let by_name: Option<Vec<usize>> = header.iter().map(|name| named.index(name)).collect();
            if by_name.is_some_and(|places| !places.is_sorted()) {
                let message = "its header 0, 1, … could name the classes or only count the columns; \
                               remove it, or drop --classes";
                return Err(ErrorKind::Shape(message.into()).into());
            }
        }
        Form::Unnamed(count) if *count == named.count() => {}
        Form::Unnamed(count) => return Err(class_count(*count, named.names()).into()),
        _ => return Ok(()),
    }
    *form = Form::Named(named.names().to_vec());
    Ok(())
}

/// Adds the classes of each member that shares two with them. One that shares fewer is more likely
/// to spell them another way, and is refused later.
fn with_others(mut classes: Classes, sources: &[Source], notes: &mut Vec<Note>) -> Result<Classes> {
    for source in sources {
        let names = match &source.form {
            Form::Named(names) if !counts_up(names) => names,
            Form::Labels(names) => names,
            _ => continue,
        };
        let new: Vec<&String> = names.iter().filter(|name| classes.index(name).is_none()).collect();
        if !new.is_empty() && names.len() - new.len() >= 2 {
            let text = format!("it adds {} to the classes", listed(&new));
            notes.push(Note::new(NoteKind::Matching, text).within(&source.file));
            classes = sorted(classes.names().iter().chain(new))?;
        }
    }
    Ok(classes)
}

fn sorted(names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Classes> {
    Ok(Classes::encode(names)?.0)
}

/// The longest header that names classes.
fn widest_header(sources: &[Source]) -> Option<&Vec<String>> {
    let headers = sources.iter().filter_map(|source| match &source.form {
        Form::Named(names) if !counts_up(names) => Some(names),
        _ => None,
    });
    headers.rev().max_by_key(|names| names.len())
}

/// The most classes that any member has without naming them.
fn widest_unnamed(sources: &[Source]) -> Option<usize> {
    let width = |source: &Source| match &source.form {
        Form::Named(names) => counts_up(names).then_some(names.len()),
        Form::Unnamed(count) => Some(*count),
        Form::OneClass { .. } => Some(2),
        Form::Labels(_) => None,
    };
    sources.iter().filter_map(width).max()
}

fn contains(classes: &Classes, others: &Classes) -> bool {
    others.names().iter().all(|name| classes.index(name).is_some())
}

fn infer(sources: &[Source]) -> Result<Classes> {
    if let Some(header) = widest_header(sources) {
        return sorted(header);
    }
    let labels = sorted(sources.iter().flat_map(|source| match &source.form {
        Form::Labels(labels) => &labels[..],
        _ => &[],
    }))?;
    let Some(width) = widest_unnamed(sources) else { return Ok(labels) };
    let lone_header = |source: &Source| match &source.form {
        Form::OneClass { header, .. } => Some(header.clone()),
        _ => None,
    };
    match sources.iter().map(lone_header).collect() {
        Some(headers) => from_lone_headers(headers),
        None if labels.count() == width && !contains(&Classes::numbered(width), &labels) => {
            Ok(labels)
        }
        None => Ok(Classes::numbered(width)),
    }
}

/// The two classes, where every member has a column for one. A header may name its model instead.
fn from_lone_headers(mut headers: Vec<String>) -> Result<Classes> {
    const VAGUE: [&str; 9] = ["", "0", "1", "p", "prob", "proba", "probability", "score", "yscore"];
    headers.retain(|header| {
        !(is_one_of(&names::fold(header), &VAGUE)
            || names::is_prediction(header)
            || names::is_truth(header))
    });
    let are_marked = headers.iter().all(|header| unprefixed(header).is_some());
    let named =
        sorted(headers.iter().map(|header| unprefixed(header).unwrap_or_else(|| header.clone())))?;
    match named.names() {
        _ if contains(&Classes::numbered(2), &named) => Ok(Classes::numbered(2)),
        [name] => sorted([name.clone(), format!("not {name}")]),
        [_, _] if are_marked => Ok(named),
        [one, other] => Err(ErrorKind::Shape(format!(
            "the files have one column each, headed {one:?} or {other:?}, \
             which could be two classes or two models; \
             head each with p_ and the name of its class"
        ))
        .into()),
        _ => Ok(Classes::numbered(2)),
    }
}

/// The classes of the labels, and any more that the members have.
fn widen(labels: &Classes, sources: &[Source]) -> Result<Classes> {
    let wider = match (widest_header(sources), widest_unnamed(sources)) {
        (Some(header), _) => sorted(header)?,
        // Without a class 0, there is no telling whether the columns count from 0 or from 1.
        (None, Some(width)) if labels.index("0").is_some() => Classes::numbered(width),
        _ => return Ok(labels.clone()),
    };
    Ok(if wider.count() > labels.count() && contains(&wider, labels) {
        wider
    } else {
        labels.clone()
    })
}

enum Remark {
    ByPosition,
    /// A lone column is of the later class, for want of a name.
    TakenAsLast(String),
    Other(String),
}

/// The class of each of a member's columns or labels.
fn place(form: &Form, classes: &Classes) -> Result<(Vec<usize>, Option<Remark>)> {
    let find_all = |names: &[String]| -> Result<Vec<usize>, ErrorKind> {
        if names == classes.names() {
            return Ok((0..names.len()).collect());
        }
        names.iter().map(|name| classes.index(name).ok_or_else(|| classes.unknown(name))).collect()
    };
    let by_position = |count: usize| match count == classes.count() {
        true => Ok(((0..count).collect(), Some(Remark::ByPosition))),
        false => Err(class_count(count, classes.names()).into()),
    };
    match form {
        Form::Unnamed(count) => by_position(*count),
        Form::Labels(labels) => Ok((find_all(labels)?, None)),
        Form::Named(names) => {
            let places = match find_all(names) {
                Err(_) if counts_up(names) => return by_position(names.len()),
                places => places?,
            };
            let mut lacking: Vec<Option<&String>> = classes.names().iter().map(Some).collect();
            if let Some(&twice) = places.iter().find(|&&class| lacking[class].take().is_none()) {
                return Err(ErrorKind::Duplicate {
                    what: "the class",
                    name: classes.names()[twice].clone(),
                }
                .into());
            }
            let lacking: Vec<&String> = lacking.into_iter().flatten().collect();
            let note = (!lacking.is_empty()).then(|| {
                format!("it has no column for {}, so gives it probability 0", listed(&lacking))
            });
            Ok((places, note.map(Remark::Other)))
        }
        Form::OneClass { .. } if classes.count() != 2 => Err(ErrorKind::Shape(format!(
            "one column of fractions suits two classes, but there are {} ({}); \
             save a column for each",
            classes.count(),
            listed(classes.names())
        ))
        .into()),
        Form::OneClass { header, whole } => {
            let named = classes.index(header).or_else(|| classes.index(&unprefixed(header)?));
            let class = named.unwrap_or(1);
            let unit = if *whole == 1.0 { "probability" } else { "percentage" };
            let note = format!(
                "its one column is read as the {unit} of class {:?}",
                classes.names()[class]
            );
            Ok((
                vec![class],
                Some(if named.is_some() { Remark::Other(note) } else { Remark::TakenAsLast(note) }),
            ))
        }
    }
}
