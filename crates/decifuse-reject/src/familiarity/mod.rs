//! Rows unlike the training data, about which a confidence says nothing.

mod column;
mod distance;
mod drift;

use decifuse_core::{Part, PartError, PartReader, PartWriter, Stored, check_count};
use decifuse_numeric::{Seed, folds, pick};
use ndarray::ArrayView1;
use rayon::prelude::*;

pub use self::column::ColumnKind;
use self::column::{Histogram, Survey};
use self::distance::{Axis, MOST_AXES, Neighbourhood, quantile};
pub use self::drift::Drift;
use crate::{Error, Result};

/// The check is fitted on this many rows, and on more where a class would have fewer than the next.
const SAMPLE_ROWS: usize = 8192;
const CLASS_ROWS: usize = 30;
/// The share of rows that may be trimmed from the tails of all the columns together. It goes to the
/// columns that matter most.
const TRIMMED: f64 = 0.015;
/// The importance that unexpected blanks may add up to, where the most important column has 1. Every
/// column has at least a quarter of it, since it may matter together with others.
const MOST_UNEXPECTED: f32 = 0.05;
const BLOCK_ROWS: usize = 256;

/// A check for rows that are out of range, far from the training rows, or blank where it matters.
///
/// ```
/// use decifuse_reject::ndarray::{Array1, aview1};
/// use decifuse_reject::{ColumnKind, Familiarity};
///
/// let ages = Array1::linspace(20.0, 70.0, 100);
/// let (rows, labels) = (Vec::from_iter(0..100), Vec::from_iter((0..100).map(|row| row / 50)));
/// let check = Familiarity::fit(&[ages.view()], &[ColumnKind::Number], &rows, &labels, 0.into())?;
/// assert_eq!(check.unfamiliar(&[aview1(&[45.0, 4500.0, f64::NAN])])?, [false, true, true]);
/// # Ok::<(), decifuse_reject::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Familiarity {
    columns: Vec<Expected>,
    /// The rows that the histograms come from.
    rows: usize,
    /// The importance that a row's blanks may add up to, expected or not.
    most_blank: f32,
    neighbourhood: Option<Neighbourhood>,
}

/// What is expected of one column.
#[derive(Clone, Debug)]
struct Expected {
    histogram: Histogram,
    range: [f64; 2],
    importance: f32,
    is_always_filled: bool,
    /// Whether a new category is as unexpected as a blank.
    is_closed: bool,
}

impl Familiarity {
    /// Learns from some `rows` of the columns, which have these `labels`. No other row has any effect.
    pub fn fit(
        columns: &[ArrayView1<f64>],
        kinds: &[ColumnKind],
        rows: &[usize],
        labels: &[usize],
        seed: Seed,
    ) -> Result<Self> {
        check_count("kinds of column", columns.len(), kinds.len())?;
        check_count("labels", rows.len(), labels.len())?;
        let (Some(&last), length) = (rows.iter().max(), length(columns)?) else {
            return Err(Error::NoRows);
        };
        check_count("rows", length.max(last + 1), length)?;
        let (sample, sizes) = sample(labels, seed);
        let (rows, labels) = (pick(rows, &sample), pick(labels, &sample));

        let survey = |(column, &kind): (&ArrayView1<f64>, &ColumnKind)| {
            Survey::new(kind, &Vec::from_iter(rows.iter().map(|&row| column[row])), &labels, &sizes)
        };
        let surveys: Vec<Survey> = columns.par_iter().zip(kinds).map(survey).collect();
        // Where no column tells anything alone, any of them may matter.
        let top = surveys.iter().map(|it| it.association).fold(0.0, f64::max);
        let importance = |it: &Survey| match top > 0.0 {
            true => (it.association / top).max(f64::from(MOST_UNEXPECTED) / 4.0),
            false => 1.0,
        };
        let mut measures: Vec<usize> =
            (0..surveys.len()).filter(|&at| surveys[at].is_measure()).collect();
        let claim = |it: &Survey| importance(it).powi(4);
        let claims: f64 = measures.iter().map(|&at| claim(&surveys[at])).sum();
        let expected = |it: &Survey| Expected {
            histogram: it.histogram.clone(),
            range: match it.is_measure() {
                true => it.range(TRIMMED * claim(it) / claims, &sizes),
                false => [f64::NEG_INFINITY, f64::INFINITY],
            },
            importance: importance(it) as f32,
            is_always_filled: it.is_always_filled(),
            is_closed: it.is_closed,
        };
        let expected: Vec<Expected> = surveys.iter().map(expected).collect();

        measures.sort_by(|&a, &b| surveys[b].association.total_cmp(&surveys[a].association));
        let axis = |&at: &usize| (at, surveys[at].median(), surveys[at].spread().recip());
        let axes: Vec<Axis> = measures.iter().take(MOST_AXES).map(axis).collect();
        // On one axis, a gap between the prototypes is all that a distance could find.
        let neighbourhood =
            (axes.len() > 1).then(|| Neighbourhood::fit(axes, columns, &rows, &labels, &sizes));
        let most_blank = most_blank(&expected, columns, &rows);
        Ok(Self { columns: expected, rows: rows.len(), most_blank, neighbourhood })
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns.len()
    }

