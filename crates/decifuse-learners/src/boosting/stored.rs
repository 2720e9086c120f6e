//! Boosted trees in a model file.

use decifuse_core::{Part, PartError, PartReader, PartWriter};
use serde::{Deserialize, Serialize};

use super::derived::{Derived, Measure};
use super::model::{BoostingModel, Table, statistics};
use super::tree::{MOST_LEAVES, Split, Tree};
use crate::error::sound;
use crate::model::SavedModel;
use crate::seen_classes::SeenClasses;
use crate::{Error, Field};

/// A bound on a score that keeps any sum of them finite.
const MAX_SCORE: f32 = 1e6;

/// The seen classes follow.
const PART: Part<Body> = Part::new("boosted-trees", 1);

#[derive(Serialize, Deserialize)]
struct Body {
    columns: usize,
    features: Vec<(KindBody, [u32; 2])>,
    /// The cells of each group, and each statistic's values.
    tables: Vec<(Vec<u64>, Vec<Vec<f32>>)>,
    classes: Vec<(f32, Vec<TreeBody>)>,
}

#[derive(Serialize, Deserialize)]
enum KindBody {
    Value,
    Is(u32),
    Sum,
    Difference,
    Product,
    Ratio,
    Length,
    Digits,
    Capitals,
    Frequency,
    Share(u32),
}

/// Each split's leaf, feature, threshold and side for missing cells; and each leaf's value.
type TreeBody = (Vec<(u8, u32, f32, bool)>, Vec<f32>);

impl BoostingModel {
    pub(crate) fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let Body { columns, features, tables, classes } = parts.read(PART)?;
        let feature = |(kind, key): (KindBody, [u32; 2])| match kind {
            KindBody::Value => Derived::Value(key[0]),
            KindBody::Is(code) => Derived::Is(key[0], code),
            KindBody::Sum => Derived::Sum(key),
            KindBody::Difference => Derived::Difference(key),
            KindBody::Product => Derived::Product(key),
            KindBody::Ratio => Derived::Ratio(key),
            KindBody::Length => Derived::Length(key[0]),
            KindBody::Digits => Derived::Digits(key[0]),
            KindBody::Capitals => Derived::Capitals(key[0]),
            KindBody::Frequency => Derived::Statistic(key, Measure::Frequency),
            KindBody::Share(class) => Derived::Statistic(key, Measure::Share(class)),
        };
        let split = |(leaf, feature, threshold, moves_missing)| Split {
            leaf,
            feature,
            threshold,
            moves_missing,
        };
        let tree = |(splits, values): TreeBody| Tree {
            splits: splits.into_iter().map(split).collect(),
            values,
        };
        let class = |(start, trees): (f32, Vec<_>)| (start, trees.into_iter().map(tree).collect());
        let is_whole = |(cells, values): &(Vec<u64>, Vec<Vec<f32>>)| {
            values.iter().all(|it| it.len() == cells.len() + 1)
        };
        PartError::unless(tables.iter().all(is_whole), "a statistic lacks a value")?;
        Ok(Self {
            columns,
            features: features.into_iter().map(feature).collect(),
            tables: tables.into_iter().map(|(cells, values)| Table::new(&cells, values)).collect(),
            classes: classes.into_iter().map(class).collect(),
            seen: SeenClasses::read(parts)?,
        })
    }
}

impl SavedModel for BoostingModel {
    fn predict_fields(&self, rows: &[f32], fields: &[Field], out: &mut [f32]) {
        self.predict_raw(rows, fields, out);
    }

    fn check(&self, columns: usize, classes: usize) -> Result<(), Error> {
        self.seen.check(classes)?;
        let in_range =
            self.features.iter().flat_map(|it| it.key()).all(|it| (it as usize) < columns);
        let fits = (self.columns, self.classes.len()) == (columns, self.seen.count());
        sound(in_range && fits, "trees were fitted on other features or classes")?;
        let is_distinct =
            |table: &Table| table.values.iter().all(|it| it.len() == table.groups.len() + 1);
        let are_tabled = self.features.is_sorted()
            && statistics(&self.features)
                .map(<[_]>::len)
                .eq(self.tables.iter().map(|it| it.values.len()))
            && self.tables.iter().all(is_distinct);
        sound(are_tabled, "statistics do not match their tables")?;
        let is_whole = |Tree { splits, values }: &Tree<f32>| {
            values.len() == splits.len() + 1
                && values.len() <= MOST_LEAVES
                && values.iter().all(|value| value.abs() <= MAX_SCORE)
                && splits.iter().all(|split| (split.feature as usize) < self.features.len())
        };
        let is_sound =
            |(start, trees): &(f32, Vec<_>)| start.abs() <= MAX_SCORE && trees.iter().all(is_whole);
        sound(self.classes.iter().all(is_sound), "a tree's splits and leaves do not fit together")
    }

    fn write(&self, parts: &mut PartWriter) {
        let kind = |feature: &Derived| match *feature {
            Derived::Value(_) => KindBody::Value,
            Derived::Is(_, code) => KindBody::Is(code),
            Derived::Sum(_) => KindBody::Sum,
            Derived::Difference(_) => KindBody::Difference,
            Derived::Product(_) => KindBody::Product,
            Derived::Ratio(_) => KindBody::Ratio,
            Derived::Length(_) => KindBody::Length,
            Derived::Digits(_) => KindBody::Digits,
            Derived::Capitals(_) => KindBody::Capitals,
            Derived::Statistic(_, Measure::Frequency) => KindBody::Frequency,
            Derived::Statistic(_, Measure::Share(class)) => KindBody::Share(class),
        };
        let table = |Table { groups, values }: &Table| {
            let mut cells = vec![0; groups.len()];
            groups.iter().for_each(|(&pair, &group)| cells[group as usize] = pair);
            (cells, values.clone())
        };
        let split = |it: &Split<f32>| (it.leaf, it.feature, it.threshold, it.moves_missing);
        let tree =
            |tree: &Tree<f32>| (tree.splits.iter().map(split).collect(), tree.values.clone());
        let body = Body {
            columns: self.columns,
            features: self.features.iter().map(|feature| (kind(feature), feature.key())).collect(),
            tables: self.tables.iter().map(table).collect(),
            classes: self
                .classes
                .iter()
                .map(|(start, trees)| (*start, trees.iter().map(tree).collect()))
                .collect(),
        };
        parts.write(PART, body);
        self.seen.write_part(parts);
    }
}
