//! Following and stopping a long job.

/// Follows a long job, from any of its threads, and may stop it. `()` does neither.
pub trait Progress: Send + Sync {
    /// This many more steps are coming.
    fn expect(&self, _steps: usize) {}

    /// This many steps are done. An error makes the job end with it as soon as it can.
    fn advance(&self, steps: usize) -> Result<(), Stopped>;
}

/// A [`Progress`] stopped the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the work was stopped")]
pub struct Stopped;

impl Progress for () {
    fn advance(&self, _steps: usize) -> Result<(), Stopped> {
        Ok(())
    }
}

#[cfg(feature = "indicatif")]
impl Progress for indicatif::ProgressBar {
    fn expect(&self, steps: usize) {
        self.inc_length(steps as u64);
    }

    fn advance(&self, steps: usize) -> Result<(), Stopped> {
        self.inc(steps as u64);
        Ok(())
    }
}
