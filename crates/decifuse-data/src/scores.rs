//! Tables of methods' scores on data sets.

use std::collections::{HashMap, HashSet};

use ndarray::Array2;

use crate::error::{Result, in_file};
use crate::read::cells::{Cell, Cells, Chunk, Words, intern};
use crate::read::{Expect, Mode, Reader};
use crate::spelling::number::Readings;
use crate::spelling::{excerpt, is_missing_value, listed, names};
use crate::table::Quantity;
use crate::typing::Typist;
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
const REPEAT: [&str; 7] = ["fold", "split", "run", "seed", "repeat", "repetition", "trial"];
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

/// A score for each method on each data set.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scores {
    /// The methods, in the order that they first appear.
    pub methods: Vec<String>,
    /// The data sets, in the order that they first appear.
    pub datasets: Vec<String>,
    /// Finite scores, as `[datasets, methods]`.
    pub values: Array2<f64>,
    /// What the user should know about how the file was read.
    pub notes: Vec<String>,
}

/// Which columns hold what. Where no column names the methods, or the data sets, the header does.
struct Layout {
    dataset: Option<usize>,
    method: Option<usize>,
    scores: Vec<usize>,
    has_repeats: bool,
}

impl Scores {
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
        let chunk = reader.read_all()?;
        in_file(input.name(), || {
            let layout = Layout::find(&mut reader, &chunk, options)?;
            layout.collect(&mut reader, chunk, options)
        })
    }
}

fn is_called(name: &str, names: &[&str]) -> bool {
    names.contains(&names::fold(name).as_str())
}

/// A score as papers print it: `0.85 ± 0.02`, `0.85 (2)` or `**0.85**`.
fn undecorated(word: &str) -> &str {
    let word = word.trim_matches('*');
    let end = ["±", "+/-", "+-", " ("].iter().filter_map(|mark| word.find(mark)).min();
    word[..end.unwrap_or(word.len())].trim_end_matches([' ', '*'])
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
        let is_index =
            |column: usize| schema.named && names::is_identifier(&schema.fields[column].name);
        let index = take(&|column| is_index(column) && !holds_names(&cells[column]));
        let was_named = dataset.is_some() || method.is_some();
        dataset = dataset.or_else(|| take(&|column| holds_names(&cells[column])));
        let has_repeated_rows = dataset
            .is_some_and(|at| cells[at].texts().collect::<HashSet<_>>().len() < chunk.rows.count);
        if method.is_none() && has_repeated_rows {
            method = take(&|column| holds_names(&cells[column]));
            if let (Some(dataset), Some(method), false) = (dataset, method, was_named) {
                let (dataset, method) = (&header[dataset], &header[method]);
                schema.notes.push(format!("{dataset:?} is read as the data sets and {method:?} as the methods; head them dataset and method to say so"));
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
            schema
                .notes
                .push(format!("left out column {:?}, which holds no scores", header[column]));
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
    ) -> Result<Scores> {
        let header = reader.names();
        let typist =
            |column: usize| Typist::new(&reader.schema, column, &header[column], options, &rows);
        let texts = |column: usize| match cells[column].texts().collect::<Vec<_>>() {
            texts if texts.iter().all(|text| !text.is_empty()) => Ok(texts),
            texts => Err(roles::blank(
                &typist(column),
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
        let is_kept: Vec<bool> = (0..rows.count)
            .map(|row| {
                !row_names.is_some_and(|names| is_summary(&names[row], self.dataset.is_some()))
            })
            .collect();
        let code = |names: &mut Words, given: Option<&Vec<String>>, row: usize| match given {
            Some(given) => intern(names, &given[row]),
            None => intern(names, &format!("row {}", row + 1)),
        };
        let is_transposed = self.dataset.is_none() && self.method.is_some();
        let kept = || (0..rows.count).filter(|&row| is_kept[row]);
        let row_datasets: Vec<u32> = kept()
            .filter(|_| !is_transposed)
            .map(|row| code(&mut datasets, dataset_names.as_ref(), row))
            .collect();
        let row_methods: Vec<u32> = kept()
            .filter(|_| self.method.is_some())
            .map(|row| code(&mut methods, method_names.as_ref(), row))
            .collect();

        let mut totals: HashMap<(u32, u32), (f64, u32), foldhash::fast::RandomState> =
            HashMap::default();
        for &column in &self.scores {
            if !is_long && is_summary(&header[column], is_transposed) {
                continue;
            }
            let written = std::mem::take(&mut cells[column]);
            let mut plain = Cells::default();
            (0..rows.count).for_each(|row| match written.get(row) {
                Cell::Word(word) => plain.push_word(undecorated(word)),
                _ => plain.numbers.push(written.numbers[row]),
            });
            let (numbers, _) = typist(column).numbers(plain, Quantity::Number)?;
            let headed = if is_long {
                0
            } else {
                intern(if is_transposed { &mut datasets } else { &mut methods }, &header[column])
            };
            for (index, row) in kept().enumerate() {
                let key = (
                    *row_datasets.get(index).unwrap_or(&headed),
                    *row_methods.get(index).unwrap_or(&headed),
                );
                let pair = || (methods[key.1 as usize].clone(), datasets[key.0 as usize].clone());
                if numbers[row].is_nan() {
                    let ((method, dataset), text) = (pair(), excerpt(&written.get(row).text()));
                    let found = if text.is_empty() { "blank".into() } else { format!("{text:?}") };
                    return Err(ErrorKind::BadScore { method, dataset, found }.at(rows.place(row)));
                }
                let (mean, count) = totals.entry(key).or_insert((0.0, 0));
                *count += 1;
                *mean += numbers[row] / f64::from(*count) - *mean / f64::from(*count);
                if *count > 1 && !self.has_repeats {
                    let (method, dataset) = pair();
                    let message = format!(
                        "{method:?} has a second score on {dataset:?}; keep one, or add a column called fold or run to have them averaged"
                    );
                    return Err(ErrorKind::Shape(message).at(rows.place(row)));
                }
            }
        }

        let mut values = Vec::with_capacity(totals.len());
        for (dataset, row) in datasets.iter().zip(0..) {
            for (method, column) in methods.iter().zip(0..) {
                let absent = || ErrorKind::BadScore {
                    method: method.clone(),
                    dataset: dataset.clone(),
                    found: "absent".into(),
                };
                values.push(totals.get(&(row, column)).ok_or_else(absent)?.0);
            }
        }
        if values.is_empty() {
            return Err(ErrorKind::NoRows.into());
        }
        if totals.values().any(|&(_, count)| count > 1) {
            reader.schema.notes.push(
                "each method's scores on a data set are averaged over its folds or runs".into(),
            );
        }
        if !summaries.is_empty() {
            let summaries: Vec<&String> = summaries.iter().collect();
            reader
                .schema
                .notes
                .push(format!("left out {}, as a summary and no data set", listed(&summaries)));
        }
        let values = Array2::from_shape_vec((datasets.len(), methods.len()), values)
            .expect("there is a score for each pair");
        Ok(Scores {
            methods: methods.into_iter().collect(),
            datasets: datasets.into_iter().collect(),
            values,
            notes: reader.notes(),
        })
    }
}
