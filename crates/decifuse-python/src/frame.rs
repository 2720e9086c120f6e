//! Arrays and data frames as the inputs that files are, so that one reader serves both.

use decifuse::data::{self, Batches, Encoder, Input, PredictionReader, Series, Value};
use decifuse::{Classes, Note, ReadOptions, Table};
use numpy::{IntoPyArray, PyArray3, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::error::Result;
use crate::settings::{from_json, spelt};
use crate::work;

/// The levels of its index, its columns, and whether those are named by position alone.
#[derive(FromPyObject)]
pub struct Frame<'py>(Vec<Column<'py>>, Vec<Column<'py>>, bool);

/// A name, a letter for the kind of [`Series`], and the cells.
#[derive(FromPyObject)]
struct Column<'py>(String, char, Cells<'py>);

#[derive(FromPyObject)]
enum Cells<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Coded(PyReadonlyArray1<'py, i64>, Vec<Cell>),
}

#[derive(FromPyObject)]
enum Cell {
    Text(String),
    Number(f64),
}

#[derive(FromPyObject)]
pub enum Features<'py> {
    Array(PyReadonlyArray2<'py, f64>),
    /// With its reading options in JSON.
    Frame(Frame<'py>, String),
}

/// Features that borrow nothing from Python.
pub enum Unread {
    Table(Table),
    Frame(Input, Box<ReadOptions>),
}

impl Frame<'_> {
    pub fn input(self, name: &str) -> Input {
        let value = |cell| match cell {
            Cell::Text(text) => Value::Text(text),
            Cell::Number(number) => Value::Number(number),
        };
        let column = |Column(name, kind, cells)| match cells {
            Cells::Numbers(days) if kind == 'D' => (name, Series::Days(days.as_array().to_vec())),
            Cells::Numbers(numbers) => (name, Series::Numbers(numbers.as_array().to_vec())),
            Cells::Coded(codes, values) => {
                let series = if kind == 'C' { Series::Categories } else { Series::Coded };
                (name, series(codes.as_array().to_vec(), values.into_iter().map(value).collect()))
            }
        };
        let [index, columns] = [self.0, self.1].map(|all| all.into_iter().map(column).collect());
        Input::frame(name, data::Frame { index, columns, is_unnamed: self.2 })
    }
}

impl Features<'_> {
    pub fn unread(self) -> Result<Unread> {
        Ok(match self {
            Self::Array(array) => Unread::Table(Table::from_array(array.as_array(), None)?),
            Self::Frame(frame, options) => Unread::Frame(frame.input("X"), from_json(&options)?),
        })
    }
}

impl Unread {
    /// The table to fit on or, given a model's encoder, to predict.
    pub fn read(self, encoder: Option<&Encoder>) -> Result<(Table, Vec<Note>)> {
        Ok(match (self, encoder) {
            (Self::Table(table), _) => (table, Vec::new()),
            (Self::Frame(input, options), None) => Table::read(input, &options)?,
            (Self::Frame(input, options), Some(encoder)) => {
                Batches::open(input, &options, encoder)?.read_all()?
            }
        })
    }
}

/// Whether features can be read as a table to fit on.
#[pyfunction]
pub fn is_table(py: Python<'_>, features: Features<'_>) -> Result<bool> {
    let Ok(features) = features.unread() else { return Ok(false) };
    work::long(py, |_| {
        let fit =
            |(table, _): (Table, _)| Encoder::fit(&table, &Vec::from_iter(0..table.rows())).is_ok();
        Ok(features.read(None).is_ok_and(fit))
    })
}

/// The profiles; the class of each member's columns; each row that a member skipped,
/// with that member; whether each member's columns had no names; and the notes.
type ReadProfiles<'py> =
    (Bound<'py, PyArray3<f32>>, Vec<Vec<usize>>, Vec<(usize, usize)>, Vec<bool>, Vec<String>);

/// Reads members that are data frames, as `--predictions` reads files.
#[pyfunction]
pub fn read_profiles<'py>(
    py: Python<'py>,
    members: Vec<(String, Frame<'py>)>,
    classes: Option<Vec<String>>,
    options: &str,
    may_skip: bool,
) -> Result<ReadProfiles<'py>> {
    let inputs: Vec<Input> = members.into_iter().map(|(name, frame)| frame.input(&name)).collect();
    let (classes, options) = (classes.map(Classes::try_from).transpose()?, from_json(options)?);
    let (profiles, reader) = work::long(py, move |_| {
        let reader = PredictionReader::open(&inputs, classes.as_ref(), &options)?;
        let mut reader = if may_skip { reader.allow_skipping() } else { reader };
        Ok((reader.read_all()?, reader))
    })?;
    let (order, skipped) = (reader.column_classes(), reader.skipped().to_vec());
    Ok((profiles.into_pyarray(py), order, skipped, reader.by_position(), spelt(&reader.notes())))
}
