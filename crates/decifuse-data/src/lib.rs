//! Read tables as people save them; impute, encode and scale features.
//!
//! ```
//! use decifuse_data::{Dataset, Encoder, Input, ReadOptions};
//!
//! let text = "size;colour;kind\n1,5;red;a\n;blue;b\n2,5;red;b\n";
//! let data = Dataset::read(Input::bytes("toys.csv", text), &ReadOptions::default())?;
//! assert_eq!(data.classes.names(), ["a", "b"]);
//!
//! let encoder = Encoder::fit(&data.features, &[0, 1, 2])?;
//! assert_eq!(encoder.sources(), ["size", "colour", "colour"]);
//! let features = encoder.encode_all(&data.features)?;
//! assert_eq!(features[[1, 0]], 0.0);
//! # Ok::<(), decifuse_data::Error>(())
//! ```
//!
//! CSV and its kin, ARFF, KEEL, `.npy`, `.npz` and gzip are always read. The features `parquet`
//! and `xlsx` add those formats.

mod beside;
mod categories;
mod classes;
mod convention;
mod cost_table;
mod dataset;
mod description;
mod draft;
mod encoder;
mod error;
mod frame;
mod furniture;
mod input;
mod limits;
mod memory;
mod options;
mod output;
mod predictions;
mod read;
mod roles;
mod row_sample;
mod scores;
mod spelling;
mod table;
mod typing;
mod values;

pub use decifuse_core::{Note, NoteKind};
pub use ndarray;

pub use self::beside::{Beside, UnknownLabels};
pub use self::classes::{Classes, LabelType};
pub use self::cost_table::CostTable;
pub use self::dataset::Dataset;
pub use self::description::{ColumnDescription, Description, Role};
pub use self::encoder::{Batches, Encoder, RawColumn, RawFeatures};
pub use self::error::{Error, ErrorKind};
pub use self::frame::{Frame, Series, Value};
pub use self::input::Input;
pub use self::options::{DateOrder, Decimal, ReadOptions};
pub use self::output::{CsvWriter, NpyWriter, OutputFile, check_not_input};
pub use self::predictions::{CarriedIds, LabelledPredictions, NewLabels, PredictionReader};
pub use self::row_sample::RowSample;
pub use self::scores::SavedScores;
pub use self::table::{Column, Kind, Table};
