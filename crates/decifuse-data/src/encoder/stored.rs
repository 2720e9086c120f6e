//! An encoder in a model file.

use std::collections::HashSet;

use decifuse_core::{Part, PartError, PartReader, PartWriter, Stored, serde_as_parts};
use serde::{Deserialize, Serialize};

use super::Encoder;
use super::encoding::Encoding;
use super::scale::Scale;
use crate::table::{Origin, Quantity};
use crate::{DateOrder, limits};

const ENCODER: Part<EncoderBody> = Part::new("encoder", 1);
const SOURCE: Part<SourceBody> = Part::new("source", 1);

#[derive(Serialize, Deserialize)]
struct EncoderBody {
    names: Vec<String>,
    columns: Vec<ColumnBody>,
    /// Each feature's mean and factor.
    scales: Vec<[f64; 2]>,
}

#[derive(Serialize, Deserialize)]
enum ColumnBody {
    Number,
    Boolean,
    Date { day_first: Option<bool> },
    Categories { kept: Vec<String>, rare: usize },
}

/// How the training table was laid out and written.
#[derive(Serialize, Deserialize)]
struct SourceBody {
    named: bool,
    width: usize,
    target: Option<usize>,
    positions: Vec<usize>,
    missing: Vec<String>,
}

impl Stored for Encoder {
    fn write(&self, parts: &mut PartWriter) {
        let Self { names, encodings, scales, origin } = self.clone();
        let column = |encoding| match encoding {
            Encoding::Value(Quantity::Number) => ColumnBody::Number,
            Encoding::Value(Quantity::Boolean) => ColumnBody::Boolean,
            Encoding::Value(Quantity::Date(order)) => {
                ColumnBody::Date { day_first: order.map(|order| order == DateOrder::DayFirst) }
            }
            Encoding::OneHot { categories, rare } => {
                ColumnBody::Categories { kept: categories, rare }
            }
        };
        let columns = encodings.into_iter().map(column).collect();
        let scales = scales.iter().map(|scale| [scale.mean, scale.factor]).collect();
        parts.write(ENCODER, EncoderBody { names, columns, scales });
        let Origin { named, width, target, positions, missing } = origin;
        parts.write(SOURCE, SourceBody { named, width, target, positions, missing });
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let EncoderBody { names, columns, scales } = parts.read(ENCODER)?;
        let order = |day_first| if day_first { DateOrder::DayFirst } else { DateOrder::MonthFirst };
        let encoding = |column| match column {
            ColumnBody::Number => Encoding::Value(Quantity::Number),
            ColumnBody::Boolean => Encoding::Value(Quantity::Boolean),
            ColumnBody::Date { day_first } => Encoding::Value(Quantity::Date(day_first.map(order))),
            ColumnBody::Categories { kept, rare } => Encoding::OneHot { categories: kept, rare },
        };
        let SourceBody { named, width, target, positions, missing } = parts.read(SOURCE)?;
        let encoder = Self {
            names,
            encodings: columns.into_iter().map(encoding).collect(),
            scales: scales.into_iter().map(|[mean, factor]| Scale { mean, factor }).collect(),
            origin: Origin { named, width, target, positions, missing },
        };
        PartError::unless(encoder.is_sound(), "the encoder does not fit its columns")
            .map(|()| encoder)
    }
}

serde_as_parts!(Encoder);

impl Encoder {
    fn is_sound(&self) -> bool {
        let Self { names, encodings, scales, origin } = self;
        let is_sorted = |encoding: &Encoding| match encoding {
            Encoding::Value(_) => true,
            Encoding::OneHot { categories, .. } => categories.is_sorted_by(|a, b| a < b),
        };
        limits::FEATURES.check(scales.len()).is_ok()
            && !names.is_empty()
            && names.iter().collect::<HashSet<_>>().len() == names.len()
            && [encodings.len(), origin.positions.len()] == [names.len(); 2]
            && encodings.iter().map(Encoding::width).sum::<usize>() == scales.len()
            && encodings.iter().all(is_sorted)
            && origin.positions.is_sorted_by(|a, b| a < b)
            && origin
                .positions
                .iter()
                .chain(&origin.target)
                .all(|&position| position < origin.width)
            && origin.target.is_none_or(|target| !origin.positions.contains(&target))
    }
}
