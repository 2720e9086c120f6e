//! Our side of `cargo xtask bench`.
//!
//! For each area, `peers/AREA.py FOLDER` writes inputs into the folder and times the peers on
//! them, and the binary `AREA FOLDER` times us on the same files. Both print lines of
//! `case <tab> who <tab> seconds`, which `xtask` joins by case.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Context;

/// How long a call is repeated for; `peers/timing.py` uses the same.
const BUDGET: Duration = Duration::from_millis(200);

/// The folder that holds this run's inputs.
pub fn folder() -> anyhow::Result<PathBuf> {
    std::env::args_os().nth(1).map(PathBuf::from).context("give the folder of inputs")
}

/// Prints the time that `call` takes.
pub fn time<T>(case: &str, call: impl FnMut() -> T) {
    println!("{case}\tdecifuse\t{:e}", seconds(call));
}

/// The best time for one call. Quick calls are timed in batches, to hide the clock's own cost.
pub fn seconds<T>(mut call: impl FnMut() -> T) -> f64 {
    let (start, mut loops, mut best) = (Instant::now(), 1, f64::INFINITY);
    while start.elapsed() < BUDGET {
        let batch = Instant::now();
        for _ in 0..loops {
            black_box(call());
        }
        let elapsed = batch.elapsed();
        best = best.min(elapsed.as_secs_f64() / f64::from(loops));
        if elapsed < BUDGET / 100 {
            loops *= 2;
        }
    }
    best
}
