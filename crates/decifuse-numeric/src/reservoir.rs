//! A uniform sample of a stream of unknown length (Vitter's algorithm R).

use rand::RngExt;

use crate::{Rng, Seed};

/// Says where each item of a stream goes in a sample of bounded size.
#[derive(Clone, Debug)]
pub struct Reservoir {
    size: usize,
    seen: u64,
    rng: Rng,
}

impl Reservoir {
    /// A sample of at most `size` items.
    pub fn new(size: usize, seed: Seed) -> Self {
        Self { size, seen: 0, rng: seed.rng() }
    }

    /// The next item's place, if it is kept. Places count up from 0 until the sample is full.
    #[inline]
    pub fn place(&mut self) -> Option<usize> {
        self.seen += 1;
        let is_full = self.seen > self.size as u64;
        let place = if is_full { self.rng.random_range(0..self.seen) } else { self.seen - 1 };
        (place < self.size as u64).then_some(place as usize)
    }

    /// Puts an item's `values` at its `place` among `all`, which hold as many for each item.
    #[inline]
    pub fn put<T: Copy>(all: &mut Vec<T>, place: usize, values: &[T]) {
        match all.get_mut(place * values.len()..(place + 1) * values.len()) {
            Some(old) => old.copy_from_slice(values),
            None => all.extend_from_slice(values),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_part_of_the_stream_is_sampled_alike() {
        let (mut reservoir, mut sample) = (Reservoir::new(4000, Seed::new(0)), Vec::new());
        for item in 0..100_000 {
            reservoir.place().inspect(|&place| Reservoir::put(&mut sample, place, &[item]));
        }
        assert_eq!(sample.len(), 4000);
        for quarter in 0..4 {
            // Four standard errors are 110.
            let count = sample.iter().filter(|&item| item / 25_000 == quarter).count();
            assert!((890..1110).contains(&count), "{count}");
        }
    }
}
