//! A model's memory of which rows it was fitted on, in a bounded number of hashes.

use decifuse_core::{Part, PartError, PartReader, PartWriter, Stored};

use crate::stages::Rows;

const MOST_KEYS: usize = 1 << 16;
/// A share of rows this small is beneath notice.
const SLIGHT: f64 = 0.02;

/// The keys, whether they are all there are, the digest, and the share of natural twins.
const PART: Part<(Vec<u32>, bool, u64, f64)> = Part::new("seen", 1);

#[derive(Clone, Debug)]
pub(crate) struct Seen {
    /// The upper halves of the lowest hashes, in order. Those are a random sample of the rows.
    keys: Vec<u32>,
    is_whole: bool,
    /// The sum of every row's hash, which knows the very same table in any order.
    digest: u64,
    /// The share of the rows that had a twin by chance, as new rows will.
    natural: f64,
}

/// How many new rows the model has seen.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Overlap {
    /// The rows that the keys can speak of.
    tested: u64,
    found: u64,
    digest: u64,
}

impl Seen {
    pub fn new(rows: &Rows) -> Option<Self> {
        let twins = rows.twins()?;
        let mut keys = Vec::from_iter(twins.iter().map(|it| short(it.key)));
        keys.sort_unstable();
        let repeated: usize = keys.chunk_by(u32::eq).map(<[u32]>::len).filter(|&it| it > 1).sum();
        let natural =
            if rows.copies().is_some() { 0.0 } else { repeated as f64 / keys.len() as f64 };
        keys.dedup();
        let is_whole = keys.len() <= MOST_KEYS;
        keys.truncate(MOST_KEYS);
        let digest = twins.iter().fold(0, |sum: u64, it| sum.wrapping_add(it.key));
        Some(Self { keys, is_whole, digest, natural })
    }

    /// Whether the row with this hash was seen, if the keys can tell.
    pub fn has(&self, key: u64) -> Option<bool> {
        (self.is_whole || Some(&short(key)) <= self.keys.last())
            .then(|| self.keys.binary_search(&short(key)).is_ok())
    }

    /// Whether any repeat of a row is a copy, since chance seldom gives one.
    pub fn expects_no_repeats(&self) -> bool {
        self.natural <= SLIGHT
    }

    /// Whether the rows that it has seen can be told one by one.
    pub fn tells_each(&self) -> bool {
        self.is_whole && self.expects_no_repeats()
    }

    pub fn count(&self, keys: &[u64], overlap: &mut Overlap) {
        for &key in keys {
            let has = self.has(key);
            overlap.tested += u64::from(has.is_some());
            overlap.found += u64::from(has == Some(true));
            overlap.digest = overlap.digest.wrapping_add(key);
        }
    }

    /// The share of the new rows that it has seen, if that is well beyond what chance explains.
    pub fn excess(&self, overlap: Overlap) -> Option<f64> {
        (overlap.digest == self.digest || self.surplus(overlap) > SLIGHT)
            .then(|| overlap.found as f64 / overlap.tested as f64)
    }

    /// That share, less the most that chance gives.
    pub fn surplus(&self, overlap: Overlap) -> f64 {
        let noise = (2.0 * self.natural * (1.0 - self.natural) / overlap.tested as f64).sqrt();
        overlap.found as f64 / overlap.tested as f64 - self.natural - 3.0 * noise
    }
}

fn short(key: u64) -> u32 {
    (key >> 32) as u32
}

impl Stored for Seen {
    fn write(&self, parts: &mut PartWriter) {
        parts.write(PART, (self.keys.clone(), self.is_whole, self.digest, self.natural));
    }

    fn read(parts: &mut PartReader) -> Result<Self, PartError> {
        parts.read(PART).map(|(keys, is_whole, digest, natural)| Self {
            keys,
            is_whole,
            digest,
            natural,
        })
    }
}
