//! Tasks for working on decifuse. `cargo xtask` runs them, optimised.

mod bench;
mod checkout;
mod replicate;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask", about = "Tasks for working on decifuse")]
enum Task {
    /// Run a paper's experiment, print its findings and write its report.
    Replicate(replicate::Args),
    /// Time decifuse beside its Python peers, and print the ratios.
    Bench(bench::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Replicate(args) => replicate::run(&args),
        Task::Bench(args) => bench::run(&args),
    }
}
