//! The model as two sparse products: coefficients give each slot its value, and slots each row its score.
//!
//! A text's runs of characters are thus summed once, however many rows have that text.

use rayon::prelude::*;

use super::shape::Shape;
use crate::counts::counts;
use crate::sparse::Sparse;
use crate::{Field, TrainingSet};

/// The runs of characters that one column may have, times the classes that are scored.
const GRAM_WEIGHTS: usize = 300_000;
const MOST_GRAMS: usize = 50_000;

/// The kinds of coefficient. Each has its own penalty.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Group {
    Intercept,
    /// A number's overall trend.
    Slope,
    /// The rise of one piece of its curve.
    Step,
    /// A category, or a missing cell.
    Level,
    Gram,
}

pub(super) const GROUPS: usize = 5;

pub(super) struct Design {
    pub columns: Vec<Column>,
    /// `[rows, slots]`. The first slot is the intercept's.
    pub rows: Sparse,
    /// `[slots, coefficients]`.
    pub slots: Sparse,
    /// Each coefficient's.
    pub groups: Vec<Group>,
}

pub(super) struct Column {
    pub shape: Shape,
    pub first_slot: usize,
    /// The coefficient of its first run of characters.
    pub first_gram: usize,
    /// Its shape's slots, and one for each new category that is spelt.
    slots: usize,
}

impl Design {
    pub fn new(training: &TrainingSet, scored: usize) -> Self {
        let most_grams = MOST_GRAMS.min(GRAM_WEIGHTS / scored);
        let field = |column| Field::of(training.fields(), column);
        let shape = |column| Shape::fit(training.column(column), field(column), most_grams);
        let shapes: Vec<Shape> = (0..training.columns()).into_par_iter().map(shape).collect();
        let (columns, rows, slots, groups) = Default::default();
        let mut design = Self { columns, rows, slots, groups };
        let intercept = design.coefficients(Group::Intercept, 1);
        design.slots.push([(intercept, 1.0)]);
        for (column, shape) in shapes.into_iter().enumerate() {
            design.add_column(shape, training.column(column), field(column));
        }
        for row in training.values().chunks_exact(training.columns()) {
            for (column, &cell) in design.columns.iter().zip(row) {
                let (slot, lean) = column.shape.place(cell);
                if slot < column.slots {
                    design.rows.put(column.first_slot + slot, 1.0 - lean);
                }
                if lean > 0.0 {
                    design.rows.put(column.first_slot + slot + 1, lean);
                }
            }
            design.rows.push([(0, 1.0)]);
        }
        design
    }

    /// Adds some coefficients, and gives the first.
    fn coefficients(&mut self, group: Group, count: usize) -> usize {
        self.groups.extend(std::iter::repeat_n(group, count));
        self.groups.len() - count
    }

    fn add_column(&mut self, shape: Shape, cells: &[f32], field: Field) {
        let (first_slot, mut first_gram, missing) =
            (self.slots.rows(), 0, self.coefficients(Group::Level, 1));
        self.slots.push([(missing, 1.0)]);
        match &shape {
            Shape::Curve(knots) => {
                let slope = self.coefficients(Group::Slope, 1);
                self.coefficients(Group::Step, knots.0.len() - 1);
                knots.basis(cells).for_each(|basis| self.slots.push((slope..).zip(basis)));
            }
            Shape::Levels(levels, vocabulary) => {
                first_gram = self.coefficients(Group::Gram, vocabulary.grams.len());
                let codes = field.spellings().len().max(*levels);
                for (code, count) in counts(cells, codes).into_iter().enumerate() {
                    let is_present = count > 0;
                    let own = (is_present && code < *levels)
                        .then(|| (self.coefficients(Group::Level, 1), 1.0));
                    let text = field.spellings().get(code).filter(|_| is_present || code < *levels);
                    let grams = text.into_iter().flat_map(|text| vocabulary.weigh(text));
                    self.slots.push(
                        grams.map(|(gram, weight)| (first_gram + gram as usize, weight)).chain(own),
                    );
                }
            }
        }
        self.columns.push(Column {
            shape,
            first_slot,
            first_gram,
            slots: self.slots.rows() - first_slot,
        });
    }

    /// For each coefficient, about the sum of its squared feature over rows of these weights.
    pub fn squares(&self, weights: &[f32]) -> Vec<f32> {
        let (mut of_slots, mut squares) =
            (vec![0.0; self.slots.rows()], vec![0.0; self.groups.len()]);
        for (row, weight) in weights.iter().enumerate() {
            self.rows
                .row(row)
                .iter()
                .for_each(|&(slot, share)| of_slots[slot as usize] += weight * share);
        }
        for (slot, weight) in of_slots.iter().enumerate() {
            self.slots
                .row(slot)
                .iter()
                .for_each(|&(at, value)| squares[at as usize] += weight * value * value);
        }
        squares
    }
}
