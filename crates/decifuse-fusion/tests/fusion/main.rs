//! Tests of the crate through its public names.

mod cases;
mod conformance;
mod formulas;
mod learning;
mod peers;
mod settings;
mod support;
