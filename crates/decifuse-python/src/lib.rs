//! The native module of the Python package: conversions only. `python/decifuse/_native.pyi` lists it.

mod compare;
mod error;
mod experiment;
mod frame;
mod fuse;
mod model;
mod new_rows;
mod profiles;
mod settings;
mod work;

use std::ffi::OsString;
use std::sync::LazyLock;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    LazyLock::force(&work::IMPORTER);
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("OPTIONS", decifuse::Settings::keys())?;
    module.add_class::<model::Model>()?;
    module.add_class::<experiment::Run>()?;
    module.add_function(wrap_pyfunction!(fuse::fuse, module)?)?;
    module.add_function(wrap_pyfunction!(settings::plan, module)?)?;
    module.add_function(wrap_pyfunction!(settings::needs_features, module)?)?;
    module.add_function(wrap_pyfunction!(frame::is_table, module)?)?;
    module.add_function(wrap_pyfunction!(frame::read_profiles, module)?)?;
    module.add_function(wrap_pyfunction!(compare::compare, module)?)?;
    module.add_function(wrap_pyfunction!(experiment::fit_remote, module)?)?;
    module.add_function(wrap_pyfunction!(command, module)?)
}

#[pyfunction]
fn command(py: Python<'_>, args: Vec<OsString>) -> u8 {
    py.detach(|| decifuse_cli::run(args))
}
