//! Random streams that depend on a task's name, never on the order in which tasks run.

use std::fmt::Display;

use rand::SeedableRng;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The generator behind every stream. Its output is the same on every platform.
pub type Rng = rand::rngs::Xoshiro256PlusPlus;

/// The root of a tree of independent random streams.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seed(u64);

impl Seed {
    /// The seed with this number.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// The seed of the subtask with this name or index.
    #[must_use]
    pub fn derive(self, task: impl Display) -> Self {
        Self(xxh3_64_with_seed(task.to_string().as_bytes(), self.0))
    }

    /// A generator at the start of this seed's stream.
    pub fn rng(self) -> Rng {
        Rng::seed_from_u64(self.0)
    }
}

impl From<Seed> for u64 {
    fn from(seed: Seed) -> Self {
        seed.0
    }
}

impl From<u64> for Seed {
    fn from(number: u64) -> Self {
        Self(number)
    }
}
