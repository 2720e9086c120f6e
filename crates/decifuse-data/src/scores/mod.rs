//! Tables of methods' scores on data sets.

mod methods;
mod saved;

use std::collections::HashSet;

use decifuse_core::{Note, NoteKind};
use ndarray::Array2;

pub use self::saved::SavedScores;
use crate::error::{Result, in_file};
use crate::read::cells::{Cell, Cells, Chunk, Words, intern, recode};
use crate::read::{Expect, Mode, Reader};
use crate::spelling::names::is_called;
use crate::spelling::number::Readings;
use crate::spelling::{excerpt, is_missing_value, listed, names};
use crate::table::Quantity;
use crate::typing::ColumnParser;
use crate::{ErrorKind, Input, ReadOptions, roles};

const DATASET: [&str; 9] = [
    "dataset",
    "datasets",
    "datasetname",
    "data",
    "set",
    "problem",
    "task",
    "benchmark",
    "datasetid",
];
const METHOD: [&str; 11] = [
    "method",
    "methods",
    "methodname",
    "model",
    "modelname",
    "algorithm",
    "classifier",
    "classifiername",
    "learner",
    "estimator",
    "combiner",
];
const REPEAT: [&str; 14] = [
    "fold",
    "foldid",
    "cvfold",
    "split",
    "run",
    "seed",
    "repeat",
    "repetition",
    "rep",
    "replicate",
    "resample",
    "trial",
    "iteration",
    "iter",
];
const SUMMARY: [&str; 13] = [
    "mean",
    "average",
    "avg",
    "median",
    "total",
    "rank",
    "meanrank",
    "averagerank",
    "avgrank",
    "ranks",
    "wins",
    "std",
    "overall",
];

/// Which columns hold what. Where no column names the methods, or the data sets, the header does.
struct Layout {
    dataset: Option<usize>,
    method: Option<usize>,
    scores: Vec<usize>,
    has_repeats: bool,
}

impl SavedScores {
    /// Reads a wide table, with a row for each data set and a column for each method or the other
    /// way round, or a long one, with columns for data set, method and score. The target option
    /// names a long table's column of scores. Folds or runs are averaged.
    pub fn read(input: impl Into<Input>, options: &ReadOptions) -> Result<Self> {
        let input = input.into();
        let mut reader = Reader::open(&input, options, Expect::Table)?;
        let header = reader.names();
        for (mode, name) in reader.modes.iter_mut().zip(&header) {
            if is_called(name, &DATASET) || is_called(name, &METHOD) {
                *mode = Mode::Words;
            }
        }
        let mut chunk = reader.read_all()?;
        // Under a table of folds, people add a row for their mean.
        let is_summary = |row: usize| {
            let mut folds =
                header.iter().zip(&chunk.columns).filter(|(name, _)| is_called(name, &REPEAT));
            folds.any(|(_, cells)| matches!(cells.get(row), Cell::Word(word) if is_called(word, &SUMMARY)))
        };
        let is_data =
            |row: &usize| chunk.rows.blank.binary_search(row).is_err() && !is_summary(*row);
        let rows: Vec<usize> = (0..chunk.rows.count).filter(is_data).collect();
        if rows.len() < chunk.rows.count {
            chunk = chunk.select(&rows);
        }
        in_file(input.name(), || {
            let layout = Layout::find(&mut reader, &chunk, options)?;
            let mut scores = layout.collect(&mut reader, chunk, options)?;
            if layout.method.is_none() {
                let kept = names::resolve(&header, "--keep", &options.keep)?;
                let is_kept = |name: &str| kept.iter().any(|&column| header[column] == name);
                methods::check(&mut scores, is_kept, input.name())?;
            }
            Ok(scores)
        })
    }
}

/// A score as papers print it: `0.85 ± 0.02`, `0.85(2)` or `**0.85**`.
fn undecorated(word: &str) -> &str {
    let word = word.trim_matches('*');
    let marks = ["±", "+/-", "+-", "("].iter().filter_map(|mark| word.find(mark));
    let end = marks.filter(|&at| at > 0).min();
    word[..end.unwrap_or(word.len())].trim_end_matches([' ', '*'])
}

fn undecorate(cells: &Cells) -> Cells {
    let mut plain = Cells { numbers: cells.numbers.clone(), ..Cells::default() };
    let codes: Vec<u32> = cells.words.iter().map(|word| plain.intern(undecorated(word))).collect();
    plain.codes = cells.codes.iter().map(|&code| recode(&codes, code)).collect();
    plain
}