    /// Starts to measure how far new rows have moved.
    pub fn drift(&self) -> Drift<'_> {
        Drift::new(self.columns.iter().map(|column| &column.histogram), self.rows)
    }

    /// Whether each row of the columns is unfamiliar.
    pub fn unfamiliar(&self, columns: &[ArrayView1<f64>]) -> Result<Vec<bool>> {
        check_count("columns", self.columns.len(), columns.len())?;
        let mut marks = vec![false; length(columns)?];
        let mark =
            |(block, marks): (usize, &mut [bool])| self.mark(columns, block * BLOCK_ROWS, marks);
        match marks.len() <= 8 * BLOCK_ROWS {
            true => marks.chunks_mut(BLOCK_ROWS).enumerate().for_each(mark),
            false => marks.par_chunks_mut(BLOCK_ROWS).enumerate().for_each(mark),
        }
        Ok(marks)
    }

    /// Marks the unfamiliar ones among the rows from `first`.
    fn mark(&self, columns: &[ArrayView1<f64>], first: usize, marks: &mut [bool]) {
        // For each row, the importance of its blanks, and of its cells that are unexpected.
        let mut lost = vec![[0.0; 2]; marks.len()];
        for (expected, column) in self.columns.iter().zip(columns) {
            let Expected { histogram, range: [low, high], importance, .. } = expected;
            for (row, [blank, unexpected]) in (first..).zip(&mut lost) {
                let value = column[row];
                if value.is_nan() {
                    *blank += importance;
                    *unexpected += importance * f32::from(expected.is_always_filled);
                } else if value < *low || value > *high {
                    *unexpected = f32::INFINITY;
                } else if expected.is_closed && histogram.shares[histogram.bin(value)] == 0.0 {
                    *unexpected += importance;
                }
            }
        }
        for (mark, [blank, unexpected]) in marks.iter_mut().zip(lost) {
            *mark = blank > self.most_blank || unexpected >= MOST_UNEXPECTED;
        }
        self.neighbourhood.iter().for_each(|it| it.mark_far(columns, first, marks));
    }
}

fn length(columns: &[ArrayView1<f64>]) -> Result<usize> {
    let rows = columns.first().map_or(0, |column| column.len());
    columns.iter().try_for_each(|column| check_count("values in a column", rows, column.len()))?;
    Ok(rows)
}

/// Positions among `labels` in random order, and how many of them each class has.
fn sample(labels: &[usize], seed: Seed) -> (Vec<usize>, Vec<usize>) {
    let mut sizes = vec![0; labels.iter().max().map_or(0, |last| last + 1)];
    let (mut positions, mut seen) = (folds::shuffled(labels.len(), seed), 0);
    let least = CLASS_ROWS.min(SAMPLE_ROWS / sizes.len());
    positions.retain(|&at| {
        seen += 1;
        let is_kept = seen <= SAMPLE_ROWS || sizes[labels[at]] < least;
        sizes[labels[at]] += usize::from(is_kept);
        is_kept
    });
    (positions, sizes)
}

/// Well beyond what all but one in a thousand training rows have blank.
fn most_blank(expected: &[Expected], columns: &[ArrayView1<f64>], rows: &[usize]) -> f32 {
    let (mut lost, mut total) = (vec![0.0; rows.len()], 0.0);
    for (Expected { importance, .. }, column) in expected.iter().zip(columns) {
        total += importance;
        lost.iter_mut()
            .zip(rows)
            .for_each(|(lost, &row)| *lost += importance * f32::from(column[row].is_nan()));
    }
    let usual = quantile(&mut lost, 0.999);
    usual + (total / 4.0).min((total - usual) / 2.0)
}

/// A column's cuts, shares, range and importance, and whether it is always filled, and closed.
type ColumnBody = (Option<Vec<f64>>, Vec<f32>, [f64; 2], f32, [bool; 2]);
/// The columns, their rows, the most blank, and any axes with their prototypes and limit.
type Body = (Vec<ColumnBody>, usize, f32, Option<(Vec<Axis>, Vec<f32>, f32)>);
const PART: Part<Body> = Part::new("familiarity", 1);

impl Stored for Familiarity {
    fn write(&self, parts: &mut PartWriter) {
        let column = |it: &Expected| {
            let Histogram { cuts, shares } = it.histogram.clone();
            (cuts, shares, it.range, it.importance, [it.is_always_filled, it.is_closed])
        };
        let near =
            self.neighbourhood.as_ref().map(|it| (it.axes.clone(), it.prototypes(), it.limit));
        parts.write(
            PART,
            (self.columns.iter().map(column).collect(), self.rows, self.most_blank, near),
        );
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let (columns, rows, most_blank, near) = parts.read(PART)?;
        let has_bins =
            |(cuts, shares, ..): &ColumnBody| shares.len() >= 2 + cuts.as_ref().map_or(0, Vec::len);
        let is_whole = near.iter().all(|(axes, prototypes, _)| {
            (1..=prototypes.len()).contains(&axes.len())
                && axes.iter().all(|axis| axis.0 < columns.len())
        });
        PartError::unless(
            is_whole && columns.iter().all(has_bins),
            "the check for unfamiliar rows is not whole",
        )?;
        let column =
            |(cuts, shares, range, importance, [is_always_filled, is_closed]): ColumnBody| {
                Expected {
                    histogram: Histogram { cuts, shares },
                    range,
                    importance,
                    is_always_filled,
                    is_closed,
                }
            };
        let neighbourhood =
            near.map(|(axes, prototypes, limit)| Neighbourhood::new(axes, &prototypes, limit));
        Ok(Self {
            columns: columns.into_iter().map(column).collect(),
            rows,
            most_blank,
            neighbourhood,
        })
    }
}
