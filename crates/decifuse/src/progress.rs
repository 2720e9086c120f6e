use std::ops::ControlFlow;

/// Follows a long job, from any of its threads, and may stop it. `()` does neither.
pub trait Progress: Send + Sync {
    /// This many more steps are coming.
    fn expect(&self, _steps: usize) {}

    /// This many steps are done. `Break` makes the job end with an error as soon as it can.
    fn advance(&self, steps: usize) -> ControlFlow<()>;
}

impl Progress for () {
    fn advance(&self, _steps: usize) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

#[cfg(feature = "indicatif")]
impl Progress for indicatif::ProgressBar {
    fn expect(&self, steps: usize) {
        self.inc_length(steps as u64);
    }

    fn advance(&self, steps: usize) -> ControlFlow<()> {
        self.inc(steps as u64);
        ControlFlow::Continue(())
    }
}
