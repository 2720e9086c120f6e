//! An encoder in a model file.

use std::collections::HashSet;

use decifuse_core::{Part, PartError, PartReader, PartWriter, Stored, serde_as_parts};
use serde::{Deserialize, Serialize};

use super::Encoder;
use super::encoding::Encoding;
use super::raw::RawForm;
use super::scale::Scale;
use crate::convention::{Choice, Convention, Percent};
use crate::table::{Origin, Quantity};
use crate::{DateOrder, Decimal, limits};

const ENCODER: Part<EncoderBody> = Part::new("encoder", 1);
const SOURCE: Part<SourceBody> = Part::new("source", 1);
/// A model of format 1 has none.
const CONVENTIONS: Part<ConventionsBody> = Part::new("conventions", 1);

/// One for each column. A model of format 1 has none.
const RAW_FORMS: Part<Vec<RawFormBody>> = Part::new("raw-forms", 1);

#[derive(Serialize, Deserialize)]
enum RawFormBody {
    Number { offset: f64, factor: f64 },
    Date { has_times: bool },
    Categories(Vec<String>),
    Text(Vec<String>),
}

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

/// How the training table was laid out.
#[derive(Serialize, Deserialize)]
struct SourceBody {
    named: bool,
    width: usize,
    target: Option<usize>,
    positions: Vec<usize>,
    missing: Vec<String>,
}

/// How the training table was written.
#[derive(Serialize, Deserialize)]
struct ConventionsBody {
    delimiter: Option<u8>,
    encoding: Option<String>,
    columns: Vec<ConventionBody>,
}

#[derive(Serialize, Deserialize)]
struct ConventionBody {
    decimal_point: Option<bool>,
    /// For dates with dots. That of other dates is in the [`ColumnBody`].
    dotted_day_first: Option<bool>,
    percent_as_printed: Option<bool>,
    strays: Vec<String>,
}

fn is_first<T: Choice>(choice: Option<T>) -> Option<bool> {
    choice.map(|choice| choice == T::BOTH[0])
}

fn choice<T: Choice>(is_first: Option<bool>) -> Option<T> {
    is_first.map(|is_first| T::BOTH[usize::from(!is_first)])
}