fn holds_names(cells: &Cells) -> bool {
    let is_name =
        |word: &String| !is_missing_value(word) && !Readings::of(undecorated(word)).is_number();
    let names: usize = cells
        .words
        .iter()
        .zip(cells.counts())
        .filter(|(word, _)| is_name(word))
        .map(|(_, count)| count)
        .sum();
    2 * names > cells.len()
}

impl Layout {
    fn find(reader: &mut Reader, chunk: &Chunk, options: &ReadOptions) -> Result<Self> {
        let header = reader.names();
        let (schema, cells) = (&mut reader.schema, &chunk.columns);
        let ignored = names::resolve(&header, "--ignore", &options.ignore)?;
        let mut free: Vec<usize> =
            (0..header.len()).filter(|column| !ignored.contains(column)).collect();
        let mut take = |is_wanted: &dyn Fn(usize) -> bool| {
            free.iter().position(|&column| is_wanted(column)).map(|at| free.remove(at))
        };
        let mut dataset = take(&|column| is_called(&header[column], &DATASET));
        // A method may itself be called `model`, and then its column holds scores.
        let is_varied =
            |column: usize| cells[column].words.iter().any(|word| word.contains(['.', ',']));
        let mut method = take(&|column| {
            is_called(&header[column], &METHOD)
                && (holds_names(&cells[column]) || !is_varied(column))
        });
        let mut has_repeats = false;
        while take(&|column| is_called(&header[column], &REPEAT)).is_some() {
            has_repeats = true;
        }
        let is_index = |column: usize| {
            schema.fields[column].is_index
                || (schema.named && names::is_identifier(&schema.fields[column].name))
        };
        let index = take(&|column| is_index(column) && !holds_names(&cells[column]));
        while take(&|column| schema.fields[column].is_index && !holds_names(&cells[column]))
            .is_some()
        {}
        let was_named = dataset.is_some() || method.is_some();
        dataset = dataset.or_else(|| take(&|column| holds_names(&cells[column])));
        let has_repeated_rows = dataset
            .is_some_and(|at| cells[at].texts().collect::<HashSet<_>>().len() < chunk.rows.count);
        if method.is_none() && has_repeated_rows {
            method = take(&|column| holds_names(&cells[column]));
            if let (Some(dataset), Some(method), false) = (dataset, method, was_named) {
                let (dataset, method) = (&header[dataset], &header[method]);
                schema.notes.push(Note::new(
                    NoteKind::Layout,
                    format!(
                        "{dataset:?} is read as the data sets and {method:?} as the \
                     methods; head them dataset and method to say so"
                    ),
                ));
            }
        }
        if method.is_none() {
            dataset = dataset.or(index);
        }
        if dataset.is_some() && method.is_some() {
            free = match names::resolve(&header, "--target", &options.target)?.pop() {
                Some(target) => vec![target],
                None => free.into_iter().filter(|&column| !holds_names(&cells[column])).collect(),
            };
            if free.len() > 1 {
                let choices: Vec<&String> = free.iter().map(|&column| &header[column]).collect();
                let message = format!(
                    "there are several columns of scores ({}); name one with --target",
                    listed(&choices)
                );
                return Err(ErrorKind::Shape(message).into());
            }
        }
        let is_remark = |cells: &Cells| {
            holds_names(cells)
                && cells.numbers.iter().all(|number| number.is_nan())
                && !cells.words.iter().any(|word| Readings::of(undecorated(word)).is_number())
        };
        for column in free.extract_if(.., |column| is_remark(&cells[*column])) {
            schema.notes.push(Note::new(
                NoteKind::LeftOut,
                format!("left out column {:?}, which holds no scores", header[column]),
            ));
        }
        if free.is_empty() {
            return Err(
                ErrorKind::Shape("there is no column of scores; check --delimiter".into()).into()
            );
        }
        Ok(Self { dataset, method, scores: free, has_repeats })
    }

