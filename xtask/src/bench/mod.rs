//! `cargo xtask bench`: runs both sides of each area in turn. `benches/src/lib.rs` has the protocol.

mod ratios;

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::checkout::root;

const AREAS: [&str; 13] = [
    "fusion",
    "selection",
    "kernels",
    "trees",
    "boosting",
    "tables",
    "reject",
    "stats",
    "data",
    "ensemble",
    "cli",
    "python",
    "replication",
];

#[derive(clap::Args)]
pub struct Args {
    /// The areas to time [default: all].
    #[arg(value_parser = AREAS)]
    areas: Vec<String>,
    /// Time nothing, and print the last results in results/bench again.
    #[arg(long)]
    saved: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let areas: Vec<&str> = AREAS
        .into_iter()
        .filter(|&area| args.areas.is_empty() || args.areas.contains(&area.into()))
        .collect();
    let out = root().join("results/bench");
    fs::create_dir_all(&out)?;
    let lines = |area: &str| out.join(format!("{area}.tsv"));
    if !args.saved {
        // Everything is built first, so that nothing else runs while the clock does.
        let pythons: Vec<PathBuf> =
            areas.iter().map(|area| prepare(area)).collect::<Result<_>>()?;
        for (area, python) in areas.iter().zip(pythons) {
            eprintln!("timing {area}");
            fs::write(lines(area), time(area, &python)?)?;
        }
    }
    let read = |area| {
        Ok((
            area,
            fs::read_to_string(lines(area))
                .with_context(|| format!("{area} has not been timed"))?,
        ))
    };
    let table = ratios::table(&areas.into_iter().map(read).collect::<Result<Vec<_>>>()?)?;
    fs::write(out.join("ratios.md"), table.markdown())?;
    println!("{table}");
    Ok(())
}

/// Builds our side, and gives the Python of the peers' side.
fn prepare(area: &str) -> Result<PathBuf> {
    let build = |target: [&str; 2]| {
        output(Command::new(env!("CARGO")).args(["build", "--release"]).args(target))
    };
    // DESlib needs an older scikit-learn than the other peers.
    let python =
        environment(if area == "selection" { "requirements-deslib" } else { "requirements" })?;
    match area {
        "cli" => build(["--package", "decifuse-cli"])?,
        "python" | "tables" => {
            output(Command::new(&python).args(["-m", "pip", "install", "--quiet", "."]))?
        }
        "replication" => String::new(),
        _ => build(["--package", "decifuse-benches"])?,
    };
    Ok(python)
}

fn environment(requirements: &str) -> Result<PathBuf> {
    let folder = binaries()?.with_file_name("peers").join(requirements);
    let python = folder
        .join(if cfg!(windows) { "Scripts" } else { "bin" })
        .join(format!("python{EXE_SUFFIX}"));
    if !python.exists() {
        output(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
    }
    output(
        Command::new(&python)
            .args(["-m", "pip", "install", "--quiet", "-r"])
            .arg(format!("benches/peers/{requirements}.txt")),
    )?;
    Ok(python)
}

fn time(area: &str, python: &Path) -> Result<String> {
    let inputs = tempfile::tempdir()?;
    let side = |command: &mut Command| {
        // These two choose their own numbers of threads.
        if !matches!(area, "replication" | "boosting") {
            command.envs(
                ["OMP", "OPENBLAS", "RAYON"].map(|library| (format!("{library}_NUM_THREADS"), "1")),
            );
        }
        output(command.arg(inputs.path()).env("DECIFUSE_BINARIES", binaries()?))
    };
    let mut lines = side(Command::new(python).arg(format!("benches/peers/{area}.py")))?;
    // Where an area has no binary, its script times both sides.
    if root().join(format!("benches/src/bin/{area}.rs")).exists() {
        lines += &side(&mut Command::new(binaries()?.join(area)))?;
    }
    Ok(lines)
}

/// Where cargo puts optimised binaries, which is where this one is.
fn binaries() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.parent().context("the binary has no folder")?.into())
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.current_dir(root()).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}
