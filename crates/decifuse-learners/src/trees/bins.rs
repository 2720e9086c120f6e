//! Features as ranks, which is all that a tree needs of them.

use rayon::prelude::*;

use crate::TrainingSet;

/// Columns that are copied out of the rows together: one cache line of them.
const STRIP: usize = 16;

/// One feature's values, sorted into bins. Equal values share a bin.
pub(crate) struct Bins<C> {
    /// Each row's bin.
    pub codes: Vec<C>,
    /// The least and the greatest value in each bin.
    pub bounds: Vec<[f32; 2]>,
}

/// The number of a bin: `u8` where bins are coarse, `u32` where each value has its own.
pub(crate) trait Code: Copy + Default + Send + Sync + Into<u32> {
    fn of(bin: usize) -> Self;

    #[inline(always)]
    fn bin(self) -> usize {
        self.into() as usize
    }
}

impl Code for u8 {
    fn of(bin: usize) -> Self {
        bin as Self
    }
}

impl Code for u32 {
    fn of(bin: usize) -> Self {
        bin as Self
    }
}

impl<C: Code> Bins<C> {
    /// Every feature in at most `max_bins` bins of about equal size.
    pub fn of_each_feature(training: &TrainingSet, max_bins: usize) -> Vec<Self> {
        let strip = |first: usize| {
            let width = STRIP.min(training.columns() - first);
            let mut columns: Vec<_> =
                (0..width).map(|_| Vec::with_capacity(training.rows())).collect();
            for row in training.values().chunks_exact(training.columns()) {
                columns
                    .iter_mut()
                    .zip(&row[first..])
                    .for_each(|(column, &value)| column.push(value));
            }
            columns.into_par_iter().map(move |column| Self::new(&column, max_bins))
        };
        (0..training.columns()).into_par_iter().step_by(STRIP).flat_map(strip).collect()
    }

    /// There is at least one value, and none is NaN.
    pub fn new(values: &[f32], max_bins: usize) -> Self {
        Self::of_two_values(values).unwrap_or_else(|| Self::by_sorting(values, max_bins))
    }

    /// One-hot features need no sort.
    fn of_two_values(values: &[f32]) -> Option<Self> {
        let other = *values.iter().find(|&&value| value != values[0])?;
        let (low, high) = (other.min(values[0]), other.max(values[0]));
        let are_either = |values: &[f32]| {
            values.iter().fold(true, |all, &value| all & ((value == low) | (value == high)))
        };
        values.chunks(64).all(are_either).then(|| Self {
            codes: values.iter().map(|&value| C::of(usize::from(value == high))).collect(),
            bounds: vec![[low; 2], [high; 2]],
        })
    }

    fn by_sorting(values: &[f32], max_bins: usize) -> Self {
        let sorted = sorted(values);
        let runs = || sorted.chunk_by(|a, b| a.0 == b.0);
        let mut bins = Self { codes: vec![C::default(); values.len()], bounds: Vec::new() };
        let (mut runs_left, mut rows_left, mut room) = (runs().count(), values.len(), 0);
        for run in runs() {
            let (value, bins_left) = (values[run[0].1 as usize], max_bins - bins.bounds.len());
            if runs_left <= bins_left {
                bins.bounds.push([value; 2]);
            } else if bins_left > 0 && run.len() > 2 * room {
                room = rows_left.div_ceil(bins_left);
                bins.bounds.push([value; 2]);
            }
            let bin = bins.bounds.len() - 1;
            bins.bounds[bin][1] = value;
            run.iter().for_each(|&(_, row)| bins.codes[row as usize] = C::of(bin));
            room = room.saturating_sub(run.len());
            (runs_left, rows_left) = (runs_left - 1, rows_left - run.len());
        }
        bins
    }

    /// A threshold halfway between two bins: `below` is at most it, and `above` is over it.
    pub fn threshold(&self, below: usize, above: usize) -> f32 {
        let (low, high) = (self.bounds[below][1], self.bounds[above][0]);
        Some(low.midpoint(high)).filter(|&middle| middle < high).unwrap_or(low)
    }
}

/// Each row with a key that orders as its value does, in the order of the keys: a radix sort.
fn sorted(values: &[f32]) -> Vec<(u32, u32)> {
    // Adding zero turns −0 into 0.
    let bits = values.iter().map(|value| (value + 0.0).to_bits());
    let keys = bits.map(|bits| if bits >> 31 == 1 { !bits } else { bits | 1 << 31 });
    let mut keyed: Vec<(u32, u32)> = keys.zip(0..).collect();
    let first = keyed[0].0;
    let varying = keyed.iter().fold(0, |varying, (key, _)| varying | key ^ first);
    let mut spare = keyed.clone();
    for shift in [0, 8, 16, 24].into_iter().filter(|shift| (varying >> shift) as u8 != 0) {
        let digit = |key: u32| usize::from((key >> shift) as u8);
        let mut starts = [0; 256];
        keyed.iter().for_each(|&(key, _)| starts[digit(key)] += 1);
        starts.iter_mut().fold(0, |before, start| before + std::mem::replace(start, before));
        for &item in &keyed {
            let start = &mut starts[digit(item.0)];
            spare[*start] = item;
            *start += 1;
        }
        std::mem::swap(&mut keyed, &mut spare);
    }
    keyed
}

/// Moves the items for which `goes_left` holds to the front, in order, and returns how many did.
#[inline(always)]
pub(super) fn partition<T: Copy>(
    items: &mut [T],
    spare: &mut [T],
    goes_left: impl Fn(T) -> bool,
) -> usize {
    let mut left = 0;
    for at in 0..items.len() {
        // Written to both sides, since a branch here could not be predicted.
        let item = items[at];
        items[left] = item;
        spare[at - left] = item;
        left += usize::from(goes_left(item));
    }
    let right = &mut items[left..];
    right.copy_from_slice(&spare[..right.len()]);
    left
}
