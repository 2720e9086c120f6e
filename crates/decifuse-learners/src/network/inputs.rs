//! How raw cells reach the first layer: each picks a learnt vector, or lies between two.
//!
//! Gorishniy, Rubachev and Babenko, "On embeddings for numerical features in tabular deep learning", 2022.

use crate::counts::commonest;
use crate::curve::Knots;
use crate::sparse::Sparse;
use crate::{Field, TrainingSet};

/// About the most vectors that the numbers take, and that the categories take.
const SLOTS: usize = 1000;
const PIECES: std::ops::RangeInclusive<usize> = 4..=8;
const FEWEST_LEVELS: usize = 8;
/// Categories with fewer rows than this share one vector.
const FEWEST_ROWS: usize = 3;
/// The rise of a piece counts this much less than a slope, so that curves start nearly straight.
const RISE: f32 = 0.5;

/// A column's first slot is for missing cells.
#[derive(Clone, Debug)]
pub(super) enum Embedding {
    /// A slot for each knot.
    Number(Knots),
    /// A slot for rare and new categories, and then one for each of these ascending codes.
    Category(Vec<u32>),
}

impl Embedding {
    pub fn slots(&self) -> usize {
        match self {
            Self::Number(knots) => 1 + knots.0.len(),
            Self::Category(codes) => 2 + codes.len(),
        }
    }

    fn place(&self, cell: f32) -> f32 {
        match self {
            _ if cell.is_nan() => 0.0,
            Self::Number(knots) => {
                let (knot, lean) = knots.place(cell);
                (1 + knot) as f32 + lean
            }
            Self::Category(codes) => {
                codes.binary_search(&(cell as u32)).map_or(1, |at| at + 2) as f32
            }
        }
    }
}

/// Every column's embedding. Their slots follow that of the bias.
#[derive(Clone, Debug)]
pub(super) struct Inputs(pub Vec<Embedding>);

impl Inputs {
    /// Also gives each slot's vector in terms of the coefficients that are learnt, one for each slot.
    pub fn fit(training: &TrainingSet) -> (Self, Sparse) {
        let levels = |column| Field::of(training.fields(), column).levels();
        let categories = (0..training.columns()).filter_map(levels).count();
        let pieces = (SLOTS / (training.columns() - categories).max(1))
            .clamp(*PIECES.start(), *PIECES.end());
        let (mut embeddings, mut basis) = (Vec::new(), Sparse::default());
        basis.push([(0, 1.0)]);
        for column in 0..training.columns() {
            let (cells, first) = (training.column(column), basis.rows());
            let embedding = match levels(column) {
                None => Embedding::Number(Knots::fit(cells, pieces)),
                Some(levels) => Embedding::Category(common(
                    cells,
                    levels,
                    (SLOTS / categories).max(FEWEST_LEVELS),
                )),
            };
            basis.push([(first, 1.0)]);
            if let Embedding::Number(knots) = &embedding {
                let unit = |at: usize| if at == first + 1 { 1.0 } else { RISE };
                knots.basis(cells).for_each(|row| {
                    basis.push((first + 1..).zip(row).map(|(at, it)| (at, it * unit(at))))
                });
            } else {
                (first + 1..first + embedding.slots()).for_each(|slot| basis.push([(slot, 1.0)]));
            }
            embeddings.push(embedding);
        }
        (Self(embeddings), basis)
    }

    pub fn slots(&self) -> usize {
        1 + self.0.iter().map(Embedding::slots).sum::<usize>()
    }

    /// For each cell of raw rows, its slot in its column, plus how far it lies toward the next.
    pub fn places(&self, rows: &[f32]) -> Vec<f32> {
        let mut places = Vec::with_capacity(rows.len());
        for row in rows.chunks_exact(self.0.len()) {
            places.extend(self.0.iter().zip(row).map(|(embedding, &cell)| embedding.place(cell)));
        }
        places
    }

    /// Adds to a batch the row that has these [`places`](Self::places).
    pub fn push(&self, places: &[f32], batch: &mut Sparse) {
        let mut first = 1;
        for (embedding, &place) in self.0.iter().zip(places) {
            let slot = place as u32;
            let (lean, slot) = (place - slot as f32, first + slot as usize);
            batch.put(slot, 1.0 - lean);
            if lean > 0.0 {
                batch.put(slot + 1, lean);
            }
            first += embedding.slots();
        }
        batch.push([(0, 1.0)]);
    }
}

/// The codes of the `most` commonest categories, in order.
fn common(cells: &[f32], levels: usize, most: usize) -> Vec<u32> {
    let counted = commonest(cells, levels).into_iter().take(most);
    let mut codes = Vec::from_iter(counted.filter(|it| it.1 >= FEWEST_ROWS).map(|it| it.0 as u32));
    codes.sort_unstable();
    codes
}
