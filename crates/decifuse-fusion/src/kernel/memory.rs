//! Buffers, and how they meet the caches.

use decifuse_numeric::packed::Lanes;

use super::LANES;

/// About how many values of each member a block holds.
pub const BLOCK_VALUES: usize = 4096;

/// A buffer that stays on the stack for one sample of up to 1,024 members and classes.
pub type Scratch<T> = smallvec::SmallVec<[T; 1024]>;

/// A reusable buffer that starts on a cache line, so that no vector straddles two.
#[derive(Default)]
pub struct Aligned(Vec<Lanes>);

impl Aligned {
    /// This many values, left over from earlier use.
    pub fn take(&mut self, length: usize) -> &mut [f32] {
        self.0.resize(length.div_ceil(LANES), Lanes::default());
        &mut Lanes::flat_mut(&mut self.0)[..length]
    }
}
