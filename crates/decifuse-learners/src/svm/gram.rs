//! The kernel matrix of a set of rows, computed as it is needed and kept within a memory budget.
//!
//! A value has the same bits whether it was kept, copied or computed afresh, so results depend
//! neither on the budget nor on which thread came first.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use decifuse_numeric::packed::{Lanes, PackedRows};
use decifuse_numeric::simd::level;
use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::kernel::KernelFunction;

/// The most kernel values that one matrix keeps: 256 MiB of them.
const BUDGET: usize = 1 << 26;
/// Below this many features, computing a value again is as quick as fetching it from memory.
const NARROW: usize = 14;
/// Rows of the matrix that share one pass over the features.
const GROUP: usize = 16;
/// Panels over which the fresh values of such a group fit in the first-level cache.
const STRETCH: usize = 24;

pub(super) struct Gram<'a> {
    kernel: KernelFunction,
    features: Cow<'a, [f32]>,
    panels: PackedRows,
    diagonal: Vec<Lanes>,
    kept: Vec<OnceLock<Box<[Lanes]>>>,
    /// How many more rows the budget allows.
    room: AtomicUsize,
    /// The matrix that this is a part of, and which rows of it these are.
    whole: Option<(&'a Gram<'a>, &'a [usize])>,
}

impl<'a> Gram<'a> {
    pub fn new(kernel: KernelFunction, features: Cow<'a, [f32]>, width: usize) -> Self {
        let panels = PackedRows::new(width, features.chunks_exact(width));
        let (diagonal, kept) =
            (kernel.diagonal(&features, width), vec![OnceLock::new(); panels.rows()]);
        let room = if width < NARROW { 0 } else { BUDGET / kept.len() }.into();
        Self { kernel, features, panels, diagonal, kept, room, whole: None }
    }

    /// The kernel matrix of some of the rows.
    pub fn subset(&'a self, rows: &'a [usize]) -> Self {
        let part = Self::new(self.kernel, self.gather(rows).into(), self.panels.width());
        Self { whole: Some((self, rows)), ..part }
    }

    pub fn diagonal(&self) -> &[Lanes] {
        &self.diagonal
    }

    /// One row, which is kept whatever the budget: this is for small matrices.
    #[inline]
    pub fn row(&self, row: usize) -> &[Lanes] {
        self.kept[row].get_or_init(|| self.copy(row).unwrap_or_else(|| self.compute(&[row])).into())
    }

    /// Computes every row now, if they all fit in the budget, and says whether they did.
    pub fn keep_all(&self) -> bool {
        let fits = self.kept.len() <= self.room.load(Relaxed);
        if fits {
            Vec::from_iter(0..self.kept.len()).par_chunks(GROUP).for_each(|rows| self.keep(rows));
        }
        fits
    }

    /// Adds each of these rows, times its factor, to `sums`.
    pub fn add_rows(&self, rows: &[usize], factors: &[f32], sums: &mut [Lanes]) {
        let due: Vec<usize> = rows.iter().copied().filter(|&row| self.takes_room(row)).collect();
        due.chunks(GROUP).for_each(|rows| self.keep(rows));
        let mut fresh = Vec::new();
        for (rows, factors) in rows.chunks(GROUP).zip(factors.chunks(GROUP)) {
            let kept: Vec<_> = rows.iter().map(|&row| self.kept[row].get()).collect();
            let missing = rows.iter().zip(&kept).filter(|(_, kept)| kept.is_none());
            let queries = self.gather(&missing.map(|(&row, _)| row).collect::<Vec<_>>());
            let stretch = if queries.is_empty() { sums.len() } else { STRETCH.min(sums.len()) };
            fresh.resize(queries.len() / self.panels.width() * stretch, Lanes::default());
            for (start, sums) in (0..).step_by(stretch).zip(sums.chunks_mut(stretch)) {
                self.kernel.evaluate(&self.panels, &queries, start..start + sums.len(), &mut fresh);
                let mut fresh = fresh.chunks(sums.len());
                let mut values = [&[][..]; GROUP];
                for (values, kept) in values.iter_mut().zip(&kept) {
                    *values =
                        kept.map(|row| &row[start..]).or_else(|| fresh.next()).unwrap_or_default();
                }
                dispatch!(level(), simd => add_multiples(simd, &values, factors, sums));
            }
        }
    }

    /// Takes room for a row that is not yet kept, if there is any.
    fn takes_room(&self, row: usize) -> bool {
        self.kept[row].get().is_none()
            && self.room.fetch_update(Relaxed, Relaxed, |room| room.checked_sub(1)).is_ok()
    }

    fn keep(&self, rows: &[usize]) {
        for (&row, values) in rows.iter().zip(self.compute(rows).chunks(self.panels.count())) {
            self.kept[row].get_or_init(|| values.into());
        }
    }

    /// A row taken from the whole matrix, if that has kept it.
    fn copy(&self, row: usize) -> Option<Vec<Lanes>> {
        let (whole, rows) = self.whole?;
        let values = Lanes::flat(whole.kept[rows[row]].get()?);
        Some(Lanes::pack(rows.iter().map(|&row| values[row])))
    }

    fn compute(&self, rows: &[usize]) -> Vec<Lanes> {
        let mut values = vec![Lanes::default(); rows.len() * self.panels.count()];
        self.kernel.evaluate(&self.panels, &self.gather(rows), 0..self.panels.count(), &mut values);
        values
    }

    fn gather(&self, rows: &[usize]) -> Vec<f32> {
        let width = self.panels.width();
        rows.iter().map(|row| &self.features[row * width..][..width]).collect::<Vec<_>>().concat()
    }
}

#[simd]
fn add_multiples<S: Simd>(simd: S, rows: &[&[Lanes]], factors: &[f32], sums: &mut [Lanes]) {
    // Memory serves several rows at once faster than one after another. The last may be repeated.
    for (rows, factors) in rows.chunks(4).zip(factors.chunks(4)) {
        let term = |at: usize| {
            (&rows[at.min(factors.len() - 1)][..sums.len()], factors.get(at).map_or(0.0, |f| *f))
        };
        let terms = [term(0), term(1), term(2), term(3)];
        for (at, sum) in sums.iter_mut().enumerate() {
            let mut total = sum.load(simd);
            for (row, factor) in terms {
                total = row[at].load(simd).mul_add(factor, total);
            }
            sum.store(total);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_budget_bounds_what_is_kept_and_changes_no_sum() {
        let features: Vec<f32> = (0..500 * NARROW).map(|at| (at as f32).sin()).collect();
        let (rows, factors): (Vec<_>, Vec<_>) =
            (0..75).map(|at| (at * 6, (at as f32).cos())).unzip();
        let [none, some, all] = [0, 21, 75].map(|room| {
            let gram = Gram::new(KernelFunction::Rbf { gamma: 0.1 }, (&features).into(), NARROW);
            gram.room.store(room, Relaxed);
            let mut sums = Lanes::zeros(500);
            gram.add_rows(&rows, &factors, &mut sums);
            assert_eq!(gram.kept.iter().filter_map(OnceLock::get).count(), room);
            [&Lanes::flat(&sums)[..500], &Lanes::flat(gram.subset(&rows).row(30))[..75]].concat()
        });
        assert!(none == some && none == all);
    }
}
