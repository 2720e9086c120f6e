//! Running Rust work with the GIL released, and in a way that Ctrl-C can stop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use decifuse::{Progress, Stopped};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Result;

/// So few rows take less time than handing them to another thread would.
const FEW_ROWS: usize = 16;
const SIGNAL_CHECKS_EVERY: Duration = Duration::from_millis(50);

/// The process that imported the module.
pub static IMPORTER: LazyLock<u32> = LazyLock::new(std::process::id);

/// Work that is over in moments, or in one pass over memory.
pub fn brief<T: Send>(
    py: Python<'_>,
    rows: usize,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    // Even a few rows may reach the global pool, whose threads a forked child lacks.
    if rows <= FEW_ROWS && std::process::id() == *IMPORTER {
        return work();
    }
    let pool = pool()?;
    py.detach(|| pool.install(work))
}

/// Long work on its own data. After Ctrl-C it is left to wind down, so the call ends at once.
pub fn long<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(Arc<Stop>) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (stop, (sender, receiver), pool) = (Arc::<Stop>::default(), mpsc::channel(), pool()?);
    let seen = stop.clone();
    std::thread::Builder::new().spawn(move || _ = sender.send(pool.install(|| work(seen))))?;
    py.detach(move || wait(&receiver, &stop))
}

/// Long work on Python's arrays. After Ctrl-C the call ends when the work next reports progress.
pub fn long_borrowing<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(Arc<Stop>) -> Result<T> + Send,
) -> Result<T> {
    let (stop, (sender, receiver), pool) = (Arc::<Stop>::default(), mpsc::channel(), pool()?);
    let seen = stop.clone();
    py.detach(move || {
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| _ = sender.send(work(seen)));
            wait(&receiver, &stop)
        })
    })
}

fn wait<T>(receiver: &Receiver<Result<T>>, stop: &Stop) -> Result<T> {
    loop {
        match receiver.recv_timeout(SIGNAL_CHECKS_EVERY) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Disconnected) => Err(PyRuntimeError::new_err("the work failed"))?,
            Err(RecvTimeoutError::Timeout) => {
                Python::attach(|py| py.check_signals())
                    .inspect_err(|_| stop.0.store(true, Ordering::Relaxed))?;
            }
        }
    }
}

/// Set once a signal has raised an exception.
#[derive(Default)]
pub struct Stop(AtomicBool);

impl Progress for Stop {
    fn advance(&self, _steps: usize) -> std::result::Result<(), Stopped> {
        if self.0.load(Ordering::Relaxed) { Err(Stopped) } else { Ok(()) }
    }
}

/// This process's threads. A forked child inherits a pool but none of its threads, and would wait
/// on it for ever, so rayon's global pool will not do. The GIL keeps a fork from finding it locked.
fn pool() -> Result<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut known = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    match *known {
        Some((process, pool)) if process == std::process::id() => Ok(pool),
        _ => Ok(known
            .insert((std::process::id(), Box::leak(Box::new(ThreadPoolBuilder::new().build()?))))
            .1),
    }
}
