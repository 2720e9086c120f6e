//! Tells which columns of a table hold a member's predictions, and which its ids.

use std::collections::HashSet;

use decifuse_core::{Note, NoteKind};
use decifuse_numeric::probability;

use crate::ReadOptions;
use crate::read::Schema;
use crate::read::cells::{Cell, Cells, Chunk};
use crate::spelling::names::{self, Finder};
use crate::spelling::number::Readings;
use crate::spelling::{is_missing_value, is_one_of, listed};

pub(super) struct Columns {
    pub values: Vec<usize>,
    pub id: Option<usize>,
}

/// Judges by the names and the `first` rows.
pub(super) fn choose(
    schema: &Schema,
    first: &Chunk,
    options: &ReadOptions,
    notes: &mut Vec<Note>,
) -> Columns {
    let names: Vec<&str> = schema.fields.iter().map(|field| field.name.as_str()).collect();
    let finder = Finder::new(&names);
    // The options are shared by all the files, so a name that this one lacks is no mistake.
    let others = options
        .ignore
        .iter()
        .chain(&options.target)
        .chain(&options.group)
        .chain(&options.time)
        .chain(&options.weight);
    let others: Vec<usize> = others.filter_map(|name| finder.find(name)).collect();
    let mut values: Vec<usize> =
        (0..names.len()).filter(|column| !others.contains(column)).collect();
    if values.is_empty() {
        values.extend(0..names.len());
    }
    let is_ours = ["prediction", "confidence"].iter().all(|name| finder.find(name).is_some());
    let ours: Vec<usize> = values
        .iter()
        .copied()
        .filter(|&column| is_ours && names[column].to_lowercase().starts_with("p_"))
        .collect();

    let fits = |values: &[usize]| are_probabilities(first, values);
    let take = |values: &mut Vec<usize>, is_other: &dyn Fn(&str) -> bool| {
        let (taken, left): (Vec<usize>, Vec<usize>) =
            values.iter().partition(|&&column| schema.named && is_other(names[column]));
        if !left.is_empty() {
            *values = left;
        }
        taken.into_iter().filter(|column| !values.contains(column)).collect::<Vec<_>>()
    };
    let is_index = |name: &str| schema.fields.iter().any(|it| it.is_index && it.name == name);
    let mut id =
        take(&mut values, &|name| is_index(name) || names::is_index(name)).first().copied();
    if !fits(&values) {
        id = take(&mut values, &names::is_identifier).first().copied().or(id);
    }
    if ours.len() > 1 {
        return Columns { values: ours, id };
    }
    let mut unused = Vec::new();
    let is_fold = |name: &str| is_one_of(name, &["fold", "split"]);
    for is_other in [&is_fold as &dyn Fn(&str) -> bool, &names::is_truth, &names::is_prediction] {
        let mut left = values.clone();
        let taken = take(&mut left, is_other);
        // Beside a label, one score may well be that label's and not one class's.
        let scores = ["score", "confidence", "probability", "prob"];
        let is_score = matches!(left[..], [only] if is_one_of(names[only], &scores));
        let are_labels = taken.iter().all(|&column| is_discrete(&first.columns[column]));
        let is_member = left
            .iter()
            .all(|&column| !is_text(&first.columns[column]) || names::is_prediction(names[column]));
        if !fits(&values) && are_labels && !is_score && (is_member || left.len() > 1) {
            unused.extend(taken.into_iter().map(|column| names[column]));
            values = left;
        }
    }
    if let [lead, rest @ ..] = &values[..]
        && !fits(&values)
        && is_id(&first.columns[*lead], rest, first, &names)
    {
        id = Some(values.remove(0));
    }
    let (texts, numbers): (Vec<usize>, Vec<usize>) =
        values.iter().partition(|&&column| is_text(&first.columns[column]));
    if fits(&numbers) {
        unused.extend(texts.into_iter().map(|column| names[column]));
        values = numbers;
    }
    if !unused.is_empty() {
        notes.push(Note::new(
            NoteKind::LeftOut,
            format!("left out {}, beside the predictions", listed(&unused)),
        ));
    }
    Columns { values, id }
}

/// Whether most rows of these columns sum to 1 or to 100.
pub(super) fn are_probabilities(chunk: &Chunk, columns: &[usize]) -> bool {
    let value = |row, &column: &usize| match chunk.columns[column].get(row) {
        Cell::Word(word) => Readings::of(word).value(crate::Decimal::Point).unwrap_or(f64::NAN),
        _ => chunk.columns[column].number(row),
    };
    let is_total = |&&row: &&usize| {
        probability::is_total(columns.iter().map(|column| value(row, column)).sum(), columns.len())
    };
    let is_filled =
        |&row: &usize| columns.iter().any(|&at| chunk.columns[at].get(row) != Cell::Empty);
    let rows: Vec<usize> = (0..chunk.rows.count).filter(is_filled).take(64).collect();
    columns.len() > 1 && 4 * rows.iter().filter(is_total).count() > 3 * rows.len()
}

fn is_text(cells: &Cells) -> bool {
    cells.coded().count() == cells.len()
        && !cells.words.iter().any(|word| Readings::of(word).is_number() || is_missing_value(word))
}

fn is_discrete(cells: &Cells) -> bool {
    cells.numbers.iter().all(|number| number.is_nan() || number.fract() == 0.0)
}

/// Whether a leading column that is not named as an id is one, beside the `rest`.
pub(super) fn is_id(cells: &Cells, rest: &[usize], chunk: &Chunk, names: &[&str]) -> bool {
    let rows = cells.len().min(1000);
    if rest.is_empty()
        || !is_discrete(cells)
        || cells.texts().take(rows).collect::<HashSet<_>>().len() < rows
    {
        return false;
    }

    let counts = rows > 2 && (1..rows).all(|row| cells.number(row) == cells.number(row - 1) + 1.0);
    let are_large = (0..rows).all(|row| cells.number(row) > 100.0);
    let is_label = |name| names::is_prediction(name) || names::is_truth(name);
    let is_labelled = matches!(rest, [only] if is_label(names[*only]));
    is_text(cells) || counts || are_large || is_labelled || are_probabilities(chunk, rest)
}
