//! The form of one column's effect: a few slots, of which each cell reads one or two.

use super::grams::Vocabulary;
use crate::Field;
use crate::counts::counts;
use crate::curve::Knots;

/// About the most straight pieces in a number's curve.
const PIECES: usize = 12;

/// Slot 0 is for missing cells.
#[derive(Clone, Debug)]
pub(super) enum Shape {
    /// A slot for each knot.
    Curve(Knots),
    /// A slot for each of this many categories. The vocabulary is empty unless they are spelt.
    Levels(usize, Vocabulary),
}

impl Shape {
    pub fn fit(cells: &[f32], field: Field, most_grams: usize) -> Self {
        let Some(levels) = field.levels() else {
            return Self::Curve(Knots::fit(cells, PIECES));
        };
        let counted = field.spellings().iter().zip(counts(cells, field.spellings().len()));
        let texts = Vec::from_iter(counted.filter(|it| it.1 > 0).map(|it| &**it.0));
        Self::Levels(levels, Vocabulary::fit(&texts, most_grams))
    }

    pub fn slots(&self) -> usize {
        1 + match self {
            Self::Curve(knots) => knots.0.len(),
            Self::Levels(levels, _) => *levels,
        }
    }

    /// The slot that a cell reads, and how far it leans to the next. A new category's is past the last.
    #[inline]
    pub fn place(&self, cell: f32) -> (usize, f32) {
        match self {
            _ if cell.is_nan() => (0, 0.0),
            Self::Levels(..) => ((cell as usize).saturating_add(1), 0.0),
            Self::Curve(knots) => {
                let (knot, lean) = knots.place(cell);
                (knot + 1, lean)
            }
        }
    }
}
