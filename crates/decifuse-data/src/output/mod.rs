//! Writing results: whole or not at all, and never over an input.

mod csv;
mod file;
mod npy;

pub use self::csv::CsvWriter;
pub use self::file::{OutputFile, check_not_input};
pub use self::npy::NpyWriter;
