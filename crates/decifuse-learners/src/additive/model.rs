//! A fitted additive model: the mean of its folds' effects.

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::design::Design;
use super::grams::Vocabulary;
use super::shape::Shape;
use crate::curve::Knots;
use crate::error::sound;
use crate::model::SavedModel;
use crate::seen_classes::SeenClasses;
use crate::softmax::softmax;
use crate::{Error, Field, Model};

/// A bound on a score that keeps any sum of them finite.
const MAX_SCORE: f32 = 1e9;

#[derive(Clone, Debug)]
pub(crate) struct AdditiveModel {
    seen: SeenClasses,
    /// For each class that is scored.
    intercepts: Vec<f32>,
    effects: Vec<Effect>,
}

/// What one column adds to the scores.
#[derive(Clone, Debug)]
struct Effect {
    shape: Shape,
    /// `[slots, scored classes]`.
    slots: Vec<f32>,
    /// `[runs of characters, scored classes]`, for categories that are new.
    grams: Vec<f32>,
}

impl AdditiveModel {
    pub(super) fn new(
        design: Design,
        seen: &SeenClasses,
        slots: &[f32],
        coefficients: &[f32],
    ) -> Self {
        let width = seen.scored();
        let effects = design.columns.into_iter().map(|column| Effect {
            slots: slots[column.first_slot * width..][..column.shape.slots() * width].to_vec(),
            grams: coefficients[column.first_gram * width..][..gram_count(&column.shape) * width]
                .to_vec(),
            shape: column.shape,
        });
        Self { seen: seen.clone(), intercepts: slots[..width].to_vec(), effects: effects.collect() }
    }

    /// For rows that are all of one class.
    pub(super) fn constant(columns: usize, seen: &SeenClasses) -> Self {
        let effect =
            Effect { shape: Shape::Curve(Knots(vec![0.0])), slots: Vec::new(), grams: Vec::new() };
        Self { seen: seen.clone(), intercepts: Vec::new(), effects: vec![effect; columns] }
    }
}

fn gram_count(shape: &Shape) -> usize {
    match shape {
        Shape::Curve(_) => 0,
        Shape::Levels(_, vocabulary) => vocabulary.grams.len(),
    }
}

fn add(scores: &mut [f32], weight: f32, table: &[f32], row: usize) {
    let values = &table[row * scores.len()..];
    scores.iter_mut().zip(values).for_each(|(score, value)| *score += weight * value);
}

impl Effect {
    fn of_text(&self, text: Option<&str>, width: usize) -> Vec<f32> {
        let mut scores = vec![0.0; width];
        if let (Shape::Levels(_, vocabulary), Some(text)) = (&self.shape, text) {
            vocabulary
                .weigh(text)
                .into_iter()
                .for_each(|(gram, weight)| add(&mut scores, weight, &self.grams, gram as usize));
        }
        scores
    }
}

impl Model for AdditiveModel {
    fn predict(&self, rows: &[f32], out: &mut [f32]) {
        self.predict_fields(rows, &[], out);
    }
}

impl SavedModel for AdditiveModel {
    fn predict_fields(&self, rows: &[f32], fields: &[Field], out: &mut [f32]) {
        let (mut all, mut of_new) = (vec![0.0; self.seen.count()], HashMap::default());

        for (row, out) in
            rows.chunks_exact(self.effects.len()).zip(out.chunks_exact_mut(self.seen.all()))
        {
            all[0] = 0.0;
            let scores = &mut all[self.seen.unscored()..];
            scores.copy_from_slice(&self.intercepts);
            for (column, (effect, &cell)) in self.effects.iter().zip(row).enumerate() {
                let (slot, lean) = effect.shape.place(cell);
                if slot < effect.shape.slots() {
                    add(scores, 1.0 - lean, &effect.slots, slot);
                    add(scores, lean, &effect.slots, slot + usize::from(lean > 0.0));
                } else {
                    let of_text = || {
                        effect.of_text(
                            Field::of(fields, column).spelling(cell),
                            self.intercepts.len(),
                        )
                    };
                    add(scores, 1.0, of_new.entry((column, slot)).or_insert_with(of_text), 0);
                }
            }
            softmax(&mut all, self.seen.count());
            self.seen.write_rows(&all, out);
        }
    }

    fn check(&self, columns: usize, classes: usize) -> Result<(), Error> {
        self.seen.check(classes)?;
        let width = self.seen.scored();
        let is_table = |values: &[f32], rows: usize| {
            Some(values.len()) == rows.checked_mul(width)
                && values.iter().all(|it| it.abs() <= MAX_SCORE)
        };
        let is_whole = |Effect { shape, slots, grams }: &Effect| {
            let is_sound = match shape {
                Shape::Curve(knots) => knots.is_sound(),
                Shape::Levels(levels, vocabulary) => {
                    *levels < usize::MAX
                        && vocabulary.grams.iter().all(|it| (1.0..100.0).contains(&it.1))
                }
            };
            is_sound && is_table(slots, shape.slots()) && is_table(grams, gram_count(shape))
        };
        let fits = self.effects.len() == columns && is_table(&self.intercepts, 1);
        sound(fits && self.effects.iter().all(is_whole), "an additive model has the wrong effects")
    }

    fn write(&self, parts: &mut PartWriter) {
        let effect = |Effect { shape, slots, grams }: Effect| {
            let shape = match shape {
                Shape::Curve(Knots(knots)) => ShapeBody::Curve { knots },
                Shape::Levels(levels, it) => ShapeBody::Levels {
                    levels,
                    grams: it.grams,
                    most_characters: it.most_characters,
                },
            };
            (shape, slots, grams)
        };
        parts.write(
            PART,
            (self.intercepts.clone(), self.effects.iter().cloned().map(effect).collect()),
        );
        self.seen.write_part(parts);
    }
}

/// The intercepts and the effects. The seen classes follow.
const PART: Part<(Vec<f32>, Vec<EffectBody>)> = Part::new("additive", 1);

/// Its shape, and the scores of its slots and of its runs of characters.
type EffectBody = (ShapeBody, Vec<f32>, Vec<f32>);

#[derive(Serialize, Deserialize)]
enum ShapeBody {
    Curve { knots: Vec<f32> },
    Levels { levels: usize, grams: Vec<(u64, f32)>, most_characters: usize },
}

impl AdditiveModel {
    pub(crate) fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let (intercepts, effects) = parts.read(PART)?;
        let effect = |(shape, slots, grams): EffectBody| {
            let shape = match shape {
                ShapeBody::Curve { knots } => Shape::Curve(Knots(knots)),
                ShapeBody::Levels { levels, grams, most_characters } => {
                    Shape::Levels(levels, Vocabulary::new(grams, most_characters))
                }
            };
            Effect { shape, slots, grams }
        };
        Ok(Self {
            intercepts,
            effects: effects.into_iter().map(effect).collect(),
            seen: SeenClasses::read(parts)?,
        })
    }
}
