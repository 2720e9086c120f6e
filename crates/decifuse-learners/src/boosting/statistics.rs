//! Target statistics and frequencies of categories, or of pairs of them.
//!
//! Micci-Barreca, "A preprocessing scheme for high-cardinality categorical attributes", 2001. A row
//! that is trained on gets the statistics of other parts of its fold, so never sees its own label.

use foldhash::HashMap;

use super::derived::Measure;
use crate::Field;
use crate::folding::Task;

/// One number for the cells of a key.
#[inline(always)]
pub(super) fn cell_pair(first: f32, second: f32) -> u64 {
    // Adding zero turns −0 into 0.
    let bits = |cell: f32| u64::from(if cell.is_nan() { u32::MAX } else { (cell + 0.0).to_bits() });
    bits(first) << 32 | bits(second)
}

/// The training rows, grouped by the cells of a key.
pub(super) struct Groups {
    /// The cells of each group.
    pub cells: Vec<u64>,
    /// Each row's group. Rows with a new category are in one more, which learns nothing.
    of_rows: Vec<u32>,
}

impl Groups {
    pub fn new([first, second]: [&[f32]; 2], fields: [Field; 2]) -> Self {
        let ends = fields.map(|field| field.levels().map_or(f32::INFINITY, |levels| levels as f32));
        let (mut numbers, mut cells) = (HashMap::default(), Vec::new());
        let number = |(&first, &second): (&f32, &f32)| {
            if first >= ends[0] || second >= ends[1] {
                return u32::MAX;
            }
            *numbers.entry(cell_pair(first, second)).or_insert_with_key(|&pair| {
                cells.push(pair);
                cells.len() as u32 - 1
            })
        };
        let mut of_rows = Vec::from_iter(first.iter().zip(second).map(number));
        of_rows.iter_mut().for_each(|group| *group = (*group).min(cells.len() as u32));
        Self { cells, of_rows }
    }

    /// The measure of each group over these rows, and last that of a group with no rows.
    pub fn measure(&self, measure: Measure, task: &Task, rows: &[usize]) -> Vec<f32> {
        Tally::new(self, measure, task, rows).values()
    }

    /// Each row's measure over the rows `trained` on, less those of its own part if it is one of them.
    pub fn out_of_fold(
        &self,
        measure: Measure,
        task: &Task,
        trained: &[usize],
        parts: &[Vec<usize>],
    ) -> Vec<f32> {
        let mut tally = Tally::new(self, measure, task, trained);
        let of_groups = tally.values();
        let mut values =
            Vec::from_iter(self.of_rows.iter().map(|&group| of_groups[group as usize]));

        for part in parts {
            tally.add(part, -1);
            part.iter().for_each(|&row| values[row] = tally.value(self.of_rows[row] as usize));
            tally.add(part, 1);
        }
        values
    }
}

/// One row of mean weight. Sums are whole numbers, so that taking rows out leaves no trace of them.
const ROW: f32 = (1 << 20) as f32;

/// The weight of the prior in each group's share.
const SMOOTHING: f32 = 3.0 * ROW;

struct Tally<'a> {
    groups: &'a Groups,
    task: &'a Task<'a>,
    measure: Measure,
    /// For each group, the weight of its rows and of those that are of the class.
    sums: Vec<[i64; 2]>,
    total: i64,
    prior: f32,
}

impl<'a> Tally<'a> {
    fn new(groups: &'a Groups, measure: Measure, task: &'a Task, rows: &[usize]) -> Self {
        let sums = vec![[0; 2]; groups.cells.len() + 1];
        let mut tally = Self { groups, task, measure, sums, total: 0, prior: 0.0 };
        let of_class = tally.add(rows, 1);
        Self { prior: of_class as f32 / tally.total.max(1) as f32, ..tally }
    }

    /// Adds rows or takes them out, and gives the weight of those that are of the class.
    fn add(&mut self, rows: &[usize], sign: i64) -> i64 {
        let mut of_class = 0;
        for &row in rows {
            let weight = sign * (self.task.weights[row] * ROW) as i64;
            let hit =
                weight * i64::from(self.measure == Measure::Share(self.task.labels[row] as u32));
            let sums = &mut self.sums[self.groups.of_rows[row] as usize];
            *sums = [sums[0] + weight, sums[1] + hit];
            (self.total, of_class) = (self.total + weight, of_class + hit);
        }
        self.sums[self.groups.cells.len()] = [0; 2];
        of_class
    }

    fn values(&self) -> Vec<f32> {
        (0..self.sums.len()).map(|group| self.value(group)).collect()
    }

    fn value(&self, group: usize) -> f32 {
        let [weight, hits] = self.sums[group].map(|sum| sum as f32);
        match self.measure {
            Measure::Frequency => weight / self.total.max(1) as f32,
            Measure::Share(_) => (hits + SMOOTHING * self.prior) / (weight + SMOOTHING),
        }
    }
}
