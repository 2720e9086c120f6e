//! Parts a leaf's rows by a split.

use decifuse_numeric::packed::LANES;
use decifuse_numeric::simd::level;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u32x16};
use fearless_simd_macros::simd;

use super::tree::{Cell, Split};

/// Rows that are worth parting on another thread.
const SHARED_ROWS: usize = 1 << 15;
/// The rows whose bins are fetched before any is compared.
const FETCHED: usize = 256;

/// Moves the rows that stay to the front, in order, and returns how many they are.
pub(super) fn partition(
    rows: &mut [u32],
    spare: &mut [u32],
    codes: &[u8],
    split: &Split<u8>,
    threads: usize,
) -> usize {
    if threads == 1 || rows.len() < SHARED_ROWS {
        return dispatch!(level(), simd => partition_alone(simd, rows, spare, codes, split));
    }
    let half = rows.len() / 2;
    let ((first, second), (first_spare, second_spare)) =
        (rows.split_at_mut(half), spare.split_at_mut(half));
    let staying = rayon::join(
        || partition(first, first_spare, codes, split, threads / 2),
        || partition(second, second_spare, codes, split, threads / 2),
    );
    rows[staying.0..half + staying.1].rotate_left(half - staying.0);
    staying.0 + staying.1
}

#[simd]
fn partition_alone<S: Simd>(
    simd: S,
    rows: &mut [u32],
    spare: &mut [u32],
    codes: &[u8],
    split: &Split<u8>,
) -> usize {
    let (mut staying, mut fetched) = (0, [0_u8; FETCHED]);
    for start in (0..rows.len()).step_by(FETCHED) {
        let count = FETCHED.min(rows.len() - start);
        fetched.iter_mut().zip(&rows[start..]).for_each(|(code, &row)| *code = codes[row as usize]);
        let (vectors, rest) = fetched[..count].as_chunks::<LANES>();
        // Each row is written to both sides, since a branch here could not be predicted.
        for (at, codes) in (start..).step_by(LANES).zip(vectors) {
            let stay = u32x16::load_array(
                simd,
                std::array::from_fn(|lane| u32::from(codes[lane].moves(split))),
            )
            .simd_eq(0);
            let these = u32x16::from_slice(simd, &rows[at..][..LANES]);
            these.compress(stay).store_slice(&mut rows[staying..][..LANES]);
            these.compress(!stay).store_slice(&mut spare[at - staying..][..LANES]);
            staying += stay.to_bitmask().count_ones() as usize;
        }
        for (at, code) in (start + count - rest.len()..).zip(rest) {
            (rows[staying], spare[at - staying]) = (rows[at], rows[at]);
            staying += usize::from(!code.moves(split));
        }
    }
    let moved = &mut rows[staying..];
    moved.copy_from_slice(&spare[..moved.len()]);
    staying
}
