//! Turns sixteen rows into a *tile*, which has one vector for each class, and back.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16};
use fearless_simd_macros::simd;

use crate::packed::LANES;

/// How many of `values` values lie in whole tiles.
#[inline(always)]
pub fn whole(values: usize, classes: usize) -> usize {
    let tile = LANES * classes;
    if values < tile { 0 } else { values - values % tile }
}

/// Turns sixteen rows into a tile.
#[inline(always)]
pub fn load<S: Simd>(simd: S, rows: &[f32], tile: &mut [f32x16<S>]) {
    match tile.len() {
        2 => for_each_class(
            simd,
            rows,
            2,
            #[inline(always)]
            |class, values| tile[class] = values,
        ),
        _ => load_many(simd, rows, tile),
    }
}

#[simd]
fn load_many<S: Simd>(simd: S, rows: &[f32], tile: &mut [f32x16<S>]) {
    for_each_class(
        simd,
        rows,
        tile.len(),
        #[inline(always)]
        |class, values| tile[class] = values,
    );
}

/// Turns a tile into sixteen rows.
#[inline(always)]
pub fn store<S: Simd>(simd: S, tile: &[f32x16<S>], rows: &mut [f32]) {
    if let &[first, second] = tile {
        let (low, high) = first.interleave(second);
        low.store_slice(&mut rows[..LANES]);
        high.store_slice(&mut rows[LANES..2 * LANES]);
    } else {
        store_many(simd, tile, rows);
    }
}

/// Visits each class with its values in the sixteen rows, in order.
///
/// Classes move four at a time, and the last four may repeat some that came before.
#[inline(always)]
pub fn for_each_class<S: Simd>(
    simd: S,
    rows: &[f32],
    classes: usize,
    mut visit: impl FnMut(usize, f32x16<S>),
) {
    let rows = &rows[..LANES * classes];
    if classes == 2 {
        let (low, high) = rows.split_at(LANES);
        let (first, second) =
            f32x16::from_slice(simd, low).deinterleave(f32x16::from_slice(simd, high));
        visit(0, first);
        return visit(1, second);
    }
    if classes == 3 {
        let mut columns = [[0.0; LANES]; 3];
        for row in 0..LANES {
            for (class, column) in columns.iter_mut().enumerate() {
                column[row] = rows[3 * row + class];
            }
        }
        for (class, column) in columns.into_iter().enumerate() {
            visit(class, column.simd_into(simd));
        }
        return;
    }
    let (top, bottom) = rows.split_at(8 * classes);
    let ((a, b), (c, d)) = (top.split_at(4 * classes), bottom.split_at(4 * classes));
    for class in (0..classes).step_by(4) {
        let class = class.min(classes - 4);
        let (even_top, odd_top) =
            quads(simd, a, classes, class).deinterleave(quads(simd, b, classes, class));
        let (even_bottom, odd_bottom) =
            quads(simd, c, classes, class).deinterleave(quads(simd, d, classes, class));
        let (first, third) = even_top.deinterleave(even_bottom);
        let (second, fourth) = odd_top.deinterleave(odd_bottom);
        visit(class, first);
        visit(class + 1, second);
        visit(class + 2, third);
        visit(class + 3, fourth);
    }
}

/// Four classes of each of four rows.
#[inline(always)]
fn quads<S: Simd>(simd: S, rows: &[f32], classes: usize, class: usize) -> f32x16<S> {
    let a = f32x4::from_slice(simd, &rows[class..class + 4]);
    let b = f32x4::from_slice(simd, &rows[classes + class..classes + class + 4]);
    let c = f32x4::from_slice(simd, &rows[2 * classes + class..2 * classes + class + 4]);
    let d = f32x4::from_slice(simd, &rows[3 * classes + class..3 * classes + class + 4]);
    a.combine(b).combine(c.combine(d))
}

#[simd]
fn store_many<S: Simd>(_: S, tile: &[f32x16<S>], rows: &mut [f32]) {
    let classes = tile.len();
    if let [a, b, c] = tile {
        for (row, out) in rows[..3 * LANES].as_chunks_mut().0.iter_mut().enumerate() {
            *out = [a[row], b[row], c[row]];
        }
        return;
    }
    for class in (0..classes).step_by(4) {
        let class = class.min(classes - 4);
        let (even_top, even_bottom) = tile[class].interleave(tile[class + 2]);
        let (odd_top, odd_bottom) = tile[class + 1].interleave(tile[class + 3]);
        let ((a, b), (c, d)) = (even_top.interleave(odd_top), even_bottom.interleave(odd_bottom));
        let quads = [a.to_array(), b.to_array(), c.to_array(), d.to_array()];
        for (row, quad) in quads.as_flattened().as_chunks::<4>().0.iter().enumerate() {
            rows[row * classes + class..][..4].copy_from_slice(quad);
        }
    }
}
