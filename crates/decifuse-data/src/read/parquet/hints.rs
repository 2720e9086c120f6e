//! What Arrow and pandas record about columns, beyond Parquet's own types.

use std::collections::{HashMap, HashSet};

use arrow_schema::{DataType, TimeUnit};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::file::metadata::FileMetaData;
use serde_json::Value;

use crate::read::format::Declared;
use crate::spelling::date::SECONDS_A_DAY;

#[derive(Default)]
pub(super) struct Hints {
    declared: HashMap<String, Declared>,
    index: HashSet<String>,
}

impl Hints {
    pub fn of(metadata: &FileMetaData) -> Self {
        let (mut hints, entries) = (Self::default(), metadata.key_value_metadata());
        let arrow = parquet_to_arrow_schema(metadata.schema_descr(), entries);
        for field in arrow.iter().flat_map(|schema| schema.fields()) {
            let ticks = |per_second: f64| Declared::Ticks(per_second * SECONDS_A_DAY);
            let declared = match field.data_type() {
                DataType::Dictionary(..) => Declared::Nominal,
                DataType::Duration(TimeUnit::Second) => ticks(1.0),
                DataType::Duration(TimeUnit::Millisecond) => ticks(1e3),
                DataType::Duration(TimeUnit::Microsecond) => ticks(1e6),
                DataType::Duration(TimeUnit::Nanosecond) => ticks(1e9),
                _ => continue,
            };
            hints.declared.insert(field.name().clone(), declared);
        }

        let pandas = entries.into_iter().flatten().find(|entry| entry.key == "pandas");
        let pandas = pandas.and_then(|entry| serde_json::from_str(entry.value.as_ref()?).ok());
        let pandas: Value = pandas.unwrap_or_default();
        let list = |key: &str| pandas[key].as_array().into_iter().flatten();
        hints.index.extend(list("index_columns").filter_map(Value::as_str).map(String::from));
        for column in list("columns").filter(|column| column["pandas_type"] == "categorical") {
            let name = column["field_name"].as_str();
            hints.declared.extend(name.map(|name| (name.into(), Declared::Nominal)));
        }
        hints
    }

    pub fn declared(&self, column: &str) -> Option<Declared> {
        self.declared.get(column).copied()
    }

    pub fn is_index(&self, column: &str) -> bool {
        self.index.contains(column)
    }
}