impl Stored for Encoder {
    fn write(&self, parts: &mut PartWriter) {
        let Self { names, encodings, scales, raw_forms, origin } = self.clone();
        let column = |(encoding, convention): (_, &Convention)| match encoding {
            Encoding::Value(Quantity::Number) => ColumnBody::Number,
            Encoding::Value(Quantity::Boolean) => ColumnBody::Boolean,
            Encoding::Value(Quantity::Date) => {
                ColumnBody::Date { day_first: is_first(convention.date_orders[0]) }
            }
            Encoding::OneHot { categories, rare, .. } => {
                ColumnBody::Categories { kept: categories, rare }
            }
        };
        let columns = encodings.into_iter().zip(&origin.conventions).map(column).collect();
        let scales = scales.iter().map(|scale| [scale.mean, scale.factor]).collect();
        parts.write(ENCODER, EncoderBody { names, columns, scales });
        let Origin { named, width, target, positions, missing, delimiter, encoding, .. } = origin;
        parts.write(SOURCE, SourceBody { named, width, target, positions, missing });
        let column = |Convention { decimal, date_orders, percent, strays }| ConventionBody {
            decimal_point: is_first::<Decimal>(decimal),
            dotted_day_first: is_first::<DateOrder>(date_orders[1]),
            percent_as_printed: percent.map(|percent| percent == Percent::Printed),
            strays,
        };
        if !origin.is_format_1 {
            let columns = origin.conventions.into_iter().map(column).collect();
            parts.write(CONVENTIONS, ConventionsBody { delimiter, encoding, columns });
        }
        let form = |form| match form {
            RawForm::Number { offset, factor } => RawFormBody::Number { offset, factor },
            RawForm::Date { has_times } => RawFormBody::Date { has_times },
            RawForm::Categories(names) => RawFormBody::Categories(names),
            RawForm::Text(texts) => RawFormBody::Text(texts),
        };
        if !raw_forms.is_empty() {
            parts.write(RAW_FORMS, raw_forms.into_iter().map(form).collect());
        }
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        let EncoderBody { names, columns, scales } = parts.read(ENCODER)?;
        let convention = |column: &ColumnBody| match *column {
            ColumnBody::Date { day_first } => {
                Convention { date_orders: [choice(day_first), None], ..Convention::default() }
            }
            _ => Convention::default(),
        };
        let conventions = columns.iter().map(convention).collect();
        let encoding = |(column, is_text)| match column {
            ColumnBody::Number => Encoding::Value(Quantity::Number),
            ColumnBody::Boolean => Encoding::Value(Quantity::Boolean),
            ColumnBody::Date { .. } => Encoding::Value(Quantity::Date),
            ColumnBody::Categories { kept, rare } => {
                Encoding::OneHot { categories: kept, rare, is_text }
            }
        };
        let SourceBody { named, width, target, positions, missing } = parts.read(SOURCE)?;
        let is_format_1 = parts.next_name() != Some("conventions");
        let mut origin = Origin {
            named,
            width,
            target,
            positions,
            missing,
            conventions,
            is_format_1,
            ..Origin::default()
        };
        if !is_format_1 {
            let ConventionsBody { delimiter, encoding, columns } = parts.read(CONVENTIONS)?;
            PartError::unless(
                columns.len() == names.len(),
                "the conventions do not fit the columns",
            )?;
            (origin.delimiter, origin.encoding) = (delimiter, encoding);
            for (convention, body) in origin.conventions.iter_mut().zip(columns) {
                let percent = |printed| if printed { Percent::Printed } else { Percent::Fraction };
                convention.decimal = choice(body.decimal_point);
                convention.date_orders[1] = choice(body.dotted_day_first);
                convention.percent = body.percent_as_printed.map(percent);
                convention.strays = body.strays;
            }
        }
        let form = |body| match body {
            RawFormBody::Number { offset, factor } => RawForm::Number { offset, factor },
            RawFormBody::Date { has_times } => RawForm::Date { has_times },
            RawFormBody::Categories(names) => RawForm::Categories(names),
            RawFormBody::Text(texts) => RawForm::Text(texts),
        };
        let forms = (parts.next_name() == Some("raw-forms")).then(|| parts.read(RAW_FORMS));
        let raw_forms = Vec::from_iter(forms.transpose()?.into_iter().flatten().map(form));
        let are_text = (0..).map(|column| matches!(raw_forms.get(column), Some(RawForm::Text(_))));
        let encoder = Self {
            names,
            encodings: columns.into_iter().zip(are_text).map(encoding).collect(),
            raw_forms,
            scales: scales.into_iter().map(|[mean, factor]| Scale { mean, factor }).collect(),
            origin,
        };
        PartError::unless(encoder.is_sound(), "the encoder does not fit its columns")
            .map(|()| encoder)
    }
}

serde_as_parts!(Encoder);

impl Encoder {
    fn is_sound(&self) -> bool {
        let Self { names, encodings, scales, raw_forms, origin } = self;
        let is_sorted = |encoding: &Encoding| match encoding {
            Encoding::Value(_) => true,
            Encoding::OneHot { categories, is_text, .. } => {
                categories.is_sorted_by(|a, b| a < b) && (!is_text || categories.is_empty())
            }
        };
        let suits = |(form, encoding): (&RawForm, &Encoding)| {
            matches!(form, RawForm::Number { .. } | RawForm::Date { .. })
                == matches!(encoding, Encoding::Value(_))
        };
        limits::FEATURES.check(scales.len()).is_ok()
            && !names.is_empty()
            && names.iter().collect::<HashSet<_>>().len() == names.len()
            && [encodings.len(), origin.positions.len()] == [names.len(); 2]
            && encodings.iter().map(Encoding::width).sum::<usize>() == scales.len()
            && encodings.iter().all(is_sorted)
            && [0, names.len()].contains(&raw_forms.len())
            && raw_forms.iter().zip(encodings).all(suits)
            && origin.positions.is_sorted_by(|a, b| a < b)
            && origin
                .positions
                .iter()
                .chain(&origin.target)
                .all(|&position| position < origin.width)
            && origin.target.is_none_or(|target| !origin.positions.contains(&target))
    }
}
