//! Sums of gradients over the bins of every feature.

use std::hint::black_box;
use std::ops::{Add, Range, Sub};

use rayon::prelude::*;

use super::bins::Bins;

/// The bins of a block, whose sums stay in the nearest cache while they are filled.
const BLOCK_BINS: usize = 2048;
/// Beyond this many places in all, scattered rows are read from main memory.
const CACHED_PLACES: usize = 1 << 20;
const FETCHED_ROWS: usize = 64;
/// Additions that are worth handing to another thread.
const PARALLEL_WORK: usize = 1 << 16;

/// A gradient, a second derivative and a count of rows, in fixed point: sums are then exact, so a
/// child's histogram is its parent's less its sibling's.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub(super) struct Sums(pub [i32; 4]);

impl Sums {
    pub fn of_row(gradient: i32, hessian: i32) -> Self {
        Self([gradient, hessian, 1, 0])
    }

    pub fn gradient(self) -> i32 {
        self.0[0]
    }

    pub fn hessian(self) -> i32 {
        self.0[1]
    }

    pub fn rows(self) -> i32 {
        self.0[2]
    }
}

impl Add for Sums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] + other.0[at]))
    }
}

impl Sub for Sums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] - other.0[at]))
    }
}

/// The training rows, each as a list of the places in a histogram that it adds to.
pub(super) struct Layout {
    /// Where each feature's bins start in a histogram, and where the last one's end.
    starts: Vec<usize>,
    blocks: Vec<Block>,
}

/// Some features whose bins lie together.
struct Block {
    size: usize,
    /// Places within the block, row after row, and where each row's start.
    places: Vec<u16>,
    row_starts: Vec<usize>,
    /// A bin that holds most rows is not listed, but found from its feature's other bins. That
    /// makes one-hot columns almost free.
    implied: Vec<(usize, Range<usize>)>,
}

impl Layout {
    pub fn new(features: &[Bins<u8>]) -> Self {
        let mut starts = vec![0];
        features.iter().for_each(|bins| starts.push(starts[starts.len() - 1] + bins.bounds.len()));
        let size = starts[features.len()];
        let target = size.div_ceil(size.div_ceil(BLOCK_BINS));
        let indices: Vec<usize> = (0..features.len()).collect();
        let groups = indices.par_chunk_by(|&a, &b| starts[a] / target == starts[b] / target);
        let blocks = groups.map(|group| Block::new(&features[group[0]..][..group.len()])).collect();
        Self { starts, blocks }
    }

    /// The length of a histogram.
    pub fn size(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    /// The part of a histogram that holds one feature's bins.
    pub fn bins_of(&self, feature: usize) -> Range<usize> {
        self.starts[feature]..self.starts[feature + 1]
    }

    /// Overwrites `histogram` with the sums of these rows' `gradients`, which come to `total`.
    pub fn fill(&self, rows: &[u32], gradients: &[Sums], total: Sums, mut histogram: &mut [Sums]) {
        let places: usize = self.blocks.iter().map(|block| block.places.len()).sum();
        let read_ahead = places > CACHED_PLACES && rows.len() < gradients.len();
        let work = self.size() + rows.len() * self.starts.len();
        let parts = self
            .blocks
            .iter()
            .map_while(|block| Some((block, histogram.split_off_mut(..block.size)?)));
        let fill = |(block, sums): (&Block, &mut [Sums])| {
            block.fill(rows, gradients, total, read_ahead, sums)
        };
        if is_worth_sharing(work) {
            parts.collect::<Vec<_>>().into_par_iter().for_each(fill);
        } else {
            parts.for_each(fill);
        }
    }
}

pub(super) fn is_worth_sharing(work: usize) -> bool {
    work >= PARALLEL_WORK && rayon::current_num_threads() > 1
}

impl Block {
    fn new(features: &[Bins<u8>]) -> Self {
        let rows = features[0].codes.len();
        let (mut size, mut implied, mut columns) = (0, Vec::new(), Vec::new());
        for bins in features {
            let mut counts = [0; 256];
            bins.codes.iter().for_each(|&code| counts[usize::from(code)] += 1);
            let commonest = counts.iter().position(|&count| 2 * count > rows);
            implied.extend(commonest.map(|bin| (size + bin, size..size + bins.bounds.len())));
            columns.push((&bins.codes, size, commonest));
            size += bins.bounds.len();
        }
        let (mut places, mut row_starts) = (Vec::new(), vec![0]);
        for row in 0..rows {
            for &(codes, start, commonest) in &columns {
                let bin = usize::from(codes[row]);
                if Some(bin) != commonest {
                    places.push((start + bin) as u16);
                }
            }
            row_starts.push(places.len());
        }
        Self { size, places, row_starts, implied }
    }

    fn fill(
        &self,
        rows: &[u32],
        gradients: &[Sums],
        total: Sums,
        read_ahead: bool,
        sums: &mut [Sums],
    ) {
        sums.fill(Sums::default());
        let places = |row: u32| {
            &self.places[self.row_starts[row as usize]..self.row_starts[row as usize + 1]]
        };
        for rows in rows.chunks(FETCHED_ROWS) {
            if read_ahead {
                // Reading ahead lets these rows' cache misses overlap.
                let ends = |row: &u32| {
                    [places(*row).first(), places(*row).last()].map(|end| *end.unwrap_or(&0))
                };
                black_box(rows.iter().map(ends).fold(0, |all, [first, last]| all ^ first ^ last));
            }
            for &row in rows {
                let gradient = gradients[row as usize];
                for &place in places(row) {
                    let sum = &mut sums[usize::from(place)];
                    *sum = *sum + gradient;
                }
            }
        }
        for (place, feature) in &self.implied {
            sums[*place] = sums[feature.clone()].iter().fold(total, |rest, &other| rest - other);
        }
    }
}
