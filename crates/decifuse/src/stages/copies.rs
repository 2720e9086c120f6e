//! Whether repeated rows are chance, as in a table of a few coarse columns, or copies, as oversampling,
//! a bootstrap or a bad join leave.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::cells::Cells;
use crate::Profiles;

/// Fewer repeats than this, or a smaller share of every class, cannot flatter a figure.
const FEWEST_REPEATS: usize = 5;
const LEAST_SHARE: f64 = 0.02;
/// So few distinct rows are a table's whole vocabulary.
const FEWEST_DISTINCT: usize = 8;
/// So many distinct rows never all come a multiple of the same number of times by chance.
const MANY_DISTINCT: usize = 20;
/// The repeated rows that are examined.
const PROBES: usize = 48;
/// Chance explains a repeat if it would give the row this many twins on average.
const LIKELY_TWINS: f64 = 0.1;

/// A row, and the others with the same cells.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Twins {
    /// The hash of its cells.
    pub key: u64,
    /// The position of the first of them.
    pub first: usize,
    /// How many they are, itself included.
    pub count: u32,
}

/// The twins of each row. Rows of different groups are never twins.
pub(super) fn twins(keys: &[u64], groups: Option<&[usize]>) -> Vec<Twins> {
    let mut twins =
        Vec::from_iter(keys.iter().enumerate().map(|(first, &key)| Twins { key, first, count: 1 }));
    // Sorting is quicker than a hash table that does not fit in the cache.
    let mut order = Vec::from_iter(keys.iter().copied().zip(0..));
    order.par_sort_unstable_by_key(|&(key, _): &(u64, usize)| key);
    let group = |row: usize| groups.map(|groups| groups[row]);
    for equal in order.chunk_by_mut(|a, b| a.0 == b.0).filter(|rows| rows.len() > 1) {
        equal.sort_unstable_by_key(|&(_, row)| (group(row), row));
        for rows in equal.chunk_by(|a, b| group(a.1) == group(b.1)) {
            let (key, first) = rows[0];
            rows.iter()
                .for_each(|&(_, row)| twins[row] = Twins { key, first, count: rows.len() as u32 });
        }
    }
    twins
}

/// `indices` say where each row is among the `cells`.
pub(super) fn are_copies(
    cells: &Cells,
    indices: &[usize],
    labels: &[usize],
    twins: &[Twins],
) -> bool {
    // The rows with each set of cells and label.
    let mut counts = BTreeMap::<(usize, usize), usize>::new();
    for (it, &label) in twins.iter().zip(labels).filter(|(it, _)| it.count > 1) {
        *counts.entry((it.first, label)).or_default() += 1;
    }
    let mut classes = vec![ClassRepeats::default(); labels.iter().max().map_or(0, |last| last + 1)];
    for (it, &label) in twins.iter().zip(labels) {
        classes[label].rows += 1;
        classes[label].divisor |= usize::from(it.count == 1);
    }
    counts.iter().for_each(|(&(_, label), &count)| classes[label].add(count));

    let distinct: Vec<usize> = (0..twins.len()).filter(|&row| twins[row].first == row).collect();
    let matters = |it: &ClassRepeats| it.extra as f64 >= LEAST_SHARE * it.rows.max(1) as f64;
    if classes.iter().map(|it| it.extra).sum::<usize>() < FEWEST_REPEATS
        || !classes.iter().any(matters)
        || distinct.len() < FEWEST_DISTINCT.max(twins.len().isqrt())
    {
        return false;
    }
    classes.iter().any(|it| it.divisor > 1 && it.rows - it.extra >= MANY_DISTINCT)
        || match cells {
            Cells::Features(_) => are_unlikely(cells, indices, &distinct, twins),
            Cells::Profiles(profiles) => agree_too_well(profiles, indices, &counts, twins),
        }
}

#[derive(Clone, Default)]
struct ClassRepeats {
    rows: usize,
    /// The rows that repeat an earlier one.
    extra: usize,
    /// What divides the count of every distinct row.
    divisor: usize,
}

impl ClassRepeats {
    fn add(&mut self, mut count: usize) {
        self.extra += count - 1;
        while count > 0 {
            (self.divisor, count) = (count, self.divisor % count);
        }
    }
}

/// Whether most repeated rows are ones that chance would seldom repeat.
fn are_unlikely(cells: &Cells, indices: &[usize], distinct: &[usize], twins: &[Twins]) -> bool {
    let column = |index| {
        let all = cells.column(index);
        distinct.iter().map(|&row| all[indices[row]]).map(|it| (it ^ it >> 32) as u32).collect()
    };
    let columns: Vec<Vec<u32>> = (0..cells.width()).into_par_iter().map(column).collect();
    let mut probes: Vec<usize> =
        (0..distinct.len()).filter(|&at| twins[distinct[at]].count > 1).collect();
    probes.sort_unstable_by_key(|&at| twins[distinct[at]].key);
    probes.truncate(PROBES);
    let unlikely =
        probes.par_iter().filter(|&&probe| expected_twins(&columns, probe) < LIKELY_TWINS);
    2 * unlikely.count() > probes.len()
}

/// The twins that chance would give one of the distinct rows.
///
/// A row that differs from it in one column could as well have had its value there, with the odds of
/// that value. So could one that differs in two, since a pair may say one thing, as one-hot columns do.
fn expected_twins(columns: &[Vec<u32>], probe: usize) -> f64 {
    let rows = columns[0].len();
    let (mut differences, mut odds, mut if_independent) =
        (vec![0_u32; rows], Vec::new(), rows as f64);
    for column in columns {
        let mut others = 0;
        for (differences, &cell) in differences.iter_mut().zip(column) {
            *differences += u32::from(cell != column[probe]);
            others += u32::from(cell != column[probe]);
        }
        let same = rows as f64 - f64::from(others);
        odds.push((same - 1.0) / f64::from(others.max(1)));
        if_independent *= same / rows as f64;
    }
    let mut by_columns = BTreeMap::<Vec<usize>, f64>::new();
    let is_near = |&row: &usize| (1..columns.len().min(3)).contains(&(differences[row] as usize));
    for row in (0..rows).filter(is_near) {
        let differing =
            Vec::from_iter((0..columns.len()).filter(|&at| columns[at][row] != columns[at][probe]));
        let least = differing.iter().map(|&at| odds[at]).fold(f64::MAX, f64::min);
        *by_columns.entry(differing).or_default() += least;
    }
    by_columns.into_values().fold(if_independent, f64::max)
}

/// Members repeat themselves on any repeated features, so only the labels can tell: copies always
/// share theirs, even where the members are unsure.
fn agree_too_well(
    profiles: &Profiles,
    indices: &[usize],
    counts: &BTreeMap<(usize, usize), usize>,
    twins: &[Twins],
) -> bool {
    let (mut firsts, classes) =
        (Vec::from_iter(counts.keys().map(|&(first, _)| first)), profiles.classes());
    firsts.dedup();
    let chance_of_mixed_labels = |&first: &usize| {
        let support = |class| {
            let each = (0..profiles.members())
                .map(|it| profiles.member(it)[indices[first] * classes + class]);
            f64::from(each.sum::<f32>()) / profiles.members() as f64
        };
        1.0 - (0..classes).map(|class| support(class).powf(twins[first].count.into())).sum::<f64>()
    };
    let expected: f64 = firsts.iter().map(chance_of_mixed_labels).sum();
    expected >= 5.0 && ((counts.len() - firsts.len()) as f64) < expected / 20.0
}