    fn collect(
        &self,
        reader: &mut Reader,
        Chunk { columns: mut cells, rows }: Chunk,
        options: &ReadOptions,
    ) -> Result<SavedScores> {
        let header = reader.names();
        let parser = |column: usize| {
            ColumnParser::new(&reader.schema, column, &header[column], options, &rows)
        };
        let texts = |column: usize| match cells[column].texts().collect::<Vec<_>>() {
            texts if texts.iter().all(|text| !text.is_empty()) => Ok(texts),
            texts => Err(roles::blank(
                &parser(column),
                "a name",
                texts.iter().take_while(|text| !text.is_empty()).count(),
            )),
        };
        let (dataset_names, method_names) =
            (self.dataset.map(texts).transpose()?, self.method.map(texts).transpose()?);
        let row_names = dataset_names.as_ref().or(method_names.as_ref());
        let is_long = self.dataset.is_some() && self.method.is_some();
        let (mut datasets, mut methods, mut summaries) =
            (Words::default(), Words::default(), Words::default());
        // Summaries run along the data sets only: `mean` and `median` may well be methods.
        let mut is_summary = |name: &str, is_dataset: bool| {
            let is_summary = is_called(name, &SUMMARY) && is_dataset;
            is_summary.then(|| intern(&mut summaries, name)).is_some()
        };
        let kept: Vec<usize> = (0..rows.count)
            .filter(|&row| {
                !row_names.is_some_and(|names| is_summary(&names[row], self.dataset.is_some()))
            })
            .collect();
        let code = |names: &mut Words, given: Option<&Vec<String>>, row: usize| match given {
            Some(given) => intern(names, &given[row]),
            None => intern(names, &format!("row {}", row + 1)),
        };
        let is_transposed = self.dataset.is_none() && self.method.is_some();
        let kept = || kept.iter().copied();
        let row_datasets: Vec<u32> = kept()
            .filter(|_| !is_transposed)
            .map(|row| code(&mut datasets, dataset_names.as_ref(), row))
            .collect();
        let row_methods: Vec<u32> = kept()
            .filter(|_| self.method.is_some())
            .map(|row| code(&mut methods, method_names.as_ref(), row))
            .collect();

        let columns: Vec<usize> = self
            .scores
            .iter()
            .copied()
            .filter(|&column| is_long || !is_summary(&header[column], is_transposed))
            .collect();
        let headed = if is_transposed { &mut datasets } else { &mut methods };
        let headed: Vec<u32> = columns
            .iter()
            .map(|&column| if is_long { 0 } else { intern(headed, &header[column]) })
            .collect();
        let pairs = datasets.len().saturating_mul(methods.len());
        if pairs == 0 {
            return Err(ErrorKind::NoRows.into());
        }
        if pairs > (rows.count * columns.len()).max(1 << 20) {
            return Err(
                ErrorKind::Shape("most methods have no score on most data sets".into()).into()
            );
        }
        let mut values = Array2::zeros((datasets.len(), methods.len()));
        let mut counts = Array2::from_elem(values.dim(), 0.0);
        let named = |(dataset, method): (usize, usize)| {
            (methods[method].clone(), datasets[dataset].clone())
        };
        for (&column, headed) in columns.iter().zip(&headed) {
            let written = std::mem::take(&mut cells[column]);
            let parser = ColumnParser { is_between_semicolons: false, ..parser(column) };
            let numbers = parser.numbers(undecorate(&written), Quantity::Number)?.numbers;
            for (index, row) in kept().enumerate() {
                let code = |codes: &[u32]| *codes.get(index).unwrap_or(headed) as usize;
                let pair = (code(&row_datasets), code(&row_methods));
                if numbers[row].is_nan() {
                    let ((method, dataset), text) =
                        (named(pair), excerpt(&written.get(row).text()));
                    let found = if text.is_empty() { "blank".into() } else { format!("{text:?}") };
                    return Err(ErrorKind::BadScore { method, dataset, found }.at(rows.place(row)));
                }
                counts[pair] += 1.0;
                let share = f64::recip(counts[pair]);
                values[pair] += numbers[row] * share - values[pair] * share;
                if counts[pair] > 1.0 && !self.has_repeats {
                    let (method, dataset) = named(pair);
                    let message = format!(
                        "{method:?} has a second score on {dataset:?}; keep one, or add a column \
                         called fold or run to have them averaged"
                    );
                    return Err(ErrorKind::Shape(message).at(rows.place(row)));
                }
            }
        }
        if let Some((pair, _)) = counts.indexed_iter().find(|(_, count)| **count == 0.0) {
            let (method, dataset) = named(pair);
            return Err(ErrorKind::BadScore { method, dataset, found: "absent".into() }.into());
        }
        if counts.iter().any(|&count| count > 1.0) {
            reader.schema.notes.push(Note::new(
                NoteKind::Layout,
                "each method's scores on a data set are averaged over its folds or runs",
            ));
        }
        if !summaries.is_empty() {
            let summaries: Vec<&String> = summaries.iter().collect();
            reader.schema.notes.push(Note::new(
                NoteKind::LeftOut,
                format!("left out {}, as a summary and no data set", listed(&summaries)),
            ));
        }
        Ok(SavedScores {
            methods: methods.into_iter().collect(),
            datasets: datasets.into_iter().collect(),
            values,
            notes: reader.notes(),
        })
    }
}
